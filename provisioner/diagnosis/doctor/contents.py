"""The packages of the examined Python, whoever installed them, and what they need of each other."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from packaging.requirements import Requirement

from provisioner.catalog.schema import Catalog
from provisioner.decide.request import TENSORFLOW_PACKAGES
from provisioner.diagnosis.doctor.fixes import Patient
from provisioner.diagnosis.doctor.inspection import Inspection
from provisioner.diagnosis.verify.installed_packages import InstalledPackage, importable_packages
from provisioner.diagnosis.verify.installer import Installer
from provisioner.model import Env, Machine, Stack
from provisioner.versions import minor_of


@dataclass(frozen=True)
class Contents:
    """What one Python can import."""

    env: Env  # gpuenv's record of it, or else one that describes it; with the machine as it is now
    packages: Mapping[str, InstalledPackage]
    framework: tuple[InstalledPackage, ...]  # the packages that are the framework itself
    extra: str  # with which pip installs the framework's CUDA; empty if there is none
    installer: Installer

    def needs(self, package: InstalledPackage, extra: str = "") -> Iterator[Requirement]:
        """What the package needs in this Python, with this one of its extras."""
        python = self.env.stack.python or ""
        facts = {"python_version": python, "python_full_version": f"{python}.99", "extra": extra}
        for need in package.requirements:
            with contextlib.suppress(ValueError, KeyError):
                if not need.marker or need.marker.evaluate(facts):
                    yield need

    def users_of(self, name: str) -> Iterator[tuple[InstalledPackage, Requirement]]:
        """The packages that can't do without this one, each with its need."""
        return ((each, need) for each in self.packages.values() for need in self.needs(each) if need.name == name)


def contents_of(inspection: Inspection, patient: Patient, machine: Machine, catalog: Catalog) -> Contents:
    """Read the packages in the folders where this start of the Python looks."""
    python = inspection.python
    folders = [Path(folder) for folder in dict.fromkeys(folder for _, _, folder in inspection.packages)]
    packages = importable_packages(Path(python["prefix"]), folders)
    build = catalog.releases.get(minor_of(inspection.tensorflow or ""))
    caps = (*build.caps, *build.floors) if build else ()
    stack = Stack(machine.platform, inspection.tensorflow, minor_of(python["version"]), None, None, caps=caps)
    env = replace(patient.own or Env(python["prefix"], stack, machine, adopted=True), machine=machine)
    framework = tuple(packages[name] for name in TENSORFLOW_PACKAGES if name in packages)
    from_index = (each for each in framework if not (each.conda or each.from_source or "+" in each.version))
    held = tuple(f"{each.name}=={each.version}" for each in from_index)
    by_uv = any(each.info and _installed_by_uv(each.info) for each in framework)
    installer = Installer(python["executable"], python["prefix"], held, uv=by_uv and "pip" not in packages)
    return Contents(env, packages, framework, build.extra if build else "", installer)


def _installed_by_uv(info: Path) -> bool:
    with contextlib.suppress(OSError):
        return (info / "INSTALLER").read_bytes().strip() == b"uv"
    return False
