"""Gives the Machine to work for: this one, a saved one, or one that options describe."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from provisioner.decide import cards, driverstate
from provisioner.errors import bad_input
from provisioner.formats import saved
from provisioner.formats.described import parse_driver, parse_platform
from provisioner.formats.machine import SavedPc
from provisioner.model import LINUX, PLATFORMS, Machine
from provisioner.system import detect as system
from provisioner.system import files, hardware

__all__ = [
    "detect",
    "file_and_part",
    "parse_driver",
    "parse_machine",
    "parse_platform",
    "read_machine",
    "read_saved",
    "target",
]


def detect() -> Machine:
    """This computer, with the state of its driver in `findings`."""
    return system.detect()


def read_machine(path: str | Path) -> Machine:
    """The one machine in a file that `read_saved` reads. Of several different ones, the path must pick one."""
    return _only(read_saved(path), _source(path))


def parse_machine(text: str, source: str) -> Machine:
    """Like read_machine, for text. `source` names it in errors."""
    return _only(_parse(text, source), source)


def read_saved(path: str | Path) -> list[SavedPc]:
    """The PCs in a sheet, or in saved nvidia-smi or `detect --json` output.

    "-" is standard input, and FILE#NAME is one of a file's PCs.
    """
    file, part = file_and_part(str(path))
    found = _parse(files.read_text(file), _source(file))
    if part is None:
        return found
    if chosen := [pc for pc in found if (pc.part or "1").casefold() == part.casefold()]:
        return chosen
    raise bad_input("no-such-pc", f"{file} has no PC called {part!r}.", f"It has {_parts(found)}.")


def file_and_part(place: str) -> tuple[str, str | None]:
    """Splits FILE#NAME. Either may have a # of its own."""
    if not os.path.exists(place):
        for at in reversed([at for at, sign in enumerate(place) if sign == "#"]):
            if os.path.isfile(place[:at]):
                return place[:at], place[at + 1 :]
    return place, None


def _source(path: str | Path) -> str:
    return "standard input" if str(path) == "-" else str(path)


def _parse(text: str, source: str) -> list[SavedPc]:
    return [
        replace(pc, machine=replace(pc.machine, gpus=system.with_capabilities(pc.machine.gpus)))
        for pc in saved.parse(text, source, system.card_table(), _usual_platform())
    ]


def _only(found: list[SavedPc], source: str) -> Machine:
    if len({pc.machine for pc in found}) > 1:
        file = "FILE" if source == _source("-") else source
        raise bad_input(
            "several-machines",
            f"{source} holds {len(found)} PCs that differ ({_parts(found)}), and this command is for one.",
            f'Pick one by giving the file as "{file}#{found[0].part}". `gpuenv fleet` takes them all.',
        )
    return found[0].machine


def _parts(found: list[SavedPc]) -> str:
    return ", ".join(pc.part or "1" for pc in found[:10]) + ", ..." * (len(found) > 10)


def target(
    gpus: Sequence[str] = (), driver: str | None = None, platform: str | None = None, machine_file: str | None = None
) -> Machine:
    """The machine that --gpu, --driver, --platform and --machine describe; this one if none is given."""
    driver = None if driver is None else parse_driver(driver)
    platform = None if platform is None else parse_platform(platform)
    named = tuple(cards.parse_gpu(text, system.card_table()) for text in gpus if text.strip().lower() != "none")
    if named and len(named) < len(gpus):
        raise bad_input("bad-gpu", "--gpu none contradicts the other --gpu.", "Give either the cards or none.")

    if machine_file is not None:
        machine = read_machine(machine_file)
        if platform and platform != machine.platform:
            machine = replace(machine, platform=platform, glibc=None, os=None, wsl=False)
    elif gpus:
        platform = platform or _usual_platform()
        machine = hardware.describe() if platform == system.this_platform() else Machine(platform)
    else:
        machine = detect()
        if platform and platform != machine.platform:  # the same cards under another system
            same = tuple(replace(gpu, hidden=False) for gpu in machine.gpus)
            machine = Machine(platform, same, findings=() if same else (driverstate.no_gpu(),))

    if gpus:
        kept = tuple(finding for finding in machine.findings if finding.code not in driverstate.ABOUT_CARDS)
        machine = replace(machine, gpus=named, findings=kept if named else (driverstate.no_gpu(),))
    if driver:
        kept = tuple(finding for finding in machine.findings if finding.code in driverstate.ABOUT_CARDS)
        machine = replace(machine, driver=driver, driver_cuda=None, findings=kept)
    return machine


def _usual_platform() -> str:
    """For a machine whose platform isn't given: this one's, but someone on a Mac is planning for Linux."""
    here = system.this_platform()
    return here if here in PLATFORMS else LINUX
