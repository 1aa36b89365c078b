"""Judges the examined env and its machine, apart from any one start of its Python."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from provisioner.activation import env_files
from provisioner.activation.scan import contents_of
from provisioner.decide.commands import rebuild_fix
from provisioner.diagnosis.doctor import fixes, gpu_memory, in_place_fixes, library_search, start_checks, start_modes
from provisioner.diagnosis.doctor.fixes import Patient
from provisioner.diagnosis.doctor.inspection import Inspection
from provisioner.diagnosis.verify.device import choose_device
from provisioner.diagnosis.verify.drift_findings import drift_findings
from provisioner.envs import integrity, prefixes
from provisioner.errors import GpuenvError, bad_input
from provisioner.machine import driver_findings
from provisioner.model import Env, Finding, Machine, Stack, advice, faults
from provisioner.quoting import shell_join


def _unmanaged(patient: Patient, machine: Machine) -> Env:
    return Env(patient.prefix, Stack(machine.platform, None, None, None, None), machine)


def with_fixes_in_place(
    findings: Sequence[Finding], patient: Patient, inspection: Inspection, machine: Machine
) -> tuple[Finding, ...]:
    """Suggest adopting the env, or reinstalling a wheel, where its files show that this would mend a fault."""
    if not patient.env:
        held = [place for place, _ in contents_of(_unmanaged(patient, machine)).cuda_files]
        findings = in_place_fixes.with_adopt_fix(findings, held, patient.prefix, machine.platform)
    broken = list(integrity.broken_cuda_files(Path(inspection.origin).parent.parent))
    return tuple(in_place_fixes.with_reinstall_fix(findings, broken, inspection.python["executable"], machine.platform))


def start_modes_of(patient: Patient, machine: Machine) -> tuple[start_modes.StartMode, ...]:
    """The ways in which to start the Python that is examined."""
    if not patient.prefix:
        return (start_modes.given(Path(patient.program) if patient.program else None),)
    every = start_modes.of_env(patient.env or _unmanaged(patient, machine), managed=patient.env is not None)
    return every[:1] if patient.by_launcher else every


def broken_python(inspection: Inspection, patient: Patient) -> Finding:
    """The finding for an env whose Python doesn't start. For a program that the user named, it raises an error."""
    report = inspection.report
    said = tuple(line[:300] for line in report.log.splitlines()[-6:])
    how = "gave no answer in time" if report.timed_out else f"ended with status {report.status}"
    if patient.program:
        raise bad_input(
            "not-a-python",
            "\n".join((f"{patient.program} didn't start Python 3.6 or later: it {how}.", *said)),
            start_modes.script_fault(Path(patient.program))
            or 'Give an interpreter, or a launcher that passes its arguments on ("$@", or %* in a .bat).',
        )
    fix = "Build a new env:  gpuenv create"
    return Finding(
        fixes.BROKEN, "error", f"The env's Python doesn't start, or is older than 3.6: it {how}.", said, advice(fix)
    )


def general_findings(patient: Patient, inspection: Inspection, machine: Machine) -> Iterator[Finding]:
    """Find the faults that hold however Python is started: in the driver, GPU memory, search paths and env files."""
    env = patient.env
    for_cpu = bool(patient.own and patient.own.stack.cuda is None)
    for finding in () if for_cpu else machine.findings:
        if finding.code == driver_findings.NO_GPU:
            yield replace(finding, fixes=finding.fixes if machine.wsl else ())
            yield from faults(choose_device(env, machine).findings) if env else ()
        else:
            yield finding
    if for_cpu:
        yield Finding("cpu-only", "info", "This env was made for the CPU, so it uses no GPU.")
    elif machine.gpus and not faults(machine.findings):
        yield from start_checks.memory_findings(gpu_memory.read_card_memory(), machine)
    if dead := library_search.dead_entries(inspection.python.get("variables", {})):
        message = "A search path names folders that don't exist, as it does after a CUDA was removed."
        fix = "Take them out where the variable is set: your shell's start-up file, or Windows' settings."
        yield Finding("dead-path-entry", "warning", message, dead, advice(fix))
    if patient.program and not os.access(patient.program, os.X_OK):
        message = "The launcher isn't marked as a program, so KNIME and others can't start it."
        fix = f"Mark it:  {shell_join(machine.platform, 'chmod', '+x', patient.program)}"
        yield Finding("launcher-not-executable", "warning", message, fixes=advice(fix))
    if env and not integrity.forbids_programs(Path(env.prefix)):
        yield from _changes(env, machine)


def _changes(env: Env, machine: Machine) -> Iterator[Finding]:
    if not env.adopted and (damaged := integrity.damaged_libraries(Path(env.prefix))):
        yield Finding(fixes.DAMAGED, "error", "Some of the env's libraries are deleted or damaged.", damaged[:8])
    elif not env.adopted and (earlier := prefixes.built_elsewhere(Path(env.prefix))):
        message = "The env was moved or copied. Its commands, such as pip, still name its old folder."
        yield Finding(fixes.DAMAGED, "error", message, (earlier,))
    elif outdated := env_files.outdated(env):
        message = "The env's launchers or its hook are missing, changed or out of date."
        yield Finding(fixes.OUTDATED, "error", message, tuple(map(str, outdated[:8])))
    try:
        found = drift_findings(env, machine)
    except GpuenvError as error:  # a damaged lock is no reason to say nothing of the rest
        yield Finding(error.code, "warning", error.message, fixes=advice(rebuild_fix(env, fresh=True)))
        return
    yield from found
