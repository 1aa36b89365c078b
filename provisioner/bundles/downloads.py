"""Keeps the files that go into bundles, for any platform, by their hashes."""

from __future__ import annotations

import threading
from collections.abc import Callable, Collection
from pathlib import Path

from provisioner.model import CondaPackage, PipPackage
from provisioner.packages.conda.micromamba import pinned_micromamba
from provisioner.packages.conda.tool import Conda
from provisioner.system.download import Network, download, sha256_of
from provisioner.system.folders import cache_folder, package_folder


def cached(package: CondaPackage | PipPackage) -> Path | None:
    """The package's file, if an earlier bundle or `create` has fetched it and its hash is right."""
    places = (_place(package), package_folder() / package.filename)
    return next((file for file in places if file.is_file() and sha256_of(file) == package.sha256), None)


def fetch(
    package: CondaPackage | PipPackage,
    url: str,
    network: Network,
    on_size: Callable[[int], None] = lambda size: None,
    cancelled: threading.Event | None = None,
    on_total: Callable[[int], None] = lambda size: None,
) -> Path:
    """Download the package into the cache, and return its file."""
    from filelock import FileLock

    file = _place(package)
    file.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(file.parent / "lock"):
        download(url, file, package.sha256, network, on_size, cancelled, on_total)
    return file


def micromamba(platform: str, conda: Conda) -> Path:
    """Fetch the pinned micromamba for a platform."""
    return pinned_micromamba(platform, conda.settings, conda.log)


def read_from(archive: Path, names: Collection[str]) -> dict[str, bytes]:
    """Those files of a conda package that have these names, in whichever folder."""
    from conda_package_streaming import package_streaming

    found = {}
    with archive.open("rb") as file:
        for tar, entry in package_streaming.stream_conda_component(str(archive), file):
            if entry.isfile() and (name := entry.name.rpartition("/")[2]) in names:
                found[name] = tar.extractfile(entry).read()
    return found


def _place(package: CondaPackage | PipPackage) -> Path:
    return cache_folder() / "files" / package.sha256[:16] / package.filename
