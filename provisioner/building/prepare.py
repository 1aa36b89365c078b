"""Does what comes before a build: finds the plan that solves, and fetches its packages."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from provisioner.building.carryover import Carryover, carryover, tools_for_rebuild
from provisioner.building.earlier import as_built, built_unnamed, solve_may_differ
from provisioner.building.ensure import Created, Options, check_options, ensure_env, env_folder, env_place, must_build
from provisioner.building.lacking_build import may_be_lacking
from provisioner.catalog.load import load_catalog
from provisioner.decide.choose import choose, default_name, later_choices, with_size_estimate
from provisioner.decide.commands import with_release_of
from provisioner.decide.request import Request
from provisioner.decide.variables import check_variables
from provisioner.envs import prefixes
from provisioner.envs.stored_request import for_the_record
from provisioner.errors import GpuenvError
from provisioner.model import Env, Finding, Lock, LockedStack, Machine, Plan, advice
from provisioner.quoting import shell_join
from provisioner.system.log import Log

if TYPE_CHECKING:
    from provisioner.building.attempts import Solved
    from provisioner.building.install import Parts
    from provisioner.building.solver import ToolSolver

Usual = Callable[[], Plan] | None  # makes the plan to go on with, should the channels lack the first one's build


@dataclass(frozen=True)
class DryRun:
    """What `create` would build: the plan as the solve left it, every package, and the env's folder."""

    plan: Plan
    locked: LockedStack
    prefix: Path


def keep_registered_hosts(chosen: Plan, request: Request, target: Path, options: Options) -> Plan:
    """The plan with the old env's profiles, for those of its hosts that are still registered."""
    prefixes.recover_if_interrupted(target)
    old = prefixes.read(target)
    if old is None or not (dropped := set(old.stack.profiles) - set(chosen.stack.profiles)):
        return chosen
    from provisioner.hosts.registrations import hosts_of

    for profile in sorted(dropped):
        if (host := profile.partition("-")[0]) in hosts_of(old.prefix):
            wanted = replace(with_release_of(chosen.stack, request), profiles=(*chosen.stack.profiles, profile))
            try:
                again = choose(wanted, chosen.machine, load_catalog())
            except GpuenvError as error:
                message = f"{old.name} is registered with {host}, which couldn't use the new env.\n{error.message}"
                command = shell_join(old.stack.platform, "gpuenv", "unregister", old.prefix, host)
                undo = f"undo the registration:  {command}"
                if options.fresh or not (options.replace or options.update):
                    warning = Finding(
                        "host-needs", "warning", message, fixes=advice(f"Register another env, or {undo}")
                    )
                    chosen = replace(chosen, findings=(*chosen.findings, warning))
                    continue
                hint = f"Choose another --name, add --fresh, or {undo}"
                raise GpuenvError(error.code, message, hint, error.status, error.findings) from None
            reason = f"The env is registered with {host}, so it keeps --for {profile}."
            findings = tuple(dict.fromkeys((*chosen.findings, *again.findings)))
            chosen = replace(again, findings=findings, reasons=(*chosen.reasons, reason))
    return chosen


def plan_from_lock(lock: Lock, machine: Machine, request: Request) -> tuple[LockedStack, Plan]:
    """Choose the lock's stack for this machine, and make a plan of it."""
    from provisioner.decide.from_lock import choose_from_lock

    locked, findings = choose_from_lock(lock, machine, load_catalog(), request)
    chosen = Plan(
        locked.stack, machine, findings, ("It is the lock's stack for this machine.",), changes=locked.changes
    )
    return locked, with_size_estimate(chosen, load_catalog())


def with_name_of_lock(lock: Lock, options: Options) -> Options:
    """The options with the lock's name for the env, unless they give a name or a prefix."""
    return replace(options, name=lock.name) if options.name is None and options.prefix is None else options


def fetch_parts(
    chosen: Plan,
    locked: LockedStack | None,
    request: Request,
    options: Options,
    prefix: Path,
    log: Log,
    kept: Carryover,
) -> Parts:
    """Solve the plan unless it is locked, check the disk's room, and download the packages."""
    solver = _solver(chosen, request, options, prefix, kept, log)
    if locked is None:
        from provisioner.building.search import solve_as_planned

        log.say("Choosing the packages")
        locked = solve_as_planned(chosen, request, solver)
    return _fetch(chosen, locked, request, prefix, solver)


def create_planned(
    first: Plan, request: Request, here: Machine, options: Options, movable: bool = True, usual: Usual = None
) -> Created:
    """Build the env of a plan that has no lock, unless it is there already.

    If the solve could end at another stack, it comes first, since the env's default name depends on it. Unless
    `movable`, TensorFlow and Python stay as planned. `usual` is as in `search`.
    """
    check_options(options)
    check_variables(first.stack.variables, here.platform)
    # Another gpuenv may be building this very env, which would spare the solve.
    prefixes.wait_for_others(env_place(options.name, options.prefix, first.stack), options.progress)
    target = _place(first, request, options, movable)
    log = Log(target.name if target else "create", options.progress, options.detail)
    solver, solved = None, None
    if target is None:
        solver = _solver(first, request, options, None, Carryover(), log)
        solved = _search(first, request, solver, movable, usual)
        target = env_folder(None, None, solved.plan.stack)
    start = solved.plan if solved else first
    chosen = keep_registered_hosts(start, request, target, options)
    if chosen.stack != start.stack:
        solved, movable = None, False  # the hosts' needs were judged for this release
    stored, old = for_the_record(request, target), prefixes.read(target)
    wanted = Env(str(target), chosen.stack, here, request=stored)
    if solved is None and not options.replace and (built := as_built(chosen, request, old)):
        chosen = built
    elif solved is None and solve_may_differ(chosen.stack, request) and must_build(wanted, None, options):
        kept = carryover(None if old and prefixes.is_emptied(old) else old, wanted, options.fresh)
        solver = _solver(chosen, request, options, target, kept, log)
        solved = _search(chosen, request, solver, movable, usual)
        chosen = solved.plan
        if chosen.stack.profiles != wanted.stack.profiles:  # another build was planned, from the request alone
            chosen, solved = keep_registered_hosts(chosen, request, target, options), None

    def prepare(log: Log, kept: Carryover) -> Parts:
        if solved and solver and solver.kept == kept:
            return _fetch(chosen, solved.locked, request, target, solver)
        return fetch_parts(chosen, None, request, options, target, log, kept)

    placed = replace(options, name=None, prefix=target)
    return ensure_env(chosen, here, placed, prepare, forced=request.force, request=stored, log=log)


def solve_planned(first: Plan, request: Request, options: Options, movable: bool = True, usual: Usual = None) -> DryRun:
    """Solve a plan as `create_planned` would for a new env, and build nothing."""
    check_variables(first.stack.variables, first.stack.platform)
    env_place(options.name, options.prefix, first.stack)  # a bad name is refused before the solve
    log = Log("dry-run", options.progress, options.detail)
    solved = _search(first, request, _solver(first, request, options, None, Carryover(), log), movable, usual)
    return dry_run_of(solved.plan, solved.locked, options)


def dry_run_of(chosen: Plan, locked: LockedStack, options: Options) -> DryRun:
    return DryRun(chosen, locked, env_place(options.name, options.prefix, chosen.stack))


def _place(first: Plan, request: Request, options: Options, movable: bool) -> Path | None:
    """Where the env goes; None if that depends on which release solves."""
    may_lack = may_be_lacking(first.stack, request)
    unnamed = options.name is None and options.prefix is None
    if unnamed and (movable or may_lack) and solve_may_differ(first.stack, request):
        if not options.replace and (found := built_unnamed(first, request)):
            return env_folder(None, found, first.stack)
        later = later_choices(request, first.machine, load_catalog())
        if may_lack or any(default_name(plan.stack) != default_name(first.stack) for plan in later):
            return None
    return env_folder(options.name, options.prefix, first.stack)


def _solver(
    plan: Plan, request: Request, options: Options, prefix: Path | None, kept: Carryover, log: Log
) -> ToolSolver:
    from provisioner.building.solver import ToolSolver

    return ToolSolver(*tools_for_rebuild(log, kept, plan.stack, request, options.conda_exe, prefix), kept)


def _search(first: Plan, request: Request, solver: ToolSolver, movable: bool, usual: Usual) -> Solved:
    from provisioner.building.search import search

    solver.pip.log.say("Choosing the packages")
    return search(first, request, solver, solver.pip.log.say, movable, usual)


def _fetch(chosen: Plan, locked: LockedStack, request: Request, prefix: Path, solver: ToolSolver) -> Parts:
    """Check the disk's room and download, with the tools that solved: they know the sources' logins."""
    from provisioner.building import install
    from provisioner.building.disk_space import check_space

    conda, pip = solver.conda, solver.pip
    check_space(locked, prefix, chosen.disk_mb, pip)
    return install.Parts(locked, conda, pip, install.fetch(locked, conda, pip), request.channels)
