"""Judges whether a CUDA library that the probe loaded is the env's own, whole, and of the right version."""

from __future__ import annotations

import re
from dataclasses import replace
from pathlib import PurePosixPath, PureWindowsPath

from provisioner.decide.commands import rebuild_fix, repair_fix
from provisioner.diagnosis.verify.device import DeviceChoice
from provisioner.model import USUAL_VARIANT, WINDOWS, Env, Finding, Fix, Stack, advice
from provisioner.probe_report import Step
from provisioner.versions import numbers

WANTS_DRIVER = re.compile(r"libcuda\.so[.\d]*: cannot open|nvcuda\.dll")
_INSUFFICIENT_DRIVER = 35  # a cudaError_t
_UPDATE_DRIVER = "Update the NVIDIA driver, and verify again."


def judge_library(step: Step, env: Env, where: DeviceChoice) -> tuple[str, Finding | None]:
    """Judge one library's step. Returns the detail to show for the check, and its fault if it has one."""
    facts, file = step.facts, step.facts["file"]
    cudnn = step.subject.startswith("cudnn")
    family = "cuDNN" if cudnn else "CUDA"

    def fault(code: str, message: str, detail: str, *fixes: str | Fix) -> tuple[str, Finding]:
        usual = (rebuild_fix if env.adopted else repair_fix)(env)
        return detail, Finding(code, "error", message, (f"{file}: {detail}",), fixes=advice(*fixes or (usual,)))

    missing = ("cudnn-missing" if cudnn else "cuda-libs-missing", f"The env's {family} is missing or damaged.")
    if "unloadable" in facts:
        if where.device == "cpu" and facts["in_env"] and WANTS_DRIVER.search(facts["unloadable"]):
            return "present; it can't be opened without a driver", None
        return fault(*missing, facts["unloadable"])
    path, version = facts["path"], facts.get("version")
    if not inside(path, env):
        if not facts["in_env"]:
            return fault(*missing, f"not in the env; {path} is loaded in its place")
        message = "A library from outside the env is loaded in place of its own."
        fix = "Take that copy off LD_PRELOAD, LD_LIBRARY_PATH or PATH, or remove it."
        return fault("library-shadowed", message, path, fix, replace(rebuild_fix(env), alternative=True))
    if "hollow" in facts:
        return fault(*missing, f"{path} isn't the real library: it has no version function")
    mismatch = (f"{family.lower()}-version-mismatch", f"The env's {family} isn't the version that it was built with.")
    note = ""
    if step.subject == "cudart" and facts.get("status"):  # before CUDA 12 it answers only once it has a GPU
        if where.device == "gpu" and facts["status"] == _INSUFFICIENT_DRIVER:
            message = f"The driver is too old for CUDA {env.stack.cuda}."
            return fault("driver-too-old", message, "cudaErrorInsufficientDriver", _UPDATE_DRIVER)
        named = re.search(r"\.so\.(\d+\.\d+)\.\d+$", path)
        version = named[1] if named else None
        note = f" (it gave CUDA error {facts['status']} for its version, so only its file name was checked)"
    elif facts.get("status"):
        return fault(*mismatch, f"{path} fails its version check with status {facts['status']}")
    if version and (wanted := _wanted_instead(step.subject, file, version, env.stack)):
        return fault(*mismatch, f"{path} is version {version}, not {wanted}")
    return f"{version or ''} {path}{note}".strip(), None


def _wanted_instead(name: str, file: str, version: str, stack: Stack) -> str | None:
    have = numbers(version)[:2]
    if wanted := {"cudnn": stack.cudnn, "cudart": stack.cuda}.get(name):
        floor = numbers(wanted)[: 2 if stack.torch_variant == USUAL_VARIANT else 1]  # the others' weren't measured
        exact = name == "cudart" and floor[0] < 11  # minor versions are compatible only from CUDA 11
        return None if (have == floor if exact else have[0] == floor[0] and have >= floor) else wanted
    # The others have version numbers of their own, with the major in the name: libcufft.so.10, cufft64_100.dll.
    suffix = re.search(r"(?:\.so\.|64_)(\d\d?)", file)
    return suffix[1] if suffix and int(suffix[1]) != have[0] else None


def inside(path: str, env: Env) -> bool:
    pure = PureWindowsPath if env.stack.platform == WINDOWS else PurePosixPath
    return pure(path).is_relative_to(env.prefix)
