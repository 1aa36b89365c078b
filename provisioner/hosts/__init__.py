"""The programs that an env can be registered with, and what gpuenv needs to know of each.

A host says which settings it wants and writes nothing. `operations.register` merges, backs up, writes and undoes.
"""

from __future__ import annotations

import importlib
import re
import sys
import zlib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from provisioner.activation.env_files import activation_of, host_launcher
from provisioner.errors import bad_input
from provisioner.hosts.edits.syntax import WHOLE, Syntax
from provisioner.model import WINDOWS, Env, Finding

HOSTS = {  # name: (module, its Host)
    "knime": ("knime.settings", "HOST"),
    "jupyter": ("jupyter", "HOST"),
    "r": ("r", "HOST"),
    "vscode": ("editors", "VSCODE"),
    "pycharm": ("editors", "PYCHARM"),
    "modulefile": ("modulefile", "HOST"),
}


@dataclass(frozen=True)
class Options:
    """The options of `register` and `unregister`. Paths are absolute by the time a host sees them."""

    workspace: Path | None = None
    profile_dir: Path | None = None
    output: Path | None = None
    name: str | None = None
    wrap: str | None = None


@dataclass(frozen=True)
class Edit:
    """Keys to set in a file that others write too. The file is made if it is missing."""

    path: Path
    syntax: Syntax
    values: Mapping[str, str]


def own_file(path: Path, text: str) -> Edit:
    """Make the Edit for a UTF-8 file that is wholly gpuenv's. It never replaces one that gpuenv didn't make."""
    return Edit(path, WHOLE, {"": text})


@dataclass(frozen=True)
class Wiring:
    """What it takes to make a host use an env: edits to its files, and steps for the user."""

    edits: tuple[Edit, ...] = ()
    steps: tuple[str, ...] = ()  # lines that say what the user does next
    findings: tuple[Finding, ...] = ()
    interpreter: Path | None = None  # what the host will start, if that isn't the launcher


@dataclass(frozen=True)
class Trial:
    """A command that succeeds if the host can still start what its settings name."""

    command: tuple[str, ...]
    package: str = ""  # the one that the env lacks if it fails
    theirs: bool = False  # it tries another party's program, which no change to the env mends


def python_trial(program: str | Path) -> Trial:
    return Trial((str(program), "-c", "pass"))


def launcher_trials(env: Env, values: Mapping[str, str]) -> Iterable[Trial]:
    """The trial of the env's launcher. That of an env with no Python starts gpuenv's."""
    launcher = host_launcher(env)
    if env.stack.python:
        return [python_trial(launcher)]
    return [] if env.stack.platform == WINDOWS else [Trial((str(launcher), sys.executable, "-I", "-c", "pass"))]


@dataclass(frozen=True)
class Host:
    """A program that an env can be registered with. `wire` says what to change, and changes nothing itself."""

    title: str
    wire: Callable[[Env, Path, Options], Wiring]  # given the env's launcher
    options: tuple[str, ...] = ()  # the fields of Options that it takes
    syntaxes: tuple[Syntax, ...] = ()  # those of its Edits, so that they can be undone without the env
    guard: Callable[[Path], None] | None = None  # raises if this file mustn't change now; also asked before an undo
    needs_python: bool = True
    output_is_file: bool = False  # unless a folder of that name exists
    trials: Callable[[Env, Mapping[str, str]], Iterable[Trial]] = launcher_trials  # given its keys in one file


def interpreter_of(env: Env) -> Path:
    """The env's real Python, for a host that can't use a launcher."""
    return Path(env.prefix, activation_of(env).python or "")


def short_name(env: Env, options: Options) -> str:
    """The name for a kernel or a module: --name, or else the env's name in the letters that those may have."""
    if options.name is None:
        name = re.sub(r"[^A-Za-z0-9._-]+", "-", env.name).strip("-._")
        mark = f"{zlib.crc32(env.name.encode('utf-8', 'surrogateescape')):08x}"[:4]  # keeps two such names apart
        return name if name == env.name else f"{name or 'env'}-{mark}"
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9._-]{0,99}", options.name):
        hint = "Start with a letter or a digit, and use only those, dots, hyphens and underscores."
        raise bad_input("bad-name", f"{options.name!r} can't be used as a name.", hint)
    return options.name


def host_named(name: str) -> Host:
    """Import and return the host of this name. An unknown name is an error."""
    if name not in HOSTS:
        raise bad_input("unknown-host", f"gpuenv knows no host {name!r}.", f"Choose one of: {', '.join(HOSTS)}.")
    module, attribute = HOSTS[name]
    host: Host = getattr(importlib.import_module(f"{__name__}.{module}"), attribute)
    return host
