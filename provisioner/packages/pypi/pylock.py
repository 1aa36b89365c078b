"""Picks, from the pylock.toml that uv writes, the one file of each package that a stack installs."""

from __future__ import annotations

import tomllib
from typing import Any
from urllib.parse import unquote, urlsplit

from packaging import tags
from packaging.utils import parse_wheel_filename

from provisioner.errors import GpuenvError
from provisioner.model import WINDOWS, PipPackage, Stack
from provisioner.versions import numbers

_OLD_TAGS = {17: "manylinux2014_x86_64", 12: "manylinux2010_x86_64", 5: "manylinux1_x86_64"}


def files(text: str, stack: Stack) -> dict[PipPackage, str]:
    """Each package with its address, or its path if it is a local file. A local file may have no hash yet."""
    rank = {tag: place for place, tag in reversed(list(enumerate(_tags(stack))))}
    chosen = {}
    for package in tomllib.loads(text).get("packages", ()):
        fitting = [
            (min(places), index)
            for index, wheel in enumerate(package.get("wheels", ()))
            if (places := [rank[tag] for tag in parse_wheel_filename(_name(wheel))[3] if tag in rank])
        ]
        file = package["wheels"][min(fitting)[1]] if fitting else package.get("sdist")
        if file is None:
            raise GpuenvError(
                "unsolvable",
                f"{package['name']} {package['version']} has no file for Python {stack.python} on this system.",
                "Ask for another version of it, or another Python.",
            )
        sha256 = file.get("hashes", {}).get("sha256", "")
        chosen[PipPackage(package["name"], package["version"], _name(file), sha256)] = file.get("url") or file["path"]
    return chosen


def places(text: str) -> dict[str, str]:
    """The address or path of every file, by its name."""
    packages = tomllib.loads(text).get("packages", ())
    listed = (file for package in packages for file in (*package.get("wheels", ()), package.get("sdist")) if file)
    return {_name(file): file.get("url") or file["path"] for file in listed}


def _name(file: Any) -> str:
    return str(file.get("name") or unquote(urlsplit(file.get("url") or file["path"]).path.rpartition("/")[2]))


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
