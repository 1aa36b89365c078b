"""Create an env, from a request or from a lock."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from provisioner.building.carryover import tools_for_rebuild
from provisioner.building.ensure import Created, Options, ensure_env, env_folder, machine_to_build_on
from provisioner.catalog.load import load_catalog
from provisioner.decide.choose import with_size_estimate
from provisioner.decide.commands import shell_join
from provisioner.decide.request import Request
from provisioner.envs import prefixes
from provisioner.errors import GpuenvError
from provisioner.model import Finding, Lock, LockedStack, Machine, Plan
from provisioner.operations.plan import plan
from provisioner.system.files import absolute
from provisioner.system.log import Log

if TYPE_CHECKING:
    from provisioner.building.carryover import Carryover
    from provisioner.building.install import Parts

__all__ = ["Created", "Options", "create", "create_from_lock"]


def create(request: Request, machine: Machine | None = None, options: Options | None = None) -> Created:
    """Build the env for `machine`, by default this one. A failed verification keeps it, and is in the result."""
    options = options or Options()
    here = machine_to_build_on(request, machine)
    return create_planned(plan(request, machine or here), request, here, options)


def create_planned(chosen: Plan, request: Request, here: Machine, options: Options) -> Created:
    target = env_folder(options.name, options.prefix, chosen.stack)
    chosen = _for_registered_hosts(chosen, request, target, options)
    prepare = partial(_prepare, chosen, None, request, options, target)
    return ensure_env(chosen, here, replace(options, name=None, prefix=target), prepare, forced=request.force)


def _for_registered_hosts(chosen: Plan, request: Request, target: Path, options: Options) -> Plan:
    """The plan with the old env's profiles, for those of its hosts that are still registered."""
    prefixes.mend(target)
    old = prefixes.read(target)
    if old is None or not (dropped := set(old.stack.profiles) - set(chosen.stack.profiles)):
        return chosen
    from provisioner.hosts.registrations import hosts_of

    for profile in sorted(dropped):
        if (host := profile.partition("-")[0]) in hosts_of(old.prefix):
            wanted = replace(request, tensorflow=chosen.stack.tensorflow, profiles=(*chosen.stack.profiles, profile))
            try:
                again = plan(wanted, chosen.machine)
            except GpuenvError as error:
                message = f"{old.name} is registered with {host}, which the new env doesn't serve.\n{error.message}"
                command = shell_join(old.stack.platform, "gpuenv", "unregister", old.prefix, host)
                undo = f"undo the registration:  {command}"
                if options.fresh or not (options.replace or options.update):
                    warning = Finding("host-needs", "warning", message, fix=f"Register another env, or {undo}")
                    chosen = replace(chosen, findings=(*chosen.findings, warning))
                    continue
                hint = f"Choose another --name, add --fresh, or {undo}"
                raise GpuenvError(error.code, message, hint, error.status, error.findings) from None
            reason = f"The env is registered with {host}, so it keeps --for {profile}."
            findings = tuple(dict.fromkeys((*chosen.findings, *again.findings)))
            chosen = replace(again, findings=findings, reasons=(*chosen.reasons, reason))
    return chosen


def create_from_lock(
    path: str | Path, request: Request | None = None, machine: Machine | None = None, options: Options | None = None
) -> Created:
    """Install this machine's stack from a lock, with no solve.

    Of the request, only `cpu`, `force`, `require_gpu` and the addresses in `channels` count.
    """
    from provisioner.packages.lockfile import read_lock

    request, lock = request or Request(), read_lock(path)
    here = machine_to_build_on(request, machine)
    locked, chosen = plan_from_lock(lock, machine or here, request)
    named = named_after(lock, options or Options())
    prepare = partial(_prepare, chosen, locked, request, named, env_folder(named.name, named.prefix, chosen.stack))
    return ensure_env(chosen, here, named, prepare, locked, str(absolute(path)), forced=request.force)


def plan_from_lock(lock: Lock, machine: Machine, request: Request) -> tuple[LockedStack, Plan]:
    from provisioner.decide.from_lock import choose_from_lock

    locked, findings = choose_from_lock(lock, machine, load_catalog(), request)
    return locked, with_size_estimate(
        Plan(locked.stack, machine, findings, ("It is the lock's stack for this machine.",)), load_catalog()
    )


def named_after(lock: Lock, options: Options) -> Options:
    return replace(options, name=lock.name) if options.name is None and options.prefix is None else options


def _prepare(
    chosen: Plan,
    locked: LockedStack | None,
    request: Request,
    options: Options,
    prefix: Path,
    log: Log,
    kept: Carryover,
) -> Parts:
    from provisioner.building import install
    from provisioner.building.carryover import solve_with
    from provisioner.building.disk_space import check_space

    conda, pip = tools_for_rebuild(log, kept, chosen.stack, request, options.conda_exe, prefix)
    if locked is None:
        log.say("Choosing the packages")
        locked = solve_with(kept, chosen.stack, conda, pip)
    check_space(locked, prefix, chosen.disk_mb, pip)
    return install.Parts(locked, conda, pip, install.fetch(locked, conda, pip), request.channels)
