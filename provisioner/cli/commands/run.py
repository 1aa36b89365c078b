"""The run command."""

from typing import Annotated

import typer

from provisioner.cli import options as o


def run(
    name: o.EnvName,
    command: Annotated[list[str] | None, typer.Argument(metavar="-- COMMAND", help="What to start.")] = None,
) -> None:
    """Start a program with an env's Python and CUDA.

    \b
    gpuenv run tf-2.3 -- python train.py
    """
    from provisioner.operations import envs
    from provisioner.operations import run as operation

    words = command or []
    raise typer.Exit(operation.run(envs.find(name), words[1:] if words[:1] == ["--"] else words))
