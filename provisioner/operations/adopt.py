"""Give an existing conda env or venv the launchers and the hook, and take them away again."""

from __future__ import annotations

import contextlib
import os
import posixpath
from dataclasses import dataclass, replace
from pathlib import Path

from provisioner.activation import env_files
from provisioner.activation.model import check_prefix
from provisioner.activation.scan import contents_of
from provisioner.catalog.load import load_catalog
from provisioner.decide import compatibility
from provisioner.decide.alternatives import suggest_alternative
from provisioner.decide.choose import check_platform
from provisioner.decide.request import TENSORFLOW_PACKAGES, Request
from provisioner.envs import prefixes, registry
from provisioner.errors import bad_input
from provisioner.model import HOME_FOLDER, Env, Finding, Machine, Stack, faults
from provisioner.operations.detect import detect
from provisioner.operations.envs import list_envs
from provisioner.packages.importable import ImportablePackages, conda_envs_called, env_holding, importable_packages
from provisioner.system.files import absolute
from provisioner.versions import minor_of, numbers


@dataclass(frozen=True)
class Adopted:
    env: Env
    changed: bool
    findings: tuple[Finding, ...]  # what launchers can't cure


def locate(text: str) -> Path:
    """The conda env or venv with this name, folder or interpreter."""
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
    """Its packages aren't touched. Adopting again catches up with changes to them."""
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
    env, findings = _examine(prefix, has, machine)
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
    return Adopted(env, changed, findings)


def _examine(prefix: Path, has: ImportablePackages, machine: Machine) -> tuple[Env, tuple[Finding, ...]]:
    """The stack lists only the libraries that the env holds. The others may still come from the system."""
    known = load_catalog()
    packages = [name for name in TENSORFLOW_PACKAGES if name in has.pip]
    version = has.pip[packages[0]] if packages else None
    release = known.releases.get(minor_of(version)) if version else None
    cuda = _version(has, ("cudatoolkit", "cuda-version"), "nvidia-cuda-runtime-")
    cudnn = _version(has, ("cudnn",), "nvidia-cudnn-")
    stack = Stack(machine.platform, version, has.python, cuda and minor_of(cuda), cudnn, channels=())
    env = Env(str(prefix), stack, machine, adopted=True)
    if release is None:
        what = f"gpuenv doesn't know TensorFlow {version}" if version else "This env has no TensorFlow"
        return env, (Finding("unknown-release", "warning", f"{what}, so its CUDA can't be checked against it."),)

    rebuild = f"Build an env that has what it needs:  gpuenv create --tf {release.minor}"
    from_pip = "tensorflow" not in has.conda  # conda's builds are made for other CUDA versions
    if machine.platform not in release.platforms or (from_pip and release.package not in packages):
        message = f"This env's TensorFlow {version} is a build for the CPU alone."
        fix = suggest_alternative(release.minor, Request(), machine, known)
        return replace(env, stack=replace(stack, cuda=None, cudnn=None)), (
            Finding("cpu-only-build", "warning", message, fix=fix),
        )

    contents = contents_of(env)
    held = {posixpath.basename(library.path) for library in contents.libraries}
    wanted = known.libraries(release, machine.platform)
    findings = []
    if missing := [library for library in wanted if library.file not in held and (from_pip or not cuda)]:
        code = "cudnn-missing" if [library.name for library in missing] == ["cudnn"] else "cuda-libs-missing"
        message = (
            "The env lacks CUDA libraries that its TensorFlow needs. Unless the system has them, it will use the CPU."
        )
        findings.append(Finding(code, "warning", message, tuple(library.file for library in missing), rebuild))
    stack = replace(
        stack,
        cuda=stack.cuda or release.built_cuda,
        cudnn=cudnn or release.built_cudnn,
        libraries=tuple(library for library in wanted if library.file in held),
        ptxas=any("ptxas" in place for place, _ in contents.cuda_files),
    )
    for fault in faults(compatibility.judge_pairing(compatibility.pairing_of(stack, known), machine, known)):
        findings.append(
            replace(fault, severity="warning", fix=suggest_alternative(release.minor, Request(), machine, known))
        )
    return replace(env, stack=stack), tuple(findings)


def _version(has: ImportablePackages, conda_names: tuple[str, ...], wheel_start: str) -> str | None:
    found = [has.conda[name] for name in conda_names if name in has.conda]
    found += [version for name, version in sorted(has.pip.items()) if name.startswith(wheel_start)]
    return found[0] if found else None
