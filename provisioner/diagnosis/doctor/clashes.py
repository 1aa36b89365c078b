"""Finds NVIDIA's wheels that another package brought, and that stand where the framework's own belong."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from packaging.requirements import Requirement

from provisioner.diagnosis.doctor.contents import Contents
from provisioner.diagnosis.verify.installed_packages import InstalledPackage
from provisioner.envs.needs import is_met
from provisioner.packages import inventory
from provisioner.system.download import sha256_of

_OF_NVIDIA = ("nvidia-", "cuda-toolkit")
_WHEEL = re.compile(r"(nvidia-.+-cu)(\d\d)")
_LIBRARY = re.compile(r"\.(dll|so[.\d]*)$")


@dataclass(frozen=True)
class Bringer:
    """A package that needs one of NVIDIA's wheels."""

    package: InstalledPackage
    extra: str = ""  # if only that needs it

    @property
    def name(self) -> str:
        return f"{self.package.name}[{self.extra}]" if self.extra else self.package.name


@dataclass(frozen=True)
class Clash:
    """A wheel that is in the way of one that the framework needs: another version of it, or one for another CUDA."""

    wanted: str  # the framework's requirement
    rival: InstalledPackage
    bringers: tuple[Bringer, ...]  # empty if no package needs it any more
    own: InstalledPackage | None = None  # the framework's wheel, if that is installed as well
    shared: tuple[str, ...] = ()  # the libraries that both own, with different contents
    overwritten: tuple[str, ...] = ()  # those of them that aren't the framework's copy now


def label(package: InstalledPackage) -> str:
    return f"{package.name} {package.version}"


def own_wheels(contents: Contents) -> dict[str, str]:
    """The framework's requirements of NVIDIA's wheels, by name."""
    needs = (need for part in contents.framework for need in contents.needs(part, contents.extra))
    return {need.name: f"{need.name}{need.specifier}" for need in needs if _WHEEL.fullmatch(need.name)}


def twins_of(wheel: str) -> list[str]:
    """The names of the same wheel for the neighbouring CUDAs. They install into the same folder."""
    stem, major = _WHEEL.findall(wheel)[0]
    return [f"{stem}{int(major) + step}" for step in (-2, -1, 1, 2)]


def clashes_in(contents: Contents) -> Iterator[Clash]:
    """Find each wheel that shares a library with one of the framework's, or would if the framework got its CUDA."""
    for name, wanted in own_wheels(contents).items():
        own = contents.packages.get(name)
        if own and not is_met(Requirement(wanted), own.version) and (bringers := bringers_of(name, contents)):
            yield Clash(wanted, own, bringers)
        for twin in (contents.packages[each] for each in twins_of(name) if each in contents.packages):
            shared, overwritten = _shared_libraries(own, twin) if own else ((), ())
            if shared or not own:
                yield Clash(wanted, twin, bringers_of(twin.name, contents), own, shared, overwritten)


def bringers_of(name: str, contents: Contents) -> tuple[Bringer, ...]:
    """The packages, other than NVIDIA's and the framework, that need this wheel, if only through one of NVIDIA's."""
    certain: dict[str, Bringer] = {}
    optional: dict[str, Bringer] = {}
    pending, seen = [name], {name}
    while pending:
        wheel = contents.packages[pending.pop()]
        for package in contents.packages.values():
            if package in contents.framework or (extra := _extra_that_needs(wheel, package, contents)) is None:
                continue
            if not package.name.startswith(_OF_NVIDIA):
                (optional if extra else certain).setdefault(package.name, Bringer(package, extra))
            elif package.name not in seen:
                seen.add(package.name)
                pending.append(package.name)
    return tuple((certain or optional).values())  # nothing records which extras were asked for


def _extra_that_needs(wheel: InstalledPackage, package: InstalledPackage, contents: Contents) -> str | None:
    """The extra with which the package needs the wheel: empty if it always does, and None if it never does."""
    markers = [str(need.marker) for need in package.requirements if need.name == wheel.name]
    extras = (extra for marker in markers for extra in ("", *re.findall(r'extra == "([^"]+)"', marker)))
    return next((x for x in extras if any(need.name == wheel.name for need in contents.needs(package, x))), None)


def _shared_libraries(own: InstalledPackage, twin: InstalledPackage) -> tuple[tuple[str, ...], tuple[str, ...]]:
    if own.site != twin.site:
        return (), ()
    records = {
        each.name: each.files for each in inventory.distributions(own.site, ".") if each.name in (own.name, twin.name)
    }
    theirs = {file.path: file for file in records[twin.name]}
    shared = [file for file in records[own.name] if _LIBRARY.search(file.path) and theirs.get(file.path, file) != file]
    lost = (file for file in shared if not _is_there(own.site / file.path, file, theirs[file.path]))
    return tuple(file.path for file in shared), tuple(file.path for file in lost)


def _is_there(path: Path, file: inventory.File, other: inventory.File) -> bool:
    """Whether the disk holds this one of two files. It is read only if their sizes don't tell."""
    with contextlib.suppress(OSError):
        return path.stat().st_size == file.size and (file.size != other.size or sha256_of(path) == file.sha256)
    return False
