"""Reads what the packages in an env need of each other."""

from __future__ import annotations

import contextlib
from collections.abc import Collection, Iterator
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement
from packaging.version import InvalidVersion

from provisioner.decide.request import canonical_name
from provisioner.model import Env
from provisioner.packages import inventory
from provisioner.packages.inventory import Distribution


def requirements(env: Env, package: Distribution, extras: bool | Collection[str] = False) -> Iterator[Requirement]:
    """Yield what an installed package needs in this env, without the markers.

    `extras` adds its optional needs: those of the groups that it names, or all.
    """
    python = {"python_version": env.stack.python or "", "python_full_version": f"{env.stack.python}.99"}
    lines, groups = [], [""]
    with contextlib.suppress(OSError, ValueError, TypeError):
        described = metadata.Distribution.at(Path(env.prefix, package.info))
        lines = described.requires or []
        groups += described.metadata.get_all("Provides-Extra", []) if extras is True else list(extras or ())
    for line in lines:
        with contextlib.suppress(ValueError, KeyError):  # pip skips a line that it can't read too
            need = Requirement(line)
            if not need.marker or any(need.marker.evaluate({**python, "extra": group}) for group in groups):
                need.marker, need.name = None, canonical_name(need.name)
                yield need


def is_met(need: Requirement, version: str | None) -> bool:
    """Whether the installed version, if any, meets the need. One that can't be read is taken to."""
    with contextlib.suppress(InvalidVersion):
        return version is not None and (version == "editable" or need.specifier.contains(version, prereleases=True))
    return True


def unmet_needs(env: Env) -> set[tuple[str, str]]:
    """Each Python package in the env with a requirement of it that the env doesn't meet."""
    packages = inventory.distributions(Path(env.prefix))
    versions = {each.name: each.version for each in packages}
    needs = ((each.name, need) for each in packages for need in requirements(env, each))
    return {(name, str(need)) for name, need in needs if not is_met(need, versions.get(need.name))}


def needed_by(env: Env, name: str, extras: bool = False) -> list[str]:
    """The installed packages that need this one. `extras` adds those that need it only for an optional part."""
    prefix = Path(env.prefix)
    found = {each.name for each in inventory.conda_records(prefix) if name in map(canonical_name, each.needs)}
    packages = inventory.distributions(prefix)
    found |= {each.name for each in packages if any(need.name == name for need in requirements(env, each, extras))}
    return sorted(set(map(canonical_name, found)) - {name})
