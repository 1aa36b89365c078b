"""Where gpuenv keeps things. GPUENV_HOME and GPUENV_CACHE move them."""

from __future__ import annotations

import contextlib
import os
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from provisioner.errors import GpuenvError, bad_input
from provisioner.system import files

HOME_VARIABLE = "USERPROFILE" if sys.platform == "win32" else "HOME"


def user_folder() -> Path:
    """The user's home folder. A service, or an account in a container, may have none."""
    try:
        return Path.home()
    except RuntimeError:
        raise no_home() from None


def no_home() -> GpuenvError:
    message = f"This account has no home folder: {HOME_VARIABLE} isn't set."
    return bad_input("no-home", message, f"Set {HOME_VARIABLE} to a folder that you may write to.")


def settings_folder() -> Path:
    """The folder below which conda and pip keep their settings. With no home folder, GPUENV_HOME stands in."""
    return home_folder() if os.path.expanduser("~") == "~" else user_folder()


def home_folder() -> Path:
    """The folder with the list of envs, the logs and the cache."""
    return _chosen_home() or account_home()


def account_home() -> Path:
    """The home of any gpuenv that isn't a lab's. It is short, because Windows limits a path's length."""
    if chosen := os.environ.get("GPUENV_HOME"):
        return Path(os.path.abspath(os.path.expanduser(chosen)))
    return user_folder() / ("gpuenv" if sys.platform == "win32" else ".gpuenv")


@cache
def lab_home() -> Path | None:
    """The GPUENV_HOME in which a bundle's script installed this very gpuenv, as HOME/runtime/ID."""
    home = Path(sys.prefix).parent.parent
    return home if os.path.exists(Path(sys.prefix, "gpuenv-ready")) and os.path.isdir(home / "envs") else None


def _chosen_home() -> Path | None:
    return account_home() if os.environ.get("GPUENV_HOME") else _writable_lab_home()


@cache
def _writable_lab_home() -> Path | None:
    """An account that can only read a lab's home keeps its logs, its cache and its own envs in the usual places."""
    return home if (home := lab_home()) and can_write(home) else None


def cache_folder() -> Path:
    """The folder for what can be fetched again. On the envs' disk, it lets them share files by hard links."""
    if chosen := os.environ.get("GPUENV_CACHE"):
        return Path(os.path.abspath(os.path.expanduser(chosen)))
    return home_folder() / "cache"


def package_folder() -> Path:
    """conda's package cache: the user's own if CONDA_PKGS_DIRS names one."""
    chosen = os.environ.get("CONDA_PKGS_DIRS", "").partition(",")[0].strip()
    return Path(os.path.abspath(os.path.expanduser(chosen))) if chosen else cache_folder() / "pkgs"


def private_cache(name: str) -> Path | None:
    """A folder in the cache that only this account can enter. None if another account has made it its own."""
    folder = cache_folder() / name
    try:
        folder.mkdir(0o700, parents=True, exist_ok=True)
        folder.chmod(0o700)
    except PermissionError:
        return None
    return folder


def can_write(folder: Path) -> bool:
    """Whether this account may make a file in the folder. On Windows only an attempt tells."""
    if sys.platform != "win32":
        return os.access(folder, os.W_OK | os.X_OK)
    try:
        os.close(os.open(folder / f".{os.urandom(4).hex()}.0.partial", os.O_CREAT | os.O_EXCL | os.O_TEMPORARY))
    except OSError as error:
        return not isinstance(error, PermissionError)
    return True


def envs_folder() -> Path:
    """The folder of named envs. conda looks there too, so `conda activate NAME` works."""
    return (_chosen_home() or user_folder() / ".conda") / "envs"


def named_env(name: str) -> Path:
    """The folder that a name stands for. A lab's env keeps its name in every account, so none builds a second one."""
    own, lab = envs_folder() / name, lab_home()
    is_chosen = os.environ.get("GPUENV_HOME") and os.path.lexists(own)
    return lab / "envs" / name if lab and os.path.lexists(lab / "envs" / name) and not is_chosen else own


@contextlib.contextmanager
def scratch() -> Iterator[Path]:
    """A private folder for one step, on the cache's disk. Its lock shows that the step is still alive."""
    from filelock import FileLock

    delete_leftovers()
    folder = cache_folder() / "tmp" / f"step-{os.urandom(5).hex()}"
    folder.parent.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(f"{folder}.lock"):
            folder.mkdir(0o700)
            yield folder
    finally:
        _delete_scratch(folder)


def delete_leftovers() -> None:
    """Delete what killed runs left in the cache: their scratch folders, and the wheels that uv had half unpacked."""
    from filelock import FileLock

    half_unpacked = list((cache_folder() / "uv").glob(".tmp*"))
    in_use = False
    for folder in (cache_folder() / "tmp").glob("step-??????????"):
        try:
            with FileLock(f"{folder}.lock", timeout=0):
                pass
        except OSError:  # filelock's Timeout is one
            in_use = True
        else:
            _delete_scratch(folder)
    for folder in () if in_use else half_unpacked:  # uv runs only in a scratch folder
        files.discard(folder)
    for file in (cache_folder() / "tmp").glob("held-*"):
        files.discard(file, seconds=0)


def delete_shared_file(path: Path, patience: files.Patience | None = None) -> None:
    """Delete a file of an env, which may be a hard link that other envs have too.

    Windows deletes no name of a DLL that a program has loaded by another. Such a one is moved to the cache.
    """
    try:
        files.delete_file(path, files.Patience(0))
    except PermissionError:
        if sys.platform == "win32" and path.lstat().st_nlink > 1:
            with contextlib.suppress(OSError):
                (cache_folder() / "tmp").mkdir(parents=True, exist_ok=True)
                files.rename(path, cache_folder() / "tmp" / f"held-{os.urandom(5).hex()}", patience)
        files.delete_file(path, patience)


def _delete_scratch(folder: Path) -> None:
    files.discard(folder)
    if not folder.exists():
        files.discard(Path(f"{folder}.lock"), seconds=0)
