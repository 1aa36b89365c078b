"""Finds the stack that really solves: the first choice, else a later one, else one with looser pins."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Sequence
from dataclasses import replace

from provisioner.building.attempts import Attempts, Say, Solved, release_of, title_of
from provisioner.building.lacking_build import earlier_in_index, for_usual_build, lack_of, without_usual_build
from provisioner.building.replanning import added_findings, at_versions, moves
from provisioner.building.solver import Solver
from provisioner.catalog.load import load_catalog
from provisioner.decide.project_torch import with_projects_torch
from provisioner.decide.request import Request
from provisioner.decide.torch_lines import asks_for_torch, brought_tensorflow, brought_torch, refuse_condas_torch
from provisioner.errors import GpuenvError
from provisioner.frameworks import TENSORFLOW, TORCH, Framework
from provisioner.model import Finding, LockedStack, Plan
from provisioner.packages.unsolvable import Unsolvable


def search(
    first: Plan,
    request: Request,
    solver: Solver,
    say: Say,
    movable: bool = True,
    usual: Callable[[], Plan] | None = None,
) -> Solved:
    """Solve the first plan that can be solved. If none can, the error is that of `first`.

    Unless `movable`, the framework and Python stay as they are, and only a frozen request's pins can give way.
    Where the channels lack the first plan's build, the search starts at `usual()`, by default the request's plan for
    the usual builds.
    """
    lack = lack_of(first.stack, request, solver)
    if lack and movable and (plan := earlier_in_index(first, request, solver)):
        say(f"{lack.message} Trying {title_of(plan.stack)}.")
        found = search(plan, request, solver, say, movable=False)
        return _after_detour(first, plan, found, lack.message, (lack,))
    if lack:
        try:
            plan = usual() if usual else at_versions(first, for_usual_build(request), request.version, request.python)
        except GpuenvError as error:
            raise without_usual_build(lack, error) from None
        say(f"{lack.message} Trying {title_of(plan.stack)}.")
        found = search(plan, for_usual_build(request), solver, say, movable)
        return _after_detour(first, plan, found, lack.message, (lack,))
    has_packages = request.pip or request.conda or request.sources or request.constraints
    try:
        found = Attempts(first, request, solver, say, movable and bool(has_packages)).run()
    except Unsolvable:
        if not (movable and (later := _in_a_later_range(first, request, solver, say))):
            raise
        found = later
    if (line := brought_torch(found.locked)) and not (request.force or asks_for_torch(request, first.stack.platform)):
        asked = replace(request, pip=(*request.pip, line))
        if movable and request.project and set(request.origin.listed).isdisjoint(TENSORFLOW.distributions):
            asked = with_projects_torch(asked, False, first.machine, load_catalog())  # it may want no TensorFlow
        return _with_needed(TORCH, first, request, asked, solver, say, movable)
    if brought_tensorflow(found.locked) and not request.force:
        asked = replace(request, tensorflow="latest", variant=None)
        return _with_needed(TENSORFLOW, first, request, asked, solver, say, movable)
    refuse_condas_torch(found.locked, request)
    check_hashes(request, found.locked)
    return found


def _with_needed(
    framework: Framework, first: Plan, request: Request, asked: Request, solver: Solver, say: Say, movable: bool
) -> Solved:
    """Search again for `asked`, which also has the framework that one of the packages turned out to need."""
    why = f"One of the packages needs {framework.title}."
    say(f"{why} Choosing a build of it that suits the machine.")
    stays = not movable and asked.framework is first.stack.framework
    plan = at_versions(first, asked, first.stack.version_asked if stays else asked.version, request.python)
    found = search(plan, asked, solver, say, movable)
    return _after_detour(first, plan, found, why, added_findings(first, request))


def _in_a_later_range(first: Plan, request: Request, solver: Solver, say: Say) -> Solved | None:
    """Search the releases that the project allows, though its floor made earlier ones seem likelier."""
    why = f"The project's packages can't be had with TensorFlow {release_of(first.stack)} or before."
    for versions in request.fallbacks:
        later = replace(request, tensorflow=versions)
        try:
            plan = at_versions(first, later, versions, request.python)
        except GpuenvError:  # the machine, or the project's own Python, rules those out
            continue
        say(f"{why} Trying {title_of(plan.stack)}.")
        with contextlib.suppress(Unsolvable):
            found = Attempts(plan, later, solver, say, movable=True).run()
            notes = [each for each in added_findings(first, request) if each.code != "implied-by-floor"]
            return _after_detour(first, plan, found, why, notes)
    return None


def _after_detour(first: Plan, start: Plan, found: Solved, why: str, notes: Sequence[Finding]) -> Solved:
    """Restate what a search from `start` found, as a change from the first choice."""
    inner = set(moves(start.stack, found.plan.stack, ""))
    kept = (each for each in found.plan.changes if replace(each, why="") not in inner)
    changes = (*kept, *moves(first.stack, found.plan.stack, why))
    moved = replace(found.plan, findings=(*found.plan.findings, *notes), reasons=(why, *found.plan.reasons))
    return Solved(replace(moved, changes=changes), replace(found.locked, changes=changes))


def solve_as_planned(plan: Plan, request: Request, solver: Solver) -> LockedStack:
    """Solve a plan that is settled, with no search."""
    locked = solver.whole(replace(plan.stack, sources=request.sources), wheels_only=False)  # with their logins
    check_hashes(request, locked)
    return replace(locked, changes=tuple(dict.fromkeys((*plan.changes, *locked.changes))))


def check_hashes(request: Request, locked: LockedStack) -> None:
    """Refuse a chosen file that isn't among those whose hashes the project lists for its package."""
    listed = {name for name, _ in request.hashes}
    if wrong := [p for p in locked.pip if p.name in listed and (p.name, p.sha256) not in request.hashes]:
        lines = (f"  {package.filename} has sha256:{package.sha256}" for package in wrong)
        message = "\n".join(("The project lists hashes for these packages, and the chosen files have others.", *lines))
        hint = "If the project is for another Python, give it with --python. If you trust these files, add them."
        raise GpuenvError("wrong-hash", message, hint)
