"""Works out the stack of an env that gpuenv didn't make, and what it lacks."""

from __future__ import annotations

import posixpath
from dataclasses import replace
from pathlib import Path

from provisioner.activation.scan import contents_of
from provisioner.catalog.load import load_catalog
from provisioner.decide import compatibility
from provisioner.decide.alternatives import suggest_alternative
from provisioner.decide.commands import create_fix
from provisioner.decide.request import TENSORFLOW_PACKAGES, Request
from provisioner.envs.adopted_torch import for_torch_alone, shares_cuda, with_torch
from provisioner.model import Env, Finding, Machine, Stack, advice, faults
from provisioner.packages.importable import ImportablePackages
from provisioner.versions import minor_of


def describe_adopted(prefix: Path, installed: ImportablePackages, machine: Machine) -> tuple[Env, tuple[Finding, ...]]:
    """Describe an env that gpuenv didn't make, with warnings about what it lacks.

    The stack lists only the libraries that the env holds. The others may still come from the system.
    Beside TensorFlow it has PyTorch only if the two use the same libraries.
    """
    catalog = load_catalog()
    packages = [name for name in TENSORFLOW_PACKAGES if name in installed.pip]
    version = installed.pip[packages[0]] if packages else None
    build = catalog.releases.get(minor_of(version)) if version else None
    cuda = _version(installed, ("cudatoolkit", "cuda-version"), "nvidia-cuda-runtime-")
    cudnn = _version(installed, ("cudnn",), "nvidia-cudnn-")
    stack = Stack(machine.platform, version, installed.python, cuda and minor_of(cuda), cudnn, channels=())
    env = Env(str(prefix), stack, machine, adopted=True)
    if installed.torch and not version:
        return for_torch_alone(env, installed.torch, installed, catalog), ()
    if build is None:
        what = f"gpuenv doesn't know TensorFlow {version}" if version else "This env has no TensorFlow"
        return env, (Finding("unknown-release", "warning", f"{what}, so its CUDA can't be checked against it."),)

    rebuild = create_fix("Build an env that has what it needs", Request(tensorflow=build.release), machine.platform)
    from_pip = "tensorflow" not in installed.conda  # conda's builds are made for other CUDA versions
    if machine.platform not in build.platforms or (from_pip and build.package not in packages):
        message = f"This env's TensorFlow {version} is a build for the CPU alone."
        fixes = suggest_alternative(build.release, Request(), machine, catalog)
        return replace(env, stack=replace(stack, cuda=None, cudnn=None)), (
            Finding("cpu-only-build", "warning", message, fixes=fixes),
        )

    torch = installed.torch if installed.torch and shares_cuda(installed.torch, build.built_cuda, installed) else None
    contents = contents_of(replace(env, stack=with_torch(stack, torch, installed, catalog)) if torch else env)
    held = {posixpath.basename(library.path) for library in contents.libraries}
    wanted = catalog.libraries(build, machine.platform)
    findings = []
    if missing := [library for library in wanted if library.file not in held and (from_pip or not cuda)]:
        code = "cudnn-missing" if [library.name for library in missing] == ["cudnn"] else "cuda-libs-missing"
        message = (
            "The env lacks CUDA libraries that its TensorFlow needs. Unless the system has them, it will use the CPU."
        )
        findings.append(Finding(code, "warning", message, tuple(library.file for library in missing), advice(rebuild)))
    stack = replace(
        stack,
        cuda=stack.cuda or build.built_cuda,
        cudnn=cudnn or build.built_cudnn,
        libraries=tuple(library for library in wanted if library.file in held),
        ptxas=any("ptxas" in place for place, _ in contents.cuda_files),
    )
    for fault in faults(compatibility.judge_pairing(compatibility.pairing_of(stack, catalog), machine, catalog)):
        findings.append(
            replace(fault, severity="warning", fixes=suggest_alternative(build.release, Request(), machine, catalog))
        )
    return replace(env, stack=with_torch(stack, torch, installed, catalog) if torch else stack), tuple(findings)


def _version(installed: ImportablePackages, conda_names: tuple[str, ...], wheel_start: str) -> str | None:
    found = [installed.conda[name] for name in conda_names if name in installed.conda]
    found += [version for name, version in sorted(installed.pip.items()) if name.startswith(wheel_start)]
    return found[0] if found else None
