"""Create an env, from a request or from a lock."""

from __future__ import annotations

from dataclasses import replace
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
from provisioner.building.prepare import (
    DryRun,
    create_planned,
    dry_run_of,
    fetch_parts,
    plan_from_lock,
    solve_planned,
    with_name_of_lock,
)
from provisioner.decide.request import Request
from provisioner.decide.several_envs import SeveralEnvs, part_of_lock
from provisioner.errors import bad_input
from provisioner.machine.detect import detect
from provisioner.model import Machine
from provisioner.operations.plan import plan
from provisioner.system.files import absolute

__all__ = ["Created", "DryRun", "Options", "SeveralEnvs", "create", "create_from_lock", "dry_run"]


def create(request: Request, machine: Machine | None = None, options: Options | None = None) -> Created:
    """Build the env for `machine`, by default this one. If verification fails, the result says so and the env stays."""
    options = options or Options()
    request = with_build_options(request, options)
    here = machine_to_build_on(request, machine)
    return create_planned(plan(request, machine or here), request, here, options)


def create_from_lock(
    path: str | Path,
    request: Request | None = None,
    machine: Machine | None = None,
    options: Options | None = None,
    env: str | None = None,
) -> Created:
    """Install this machine's stack from a lock, with no solve. Of several envs, it takes the one with the key `env`.

    Of the request, only `cpu`, `force`, `require_gpu` and the addresses in `channels` count.
    """
    from provisioner.packages.lockfile import read_lock

    request, lock = request or Request(), part_of_lock(read_lock(path), env, str(path))
    here = machine_to_build_on(request, machine)
    locked, chosen = plan_from_lock(lock, machine or here, request)
    named = with_name_of_lock(lock, options or Options())
    prepare = partial(fetch_parts, chosen, locked, request, named, env_folder(named.name, named.prefix, chosen.stack))
    return ensure_env(chosen, here, named, prepare, locked, str(absolute(path)), forced=request.force)


def dry_run(
    request: Request | None = None,
    machine: Machine | None = None,
    options: Options | None = None,
    *,
    spec: str | Path | None = None,
    lock: str | Path | None = None,
    bundle: str | Path | None = None,
    env: str | None = None,
) -> DryRun:
    """Choose every package of a new env for `machine`, which may have another system than this one. Builds nothing.

    With a `spec`, which may be a project, the request adds to it. A `lock` or a `bundle` needs no network.
    `env` picks one of the file's envs.
    """
    if [spec, lock, bundle].count(None) < 2:
        raise bad_input("conflicting-options", "Only one of a spec, a lock and a bundle can be given.", "Give one.")
    options, machine = options or Options(), machine or detect()
    request = with_build_options(request or Request(), options)
    if spec is not None:
        from provisioner.operations.spec import plan_for_usual_build, plan_from_spec, read_env

        loaded = read_env(spec, request, env)
        usual = partial(plan_for_usual_build, loaded, request, machine)
        chosen, request = plan_from_spec(loaded, request, machine)
        if options.name is None and options.prefix is None:
            options = replace(options, name=loaded.spec.name)
        return solve_planned(chosen, request, options, not loaded.pcs, usual)
    if bundle is not None:
        from provisioner.bundles.archive import Bundle

        with Bundle(absolute(bundle)) as opened:
            content = opened.lock
    elif lock is not None:
        from provisioner.packages.lockfile import read_lock

        content = read_lock(lock)
    else:
        return solve_planned(plan(request, machine), request, options)
    content = part_of_lock(content, env, str(lock or bundle))
    locked, chosen = plan_from_lock(content, machine, request)
    return dry_run_of(
        chosen if bundle is None else replace(chosen, download_mb=0), locked, with_name_of_lock(content, options)
    )
