"""Tells the files that gpuenv or a package put in an env from those that are the user's.

Whatever no record claims is the user's. So are junctions and mount points, which, like links, are never entered.
"""

from __future__ import annotations

import contextlib
import json
import os
import posixpath
import re
import sys
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from provisioner.model import HOME_FOLDER
from provisioner.packages import inventory
from provisioner.system import files
from provisioner.system.disk_usage import is_real_folder

_PLANNED = f"{HOME_FOLDER}/planned.json"  # what the packages will put there; it exists only until they have
UNLISTED = f"{HOME_FOLDER}/unlisted.json"  # what packages' install scripts made, which conda-meta leaves out
_LISTS = (_PLANNED, UNLISTED, f"{HOME_FOLDER}/activation.json")
_LIBRARY = "Lib" if sys.platform == "win32" else "lib/python[^/]*"  # Python's
_BOOKKEEPING = re.compile(
    rf"""{HOME_FOLDER}/((record|removed|top|planned|unlisted|activation)\.json
                        |lock\.yml|environment\.yml|constraints\.txt|\w+\.exe\.\d+\.old)
       | conda-meta/(.+-.+-.+\.json|history|pinned|state|created_at|mamba\.lock|mamba_trash\.txt|conda-meta\.lock)
       | Library/bin/gpuenv-python\.exe\.\d+\.old
       | var/cache/fontconfig/[^/]+
       | pip\.conf | pip\.ini | \.lock | \.messages\.txt | \.nonadmin
       | (.*/)?\.[^/]+\.\d+\.partial
       | {_LIBRARY}/site-packages/[^/]+\.(dist|egg)-info(/.*)?""",
    re.VERBOSE,
)
_BYTECODE = re.compile(r"(.*/)?__pycache__/([^/]+)\.\w+-\d+[^/]*\.pyc(\.\d+)?")
_PYTHONS_OWN = re.compile(rf"lib|{_LIBRARY}(/.*)?|(.*/)?__pycache__|\.condatmp|var(/cache(/fontconfig)?)?")
_PACKAGES = re.compile(rf"{_LIBRARY}/site-packages/.*")


@dataclass(frozen=True)
class Ownership:
    """An env's entries, sorted by whose they are. Paths are from the env's folder, with forward slashes."""

    installed: list[str] = field(default_factory=list)  # files and links
    folders: list[str] = field(default_factory=list)  # those that were made for them, innermost first
    users: list[str] = field(default_factory=list)  # a folder stands for all that is in it


def survey(folder: Path) -> Ownership:
    """Sort everything in an env, which may have been renamed, and may be half built or half deleted."""
    root, found = files.long_path(folder), Ownership()
    listed = [path for name in _LISTS for path in _listed(root / name)]
    listed += [file.path for each in inventory.conda_records(root) for file in each.files]
    listed += [file.path for each in inventory.distributions(root) for file in each.files]
    listed += inventory.linked_project_lists(root)
    claimed = set(map(_key, listed))
    holders = folders_above({*claimed, f"{HOME_FOLDER}/", "conda-meta/"})
    mounts = mount_points(folder)
    half_built = (root / _PLANNED).exists()  # uv writes a wheel's RECORD after its files

    def is_installed(path: str) -> bool:
        if _key(path) in claimed or _BOOKKEEPING.fullmatch(path) or (half_built and _PACKAGES.fullmatch(path)):
            return True
        if not (bytecode := _BYTECODE.fullmatch(path)):
            return False
        source = f"{bytecode[1] or ''}{bytecode[2]}.py"
        orphan = _PYTHONS_OWN.fullmatch(posixpath.dirname(source)) and not os.path.lexists(root / source)
        return _key(source) in claimed or bool(orphan)

    def sort(parent: str) -> None:
        with os.scandir(root / parent) as entries:
            children = [(posixpath.join(parent, entry.name), _kind(entry)) for entry in entries]
        for path, kind in children:
            if path in mounts or kind == "junction":
                found.users.append(path)
            elif kind == "file":
                (found.installed if is_installed(path) else found.users).append(path)
            elif _key(path) in holders or _PYTHONS_OWN.fullmatch(path):
                installed, folders, users = len(found.installed), len(found.folders), len(found.users)
                with contextlib.suppress(PermissionError):  # whoever wants to delete it is refused too
                    sort(path)
                if _key(path) in holders or len(found.users) == users or len(found.installed) > installed:
                    found.folders.append(path)
                else:
                    del found.folders[folders:]
                    found.users[users:] = [path]
            else:
                found.users.append(path)

    sort("")
    found.users.sort()
    return found


def expect(prefix: Path, paths: Iterable[str]) -> None:
    """Claim the files that are about to be installed, so that a stopped build can be taken away."""
    files.write(prefix / _PLANNED, json.dumps({"format": 1, "files": list(paths)}))


def claim_unlisted(prefix: Path) -> None:
    """Claim what install scripts have just made inside the packages' folders, before the user's files come in."""
    claim(prefix, unlisted(prefix))


def unlisted(prefix: Path, known: Collection[str] = ()) -> list[str]:
    """What no record lists inside the packages' folders, apart from the `known` entries. Folders end with a slash."""
    root, made = files.long_path(prefix), []
    for path in survey(prefix).users:
        if "/" in path and path not in known:
            made += [f"{path}/" if is_folder(root / path) else path]
            below = (root / path).rglob("*") if is_folder(root / path) else ()
            made += [each.relative_to(root).as_posix() + "/" * is_folder(each) for each in below]
    return made


def claim(prefix: Path, paths: Iterable[str]) -> None:
    """Count these paths as installed from now on, though no package's record lists them."""
    files.write(prefix / UNLISTED, json.dumps({"format": 1, "files": [*_listed(prefix / UNLISTED), *paths]}))


def stop_expecting(prefix: Path) -> None:
    """Withdraw the claim that `expect` made, once the packages' own records list their files."""
    files.delete_file(prefix / _PLANNED)


def is_listing(path: str) -> bool:
    """Whether `survey` learns from this file what else is installed."""
    return (
        path in _LISTS
        or path.startswith("conda-meta/")
        or path.endswith(("-info/RECORD", "/installed-files.txt", ".egg-link"))
    )


def is_folder(path: Path) -> bool:
    """Whether the path is a real folder, and no link or junction to one."""
    try:
        return is_real_folder(path.lstat())
    except OSError:
        return False


def mount_points(folder: Path) -> set[str]:
    """The mount points below `folder`. Only the system's table shows one that is bound from the same disk."""
    if sys.platform == "win32":  # where a mounted disk is a junction
        return set()
    import psutil

    inside = os.path.realpath(folder) + "/"
    places = (disk.mountpoint for disk in psutil.disk_partitions(all=True))
    return {place.removeprefix(inside) for place in places if place.startswith(inside)}


def _kind(entry: os.DirEntry[str]) -> str:
    if not entry.is_dir(follow_symlinks=False):
        return "file"
    return "folder" if sys.platform != "win32" or is_real_folder(entry.stat(follow_symlinks=False)) else "junction"


def _key(path: str) -> str:
    return path.lower() if sys.platform == "win32" else path


def folders_above(paths: Iterable[str]) -> set[str]:
    """Every folder on the way to any of these paths."""
    found: set[str] = set()
    for path in paths:
        while (path := path.rpartition("/")[0]) and path not in found:
            found.add(path)
    return found


def _listed(file: Path) -> list[str]:
    try:
        return [path for path in json.loads(file.read_bytes())["files"] if isinstance(path, str)]
    except (OSError, ValueError, LookupError, TypeError):
        return []
