"""Refuses a build that can't fit on the disk, before it downloads anything."""

from __future__ import annotations

import shutil
from collections import Counter
from collections.abc import Mapping
from pathlib import Path

from provisioner.errors import DISK_HINT, GpuenvError
from provisioner.model import LockedStack
from provisioner.packages.conda import package_cache
from provisioner.packages.pypi.uv import Pip
from provisioner.system.folders import cache_folder, delete_leftovers, package_folder

_MB = 10**6
_UNPACKED_CONDA = 2  # bytes for each byte of an archive, which the cache keeps as well
_UNPACKED_WHEEL = 3
_NOT_SHARED = 20  # one part in so many of an env is its own: bytecode, and files that name the prefix


def check_space(locked: LockedStack, prefix: Path, disk_mb: int, pip: Pip) -> None:
    """Raise `disk-full` unless the caches and the env have room.

    A lock has no sizes for wheels, so they count for what `disk_mb` leaves. If that is too much, `pip` is asked.
    """
    conda = sum(package.size for package in locked.conda) * (1 + _UNPACKED_CONDA)
    wheels = max(disk_mb * _MB - conda, disk_mb * _MB // 4) if locked.pip else 0
    shortage = _shortage(locked, prefix, wheels, wheels)
    if shortage and locked.pip:
        delete_leftovers()
        if (cached := pip.cached_size(locked.stack, locked.pip)) is not None:
            shortage = _shortage(locked, prefix, cached, 0)
        elif (size := pip.download_size(locked.stack, locked.pip)) is not None:
            shortage = _shortage(locked, prefix, size * _UNPACKED_WHEEL, size * _UNPACKED_WHEEL)
    if shortage:
        raise GpuenvError("disk-full", shortage, DISK_HINT)


def check_bundled_space(locked: LockedStack, prefix: Path, wheels: Mapping[Path, int]) -> None:
    """Raise `disk-full` unless there is room for an env from a bundle.

    `wheels` are the places that its wheels are copied to, with their sizes. One that is there is unpacked already.
    """
    to_fetch = sum(size for file, size in wheels.items() if not file.is_file()) * (1 + _UNPACKED_WHEEL)
    if shortage := _shortage(locked, prefix, sum(wheels.values()) * _UNPACKED_WHEEL, to_fetch):
        raise GpuenvError("disk-full", shortage, DISK_HINT)


def _shortage(locked: LockedStack, prefix: Path, wheels: int, wheels_to_fetch: int) -> str | None:
    """A message that names a disk with too little room, or None.

    What a cache has already costs nothing, unless the env is on another disk and must copy it.
    """
    conda = sum(package.size for package in locked.conda) * _UNPACKED_CONDA
    conda_to_fetch = sum(p.size for p in locked.conda if not package_cache.is_ready(p)) * (1 + _UNPACKED_CONDA)
    folders: dict[int, Path] = {}

    def disk(path: Path) -> int:
        folder = next((each for each in (path, *path.parents) if each.exists()), path)
        folders[folder.stat().st_dev] = folder
        return folder.stat().st_dev

    needs: Counter[int] = Counter()
    for cache, size, to_fetch in ((package_folder(), conda, conda_to_fetch), (cache_folder(), wheels, wheels_to_fetch)):
        needs[disk(cache)] += to_fetch
        needs[disk(prefix)] += size // _NOT_SHARED + (0 if disk(cache) == disk(prefix) else size)
    for device, need in needs.items():
        if (free := shutil.disk_usage(folders[device]).free) < need:
            return f"This needs about {-(-need // _MB)} MB in {folders[device]}, which has {free // _MB} MB free."
    return None
