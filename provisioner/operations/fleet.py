"""Cover a room of PCs, and write the spec for it."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from provisioner.catalog.load import load_catalog
from provisioner.decide.fleet import Fleet, choose_for_room, common_release, kind_of
from provisioner.decide.request import Request
from provisioner.errors import GpuenvError, bad_input
from provisioner.machine.room.saved_files import place_of, read_pcs
from provisioner.model import PLATFORMS, Capability, Pc, faults
from provisioner.operations.spec import Lab, card_named, read_spec, request_for_room
from provisioner.project import spec as spec_format
from provisioner.project.spec import MachineEntry, Spec
from provisioner.system import generated_file


@dataclass(frozen=True)
class Covered:
    fleet: Fleet
    spec: str  # locks to the same stacks
    changed: bool  # whether `output` was written


def fleet(
    places: Sequence[str],
    request: Request | None = None,
    *,
    spec_file: str | Path | None = None,
    name: str | None = None,
    output: str | Path | None = None,
) -> Covered:
    """The room is the machines in `places`, with those of the spec if one is given."""
    if name is not None and not spec_format.is_name(name):
        raise bad_input("bad-name", f"{name!r} can't be an env's name.", "Use up to 64 letters, digits and dashes.")
    lab = Lab(Spec(None, Request()), ()) if spec_file is None else read_spec(spec_file)
    pcs = (*lab.pcs, *read_pcs(places))
    if not pcs:
        hint = "On each PC, run `gpuenv detect --json > NAME.json`. Then:  gpuenv fleet FOLDER"
        raise bad_input("no-machines", "No machines were given.", hint)
    request, notes = request_for_room(lab.spec, request or Request(), pcs)
    room = choose_for_room(request, pcs, load_catalog())
    if output and (broken := next((pc for pc in pcs if not pc.file and faults(pc.machine.findings)), None)):
        message = f"{broken.name} has a broken driver, and a spec can't point to standard input for that."
        raise bad_input("bad-machine-file", message, "Save the input as a file, and give that.")
    folder = Path(output).parent if output else Path()
    pinned = replace(request, tensorflow=request.tensorflow or common_release(room), profiles=room.stacks[0].profiles)
    entries = tuple(_entry(seat.pc, folder) for seat in room.seats if seat.pc.machine.platform in PLATFORMS)
    text = spec_format.dumps(Spec(name or lab.spec.name, pinned, entries))
    changed = output is not None and generated_file.write(output, text)
    return Covered(replace(room, findings=(*room.findings, *notes)), text, changed)


def _entry(pc: Pc, folder: Path) -> MachineEntry:
    """The machine written out, so that the spec stands alone; its file where the keys can't say it all."""
    machine, kind = pc.machine, kind_of(pc.machine)
    cards = [_card(gpu.name, gpu.capability) for gpu in machine.gpus]
    if pc.file and (None in cards or kind.driver_cuda or faults(machine.findings)):
        file = os.path.abspath(pc.file)
        with contextlib.suppress(ValueError):  # on another drive
            file = os.path.relpath(file, folder)
        return MachineEntry(pc.name, place_of(pc, Path(file).as_posix()), machine.platform)
    if None in cards:
        hint = "Save it as a file, and give that."
        raise bad_input("unknown-gpu", "The machine on standard input has a card that gpuenv doesn't know.", hint)
    glibc = kind.glibc and ".".join(kind.glibc.split(".")[:2])
    return MachineEntry(
        pc.name, None, machine.platform, tuple(filter(None, cards)), kind.driver, glibc, kind.avx, kind.wsl or None
    )


@cache
def _card(name: str, capability: Capability | None) -> str | None:
    """The words that a spec reads back as this capability."""
    for text in (name, str(capability)) if capability else ():
        with contextlib.suppress(GpuenvError):
            if card_named(text).capability == capability:
                return text
    return None
