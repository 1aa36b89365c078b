"""Rebuild an env from its own lock."""

from __future__ import annotations

import contextlib
from dataclasses import replace
from pathlib import Path

from provisioner import catalog
from provisioner.decide.choose import sized
from provisioner.decide.commands import rebuild, typed
from provisioner.decide.request import is_address
from provisioner.errors import GpuenvError, bad_input
from provisioner.formats import yamlfile
from provisioner.model import Env, Finding, LockedStack, Plan
from provisioner.operations import install, offline
from provisioner.operations.create import tools
from provisioner.operations.detect import detect
from provisioner.operations.envs import absolute
from provisioner.operations.locks import lock_of
from provisioner.operations.settle import Options, settle
from provisioner.operations.space import check_space
from provisioner.system import activate, additions, damage, files
from provisioner.system.archive import Bundle, is_bundle
from provisioner.system.drift import drift
from provisioner.system.log import Log


def restore(env: Env, options: Options | None = None) -> tuple[Finding, ...]:
    """Put back exactly the files of the env's lock. The findings name the user's packages that this took away.

    The files come from the env's bundle, if it has one, or else from the cache and the network.
    Of the options, only `bundle`, `conda_exe`, `progress` and `detail` count. If the rebuild fails, the env stays
    as it was.
    """
    lock = None if env.adopted else lock_of(env)
    if lock is None:
        raise bad_input("no-lock", f"{env.name} has no lock to be rebuilt from.", rebuild(env))
    locked, here = lock.stacks[0], detect()
    options = replace(options or Options(), name=None, prefix=env.prefix, replace=True, verify="none")
    lost = tuple(_lost(env, locked))

    def build(new: Env, log: Log) -> None:
        for finding in lost:  # the log keeps the list, should gpuenv be killed before it can print it
            log.note("\n".join((finding.message, *finding.evidence, finding.fix)))
        own = additions.settings(env)
        _rebuild(new, locked, chosen.disk_mb, _addresses(env), options.conda_exe, log, bundle)
        for file, content in own.items():
            files.write(file, content)

    chosen = sized(Plan(locked.stack, here), catalog.load())
    with contextlib.ExitStack() as opened:
        bundle = _bundle(env, locked, options, opened)
        chosen = replace(chosen, download_mb=0) if bundle else chosen
        settle(chosen, here, options, build, locked, env.source, forced=env.forced)
    return lost


def _bundle(env: Env, locked: LockedStack, options: Options, opened: contextlib.ExitStack) -> Bundle | None:
    """A bundle that the user names must serve. The env's own may have been moved or replaced since."""
    if options.bundle is None and not (env.source and is_bundle(Path(env.source))):
        return None
    try:
        bundle = opened.enter_context(Bundle(absolute(options.bundle or env.source or "")))
        if not any(set(locked.conda) <= set(s.conda) and set(locked.pip) <= set(s.pip) for s in bundle.lock.stacks):
            hint = "Give the bundle that it was installed from. To move on to this one, use `create --update`."
            raise bad_input("other-bundle", f"{bundle.path} doesn't hold the packages of {env.name}.", hint)
        offline.check(bundle, options.progress)
    except GpuenvError as error:
        if options.bundle is not None:
            raise
        options.progress(f"{error.message} Using the cache and the network instead.")
        return None
    return bundle


def _rebuild(
    env: Env,
    locked: LockedStack,
    disk_mb: int,
    channels: tuple[str, ...],
    conda_exe: str | None,
    log: Log,
    bundle: Bundle | None,
) -> None:
    if bundle:
        conda, pip = offline.tools_from(bundle, env, log, conda_exe)
    else:
        conda, pip = tools(log, conda_exe, channels, Path(env.prefix))
    log.say("Checking the cached packages")
    damage.distrust_cached(locked.conda)
    if site := activate.activation_of(env).site_packages:
        pip.forget(tuple(damage.damaged_wheels(Path(env.prefix, site))))
    if bundle:
        return offline.install_from(bundle, env, locked, conda, pip, channels)
    check_space(locked, Path(env.prefix), disk_mb, pip)
    try:
        cached = install.fetch(locked, conda, pip)
    except GpuenvError as error:
        error.hint += "\nWith no network, add --bundle FILE." if env.source and error.code == "network" else ""
        raise
    install.install(env, locked, conda, pip, cached=cached, channels=channels)


def _addresses(env: Env) -> tuple[str, ...]:
    """A lock has only the channels' names. The environment.yml has the addresses that `create` was given."""
    with contextlib.suppress(GpuenvError, LookupError, TypeError):
        file = install.environment_file(env)
        channels = yamlfile.typed(yamlfile.load(files.read_text(file), str(file), "bad-spec"))["channels"]
        return tuple(channel for channel in channels if is_address(channel))
    return ()


def _lost(env: Env, locked: LockedStack) -> list[Finding]:
    platform, changes = env.stack.platform, drift(env, locked)
    conda, pip = additions.packages(env, locked)
    commands = [typed(platform, "conda", "install", "-p", env.prefix, *conda)] if conda else []
    if pip:
        commands.append(typed(platform, "gpuenv", "run", env.prefix, "--", "python", "-m", "pip", "install", *pip))
    found = []
    if changes.added or commands:
        fix = "" if env.source else "\n".join(f"To put them back:  {command}" for command in commands)
        message = "The rebuild took out the packages that had been added to the env."
        found.append(Finding("packages-removed", "warning", message, changes.added, fix))
    if changes.changed:
        message = "The rebuild put these packages back to the lock's versions."
        undone = tuple(line.replace(" is now ", " had become ") for line in changes.changed)
        found.append(Finding("packages-reset", "info", message, undone))
    return found
