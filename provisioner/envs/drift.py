"""Compares the packages in an env with its lock."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from provisioner.decide.request import canonical_name
from provisioner.envs import integrity
from provisioner.model import HOME_FOLDER, Env, LockedStack
from provisioner.packages import inventory
from provisioner.packages.inventory import CondaRecord, Distribution

Package = CondaRecord | Distribution
_INCOMPLETE = " with files missing"
_FROM_SOURCE = "from its source"  # in place of a version, which changes as a project is edited


@dataclass(frozen=True)
class Drift:
    """How the packages in an env differ from its lock."""

    present: dict[tuple[str, str], Package]  # by "conda" or "pip", and name
    added: tuple[Package, ...]
    changed: tuple[tuple[str, str, str], ...]  # a name, what the lock has, and what is there
    missing: tuple[str, ...]
    edited: tuple[Path, ...]  # files of the lock's packages
    incomplete: tuple[str, ...] = ()  # the changed packages that have lost files
    sources: frozenset[str] = frozenset()  # the lock's packages from a folder, a file or a repository


def compare_with_lock(env: Env, locked: LockedStack) -> Drift:
    prefix = Path(env.prefix)
    seen = {each.info: each for each in inventory.distributions(prefix)}
    hashes = {package.filename: package.sha256 for package in locked.conda}
    wanted = {("conda", each.name): f"{each.version} {each.build}" for each in locked.conda}
    wanted |= {("pip", each.name): normal_version(each.version) for each in locked.pip}
    sources = frozenset(source.name for source in locked.stack.sources)
    wanted |= {("pip", name): _FROM_SOURCE for name in sources}
    present: dict[tuple[str, str], Package] = {}
    found: dict[tuple[str, str], str] = {}
    from_conda: set[str] = set()
    for record in inventory.conda_records(prefix):
        infos = {info for info in record.infos if info.count("-", info.rindex("/")) > 1}  # those with a version
        from_conda |= infos
        replaced = ("pip", canonical_name(record.name)) in wanted
        if infos - seen.keys() and not replaced:  # pip has taken it out
            continue
        state = f"{record.version} {record.build}"
        if record.sha256 and hashes.get(record.filename, record.sha256) != record.sha256:
            state += " (another file)"
        modules = (file.path for file in record.files if "site-packages" in file.path and file.path.endswith(".py"))
        if not replaced and any(inventory.is_gone(prefix / path) for path in modules):
            state += _INCOMPLETE
        present["conda", record.name], found["conda", record.name] = record, state
    for info in sorted(seen.keys() - from_conda):
        each = seen[info]
        key = ("conda", each.name) if ("conda", each.name) in wanted.keys() - found.keys() else ("pip", each.name)
        present[key], found[key] = each, normal_version(each.version) + (" from pip" if key[0] == "conda" else "")
        if each.name in sources and (info.endswith(".egg-link") or (prefix / info / "direct_url.json").exists()):
            found[key] = _FROM_SOURCE
        modules = (file.path for file in each.files if "site-packages" in file.path and not file.path.endswith(".pyc"))
        found[key] += _INCOMPLETE if any(inventory.is_gone(prefix / path) for path in modules) else ""
    built = (prefix / HOME_FOLDER / "lock.yml").stat().st_mtime_ns
    locks_own = [present[key] for key in present.keys() & wanted.keys()]
    return Drift(
        present=present,
        added=tuple(present[key] for key in sorted(found.keys() - wanted.keys())),
        changed=tuple(
            (key[1], wanted[key], found[key])
            for key in sorted(wanted.keys() & found.keys())
            if wanted[key] != found[key]
        ),
        missing=tuple(f"{name} {wanted[tool, name]} ({tool})" for tool, name in sorted(wanted.keys() - found.keys())),
        incomplete=tuple(key[1] for key in sorted(wanted.keys() & found.keys()) if found[key].endswith(_INCOMPLETE)),
        edited=integrity.edited_files(prefix, locks_own, present.values(), built),
        sources=sources,
    )


def versions_in(locked: LockedStack) -> dict[str, str]:
    """The version of each locked package, by its canonical name."""
    pairs = [(each.name, each.version) for each in locked.conda] + [(each.name, each.version) for each in locked.pip]
    return {canonical_name(name): normal_version(version) for name, version in pairs}


def package_label(package: Package) -> str:
    if isinstance(package, CondaRecord):
        return f"{package.name} {package.version} {package.build} (conda)"
    return f"{package.name} {normal_version(package.version)} (pip)"


def normal_version(version: str) -> str:
    """The version in PEP 440's normal form, or as it is if it isn't valid there."""
    from packaging.version import InvalidVersion, Version

    try:
        return str(Version(version))
    except InvalidVersion:
        return version
