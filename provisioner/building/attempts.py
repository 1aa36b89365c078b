"""Tries the plans that a request allows, in order, and learns from each failure which to leave out."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, takewhile, tee

from provisioner.building.loosen import Loosened, alone, exact_pins, is_about_python, is_pin, loosen
from provisioner.building.replanning import added_findings, at_versions, moves
from provisioner.building.solver import Solver, Versions
from provisioner.catalog.load import load_catalog
from provisioner.decide.choose import later_choices
from provisioner.decide.reconcile import with_constraints
from provisioner.decide.request import Request, matching, package_name
from provisioner.decide.torch_lines import wheel_of
from provisioner.errors import GpuenvError
from provisioner.model import Change, LockedStack, Plan, Stack
from provisioner.packages.constraints import tied_limits
from provisioner.packages.unsolvable import Tool, Unsolvable
from provisioner.versions import minor_of, numbers

MOST_TRIES = 24
_MOST_HELD_BACK = 6  # releases passed over because a package would be old beside them
_FAR_BEHIND = 3  # minor versions
Say = Callable[[str], None]


@dataclass(frozen=True)
class Solved:
    """A plan as the solve left it, with every file chosen."""

    plan: Plan
    locked: LockedStack


class Attempts:
    """One search. It tries plans in order, and rules out those that a failure shows to be hopeless."""

    def __init__(self, first: Plan, request: Request, solver: Solver, say: Say, movable: bool) -> None:
        self.first, self.request, self.solver, self.say, self.movable = first, request, solver, say, movable
        self._later = later_choices(request, first.machine, load_catalog()) if movable else iter(())
        self.passed_over: list[str] = []
        self.bad_pythons: set[str | None] = set()
        self.bad_releases: set[str] = set()
        self.ceiling: str | None = None  # the framework's newest version that the packages allow
        self.held_back: list[Solved] = []
        self.to_compile: list[Plan] = []
        self.first_error: Unsolvable | None = None

    def run(self) -> Solved:
        if not (self.request.frozen or self._versions or any(self._later_plans())):
            return self._result(self.first, self._as_it_is())
        tries = 0
        for listed in chain([self.first], self._later_plans()):
            plan = self._within_ceiling(listed)
            if plan is None or plan.stack.python in self.bad_pythons or release_of(plan.stack) in self.bad_releases:
                continue
            tries += 1
            try:
                if found := self._try(plan):
                    return found
            except Unsolvable as error:
                if not self._learn_from(plan, error):
                    break
            if tries == MOST_TRIES or len(self.held_back) == _MOST_HELD_BACK:
                break
        return self._second_best()

    def _later_plans(self) -> Iterator[Plan]:
        """The later choices from their start. They take time to make, so each is made once, and only if needed."""
        self._later, again = tee(self._later)
        return (replace(plan, stack=with_constraints(plan.stack, self.request.constraints)) for plan in again)

    @cached_property
    def _versions(self) -> list[str]:
        """The versions that a package could send the search back to; none if the request allows no other."""
        first = self.first.stack.version
        known = [
            patch
            for build in load_catalog().of(self.first.stack.framework).releases.values()
            for patch in build.patches
        ]
        if self.first.stack.serves:  # the packages' limits on it give way
            return []
        if not (self.movable and first in known and (self.request.pip or self.request.sources)):
            return []
        allowed = [
            v
            for v in matching(self.request.version, known, self.first.stack.framework.title)
            if numbers(v) <= numbers(first)
        ]
        return allowed if allowed[1:] and first in allowed else []

    @cached_property
    def _has_other_releases(self) -> bool:
        return any(release_of(plan.stack) != release_of(self.first.stack) for plan in self._later_plans())

    def _try(self, plan: Plan) -> Solved | None:
        """Solve the plan. Returns None if it is passed over although it might solve."""
        stack, unpinned = plan.stack, self._unpinned(plan.stack)
        free = self._beside_any_version(stack) if unpinned or self.ceiling is None else {}
        if self._lower_ceiling(stack, free):
            lower = self._within_ceiling(plan)
            return self._try(lower) if lower else None
        locked = self.solver.whole(stack, wheels_only=True)  # a failure of pip's part ends conda's at once
        versions = {package.name: package.version for package in locked.pip}
        behind = [name for name in unpinned if _far_behind(versions.get(name), free.get(name))]
        if not (behind and self._has_other_releases):
            return self._result(plan, locked)
        name = behind[0]
        self._pass_over(stack, f"{name} would be held back to {versions[name]}, where {free[name]} is out")
        self.held_back.append(Solved(plan, locked))
        self.bad_releases.add(release_of(stack))
        return None

    def _beside_any_version(self, stack: Stack) -> Versions:
        """The versions that the request's own pip packages take when the framework makes way for them."""
        if stack.version in self._versions:
            try:
                return self.solver.beside_any(self._versions, stack, self._own("pip", stack))
            except GpuenvError as error:
                if error.code != "unsolvable":  # of which the real solve tells more
                    raise
        return {}

    def _lower_ceiling(self, stack: Stack, free: Versions) -> bool:
        """Note it if the packages ask for an older framework than the stack's, under any of its names."""
        newest = min((free[name] for name in stack.framework.wheels if name in free), key=numbers, default=None)
        if newest is None or numbers(newest) >= numbers(stack.version or ""):
            return False
        self._pass_over(stack, f"the packages allow at most {stack.framework.title} {newest}")
        self.ceiling = newest
        return True

    def _within_ceiling(self, plan: Plan) -> Plan | None:
        """The plan, with an earlier patch of its release if only that is allowed; None if its release is too new."""
        stack, ceiling = plan.stack, self.ceiling
        if ceiling is None or stack.version not in self._versions:
            return plan
        if numbers(stack.version) <= numbers(ceiling):
            return plan
        if minor_of(ceiling) == release_of(stack) and ceiling in self._versions:
            with contextlib.suppress(GpuenvError):
                return at_versions(plan, self.request, ceiling, stack.python)
        return None

    def _learn_from(self, plan: Plan, error: Unsolvable) -> bool:
        """Rule out the plans that would fail in the same way. Returns False if all would."""
        stack = plan.stack
        self.first_error = self.first_error or (error if plan is self.first else None)
        names = ", ".join([name for name in error.packages if name != "python"][:4]) or "the packages"
        if not any(self._later_plans()):
            self.to_compile += [plan] if error.without_wheel else []
            return False
        if error.without_wheel:
            self._pass_over(stack, f"there is no wheel of {', '.join(error.without_wheel)} for that Python")
            self.to_compile.append(plan)
            if set(error.without_wheel) & set(map(package_name, self._own("pip", stack))):
                self.bad_pythons.add(stack.python)
            return True
        if by_themselves := self._error_by_themselves(stack, error):
            if not is_about_python(by_themselves):
                return False
            self._pass_over(stack, f"{names} can't be had for that Python")
            self.bad_pythons.add(stack.python)
            return True
        self._pass_over(stack, f"{names} can't be had together")
        self.bad_releases |= set() if is_about_python(error) else {release_of(stack)}
        return True

    def _error_by_themselves(self, stack: Stack, error: Unsolvable) -> Unsolvable | None:
        """How the request's own packages fail by themselves, if they do."""
        own = self._own(error.tool, stack)
        ours = set(map(package_name, (*stack.conda, *stack.caps))) - {"python", "pip", *map(package_name, own)}
        if error.tool == "conda" and error.packages and ours.isdisjoint(error.packages):
            return error  # conda takes long to fail, and has said it all
        try:
            self.solver.part(error.tool, alone(stack, error.tool, own))
        except Unsolvable as again:
            return again
        return None

    def _second_best(self) -> Solved:
        """Settle for an old version of a package, for looser pins or for compiling, in that order."""
        if self.held_back:
            return self._settle_for(self.held_back[0].plan, self.held_back[0].locked)
        if self.request.frozen:
            try:
                return self._with_looser_pins()
            except Unsolvable as error:
                self.first_error = error  # what no looser pin cures is the news
        for plan in self.to_compile[:1]:
            if plan is not self.first:
                with contextlib.suppress(Unsolvable):
                    return self._settle_for(plan, self.solver.whole(plan.stack, wheels_only=False))
        if self.first_error and not self.first_error.without_wheel:
            raise self._explained(self.first_error)
        return self._settle_for(self.first, self._as_it_is())

    def _as_it_is(self) -> LockedStack:
        try:
            return self.solver.whole(self.first.stack, wheels_only=False)
        except Unsolvable as error:
            raise self._explained(error) from None

    def _with_looser_pins(self) -> Solved:
        """Loosen pip's part for the Python that needs it least, and then conda's."""
        same_release = takewhile(
            lambda plan: release_of(plan.stack) == release_of(self.first.stack), self._later_plans()
        )
        options: list[tuple[Plan, Loosened]] = []
        failure = None
        for plan in sorted((self.first, *same_release), key=lambda each: each.stack.python in self.bad_pythons):
            try:
                options.append((plan, self._loosen("pip", plan.stack)))
            except Unsolvable as error:
                failure = failure or error
                if is_about_python(error):
                    continue
                break
            if not options[-1][1].for_python:
                break
        if not options:
            assert failure
            raise failure
        plan, for_pip = min(options, key=lambda option: len(option[1].changes))
        for_conda = self._loosen("conda", for_pip.stack)
        locked = self.solver.whole(for_conda.stack, wheels_only=True)
        versions = {package_name(each.name): each.version for part in (locked.conda, locked.pip) for each in part}
        changes = (
            replace(change, got=change.got and versions.get(change.package, change.got))
            for change in (*for_conda.changes, *for_pip.changes)
        )
        self.passed_over = []
        if plan is not self.first:
            self._pass_over(self.first.stack, f"more of the pins can be kept with Python {plan.stack.python}")
        return self._result(plan, locked, tuple(changes))

    def _loosen(self, tool: Tool, stack: Stack) -> Loosened:
        return loosen(stack, tool, exact_pins(self.request, tool, stack), self.solver, self.say)

    def _settle_for(self, plan: Plan, locked: LockedStack) -> Solved:
        """Go back to a plan that was passed over, since none of the later ones is better."""
        if self.passed_over:
            self.say(f"No other choice is better, so the env gets {title_of(plan.stack)}.")
        self.passed_over = list(takewhile(lambda line: not line.startswith(title_of(plan.stack)), self.passed_over))
        return self._result(plan, locked)

    def _pass_over(self, stack: Stack, why: str) -> None:
        self.passed_over.append(f"{title_of(stack)} was passed over: {why}.")
        self.say(self.passed_over[-1])

    def _own(self, tool: Tool, stack: Stack) -> list[str]:
        """The stack's packages that the request named."""
        names = set(map(package_name, getattr(self.request, tool)))
        named = (spec for spec in getattr(stack, tool) if package_name(spec) in names)
        return [spec for spec in named if not (stack.torch and wheel_of(spec))]

    def _unpinned(self, stack: Stack) -> list[str]:
        """The request's pip packages whose version is open, and which gpuenv doesn't hold to the release itself."""
        tied = set(map(package_name, tied_limits(stack)))
        return [
            name for spec in self._own("pip", stack) if not is_pin(spec) and (name := package_name(spec)) not in tied
        ]

    def _explained(self, error: Unsolvable) -> Unsolvable:
        """The error, with the project's own lines that it is about."""
        request = self.request
        typed = {package_name(spec) for _, spec in request.origin.added}
        lines = [spec for spec in getattr(request, error.tool) if package_name(spec) in set(error.packages) - typed]
        if request.origin.spec and lines:
            asked = f"{request.origin.spec} asks for {', '.join(lines[:8])}."
            error.hint = f"{asked} Change that there, or give another version with --{error.tool}.\n{error.hint}"
        return error

    def _result(self, plan: Plan, locked: LockedStack, loosened: Sequence[Change] = ()) -> Solved:
        first = self.first
        if plan is not first:
            python = plan.stack.python or ""  # a change from the file's Python names the first choice's
            own = (replace(each, got=python) if each.package == "python" else each for each in plan.changes)
            added = added_findings(first, self.request)
            still_true = (each for each in added if each.code != "python-mismatch" or python == first.stack.python)
            plan = replace(
                plan,
                findings=tuple(dict.fromkeys((*plan.findings, *still_true))),
                reasons=(*self.passed_over, *plan.reasons),
                changes=(*own, *moves(first.stack, plan.stack, " ".join(self.passed_over[:3]))),
            )
        changes = (*plan.changes, *loosened, *locked.changes)
        changes += tuple(_replaced_by_pip(self.request, locked)) if self.request.frozen else ()
        return Solved(replace(plan, stack=locked.stack, changes=changes), replace(locked, changes=changes))


def _replaced_by_pip(request: Request, locked: LockedStack) -> Iterator[Change]:
    """List the conda pins that pip's version of the same package overwrites."""
    pins = exact_pins(request, "conda", locked.stack)
    for package in locked.pip:
        if package.name in pins:
            why = "The pip packages need another version, which takes the place of conda's."
            yield Change(package.name, pins[package.name], package.version, why)


def _far_behind(version: str | None, newest: str | None) -> bool:
    if version is None or newest is None:
        return False
    major, minor = (*numbers(version), 0)[:2]
    return numbers(newest)[:2] >= (major, minor + _FAR_BEHIND)


def release_of(stack: Stack) -> str:
    return minor_of(stack.version_asked or "")


def title_of(stack: Stack) -> str:
    return f"{stack.framework.title} {stack.version} with Python {stack.python}"
