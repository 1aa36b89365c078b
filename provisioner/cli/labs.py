"""The commands for a room of PCs: fleet, lock and export."""

import re
from collections import Counter
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from provisioner.cli import options as o
from provisioner.cli import render, views
from provisioner.decide.request import Request
from provisioner.formats import machine as machine_format
from provisioner.formats.environment import describe

if TYPE_CHECKING:
    from provisioner.decide.fleet import Fleet, Seat

_VERDICTS = {
    "gpu": ("GPU", "green"),
    "unknown": ("can't tell", "yellow"),
    "update-driver": ("update the driver", "yellow"),
    "cpu-only": ("CPU only", "yellow"),
    "unsupported": ("can't run TensorFlow", "red"),
}


def _output(help: str) -> Any:
    return typer.Option("--output", "-o", metavar="FILE", help=help, show_default=False)


def fleet(
    files: Annotated[
        list[str] | None,
        typer.Argument(metavar="FILE", help="A sheet of PCs, or saved `detect --json` or nvidia-smi output."),
    ] = None,
    spec: o.SpecFile = None,
    tf: o.Tf = None,
    profile: o.Profiles = None,
    python: o.Python = None,
    cuda: o.Cuda = None,
    cudnn: o.Cudnn = None,
    conda: o.CondaPackages = None,
    pip: o.PipPackages = None,
    channel: o.Channels = None,
    cpu: o.Cpu = False,
    name: Annotated[str | None, o.option("--name", "NAME", "The env's name, for the spec.")] = None,
    output: Annotated[str | None, _output("Write the room's spec here.")] = None,
    as_json: o.Json = False,
) -> None:
    """Find the fewest stacks for a room of PCs. Shows what each PC gets, and needs no network.

    \b
    gpuenv fleet machines
    gpuenv fleet machines/*.json --for knime-tf2 --name course -o course.yml
    """
    from provisioner.operations import fleet as operation

    request = Request(
        tensorflow=tf,
        python=python,
        cuda=cuda,
        cudnn=cudnn,
        conda=tuple(conda or ()),
        pip=tuple(pip or ()),
        channels=tuple(channel or ()),
        cpu=cpu,
        profiles=tuple(profile or ()),
    )
    covered = operation.fleet(files or (), request, spec_file=spec, name=name, output=output)
    room = covered.fleet
    counts = Counter(seat.stack for seat in room.seats)
    data = {
        "tensorflow": room.versions[0] if len(room.versions) == 1 else None,
        "stacks": [
            {"stack": n + 1, **views.stack_json(stack), "machines": [s.pc.name for s in room.seats if s.stack == n]}
            for n, stack in enumerate(room.stacks)
        ],
        "machines": [_seat_json(seat) for seat in room.seats],
        "spec": covered.spec,
        "file": output,
        "changed": covered.changed,
        "findings": render.findings_json(room.findings),
    }
    rows = [(str(n + 1), stack.platform, str(counts[n]), describe(stack)) for n, stack in enumerate(room.stacks)]
    after = "For a spec, add -o FILE."
    if output:
        lock_file = re.sub(r"\.ya?ml$", "", output) + ".lock"
        after = f"The spec is in {output}. Next:  {views.command('lock', output, '-o', lock_file)}"
    lines = [*_seat_lines(room), "", *render.table([("Stack", "System", "PCs", "Holds"), *rows])]
    render.result(as_json, data, [*lines, *render.findings(room.findings), "", after])


def lock(
    spec: Annotated[str, typer.Argument(metavar="SPEC", help="A spec or an environment.yml.")],
    output: Annotated[str, _output("The lock to write or bring up to date.")],
    upgrade: Annotated[bool, o.option("--upgrade", None, "Choose every package anew.")] = False,
    gpu: o.Gpus = None,
    driver: o.Driver = None,
    platform: o.Platform = None,
    machine_file: o.MachineFile = None,
    conda_exe: o.CondaExe = None,
    verbose: o.Verbose = False,
    as_json: o.Json = False,
) -> None:
    """Record every file of a spec's stacks, with its hash. Covers all of the spec's machines.

    \b
    gpuenv lock course.yml -o course.lock
    gpuenv lock environment.yml --platform win-64 --gpu "RTX 2060" -o pc.lock
    """
    from provisioner.operations import lock as operation
    from provisioner.operations.detect import target
    from provisioner.system.log import silent

    machine = target(gpu or (), driver, platform, machine_file) if gpu or driver or platform or machine_file else None
    done = operation.lock(
        spec,
        output,
        upgrade=upgrade,
        machine=machine,
        conda_exe=conda_exe,
        progress=render.progress,
        detail=render.progress if verbose else silent,
    )
    stacks = list(enumerate(done.lock.stacks, 1))
    data = {
        "file": str(done.file),
        "name": done.lock.name,
        "changed": done.changed,
        "stacks": [
            {"stack": n, **views.stack_json(each.stack), "packages": len(each.conda) + len(each.pip)}
            for n, each in stacks
        ],
        "findings": render.findings_json(done.findings),
    }
    rows = [(str(n), e.stack.platform, str(len(e.conda) + len(e.pip)), describe(e.stack)) for n, e in stacks]
    lines = [*render.table([("Stack", "System", "Packages", "Holds"), *rows]), *render.findings(done.findings), ""]
    state = "is written" if done.changed else "is up to date; nothing changed"
    lines.append(f"The lock {state}. To install it:  {views.command('create', '--lock', output)}")
    render.result(as_json, data, lines)


def export(
    source: Annotated[str, typer.Argument(metavar="LOCK|ENV", help="A lock, or an env's name or folder.")],
    form: Annotated[
        Literal["explicit", "requirements", "pixi"], o.option("--format", None, "For conda, for pip, or a pixi.toml.")
    ],
    output: Annotated[str | None, _output("Default: standard output.")] = None,
    stack: Annotated[int | None, o.option("--stack", "N", "Which stack, from 1. Default: this machine's.")] = None,
    gpu: o.Gpus = None,
    driver: o.Driver = None,
    platform: o.Platform = None,
    machine_file: o.MachineFile = None,
    channel: o.Channels = None,
    conda_exe: o.CondaExe = None,
    as_json: o.Json = False,
) -> None:
    """Write one stack of a lock for conda, pip or pixi.

    \b
    gpuenv export course.lock --format pixi --platform win-64 --gpu "RTX 3080" -o pixi.toml
    gpuenv export tf-2.3 --format requirements
    """
    from provisioner.operations import export as operation
    from provisioner.operations.detect import target

    machine = target(gpu or (), driver, platform, machine_file) if gpu or driver or platform or machine_file else None
    done = operation.export(
        source,
        form,
        stack=stack,
        machine=machine,
        output=output,
        channels=tuple(channel or ()),
        conda_exe=conda_exe,
        progress=render.progress,
    )
    data = {**views.stack_json(done.locked.stack), "format": form, "file": output, "changed": done.changed}
    if done.findings and not as_json:
        render.progress("\n".join(render.findings(done.findings)).strip())
    wrote = f"{output} holds {describe(done.locked.stack)}, for {done.locked.stack.platform}."
    data |= {"text": done.text, "findings": render.findings_json(done.findings)}
    render.result(as_json, data, [wrote if output else done.text.rstrip()])


def _seat_json(seat: "Seat") -> dict[str, Any]:
    machine = machine_format.to_json(seat.pc.machine)
    return {
        "name": seat.pc.name,
        "file": seat.pc.file,
        **{key: machine[key] for key in ("platform", "gpus", "driver")},
        "verdict": seat.verdict,
        "stack": None if seat.stack is None else seat.stack + 1,
        "driver_needed": seat.driver,
        "findings": render.findings_json(seat.findings),
    }


def _seat_lines(room: "Fleet") -> list[str]:
    rows: list[tuple[str, ...]] = [("PC", "System", "Cards", "Driver", "Stack", "Verdict")]
    for seat in room.seats:
        machine = seat.pc.machine
        cards = Counter(gpu.name for gpu in machine.gpus)
        named = ", ".join(name if count == 1 else f"{count} x {name}" for name, count in cards.items())
        words, color = _VERDICTS[seat.verdict]
        why = seat.findings[0] if seat.findings else None
        if seat.verdict == "update-driver":
            broken = why and why.code != "driver-too-old"
            words = f"repair the driver ({seat.driver} or later)" if broken else f"{words} to at least {seat.driver}"
        told = why and why.code not in ("driver-too-old", "compiled-on-first-use")
        reason = ". " + why.message.rpartition("\n")[2] if why and told else ""
        number = "-" if seat.stack is None else str(seat.stack + 1)
        cells = (seat.pc.name, machine.platform, named or "-", machine.driver or "-", number)
        printable = ("".join(c if c.isprintable() else "?" for c in cell) for cell in cells)
        rows.append((*printable, render.colored(words, color) + reason))
    return render.table(rows)
