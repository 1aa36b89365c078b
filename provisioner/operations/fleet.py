"""Choose the stacks for a room of PCs, and write the spec for it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from provisioner.catalog.load import load_catalog
from provisioner.decide.fleet import Fleet, choose_for_room, common_release
from provisioner.decide.request import Request
from provisioner.errors import bad_input
from provisioner.machine.room.saved_files import read_pcs
from provisioner.model import PLATFORMS, Finding, faults
from provisioner.operations.spec import read_spec
from provisioner.project import spec
from provisioner.project.spec import Spec
from provisioner.project.spec_machines import entry_for
from provisioner.project.spec_request import LoadedSpec, request_for_room
from provisioner.system import generated_file

__all__ = ["Covered", "fleet"]


@dataclass(frozen=True)
class Covered:
    """The result of `fleet`: the stacks that serve the room, and a spec for them."""

    fleet: Fleet
    spec: str  # the text of a spec that locks to the same stacks
    changed: bool  # whether `output` was written


def fleet(
    places: Sequence[str],
    request: Request | None = None,
    *,
    spec_file: str | Path | None = None,
    name: str | None = None,
    output: str | Path | None = None,
) -> Covered:
    """Choose the fewest stacks for the PCs in `places` and in the spec, and write a spec for them."""
    if name is not None and not spec.is_name(name):
        raise bad_input("bad-name", f"{name!r} can't be an env's name.", "Use up to 64 letters, digits and dashes.")
    loaded = LoadedSpec(Spec(None, Request()), ()) if spec_file is None else read_spec(spec_file)
    pcs = (*loaded.pcs, *read_pcs(places))
    if not pcs:
        hint = "On each PC, run `gpuenv detect --json > NAME.json`. Then:  gpuenv fleet FOLDER"
        raise bad_input("no-machines", "No machines were given.", hint)
    request, notes = request_for_room(loaded.spec, request or Request(), pcs)
    if output and request.sources:
        places_of = "\n".join(source.address for source in request.sources[:10])
        message = f"A spec can't hold a package from a folder, a file or a repository.\n{places_of}"
        hint = "Lock the project itself with `gpuenv lock`, or build wheels and name their folder with --find-links."
        raise bad_input("not-in-a-spec", message, hint)
    if request.sources or request.hashes:
        lost = "its packages from folders, files and repositories" if request.sources else "its hashes"
        notes += (Finding("left-out", "warning", f"The room's spec has the project's packages without {lost}."),)
    room = choose_for_room(request, pcs, load_catalog())
    if output and (broken := next((pc for pc in pcs if not pc.file and faults(pc.machine.findings)), None)):
        message = f"{broken.name} has a broken driver, and a spec can't point to standard input for that."
        raise bad_input("bad-machine-file", message, "Save the input as a file, and give that.")
    folder = Path(output).parent if output else Path()
    pinned = replace(request, tensorflow=request.tensorflow or common_release(room), profiles=room.stacks[0].profiles)
    pinned = replace(pinned, compat=request.compat or any(stack.serves for stack in room.stacks if not request.variant))
    if request.project and len(days := {stack.as_of for stack in room.stacks}) == 1:
        pinned = replace(pinned, as_of=days.pop())  # a spec is no project, so it must state the project's day
    entries = tuple(entry_for(each.pc, folder) for each in room.seats if each.pc.machine.platform in PLATFORMS)
    text = spec.dumps(Spec(name or loaded.spec.name, pinned, entries))
    changed = output is not None and generated_file.write(output, text)
    return Covered(replace(room, findings=(*room.findings, *notes)), text, changed)
