"""Writes a text file where the user says, and later replaces it only if nobody has edited it."""

from __future__ import annotations

import os
import zlib
from pathlib import Path

from provisioner.errors import bad_input
from provisioner.system import files

_LIMIT = 1 << 24


def write(path: str | Path, text: str) -> bool:
    """Write `text` under a # comment that holds its checksum, and refuse to replace an edited file.

    Returns whether the file changed.
    """
    file = Path(os.path.realpath(os.path.expanduser(path)))
    if file.is_dir():
        raise bad_input("file-exists", f"{path} is a folder.", "Give the path of a file after -o.")
    if file.exists() and not (file.is_file() and _unedited(file)):
        message = f"{path} exists, and it was edited or gpuenv didn't write it."
        raise bad_input("file-exists", message, "Give another file after -o, or delete that one.")
    body = text.encode()
    return files.write(file, _first_line(body) + b"\n" + body)


def _first_line(body: bytes) -> bytes:
    return b"# Written by gpuenv (%08x). Once you edit it, gpuenv won't overwrite it." % zlib.crc32(body)


def _unedited(file: Path) -> bool:
    with file.open("rb") as stream:
        first, _, body = stream.read(_LIMIT).replace(b"\r\n", b"\n").partition(b"\n")
    return not (first or body) or first == _first_line(body)
