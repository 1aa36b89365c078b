"""Fetches the pinned micromamba, which stands in for conda and goes into bundles."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from provisioner.errors import GpuenvError
from provisioner.model import CondaPackage
from provisioner.packages.conda import package_cache
from provisioner.packages.conda.condarc import CondaSettings
from provisioner.packages.conda.usual_address import usual_address
from provisioner.packages.conda.vc_runtime import supply_runtime
from provisioner.system import datafiles, files
from provisioner.system.download import download, sha256_of
from provisioner.system.folders import cache_folder
from provisioner.system.log import Log

_HINT = (
    "If you have a mirror of conda-forge, give it with --channel or name it in .condarc.\n"
    "Or install Miniforge, or set GPUENV_MICROMAMBA_URL to a mirror of micromamba's release."
)


def micromamba_place(platform: str, version: str | None = None) -> Path:
    """Where the cache keeps micromamba for this platform."""
    name = "micromamba.exe" if platform.startswith("win") else "micromamba"
    return (
        cache_folder() / "micromamba" / f"{version or datafiles.load('micromamba.yaml')['version']}-{platform}" / name
    )


def pinned_micromamba(platform: str, settings: CondaSettings, log: Log) -> Path:
    """Return the pinned micromamba, which is fetched once.

    It comes from conda-forge's package on the user's mirror, or else from its makers' release, or else from
    conda-forge itself.
    GPUENV_MICROMAMBA_URL names a folder that serves the release's files, and is asked in place of all these.
    """
    from filelock import FileLock

    pinned, target = datafiles.load("micromamba.yaml"), micromamba_place(platform)
    target.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(target.parent / "lock"):
        shipped = Path(sys.prefix, target.name)  # by the Windows installer; it is copied, so that envs outlive that
        found = (file for file in (target, shipped) if file.is_file() and sha256_of(file) == pinned["sha256"][platform])
        if (have := next(found, None)) is None:
            log.say(f"Fetching micromamba {pinned['version']} (under 20 MB), which stands in for conda")
            _fetch(platform, target, settings, log)
        elif have == shipped:
            files.write(target, shipped.read_bytes())
        if not os.access(target, os.X_OK):  # in a group's cache, it may be another account's
            target.chmod(0o755)
        if sys.platform == "win32" and platform.startswith("win"):
            supply_runtime(target, partial(_fetch_runtime, platform, settings, log))
    return target


def _fetch(platform: str, target: Path, settings: CondaSettings, log: Log) -> None:
    pinned, named = datafiles.load("micromamba.yaml"), os.environ.get("GPUENV_MICROMAMBA_URL")
    name, sha256 = f"micromamba-{pinned['version']}-0.tar.bz2", pinned["package"][platform]

    def from_the_channel(address: str | None) -> None:
        folder = _unpacked(platform, name, sha256, address, settings, log)
        files.write(target, next(folder.glob(f"**/bin/{target.name}")).read_bytes())

    def from_the_release() -> None:
        url = f"{(named or pinned['url']).rstrip('/')}/micromamba-{platform}"
        download(url, target, pinned["sha256"][platform], settings.network)

    mirrors = [partial(from_the_channel, address) for address in _mirrors(settings)]
    # Looking up the usual address takes a download of its own, so the release comes before it.
    ways: list[Callable[[], None]] = [from_the_release]
    if not named:
        ways = [*mirrors, from_the_release] if mirrors else [from_the_release, partial(from_the_channel, None)]
    failures: list[GpuenvError] = []
    for way in ways:
        try:
            return way()
        except GpuenvError as error:
            log.note(error.message)
            failures.append(error)
    first = failures[0]  # behind a firewall, the mirror's fault is the one that can be cured
    raise GpuenvError(first.code, "\n".join(each.message for each in failures), f"{first.hint}\n{_HINT}")


def _fetch_runtime(platform: str, settings: CondaSettings, log: Log) -> None:
    package = datafiles.load("micromamba.yaml")["vc_runtime"]
    addresses: Sequence[str | None] = _mirrors(settings) or [None]
    for address in addresses:
        try:
            _unpacked(platform, package["file"], package["sha256"], address, settings, log)
        except GpuenvError as error:  # the caller says that the runtime is missing
            log.note(error.message)
        else:
            return


def _mirrors(settings: CondaSettings) -> list[str]:
    """Where the user's settings say to look. A hash vouches for each file, so any channel of theirs may serve it."""
    return [each for each in settings.members("conda-forge", *settings.given) if "://" in each]


def _unpacked(platform: str, file: str, sha256: str, mirror: str | None, settings: CondaSettings, log: Log) -> Path:
    """Fetch a package of conda-forge's, from its usual address if there is no mirror, and return its folder."""
    name, version, build = file.removesuffix(".conda").removesuffix(".tar.bz2").rsplit("-", 2)
    package = CondaPackage(name, version, build, "conda-forge", platform, file, sha256, 0)
    if mirror:
        settings.check_allowed(mirror)
    address = mirror or usual_address(settings, log)
    package_cache.fetch(package, f"{address}/{platform}/{file}", settings.network, log)
    return package_cache.folder_of(package)
