"""Asks nvidia-smi how much of each card's memory is taken, and by which programs."""

from __future__ import annotations

import contextlib
import os
from dataclasses import dataclass

from provisioner.errors import GpuenvError
from provisioner.machine.detect import smi_program
from provisioner.system import process


def read_card_memory() -> tuple[CardMemory, ...]:
    """Read each card's memory use, in nvidia-smi's order. The result is empty if nvidia-smi doesn't answer.

    Windows doesn't tell each program's share.
    """
    cards = _ask("--query-gpu=uuid,memory.total,memory.free", 3)
    programs = _ask("--query-compute-apps=gpu_uuid,pid,used_memory,process_name", 4) if cards else []
    return tuple(
        CardMemory(
            int(total) if total.isdecimal() and free.isdecimal() else 0,
            int(free) if free.isdecimal() else 0,
            tuple(
                f"{name} (process {pid})" + (f": {used} MiB" if used.isdecimal() else "")
                for card, pid, used, name in programs
                if card == uuid
            ),
        )
        for uuid, total, free in cards
    )


def _ask(query: str, fields: int) -> list[list[str]]:
    with contextlib.suppress(GpuenvError):
        if program := smi_program(os.environ):
            result = process.run([program, query, "--format=csv,noheader,nounits"], timeout=20)
            rows = [line.split(", ", fields - 1) for line in result.stdout.splitlines()]
            return [row for row in rows if result.ok and len(row) == fields]
    return []


@dataclass(frozen=True)
class CardMemory:
    """One card's memory in MiB, and the programs that use it. A total of 0 means that it is unknown."""

    total: int
    free: int
    programs: tuple[str, ...]
