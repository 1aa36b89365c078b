"""Builds an env, and lets one that was there go only when the new one has passed its check."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from provisioner.building import carryover, experiment, install
from provisioner.building.carryover import Carryover
from provisioner.diagnosis.verify.device import choose_device
from provisioner.diagnosis.verify.results import Verification
from provisioner.envs import prefixes
from provisioner.model import Env, Finding, advice, faults
from provisioner.probe_report import KERNELS
from provisioner.system.log import Log

Prepare = Callable[[Log, Carryover], install.Parts]  # chooses and fetches the packages
Check = Callable[[Env], Verification]
_ON_THE_CARD = ("devices", "knime", *KERNELS)  # the checks that a faulty card or driver can fail


@dataclass(frozen=True)
class Built:
    """The outcome of a build."""

    replaced: bool  # False if the old env was put back
    verification: Verification | None  # of the new env, if it had to pass before an old one could go
    findings: tuple[Finding, ...]


class _Failed(Exception):
    """Undoes a build whose check failed."""


def build(
    env: Env, prepare: Prepare, check: Check | None, log: Log, *, fresh: bool, repairing: bool, on_trial: bool
) -> Built:
    """Build the env, and put back any old one if the new one fails `check`.

    The caller holds the prefix's lock. A repair may leave faults, as long as it adds none. An env that is `on_trial`
    goes if it fails, even where there was none before.
    """
    old = prefixes.read(Path(env.prefix))
    kept = carryover.carryover(None if old and prefixes.is_emptied(old) else old, env, fresh)
    parts = prepare(log, kept)
    added = tuple(sorted((*kept.names, *kept.asked_again)))
    env = replace(env, stack=replace(env.stack, sources=parts.locked.stack.sources), added=added)
    notes = tuple(carryover.findings(kept, env, parts.locked))
    for note in notes:  # the log keeps them, should gpuenv be killed before it can print them
        log.note("\n".join((note.message, *note.evidence)))
    verification, installed = None, parts.installer or install.installed
    try:
        with installed(env, parts, kept) as outcome:
            if check and (kept.old or on_trial) and not (verification := check(env)).ok:
                if on_trial:
                    raise experiment.failure(verification.findings, str(log.path))
                raise _Failed
    except _Failed:
        assert check and kept.old and verification
        log.say("The new env failed its check. Checking whether the old one does too")
        before = check(kept.old)
        if not (_adds_no_fault(verification, before) if repairing else _is_fault_of_machine(verification, before, env)):
            message = "The new env failed its check, so the one that was there has been put back, unchanged."
            fix = "" if repairing else "To replace it all the same, add --verify none."
            fix += f"\n{carryover.FRESH_HINT}" if kept.packages or kept.edits.files else ""
            return Built(False, verification, (Finding("old-env-kept", "error", message, fixes=advice(fix.strip())),))
        log.say("It does, so the new env takes its place")
        with installed(env, parts, kept) as outcome:
            pass
    return Built(True, verification, (*notes, *_findings_about_files(outcome)))


def _is_fault_of_machine(new: Verification, old: Verification, env: Env) -> bool:
    """Whether the new env's faults lie in the card or the driver, and the old env has them too."""
    codes = {fault.code for fault in faults(new.findings)}
    if not codes <= {fault.code for fault in faults(old.findings)} or not _adds_no_fault(new, old):
        return False
    if new.device == "gpu":
        return all(check.name.split()[0] in _ON_THE_CARD for check in new.checks if not check.passed)
    return codes <= {fault.code for fault in faults(choose_device(env, env.machine).findings)}


def _adds_no_fault(new: Verification, old: Verification) -> bool:
    """Whether the old env fails too, and the new one fails no check that the old one passed."""
    passed = {check.name for check in old.checks if check.passed}
    if any(check.name == "packages" for check in old.checks):  # those that pass have no check of their own
        failed = {check.name for check in old.checks if not check.passed}
        passed |= {check.name for check in new.checks if check.name.startswith("package ")} - failed
    return not old.ok and not any(check.name in passed for check in new.checks if not check.passed)


def _findings_about_files(outcome: prefixes.DisplacedFiles) -> list[Finding]:
    found = []
    if outcome.renamed:
        message = "The new packages have files with the same names as some of yours. Yours were renamed to these."
        found.append(Finding("files-renamed", "warning", message, tuple(map(str, outcome.renamed))))
    if outcome.leftovers:
        message = f"Some files of the old env could be neither moved nor deleted. They are in {outcome.leftovers}."
        found.append(
            Finding("leftovers", "warning", message, fixes=advice("Take what is yours, and then delete that folder."))
        )
    return found
