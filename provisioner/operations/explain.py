"""Explains a log, or any text that holds one."""

from __future__ import annotations

import contextlib
import os
import sys
from collections.abc import Iterator
from pathlib import Path

from provisioner.diagnosis.diagnose import Diagnosis
from provisioner.diagnosis.explain_failure import diagnose_observation, observe_log
from provisioner.errors import GpuenvError, bad_input
from provisioner.system.text import decode

__all__ = ["explain", "explain_text"]

LIMIT = 128 << 20  # the whole log is held in memory, which takes three to nine times its size
_CHUNK = 1 << 20
_NOT_TEXT = {
    b"PK\x03\x04": "a zip archive or an Office document",
    b"\x1f\x8b": "a gzip archive",
    b"\x89PNG": "a picture",
    b"\xff\xd8\xff": "a picture",
    b"%PDF-": "a PDF",
}


def explain(path: str | Path, limit: int = LIMIT) -> Diagnosis:
    """Find the cause and the cure in a log file. "-" is standard input."""
    return explain_text(decode(b"".join(_chunks(str(path), limit))))


def explain_text(text: str) -> Diagnosis:
    """Find the cause and the cure in a text that is in memory."""
    return diagnose_observation(observe_log(text))


def _chunks(path: str, limit: int) -> Iterator[bytes]:
    name = "Standard input" if path == "-" else path
    if path == "-" and sys.stdin is None:
        raise bad_input("unreadable-file", "Standard input is closed.", "Name the log's file instead.")
    try:
        with contextlib.nullcontext(sys.stdin.buffer) if path == "-" else open(path, "rb") as file:
            if path != "-" and os.fstat(file.fileno()).st_size > limit:
                raise _too_large(name, limit)
            size = 0
            while chunk := file.read(_CHUNK):
                for start, kind in _NOT_TEXT.items():
                    if not size and chunk.startswith(start):
                        raise bad_input("not-text", f"{name} is {kind}.", "Give the log itself, as plain text.")
                if (size := size + len(chunk)) > limit:
                    raise _too_large(name, limit)
                yield chunk
    except OSError as error:
        hint = "Check the path and the file's permissions. To paste a log:  gpuenv explain -"
        raise bad_input("unreadable-file", f"Can't read {path[:300]!r}: {error.strerror}.", hint) from error


def _too_large(name: str, limit: int) -> GpuenvError:
    message = f"{name} is larger than {limit >> 20} MB, the limit for a log."
    return bad_input("file-too-large", message, "Give only its end, which holds the latest run.")
