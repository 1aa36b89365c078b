"""What has changed in an env, and on its machine, since it was built."""

from __future__ import annotations

from dataclasses import replace

from provisioner.catalog.load import load_catalog
from provisioner.decide.alternatives import suggest_alternative
from provisioner.decide.commands import as_further_env, repair_fix, request_of
from provisioner.decide.compatibility import judge_stack
from provisioner.envs.drift import compare_with_lock, package_label
from provisioner.envs.env_lock import lock_of
from provisioner.model import Env, Finding, Fix, Machine, Severity, advice, faults
from provisioner.versions import minor_of


def drift_findings(env: Env, machine: Machine) -> tuple[Finding, ...]:
    """Compare the env with its lock, and the machine with the one that it was built for.

    Any change to the packages of an env that was replayed from a lock is a fault. Others are free to add some.
    """
    found = []
    if lock := lock_of(env):
        changes = compare_with_lock(env, lock.stacks[0])
        usual: Severity = "error" if env.source else "warning"
        changed = tuple(f"{name} {wanted} is now {there}" for name, wanted, there in changes.changed)
        kinds: tuple[tuple[str, Severity, tuple[str, ...]], ...] = (
            ("packages are missing", "error", changes.missing),
            ("packages have changed", "error" if changes.incomplete else usual, changed),
            ("packages were added", usual, tuple(map(package_label, changes.added))),
            ("files of its packages were edited", usual, tuple(map(str, changes.edited))),
        )
        for what, severity, lines in kinds:
            fix = repair_fix(env) if severity == "error" else None
            if lines:
                found.append(Finding("drift", severity, f"Compared with the env's lock, {what}.", lines, advice(fix)))
    if env.machine.driver and machine.driver and env.machine.driver != machine.driver:
        message = f"The NVIDIA driver was {env.machine.driver} when the env was built, and is {machine.driver} now."
        found.append(Finding("driver-changed", "warning", message))
    if not env.adopted:
        catalog = load_catalog()
        # These faults were there when it was built: with --force, or for another machine.
        then = {finding.code for finding in faults(judge_stack(env.stack, env.machine, catalog))}
        for fault in faults(judge_stack(env.stack, machine, catalog)):
            fault = replace(fault, fixes=(*fault.fixes, *_second_env(env, machine)))
            found.append(replace(fault, severity="warning") if fault.code in then else fault)
    return tuple(found)


def _second_env(env: Env, machine: Machine) -> tuple[Fix, ...]:
    """Suggest a second env, like this one, that works on the machine as it is now."""
    minor = minor_of(env.stack.version_asked or env.stack.cuda or "")
    request = request_of(env)
    if env.stack.torch and not (request.origin.name or request.origin.prefix):  # a release's builds share a name
        request = replace(request, origin=replace(request.origin, name=env.name))
    return suggest_alternative(minor, as_further_env(request, "2"), replace(machine, findings=()), load_catalog())
