"""Describes an env's packages, from pip and from conda, by the files that Python can import."""

from __future__ import annotations

import contextlib
import json
import posixpath
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement

from provisioner.decide.request import canonical_name
from provisioner.diagnosis.verify.main_module import has_module, linked_files, main_module
from provisioner.packages import inventory


@dataclass(frozen=True)
class InstalledPackage:
    """A package from pip or conda, with its files in site-packages."""

    name: str  # canonical
    version: str
    conda: bool
    paths: tuple[str, ...]  # from the site-packages folder
    site: Path
    needs: tuple[str, ...] = ()  # the names of its dependencies; known only for conda's
    info: Path | None = None  # its .dist-info or .egg-info; `installed_packages` gives it only for pip's

    @cached_property
    def requirements(self) -> tuple[Requirement, ...]:
        """What its metadata says it needs, with the markers. A line that can't be read is left out, as by pip."""
        found = []
        with contextlib.suppress(OSError, ValueError, TypeError):
            for line in (metadata.Distribution.at(self.info).requires or ()) if self.info else ():
                with contextlib.suppress(ValueError):
                    found.append(Requirement(line))
                    found[-1].name = canonical_name(found[-1].name)
        return tuple(found)

    @cached_property
    def from_source(self) -> bool:
        """Whether it comes from a folder, a file or a repository, and not from an index."""
        if self.conda or self.info is None:
            return False
        return self.info.suffix == ".egg-link" or (self.info / "direct_url.json").exists()

    @cached_property
    def module(self) -> str | None:
        """The module that shows whether it works."""
        files = {path: self.site / path for path in self.paths}
        return main_module(self.name, linked_files(self.name, files) if self._editable else files, self.from_source)

    def has(self, module: str) -> bool:
        return has_module(module, {path: self.site / path for path in self.paths})

    @property
    def _editable(self) -> bool:
        with contextlib.suppress(OSError, ValueError, LookupError, TypeError):
            if self.info:
                return self.info.suffix == ".egg-link" or bool(
                    json.loads((self.info / "direct_url.json").read_bytes())["dir_info"]["editable"]
                )
        return False


def installed_packages(prefix: Path) -> dict[str, InstalledPackage]:
    """The env's packages by name, and conda's also by the names under which pip sees them."""
    found: dict[str, InstalledPackage] = {}
    sites = inventory.site_folders(prefix)
    if not sites:
        return found
    site = prefix / sites[-1]
    of_conda: dict[str, InstalledPackage] = {}
    for record in inventory.conda_records(prefix):
        name, needs = canonical_name(record.name), tuple(map(canonical_name, record.needs))
        found[name] = InstalledPackage(name, record.version, True, _in_site(record.files), site, needs)
        of_conda |= dict.fromkeys(record.infos, found[name])
    for each in inventory.distributions(prefix):
        if each.info not in of_conda:
            paths = _in_site(each.files)
            found[each.name] = InstalledPackage(each.name, each.version, False, paths, site, info=prefix / each.info)
        elif each.name not in found:
            found[each.name] = of_conda[each.info]
    return found


def importable_packages(prefix: Path, folders: Sequence[Path]) -> dict[str, InstalledPackage]:
    """The packages of a Python that looks in these folders, in this order. They may lie outside its env."""
    of_conda = {name: each for name, each in installed_packages(prefix).items() if each.conda}
    found: dict[str, InstalledPackage] = {}
    for folder in reversed(folders):
        for each in inventory.distributions(folder, "."):
            paths = tuple(file.path for file in each.files if not file.path.endswith(".pyc"))
            package = InstalledPackage(each.name, each.version, False, paths, folder, info=folder / each.info)
            same = of_conda.get(each.name)
            conda = same and same.version == each.version and same.site.resolve() == folder.resolve()
            found[each.name] = replace(same, info=package.info) if same and conda else package
    return found


def _in_site(files: Iterable[inventory.File]) -> tuple[str, ...]:
    inside = (posixpath.normpath(file.path).partition("site-packages/")[2] for file in files)
    return tuple(path for path in inside if path and not path.endswith(".pyc"))


def module_of(package: InstalledPackage, installed: Mapping[str, InstalledPackage]) -> str | None:
    """The package's main module. One of conda's may leave its code to a namesake, as matplotlib to matplotlib-base."""
    namesakes = (installed[need] for need in package.needs if package.name in need and need in installed)
    return next((each.module for each in (package, *namesakes) if each.module), None)
