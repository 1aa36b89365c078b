"""Measures what files take on the disk. A file with several hard links counts once."""

from __future__ import annotations

import contextlib
import os
import stat
import sys
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from provisioner.system.files import long_path

_Identity = tuple[int, int]  # the disk, and the file's number on it


class Usage:
    """The files at and below some paths. Links, junctions and other disks aren't entered, nor what can't be read."""

    def __init__(self, paths: Iterable[Path] = ()) -> None:
        self._unshared = 0  # the bytes of folders, and of files with one name
        self._linked: dict[_Identity, tuple[int, int]] = {}  # each one's bytes, and its number of names
        self._seen: Counter[_Identity] = Counter()
        for path in paths:
            self._walk(os.fspath(long_path(path)))

    @classmethod
    def together(cls, parts: Iterable[Usage]) -> Usage:
        """The usage of several sets of paths, none of which lies in another."""
        whole = cls()
        for part in parts:
            whole._unshared += part._unshared
            whole._linked.update(part._linked)
            whole._seen.update(part._seen)
        return whole

    @property
    def size(self) -> int:
        """The bytes that the files take."""
        return self._unshared + sum(size for size, _ in self._linked.values())

    @property
    def own_size(self) -> int:
        """The bytes that deleting them frees. A file that has another name elsewhere frees none."""
        return self._unshared + sum(size for key, (size, names) in self._linked.items() if self._seen[key] >= names)

    def is_linked_outside(self, whole: Usage) -> bool:
        """Whether one of the files has a name outside `whole`, of which these are a part."""
        return any(whole._seen[key] < names for key, (_, names) in self._linked.items())

    def _walk(self, top: str) -> None:
        waiting, disk = [top], None
        while waiting:
            path = waiting.pop()
            try:
                status = os.lstat(path)  # on Windows, a folder's listing doesn't tell the number of names
            except OSError:
                continue
            if is_real_folder(status):
                if status.st_dev == (disk := disk or status.st_dev):
                    self._unshared += _bytes(status)
                    with contextlib.suppress(OSError), os.scandir(path) as entries:
                        waiting += [entry.path for entry in entries]
            elif status.st_nlink > 1:
                self._linked[status.st_dev, status.st_ino] = _bytes(status), status.st_nlink
                self._seen[status.st_dev, status.st_ino] += 1
            else:
                self._unshared += _bytes(status)


def is_real_folder(status: os.stat_result) -> bool:
    """Whether this result of lstat is a folder's, and no link's or junction's."""
    junction = sys.platform == "win32" and status.st_reparse_tag == stat.IO_REPARSE_TAG_MOUNT_POINT
    return stat.S_ISDIR(status.st_mode) and not junction


def _bytes(status: os.stat_result) -> int:
    if sys.platform == "win32":
        return status.st_size
    else:
        return status.st_blocks * 512
