"""Picks, from the pylock.toml that uv writes, the one file of each package that a stack installs."""

from __future__ import annotations

import tomllib
from dataclasses import replace

from packaging import tags
from packaging.markers import default_environment
from packaging.pylock import PackageSdist, PackageWheel, Pylock, PylockSelectError, PylockValidationError

from provisioner.model import WINDOWS, PipPackage, Stack
from provisioner.packages.unsolvable import Unsolvable
from provisioner.versions import numbers

_OLD_TAGS = {17: "manylinux2014_x86_64", 12: "manylinux2010_x86_64", 5: "manylinux1_x86_64"}


def files(text: str, stack: Stack) -> dict[PipPackage, str]:
    """Each package with its address, or its path if it is a local file. Its sha256 is empty if the index gives none."""
    lock, fitting, chosen = _read(text), _tags(stack), {}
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
        sha256 = file.hashes.get("sha256", "")
        chosen[PipPackage(package.name, str(package.version), file.filename, sha256)] = _place(file)
    return chosen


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
