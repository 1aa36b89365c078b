"""Writes a Machine as the JSON of `detect --json`, and reads it back."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, cast

from provisioner.errors import GpuenvError, bad_input
from provisioner.model import Finding, Machine
from provisioner.system import documents

SCHEMA = 1
_AGAIN = "Save it again on that machine: gpuenv detect --json > machine.json"
_IF_NEWER = "Upgrade gpuenv here, or give that machine's saved nvidia-smi output instead."


@dataclass(frozen=True)
class SavedPc:
    """One of the PCs in a file."""

    machine: Machine
    host: str | None = None  # its name, if the file gives one
    part: str | None = None  # what tells it from the file's others: that name, or else its number


def finding_to_json(finding: Finding) -> dict[str, Any]:
    return {
        "code": finding.code,
        "severity": finding.severity,
        "message": finding.message,
        "evidence": list(finding.evidence),
        "fix": finding.fix,
    }


def to_json(machine: Machine) -> dict[str, Any]:
    return {
        "platform": machine.platform,
        "os": machine.os,
        "wsl": machine.wsl,
        "glibc": machine.glibc,
        "avx": machine.avx,
        "avx2": machine.avx2,
        "driver": machine.driver,
        "driver_cuda": machine.driver_cuda,
        "gpus": [
            {
                "name": gpu.name,
                "compute_capability": str(gpu.capability) if gpu.capability else None,
                "memory_mib": gpu.memory_mib,
                "hidden": gpu.hidden,
            }
            for gpu in machine.gpus
        ],
        "findings": [finding_to_json(finding) for finding in machine.findings],
    }


def from_json(data: object, source: str) -> Machine:
    """Read the machine in parsed JSON, which needs only `platform` and `gpus`. `source` names it in errors."""
    from provisioner.machine.machine_schema import EXAMPLES, MACHINE

    if not isinstance(data, dict):
        raise not_a_machine(source, "it must be one JSON object")
    if (schema := data.get("schema")) is not None:
        if type(schema) is not int:
            raise not_a_machine(source, f"`schema` must be a whole number, not {ascii(schema)[:60]}")
        documents.check_format(schema, SCHEMA, source, _IF_NEWER)
    if failure := data.get("error"):
        said = failure.get("message") if isinstance(failure, dict) else failure
        raise not_a_machine(source, f"it records a command that failed ({str(said)[:300].rstrip('.')})")
    try:
        return cast(Machine, documents.validate(MACHINE, data, EXAMPLES))
    except documents.InvalidField as error:
        raise not_a_machine(source, str(error)) from None


def not_a_machine(source: str, why: str) -> GpuenvError:
    return bad_input("bad-machine-file", f"{source} doesn't describe a machine: {why}.", _AGAIN)
