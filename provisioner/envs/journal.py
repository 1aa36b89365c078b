"""Notes each step of a change to an env's files before it is made, so that any later gpuenv can undo them all.

A journal is a folder beside the env. Its `old` folder holds every file that was taken out or may be replaced, and
its list names the paths that were free. Undoing deletes what is at those paths, and moves the old files back. No
file is ever written through, since it may be a hard link into a package cache.
"""

from __future__ import annotations

import contextlib
import json
import os
import posixpath
import shutil
import stat
from collections.abc import Iterable, Iterator
from pathlib import Path

from provisioner.envs.ownership import folders_above, is_folder
from provisioner.system import files
from provisioner.system.folders import delete_shared_file

_LIST = "journal.json"
_OLD = "old"


class Journal:
    """The journal of one change. Paths are from the env's folder, with forward slashes."""

    def __init__(self, prefix: Path, folder: Path) -> None:
        self.folder = folder
        self._root, self._old = files.long_path(prefix), files.long_path(folder / _OLD)
        self._saved: set[str] = set()
        self._free: set[str] = set()
        self._modes: dict[str, int | None] = {}  # of the folders above those paths; None for one that wasn't there

    def take_out(self, paths: Iterable[str]) -> None:
        """Empty these paths, which may then be written. Folders that this leaves empty go too."""
        paths = self._note(paths)
        emptied = [path for path in paths if os.path.lexists(self._root / path) and not is_folder(self._root / path)]
        for path in emptied:
            if path in self._saved or path in self._free:  # this change put it there
                files.delete_file(self._root / path)
            else:
                (self._old / path).parent.mkdir(parents=True, exist_ok=True)
                files.rename(self._root / path, self._old / path)
                self._saved.add(path)
        for folder in sorted(folders_above(emptied), reverse=True):
            with contextlib.suppress(OSError):
                files.delete_folder(self._root / folder)

    def back_up(self, paths: Iterable[str]) -> None:
        """Keep copies of these files, which stay where they are and may then be written."""
        for path in self._note(paths):
            if path not in self._saved and path not in self._free:
                (self._old / path).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy2(self._root / path, self.folder / "copy", follow_symlinks=False)
                files.rename(self.folder / "copy", self._old / path)
                self._saved.add(path)

    def note_new(self, paths: Iterable[str]) -> None:
        """Note the files and folders that an installer has made unannounced. A folder's path ends with a slash."""
        for path in paths:
            if path.endswith("/"):
                self._modes.setdefault(path.rstrip("/"), None)
            elif path not in self._saved:
                self._free.add(path)
        self._write()

    def _note(self, paths: Iterable[str]) -> list[str]:
        """Write down which of the paths are free, and the permissions of the folders above them."""
        found = sorted(set(paths))
        self._free |= {path for path in found if path not in self._saved and not os.path.lexists(self._root / path)}
        for folder in folders_above(found) - self._modes.keys():
            place = self._root / folder
            self._modes[folder] = stat.S_IMODE(place.stat().st_mode) if place.is_dir() else None
        self._write()
        return found

    def _write(self) -> None:
        with files.replacing(self.folder / _LIST, durable=True) as file:
            file.write(json.dumps({"format": 1, "free": sorted(self._free), "folders": self._modes}).encode())


def undo(prefix: Path, folder: Path, last: str) -> None:
    """Undo the change in the journal `folder`, and put back the file `last` after all others.

    If this is interrupted, another call finishes it.
    """
    root, old = files.long_path(prefix), files.long_path(folder / _OLD)
    if not (folder / _LIST).exists():  # nothing was touched yet
        return
    noted = json.loads((folder / _LIST).read_bytes())
    if noted["free"]:
        for path in noted["free"]:
            if not is_folder(root / path):
                with contextlib.suppress(NotADirectoryError):
                    delete_shared_file(root / path)
        # An old file may come back as a link above such a path, through which a second call would delete.
        with contextlib.suppress(OSError):  # the disk may be full
            files.write(folder / _LIST, json.dumps(noted | {"free": []}))
    for name in sorted(("", *noted["folders"]), reverse=True):
        for half_written in (root / name).glob(".????????.*.partial") if is_folder(root / name) else ():
            files.delete_file(half_written)
        if name and noted["folders"][name] is None:
            with contextlib.suppress(OSError):
                files.delete_folder(root / name)
    for name, mode in sorted(noted["folders"].items()):
        if mode is not None and not os.path.lexists(root / name) and not (old / name).is_symlink():
            (root / name).mkdir(mode, parents=True)
            (root / name).chmod(mode)
    for path in sorted(files_below(old), key=lambda path: path == last):
        files.move_over(old / path, root / path)


def files_below(folder: Path, start: str = "") -> Iterator[str]:
    """Yield the path of each file and link in a folder, which needn't exist. No link is followed."""
    for name in os.listdir(folder / start) if is_folder(folder / start) else ():
        path = posixpath.join(start, name)
        yield from files_below(folder, path) if is_folder(folder / path) else (path,)
