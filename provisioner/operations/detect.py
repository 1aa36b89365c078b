"""Gives the Machine to work for: this one, a saved one, or one that options describe."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from provisioner.errors import bad_input
from provisioner.machine import arm, cards, driver_findings, hardware
from provisioner.machine import detect as detection
from provisioner.machine.description import parse_driver, parse_platform
from provisioner.model import Machine

__all__ = ["detect", "read_machine", "target"]


def detect() -> Machine:
    """Detect this computer's cards and system. The state of its driver is in `findings`."""
    return detection.detect()


def read_machine(path: str | Path) -> Machine:
    """Read one machine from a sheet, or from saved output. FILE#NAME picks one of several."""
    from provisioner.machine.room.saved_files import part_names, read_saved, source_name

    found, source = read_saved(path), source_name(path)
    if len({pc.machine for pc in found}) > 1:
        file = "FILE" if source == source_name("-") else source
        raise bad_input(
            "several-machines",
            f"{source} holds {len(found)} PCs that differ ({part_names(found)}), and this command is for one.",
            f'Pick one by giving the file as "{file}#{found[0].part}". `gpuenv fleet` takes them all.',
        )
    return found[0].machine


def target(
    gpus: Sequence[str] = (), driver: str | None = None, platform: str | None = None, machine_file: str | None = None
) -> Machine:
    """Return the machine that --gpu, --driver, --platform and --machine describe; this one if none is given."""
    driver = None if driver is None else parse_driver(driver)
    platform = None if platform is None else parse_platform(platform)
    gpus = [name for text in gpus for name in cards.counted(text)]
    named = tuple(arm.card_named(text, detection.card_table()) for text in gpus if text.strip().lower() != "none")
    if named and len(named) < len(gpus):
        raise bad_input("bad-gpu", "--gpu none contradicts the other --gpu.", "Give either the cards or none.")

    if machine_file is not None:
        machine = read_machine(machine_file)
        if platform and platform != machine.platform:
            machine = replace(machine, platform=platform, glibc=None, os=None, wsl=False)
    elif gpus:
        platform = platform or detection.usual_platform()
        machine = hardware.describe() if platform == detection.this_platform() else Machine(platform)
    else:
        machine = detect()
        if platform and platform != machine.platform:  # the same cards under another system
            same = tuple(replace(gpu, hidden=False) for gpu in machine.gpus)
            machine = Machine(platform, same, findings=() if same else (driver_findings.no_gpu(),))

    if gpus:
        kept = tuple(finding for finding in machine.findings if finding.code not in driver_findings.ABOUT_CARDS)
        machine = replace(machine, gpus=named, findings=kept if named else (driver_findings.no_gpu(),))
    if driver:
        kept = tuple(finding for finding in machine.findings if finding.code in driver_findings.ABOUT_CARDS)
        machine = replace(machine, driver=driver, driver_cuda=None, findings=kept)
    return arm.with_processor_of_cards(machine) if gpus else machine
