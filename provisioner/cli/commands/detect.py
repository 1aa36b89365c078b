"""The detect command."""

from typing import Annotated

from provisioner.cli import options as o
from provisioner.cli import render, views
from provisioner.machine import machine_file


def detect(
    file: Annotated[str | None, o.option("--from", "FILE", "Read saved nvidia-smi output; - is stdin.")] = None,
    as_json: o.Json = False,
) -> None:
    """Show the NVIDIA cards, their driver and the system.

    \b
    gpuenv detect --json > pc01.json
    gpuenv detect --from nvidia-smi.txt
    """
    from provisioner.operations import detect as operation

    machine = operation.detect() if file is None else operation.read_machine(file)
    lines = [*views.machine_lines(machine), *render.findings(machine.findings)]
    render.result(as_json, machine_file.to_json(machine), lines)
