"""Solve a spec's stacks into a lock file."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from provisioner.building.attempts import Solved
from provisioner.building.lacking_build import for_usual_build, lack_of
from provisioner.building.search import search
from provisioner.building.solver import ToolSolver, nearest
from provisioner.catalog.load import load_catalog
from provisioner.decide.fleet import Fleet, choose_for_room
from provisioner.decide.reconcile import with_constraints
from provisioner.decide.request import Request
from provisioner.decide.variables import check_variables
from provisioner.errors import GpuenvError, bad_input
from provisioner.model import Finding, Lock, LockedStack, Machine, Pc, Plan, advice, describe
from provisioner.operations.detect import detect
from provisioner.operations.spec import plan_from_spec, read_spec, typed_as
from provisioner.packages.conda.tool import Conda
from provisioner.packages.lockfile import read_lock, write_lock
from provisioner.packages.pypi.uv import Pip
from provisioner.packages.tools import package_tools
from provisioner.project.spec_digest import digest
from provisioner.project.spec_request import LoadedSpec, merged, with_spec
from provisioner.system.log import Log, Progress, silent

__all__ = ["Locked", "lock"]


@dataclass(frozen=True)
class Locked:
    lock: Lock
    file: Path
    changed: bool
    fleet: Fleet | None  # None if the spec lists no machines or several envs, or if the lock was up to date
    findings: tuple[Finding, ...]


def lock(
    spec_file: str | Path,
    output: str | Path,
    *,
    request: Request | None = None,
    upgrade: bool = False,
    machine: Machine | None = None,
    conda_exe: str | None = None,
    progress: Progress = silent,
    detail: Progress = silent,
) -> Locked:
    """Choose every file for a spec, and write the lock. A spec with no machines is locked for `machine` or this one.

    `request` adds to the spec, as the command line's options do.
    """
    given = request or Request()
    command = ("lock", str(spec_file), "-o", str(output), *(["--upgrade"] if upgrade else []))
    given = typed_as(given, *command, *(["--conda-exe", conda_exe] if conda_exe else []))
    loaded, file = read_spec(spec_file), Path(os.path.realpath(os.path.expanduser(output)))
    if machine and loaded.pcs:
        hint = "Add that machine to the spec, and leave out --gpu, --driver, --platform and --machine."
        raise bad_input("conflicting-options", "The spec lists its machines already.", hint)
    old, spec_digest = _existing(file, upgrade), _digest(loaded, given, machine)
    if old and old.spec == spec_digest and not upgrade:
        return Locked(old, file, False, None, ())

    log, earlier = Log("lock", progress, detail), old.stacks if old and not upgrade else ()
    parts = [_locked_env(each, given, machine, earlier, log, conda_exe) for each in loaded.each(given)]
    cards = tuple(dict.fromkeys(card for part in parts if part.room for card in part.room.cpu_cards))
    new = Lock(tuple(each for part in parts for each in part.stacks), loaded.spec.name, spec_digest, cards)
    if old and all(part.undated for part in parts) and (loaded.spec.named_after_folder or old.name == new.name):
        # The gpuenv that wrote it summed the file up in another way, so only the stacks tell whether it has changed.
        new = old if [(e.stack, e.env) for e in old.stacks] == [(e.stack, e.env) for e in new.stacks] else new
    findings = tuple(dict.fromkeys(finding for part in parts for finding in part.findings))
    room = None if parts[1:] else parts[0].room
    return Locked(new, file, new != old and write_lock(file, new), room, findings)


class _LockedEnv(NamedTuple):
    stacks: tuple[LockedStack, ...]
    room: Fleet | None
    findings: tuple[Finding, ...]
    undated: bool  # its stacks are an earlier lock's, whose gpuenv chose no dates


def _locked_env(
    loaded: LoadedSpec,
    given: Request,
    machine: Machine | None,
    old: Sequence[LockedStack],
    log: Log,
    conda_exe: str | None,
) -> _LockedEnv:
    """Solve the stacks of one env, and keep what still fits of its `old` ones."""
    room, earlier = None, [replace(each, env=None) for each in old if each.env == loaded.env or not each.env]
    if loaded.pcs:
        request = merged(loaded.spec.request, with_spec(given, loaded))
        room, plans = _for_room(request, loaded.pcs)
    else:
        chosen, request = plan_from_spec(loaded, given, machine or detect())
        plans = [chosen]
    for plan in plans:
        check_variables(plan.stack.variables, plan.stack.platform)
    tools = cache(partial(package_tools, log, conda_exe, request.channels, None, request.pip_settings))
    unsolved = (plan.stack for plan in plans if room and not _as_locked(plan, earlier, request))
    if lack := next(filter(None, (lack_of(stack, request, ToolSolver(*tools())) for stack in unsolved)), None):
        log.say(f"{lack.message} Choosing the room's stacks without it.")
        request = for_usual_build(request)
        room, plans = _for_room(request, loaded.pcs)
        room = replace(room, findings=(*room.findings, lack))
    solved = _solved(plans, earlier, log, tools, request, movable=room is None)
    findings = room.findings if room else solved[0].plan.findings
    if request.pip_settings:
        message = "The lock names no hosts, so each PC that installs or bundles it must be told of the spec's index."
        fix = "Set PIP_EXTRA_INDEX_URL to its address, or PIP_FIND_LINKS to its folder. A bundle needs neither."
        findings += (Finding("own-index", "info", message, fixes=advice(fix)),)
    undated = all(plan.stack.as_of and not each.locked.stack.as_of for plan, each in zip(plans, solved, strict=True))
    return _LockedEnv(tuple(replace(each.locked, env=loaded.env) for each in solved), room, findings, undated)


def _for_room(request: Request, pcs: Sequence[Pc]) -> tuple[Fleet, list[Plan]]:
    room = choose_for_room(request, pcs, load_catalog())
    stacks = (with_constraints(stack, request.constraints) for stack in room.stacks)
    return room, [Plan(stack, Machine(stack.platform), changes=request.changes) for stack in stacks]


def _existing(file: Path, upgrade: bool) -> Lock | None:
    if not file.exists() or (file.is_file() and not file.stat().st_size):
        return None
    try:
        if file.is_file():
            return read_lock(file)
    except GpuenvError as error:
        if error.code == "newer-format":
            raise
        with file.open("rb") as stream:
            ours = b"# A gpuenv lock." in stream.read(40)
        if ours and upgrade:
            return None
        if ours:
            hint = "Restore it from a copy. To choose every package anew, add --upgrade."
            raise bad_input(error.code, error.message, hint) from None
    raise bad_input("file-exists", f"{file} exists, and isn't a gpuenv lock.", "Give another file after -o.")


def _digest(loaded: LoadedSpec, given: Request, machine: Machine | None) -> str:
    """The spec's digest, which with options is that of the spec as if it stated them."""
    if loaded.spec.envs:
        each = sorted(f"{part.env} {_digest(part, given, machine)}" for part in loaded.each(given))
        return hashlib.sha256("\n".join(each).encode()).hexdigest()
    if given == Request():
        return digest(loaded, machine)
    return digest(replace(loaded, spec=replace(loaded.spec, request=merged(loaded.spec.request, given))), machine)


def _solved(
    plans: Sequence[Plan],
    earlier: Sequence[LockedStack],
    log: Log,
    tools: Callable[[], tuple[Conda, Pip]],
    request: Request,
    movable: bool,
) -> list[Solved]:
    """Solve each plan, unless the earlier lock has its stack already."""
    done = []
    for plan in plans:
        if same := _as_locked(plan, earlier, request):
            done.append(Solved(plan, same))
            continue
        title = f"{describe(plan.stack)}, for {plan.stack.platform}"
        log.say(f"Choosing the packages of {title}")
        solver = ToolSolver(*tools(), earlier=earlier)
        try:
            done.append(search(plan, request, solver, log.say, movable))
        except GpuenvError as error:
            raise GpuenvError(error.code, f"{title}:\n{error.message}", error.hint, error.status) from None
    return done


def _as_locked(plan: Plan, earlier: Sequence[LockedStack], request: Request) -> LockedStack | None:
    """The earlier lock's files for the plan, if they were chosen for the same stack."""
    # A lock doesn't say which index a package came from, so with the spec's own it is chosen again.
    if not earlier or request.pip_settings or request.hashes:
        return None
    old, stack = nearest(earlier, plan.stack), plan.stack
    if old.stack.as_of is None and request.as_of is None:  # the gpuenv that wrote it chose no dates
        stack = replace(stack, as_of=None)
    if replace(old.stack, variables=stack.variables) != stack:
        return None
    return replace(old, stack=stack, changes=(*plan.changes, *(each for each in old.changes if not each.asked)))
