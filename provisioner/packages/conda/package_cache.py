"""Fills conda's package cache, so that the tool only has to link.

Doing it here lets downloads resume and overlap with pip's, decodes bzip2 on every core, and checks every hash,
which conda doesn't for a local file.
"""

from __future__ import annotations

import contextlib
import hashlib
import json
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from provisioner.errors import GpuenvError
from provisioner.model import CondaPackage
from provisioner.packages.conda import link_scripts
from provisioner.packages.hash_stamps import Stamp
from provisioner.packages.tool_errors import tool_failure
from provisioner.system import files, process
from provisioner.system.download import Network, download, sha256_of
from provisioner.system.folders import package_folder
from provisioner.system.log import Log
from provisioner.system.redact import without_credentials

_IN_A_CHILD = 4 << 20  # decoders need much memory for a large package, and a child can be interrupted


class _Listed(NamedTuple):
    """A file of an unpacked package."""

    path: str
    plain: bool  # and no link
    size: int | None
    sha256: str | None


def folder_of(package: CondaPackage) -> Path:
    """The folder in the cache that the package is unpacked in."""
    return package_folder() / package.filename.removesuffix(".conda").removesuffix(".tar.bz2")


def is_ready(package: CondaPackage, thorough: bool = False) -> bool:
    """Whether the package is unpacked and unchanged. Envs share its files, so an edit in one of them changes it.

    Unless `thorough` is true, its files are read only if their sizes or times differ from when they last were.
    """
    folder = folder_of(package)
    try:
        if _read(folder, "repodata_record.json")["sha256"] != package.sha256:
            return False
        plain, stamp = _stamped(package)
        if thorough or not stamp.is_current:
            for file, status in plain:
                if file.size not in (None, status.st_size):
                    return False
                if file.sha256 and sha256_of(Path(file.path)) != file.sha256:
                    return False
            stamp.save()
    except (OSError, ValueError, KeyError, TypeError):
        return False
    return True


def invalidate_damaged(packages: Sequence[CondaPackage]) -> None:
    """Read every cached file of these packages, and have each package that has changed unpacked again."""
    for package in packages:
        with locked(package):
            if not is_ready(package, thorough=True):
                files.delete_file(folder_of(package) / "info/repodata_record.json")


def fetch(
    package: CondaPackage,
    url: str,
    network: Network,
    log: Log,
    on_size: Callable[[int], None] = lambda size: None,
    cancelled: threading.Event | None = None,
) -> None:
    """Have the package unpacked in the cache, recorded as coming from `url`."""
    folder, archive = folder_of(package), package_folder() / package.filename
    with locked(package, cancelled):
        if not is_ready(package):
            download(url, archive, package.sha256, network, on_size, cancelled)
            on_size(package.size)
            staging = folder.with_name(f".{folder.name}.unpacking")
            files.delete_tree(staging)
            try:
                _unpack(package, archive, staging, log)
                with archive.open("rb") as file:
                    md5 = hashlib.file_digest(file, lambda: hashlib.md5(usedforsecurity=False)).hexdigest()
                facts = {"fn": package.filename, "sha256": package.sha256, "md5": md5, "size": archive.stat().st_size}
                files.write(
                    staging / "info/repodata_record.json", json.dumps({**_read(staging, "index.json"), **facts})
                )
                files.delete_tree(folder)
                files.rename(staging, folder)
                with contextlib.suppress(OSError, ValueError, KeyError, TypeError):
                    _stamped(package)[1].save()
            finally:
                files.delete_tree(staging)
        link_scripts.mend(folder)
        source = without_credentials(url)
        origin = {"url": source, "channel": source.rsplit("/", 2)[0], "subdir": package.subdir}
        record = _read(folder, "repodata_record.json")
        if record.get("url") != source:
            files.write(folder / "info/repodata_record.json", json.dumps({**record, **origin}, indent=1))


@contextlib.contextmanager
def locked(package: CondaPackage, cancelled: threading.Event | None = None) -> Iterator[None]:
    """Lock the package for the block, so that two gpuenvs don't fetch it at once."""
    from filelock import FileLock, Timeout

    (package_folder() / ".gpuenv").mkdir(parents=True, exist_ok=True)
    (package_folder() / "urls.txt").touch()  # conda's mark of a cache
    lock = FileLock(package_folder() / ".gpuenv" / f"{folder_of(package).name}.lock")
    while not lock.is_locked:
        if cancelled and cancelled.is_set():
            raise KeyboardInterrupt
        with contextlib.suppress(Timeout):
            lock.acquire(timeout=0.5)
    try:
        yield
    finally:
        lock.release()


def in_link_order(packages: Sequence[CondaPackage]) -> list[CondaPackage]:
    """Each package after those that it needs, as far as the cache can tell: conda links them as listed."""
    waiting = {package.name: package for package in packages}
    ordered: list[CondaPackage] = []

    def place(name: str) -> None:
        if package := waiting.pop(name, None):
            with contextlib.suppress(OSError, ValueError):
                for need in _read(folder_of(package), "index.json").get("depends", ()):
                    place(need.split()[0])
            ordered.append(package)

    for name in ("python", *waiting):
        place(name)
    return ordered


def files_of(packages: Sequence[CondaPackage]) -> Iterator[str]:
    """The paths that these packages put in an env, as far as the cache can tell."""
    for package in packages:
        with contextlib.suppress(OSError, ValueError, KeyError, TypeError):
            paths = (entry["_path"] for entry in _read(folder_of(package), "paths.json")["paths"])
            yield from (path for path in paths if not path.startswith(("site-packages/", "python-scripts/")))


def _stamped(package: CondaPackage) -> tuple[list[tuple[_Listed, os.stat_result]], Stamp]:
    """The package's plain files, each with its status, and their stamp. A missing file is an OSError."""
    folder = folder_of(package)
    try:
        listing = (folder / "info/paths.json").stat()
    except FileNotFoundError:
        listed: tuple[_Listed, ...] = ()
    else:
        listed = _listed(folder, (listing.st_ino, listing.st_size, listing.st_ctime_ns, listing.st_mtime_ns))
    found = zip(listed, [os.lstat(file.path) for file in listed], strict=True)
    plain = [(file, status) for file, status in found if file.plain]
    return plain, Stamp(package_folder() / ".gpuenv" / f"{folder.name}.checked", (status for _, status in plain))


@lru_cache(maxsize=1000)
def _listed(folder: Path, version: tuple[int, ...]) -> tuple[_Listed, ...]:
    """What paths.json lists. A build asks several times, so each `version` of that file is read only once."""
    start = f"{folder}/"
    return tuple(
        _Listed(
            start + each["_path"], each.get("path_type") == "hardlink", each.get("size_in_bytes"), each.get("sha256")
        )
        for each in _read(folder, "paths.json")["paths"]
    )


def _unpack(package: CondaPackage, archive: Path, folder: Path, log: Log) -> None:
    from provisioner.packages.conda.unpack import unpack

    doing = f"unpack {package.filename}"
    if package.size > _IN_A_CHILD:
        command, environment = process.own_python("-m", "provisioner.packages.conda.unpack", archive, folder)
        result = log.run(command, env=environment)
        if not result.ok:
            raise tool_failure(doing, result.stderr, result.tail(3), str(log.path))
        return
    try:
        unpack(archive, folder)
    except GpuenvError:
        raise
    except Exception as error:  # each decoder has errors of its own
        raise tool_failure(doing, str(error), [str(error)], str(log.path)) from error


def _read(folder: Path, name: str) -> Any:
    return json.loads((folder / "info" / name).read_bytes())
