"""Create an env, from a request or from a lock."""

from __future__ import annotations

from functools import partial
from pathlib import Path

from provisioner.building.ensure import (
    Created,
    Options,
    ensure_env,
    env_folder,
    machine_to_build_on,
    with_build_options,
)
from provisioner.building.prepare import create_planned, fetch_parts, plan_from_lock, with_name_of_lock
from provisioner.decide.request import Request
from provisioner.model import Machine
from provisioner.operations.plan import plan
from provisioner.system.files import absolute

__all__ = ["Created", "Options", "create", "create_from_lock"]


def create(request: Request, machine: Machine | None = None, options: Options | None = None) -> Created:
    """Build the env for `machine`, by default this one. If verification fails, the result says so and the env stays."""
    options = options or Options()
    request = with_build_options(request, options)
    here = machine_to_build_on(request, machine)
    return create_planned(plan(request, machine or here), request, here, options)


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
    named = with_name_of_lock(lock, options or Options())
    prepare = partial(fetch_parts, chosen, locked, request, named, env_folder(named.name, named.prefix, chosen.stack))
    return ensure_env(chosen, here, named, prepare, locked, str(absolute(path)), forced=request.force)
