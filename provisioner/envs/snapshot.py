"""Locks an env as it is now, with the packages that were added, changed or taken out since it was built."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from provisioner.decide.request import package_name
from provisioner.envs.additions import direct_packages
from provisioner.envs.drift import compare_with_lock, normal_version
from provisioner.errors import GpuenvError
from provisioner.model import CondaPackage, Env, Finding, LockedStack, PipPackage, Stack, advice
from provisioner.packages.conda.tool import Conda
from provisioner.packages.inventory import CondaRecord, Distribution
from provisioner.packages.pypi.uv import Pip
from provisioner.system.redact import without_credentials


def as_installed(
    env: Env, locked: LockedStack, tools: Callable[[], tuple[Conda, Pip]]
) -> tuple[LockedStack, tuple[Finding, ...]]:
    """Lock the env as it is now, and warn of the packages that a lock can't hold.

    `locked` is the env's own lock. The tools are started only if the env has a package that isn't in it.
    """
    changes = compare_with_lock(env, locked)
    direct = {each.name: each for each in direct_packages(Path(env.prefix), changes)}
    conda_files = {package.filename: package for package in locked.conda}
    wheels = {(package.name, normal_version(package.version)): package for package in locked.pip}
    conda, pip, unknown = [], [], []
    for each in changes.present.values():
        if isinstance(each, CondaRecord):
            conda.append(conda_files.get(each.filename) or _conda_package(each, locked.stack, tools()[0]))
        elif each.name not in direct and each.name not in changes.sources:
            known = wheels.get((each.name, normal_version(each.version)))
            pip += [known] if known else []
            unknown += [] if known else [each]
    pip += _pip_packages(unknown, locked.stack, tools()[1]) if unknown else []
    sources = tuple(source for source in locked.stack.sources if ("pip", source.name) in changes.present)
    now = LockedStack(
        replace(locked.stack, sources=sources),
        tuple(sorted(conda, key=lambda p: p.name)),
        tuple(sorted(pip, key=lambda p: p.name)),
    )
    if not direct:
        return now, ()
    message = "These packages came from a folder or an address, which a list of hashed files can't hold."
    lines = tuple(" ".join(each.arguments) for each in direct.values())
    return now, (Finding("left-out", "warning", message, lines, advice("Install each with pip after the rest.")),)


def _conda_package(record: CondaRecord, stack: Stack, conda: Conda) -> CondaPackage:
    if not record.sha256 or record.url.count("/") < 4:
        message = f"conda didn't record where {record.name} came from, or its sha256, so it can't be exported."
        raise GpuenvError("no-hash", message, f"Build the env with it:  gpuenv create --conda {record.name}")
    address, subdir, filename = without_credentials(record.url).rsplit("/", 2)
    channel = conda.settings.name_of(address, stack.channels)
    if without_credentials(conda.settings.address(channel)) != address:
        message = f"{record.name} came from {address}, which your conda settings don't name."
        raise GpuenvError("not-found", message, f"Add:  --channel {address}")
    return CondaPackage(
        record.name, record.version, record.build, channel, subdir, filename, record.sha256, record.size
    )


def _pip_packages(installed: list[Distribution], stack: Stack, pip: Pip) -> list[PipPackage]:
    """Find the files of these installed packages.

    An installed package doesn't record its file's hash, so the index is asked.
    """
    versions = {each.name: each.version for each in installed}
    pins = tuple(f"{name}=={version}" for name, version in versions.items())
    overrides = tuple(line for line in stack.overrides if package_name(line) not in versions)
    wanted = replace(stack, pip=pins, caps=(), overrides=overrides, as_of=None, sources=())
    return [package for package in pip.resolve(wanted, versions) if package.name in versions]
