"""Rebuilds an env from its own lock."""

from __future__ import annotations

import contextlib
from dataclasses import replace
from functools import partial
from pathlib import Path

from provisioner.activation.card_guard import was_forced
from provisioner.building import install
from provisioner.building.carryover import Carryover, solve_with, tools_for_rebuild
from provisioner.building.disk_space import check_space
from provisioner.building.ensure import Options, ensure_env
from provisioner.building.from_bundle import check_bundle, check_rest_is_cached, tools_from, unpack_from
from provisioner.bundles.archive import Bundle, is_bundle
from provisioner.catalog.load import load_catalog
from provisioner.decide.choose import with_size_estimate
from provisioner.decide.commands import rebuild_fix
from provisioner.decide.request import Request
from provisioner.decide.request_edits import asked_names
from provisioner.envs import package_settings
from provisioner.envs.drift import versions_in
from provisioner.envs.env_lock import lock_of
from provisioner.errors import Exit, GpuenvError, bad_input
from provisioner.machine.detect import detect
from provisioner.model import Env, Finding, LockedStack, Plan, faults
from provisioner.packages.conda import package_cache
from provisioner.system import files, yaml_file
from provisioner.system.files import absolute
from provisioner.system.log import Log


def restore(env: Env, options: Options | None = None) -> tuple[Finding, ...]:
    """Put back the files of the env's lock. The findings say what became of the user's packages and files.

    The files come from the env's bundle, if it has one, or else from the cache and the network. Of the options, only
    `fresh`, `bundle`, `conda_exe`, `progress` and `detail` count. If the rebuild fails, or makes the env worse, the
    env stays as it was.
    """
    lock = None if env.adopted else lock_of(env)
    if lock is None:
        raise bad_input("no-lock", f"{env.name} has no lock to be rebuilt from.", str(rebuild_fix(env, fresh=True)))
    locked, here = lock.stacks[0], detect()
    options = replace(options or Options(), name=None, prefix=env.prefix, replace=True, verify="libraries")
    chosen = with_size_estimate(Plan(locked.stack, here), load_catalog())
    with contextlib.ExitStack() as opened:
        bundle = _bundle(env, locked, options, opened)
        prepare = partial(_prepare, env, locked, chosen.disk_mb, options, bundle)
        chosen = replace(chosen, download_mb=0) if bundle else chosen
        done = ensure_env(
            chosen,
            here,
            options,
            prepare,
            locked,
            env.source,
            forced=was_forced(env),
            request=env.request,
            repairing=True,
        )
    if done.put_back and done.verification:
        causes = faults(done.verification.findings)
        message = "\n".join((done.findings[0].message, *(cause.message for cause in causes)))
        hint = done.findings[0].fix or str(rebuild_fix(env))
        raise GpuenvError(done.findings[0].code, message, hint, Exit.FAULT, causes)
    return done.findings


def _bundle(env: Env, locked: LockedStack, options: Options, opened: contextlib.ExitStack) -> Bundle | None:
    """Open and check the bundle to repair from, if there is one.

    A fault in one that the user names is an error. The env's own may have been moved or replaced since, and is then
    skipped.
    """
    if options.bundle is None and not (env.source and is_bundle(Path(env.source))):
        return None
    try:
        bundle = opened.enter_context(Bundle(absolute(options.bundle or env.source or "")))
        if not any(set(locked.conda) <= set(s.conda) and set(locked.pip) <= set(s.pip) for s in bundle.lock.stacks):
            hint = "Give the bundle that it was installed from. To move on to this one, use `create --update`."
            raise bad_input("other-bundle", f"{bundle.path} doesn't hold the packages of {env.name}.", hint)
        check_rest_is_cached(bundle, locked, Path(env.prefix), "A repair needs the others too.")
        check_bundle(bundle, options.progress)
    except GpuenvError as error:
        if options.bundle is not None:
            raise
        options.progress(f"{error.message} Using the cache and the network instead.")
        return None
    return bundle


def _prepare(
    env: Env, locked: LockedStack, disk_mb: int, options: Options, bundle: Bundle | None, log: Log, kept: Carryover
) -> install.Parts:
    """Fetch the lock's packages for a repair, reading every cached file for damage."""
    prefix = Path(env.prefix)
    request = Request(
        channels=_addresses(env), pip_settings=() if options.fresh else package_settings.pip_settings(env)
    )
    # Packages that were added since the lock was written have to be chosen anew, as has a lock without earlier ones.
    unasked = set(env.added) - asked_names(env.stack)
    to_solve = not env.source and (set(kept.names) != unasked or _lacks_needs(kept, locked))
    if bundle and not to_solve:
        conda, pip = tools_from(bundle, prefix, env.stack, log, options.conda_exe)
    else:
        conda, pip = tools_for_rebuild(log, kept, env.stack, request, options.conda_exe, prefix)
    if to_solve:
        log.say("Choosing the packages")
        locked = solve_with(kept, env.stack, conda, pip, locked)
    log.say("Checking the cached packages")
    package_cache.invalidate_damaged(locked.conda)
    if bundle and not to_solve:
        parts = unpack_from(bundle, prefix, locked, conda, pip)
        return replace(parts, channels=request.channels, thorough=True)
    check_space(locked, prefix, disk_mb, pip)
    try:
        return install.Parts(locked, conda, pip, install.fetch(locked, conda, pip), request.channels, thorough=True)
    except GpuenvError as error:
        error.hint += "\nWith no network, add --bundle FILE." if env.source and error.code == "network" else ""
        raise


def _lacks_needs(kept: Carryover, locked: LockedStack) -> bool:
    """Whether the lock lacks a package that a registered host needs, or has another version of an added one."""
    versions = versions_in(locked)
    return not kept.packages.versions.items() <= versions.items() or any(n not in versions for _, n in kept.for_hosts)


def _addresses(env: Env) -> tuple[str, ...]:
    """The channels as `create` was given them, from the environment.yml. A lock has only their names."""
    with contextlib.suppress(GpuenvError, LookupError, TypeError):
        file = install.environment_file(env)
        channels = yaml_file.typed(yaml_file.load(files.read_text(file), str(file), "bad-spec"))["channels"]
        return tuple(map(str, channels))
    return ()
