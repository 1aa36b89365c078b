"""Finds the copies of CUDA's files on this machine, on and off the search path. It loads none of them."""

from __future__ import annotations

import contextlib
import functools
import os
import re
import shutil
import sys
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from provisioner.diagnosis.doctor.inspection import LibraryFile, version_in_name
from provisioner.errors import GpuenvError
from provisioner.system import process

_WINDOWS = sys.platform == "win32"
_LIBRARY = re.compile(r"(cu[a-z_]+)64_\d+\.dll" if _WINDOWS else r"lib(cu[a-z_]+)\.so(\.\d+){1,4}", re.IGNORECASE)
_SEARCH_PATH = "PATH" if _WINDOWS else "LD_LIBRARY_PATH"


def libraries(
    variables: Mapping[str, str], prefixes: Iterable[str], more: Iterable[Path] = ()
) -> tuple[LibraryFile, ...]:
    """Find the CUDA and cuDNN files on the search path, in the env, in toolkits' usual folders and in `more`.

    `variables` are those of the process that loads them, and `prefixes` the folders of its env.
    """
    searched = [*_entries(variables.get(_SEARCH_PATH, "")), *_system_folders()]
    elsewhere = [
        folder
        for root in (*map(Path, filter(None, prefixes)), *_toolkits(variables))
        for pattern in (
            ("Library/bin", "bin", "bin/x64", "Lib/site-packages/nvidia/*/bin")
            if _WINDOWS
            else ("lib", "lib64", "lib/python3*/site-packages/nvidia/*/lib")
        )
        for folder in _matching(root, pattern)
    ]
    found: dict[str, LibraryFile] = {}
    for folder in dict.fromkeys((*searched, *elsewhere, *more)):
        for file in sorted(_listing(folder), key=len):  # of two names for one file, programs ask for the shorter
            if (match := _LIBRARY.fullmatch(file)) and os.path.isfile(path := os.path.realpath(folder / file)):
                copy = LibraryFile(match[1].lower(), file, path, version_in_name(path), folder in searched)
                if Path(path).parent.name != "stubs":
                    found.setdefault(os.path.normcase(path), copy)
    return tuple(found.values())


def compiler_files(variables: Mapping[str, str], roots: Iterable[Path]) -> dict[str, str | None]:
    """The ptxas and the libdevice that TensorFlow would find. `roots` are the places particular to its build."""
    given = re.findall(r"""--xla_gpu_cuda_data_dir=(?:'([^']*)'|"([^"]*)"|(\S+))""", variables.get("XLA_FLAGS", ""))
    places = [*(Path("".join(groups)) for groups in given[-1:]), *roots]
    programs = os.pathsep.join([*(str(place / "bin") for place in places), variables.get("PATH", "")])
    bitcode = (str(place / "nvvm/libdevice/libdevice.10.bc") for place in places)
    return {"ptxas": shutil.which("ptxas", path=programs), "libdevice": next(filter(os.path.isfile, bitcode), None)}


def dead_entries(variables: Mapping[str, str]) -> tuple[str, ...]:
    """Folders that a variable names and that don't exist. PATH has many, so there only CUDA's count."""
    return tuple(
        dict.fromkeys(
            f"{name}: {entry}"
            for name, value in sorted(variables.items())
            if name.endswith(("PATH", "_HOME")) or name.startswith("CUDA_PATH")
            for entry in _entries(value)
            if not os.path.exists(entry) and (name != "PATH" or re.search("cuda|cudnn|nvidia", str(entry).lower()))
        )
    )


def by_variable_alone(variables: Mapping[str, str], files: Iterable[str]) -> tuple[str, ...]:
    """The folders of these files that the loader knows only from LD_LIBRARY_PATH."""
    known = set(map(os.path.realpath, _system_folders()))
    used = set(map(os.path.dirname, files)) - known
    entries = () if _WINDOWS else _entries(variables.get(_SEARCH_PATH, ""))
    return tuple(dict.fromkeys(folder for folder in map(os.path.realpath, entries) if folder in used))


def _entries(value: str) -> list[Path]:
    return [Path(entry.strip('"')) for entry in value.split(os.pathsep) if os.path.isabs(entry.strip('"'))]


def _toolkits(variables: Mapping[str, str]) -> Iterator[Path]:
    for name, value in variables.items():
        if name.startswith(("CUDA_HOME", "CUDA_PATH")):
            yield from _entries(value)
    if _WINDOWS:
        programs = Path(os.environ.get("PROGRAMW6432", r"C:\Program Files"))
        yield from _matching(programs, "NVIDIA GPU Computing Toolkit/CUDA/v*")
        yield from _matching(programs, "NVIDIA/CUDNN/v*")
    else:
        yield from (folder for parent in ("/usr/local", "/opt") for folder in _matching(Path(parent), "cuda*"))
        yield from (entry.parent for entry in _entries(variables.get("PATH", "")) if os.path.isfile(entry / "nvcc"))


@functools.cache
def _system_folders() -> tuple[Path, ...]:
    if _WINDOWS:
        root = Path(os.environ.get("SYSTEMROOT", r"C:\Windows"))
        return root / "System32", root
    cached: list[str] = []
    with contextlib.suppress(GpuenvError):
        listing = process.run([shutil.which("ldconfig") or "/sbin/ldconfig", "-p"], timeout=20).stdout
        cached = re.findall(r"^\s*libcu.*x86-64.* => (/.*)/[^/]+$", listing, re.MULTILINE)
    return tuple(map(Path, (*cached, "/usr/lib/x86_64-linux-gnu", "/usr/lib64", "/usr/lib")))


def _listing(folder: Path) -> list[str]:
    try:
        return sorted(os.listdir(folder))
    except OSError:
        return []


def _matching(root: Path, pattern: str) -> list[Path]:
    try:
        return sorted(root.glob(pattern))
    except OSError:
        return []
