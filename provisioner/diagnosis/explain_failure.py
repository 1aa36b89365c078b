"""Diagnoses a text with the catalogue's knowledge."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from provisioner.catalog.load import load_catalog, load_causes
from provisioner.diagnosis.diagnose import Diagnosis, diagnose
from provisioner.diagnosis.logs.facts import observe_text
from provisioner.diagnosis.observation import Observation
from provisioner.machine.detect import card_table
from provisioner.model import Env, Machine


def observe_log(text: str) -> Observation:
    """The facts in a text, to which a caller may add its own before `judge`."""
    return observe_text(text, load_causes(), card_table())


def diagnose_observation(seen: Observation) -> Diagnosis:
    return diagnose(seen, load_catalog(), load_causes())


def explainer(env: Env, machine: Machine) -> Callable[[str], Diagnosis]:
    """Explains text that came from a known env, which needn't be guessed from it."""
    stack = env.stack
    known = replace(machine, platform=stack.platform, findings=())

    def explain_failure(text: str) -> Diagnosis:
        seen = replace(observe_log(text), machine=known, tensorflow=stack.tensorflow, profiles=stack.profiles)
        return diagnose_observation(
            replace(seen, gpu_build=True)
        )  # for a CPU env too, where a build without CUDA is no fault

    return explain_failure
