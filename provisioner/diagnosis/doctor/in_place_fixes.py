"""The cures that the files of an env allow, where gpuenv didn't make that env."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace

from provisioner.decide.commands import adopt_fix
from provisioner.diagnosis.doctor.fixes import DAMAGED
from provisioner.diagnosis.doctor.start_checks import SYMPTOMS
from provisioner.envs.integrity import BrokenFile
from provisioner.model import Finding, Fix, advice

_OF_THE_COMPILER = ("ptxas-missing", "libdevice-missing")
_OF_A_LOST_FILE = ("cuda-libs-missing", "cudnn-missing", *_OF_THE_COMPILER, *SYMPTOMS)


def reinstalling(
    findings: Sequence[Finding], broken: Sequence[BrokenFile], python: str, platform: str
) -> Sequence[Finding]:
    """pip counts such a wheel as installed, so only a forced install mends it. Where a start works, the files do."""
    follow = [each for each in findings if each.severity == "error" and each.code in _OF_A_LOST_FILE]
    if not (follow and broken) or any(each.code == "activation-needed" for each in findings):
        return findings
    wheels = dict.fromkeys(each.wheel for each in broken)
    command = (python, "-m", "pip", "install", "--force-reinstall", "--no-deps", *wheels)
    fix, lines = Fix("run", "Put the files back", command, platform), tuple(each.line for each in broken[:8])
    if all(each.gone for each in broken):
        cause = replace(follow[0], evidence=(*lines, *follow[0].evidence), fixes=advice(fix))
    else:
        cause = Finding(DAMAGED, "error", "Some of NVIDIA's libraries in this env are damaged.", lines, advice(fix))
    return [cause if each is follow[0] else each for each in findings if each is follow[0] or each not in follow]


def adopting(findings: Iterable[Finding], held: Sequence[str], prefix: str, platform: str) -> list[Finding]:
    """`held` are the compiler's files that the env has."""
    codes = [code for code in _OF_THE_COMPILER if any(code.removesuffix("-missing") in file for file in held)]
    fix = adopt_fix("The env has it. Let TensorFlow find it", prefix, platform)
    return [replace(each, fixes=advice(fix)) if each.code in codes else each for each in findings]
