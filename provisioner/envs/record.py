"""Writes and reads the record that marks a prefix as gpuenv's, and says what is in it."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from pydantic import StrictBool

from provisioner import __version__
from provisioner.errors import bad_input
from provisioner.machine import machine_file
from provisioner.machine.machine_schema import MachineJson
from provisioner.model import Env, Stack
from provisioner.system import documents

FORMAT = 1


@dataclass
class _RecordJson:
    """The keys of a record. Those with a default may be absent from one that an older gpuenv wrote."""

    ready: StrictBool
    adopted: StrictBool
    stack: Stack
    machine: MachineJson
    source: str | None = None
    forced: StrictBool | None = None
    shared: StrictBool | None = None
    added: tuple[str, ...] = ()


def dumps(env: Env) -> str:
    record = {
        "format": FORMAT,
        "gpuenv": __version__,
        "ready": env.ready,
        "adopted": env.adopted,
        "source": env.source,
        "forced": env.forced,
        "shared": env.shared,
        "added": list(env.added),
        "stack": asdict(env.stack),
        "machine": machine_file.to_json(env.machine),
    }
    return json.dumps(record, indent=1) + "\n"


def loads(content: bytes, prefix: str) -> Env:
    try:
        data = json.loads(content)
        documents.check_format(documents.format_of(data), FORMAT, f"The env at {prefix}")
        record = documents.parse(_RecordJson, data)
    except (ValueError, RecursionError) as error:
        raise bad_input(
            "damaged-record",
            f"gpuenv's record in {prefix} is damaged ({error}).",
            "Without it gpuenv leaves the folder alone. Move or delete it yourself, then create the env again.",
        ) from None
    return Env(
        prefix=prefix,
        stack=record.stack,
        machine=record.machine.machine(),
        ready=record.ready,
        adopted=record.adopted,
        source=record.source,
        forced=record.forced,
        shared=_was_shared(record.source, prefix) if record.shared is None else record.shared,
        added=record.added,
    )


def _was_shared(source: str | None, prefix: str) -> bool:
    """Work out `shared` for a record without it. That gpuenv shared every env from a lock outside the home folder."""
    return bool(source) and not Path(prefix).is_relative_to(Path.home().resolve())
