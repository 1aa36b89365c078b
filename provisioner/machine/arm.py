"""Recognises the cards that come only with an Arm processor, for which TensorFlow's NVIDIA builds aren't made."""

from __future__ import annotations

import re
from dataclasses import replace

from provisioner.machine import cards
from provisioner.model import LINUX, WINDOWS, Gpu, Machine

ARM = "linux-aarch64"
_CARD = re.compile(r"(?i)\b(?:jetson|tegra|nvgpu|xavier|orin|thor|dgx spark|gb10|g[hb][23]00)\b")
_CAPABILITIES = ((3, 2), (5, 3), (6, 2), (7, 2), (8, 7), (10, 1), (11, 0), (12, 1))  # only Jetsons and GB10 have these


def is_arm_card(name: str) -> bool:
    return bool(_CARD.search(name))


def card_named(text: str, known: cards.CardTable) -> Gpu:
    """Find the card that a user means. An Arm board is taken at its word, though the table of cards lacks most."""
    return Gpu(text.strip(), cards.capability_of(text, known)) if is_arm_card(text) else cards.parse_gpu(text, known)


def with_processor_of_cards(machine: Machine) -> Machine:
    """Correct the platform of a machine whose description names its cards and not its processor, as nvidia-smi does."""
    on_arm = any(is_arm_card(gpu.name) or gpu.capability in _CAPABILITIES for gpu in machine.gpus)
    if on_arm and machine.platform in (LINUX, WINDOWS, ""):
        return replace(machine, platform=ARM, wsl=False)
    return machine
