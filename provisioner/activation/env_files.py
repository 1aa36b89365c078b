"""Puts an env's launchers, activation scripts, links and hook in place, and takes them away again."""

from __future__ import annotations

import contextlib
import json
import os
import posixpath
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from provisioner.activation import cuda_copy, executables, hook, launchers
from provisioner.activation.executables import stub
from provisioner.activation.model import (
    CUDA_FOLDER,
    LIBRARY_FOLDER,
    PLAIN_PYTHON,
    PLAIN_WINDOWS_PYTHON,
    PTXAS,
    Activation,
    build_activation,
    is_outside,
)
from provisioner.activation.scan import contents_of
from provisioner.activation.shells import fill
from provisioner.errors import GpuenvError
from provisioner.model import HOME_FOLDER, WINDOWS, Env
from provisioner.system import files

_MANIFEST = f"{HOME_FOLDER}/activation.json"
_FOR_R = "bin/activate_this.py"  # virtualenv writes one of its own, which does the same
_OUR_NAMES = (launchers.SCRIPT_NAME, *hook.MODULES)


@dataclass(frozen=True)
class _Text:
    content: bytes
    executable: bool = False

    def is_at(self, path: Path) -> bool:
        return (
            path.is_file() and path.read_bytes() == self.content and (not self.executable or os.access(path, os.X_OK))
        )

    def put(self, path: Path) -> None:
        files.write(path, self.content, executable=self.executable)
        _forget_bytecode(path)


class _Program(_Text):
    """An .exe launcher. Windows won't replace a program that is running, but lets it be renamed."""

    def put(self, path: Path) -> None:
        for earlier in path.parent.glob(f"{path.name}.*.old"):
            files.discard(earlier, seconds=0)
        if _is_running(path):
            files.rename(path, path.with_name(f"{path.name}.{os.getpid()}.old"))
        super().put(path)


def _is_running(program: Path) -> bool:
    """Windows lets nobody open a running program for writing."""
    try:
        program.open("r+b").close()
    except OSError as error:
        return isinstance(error, PermissionError)
    return False


@dataclass(frozen=True)
class _Link:
    target: str

    def is_at(self, path: Path) -> bool:
        return path.is_symlink() and os.readlink(path) == self.target

    def put(self, path: Path) -> None:
        files.delete_file(path)
        path.symlink_to(self.target)


@dataclass(frozen=True)
class _Copy:
    """A copy that stands in for a link. On Windows a link needs admin rights."""

    source: Path

    def is_at(self, path: Path) -> bool:
        return path.is_file() and path.read_bytes() == self.source.read_bytes()

    def put(self, path: Path) -> None:
        files.delete_file(path)
        shutil.copy(self.source, path)


def activation_of(env: Env) -> Activation:
    """Look at what the env holds now, and work out how it is started."""
    with _reporting_os_errors(env):
        return build_activation(env, contents_of(env))


def launcher(env: Env) -> Path:
    """The script that takes Python's arguments. An env without Python has only `command_launcher`."""
    return Path(env.prefix, launchers.launcher_file("python", env.stack.platform == WINDOWS))


def python_program(env: Env) -> Path:
    """The launcher that takes Python's arguments.

    On Windows it is the .exe, since cmd corrupts some of a .bat file's arguments and paths.
    """
    return launcher(env).with_suffix(".exe") if env.stack.platform == WINDOWS else launcher(env)


def command_launcher(env: Env) -> Path:
    """The script that runs any command in the env."""
    return Path(env.prefix, launchers.launcher_file("run", env.stack.platform == WINDOWS))


def outdated(env: Env) -> tuple[Path, ...]:
    """The files that `install` would write or remove."""
    with _reporting_os_errors(env):
        return tuple(_changes(env))


def install(env: Env) -> tuple[Path, ...]:
    """Bring the files in line with what the env holds now. Returns those that changed."""
    with _reporting_os_errors(env):
        changed = _apply_changes(env)
        if cuda_copy.refresh(Path(env.prefix)):  # it needs the files above, and the launchers name it
            changed += _apply_changes(env)
    return tuple(dict.fromkeys(changed))


def _apply_changes(env: Env) -> list[Path]:
    changes = _changes(env)
    for path, wanted in changes.items():
        if wanted is None:
            _remove(path, Path(env.prefix))
        else:
            path.parent.mkdir(parents=True, exist_ok=True)
            wanted.put(path)
    return list(changes)


def uninstall(env: Env) -> tuple[Path, ...]:
    """Remove what `install` wrote. Returns the files removed."""
    prefix = Path(env.prefix)
    with _reporting_os_errors(env):
        paths = [prefix / name for name in _installed(prefix) or _wanted(env) if name != _MANIFEST]
        present = tuple(path for path in (*paths, prefix / _MANIFEST) if os.path.lexists(path))
        cuda_copy.delete(prefix)
        for path in present:
            _remove(path, prefix)
    return present


def _wanted(env: Env) -> dict[str, _Text | _Link | _Copy]:
    """The files that activation needs, by their paths from the prefix."""
    from provisioner.activation.card_guard import guard_of  # with the catalogue, which `run` has no need of
    from provisioner.activation.old_release import old_release_of

    activation = activation_of(env)
    wanted: dict[str, _Text | _Link | _Copy] = {}
    for link, target in activation.links:
        relative = target if is_outside(target) else posixpath.relpath(f"/{target}", f"/{posixpath.dirname(link)}")
        wanted[link] = _Copy(Path(env.prefix, target)) if activation.windows else _Link(relative)
    if activation.windows and activation.python:
        wanted |= {name: _Program(content) for name, content in executables.files(activation, stub()).items()}
    texts = launchers.files(activation) | hook.files(activation, guard_of(env), old_release_of(env.stack))
    for name, text in texts.items():
        executable = name.startswith(f"{HOME_FOLDER}/") and not activation.windows
        wanted[name] = _Text(text.encode("utf-8", "surrogateescape"), executable)
    venv = activation.root_variable == "VIRTUAL_ENV" and not activation.windows
    if venv and activation.site_packages and _is_free_or_ours(Path(env.prefix, _FOR_R)):
        text = fill(
            "activate_this.py.in",
            own_file=ascii(activation.path(_FOR_R)),
            site_packages=ascii(activation.site_packages),
        )
        wanted[_FOR_R] = _Text(text.encode())
    return wanted


def _is_free_or_ours(path: Path) -> bool:
    return not os.path.lexists(path) or (path.is_file() and path.read_bytes().startswith(b"# Written by gpuenv"))


def _changes(env: Env) -> dict[Path, _Text | _Link | _Copy | None]:
    """What to put at each path that is out of date.

    None stands for a removal. The manifest is written before the files that it lists.
    """
    prefix = Path(env.prefix)
    if not prefix.is_dir():
        raise GpuenvError("env-missing", f"The env at {prefix} is gone.", "Make it again with gpuenv create.")
    wanted = _wanted(env)
    manifest = _Text(json.dumps({"format": 1, "files": sorted(wanted)}, indent=1).encode())
    stale = [prefix / name for name in _installed(prefix) if name not in wanted]
    changes: dict[Path, _Text | _Link | _Copy | None] = dict.fromkeys(filter(os.path.lexists, stale))
    for name, entry in {_MANIFEST: manifest, **wanted}.items():
        if not entry.is_at(prefix / name):
            changes[prefix / name] = entry
    return changes


def _installed(prefix: Path) -> list[str]:
    """The manifest's files, less any that can't be gpuenv's own."""
    try:
        return [name for name in json.loads((prefix / _MANIFEST).read_bytes())["files"] if _is_ours(prefix, name)]
    except (FileNotFoundError, ValueError, LookupError, TypeError, AttributeError):
        return []


def _is_ours(prefix: Path, name: str) -> bool:
    if Path(name).anchor or ".." in Path(name).parts:
        return False
    if name == _FOR_R:
        return _is_free_or_ours(prefix / name)
    if name == "bin/ptxas":  # a package may have replaced the link since
        return _Link(f"../{PTXAS}").is_at(prefix / name)
    if f"/site-packages/{hook.TF1_PACKAGE}/" in name:
        return True
    folders = (f"{LIBRARY_FOLDER}/", f"{CUDA_FOLDER}/", f"{HOME_FOLDER}/python.", f"{HOME_FOLDER}/run.")
    return name.startswith(folders) or name in (PLAIN_PYTHON, PLAIN_WINDOWS_PYTHON) or Path(name).stem in _OUR_NAMES


def _remove(path: Path, prefix: Path) -> None:
    files.delete_file(path)
    _forget_bytecode(path)
    with contextlib.suppress(OSError):  # stops at the first folder that holds something
        for folder in path.parents:
            if folder == prefix or folder.name == "site-packages":
                break
            files.delete_folder(folder)


def _forget_bytecode(path: Path) -> None:
    """Delete a module's cached bytecode. Python would trust it after a rewrite of the same size in the same second."""
    if path.suffix == ".py":
        for cached in path.parent.glob(f"__pycache__/{path.stem}.*.pyc"):
            files.delete_file(cached)
            with contextlib.suppress(OSError):
                files.delete_folder(cached.parent)


@contextlib.contextmanager
def _reporting_os_errors(env: Env) -> Iterator[None]:
    """Turn an OSError in the block into the error `cannot-activate`."""
    try:
        yield
    except OSError as error:
        raise GpuenvError(
            "cannot-activate",
            f"Can't set up the launchers of {env.name}: {error.filename or env.prefix}: {error.strerror or error}.",
            "Check that you may write to the env's folder and that its disk has room.",
        ) from error


def launcher_of(env: Env) -> Path:
    """The script that starts Python, or in an env without Python, the one for any command."""
    return launcher(env) if env.stack.python else command_launcher(env)


def host_launcher(env: Env) -> Path:
    """The launcher to give a host. On Windows it is the .exe, because cmd corrupts some of a .bat's arguments."""
    return python_program(env) if env.stack.python else command_launcher(env)
