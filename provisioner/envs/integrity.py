"""Finds damaged and edited files. An env's files are hard links into the caches, so a change to one changes both."""

from __future__ import annotations

import contextlib
import os
import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from provisioner.model import PipPackage
from provisioner.packages import inventory
from provisioner.packages.hash_stamps import Stamp
from provisioner.packages.inventory import CondaRecord, Distribution, File
from provisioner.system.download import sha256_of
from provisioner.system.folders import cache_folder

_NEEDED_FOR_CUDA = re.compile(r"/(lib)?(cu(?!pti|file)|nvJitLink|nvrtc)[^/]*\.(dll|so[.\d]*)$|/ptxas(\.exe)?$|\.bc$")


def damaged_libraries(prefix: Path) -> tuple[str, ...]:
    """The conda packages' libraries that are gone, or not of their size. pip may replace those in site-packages."""
    found = []
    for file in (file for record in inventory.conda_records(prefix) for file in record.files):
        if re.search(r"\.(dll|bc|so[.\d]*)$", file.path) and "site-packages" not in file.path:
            path = prefix / file.path
            if not os.path.lexists(path):
                found.append(f"{path} is gone")
            elif file.size is not None and (size := path.lstat().st_size) != file.size:
                found.append(f"{path} has {size} bytes, not {file.size}")
    return tuple(found)


def forbids_programs(prefix: Path) -> bool:
    """Whether the env's disk is mounted noexec, which makes sound files look damaged."""
    if sys.platform == "linux":
        with contextlib.suppress(OSError):
            return bool(os.statvfs(prefix).f_flag & os.ST_NOEXEC)
    return False


def edited_files(
    prefix: Path,
    packages: Iterable[CondaRecord | Distribution],
    everything: Iterable[CondaRecord | Distribution],
    built: int,
) -> tuple[Path, ...]:
    """The files of `packages` that differ from their records. `built` is the time of the env's build, in nanoseconds.

    A file is read only if it was written after its package was installed, or shares its content and has another size.
    What an install script rewrote is neither.
    """
    claims, found = _claims(everything), set()
    for package in packages:
        with contextlib.suppress(OSError):
            installed = max(built, package.listed_in.stat().st_mtime_ns)
            for file in package.files:
                if file.size is not None and (status := _status(prefix, file)):
                    # Some wheels, such as TensorFlow 1.15.0's, were published with METADATA that isn't as recorded.
                    resized = status.st_size != file.size and status.st_nlink > 1 and "-info/" not in file.path
                    may_be_edited = status.st_mtime_ns > installed or resized
                    if may_be_edited and not _is_as_claimed(prefix, claims[file.path], trusting=False):
                        found.add(prefix / file.path)
    return tuple(sorted(found))


def damaged_wheels(prefix: Path, packages: Sequence[PipPackage], thorough: bool = False) -> list[str]:
    """The packages that uv has just installed from a cached copy that was changed.

    Unless `thorough` is true, a wheel is read only if its files' sizes or times differ from when it last was.
    """
    wheels = list(_stamped_wheels(prefix, packages))
    claims, found = _claims(wheel for wheel, _, _ in wheels), []
    for wheel, own, stamp in wheels:
        if thorough or not stamp.is_current:
            if all(_is_as_claimed(prefix, claims[file.path], trusting=not stamp.exists) for file in own):
                stamp.save()
            else:
                found.append(wheel.name)
    return found


def trust_wheels(prefix: Path, packages: Sequence[PipPackage]) -> None:
    """Note that these were just downloaded, so that a wheel whose own RECORD is wrong isn't fetched at every build."""
    for _, _, stamp in _stamped_wheels(prefix, packages):
        stamp.save()


def broken_cuda_files(site: Path) -> Iterator[BrokenFile]:
    """The libraries and compiler files of NVIDIA's wheels that are gone or not of their size."""
    wheels = [each for each in inventory.distributions(site, ".") if each.name.startswith("nvidia-")]
    claims = _claims(wheels)
    for wheel in wheels:
        for file in wheel.files:
            if file.size is not None and _NEEDED_FOR_CUDA.search(file.path):
                name, status = f"{wheel.name}=={wheel.version}", _status(site, file)
                if status is None and inventory.is_gone(site / file.path):
                    yield BrokenFile(name, f"{site / file.path} is gone", True)
                elif status and all(status.st_size != claim.size for claim in claims[file.path]):
                    yield BrokenFile(name, f"{site / file.path} has the wrong size, {status.st_size} bytes", False)


def _stamped_wheels(prefix: Path, packages: Sequence[PipPackage]) -> Iterator[tuple[Distribution, list[File], Stamp]]:
    """Each wheel that uv installed, with the files that it shares with the cache and their stamp.

    uv writes commands and some of the .dist-info anew.
    """
    hashes = {package.name: package.sha256 for package in packages}
    for wheel in inventory.distributions(prefix):
        if wheel.installer == "uv" and wheel.name in hashes:
            site, info = wheel.info.rpartition("/")[0] + "/", f"{wheel.info}/"
            own = [f for f in wheel.files if f.size is not None and f.path.startswith(site)]
            own = [file for file in own if not file.path.startswith(info)]
            yield wheel, own, Stamp(cache_folder() / "checked" / hashes[wheel.name], (_status(prefix, f) for f in own))


def _claims(packages: Iterable[CondaRecord | Distribution]) -> Mapping[str, list[File]]:
    """Every package's record of each path.

    Several packages may hold one file, and any of them may have put it there.
    """
    claims: dict[str, list[File]] = {}
    for package in packages:
        for file in package.files:
            claims.setdefault(file.path, []).append(file)
    return claims


def _is_as_claimed(prefix: Path, claims: Sequence[File], trusting: bool) -> bool:
    """Whether a file matches one of its records.

    `trusting` is the answer for a file of the right size whose record has no hash.
    """
    path = prefix / claims[0].path
    if (status := _status(prefix, claims[0])) is None:
        return not inventory.is_gone(path)
    if any(claim.size is None for claim in claims):
        return True
    hashes = {claim.sha256 for claim in claims if claim.size == status.st_size}
    return (trusting and "" in hashes) or (any(hashes) and path.is_file() and sha256_of(path) in hashes)


def _status(prefix: Path, file: File) -> os.stat_result | None:
    try:
        return os.stat(f"{prefix}/{file.path}")
    except OSError:
        return None


@dataclass(frozen=True)
class BrokenFile:
    """A file that its wheel's record lists, and that is gone or of another size."""

    wheel: str  # "nvidia-cudnn-cu12==9.3.0.75"
    line: str
    gone: bool
