"""Suggests fixes that mend an env which gpuenv didn't make, without building a new one."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace

from provisioner.catalog.load import load_causes
from provisioner.decide.commands import adopt_fix
from provisioner.diagnosis.doctor.fixes import DAMAGED
from provisioner.diagnosis.doctor.start_checks import ABSENT
from provisioner.envs.integrity import BrokenFile
from provisioner.model import Finding, Fix, advice


def _compiler_codes() -> list[str]:
    return [code for code, cause in load_causes().by_code.items() if cause.part == "compiler"]


def with_reinstall_fix(
    findings: Sequence[Finding], broken: Sequence[BrokenFile], python: str, platform: str
) -> Sequence[Finding]:
    """Merge the symptoms of NVIDIA wheels' lost or damaged files into one finding, with the command to reinstall.

    pip counts such a wheel as installed, so only a forced install mends it. If one of the starts works, the files
    aren't the cause.
    """
    codes = (*ABSENT, *_compiler_codes(), *load_causes().codes("symptom"))
    symptoms = [each for each in findings if each.severity == "error" and each.code in codes]
    if not (symptoms and broken) or any(each.code == "activation-needed" for each in findings):
        return findings
    wheels = dict.fromkeys(each.wheel for each in broken)
    command = (python, "-m", "pip", "install", "--force-reinstall", "--no-deps", *wheels)
    fix, lines = Fix("run", "Put the files back", command, platform), tuple(each.line for each in broken[:8])
    if all(each.gone for each in broken):
        cause = replace(symptoms[0], evidence=(*lines, *symptoms[0].evidence), fixes=advice(fix))
    else:
        cause = Finding(DAMAGED, "error", "Some of NVIDIA's libraries in this env are damaged.", lines, advice(fix))
    return [cause if each is symptoms[0] else each for each in findings if each is symptoms[0] or each not in symptoms]


def with_adopt_fix(
    findings: Iterable[Finding], compiler_files: Sequence[str], prefix: str, platform: str
) -> list[Finding]:
    """Suggest `gpuenv adopt` for a ptxas or libdevice that TensorFlow misses and the env has in `compiler_files`."""
    codes = [
        code for code in _compiler_codes() if any(code.removesuffix("-missing") in file for file in compiler_files)
    ]
    fix = adopt_fix("The env has it. Let TensorFlow find it", prefix, platform)
    return [replace(each, fixes=advice(fix)) if each.code in codes else each for each in findings]
