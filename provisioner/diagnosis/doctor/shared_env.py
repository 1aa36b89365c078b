"""Asks the package index for versions with which the framework and another package share one set of CUDA's wheels."""

from __future__ import annotations

import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from provisioner.catalog.load import load_catalog
from provisioner.decide.request import package_name
from provisioner.diagnosis.doctor.clashes import Bringer, own_wheels, twins_of
from provisioner.diagnosis.doctor.contents import Contents
from provisioner.diagnosis.verify.working_releases import works_on
from provisioner.packages.pypi.runner import Uv, target_options, write_lines
from provisioner.system.download import Network
from provisioner.system.log import Log, Progress
from provisioner.versions import minor_of, numbers

_NETWORK = Network(timeout=15)
_BRIEFLY = {"UV_HTTP_TIMEOUT": "15", "UV_HTTP_RETRIES": "1"}  # an examination mustn't wait long for a network
_NO_SOLUTION = 1  # uv's exit status; it gives 2 where it couldn't ask


def versions_for_both(contents: Contents, bringers: Sequence[Bringer], progress: Progress) -> tuple[str, ...]:
    """The pins that solve together, the framework's first; empty if none do. It raises if the index gives no answer.

    The framework keeps its version if it can. Packages that limit one of these versions move along.
    """
    names = " and ".join(each.package.name for each in bringers)
    progress(f"Asking the package index which versions go together with {names}")
    uv = Uv(Log("doctor"), _NETWORK, ())
    uv.environment.update(_BRIEFLY)
    framework = next(each for each in contents.framework if any(contents.needs(each, contents.extra)))
    others = [f"{each.name}>={numbers(each.package.version)[0]}" for each in bringers]  # no earlier major version
    limits = [f"{twin}<0" for wheel in own_wheels(contents) for twin in twins_of(wheel)]
    moving = [each.package.name for each in bringers]
    for versions in _framework_versions(framework.version, contents):
        asked, kept = [f"{framework.name}[{contents.extra}]{versions}", *others], list(limits)
        for name in moving:
            for user, need in contents.users_of(name):
                if need.specifier and (user.from_source or user.conda):
                    kept.append(f"{name}{need.specifier}")
                elif need.specifier and user.name not in map(package_name, asked):
                    asked.append(user.name)
        solved = _solve(uv, asked, kept, contents)
        while for_cpu := [f"{name}!={solved[name]}" for name in moving if "+cpu" in solved.get(name, "")]:
            kept += for_cpu  # such a build clashes with nothing, and would quietly take the GPU away
            solved = _solve(uv, asked, kept, contents)
        if solved:
            heads = (each.partition("]")[0] + "]" if "[" in each else package_name(each) for each in asked)
            pins = [f"{head}=={solved[package_name(head)]}" for head in heads]
            changed = (pin for pin in pins[len(others) + 1 :] if not _is_installed(pin, contents))
            return (*pins[: len(others) + 1], *changed)
        moving.append(framework.name)
    return ()


def _is_installed(pin: str, contents: Contents) -> bool:
    return contents.packages[package_name(pin)].version == pin.partition("==")[2]


def _framework_versions(version: str, contents: Contents) -> Iterator[str]:
    """The installed version, and then the range of the later releases that work on this machine."""
    yield f"=={version}"
    catalog, machine = load_catalog(), contents.env.machine
    later = [each for each in catalog.releases if numbers(each) > numbers(minor_of(version))]
    working = [each for each in later if works_on(each, machine, catalog)]
    if working:
        yield ",".join((f">{version}", f"<={later[-1]}.999", *(f"!={r}.*" for r in later if r not in working)))


def _solve(uv: Uv, asked: Sequence[str], limits: Sequence[str], contents: Contents) -> dict[str, str]:
    """The solution's versions by name, which are the installed ones where they can be. Nothing is built."""
    with tempfile.TemporaryDirectory(prefix="gpuenv-doctor-", ignore_cleanup_errors=True) as scratch:
        folder = Path(scratch)
        pins = (f"{name}=={each.version}" for name, each in contents.packages.items() if each.version[:1].isdecimal())
        arguments = [
            *("compile", write_lines(folder / "asked.in", asked), "--no-build", "--no-header", "--no-annotate"),
            *("--constraints", write_lines(folder / "limits.txt", limits)),
            *("--output-file", write_lines(folder / "solved.txt", pins)),
            *target_options(replace(contents.env.stack, glibc=contents.env.machine.glibc)),
        ]
        result = uv.pip(arguments, folder, quiet=True)
    if result.status == _NO_SOLUTION:
        return {}
    uv.check(result, "ask the package index")
    return {package_name(line): line.partition("==")[2].strip() for line in result.stdout.splitlines() if "==" in line}
