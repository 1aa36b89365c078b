"""Recognises what an earlier solve made of the same request, so that it isn't solved again."""

from __future__ import annotations

import contextlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from provisioner.building.lacking_build import may_be_lacking
from provisioner.building.replanning import moved_plan, moves
from provisioner.decide.choose import default_name
from provisioner.envs import prefixes
from provisioner.envs.stored_request import for_the_record
from provisioner.errors import GpuenvError
from provisioner.model import Change, Env, Plan, Request, Stack
from provisioner.system.folders import envs_folder


def solve_may_differ(first: Stack, request: Request) -> bool:
    """Whether a solve could change the request's first choice, or have changes to report."""
    return may_be_lacking(first, request) or bool(
        request.pip or request.conda or request.sources or request.constraints or request.project or request.as_of
    )


def as_built(first: Plan, request: Request, env: Env | None) -> Plan | None:
    """The plan that `env` was built to, if that is what a solve made of this request and this first choice."""
    if env is None or not env.ready or env.adopted or env.source:
        return None
    old, new = env.stack, first.stack
    if old != new and env.request and _meaning(env.request) != _meaning(for_the_record(request, Path(env.prefix))):
        return None
    if old.as_of is None and request.as_of is None:  # the gpuenv that built it chose no dates
        new = replace(new, as_of=None)
    changes = _changes_of(env) if solve_may_differ(new, request) else ()
    if replace(old, caps=new.caps) == new:
        return replace(first, stack=new, changes=changes or first.changes)
    if env.request is None or not _came_from(new, old, changes):
        return None
    if not any(moves(new, old, "")):
        return replace(first, stack=replace(old, caps=new.caps), changes=changes)

    with contextlib.suppress(GpuenvError):  # the machine no longer suits it
        return replace(moved_plan(first, request, old, changes), stack=old)
    return None


def built_unnamed(first: Plan, request: Request) -> Path | None:
    """Find the env that this request was given under a default name, which a solve may have changed."""
    for prefix in sorted(
        envs_folder().glob(f"{first.stack.framework.short}-*"),
        key=lambda each: (each.name != default_name(first.stack), each),
    ):
        with contextlib.suppress(GpuenvError, OSError):
            env = prefixes.read(prefix)
            unnamed = env and env.request and not (env.request.origin.name or env.request.origin.prefix)
            if (unnamed or prefix.name == default_name(first.stack)) and as_built(first, request, env):
                return prefix
    return None


def _came_from(first: Stack, solved: Stack, changes: Sequence[Change]) -> bool:
    """Whether the changes lead from the first choice to the solved stack. Both must be of the same request."""
    asked = {change.asked for change in changes}
    if moved := {move.asked for move in moves(first, solved, "")}:
        return first.platform == solved.platform and moved <= asked
    rest = replace(solved, conda=first.conda, pip=first.pip, caps=first.caps, sources=first.sources)
    return rest == first and {*first.conda, *first.pip} - {*solved.conda, *solved.pip} <= asked


def _meaning(request: Request) -> Request:
    """The request without what makes no difference to its env."""
    return replace(request, conda=tuple(sorted(request.conda)), pip=tuple(sorted(request.pip)), require_gpu=False)


def _changes_of(env: Env) -> tuple[Change, ...]:
    from provisioner.envs.env_lock import lock_of

    with contextlib.suppress(GpuenvError, OSError):
        if lock := lock_of(env):
            return lock.stacks[0].changes
    return ()
