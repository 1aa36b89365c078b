"""Turns a spec's `machines` into PCs, and PCs into a spec's `machines`."""

from __future__ import annotations

import contextlib
import os
from dataclasses import replace
from functools import cache
from pathlib import Path

from provisioner.decide.fleet import kind_of
from provisioner.errors import Exit, GpuenvError, bad_input
from provisioner.machine import arm, driver_findings
from provisioner.machine.description import parse_driver, parse_platform
from provisioner.machine.detect import card_table
from provisioner.machine.room.saved_files import place_of, read_pcs
from provisioner.model import LINUX, Capability, Gpu, Machine, Pc, faults
from provisioner.project.spec import MachineEntry, NodeReader


@cache
def card_named(text: str) -> Gpu:
    return arm.card_named(text, card_table())


def pcs_of_entry(entry: MachineEntry, number: int, folder: Path, read: NodeReader) -> list[Pc]:
    """Return the PCs that one item of `machines` stands for. An item that names a file may stand for many."""

    def line(key: str) -> int:
        return entry.lines.get(key, entry.lines[""])

    with read.at(line("platform")):
        platform = None if entry.platform is None else parse_platform(entry.platform)
    with read.at(line("driver")):
        driver = None if entry.driver is None or entry.driver.lower() == "none" else parse_driver(entry.driver)
    with read.at(line("gpu")):
        gpus = tuple(card_named(text) for text in entry.gpu or () if text.lower() != "none")
        if gpus and len(gpus) < len(entry.gpu or ()):
            raise bad_input("bad-gpu", "`none` contradicts the other cards.", "Give either the cards or none.")
    if entry.file is None:
        found = [Pc(f"machine {number}", Machine(platform or LINUX))]
    else:
        try:
            found = read_pcs([entry.file.replace("\\", "/")], folder)
        except GpuenvError as error:
            message = f"{read.source}, line {line('file')}: {error.message}"
            raise GpuenvError(error.code, message, error.hint, Exit.USAGE) from None

    def stated(machine: Machine) -> Machine:
        if platform and platform != machine.platform:
            machine = replace(machine, platform=platform, glibc=None, os=None, wsl=False)
        if entry.gpu is not None:
            kept = tuple(finding for finding in machine.findings if finding.code not in driver_findings.ABOUT_CARDS)
            machine = replace(machine, gpus=gpus, findings=kept if gpus else ())
        if driver:
            machine = replace(machine, driver=driver, driver_cuda=None, findings=())
        wsl = machine.wsl or (entry.platform or "").lower().startswith("wsl") if entry.wsl is None else entry.wsl
        avx = machine.avx if entry.avx is None else entry.avx
        avx2 = machine.avx2 if entry.avx2 is None else entry.avx2
        machine = replace(machine, glibc=entry.glibc or machine.glibc, avx=avx, avx2=avx2, wsl=wsl)
        return arm.with_processor_of_cards(machine)

    return [replace(pc, name=(len(found) == 1 and entry.name) or pc.name, machine=stated(pc.machine)) for pc in found]


def entry_for(pc: Pc, folder: Path) -> MachineEntry:
    """Make the item of `machines` for a PC.

    It describes the machine, so that the spec stands alone. Where the keys can't say it all, it names the PC's file.
    """
    machine, kind = pc.machine, kind_of(pc.machine)
    names = [_card_text(gpu.name, gpu.capability) for gpu in machine.gpus]
    if pc.file and (None in names or kind.driver_cuda or faults(machine.findings)):
        file = os.path.abspath(pc.file)
        with contextlib.suppress(ValueError):  # on another drive
            file = os.path.relpath(file, folder)
        return MachineEntry(pc.name, place_of(pc, Path(file).as_posix()), machine.platform)
    if None in names:
        hint = "Save it as a file, and give that."
        raise bad_input("unknown-gpu", "The machine on standard input has a card that gpuenv doesn't know.", hint)
    glibc = kind.glibc and ".".join(kind.glibc.split(".")[:2])
    cards = tuple(filter(None, names))
    return MachineEntry(
        pc.name, None, machine.platform, cards, kind.driver, glibc, kind.avx, kind.wsl or None, kind.avx2
    )


@cache
def _card_text(name: str, capability: Capability | None) -> str | None:
    """Find the words that a spec reads back as this capability."""
    for text in (name, str(capability)) if capability else ():
        with contextlib.suppress(GpuenvError):
            if card_named(text).capability == capability:
                return text
    return None
