"""Solves an env's new stack so that as little as can differs from its lock, and what the user installed still works."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

from packaging.version import InvalidVersion, Version

from provisioner.building.carryover import Carryover
from provisioner.decide.request import TENSORFLOW_PACKAGES, canonical_name, package_name
from provisioner.decide.request_edits import asked_names
from provisioner.envs import needs
from provisioner.envs.drift import Drift, normal_version, versions_in
from provisioner.errors import GpuenvError
from provisioner.model import CondaPackage, Env, LockedStack, Stack
from provisioner.packages import inventory
from provisioner.packages.conda.tool import Conda, Solution
from provisioner.packages.constraints import conda_cap
from provisioner.packages.inventory import CondaRecord, Distribution
from provisioner.packages.pypi.uv import Pip
from provisioner.packages.solve import solve


class _CondaThatKnowsTheLock(Conda):
    """Answers from the env's lock when asked for what that was solved for. A real solve takes many seconds."""

    def __init__(self, conda: Conda, solved_for: Stack, solution: Solution) -> None:
        vars(self).update(vars(conda))
        self._solved_for, self._solution = solved_for, solution

    def solve(self, stack: Stack, extra: Sequence[str] = ()) -> Solution:
        old = self._solved_for
        if (stack.conda, stack.channels) == (old.conda, old.channels) and set(extra) <= set(map(conda_cap, old.caps)):
            return self._solution
        return super().solve(stack, extra)


def solve_near(
    new: Env, locked: LockedStack, kept: Carryover, conda: Conda, pip: Pip, named: Collection[str]
) -> LockedStack:
    """Solve the stack of `new`, keeping the versions in the env's lock wherever they fit.

    Packages that the user installed by hand stay out of the solve, since no index need have them. What they need
    of the lock's packages goes into it. `named` are the packages that the command names.
    """
    assert kept.old
    records = inventory.conda_records(Path(new.prefix))
    whole = _with_unasked(new, locked, kept, named)
    before = _with_unasked(kept.old, locked, kept, ())
    if (whole.conda, whole.channels) == (before.conda, before.channels):
        for_python = frozenset(each.name for each in records if "python" in each.needs)
        before = replace(before, caps=(*before.caps, *whole.caps)) if _fits(whole.caps, locked) else before
        conda = _CondaThatKnowsTheLock(conda, before, Solution(locked.conda, for_python))
    by_hand = [each for each in kept.changes.added if canonical_name(each.name) not in named]
    from_pip = _pip_needs(new, locked, kept.changes, [each for each in by_hand if isinstance(each, Distribution)])
    from_conda = {} if isinstance(conda, _CondaThatKnowsTheLock) else _conda_needs(locked, by_hand)
    with_needs = replace(whole, conda=(*whole.conda, *from_conda), pip=(*whole.pip, *from_pip))

    installed = {each.name: each.version for each in inventory.distributions(Path(new.prefix))}
    installed = {name: normal_version(version) for name, version in installed.items() if _is_version(version)}
    preferred = installed | {each.name: each.version for each in locked.pip}
    files = [CondaPackage(r.name, r.version, r.build, "", "", r.filename, r.sha256, r.size) for r in records]
    try:
        solved = solve(with_needs, conda, pip, preferred, files)
        # Where the lock's version must go, one that the user put in its place is the next best.
        moved = {each.name for each in solved.pip if each.version != preferred.get(each.name)}
        if own := {name: installed[name] for name in moved & installed.keys() if installed[name] != preferred[name]}:
            solved = solve(with_needs, conda, pip, preferred | own, files)
    except GpuenvError as error:
        if error.code != "unsolvable" or with_needs == whole:
            raise
        other = versions_in(solve(whole, conda, pip, preferred, files))  # if this fails too, the request is at fault
        moving = {name for name, version in versions_in(locked).items() if other.get(name) != version}
        lines = [f"  {who} needs {it}" for it, who in (from_conda | from_pip).items() if package_name(it) in moving]
        raise breaks_own_packages(lines) from None
    same_file = {(each.name, each.version): each for each in locked.pip}
    return replace(
        solved,
        stack=replace(new.stack, sources=solved.stack.sources),
        pip=tuple(same_file.get((each.name, each.version), each) for each in solved.pip),
    )


def breaks_own_packages(lines: Sequence[str]) -> GpuenvError:
    """Make the error for a change that packages which were installed by hand wouldn't survive."""
    message = "\n".join(("This would break packages that you installed in the env yourself.", *lines))
    return GpuenvError("added-package", message, "Name them in `gpuenv add` too, so that they can move, or drop them.")


def _with_unasked(env: Env, locked: LockedStack, kept: Carryover, named: Collection[str]) -> Stack:
    """The env's stack with what its lock has besides: packages that a rebuild kept, and those for its hosts."""
    stack = env.stack
    names = {*env.added, *(package_name(spec) for _, spec in kept.for_hosts)} - asked_names(stack) - set(named)
    from_conda = [each for each in locked.conda if canonical_name(each.name) in names]
    return replace(
        stack,
        channels=tuple(dict.fromkeys((*stack.channels, *(each.channel for each in locked.conda)))),
        conda=(*stack.conda, *(each.name for each in from_conda)),
        pip=(*stack.pip, *(each.name for each in locked.pip if each.name in names)),
        caps=kept.edits.caps(stack),
    )


def _fits(caps: Sequence[str], locked: LockedStack) -> bool:
    """Whether the lock's conda packages are within the caps."""
    from packaging.requirements import Requirement

    versions = {canonical_name(each.name): each.version for each in locked.conda}
    return all(needs.is_met(Requirement(c), versions[package_name(c)]) for c in caps if package_name(c) in versions)


def _pip_needs(env: Env, locked: LockedStack, changes: Drift, by_hand: Sequence[Distribution]) -> dict[str, str]:
    """What these packages need of the lock's and get from it, each with a package that needs it."""
    versions = {each.name: each.version for each in locked.pip}
    from_conda = (each for each in changes.present.values() if isinstance(each, CondaRecord) and each.infos)
    versions |= {canonical_name(each.name): each.version for each in from_conda if each not in changes.added}
    return {
        f"{need.name}{need.specifier}": package.name
        for package in by_hand
        for need in needs.requirements(env, package)
        if need.name not in TENSORFLOW_PACKAGES and needs.is_met(need, versions.get(need.name))
    }


def _conda_needs(locked: LockedStack, by_hand: Sequence[CondaRecord | Distribution]) -> dict[str, str]:
    names = {canonical_name(each.name) for each in locked.conda}
    records = (each for each in by_hand if isinstance(each, CondaRecord))
    return {spec: record.name for record in records for spec in record.depends if package_name(spec) in names}


def _is_version(text: str) -> bool:
    try:
        Version(text)
    except InvalidVersion:
        return False
    return True
