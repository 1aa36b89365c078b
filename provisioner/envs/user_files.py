"""Deletes an env's installed files around the user's own, and carries the user's own from one env to another."""

from __future__ import annotations

import contextlib
import filecmp
import os
import stat
import sys
from collections.abc import Collection, Iterator
from pathlib import Path

from provisioner.envs.ownership import is_folder, is_listing, mount_points, survey
from provisioner.system import files
from provisioner.system.folders import delete_shared_file

KEPT = ".kept"  # added to the name of a user's file whose place a package has taken


def delete_installed(folder: Path, sparing: Collection[str] = ()) -> list[str]:
    """Delete what gpuenv and packages installed. Returns the files that couldn't be deleted.

    The lists of files go last, and only if all else went, so that a later try knows what is whose.
    """
    root, found, patience = files.long_path(folder), survey(folder), files.Patience()
    listings = sorted(filter(is_listing, found.installed), key=lambda path: "-info/" not in path)
    for paths in ([path for path in found.installed if not is_listing(path)], listings):
        stuck = [path for path in paths if path not in sparing and not _delete(root / path, patience)]
        for path in found.folders:
            _delete(root / path, patience)
        if stuck:
            break
    return stuck


def delete_users(folder: Path) -> None:
    """Delete the user's own files too. A link goes, and what it leads to stays; a mounted folder stays whole."""
    root, patience = files.long_path(folder), files.Patience()
    mounts = {root / path for path in mount_points(folder)}
    for path in survey(folder).users:
        for each in reversed(list(_tree(root / path, mounts))):
            _delete(each, patience)


def size_of(folder: Path, paths: Collection[str]) -> int:
    """The bytes in these entries of an env, without what their links and mounts lead to."""
    root = files.long_path(folder)
    mounts = {root / path for path in mount_points(folder)}
    return sum(each.lstat().st_size for path in paths for each in _tree(root / path, mounts) if not is_folder(each))


def undeletable(folder: Path) -> list[Path]:
    """The folders of installed files that belong to another account, as they do after `sudo pip install`."""
    if sys.platform == "win32":
        return []
    places = (folder / path for path in reversed(survey(folder).folders))
    return [each for each in places if each.lstat().st_uid != os.geteuid() and not os.access(each, os.R_OK | os.W_OK)]


def carry(source: Path, target: Path, *, rename: bool) -> list[Path]:
    """Move the user's files in the env `source` to the same places in `target`. What can't be moved stays.

    One whose place is taken also stays, unless `rename` is true: it then gets a name beside it, and is returned.
    """
    old, new, renamed = files.long_path(source), files.long_path(target), list[Path]()
    mounts = {old / path for path in mount_points(source)}
    for path in survey(source).users:
        with contextlib.suppress(OSError):
            if place := _make_way(old, new, Path(path), rename):
                renamed += _merge(old / path, place, mounts, rename) or ([] if place == new / path else [place])
    return [target / each.relative_to(new) for each in renamed]


def can_merge(source: Path, target: Path) -> bool:
    """Whether the two folders have only folders in common, and all of `source` can go into `target`."""
    mounts = {target / path for path in mount_points(target)}

    def fits(entry: Path, place: Path) -> bool:
        if not os.path.lexists(place):
            return True
        open_folders = is_folder(entry) and is_folder(place) and place not in mounts and os.access(place, os.W_OK)
        return open_folders and all(fits(entry / name, place / name) for name in os.listdir(entry))

    return not mount_points(source) and fits(source, target)


def merge(source: Path, target: Path) -> None:
    """Move all of `source` into `target`. A file whose place is taken gets a name beside it."""
    _merge(source, target, (), rename=True)


def _make_way(old: Path, new: Path, path: Path, rename: bool) -> Path | None:
    """The entry's place in `new`, with the folders above it made, and no more open to others than they were."""
    for part in path.parts[:-1]:
        old, new = old / part, new / part
        while os.path.lexists(new) and not is_folder(new):
            if not rename:
                return None
            new = new.with_name(new.name + KEPT)
        new.mkdir(exist_ok=True)
        _keep_private(old, new)
    return new / path.name


def _merge(entry: Path, place: Path, mounts: Collection[Path], rename: bool) -> list[Path]:
    if entry in mounts:
        return []
    if is_folder(entry) and is_folder(place):
        _keep_private(entry, place)
        renamed = []
        for name in os.listdir(entry):
            with contextlib.suppress(OSError):
                renamed += _merge(entry / name, place / name, mounts, rename)
        _delete(entry)
        return renamed
    if not os.path.lexists(place):
        _move(entry, place)
    elif rename and _same(entry, place):
        _delete(entry)
    elif rename:
        while os.path.lexists(place):
            place = place.with_name(place.name + KEPT)
        _move(entry, place)
        return [place]
    return []


def _keep_private(old: Path, new: Path) -> None:
    """Take from the folder `new` any rights of others that `old` doesn't give."""
    mode = stat.S_IMODE(new.stat().st_mode)
    if closed := mode & ~old.stat().st_mode & 0o077:
        new.chmod(mode & ~closed)


def _same(first: Path, second: Path) -> bool:
    if first.is_symlink() or second.is_symlink():
        return first.is_symlink() and second.is_symlink() and os.readlink(first) == os.readlink(second)
    return first.is_file() and second.is_file() and filecmp.cmp(first, second, shallow=False)


def _move(entry: Path, place: Path) -> None:
    """Rename an entry, lifting write protection if need be.

    A folder can change its parent only while it is writable.
    """
    try:
        files.rename(entry, place)
    except PermissionError:
        with _writable(entry.parent), _writable(place.parent), _writable(entry, then=place):
            files.rename(entry, place)


def _delete(path: Path, patience: files.Patience | None = None) -> bool:
    """Delete a file, a link or an empty folder."""
    remove = files.delete_folder if is_folder(path) else delete_shared_file
    patience = patience or files.Patience()
    with contextlib.suppress(OSError):
        try:
            remove(path, patience)
        except PermissionError:
            with _writable(path.parent):
                remove(path, patience)
    return not os.path.lexists(path)


@contextlib.contextmanager
def _writable(folder: Path, then: Path | None = None) -> Iterator[None]:
    """Lift a folder's write protection for the block, in which it may be moved to `then`."""
    mode = stat.S_IMODE(folder.lstat().st_mode)
    if mode & stat.S_IWUSR or not is_folder(folder):
        yield
        return
    folder.chmod(mode | stat.S_IWUSR)
    try:
        yield
    finally:
        (then if then and not folder.exists() else folder).chmod(mode)


def _tree(entry: Path, mounts: Collection[Path]) -> Iterator[Path]:
    """The entry and all below it, each folder before what it holds."""
    if entry not in mounts:
        yield entry
        with contextlib.suppress(PermissionError):
            for name in os.listdir(entry) if is_folder(entry) else ():
                yield from _tree(entry / name, mounts)
