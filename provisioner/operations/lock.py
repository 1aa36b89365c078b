"""Solve a spec's stacks into a lock file."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from provisioner.catalog.load import load_catalog, tested_pins
from provisioner.decide.fleet import Fleet, choose_for_room
from provisioner.decide.reconcile import with_constraints
from provisioner.decide.request import Request, package_name
from provisioner.decide.variables import check_variables
from provisioner.errors import GpuenvError, bad_input
from provisioner.model import Finding, Lock, LockedStack, Machine, Stack, advice, describe
from provisioner.operations.detect import detect
from provisioner.operations.spec import plan_from_spec, read_spec
from provisioner.packages.lockfile import read_lock, write_lock
from provisioner.packages.tools import package_tools
from provisioner.project.spec_digest import digest
from provisioner.system.log import Log, Progress, silent

__all__ = ["Locked", "lock"]


@dataclass(frozen=True)
class Locked:
    lock: Lock
    file: Path
    changed: bool
    fleet: Fleet | None  # None if the spec lists no machines, or if the lock was up to date
    findings: tuple[Finding, ...]


def lock(
    spec_file: str | Path,
    output: str | Path,
    *,
    upgrade: bool = False,
    machine: Machine | None = None,
    conda_exe: str | None = None,
    progress: Progress = silent,
    detail: Progress = silent,
) -> Locked:
    """Choose every file for a spec, and write the lock. A spec with no machines is locked for `machine` or this one."""
    loaded, file = read_spec(spec_file), Path(os.path.realpath(os.path.expanduser(output)))
    if machine and loaded.pcs:
        hint = "Add that machine to the spec, and leave out --gpu, --driver, --platform and --machine."
        raise bad_input("conflicting-options", "The spec lists its machines already.", hint)
    old, spec_digest = _existing(file, upgrade), digest(loaded, machine)
    if old and old.spec == spec_digest and not upgrade:
        return Locked(old, file, False, None, ())

    room = choose_for_room(loaded.spec.request, loaded.pcs, load_catalog()) if loaded.pcs else None
    if room:
        request, findings = loaded.spec.request, room.findings
        stacks = tuple(with_constraints(stack, request.constraints) for stack in room.stacks)
    else:
        chosen, request = plan_from_spec(loaded, Request(), machine or detect())
        stacks, findings = (chosen.stack,), chosen.findings
    for stack in stacks:
        check_variables(stack.variables, stack.platform)
    log = Log("lock", progress, detail)
    earlier = old.stacks if old and not upgrade else ()
    solved = _solved(stacks, earlier, log, conda_exe, request)
    if request.pip_settings:
        message = "The lock names no hosts, so each PC that installs or bundles it must be told of the spec's index."
        fix = "Set PIP_EXTRA_INDEX_URL to its address, or PIP_FIND_LINKS to its folder. A bundle needs neither."
        findings += (Finding("own-index", "info", message, fixes=advice(fix)),)
    new = Lock(solved, loaded.spec.name, spec_digest, room.cpu_cards if room else ())
    return Locked(new, file, new != old and write_lock(file, new), room, findings)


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


def _solved(
    stacks: Sequence[Stack], earlier: Sequence[LockedStack], log: Log, conda_exe: str | None, request: Request
) -> tuple[LockedStack, ...]:
    from provisioner.packages.solve import solve

    tools = cache(lambda: package_tools(log, conda_exe, request.channels, None, request.pip_settings))
    done = []
    for stack in stacks:
        old = max(earlier, key=lambda each: _likeness(each.stack, stack), default=None)
        # A lock doesn't say which index a package came from, so with the spec's own it is chosen again.
        if old and replace(old.stack, variables=stack.variables) == stack and not request.pip_settings:
            done.append(replace(old, stack=stack))
            continue
        title = f"{describe(stack)}, for {stack.platform}"
        log.say(f"Choosing the packages of {title}")
        tested = {package_name(pin): pin.partition("==")[2] for pin in tested_pins(stack)}
        had = {package.name: package.version for package in old.pip} if old else {}
        preferred = tested | had if old and old.stack.tensorflow == stack.tensorflow else had | tested
        kept = old.conda if old and (old.stack.platform, old.stack.python) == (stack.platform, stack.python) else ()
        conda, pip = tools()
        try:
            done.append(solve(stack, conda, pip, preferred, kept))
        except GpuenvError as error:
            raise GpuenvError(error.code, f"{title}:\n{error.message}", error.hint, error.status) from None
    return tuple(done)


def _likeness(old: Stack, new: Stack) -> tuple[bool, ...]:
    return (
        old.tensorflow == new.tensorflow,
        old.platform == new.platform,
        old.cuda == new.cuda,
        old.python == new.python,
    )
