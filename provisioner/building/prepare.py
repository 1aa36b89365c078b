"""Does what comes before a build: makes the plan's last changes, and fetches its packages."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from provisioner.building.carryover import Carryover, solve_with, tools_for_rebuild
from provisioner.building.ensure import Created, Options, ensure_env, env_folder
from provisioner.catalog.load import load_catalog
from provisioner.decide.choose import choose, with_size_estimate
from provisioner.decide.request import Request
from provisioner.envs import prefixes
from provisioner.envs.stored_request import for_the_record
from provisioner.errors import GpuenvError
from provisioner.model import Finding, Lock, LockedStack, Machine, Plan, advice
from provisioner.quoting import shell_join
from provisioner.system.log import Log

if TYPE_CHECKING:
    from provisioner.building.install import Parts


def keep_registered_hosts(chosen: Plan, request: Request, target: Path, options: Options) -> Plan:
    """The plan with the old env's profiles, for those of its hosts that are still registered."""
    prefixes.recover_if_interrupted(target)
    old = prefixes.read(target)
    if old is None or not (dropped := set(old.stack.profiles) - set(chosen.stack.profiles)):
        return chosen
    from provisioner.hosts.registrations import hosts_of

    for profile in sorted(dropped):
        if (host := profile.partition("-")[0]) in hosts_of(old.prefix):
            wanted = replace(request, tensorflow=chosen.stack.tensorflow, profiles=(*chosen.stack.profiles, profile))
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
    return locked, with_size_estimate(
        Plan(locked.stack, machine, findings, ("It is the lock's stack for this machine.",)), load_catalog()
    )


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
    from provisioner.building import install
    from provisioner.building.disk_space import check_space

    conda, pip = tools_for_rebuild(log, kept, chosen.stack, request, options.conda_exe, prefix)
    if locked is None:
        log.say("Choosing the packages")
        locked = solve_with(kept, chosen.stack, conda, pip)
    check_space(locked, prefix, chosen.disk_mb, pip)
    return install.Parts(locked, conda, pip, install.fetch(locked, conda, pip), request.channels)


def create_planned(chosen: Plan, request: Request, here: Machine, options: Options) -> Created:
    """Build the env of a plan that has no lock, unless it is there already."""
    target = env_folder(options.name, options.prefix, chosen.stack)
    chosen = keep_registered_hosts(chosen, request, target, options)
    prepare = partial(fetch_parts, chosen, None, request, options, target)
    return ensure_env(
        chosen,
        here,
        replace(options, name=None, prefix=target),
        prepare,
        forced=request.force,
        request=for_the_record(request, target),
    )
