"""Gives an env its guard against cards that it can't use, unless it is exempt."""

from __future__ import annotations

from pathlib import Path

from provisioner import catalog
from provisioner.decide.guard import Guard, guard
from provisioner.model import Env
from provisioner.system.installed import installed


def guard_of(env: Env) -> Guard | None:
    return None if was_forced(env) else _guard(env)


def was_forced(env: Env) -> bool:
    """Whether the user chose the env for a refused card. Where the record doesn't say, its own machine tells.

    `adopt` warns of such a card and goes on, so for an adopted env the machine always tells.
    """
    if env.forced or (env.forced is not None and not env.adopted):
        return env.forced
    found = _guard(env)
    return bool(found and found.refuses(env.machine))


def _guard(env: Env) -> Guard | None:
    by_conda = env.adopted and "tensorflow" in installed(Path(env.prefix), env.stack.platform).conda
    return guard(env, catalog.load(), official=not by_conda)
