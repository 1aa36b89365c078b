"""Names a locked stack by its content, so that an env can be compared with a lock at a glance."""

from __future__ import annotations

import hashlib
import json
from dataclasses import dataclass

from provisioner.envs.env_lock import lock_of
from provisioner.errors import GpuenvError
from provisioner.model import Env, LockedStack


@dataclass(frozen=True)
class HeldLock:
    """Which lock an env has."""

    id: str
    source: str | None  # the lock or the bundle that it came from; None if gpuenv chose the packages on this PC


def fingerprint(locked: LockedStack) -> str:
    """A digest of what the stack puts in an env. Admins compare these between releases, so its recipe stays."""
    stack = locked.stack
    content = (
        [each.sha256 for each in locked.conda] + [each.sha256 for each in locked.pip],
        [each.address for each in stack.sources],
        stack.variables,
        stack.profiles,
        [stack.serves] if stack.serves else [],
    )
    return hashlib.sha256(json.dumps([sorted(part) for part in content]).encode()).hexdigest()


def lock_id(locked: LockedStack) -> str:
    return fingerprint(locked)[:8]


def held_by(env: Env) -> HeldLock | None:
    """The env's lock; None if it has none that can be read."""
    try:
        lock = None if env.adopted else lock_of(env)
    except (GpuenvError, OSError):
        return None
    return HeldLock(lock_id(lock.stacks[0]), env.source) if lock else None
