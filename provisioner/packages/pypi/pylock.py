"""Picks, from the pylock.toml that uv writes, the one file of each package that a stack installs."""

from __future__ import annotations

import tomllib
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

from packaging import tags
from packaging.markers import default_environment
from packaging.pylock import PackageSdist, PackageWheel, Pylock, PylockSelectError, PylockValidationError
from packaging.utils import parse_wheel_filename

from provisioner.errors import GpuenvError
from provisioner.model import WINDOWS, PipPackage, Stack
from provisioner.packages.unsolvable import Unsolvable
from provisioner.system.download import local_path, sha256_of
from provisioner.versions import numbers

_OLD_TAGS = {17: "manylinux2014_x86_64", 12: "manylinux2010_x86_64", 5: "manylinux1_x86_64"}


@dataclass(frozen=True)
class File:
    """One file of an index or a folder."""

    package: PipPackage  # its sha256 is empty if the index gives none
    place: str  # its address, or its path if it is a local file
    uploaded: date | None = None

    @property
    def is_wheel(self) -> bool:
        return self.package.filename.endswith(".whl")


def files(text: str, stack: Stack) -> list[File]:
    """The file of each package."""
    lock, fitting, chosen = _read(text), _tags(stack), []
    environment = default_environment()
    environment["python_full_version"] = f"{stack.python}.99"  # as uv was told
    for package in lock.packages:
        try:
            _, file = next(replace(lock, packages=[package]).select(environment=environment, tags=fitting))
        except (PylockSelectError, StopIteration):
            file = None
        if not isinstance(file, PackageWheel | PackageSdist):
            raise Unsolvable(
                f"{package.name} {package.version} has no file for Python {stack.python} on this system.",
                "Ask for another version of it, or another Python.",
                "pip",
                without_wheel=[package.name],
            )
        found = PipPackage(package.name, str(package.version), file.filename, file.hashes.get("sha256", ""))
        chosen.append(File(found, _place(file), file.upload_time.date() if file.upload_time else None))
    return chosen


def hashed(file: File, folder: Path) -> tuple[PipPackage, str]:
    """The package with its sha256, which is computed for a local file that has none, and the file's address."""
    package, url = file.package, file.place if "://" in file.place else (folder / file.place).resolve().as_uri()
    if package.sha256:
        return package, url
    if url.startswith("file:"):
        return replace(package, sha256=sha256_of(Path(local_path(url)))), url
    raise GpuenvError(
        "no-hash",
        f"The package index gives no sha256 for {package.filename}, so the download couldn't be checked.",
        "Use an index that does, or put the file in a folder and point PIP_FIND_LINKS at it.",
    )


def fits(wheel: str, stack: Stack) -> bool:
    """Whether the wheel with this file name is for the stack's Python and platform."""
    return not parse_wheel_filename(wheel)[3].isdisjoint(_tags(stack))


def identity(text: str) -> tuple[str, str | None, str | None]:
    """The name of the one folder, file or repository in a pylock.toml, with its commit and its sha256."""
    package = tomllib.loads(text)["packages"][0]
    sha256 = package.get("archive", {}).get("hashes", {}).get("sha256")
    return package["name"], package.get("vcs", {}).get("commit-id"), sha256


def places(text: str) -> dict[str, str]:
    """The address or path of every file, by its name."""
    listed = (file for package in _read(text).packages for file in (*(package.wheels or ()), package.sdist) if file)
    return {file.filename: _place(file) for file in listed}


def _read(text: str) -> Pylock:
    try:
        return Pylock.from_dict({"packages": [], **tomllib.loads(text)})  # uv leaves an empty list out
    except PylockValidationError as error:
        raise Unsolvable(
            f"The package index lists a file that gpuenv can't use: {error}.",
            "Ask for another version of that package, or use another index.",
            "pip",
        ) from error


def _place(file: PackageWheel | PackageSdist) -> str:
    return file.url or file.path or ""


def _tags(stack: Stack) -> list[tags.Tag]:
    python = numbers(stack.python or "3")[:2]
    platforms = ["win_amd64"]
    if stack.platform != WINDOWS:
        platforms = []
        for minor in range(numbers(stack.glibc or "2.17")[1], 4, -1):
            platforms += [f"manylinux_2_{minor}_x86_64", *([_OLD_TAGS[minor]] if minor in _OLD_TAGS else [])]
        platforms.append("linux_x86_64")
    interpreter = "cp" + "".join(map(str, python))
    abi = interpreter + ("m" if python < (3, 8) else "")
    return [*tags.cpython_tags(python, [abi], platforms), *tags.compatible_tags(python, interpreter, platforms)]
