"""Choose the stacks for a room of PCs, and write the spec for it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from provisioner.catalog.load import load_catalog
from provisioner.decide.fleet import Fleet, choose_for_room, common_release
from provisioner.decide.request import Request
from provisioner.decide.several_envs import full_name, split_by_hosts
from provisioner.errors import bad_input
from provisioner.machine.room.saved_files import read_pcs
from provisioner.model import PLATFORMS, Finding, Pc, faults
from provisioner.operations.spec import read_spec, typed_as
from provisioner.project import spec_writer
from provisioner.project.spec import Spec, is_name
from provisioner.project.spec_machines import entry_for
from provisioner.project.spec_request import LoadedSpec, request_for_room, with_spec
from provisioner.system import generated_file

__all__ = ["Covered", "fleet"]


@dataclass(frozen=True)
class Covered:
    """The result of `fleet`: the stacks that serve the room, and a spec for them."""

    fleet: Fleet
    spec: str  # the text of a spec that locks to the same stacks
    changed: bool  # whether `output` was written
    envs: Mapping[str, Fleet] = field(default_factory=dict)  # by key, if there are several; `fleet` is the first


def fleet(
    places: Sequence[str],
    request: Request | None = None,
    *,
    spec_file: str | Path | None = None,
    name: str | None = None,
    output: str | Path | None = None,
) -> Covered:
    """Choose the fewest stacks for the PCs in `places` and in the spec, and write a spec for them.

    Hosts that can't share an env, such as KNIME's Keras and TensorFlow 2 nodes, get one each.
    """
    _check_name(name)
    loaded = LoadedSpec(Spec(None, Request()), ()) if spec_file is None else read_spec(spec_file)
    pcs = (*loaded.pcs, *read_pcs(places))
    if not pcs:
        hint = "On each PC, run `gpuenv detect --json > NAME.json`. Then:  gpuenv fleet FOLDER"
        raise bad_input("no-machines", "No machines were given.", hint)
    given = request or Request()
    options = (("--spec", spec_file), ("--name", name), ("-o", output))
    typed = typed_as(given, "fleet", *places, *(str(word) for option in options if option[1] for word in option))
    name = name or loaded.spec.name
    asked = {each.env: (each.spec, with_spec(typed, each)) for each in loaded.each(given)}
    if not loaded.spec.envs and (split := split_by_hosts(given, load_catalog())):
        asked = {key: (loaded.spec, each) for key, each in split.items()}
    done = {key: _covered(*each, pcs, output) for key, each in asked.items()}
    room, pinned = next(iter(done.values()))
    folder = Path(output).parent if output else Path()
    entries = tuple(entry_for(each.pc, folder) for each in room.seats if each.pc.machine.platform in PLATFORMS)
    envs = {key: Spec(full_name(name, key), each) for key, (_, each) in done.items() if key}
    for each in envs.values():
        _check_name(each.name)
    text = spec_writer.dumps(Spec(name, pinned, entries, envs=envs))
    changed = output is not None and generated_file.write(output, text)
    return Covered(room, text, changed, {key: each for key, (each, _) in done.items() if key})


def _check_name(name: str | None) -> None:
    if name is not None and not is_name(name):
        raise bad_input("bad-name", f"{name!r} can't be an env's name.", "Use up to 64 letters, digits and dashes.")


def _covered(spec: Spec, given: Request, pcs: Sequence[Pc], output: str | Path | None) -> tuple[Fleet, Request]:
    """Choose one env's stacks, and make the request that a spec needs to arrive at them again."""
    request, notes = request_for_room(spec, given, pcs)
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
    is_open = (request.version or "latest").strip().lower() == "latest"
    release = (is_open and common_release(room)) or request.version
    pinned = replace(request.with_version(release), profiles=room.stacks[0].profiles)
    pinned = replace(pinned, compat=request.compat or any(stack.serves for stack in room.stacks if not request.variant))
    if request.project and len(days := {stack.as_of for stack in room.stacks}) == 1:
        pinned = replace(pinned, as_of=days.pop())  # a spec is no project, so it must state the project's day
    return replace(room, findings=(*room.findings, *notes)), pinned
