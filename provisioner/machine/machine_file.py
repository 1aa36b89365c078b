"""A Machine as the JSON of `detect --json`, and back."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Any, get_args

from provisioner.errors import GpuenvError, bad_input
from provisioner.model import Capability, Finding, Gpu, Machine, Severity

SCHEMA = 1
_AGAIN = "Save it again on that machine: gpuenv detect --json > machine.json"
_KINDS = {str: "text in quotes", int: "a whole number", bool: "true or false", list: "a list", dict: "an object"}
_DOTTED = r"[0-9]{1,4}(\.[0-9]{1,4}){0,3}"


@dataclass(frozen=True)
class SavedPc:
    """One of the PCs in a file."""

    machine: Machine
    host: str | None = None  # its name, if the file gives one
    part: str | None = None  # what tells it from the file's others: that name, or else its number


class _Invalid(Exception):
    """Says which field is wrong; from_json adds the file's name."""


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
    """The machine in parsed JSON, which needs only `platform` and `gpus`. `source` names it in errors."""
    try:
        if not isinstance(data, dict):
            raise _Invalid("it must be one JSON object")
        _check_envelope(data, source)
        return Machine(
            platform=_field(data, "platform", str, required=True, shape=r"[a-z]+-[a-z0-9_]+", example="linux-64"),
            gpus=tuple(_gpu(item, at) for item, at in _objects(data, "gpus", required=True)),
            driver=_field(data, "driver", str, shape=r"[0-9]{3,4}(\.[0-9]{1,3}){0,2}", example="440.100"),
            driver_cuda=_field(data, "driver_cuda", str, shape=_DOTTED, example="10.2"),
            glibc=_field(data, "glibc", str, shape=_DOTTED, example="2.31"),
            avx=_field(data, "avx", bool),
            os=_field(data, "os", str),
            wsl=bool(_field(data, "wsl", bool)),
            findings=tuple(_finding(item, at) for item, at in _objects(data, "findings")),
        )
    except _Invalid as error:
        raise not_a_machine(source, str(error)) from None


def not_a_machine(source: str, why: str) -> GpuenvError:
    return bad_input("bad-machine-file", f"{source} doesn't describe a machine: {why}.", _AGAIN)


def _check_envelope(data: dict[str, Any], source: str) -> None:
    schema = _field(data, "schema", int)
    if schema is not None and schema > SCHEMA:
        raise bad_input(
            "newer-format",
            f"{source} has format {schema}, from a newer gpuenv; this one reads format {SCHEMA}.",
            "Upgrade gpuenv here, or give that machine's saved nvidia-smi output instead.",
        )
    if error := data.get("error"):
        said = error.get("message") if isinstance(error, dict) else error
        raise _Invalid(f"it records a command that failed ({str(said)[:300].rstrip('.')})")


def _field(
    data: dict[str, Any], key: str, kind: type, at: str = "", required: bool = False, shape: str = "", example: str = ""
) -> Any:
    value = data.get(key)
    if value is None:
        if required:
            raise _Invalid(f"`{at}{key}` is missing")
        return None
    if type(value) is not kind or (shape and not re.fullmatch(shape, str(value))):
        wanted = _KINDS[kind] + (f', such as "{example}"' if example else "")
        raise _Invalid(f"`{at}{key}` must be {wanted}, not {ascii(value)[:60]}")
    return value


def _objects(data: dict[str, Any], key: str, required: bool = False) -> list[tuple[dict[str, Any], str]]:
    items = _field(data, key, list, required=required) or []
    if not all(isinstance(item, dict) for item in items):
        raise _Invalid(f"`{key}` must be a list of objects")
    return [(item, f"{key}[{index}].") for index, item in enumerate(items)]


def _gpu(item: dict[str, Any], at: str) -> Gpu:
    capability = _field(item, "compute_capability", str, at, shape=r"[0-9]{1,2}\.[0-9]", example="8.6")
    return Gpu(
        _field(item, "name", str, at, required=True),
        Capability(*map(int, capability.split("."))) if capability else None,
        _field(item, "memory_mib", int, at, shape="[0-9]+"),
        bool(_field(item, "hidden", bool, at)),
    )


def _finding(item: dict[str, Any], at: str) -> Finding:
    evidence = _field(item, "evidence", list, at) or []
    if not all(isinstance(line, str) for line in evidence):
        raise _Invalid(f"`{at}evidence` must be a list of texts")
    return Finding(
        _field(item, "code", str, at, required=True),
        _field(item, "severity", str, at, required=True, shape="|".join(get_args(Severity)), example="warning"),
        _field(item, "message", str, at, required=True),
        tuple(evidence),
        _field(item, "fix", str, at) or "",
    )
