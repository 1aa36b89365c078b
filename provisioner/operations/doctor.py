"""Examine the machine and any interpreter, and repair gpuenv's own envs."""

from __future__ import annotations

import contextlib
import os
import re
import shutil
from dataclasses import dataclass, replace
from pathlib import Path

from provisioner.activation import env_files
from provisioner.activation.model import MOVED
from provisioner.building.ensure import Options
from provisioner.catalog.load import load_catalog, load_causes
from provisioner.diagnosis.doctor import fixes, library_search, registration_checks, start_checks
from provisioner.diagnosis.doctor.clash_cures import with_clashes
from provisioner.diagnosis.doctor.companions import companion_findings
from provisioner.diagnosis.doctor.contents import contents_of
from provisioner.diagnosis.doctor.env_checks import broken_python, general_findings, start_modes_of, with_fixes_in_place
from provisioner.diagnosis.doctor.fixes import Patient
from provisioner.diagnosis.doctor.inspection import Inspection, inside, observation_from
from provisioner.diagnosis.doctor.inspector import Inspector
from provisioner.diagnosis.doctor.torch_checks import judge_torch
from provisioner.diagnosis.explain_failure import observe_log
from provisioner.diagnosis.verify import checks
from provisioner.diagnosis.verify.run_probe import time_limit
from provisioner.envs import integrity, permissions, prefixes
from provisioner.errors import GpuenvError, bad_input
from provisioner.frameworks import TORCH
from provisioner.model import HOME_FOLDER, Env, Finding, Fix, Machine, advice, faults
from provisioner.operations.adopt import adopt, locate
from provisioner.operations.detect import detect
from provisioner.operations.envs import find
from provisioner.packages.importable import env_holding, has_condas_tensorflow
from provisioner.system.log import Progress, silent

__all__ = ["Examination", "examine", "fix", "patient_for"]

_SECONDS = 300.0
_REBUILD_DID_NOT_HELP = "The env was just rebuilt, so look outside it: at PYTHONPATH, LD_PRELOAD and XLA_FLAGS."
_INTERPRETER = re.compile(r"python[\d.]*w?(\.exe)?", re.IGNORECASE)


@dataclass(frozen=True)
class Examination:
    """What `doctor` found, and what `--fix` repaired."""

    patient: Patient
    machine: Machine
    sights: tuple[Inspection, ...]  # one for each start
    findings: tuple[Finding, ...]  # the first to fix comes first
    shown: Inspection  # the start whose libraries tell most: the first with a fault
    repairs: tuple[str, ...] = ()  # what `fix` did: "activation", "rebuild"

    @property
    def cause(self) -> str | None:
        """The code of the first fault; None if there is none."""
        return next((finding.code for finding in faults(self.findings)), None)


def patient_for(env: str | None = None, python: str | None = None) -> Patient:
    """Find what to examine: an env by name or folder, or an interpreter or launcher. By default, PATH's `python`."""
    if env is not None and python is not None:
        raise bad_input("conflicting-options", "ENV and --python both say what to examine.", "Give one.")
    if env is not None and not os.path.isfile(env):
        try:
            return _patient(locate(env))
        except GpuenvError as error:
            error.hint = "\n".join(filter(None, (error.hint, *registration_checks.left_behind(env))))
            raise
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
    return replace(_patient_of_program(found) if found else Patient(), unnamed=python is None)


def _patient_of_program(found: str) -> Patient:
    program = Path(os.path.abspath(found))  # a venv's python is a link, and is another Python once that is resolved
    prefix = env_holding(program)
    if prefix and (_INTERPRETER.fullmatch(program.name) or program.parent.name == HOME_FOLDER):
        return replace(_patient(prefix.resolve()), by_launcher=program.parent.name == HOME_FOLDER)
    return Patient(program=str(program))


def examine(patient: Patient, progress: Progress = silent) -> Examination:
    """Start the Python in each way and judge it, changing nothing. A fault is a finding, not an exception."""
    machine, catalog, causes = detect(), load_catalog(), load_causes()
    own = patient.own
    if own and not own.ready:
        find(own.prefix)  # raises the error for an unfinished env
    hung = any(finding.code == "driver-hung" for finding in machine.findings)  # a framework would hang in it too
    devices = bool(machine.gpus) and not hung and not (own and own.stack.cuda is None)
    stack = own.stack if own else None
    inspector = Inspector(catalog, machine.platform, patient.prefix, stack, devices, time_limit(_SECONDS), progress)
    judged: list[tuple[Inspection, list[Finding]]] = []
    starts = start_modes_of(patient, machine)
    for start in starts:
        loaded = [row.path for earlier, _ in judged for row in earlier.rows if row.path]
        inspection = inspector.inspect(start, not hung, loaded)
        if patient.prefix and integrity.forbids_programs(Path(patient.prefix)):
            ban = causes.by_code["execution-forbidden"]
            judged.append((inspection, [Finding(ban.code, "error", ban.cause, fixes=advice(ban.cure))]))
        elif inspection.python:
            judged.append((inspection, _judge(inspection, machine, own)))
        elif patient.env and inspection.report.status == MOVED and env_files.outdated(patient.env):
            judged.append((inspection, []))  # the launcher has refused, and `general_findings` says why
            break
        else:
            judged.append((inspection, [broken_python(inspection, patient)]))
        if inspection.report.timed_out or (
            patient.env and faults(judged[0][1])
        ):  # the hook does no better than the launcher
            break
    first = judged[0][0]
    if patient.program and (prefix := env_holding(Path(first.python.get("prefix", os.devnull)))):
        patient = replace(patient, prefix=str(prefix.resolve()))
        with contextlib.suppress(GpuenvError):  # a launcher is examined even if its env's record can't be read
            env = prefixes.read(prefix.resolve())
            patient = replace(patient, env=env if env and env.ready else None)
    general = [*general_findings(patient, first, machine)]
    if patient.prefix and not patient.env and not has_condas_tensorflow(Path(patient.prefix)):
        general += fixes.embedding_warning(judged[-1][0], patient, machine.platform)
    last = judged[-1][0]
    outside = [row.path for row in last.rows if row.path and not inside(row.path, patient.prefix, machine.platform)]
    general += fixes.terminal_path_warning(
        last, library_search.by_variable_alone(os.environ, outside), machine, catalog
    )
    general += registration_checks.findings(None if patient.unnamed else patient.prefix, machine.platform)
    contents = contents_of(first, patient, machine, catalog) if first.tensorflow else None
    if contents and first.facts("import"):
        general += companion_findings(contents, starts[0], progress)
    runs = (inspection.beside for inspection, _ in judged if inspection.beside)
    beside = [finding for run in runs for finding in judge_torch(run, machine, own, catalog, causes)]
    findings = fixes.merge_findings(patient, judged, general, machine, catalog, causes, beside)
    if patient.prefix and not patient.own and (first.tensorflow or first.torch):
        findings = with_fixes_in_place(findings, patient, first, machine)
    if contents:
        findings = with_clashes(findings, contents, first, progress)
    shown = next((inspection for inspection, found in judged if faults(found) and inspection.rows), first)
    return Examination(patient, machine, tuple(inspection for inspection, _ in judged), findings, shown)


def _judge(inspection: Inspection, machine: Machine, own: Env | None) -> list[Finding]:
    catalog, causes = load_catalog(), load_causes()
    if inspection.framework is TORCH:
        found = judge_torch(inspection, machine, own, catalog, causes)
    else:
        log = "\n".join((inspection.report.log, *(row.error for row in inspection.rows if inspection.wanted)))
        observation = observation_from(inspection, observe_log(log), machine)
        found = start_checks.judge_start(inspection, observation, own, catalog, causes)
    return [*found, *start_checks.lost_frameworks(inspection, own), *checks.card_refusal(inspection.facts("import"))]


def fix(patient: Patient, options: Options | None = None) -> Examination:
    """Repair by the least that works, and examine again. An env that isn't gpuenv's is only examined."""
    from provisioner.building.repair import restore

    options, env = options or Options(), patient.env
    repairs: list[str] = []
    place = Path(patient.prefix)
    if env and integrity.forbids_programs(place):  # no repair would help
        return examine(patient, options.progress)
    needs_rebuild = patient.own and (integrity.damaged_libraries(place) or prefixes.built_elsewhere(place))
    if env and env.ready and not needs_rebuild and env_files.outdated(env):
        options.progress("Writing the launchers and the hook again")
        adopt(env.prefix) if env.adopted else env_files.install(env)
        permissions.share(env)
        repairs.append("activation")
        patient = replace(_patient(Path(env.prefix)), unnamed=patient.unnamed)
    result = examine(patient, options.progress)
    notes: tuple[Finding, ...] = ()
    if (own := patient.own) and any(map(fixes.rebuild_helps, result.findings)):
        notes = restore(own, options)
        repairs.append("rebuild")
        result = examine(_patient(Path(own.prefix)), options.progress)
        left = (
            replace(finding, fixes=(Fix("outside", _REBUILD_DID_NOT_HELP),))
            if fixes.rebuild_helps(finding)
            else finding
            for finding in result.findings
        )
        result = replace(result, findings=tuple(left))
    return replace(result, findings=(*result.findings, *notes), repairs=tuple(repairs))


def _patient(prefix: Path) -> Patient:
    return Patient(str(prefix), prefixes.read(prefix))
