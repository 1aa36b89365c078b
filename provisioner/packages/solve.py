"""Turns a stack into the exact files that make it up."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from packaging.requirements import Requirement
from packaging.version import InvalidVersion, Version

from provisioner.catalog.load import load_catalog, tested_pins
from provisioner.decide.request import canonical_name, package_name
from provisioner.errors import Exit, GpuenvError
from provisioner.model import CondaPackage, LockedStack, PipPackage, Stack
from provisioner.packages.conda.tool import Conda, Solution
from provisioner.packages.constraints import conda_cap, condas_tensorflow
from provisioner.packages.pypi.uv import Pip
from provisioner.packages.unsolvable import Unsolvable
from provisioner.system import parallel
from provisioner.system.log import Notice

if TYPE_CHECKING:
    from provisioner.packages.pypi.resolution import Resolution


def solve(
    stack: Stack,
    conda: Conda,
    pip: Pip,
    preferred: Mapping[str, str] | None = None,
    kept: Sequence[CondaPackage] = (),
    wheels_only: bool = False,
) -> LockedStack:
    """Choose the stack's conda and pip files.

    pip versions in `preferred`, by default the tested pins, and conda packages in `kept` stay where they fit.
    Where conda and pip both have a package, they are brought to one version and conda installs it.
    With `wheels_only`, a version that has wheels for other Pythons but none for this one is refused, not compiled.
    The result has the stack's sources completed, and a Change wherever a date or a tied package's limit gave way.
    """
    if preferred is None:
        preferred = {package_name(pin): pin.partition("==")[2] for pin in tested_pins(stack)}
    try:
        return _solve(stack, conda, pip, preferred, kept, wheels_only)
    except Unsolvable as error:
        message = "\n".join((error.message, *_whose_limits(stack, error)))
        raise Unsolvable(message, error.hint, error.tool, error.packages, error.without_wheel) from None


def _solve(
    stack: Stack, conda: Conda, pip: Pip, preferred: Mapping[str, str], kept: Sequence[CondaPackage], wheels_only: bool
) -> LockedStack:
    jobs: list[Callable[[], Any]] = [
        lambda: _solve_keeping(stack, conda, kept),
        lambda: pip.choose(stack, preferred, wheels_only, not kept),
    ]
    # A failure in `parallel.run` ends every child of gpuenv, and a search solves several conda parts side by side.
    first: list[Any] = parallel.run(jobs) if stack.pip or stack.sources else [job() for job in jobs]
    solution: Solution = first[0]
    found: Resolution = first[1]
    changes, stack = found.changes, replace(stack, sources=found.sources)
    solution, dated = _with_specs_that_fit(
        solution,
        _limits_of_the_day(stack, solution, found.files, pip, kept),
        lambda specs: _solve_keeping(stack, conda, kept, specs),
    )
    if _disagreements(solution, found.files):
        earlier = {package.name: package.version for package in found.files} if stack.as_of else {}
        found = pip.choose(stack, {**preferred, **earlier, **_python_packages(solution)}, wheels_only)
    if differing := _disagreements(solution, found.files):
        dated = tuple(spec for spec in dated if package_name(spec) not in map(package_name, differing))
        try:
            solution = _solve_keeping(stack, conda, kept, (*dated, *differing))
        except Unsolvable:
            if condas_tensorflow(stack) and set(map(package_name, differing)) & _built_against(stack):
                raise
            lacking = ", ".join(differing)
            conda.log.say(
                Notice(f"conda has no {lacking}, which {stack.framework.title} needs; pip's will replace conda's")
            )
    from_conda = _python_packages(solution)
    rest = (package for package in found.files if not _same(from_conda.get(package.name), package.version))
    versions = {package.name: package.version for package in found.files}
    changes = tuple(replace(each, got=versions.get(each.package, each.got)) for each in changes)
    return LockedStack(stack, solution.packages, tuple(sorted(rest, key=lambda package: package.name)), changes)


def _built_against(stack: Stack) -> set[str]:
    """The packages whose versions follow from TensorFlow's, so that pip mustn't put its own over conda's."""
    return {*load_catalog().brought, *map(package_name, stack.caps)}


def _limits_of_the_day(
    stack: Stack, solution: Solution, wheels: Iterable[PipPackage], pip: Pip, kept: Sequence[CondaPackage]
) -> list[str]:
    """conda specs that bring its unpinned Python packages back to the versions that pip has as of the stack's day."""
    if not stack.as_of:
        return []
    from provisioner.packages.pypi.dates import stays_new

    unpinned = {package_name(spec) for spec in stack.conda if re.fullmatch(r"[\w.:/-]+", spec)}
    settled = {*map(package_name, stack.conda)} - unpinned | {canonical_name(package.name) for package in kept}
    have = {n: v for n, v in _python_packages(solution).items() if n not in settled and not stays_new(stack, n)}
    dated = {package.name: package.version for package in wheels}
    dated |= pip.versions_as_of(stack, stack.as_of, sorted(unpinned & have.keys() - dated.keys()))
    return [
        f"{package.name}<={dated[name]}"
        for package in solution.packages
        if (name := canonical_name(package.name)) in have.keys() & dated.keys()
        and Version(have[name]) > Version(dated[name])
    ]


def _solve_keeping(stack: Stack, conda: Conda, kept: Sequence[CondaPackage], extra: tuple[str, ...] = ()) -> Solution:
    """Solve with conda, keeping the `kept` packages wherever they fit.

    conda has no preferences, so what it would move is pinned.
    """
    solution = _solve_within_caps(stack, conda, extra)
    untried = {package.name: package for package in kept}
    while moved := [untried.pop(p.name) for p in solution.packages if untried.get(p.name, p).filename != p.filename]:
        pins = [f"{package.name}=={package.version}={package.build}" for package in moved]
        solution, extra = _with_specs_that_fit(solution, pins, partial(_solve_within_caps, stack, conda), extra)
    return solution


def _with_specs_that_fit(
    solution: Solution, specs: list[str], solve_with: Callable[[tuple[str, ...]], Solution], held: tuple[str, ...] = ()
) -> tuple[Solution, tuple[str, ...]]:
    """Add to the specs that are `held` all that fit, and return the solution with them.

    Specs that fail are halved until the one at fault is out.
    """
    batches = [specs] if specs else []
    while batches:
        batch = batches.pop()
        try:
            solution = solve_with((*held, *batch))
            held = (*held, *batch)
        except Unsolvable:
            batches += [batch[len(batch) // 2 :], batch[: len(batch) // 2]] if len(batch) > 1 else []
    return solution, held


def _whose_limits(stack: Stack, error: Unsolvable) -> Iterator[str]:
    """Say of each cap in a solver's explanation why it is there, since the user didn't ask for it."""
    build = load_catalog().build_of(stack)
    squeezed = error.message.replace(" ", "")
    for cap in dict.fromkeys((*stack.caps, *stack.overrides)):
        name = package_name(cap)
        if name in error.packages and any(str(each) in squeezed for each in Requirement(cap).specifier):
            if build and cap in build.caps:
                title = f"{stack.framework.title} {stack.version}"
                yield f"The limit {cap} is gpuenv's: {title} breaks with any other {name}."
            else:
                yield f"{cap} is one of the limits that gpuenv keeps for this env."


def _solve_within_caps(stack: Stack, conda: Conda, extra: tuple[str, ...] = ()) -> Solution:
    """Solve with conda within the stack's caps.

    A cap becomes a spec only when its package turns up, since a spec would install it.
    """
    caps = {package_name(cap): cap for cap in stack.caps}
    applied = {"setuptools"} & set(caps)  # it always turns up, with pip
    while True:
        solution = conda.solve(stack, (*extra, *(conda_cap(caps[name]) for name in sorted(applied))))
        have = _python_packages(solution)
        for framework in stack.frameworks:
            title = framework.title
            if set(framework.distributions) & set(have) and not condas_tensorflow(stack):
                raise GpuenvError(
                    "package-conflict",
                    f"An added conda package brings conda's own {title}, which would replace the chosen one.",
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
