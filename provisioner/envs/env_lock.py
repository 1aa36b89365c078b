"""Reads the lock that an env holds, and checks a fresh env for signs that its lock was cut short."""

from __future__ import annotations

import contextlib
from collections import defaultdict
from pathlib import Path

from provisioner.decide.request import canonical_name, package_name
from provisioner.model import HOME_FOLDER, Env, Lock, LockedStack
from provisioner.packages import inventory, lockfile


def lock_file(env: Env) -> Path:
    return Path(env.prefix, HOME_FOLDER, "lock.yml")


def lock_of(env: Env) -> Lock | None:
    """The lock with the one stack that the env was built from; None for an adopted env."""
    return lockfile.read_lock(lock_file(env)) if lock_file(env).exists() else None


def check_whole(env: Env, locked: LockedStack) -> None:
    """Refuse a freshly installed env whose packages need one that was cut off the end of its lock.

    This is the only sign of most cuts in a lock that has no count.
    """
    from importlib.metadata import distributions

    from packaging.requirements import InvalidRequirement, Requirement

    if not env.source:
        return
    sites = [str(Path(env.prefix, site)) for site in inventory.site_folders(Path(env.prefix))]
    installed = {canonical_name(each.name or ""): each for each in distributions(path=sites)}
    extras: dict[str, set[str]] = defaultdict(set)
    for line in locked.stack.pip:
        with contextlib.suppress(InvalidRequirement):
            extras[package_name(line)] |= Requirement(line).extras
    for name in (canonical_name(wheel.name) for wheel in locked.pip):
        needs = (installed[name].requires or ()) if name in installed else ()
        if lost := [need for need in lockfile.cut_off(locked, needs, extras[name]) if need not in installed]:
            raise lockfile.damaged(env.source, f"its packages end before {', '.join(lost)}, which {name} needs")
