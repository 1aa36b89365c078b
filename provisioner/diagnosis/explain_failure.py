"""Diagnoses a text with the catalogue's knowledge."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from provisioner.catalog.load import load_catalog, load_causes
from provisioner.diagnosis.diagnose import Diagnosis, diagnose
from provisioner.diagnosis.logs.facts import observe_text
from provisioner.diagnosis.observation import Observation
from provisioner.frameworks import TENSORFLOW, Framework
from provisioner.machine.detect import card_table
from provisioner.model import Env, Machine


def observe_log(text: str, framework: Framework | None = None) -> Observation:
    """Read the facts in a text. A caller may add its own before `diagnose_observation`."""
    return observe_text(text, load_causes(), card_table(), framework)


def diagnose_observation(observed: Observation) -> Diagnosis:
    return diagnose(observed, load_catalog(), load_causes())


def explainer(env: Env, machine: Machine, framework: Framework = TENSORFLOW) -> Callable[[str], Diagnosis]:
    """Make a function that diagnoses text from a known env, whose versions needn't be guessed from the text."""
    stack = env.stack
    known = replace(machine, platform=stack.platform, findings=())

    def explain_failure(text: str) -> Diagnosis:
        version = stack.tensorflow if framework is TENSORFLOW else None
        observed = observe_log(text, None if framework is TENSORFLOW else framework)
        observed = replace(observed, machine=known, tensorflow=version, profiles=stack.profiles)
        # Also for a CPU env, where a build without CUDA is no fault.
        return diagnose_observation(replace(observed, gpu_build=True, stack=None if env.adopted else stack))

    return explain_failure
