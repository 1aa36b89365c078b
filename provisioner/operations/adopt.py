"""Gives an existing conda env or venv the launchers and the hook."""

from __future__ import annotations

import contextlib
import os
from dataclasses import dataclass
from pathlib import Path

from provisioner.activation import env_files
from provisioner.activation.model import check_prefix
from provisioner.decide.choose import check_platform
from provisioner.envs import prefixes, registry
from provisioner.envs.adoption import describe_adopted
from provisioner.errors import bad_input
from provisioner.model import HOME_FOLDER, Env, Finding
from provisioner.operations.detect import detect
from provisioner.operations.envs import list_envs
from provisioner.packages.importable import conda_envs_called, env_holding, importable_packages
from provisioner.system.files import absolute
from provisioner.versions import numbers

__all__ = ["Adopted", "adopt"]


@dataclass(frozen=True)
class Adopted:
    env: Env
    changed: bool
    findings: tuple[Finding, ...]  # what launchers can't cure


def locate(text: str) -> Path:
    """Find the conda env or venv with this name, folder or interpreter."""
    if text and text.isprintable():
        if prefix := env_holding(absolute(text)):
            return prefix.resolve()
        named = sorted({*conda_envs_called(text), *(Path(env.prefix) for env in list_envs() if env.name == text)})
        if len(named) == 1:
            return named[0]
        if named:
            places = ", ".join(map(str, named))
            raise bad_input("ambiguous-env", f"Several envs are called {text}: {places}.", "Give the one's full path.")
        if gone := [prefix for prefix in registry.prefixes() if prefix.name == text and not prefix.exists()]:
            hint = "If it was moved, give its new folder."
            raise bad_input("no-such-env", f"The env {text} was in {gone[0]}, which is gone.", hint)
    raise bad_input(
        "not-an-env" if text.isprintable() and os.path.exists(text) else "no-such-env",
        f"{text!r} is neither a conda env nor a venv.",
        "Give the env's folder; `conda env list` shows conda's.",
    )


def adopt(text: str) -> Adopted:
    """Give a conda env or a venv the launchers and the hook, and leave its packages as they are.

    Adopting it again catches up with changes to them.
    """
    machine = detect()
    check_platform(machine)
    prefix = locate(text)
    check_prefix(str(prefix), machine.platform)
    before = prefixes.read(prefix)
    if before and not before.adopted:
        raise bad_input("already-ours", f"gpuenv made {prefix}, so it has its launchers.", "There is nothing to do.")
    if before is None and os.path.lexists(prefix / HOME_FOLDER):
        raise bad_input("prefix-in-use", f"{prefix / HOME_FOLDER} exists, and isn't gpuenv's.", "Rename it first.")
    has = importable_packages(prefix, machine.platform)
    if has.python and numbers(has.python) < (3, 6):
        message = f"{prefix} has Python {has.python}, and the hook needs 3.6 or later."
        raise bad_input("python-too-old", message, "Build a new env:  gpuenv create")
    env, findings = describe_adopted(prefix, has, machine)
    changed = before is None or before.stack != env.stack
    env = before if before and not changed else env  # the hook is written from the record, its machine included
    try:
        if changed:
            prefixes.write(env)
        changed = bool(env_files.install(env)) or changed
    except BaseException:
        if before is None:
            with contextlib.suppress(Exception):
                env_files.uninstall(env)
            with contextlib.suppress(OSError):
                prefixes.erase_record(prefix)
        raise
    registry.remember(prefix)
    if has.torch:
        from provisioner.diagnosis.doctor.torch_checks import warnings_for_adopted

        findings += warnings_for_adopted(env, machine)
    return Adopted(env, changed, findings)
