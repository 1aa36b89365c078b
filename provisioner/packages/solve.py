"""Turns a stack into the exact files that make it up."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from packaging.requirements import Requirement
from packaging.version import InvalidVersion, Version

from provisioner.catalog.load import tested_pins
from provisioner.decide.request import TENSORFLOW_PACKAGES, canonical_name, package_name
from provisioner.errors import Exit, GpuenvError
from provisioner.model import CondaPackage, LockedStack, PipPackage, Stack
from provisioner.packages.conda.tool import Conda, Solution
from provisioner.packages.constraints import conda_cap
from provisioner.packages.pypi.uv import Pip
from provisioner.system import parallel


def solve(
    stack: Stack, conda: Conda, pip: Pip, preferred: Mapping[str, str] | None = None, kept: Sequence[CondaPackage] = (), wheels_only: bool = False
) -> LockedStack:
    """Choose the stack's conda and pip files.

    pip versions in `preferred`, by default the tested pins, and conda packages in `kept` stay where they fit.
    Where conda and pip both have a package, they are brought to one version and conda installs it.
    With `wheels_only`, a version that has wheels for other Pythons but none for this one is refused, not compiled.
    """
    if preferred is None:
        preferred = {package_name(pin): pin.partition("==")[2] for pin in tested_pins(stack)}
    first: list[Any] = parallel.run([lambda: _solve_keeping(stack, conda, kept), lambda: pip.resolve(stack, preferred)])
    solution: Solution = first[0]
    wheels: Mapping[PipPackage, str] = first[1]
    if _disagreements(solution, wheels):
        wheels = pip.resolve(stack, {**preferred, **_python_packages(solution)})
    if differing := _disagreements(solution, wheels):
        try:
            solution = _solve_keeping(stack, conda, kept, differing)
        except GpuenvError as error:
            if error.code != "unsolvable":
                raise
            conda.log.say(f"conda has no {', '.join(differing)}, which TensorFlow needs; pip's will replace conda's")
    from_conda = _python_packages(solution)
    rest = (package for package in wheels if not _same(from_conda.get(package.name), package.version))
    return LockedStack(stack, solution.packages, tuple(sorted(rest, key=lambda package: package.name)))


def _solve_keeping(stack: Stack, conda: Conda, kept: Sequence[CondaPackage], extra: tuple[str, ...] = ()) -> Solution:
    """Solve with conda, keeping the `kept` packages wherever they fit.

    conda has no preferences, so what it would move is pinned. Pins that fail are halved until the one at fault is out.
    """
    solution = _solve_within_caps(stack, conda, extra)
    untried = {package.name: package for package in kept}
    while moved := [untried.pop(p.name) for p in solution.packages if untried.get(p.name, p).filename != p.filename]:
        batches = [[f"{package.name}=={package.version}={package.build}" for package in moved]]
        while batches:
            pins = batches.pop()
            try:
                solution = _solve_within_caps(stack, conda, (*extra, *pins))
                extra = (*extra, *pins)
            except GpuenvError as error:
                if error.code != "unsolvable":
                    raise
                batches += [pins[len(pins) // 2 :], pins[: len(pins) // 2]] if len(pins) > 1 else []
    return solution


def _solve_within_caps(stack: Stack, conda: Conda, extra: tuple[str, ...] = ()) -> Solution:
    """Solve with conda within the stack's caps.

    A cap becomes a spec only when its package turns up, since a spec would install it.
    """
    caps = {package_name(cap): cap for cap in stack.caps}
    applied = {"setuptools"} & set(caps)  # it always turns up, with pip
    while True:
        solution = conda.solve(stack, (*extra, *(conda_cap(caps[name]) for name in sorted(applied))))
        have = _python_packages(solution)
        if stack.tensorflow and set(have) & set(TENSORFLOW_PACKAGES):
            raise GpuenvError(
                "package-conflict",
                "An added conda package brings conda's own TensorFlow, which would replace the chosen one.",
                "Add that package with --pip instead.",
                Exit.REFUSED,
            )
        broken = {name for name in set(caps) & set(have) - applied if not _allows(caps[name], have[name])}
        if not broken:
            return solution
        applied |= broken


def _python_packages(solution: Solution) -> dict[str, str]:
    versions = {canonical_name(p.name): p.version for p in solution.packages if p.name in solution.for_python}
    return {name: version for name, version in versions.items() if _same(version, version)}


def _disagreements(solution: Solution, wheels: Mapping[PipPackage, str]) -> tuple[str, ...]:
    """conda specs for pip's version of each package that conda has at another."""
    versions = {package.name: package.version for package in wheels}
    return tuple(
        f"{package.name}=={versions[name]}"
        for package in solution.packages
        if package.name in solution.for_python
        and (name := canonical_name(package.name)) in versions
        and not _same(package.version, versions[name])
    )


def _allows(cap: str, version: str) -> bool:
    return Requirement(cap).specifier.contains(version, prereleases=True)


def _same(first: str | None, second: str) -> bool:
    try:
        return first is not None and Version(first) == Version(second)
    except InvalidVersion:
        return False
