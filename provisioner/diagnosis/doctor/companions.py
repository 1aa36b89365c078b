"""Imports the packages that are made to work with the framework, in any env."""

from __future__ import annotations

from provisioner.catalog.load import load_catalog
from provisioner.diagnosis.doctor.contents import Contents
from provisioner.diagnosis.doctor.start_modes import StartMode
from provisioner.diagnosis.verify.import_checks import check_packages
from provisioner.diagnosis.verify.import_cures import is_tied
from provisioner.diagnosis.verify.run_probe import package_runner
from provisioner.frameworks import TENSORFLOW
from provisioner.model import Finding
from provisioner.system.log import Progress


def companions_in(contents: Contents) -> list[str]:
    """The packages that the catalogue ties to the framework, and those from an index that say they need it.

    A package from a folder or a repository is the user's own code, which `doctor` doesn't run.
    """
    users = {user.name for part in contents.framework for user, _ in contents.users_of(part.name)}
    names = {
        name for name, each in contents.packages.items() if is_tied(name) or (name in users and not each.from_source)
    }
    return sorted(names - {part.name for part in contents.framework} - set(load_catalog().parts))


def companion_findings(contents: Contents, start: StartMode, progress: Progress) -> tuple[Finding, ...]:
    """Import the companions after the framework, and give a cure for each that fails."""
    run, limit = package_runner(start.command, TENSORFLOW, progress, start.variables)
    installer = contents.installer if contents.env.adopted else None
    return check_packages(contents.env, companions_in(contents), run, limit, contents.packages, installer).findings
