"""Examine the machine and any interpreter, and repair gpuenv's own envs."""

from __future__ import annotations

import contextlib
import os
import re
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from provisioner.activation import env_files
from provisioner.activation.model import MOVED
from provisioner.activation.scan import contents_of
from provisioner.building.ensure import Options
from provisioner.catalog.load import load_catalog, load_causes
from provisioner.decide.commands import rebuild, shell_join
from provisioner.diagnosis.doctor import (
    fixes,
    gpu_memory,
    in_place_fixes,
    inspection,
    library_search,
    start_checks,
    start_modes,
)
from provisioner.diagnosis.doctor.fixes import Patient
from provisioner.diagnosis.doctor.inspection import Inspection
from provisioner.diagnosis.doctor.inspector import Inspector
from provisioner.diagnosis.explain_failure import observe_log
from provisioner.diagnosis.verify import checks
from provisioner.diagnosis.verify.device import choose_device
from provisioner.diagnosis.verify.drift_findings import drift_findings
from provisioner.diagnosis.verify.run_probe import time_limit
from provisioner.envs import integrity, permissions, prefixes
from provisioner.errors import GpuenvError, bad_input
from provisioner.machine import driver_findings
from provisioner.model import HOME_FOLDER, Env, Finding, Machine, Stack, faults
from provisioner.operations.adopt import adopt, locate
from provisioner.operations.detect import detect
from provisioner.operations.envs import find
from provisioner.packages.importable import env_holding, has_condas_tensorflow
from provisioner.system.log import Progress, silent

_SECONDS = 300.0
_IN_VAIN = "The env was just rebuilt, so look outside it: at PYTHONPATH, LD_PRELOAD and XLA_FLAGS."
_INTERPRETER = re.compile(r"python[\d.]*w?(\.exe)?", re.IGNORECASE)


@dataclass(frozen=True)
class Examination:
    patient: Patient
    machine: Machine
    sights: tuple[Inspection, ...]  # one for each start
    findings: tuple[Finding, ...]  # the first to fix comes first
    shown: Inspection  # the start whose libraries tell most: the first with a fault
    repairs: tuple[str, ...] = ()  # what `fix` did: "activation", "rebuild"

    @property
    def cause(self) -> str | None:
        return next((finding.code for finding in faults(self.findings)), None)


def patient_for(env: str | None = None, python: str | None = None) -> Patient:
    """An env by name or folder, or an interpreter or launcher. With neither, the `python` on PATH."""
    if env is not None and python is not None:
        raise bad_input("conflicting-options", "ENV and --python both say what to examine.", "Give one.")
    if env is not None and not os.path.isfile(env):
        return _patient(locate(env))
    python = env if python is None else python
    if python is None:
        found = shutil.which("python") or shutil.which("python3")
    elif os.path.isdir(python) and os.path.dirname(python):
        return _patient(locate(python))
    else:
        typed = os.path.expanduser(python)
        found = typed if os.path.isfile(typed) else shutil.which(typed) if typed.isprintable() else None
        if not found:
            raise bad_input(
                "no-such-python", f"There is no program {python!r}.", "Give the path of an interpreter or a launcher."
            )
    if found is None:
        return Patient()
    program = Path(os.path.abspath(found))  # a venv's python is a link, and is another Python once that is resolved
    prefix = env_holding(program)
    if prefix and (_INTERPRETER.fullmatch(program.name) or program.parent.name == HOME_FOLDER):
        return replace(_patient(prefix.resolve()), by_launcher=program.parent.name == HOME_FOLDER)
    return Patient(program=str(program))


def examine(patient: Patient, progress: Progress = silent) -> Examination:
    """It changes nothing. A fault is a finding of the result, not an exception."""
    machine, known, causes = detect(), load_catalog(), load_causes()
    own = patient.own
    if own and not own.ready:
        find(own.prefix)  # which says so
    hung = any(finding.code == "driver-hung" for finding in machine.findings)  # TensorFlow would hang in it too
    devices = bool(machine.gpus) and not hung and not (own and own.stack.cuda is None)
    stack = own.stack if own else None
    looker = Inspector(known, machine.platform, patient.prefix, stack, devices, time_limit(_SECONDS), progress)
    judged: list[tuple[Inspection, list[Finding]]] = []
    for start in _starts(patient, machine):
        loaded = [row.path for earlier, _ in judged for row in earlier.rows if row.path]
        seen = looker.look(start, not hung, loaded)
        if patient.prefix and integrity.forbids_programs(Path(patient.prefix)):
            ban = causes.by_code["execution-forbidden"]
            judged.append((seen, [Finding(ban.code, "error", ban.cause, fix=ban.cure)]))
        elif seen.python:
            said = "\n".join((seen.report.log, *(row.error for row in seen.rows if seen.wanted)))
            observation = inspection.observation(seen, observe_log(said), machine)
            found = start_checks.judge_start(seen, observation, own, known, causes)
            judged.append((seen, [*found, *checks.card_refusal(seen.facts("import"))]))
        elif patient.env and seen.report.status == MOVED and env_files.outdated(patient.env):
            judged.append((seen, []))  # the launcher has refused, and `_changes` says why
            break
        else:
            judged.append((seen, [_broken(seen, patient)]))
        if seen.report.timed_out or (patient.env and faults(judged[0][1])):  # the hook does no better than the launcher
            break
    first = judged[0][0]
    if patient.program and (prefix := env_holding(Path(first.python.get("prefix", os.devnull)))):
        patient = replace(patient, prefix=str(prefix.resolve()))
        with contextlib.suppress(GpuenvError):  # a launcher is examined even if its env's record can't be read
            env = prefixes.read(prefix.resolve())
            patient = replace(patient, env=env if env and env.ready else None)
    general = [*_general(patient, first, machine)]
    if patient.prefix and not patient.env and not has_condas_tensorflow(Path(patient.prefix)):
        general += fixes.only_as_a_program(judged[-1][0], patient, machine.platform)
    last = judged[-1][0]
    outside = [
        row.path for row in last.rows if row.path and not inspection.inside(row.path, patient.prefix, machine.platform)
    ]
    general += fixes.only_from_here(last, library_search.by_variable_alone(os.environ, outside), machine, known)
    findings = fixes.gather(patient, judged, general, machine, known, causes)
    if patient.prefix and not patient.own and first.tensorflow:
        findings = _in_place(findings, patient, first, machine)
    shown = next((seen for seen, found in judged if faults(found) and seen.rows), first)
    return Examination(patient, machine, tuple(seen for seen, _ in judged), findings, shown)


def fix(patient: Patient, options: Options | None = None) -> Examination:
    """Repair by the least that works, and examine again. An env that isn't gpuenv's is only examined."""
    from provisioner.building.repair import restore

    options, env = options or Options(), patient.env
    repairs: list[str] = []
    place = Path(patient.prefix)
    if env and integrity.forbids_programs(place):  # no repair would help
        return examine(patient, options.progress)
    damaged = patient.own and (
        integrity.damaged_libraries(place) or prefixes.built_elsewhere(place)
    )  # it takes a rebuild
    if env and env.ready and not damaged and env_files.outdated(env):
        options.progress("Writing the launchers and the hook again")
        adopt(env.prefix) if env.adopted else env_files.install(env)
        permissions.share(env)
        repairs.append("activation")
        patient = _patient(Path(env.prefix))
    result = examine(patient, options.progress)
    notes: tuple[Finding, ...] = ()
    if (own := patient.own) and any(map(fixes.rebuild_helps, result.findings)):
        notes = restore(own, options)
        repairs.append("rebuild")
        result = examine(_patient(Path(own.prefix)), options.progress)
        left = (
            replace(finding, fix=_IN_VAIN) if fixes.rebuild_helps(finding) else finding for finding in result.findings
        )
        result = replace(result, findings=tuple(left))
    return replace(result, findings=(*result.findings, *notes), repairs=tuple(repairs))


def _patient(prefix: Path) -> Patient:
    return Patient(str(prefix), prefixes.read(prefix))


def _unmanaged(patient: Patient, machine: Machine) -> Env:
    return Env(patient.prefix, Stack(machine.platform, None, None, None, None), machine)


def _in_place(findings: Sequence[Finding], patient: Patient, seen: Inspection, machine: Machine) -> tuple[Finding, ...]:
    if not patient.env:
        held = [place for place, _ in contents_of(_unmanaged(patient, machine)).cuda_files]
        findings = in_place_fixes.adopting(findings, held, patient.prefix, machine.platform)
    broken = list(integrity.broken_cuda_files(Path(seen.python["tensorflow"]).parent.parent))
    return tuple(in_place_fixes.reinstalling(findings, broken, seen.python["executable"], machine.platform))


def _starts(patient: Patient, machine: Machine) -> tuple[start_modes.StartMode, ...]:
    if not patient.prefix:
        return (start_modes.given(Path(patient.program) if patient.program else None),)
    every = start_modes.of_env(patient.env or _unmanaged(patient, machine), managed=patient.env is not None)
    return every[:1] if patient.by_launcher else every


def _broken(seen: Inspection, patient: Patient) -> Finding:
    report = seen.report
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
    return Finding(fixes.BROKEN, "error", f"The env's Python doesn't start, or is older than 3.6: it {how}.", said, fix)


def _general(patient: Patient, seen: Inspection, machine: Machine) -> Iterator[Finding]:
    env = patient.env
    for_cpu = bool(patient.own and patient.own.stack.cuda is None)
    for finding in () if for_cpu else machine.findings:
        if finding.code == driver_findings.NO_GPU:
            yield replace(finding, fix=finding.fix if machine.wsl else "")
            yield from faults(choose_device(env, machine).findings) if env else ()
        else:
            yield finding
    if for_cpu:
        yield Finding("cpu-only", "info", "This env was made for the CPU, so it uses no GPU.")
    elif machine.gpus and not faults(machine.findings):
        yield from start_checks.memory_findings(gpu_memory.read_card_memory(), machine)
    if dead := library_search.dead_entries(seen.python.get("variables", {})):
        message = "A search path names folders that don't exist, as it does after a CUDA was removed."
        fix = "Take them out where the variable is set: your shell's start-up file, or Windows' settings."
        yield Finding("dead-path-entry", "warning", message, dead, fix)
    if patient.program and not os.access(patient.program, os.X_OK):
        message = "The launcher isn't marked as a program, so KNIME and others can't start it."
        fix = f"Mark it:  {shell_join(machine.platform, 'chmod', '+x', patient.program)}"
        yield Finding("launcher-not-executable", "warning", message, fix=fix)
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
        yield Finding(error.code, "warning", error.message, fix=rebuild(env, fresh=True))
        return
    yield from found
