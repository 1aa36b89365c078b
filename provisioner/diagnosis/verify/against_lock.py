"""Says whether an env has a given lock, and if not, how the two differ."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from provisioner.catalog.load import load_catalog
from provisioner.decide.commands import repair_fix
from provisioner.decide.from_lock import choose_from_lock
from provisioner.decide.request import Request
from provisioner.decide.several_envs import part_of_lock
from provisioner.diagnosis.verify.results import Check, Verification
from provisioner.envs.env_lock import lock_of
from provisioner.envs.lock_id import fingerprint, lock_id
from provisioner.errors import GpuenvError
from provisioner.model import Env, Finding, Fix, Lock, LockedStack, Machine, advice, describe, faults

_MOST_LINES = 20


def compared(result: Verification, env: Env, machine: Machine, lock: Lock, install: tuple[str, str]) -> Verification:
    """Add the check that the env has one of the lock's stacks. `install` is `create`'s option for that file."""
    file, own = install[1], None if env.adopted else lock_of(env)
    has = own.stacks[0] if own else None
    key = _key_of(env, lock, has)
    lock = part_of_lock(lock, key, file)
    words = ("gpuenv", "create", *install, *(("--env", key) if key else ()), "--prefix", env.prefix, "--update")
    update = advice(None if env.adopted else Fix("run", "To install it", words, env.stack.platform))
    due, refusal = None, None
    try:
        due = choose_from_lock(lock, machine, load_catalog(), Request())[0]
    except GpuenvError as error:
        refusal = error.message

    found = [_as_fault(each, env) if each.code == "drift" else each for each in result.findings]
    if has is None or fingerprint(has) not in map(fingerprint, lock.stacks):
        why = f"has the lock {lock_id(has)}, which isn't in {file}" if has else f"has no lock to compare with {file}"
        evidence = [*_differences(has, due)] if has and due else [refusal] if refusal else []
        evidence[_MOST_LINES:] = [f"and {len(evidence) - _MOST_LINES} more"] if evidence[_MOST_LINES:] else []
        found.append(Finding("other-lock", "error", f"{env.name} {why}.", tuple(evidence), update if due else ()))
        passed, detail = False, f"not that of {file}"
    else:
        passed = not any(each.code == "drift" for each in found)
        detail = f"{lock_id(has)}, as in {file}" + ("" if passed else ", but changed since")
        if due and machine.gpus and fingerprint(due) != fingerprint(has):
            message = f"Today this PC would get another of the lock's stacks: {describe(due.stack)}."
            found.append(Finding("other-stack", "warning", message, fixes=update))
    checks = (*result.checks, Check("lock", passed, detail, 0.0))
    return replace(result, checks=checks, findings=tuple(found), ok=result.ok and not faults(found))


def _key_of(env: Env, lock: Lock, has: LockedStack | None) -> str | None:
    """Tell which of a lock's several envs this one is: by its name, or else by the files that they share."""
    if named := [each.env for each in lock.stacks if each.env and f"-{env.name}".endswith(f"-{each.env}")]:
        return max(named, key=len)
    return min(lock.stacks, key=lambda each: len([*_differences(has, each)]) if has else 0).env


def _as_fault(drift: Finding, env: Env) -> Finding:
    """An env that was made from a spec is free to change, but then it no longer has the lock."""
    return replace(drift, severity="error", fixes=drift.fixes or advice(repair_fix(env) if env.source else None))


def _differences(has: LockedStack, due: LockedStack) -> Iterator[str]:
    here, there = _contents(has), _contents(due)
    for name in sorted(here.keys() | there.keys()):
        if name not in here:
            yield f"{name} {there[name][0]} is missing"
        elif name not in there:
            yield f"{name} {here[name][0]} isn't in the lock"
        elif here[name][0] != there[name][0]:
            yield f"{name} is {here[name][0]}, not {there[name][0]}"
        elif here[name] != there[name]:
            yield f"{name} differs from the lock's"


def _contents(locked: LockedStack) -> dict[str, tuple[str, str]]:
    """What to show of each part of a stack, and what else to compare. A variable's value may be a secret."""
    stack = locked.stack
    return {
        **{f"{each.name} (conda)": (f"{each.version} {each.build}", each.sha256) for each in locked.conda},
        **{each.name: (each.version, each.sha256) for each in locked.pip},
        **{each.name: ("from its source", each.address) for each in stack.sources},
        **{name: ("(a variable)", value) for name, value in stack.variables},
        **dict.fromkeys(stack.profiles, ("(a host)", "")),
    }
