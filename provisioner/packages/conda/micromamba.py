"""Fetches the pinned micromamba, which stands in for conda and goes into bundles."""

from __future__ import annotations

import contextlib
import os
import sys
from functools import partial
from pathlib import Path

from provisioner.errors import GpuenvError
from provisioner.model import CondaPackage
from provisioner.packages.conda import package_cache
from provisioner.packages.conda.condarc import CondaSettings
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

    It comes from conda-forge's package on the user's mirror, or else from its makers' release.
    GPUENV_MICROMAMBA_URL names a folder that serves the release's files, and is asked in place of both.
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
        target.chmod(0o755)
        if sys.platform == "win32" and platform.startswith("win"):
            supply_runtime(target, partial(_fetch_runtime, platform, settings, log))
    return target


def _fetch(platform: str, target: Path, settings: CondaSettings, log: Log) -> None:
    pinned, named = datafiles.load("micromamba.yaml"), os.environ.get("GPUENV_MICROMAMBA_URL")
    failures: list[GpuenvError] = []
    name, sha256 = f"micromamba-{pinned['version']}-0.tar.bz2", pinned["package"][platform]
    if not named and (folder := _from_a_mirror(platform, name, sha256, settings, log, failures)):
        files.write(target, next(folder.glob(f"**/bin/{target.name}")).read_bytes())
    try:  # this checks a file that is there, and fetches nothing if it is right
        url = f"{(named or pinned['url']).rstrip('/')}/micromamba-{platform}"
        download(url, target, pinned["sha256"][platform], settings.network)
    except GpuenvError as error:
        first = [*failures, error][0]  # behind a firewall, the mirror's fault is the one that can be cured
        message = "\n".join(each.message for each in (*failures, error))
        raise GpuenvError(first.code, message, f"{first.hint}\n{_HINT}") from None


def _fetch_runtime(platform: str, settings: CondaSettings, log: Log) -> None:
    package = datafiles.load("micromamba.yaml")["vc_runtime"]
    with contextlib.suppress(GpuenvError):  # the caller says that the runtime is missing
        _from_a_mirror(platform, package["file"], package["sha256"], settings, log, [])


def _from_a_mirror(
    platform: str, file: str, sha256: str, settings: CondaSettings, log: Log, failures: list[GpuenvError]
) -> Path | None:
    """The folder with this package of conda-forge's unpacked, or None, with the reasons added to `failures`.

    The hash vouches for the file, so any channel that the user gave may serve it.
    """
    name, version, build = file.removesuffix(".conda").removesuffix(".tar.bz2").rsplit("-", 2)
    package = CondaPackage(name, version, build, "conda-forge", platform, file, sha256, 0)
    # With neither a tool nor a mirror, conda-forge has no address.
    for address in (each for each in settings.members("conda-forge", *settings.given) if "://" in each):
        try:
            settings.check_allowed(address)
            package_cache.fetch(package, f"{address}/{platform}/{file}", settings.network, log)
        except GpuenvError as error:
            log.note(error.message)
            failures.append(error)
        else:
            return package_cache.folder_of(package)
    return None
