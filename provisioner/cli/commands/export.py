"""The export command."""

from typing import Annotated, Literal

import typer

from provisioner.cli import options as o
from provisioner.cli import render, views
from provisioner.cli.options import output_file
from provisioner.model import describe


def export(
    source: Annotated[str, typer.Argument(metavar="LOCK|ENV", help="A lock, or an env's name or folder.")],
    form: Annotated[
        Literal["explicit", "requirements", "pixi"], o.option("--format", None, "For conda, for pip, or a pixi.toml.")
    ],
    output: Annotated[str | None, output_file("Default: standard output.")] = None,
    stack: Annotated[int | None, o.option("--stack", "N", "Which stack, from 1. Default: this machine's.")] = None,
    env: o.OneEnv = None,
    *,
    target: o.Target,
    channel: o.Channels = None,
    conda_exe: o.CondaExe = None,
    as_json: o.Json = False,
) -> None:
    """Write one stack of a lock for conda, pip or pixi.

    \b
    gpuenv export course.lock --format pixi --stack 1 -o pixi.toml
    gpuenv export tf-2.3 --format requirements
    """
    from provisioner.operations import export as operation

    machine = target.other_machine()
    done = operation.export(
        source,
        form,
        stack=stack,
        env=env,
        machine=machine,
        output=output,
        channels=tuple(channel or ()),
        conda_exe=conda_exe,
        progress=render.steps,
    )
    data = {**views.stack_json(done.locked.stack), "format": form, "file": output, "changed": done.changed}
    if done.findings and not as_json:
        render.aside(render.findings(done.findings)[1:])
    wrote = f"{output} holds {describe(done.locked.stack)}, for {done.locked.stack.platform}."
    data |= {"text": done.text, "findings": render.findings_json(done.findings)}
    render.result(as_json, data, [wrote if output else done.text.rstrip()])
