"""The fleet command."""

import re
from collections import Counter
from typing import TYPE_CHECKING, Annotated, Any

import typer

from provisioner.cli import options as o
from provisioner.cli import render, views
from provisioner.cli.layout import Prose
from provisioner.cli.options import output_file
from provisioner.cli.several_envs import Report, joined
from provisioner.frameworks import FRAMEWORKS, Framework
from provisioner.machine import machine_file
from provisioner.model import describe

if TYPE_CHECKING:
    from provisioner.decide.fleet import Assignment, Fleet


_VERDICTS = {
    "gpu": ("GPU", "green"),
    "unknown": ("can't tell", "yellow"),
    "update-driver": ("update the driver", "yellow"),
    "cpu-only": ("CPU only", "yellow"),
    "unsupported": ("can't run it", "red"),
}


def fleet(
    files: Annotated[
        list[str] | None,
        typer.Argument(metavar="FILE", help="A sheet of PCs, or saved `detect --json` or nvidia-smi output."),
    ] = None,
    spec: o.SpecFile = None,
    *,
    request: o.RoomRequest,
    name: Annotated[str | None, o.option("--name", "NAME", "The env's name, for the spec.")] = None,
    output: Annotated[str | None, output_file("Write the room's spec here.")] = None,
    as_json: o.Json = False,
) -> None:
    """Find the fewest sets of versions (stacks) for a room of PCs. Shows what each PC gets, and needs no network.

    \b
    gpuenv fleet machines
    gpuenv fleet machines/*.json --for knime-tf2 --name course -o course.yml
    gpuenv fleet machines --for knime-keras --for knime-tf2
    """
    from provisioner.operations import fleet as operation

    done = operation.fleet(files or (), request, spec_file=spec, name=name, output=output)
    data, lines, _ = (
        joined({key: _report(room) for key, room in done.envs.items()}) if done.envs else _report(done.fleet)
    )
    after = "For a spec, add -o FILE."
    if output:
        lock_file = re.sub(r"\.ya?ml$", "", output) + ".lock"
        after = f"The spec is in {output}. Next:  {views.command('lock', output, '-o', lock_file)}"
    render.result(
        as_json, data | {"spec": done.spec, "file": output, "changed": done.changed}, [*lines, "", Prose(after)]
    )


def _shared_version(room: "Fleet", framework: Framework) -> str | None:
    versions = {stack.version_of(framework) for stack in room.stacks}
    return versions.pop() if len(versions) == 1 else None


def _report(room: "Fleet") -> Report:
    counts = Counter(assignment.stack for assignment in room.seats)
    data = {
        **{name: _shared_version(room, framework) for name, framework in FRAMEWORKS.items()},
        "stacks": [
            {"stack": n + 1, **views.stack_json(stack), "machines": [a.pc.name for a in room.seats if a.stack == n]}
            for n, stack in enumerate(room.stacks)
        ],
        "machines": [_assignment_json(assignment) for assignment in room.seats],
        "findings": render.findings_json(room.findings),
    }
    rows = [(str(n + 1), stack.platform, str(counts[n]), describe(stack)) for n, stack in enumerate(room.stacks)]
    lines = [*_assignment_lines(room), "", *render.table([("Stack", "System", "PCs", "Holds"), *rows])]
    return Report(data, [*lines, *render.findings(room.findings)])


def _assignment_json(assignment: "Assignment") -> dict[str, Any]:
    machine = machine_file.to_json(assignment.pc.machine)
    return {
        "name": assignment.pc.name,
        "file": assignment.pc.file,
        **{key: machine[key] for key in ("platform", "gpus", "driver")},
        "verdict": assignment.verdict,
        "stack": None if assignment.stack is None else assignment.stack + 1,
        "driver_needed": assignment.driver,
        "findings": render.findings_json(assignment.findings),
    }


def _assignment_lines(room: "Fleet") -> list[str]:
    rows: list[tuple[str, ...]] = [("PC", "System", "Cards", "Driver", "Stack", "Verdict")]
    remarks = []
    for assignment in room.seats:
        machine = assignment.pc.machine
        cards = Counter(re.sub("^(NVIDIA )?(GeForce (?=[GR]T))?", "", gpu.name) for gpu in machine.gpus)
        named = ", ".join(name if count == 1 else f"{count} x {name}" for name, count in cards.items())
        words, color = _VERDICTS[assignment.verdict]
        why = assignment.findings[0] if assignment.findings else None
        if assignment.verdict == "update-driver":
            broken = why and why.code != "driver-too-old"
            words = (
                f"repair the driver ({assignment.driver} or later)"
                if broken
                else f"{words} to at least {assignment.driver}"
            )
        told = why and why.code not in ("driver-too-old", "compiled-on-first-use")
        reason = why.message.rpartition("\n")[2] if why and told else ""
        if reason and why and reason != why.message:  # the last line's "it" is the release in the first, not the PC
            reason = why.message.replace("\n", " ")
        number = "-" if assignment.stack is None else str(assignment.stack + 1)
        cells = (assignment.pc.name, machine.platform, named or "-", machine.driver or "-", number)
        rows.append((*map(_printable, cells), render.colored(words, color)))
        remarks.append((_printable(assignment.pc.name), _printable(reason)))
    return [*render.table(rows), *render.once(remarks)]


def _printable(text: str) -> str:
    return "".join(letter if letter.isprintable() else "?" for letter in text)
