"""Decides whether an env is verified on the GPU or on the CPU."""

from __future__ import annotations

from dataclasses import dataclass

from provisioner.diagnosis.verify.results import Device
from provisioner.model import Env, Finding, Machine, advice, faults
from provisioner.quoting import shell_join


@dataclass(frozen=True)
class DeviceChoice:
    """Where an env can be verified on this machine, and what the user must know about that."""

    device: Device
    gpus: int = 0  # how many the framework should register
    findings: tuple[Finding, ...] = ()


def choose_device(env: Env, machine: Machine, allow_cpu: bool = True) -> DeviceChoice:
    """Choose the GPU if the env and the machine can use one; otherwise the CPU, with a finding if that isn't meant.

    Unless `allow_cpu` is true, a GPU env has a fault wherever there is no card.
    """
    if env.stack.cuda is None:
        return DeviceChoice("cpu")
    if faults(machine.findings):
        return DeviceChoice("cpu", findings=faults(machine.findings))
    if visible := [gpu for gpu in machine.gpus if not gpu.hidden]:
        return DeviceChoice("gpu", len(visible))
    if machine.gpus:
        finding = Finding(
            "gpu-hidden",
            "error",
            f"CUDA_VISIBLE_DEVICES hides every GPU, so {env.stack.framework.title} would use the CPU.",
            tuple(gpu.name for gpu in machine.gpus),
            advice("Unset CUDA_VISIBLE_DEVICES, and verify again."),
        )
    elif env.machine.driver and env.machine.gpus:
        finding = Finding(
            "driver-missing",
            "error",
            "This env was made for a machine with an NVIDIA card and driver, and no card can be found now.",
            tuple(f"made for {gpu.name}, driver {env.machine.driver}" for gpu in env.machine.gpus),
            advice("Install the NVIDIA driver again, or verify on the machine that has the card."),
        )
    elif not allow_cpu:
        finding = Finding(
            "no-gpu",
            "error",
            "This env is for a GPU, and this machine has no NVIDIA card, so it would use the CPU.",
            fixes=advice("In a cluster's job, ask for a GPU. To check the env on the CPU alone, add --allow-cpu."),
        )
    else:
        finding = Finding(
            "verified-on-cpu",
            "warning",
            "This machine has no NVIDIA card, so NOTHING WAS CHECKED ON A GPU. Here the env can only use the CPU.",
            fixes=advice(
                f"On a machine with the card, run: gpuenv verify {shell_join(env.stack.platform, env.prefix)}"
            ),
        )
    return DeviceChoice("cpu", findings=(finding,))
