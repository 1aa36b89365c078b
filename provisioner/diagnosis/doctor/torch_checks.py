"""Judges what doctor's probe saw of PyTorch, alone or beside TensorFlow."""

from __future__ import annotations

from dataclasses import replace

from provisioner.catalog.causes import Causes
from provisioner.catalog.load import load_catalog, load_causes
from provisioner.catalog.schema import Catalog
from provisioner.diagnosis.diagnose import diagnose
from provisioner.diagnosis.doctor import start_checks, start_modes
from provisioner.diagnosis.doctor.inspection import Inspection
from provisioner.diagnosis.doctor.inspector import Inspector
from provisioner.diagnosis.explain_failure import observe_log
from provisioner.diagnosis.hypothesis import Hypothesis
from provisioner.diagnosis.rules.torch_build import judge_installed
from provisioner.diagnosis.torch_cures import torch_cures
from provisioner.diagnosis.verify.run_probe import time_limit
from provisioner.frameworks import TORCH
from provisioner.model import Env, Finding, Machine, faults
from provisioner.system.log import silent
from provisioner.versions import minor_of

_CPU_BUILD = "cpu-only-build"
_SECONDS = 120.0


def judge_torch(
    inspection: Inspection, machine: Machine, own: Env | None, catalog: Catalog, causes: Causes
) -> list[Finding]:
    """Find the faults of a run that imported PyTorch. `own` is the env if gpuenv made it."""
    facts, promised = inspection.facts("import"), bool(own and own.stack.torch)
    for_cpu = own is not None and own.stack.cuda is None
    cardless = not machine.gpus and not faults(machine.findings)
    found = list(judge_installed(facts, machine, catalog)) if facts and not for_cpu else []
    if not promised and (cardless or inspection.python.get("tensorflow")):  # some package may need it only on the CPU
        found = [replace(each, severity="warning") if each.code == _CPU_BUILD else each for each in found]
    more = list(start_checks.probe_failures(inspection, cardless))
    if inspection.registered == 0 and not (found or faults(machine.findings)):
        said = tuple(line[:500] for line in inspection.report.log.splitlines()[-6:])
        more.append(Hypothesis("gpu-not-registered", said, weak=True))
    seen = observe_log("" if found or for_cpu else inspection.report.log, TORCH)
    seen = replace(seen, machine=replace(machine, findings=()), torch=inspection.torch, searched=True)
    observed = replace(seen, registered=inspection.registered)
    new_env = torch_cures(minor_of(inspection.torch or ""), machine, catalog)
    for each in diagnose(observed, catalog, causes, more).findings:
        usual = each.code not in causes.codes("symptom") or each.code == "probe-hung"
        found.append(each if usual else replace(each, fixes=new_env))
    if own and promised:
        certain = start_checks.against_stack(inspection, observed, own, catalog, causes)
        found = [*certain, *(each for each in found if not (certain and each.code in causes.codes("symptom")))]
    return found


def warnings_for_adopted(env: Env, machine: Machine) -> tuple[Finding, ...]:
    """Import an adopted env's PyTorch, since only that tells its cards, and warn of what launchers can't cure."""
    catalog = load_catalog()
    inspector = Inspector(catalog, machine.platform, env.prefix, None, False, time_limit(_SECONDS), silent)
    inspection = inspector.inspect_torch(start_modes.of_env(env, managed=True)[0])
    return tuple(
        replace(each, severity="warning") for each in judge_torch(inspection, machine, None, catalog, load_causes())
    )
