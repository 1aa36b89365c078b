"""Export one stack of a lock for another tool."""

from __future__ import annotations

import os
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from provisioner.catalog.load import load_catalog
from provisioner.decide.choose import default_name
from provisioner.decide.from_lock import choose_from_lock
from provisioner.decide.request import Request, package_name
from provisioner.decide.several_envs import part_of_lock
from provisioner.envs import package_settings
from provisioner.envs.env_lock import lock_of
from provisioner.errors import bad_input
from provisioner.model import USUAL_VARIANT, Env, Finding, Lock, LockedStack, Machine, advice, describe
from provisioner.operations.envs import find
from provisioner.packages.constraints import condas_tensorflow
from provisioner.packages.lockfile import read_lock
from provisioner.packages.overrides import layer_release
from provisioner.packages.pypi import pip_config, sources
from provisioner.project import export_formats
from provisioner.system import generated_file
from provisioner.system.log import Log, Progress, silent

if TYPE_CHECKING:
    from provisioner.packages.conda.tool import Conda
    from provisioner.packages.pypi.uv import Pip

__all__ = ["Exported", "export"]

Format = Literal["explicit", "requirements", "pixi"]


@dataclass(frozen=True)
class Exported:
    locked: LockedStack
    text: str
    changed: bool  # whether `output` was written
    findings: tuple[Finding, ...]


def export(
    source: str,
    form: Format,
    *,
    stack: int | None = None,
    env: str | None = None,
    machine: Machine | None = None,
    output: str | Path | None = None,
    channels: tuple[str, ...] = (),
    conda_exe: str | None = None,
    progress: Progress = silent,
) -> Exported:
    """Write a stack of a lock or an env for another tool.

    Of several stacks, it takes number `stack`, or `machine`'s, or this machine's. Of several envs, it takes
    the one with the key `env`, unless `stack` alone says which.
    """
    lock, built = _lock(source)
    if stack is None or env is not None:
        lock = part_of_lock(lock, env, source)
    locked, found = _chosen(lock, stack, machine)

    @cache
    def tools() -> tuple[Conda, Pip]:
        from provisioner.packages.tools import package_tools

        settings = package_settings.pip_settings(built) if built else ()
        return package_tools(Log("export", progress), conda_exe, channels, pip_settings=settings)

    if built:
        from provisioner.envs.snapshot import as_installed

        locked, left_out = as_installed(built, locked, tools)
        found += left_out
    if form == "requirements":
        text = export_formats.requirements(locked)
        of_conda = "CUDA and Python" if locked.stack.cuda and not locked.stack.torch else "Python"
        found += _partial_export(f"TensorFlow, {of_conda}" if condas_tensorflow(locked.stack) else of_conda, "explicit")
    else:
        address = tools()[0].settings.address
        if form == "explicit":
            text = export_formats.explicit(locked, address)
            wheels = set(map(package_name, locked.stack.pip))
            by_pip = [each.title for each in locked.stack.frameworks if wheels & set(each.distributions)]
            found += _partial_export(" and ".join(by_pip), "requirements") if by_pip else ()
        else:
            index = os.environ.get("UV_DEFAULT_INDEX") or pip_config.pip_settings(os.environ).get("index-url")
            text = export_formats.pixi(locked, lock.name or default_name(locked.stack), address, index)
    found += () if form == "explicit" else sources.left_out([locked.stack], "This format")
    if form != "explicit" and (build := locked.stack.torch_variant) != USUAL_VARIANT:
        fix = f"Give the installer the folder {build} of PyTorch's own index as an extra index."
        found += (Finding("own-index", "warning", "This file doesn't say where PyTorch is.", fixes=advice(fix)),)
    if layer_release(locked.stack):
        message = (
            f"This format can't hold the layer that runs TensorFlow {locked.stack.serves} code. "
            f"An env that is built from it is a plain TensorFlow {locked.stack.tensorflow}."
        )
        fix = "To get the same env elsewhere, use `gpuenv create --lock` or `gpuenv bundle`."
        found += (Finding("left-out", "warning", message, fixes=advice(fix)),)
    unset = [name for name, value in locked.stack.variables if form != "pixi" or not export_formats.pixi_keeps(value)]
    if unset:
        message = f"This format can't hold the value of {', '.join(unset)} as it is."
        found += (Finding("left-out", "warning", message, fixes=advice("Set it yourself before Python starts.")),)
    return Exported(locked, text, output is not None and generated_file.write(output, text), found)


def _partial_export(missing: str, other: str) -> tuple[Finding, ...]:
    fix = f"Export --format {other} too. After installing both, `gpuenv adopt` adds the launchers and the hook."
    return (Finding("partial-export", "info", f"This file leaves out {missing}.", fixes=advice(fix)),)


def _lock(source: str) -> tuple[Lock, Env | None]:
    if source == "-" or os.path.isfile(source) or (source.endswith((".lock", ".yml")) and not os.path.exists(source)):
        return read_lock(source), None
    env = find(source)
    if lock := lock_of(env):
        return replace(lock, name=lock.name or env.name), env
    raise bad_input("no-lock", f"gpuenv didn't build {env.name}, so it has no lock.", "Use `conda env export` for it.")


def _chosen(lock: Lock, number: int | None, machine: Machine | None) -> tuple[LockedStack, tuple[Finding, ...]]:
    listed = "\n".join(
        f"  --stack {n}   {describe(each.stack)}, for {each.stack.platform}" for n, each in enumerate(lock.stacks, 1)
    )
    if number is not None and machine:
        raise bad_input("conflicting-options", "--stack and a described machine both choose the stack.", "Give one.")
    if number is not None and not 1 <= number <= len(lock.stacks):
        raise bad_input("no-such-stack", f"The lock has no stack {number}.", f"Choose from:\n{listed}")
    if number is not None or (len(lock.stacks) == 1 and machine is None):
        return lock.stacks[(number or 1) - 1], ()
    from provisioner.operations.detect import detect

    locked, found = choose_from_lock(lock, machine or detect(), load_catalog(), Request())
    if machine is None:
        message = f"This is this machine's stack: {describe(locked.stack)}."
        found += (Finding("stack-chosen", "info", message, fixes=advice(f"The lock has:\n{listed}")),)
    return locked, found
