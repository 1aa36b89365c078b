"""Reads a Linux library's own name, and the names of the libraries that it needs."""

from __future__ import annotations

import contextlib
import json
from pathlib import Path
from typing import NamedTuple

from provisioner.system import files
from provisioner.system.folders import cache_folder


class LibraryNames(NamedTuple):
    soname: str = ""
    needs: tuple[str, ...] = ()


def library_names(library: Path) -> LibraryNames:
    """Read a library's soname and needs.

    Both are empty for a DLL, and for a file that is unreadable or no 64-bit ELF library.
    The answer is kept in the cache, because reading a CUDA toolkit would add a tenth of a second to every `gpuenv run`.
    """
    if library.suffix == ".dll":
        return LibraryNames()
    try:
        status = library.stat()
        saved = cache_folder() / "libraries" / f"{status.st_ino}-{status.st_size}-{status.st_mtime_ns}.json"
        with contextlib.suppress(OSError, ValueError, TypeError):
            soname, needs = json.loads(saved.read_bytes())
            return LibraryNames(soname, tuple(needs))
        names = _read(library)
    except OSError:
        return LibraryNames()
    with contextlib.suppress(OSError):  # the cache may be someone else's
        files.write(saved, json.dumps(names))
    return names


def _read(library: Path) -> LibraryNames:
    from elftools.elf.dynamic import DynamicSegment
    from elftools.elf.elffile import ELFFile

    try:
        with library.open("rb") as file:
            elf = ELFFile(file)
            dynamic = next(segment for segment in elf.iter_segments() if isinstance(segment, DynamicSegment))
            tags = [vars(tag) for tag in dynamic.iter_tags()] if elf.elfclass == 64 else []
    except OSError:  # it may pass, so the answer mustn't be kept
        raise
    except Exception:  # on a damaged file pyelftools raises whatever it runs into, such as an AssertionError
        return LibraryNames()
    soname = next((tag["soname"] for tag in tags if "soname" in tag), "")
    return LibraryNames(soname, tuple(tag["needed"] for tag in tags if "needed" in tag))
