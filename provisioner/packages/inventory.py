"""Reads which packages an env holds, and their files, from conda-meta and from pip's RECORD files."""

from __future__ import annotations

import base64
import contextlib
import csv
import json
import os
import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from provisioner.decide.request import canonical_name
from provisioner.model import Variables

VARIABLES_FILE = "conda-meta/state"
_INFO = re.compile(r"(.*site-packages/[^/]+\.(?:dist|egg)-info)(?:/|$)")


class File(NamedTuple):
    """A file that a package's record lists."""

    path: str  # from the env's folder, with forward slashes
    size: int | None = None  # None, like an empty hash, where the record can't be relied on
    sha256: str = ""


@dataclass(frozen=True)
class CondaRecord:
    """An installed conda package, as its file in conda-meta describes it."""

    name: str
    version: str
    build: str
    filename: str
    sha256: str
    size: int
    url: str
    needs: tuple[str, ...]  # names
    files: tuple[File, ...]
    listed_in: Path
    depends: tuple[str, ...] = ()  # its needs with their versions, as conda writes them

    @property
    def infos(self) -> set[str]:
        """The .dist-info and .egg-info folders through which pip sees this package."""
        return {found[1] for file in self.files if "-info" in file.path and (found := _INFO.match(file.path))}


@dataclass(frozen=True)
class Distribution:
    """A package as Python sees it, whether pip, uv or conda installed it."""

    name: str
    version: str
    info: str  # its .dist-info or .egg-info, from the env's folder
    installer: str
    files: tuple[File, ...]
    listed_in: Path


def conda_records(prefix: Path) -> list[CondaRecord]:
    """The env's conda packages. A record that can't be read is left out."""
    found = []
    for meta in sorted(prefix.glob("conda-meta/*.json")):
        with contextlib.suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
            data = json.loads(meta.read_bytes())
            facts = {entry["_path"]: entry for entry in data.get("paths_data", {}).get("paths", ())}
            record = CondaRecord(
                name=data["name"],
                version=data["version"],
                build=data["build"],
                filename=data.get("fn") or "",
                sha256=data.get("sha256") or "",
                size=data.get("size") or 0,
                url=data.get("url") or "",
                needs=tuple(re.split(r"[^\w.-]", need)[0] for need in data.get("depends") or ()),
                files=tuple(_conda_file(path, facts.get(path, {})) for path in data["files"]),
                listed_in=meta,
                depends=tuple(data.get("depends") or ()),
            )
            found.append(record)
    return found


def conda_versions(prefix: Path) -> dict[str, str]:
    """Each conda package's version, by name. It is quick, since the records' file names tell both."""
    parts = (meta.stem.rsplit("-", 2) for meta in prefix.glob("conda-meta/*-*-*.json"))
    return {name: version for name, version, _ in parts}


def has_conda_record(prefix: Path, name: str, version: str, build: str) -> bool:
    return (prefix / "conda-meta" / f"{name}-{version}-{build}.json").exists()


def conda_variables(prefix: Path) -> Variables:
    """The variables that were set with `conda env config vars`."""
    with contextlib.suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
        pairs = json.loads((prefix / VARIABLES_FILE).read_bytes())["env_vars"].items()
        return tuple((name, str(value)) for name, value in pairs if value != "***unset***")
    return ()


def site_folders(prefix: Path) -> list[str]:
    """The env's own site-packages folders, without lib/python3.1, which conda's Python 3.10 and later has as a link."""
    found = prefix.glob("Lib/site-packages" if os.name == "nt" else "lib/python*/site-packages")
    return sorted(folder.relative_to(prefix).as_posix() for folder in found if not folder.parent.is_symlink())


def distributions(prefix: Path, site: str | None = None) -> list[Distribution]:
    """The Python packages in the folder `site`, or else in every site-packages folder of the env."""
    found = []
    for folder in site_folders(prefix) if site is None else [site]:
        for name, version, info in _infos(prefix / folder):
            listing = info / ("RECORD" if info.suffix == ".dist-info" else "installed-files.txt")
            place = posixpath.normpath(f"{folder}/{info.name}")
            base = folder if info.suffix == ".dist-info" else place
            installer = _text(info / "INSTALLER").strip()
            found.append(
                Distribution(name, version, place, installer, _files(_text(listing), listing.name, base), listing)
            )
        found += _linked_projects(prefix, folder)
    return found


def _linked_projects(prefix: Path, site: str) -> Iterator[Distribution]:
    """Find what `pip install -e` made of a project with only a setup.py: a link and commands, but no RECORD."""
    for link in sorted((prefix / site).glob("*.egg-link")):
        name, place = canonical_name(link.stem), f"{site}/{link.name}"
        paths = [place]
        for script in (*prefix.glob("bin/*"), *prefix.glob("Scripts/*")):
            if name == _project_of(script):
                path = script.relative_to(prefix).as_posix()
                paths += [path, path.removesuffix("-script.py") + ".exe"] if path.endswith("-script.py") else [path]
        yield Distribution(name, "editable", place, "pip", tuple(map(File, paths)), link)


def _project_of(script: Path) -> str | None:
    with contextlib.suppress(OSError), script.open("rb") as file:
        mark = re.search(rb"^# EASY-INSTALL-(?:ENTRY|DEV)-SCRIPT: '([\w.-]+)", file.read(2000), re.MULTILINE)
        return canonical_name(mark[1].decode()) if mark else None
    return None


def linked_project_lists(prefix: Path) -> Iterator[str]:
    """Find each easy-install.pth that names nothing but linked projects. One with any other line is the user's."""
    for site in site_folders(prefix):
        linked = {line for link in (prefix / site).glob("*.egg-link") for line in _text(link).splitlines()[:1]}
        if set(filter(None, _text(prefix / site / "easy-install.pth").splitlines())) <= linked:
            yield f"{site}/easy-install.pth"


def distribution_versions(site: Path) -> dict[str, str]:
    """The version of each distribution in a folder, by name. A .dist-info counts for more than an .egg-info."""
    infos = sorted(_infos(site), key=lambda each: each[2].suffix == ".dist-info")
    return {name: version for name, version, _ in infos}


def is_gone(file: Path) -> bool:
    """Whether a file is certainly missing. On Windows, a path may be too long to tell."""
    return not os.path.lexists(file) and (os.name != "nt" or len(str(file)) < 259)


def _infos(site: Path) -> Iterator[tuple[str, str, Path]]:
    """Each .dist-info and .egg-info in a folder, after its package's name and version."""

    for info in sorted(site.glob("*-*.*-info")):
        name, version = info.stem.split("-")[:2]
        yield canonical_name(name), version, info


def _conda_file(path: str, facts: dict[str, Any]) -> File:
    """One file of a conda record.

    A file that had the env's path written into it has neither the package's size nor its hash.
    """
    path, sha256 = path.replace("\\", "/"), facts.get("sha256") or ""
    plain = facts.get("path_type") == "hardlink" and not facts.get("prefix_placeholder")
    if plain and facts.get("sha256_in_prefix", sha256) == sha256 and not path.endswith(".pyc"):
        return File(path, facts.get("size_in_bytes"), sha256)
    return File(path)


@lru_cache(maxsize=1024)  # a change in place looks at the env many times, and most packages stay as they are
def _files(text: str, listing: str, base: str) -> tuple[File, ...]:
    return tuple(_rows(text.splitlines(), listing, base))


def _rows(lines: list[str], listing: str, base: str) -> Iterator[File]:
    with contextlib.suppress(csv.Error, ValueError):
        for row in csv.reader(lines) if listing == "RECORD" else ([line] for line in lines):
            path, digest, size = (*row, "", "", "")[:3]
            path = posixpath.normpath(posixpath.join(base, path.replace("\\", "/")))
            kind, _, encoded = digest.partition("=")
            sha256 = base64.urlsafe_b64decode(encoded + "==").hex() if kind == "sha256" else ""
            plain = size.isdecimal() and not path.endswith(".pyc")
            yield File(path, int(size), sha256) if plain else File(path)


def _text(file: Path) -> str:
    try:
        return file.read_text("utf-8", "surrogateescape")
    except OSError:
        return ""
