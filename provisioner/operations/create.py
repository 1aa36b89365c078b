"""Create an env, from a request or from a lock."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from provisioner import catalog
from provisioner.decide.choose import sized
from provisioner.decide.request import Request
from provisioner.model import Env, Lock, LockedStack, Machine, Plan, Variables
from provisioner.operations.envs import absolute
from provisioner.operations.plan import plan
from provisioner.operations.settle import Created, Options, settle, this_machine
from provisioner.system.log import Log

if TYPE_CHECKING:
    from provisioner.system.conda import Conda
    from provisioner.system.pip import Pip

__all__ = ["Created", "Options", "create", "create_from_lock"]


def create(request: Request, machine: Machine | None = None, options: Options | None = None) -> Created:
    """Build the env for `machine`, by default this one. A failed verification keeps it, and is in the result."""
    options = options or Options()
    here = this_machine(request, machine)
    return create_planned(plan(request, machine or here), request, here, options)


def create_planned(chosen: Plan, request: Request, here: Machine, options: Options) -> Created:
    return settle(
        chosen, here, options, lambda env, log: _build(env, log, chosen, None, request, options), forced=request.force
    )


def create_from_lock(
    path: str | Path, request: Request | None = None, machine: Machine | None = None, options: Options | None = None
) -> Created:
    """Install this machine's stack from a lock, with no solve.

    Of the request, only `cpu`, `force`, `require_gpu` and the addresses in `channels` count.
    """
    from provisioner.operations.locks import read_lock

    request, lock = request or Request(), read_lock(path)
    here = this_machine(request, machine)
    locked, chosen = plan_from_lock(lock, machine or here, request)
    named = named_after(lock, options or Options())
    return settle(
        chosen,
        here,
        named,
        lambda env, log: _build(env, log, chosen, locked, request, named),
        locked,
        str(absolute(path)),
        forced=request.force,
    )


def plan_from_lock(lock: Lock, machine: Machine, request: Request) -> tuple[LockedStack, Plan]:
    from provisioner.decide.pick import pick

    locked, findings = pick(lock, machine, catalog.load(), request)
    return locked, sized(
        Plan(locked.stack, machine, findings, ("It is the lock's stack for this machine.",)), catalog.load()
    )


def named_after(lock: Lock, options: Options) -> Options:
    return replace(options, name=lock.name) if options.name is None and options.prefix is None else options


def tools(
    log: Log, conda_exe: str | None, channels: tuple[str, ...], prefix: Path | None = None, pip_settings: Variables = ()
) -> tuple[Conda, Pip]:
    from provisioner.system import findconda
    from provisioner.system.conda import Conda
    from provisioner.system.pip import Pip

    conda = Conda(findconda.find(log, conda_exe, prefix), log, channels)
    return conda, Pip(log, conda.settings.network, pip_settings)


def _build(env: Env, log: Log, chosen: Plan, locked: LockedStack | None, request: Request, options: Options) -> None:
    from provisioner.operations import install
    from provisioner.operations.solve import solve
    from provisioner.operations.space import check_space

    conda, pip = tools(log, options.conda_exe, request.channels, Path(env.prefix), request.pip_settings)
    if locked is None:
        log.say("Choosing the packages")
        locked = solve(chosen.stack, conda, pip)
    check_space(locked, Path(env.prefix), chosen.disk_mb, pip)
    cached = install.fetch(locked, conda, pip)
    install.install(env, locked, conda, pip, cached=cached, channels=request.channels)
