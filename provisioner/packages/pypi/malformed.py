"""Builds an sdist whose requirements are malformed, such as gym 0.21's "opencv-python>=3.", and mends them.

pip accepted these until 2024. uv neither resolves nor installs such a package.
"""

from __future__ import annotations

import base64
import contextlib
import hashlib
import re
import zipfile
from collections.abc import Sequence
from email.parser import HeaderParser
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement

from provisioner.model import PipPackage
from provisioner.packages.pypi import pip_config
from provisioner.packages.pypi.runner import Uv
from provisioner.system.download import download
from provisioner.system.process import Result


def fetch_sdist(uv: Uv, package: PipPackage, url: str, folder: Path) -> Path:
    download(pip_config.with_login(url, uv.environment), folder / package.filename, package.sha256, uv.network(url))
    return folder / package.filename


def build_wheel(uv: Uv, sdist: Path, python: str | Path, target: Path, options: Sequence[str]) -> Result:
    """Build the sdist's wheel into the folder `target`, and mend its metadata."""
    words = ["build", "--wheel", str(sdist), f"--python={python}", f"--out-dir={target}", *options]
    result = uv.run(words, target.parent)
    for wheel in target.glob("*.whl") if result.ok else ():
        _mend(wheel)
    return result


def metadata_of(wheel: Path) -> dict[str, object]:
    """A wheel's needs, as a row of uv's `dependency-metadata` setting."""
    with zipfile.ZipFile(wheel) as archive:
        fields = HeaderParser().parsestr(archive.read(_metadata_name(archive)).decode("utf-8", "replace"))
    row: dict[str, object] = {"name": fields["Name"], "version": fields["Version"]}
    return row | {key.lower(): fields.get_all(key, []) for key in ("Requires-Dist", "Provides-Extra")}


def mended(requirement: str) -> str:
    """A valid requirement with the evident meaning. If its versions have none, they are left out."""
    spec, semicolon, marker = requirement.partition(";")
    trimmed = re.sub(r"([<>]=?\s*[\d.]*\d)\.\*", r"\1", re.sub(r"(?<=\d)\.(?=\s*(?:[),]|$))", "", spec))
    name = re.split(r"[\s(<>=!~]", spec.strip())[0]
    for candidate in (requirement, trimmed + semicolon + marker, name + semicolon + marker):
        with contextlib.suppress(InvalidRequirement):
            Requirement(candidate)
            return candidate
    return requirement


def _mend(wheel: Path) -> None:
    with zipfile.ZipFile(wheel) as archive:
        name = _metadata_name(archive)
        entries = {entry.filename: (entry, archive.read(entry)) for entry in archive.infolist()}
    old = entries[name][1].decode("utf-8", "surrogateescape")
    text = re.sub(r"(?m)^(Requires-Dist: )([^\r\n]*)", lambda line: line[1] + mended(line[2]), old)
    content = text.encode("utf-8", "surrogateescape")
    digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).decode().rstrip("=")
    record = name.removesuffix("METADATA") + "RECORD"
    row = f"{name},sha256={digest},{len(content)}".encode()
    rows = (row if each.startswith(f"{name},".encode()) else each for each in entries[record][1].splitlines())
    changed = {name: content, record: b"\n".join(rows) + b"\n"}
    with zipfile.ZipFile(wheel, "w") as archive:
        for path, (entry, data) in entries.items():
            archive.writestr(entry, changed.get(path, data))


def _metadata_name(archive: zipfile.ZipFile) -> str:
    return next(name for name in archive.namelist() if re.fullmatch(r"[^/]+\.dist-info/METADATA", name))
