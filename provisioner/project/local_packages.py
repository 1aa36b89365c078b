"""Reads what a package in a folder says of itself, without building it."""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import replace
from importlib import import_module
from pathlib import Path

from provisioner.decide.request import canonical_name
from provisioner.errors import GpuenvError
from provisioner.project import source_lines
from provisioner.project.lines import Line
from provisioner.project.metadata import Metadata
from provisioner.project.requirements_txt import Includes

PACKAGE_FILES = ("pyproject.toml", "setup.cfg", "setup.py")


def read_metadata(kind: str, text: str, source: str, folder: Path, includes: Includes) -> Metadata:
    """Read one file. `kind` is one of PACKAGE_FILES, or Pipfile; only its own reader is imported."""
    found = Metadata(source, text, folder, includes)
    import_module(f"provisioner.project.{kind.lower().replace('.', '_')}").read(found)
    return found


def read_package(folder: Path, includes: Includes) -> Metadata:
    """Read a folder's pyproject.toml, setup.cfg and setup.py as one, as setuptools does."""
    whole = Metadata(str(folder), "", folder, includes, installable=source_lines.is_package(folder))
    for name in PACKAGE_FILES:
        if not whole.complete and os.path.isfile(file := folder / name):
            part = read_metadata(name, includes.read(file), str(file), folder, includes)
            whole.name = whole.name or part.name
            whole.lines += part.lines
            whole.extras += [extra for extra in part.extras if extra not in whole.extras]
            whole.more_extras |= part.more_extras
            whole.installable &= part.installable
            whole.complete = part.complete
    return whole


def with_their_needs(lines: Iterable[Line], includes: Includes, within: tuple[str, ...] = ()) -> list[Line]:
    """Follow each line that installs a folder with that package's own lines, so that they count in the choice.

    `within` holds the addresses of the packages whose lines these are. What can't be read is left to the build.
    """
    found = []
    for line in lines:
        package = line.package
        folder = package and package.address.startswith("file:") and source_lines.local_path(package.address, Path())
        if not package or not folder or not folder.is_dir() or package.address in within:
            found.append(line)
            continue
        try:
            inner = read_package(_as_typed(folder), includes)
        except GpuenvError:
            found.append(line)
            continue
        found.append(replace(line, package=replace(package, name=canonical_name(inner.name) or package.name)))
        needs = [each for each in inner.lines_for(("", *package.extras)) if not each.fault and each.kind != "setting"]
        for each in with_their_needs(needs, includes, (*within, package.address)):
            markers = (*line.markers, *each.markers)
            found.append(replace(each, selectors=line.selectors, markers=markers, extra=line.extra))
    return list(dict.fromkeys(found))


def _as_typed(folder: Path) -> Path:
    """Shorten a path inside the current folder, for messages."""
    return folder.relative_to(Path.cwd()) if folder.is_relative_to(Path.cwd()) else folder
