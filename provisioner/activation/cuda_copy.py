"""Keeps an ASCII path to the CUDA folder of a Windows env whose own path has other letters."""

from __future__ import annotations

import sys
from pathlib import Path

from provisioner.activation.model import CUDA_FOLDER
from provisioner.system import files


def ascii_path(prefix: Path) -> str | None:
    """The path to give XLA; None if the env's own will do, or there is no other."""
    if not _is_misread(prefix):
        return None
    from provisioner.activation import ascii_paths

    return ascii_paths.spelling(str(prefix / CUDA_FOLDER))


def refresh(prefix: Path) -> bool:
    """Copy the folder if it has no short name. Returns whether that changed `ascii_path`."""
    if not _is_misread(prefix) or not (prefix / CUDA_FOLDER).is_dir():
        return False
    from provisioner.activation import ascii_paths

    return ascii_path(prefix) != ascii_paths.provide(str(prefix / CUDA_FOLDER))


def delete(prefix: Path) -> None:
    if _is_misread(prefix):
        from provisioner.activation import ascii_paths

        if copy := ascii_paths.copy_of(str(prefix / CUDA_FOLDER)):
            files.discard(Path(copy))  # it may be an administrator's


def _is_misread(prefix: Path) -> bool:
    return sys.platform == "win32" and not str(prefix).isascii()
