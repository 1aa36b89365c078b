"""Judges the layer that makes an env's TensorFlow act as a 1.x release."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from provisioner.activation import env_files, hook
from provisioner.decide.commands import repair_fix
from provisioner.model import Env, Finding
from provisioner.packages.overrides import layer_release
from provisioner.versions import starts_with

BROKEN = "compat-layer-broken"


def judge_import(facts: Mapping[str, Any], env: Env) -> Finding | None:
    """Find the fault if the TensorFlow that the probe imported doesn't act as the release that the env serves."""
    release, claimed = layer_release(env.stack), facts.get("claims", facts["version"])
    if release is None or (starts_with(claimed, release) and facts.get("graph_mode")):
        return None
    mode = "graph" if facts.get("graph_mode") else "eager"
    return _broken(env, (f"`import tensorflow` gives {claimed}, in {mode} mode",))


def damaged_files(env: Env) -> tuple[Finding, ...]:
    """Find the layer's files that are gone or changed. Most are read only when a program first uses their part."""
    outdated = env_files.outdated(env) if layer_release(env.stack) else ()
    lines = tuple(f"{path} is missing, changed or out of date" for path in outdated if hook.TF1_PACKAGE in path.parts)
    return (_broken(env, lines[:8]),) if lines else ()


def _broken(env: Env, evidence: tuple[str, ...]) -> Finding:
    message = f"The env can't run TensorFlow {env.stack.serves} code: its compatibility layer is missing or damaged."
    return Finding(BROKEN, "error", message, evidence, (repair_fix(env),))
