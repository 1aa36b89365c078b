"""Finds a usable conda, mamba or micromamba, and the settings that go with it."""

from __future__ import annotations

import os
import shutil
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from provisioner.errors import GpuenvError, bad_input
from provisioner.machine.detect import this_platform
from provisioner.packages.conda import condarc, rc_files
from provisioner.packages.conda.micromamba import pinned_micromamba
from provisioner.system import process
from provisioner.system.folders import settings_folder
from provisioner.system.log import Log
from provisioner.versions import numbers

_EXE = ".exe" if sys.platform == "win32" else ""
_OLDEST = {"micromamba": "2.0", "mamba": "2.0", "conda": "24.9"}  # quickest first; older ones can't check a sha256
_USUAL_INSTALLS = ("miniforge3", "mambaforge", "miniconda3", "anaconda3")


def kind_of(executable: Path) -> str:
    """Which tool this is, by its file name: "micromamba", "mamba" or "conda"."""
    return next((kind for kind in _OLDEST if kind in executable.name.lower()), "conda")


def find(log: Log, chosen: str | None = None, prefix: Path | None = None, channels: Iterable[str] = ()) -> Path:
    """Return a conda tool that can build in `prefix`, fetching micromamba if there is none.

    `chosen`, or else GPUENV_CONDA, names the tool or its path. One of `channels` may be conda-forge's mirror.
    """
    if chosen := chosen or os.environ.get("GPUENV_CONDA"):
        found = shutil.which(os.path.expanduser(chosen))
        executable = _real_program(Path(os.path.abspath(found))) if found else None
        problem = (
            _why_it_misreads(executable, prefix) or _why_unusable(executable)
            if executable
            else "there is no such program"
        )
        if problem:
            raise bad_input(
                "bad-conda", f"Can't use {chosen}: {problem}.", "Leave out --conda-exe and GPUENV_CONDA, or correct it."
            )
        assert executable
        return executable
    for executable in dict.fromkeys(_candidates()):
        spaced = prefix is not None and " " in prefix.name and kind_of(executable) == "conda"
        problem = "it refuses a space in an env's name" if spaced else _why_it_misreads(executable, prefix)
        if problem := problem or _why_unusable(executable):
            log.note(f"Not using {executable}: {problem}.")
        else:
            return executable
    return pinned_micromamba(this_platform(), condarc.settings(read_settings(log), channels), log)


def read_settings(log: Log, mamba: Path | None = None) -> dict[str, Any]:
    """The user's settings for channels and the network, as they apply to this mamba or to the pinned micromamba."""
    home = settings_folder()
    named = os.environ.get("MAMBA_ROOT_PREFIX")
    roots = [Path(named)] if named else [home / ".local/share/mamba", home / "micromamba"]
    roots += filter(None, [mamba and _root_of(mamba)])
    condas = (_root_of(program) for program in _candidates() if kind_of(program) == "conda")
    return rc_files.read(log, roots, next(filter(None, condas), None))


def _root_of(program: Path) -> Path | None:
    """The conda installation that a program is part of."""
    return next((root for root in program.resolve().parents[:3] if os.path.isdir(root / "conda-meta")), None)


def _why_it_misreads(executable: Path, prefix: Path | None) -> str | None:
    """Why this tool would build in another folder than `prefix`, or None."""
    if prefix and kind_of(executable) == "conda" and (expanded := os.path.expandvars(prefix)) != str(prefix):
        return f"it would take the env's folder for {expanded}"
    return None


def _candidates() -> Iterator[Path]:
    roots = [settings_folder() / name for name in _USUAL_INSTALLS]
    if sys.platform == "win32":
        parents = [os.environ[key] for key in ("LOCALAPPDATA", "PROGRAMDATA") if key in os.environ]
        roots += [Path(parent, name) for parent in parents for name in _USUAL_INSTALLS]
    places = [shutil.which(kind) for kind in _OLDEST]
    places += [os.environ.get("MAMBA_EXE"), os.environ.get("CONDA_EXE")]
    places += [str(root / ("Scripts/conda.exe" if _EXE else "bin/conda")) for root in roots]
    for place in filter(None, places):
        if os.path.isfile(place):
            yield _real_program(Path(os.path.abspath(place)))


def _real_program(found: Path) -> Path:
    """The .exe behind a .bat file.

    On Windows, PATH has a .bat, through which cmd.exe would read the < and > in a version.
    """
    if found.suffix.lower() in (".bat", ".cmd"):
        for root in found.parents[:3]:
            for folder in ("Scripts", "Library/bin"):
                if (program := root / folder / f"{found.stem}.exe").is_file():
                    return program
    return found


def _why_unusable(executable: Path) -> str | None:
    """Why this tool can't be used, or None."""
    if executable.suffix.lower() in (".bat", ".cmd"):
        return "it is a batch file, and its .exe wasn't found"
    try:
        result = process.run([executable, "--version"], timeout=120)
    except GpuenvError:
        return "it doesn't start"
    version, kind = numbers(result.stdout)[:2], kind_of(executable)
    if not result.ok or not version:
        return "it doesn't report a version"
    return f"gpuenv needs {kind} {_OLDEST[kind]} or newer" if version < numbers(_OLDEST[kind]) else None
