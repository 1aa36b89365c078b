"""Remembers that a cached package's files had the right hashes, so that they needn't be read at each build."""

from __future__ import annotations

import contextlib
import hashlib
import os
from collections.abc import Iterable
from pathlib import Path

from provisioner.system import files


class Stamp:
    """A digest of the files' sizes and times. An edit changes it, and a new hard link doesn't."""

    def __init__(self, file: Path, statuses: Iterable[os.stat_result | None]) -> None:
        self._file = file
        facts = [status and (status.st_size, status.st_mtime_ns) for status in statuses]
        self._digest = hashlib.sha256(repr(facts).encode()).digest()

    @property
    def exists(self) -> bool:
        return self._file.exists()

    @property
    def is_current(self) -> bool:
        with contextlib.suppress(OSError):
            return self._file.read_bytes() == self._digest
        return False

    def save(self) -> None:
        with contextlib.suppress(OSError):  # in a cache that is someone else's, the files are read each time
            files.write(self._file, self._digest)
