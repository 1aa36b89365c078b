"""Recognises the cards that come only with an Arm processor, for which TensorFlow's NVIDIA builds aren't made."""

from __future__ import annotations

import re
from dataclasses import replace

from provisioner.model import LINUX, WINDOWS, Machine

ARM = "linux-aarch64"
_CARD = re.compile(r"(?i)\b(?:jetson|tegra|nvgpu|xavier|orin|thor|dgx spark|gb10|g[hb][23]00)\b")


def is_arm_card(name: str) -> bool:
    return bool(_CARD.search(name))


def with_processor_of_cards(machine: Machine) -> Machine:
    """Correct the platform of a machine whose description names its cards and not its processor, as nvidia-smi does."""
    if machine.platform in (LINUX, WINDOWS, "") and any(is_arm_card(gpu.name) for gpu in machine.gpus):
        return replace(machine, platform=ARM, wsl=False)
    return machine
