"""The record that marks a prefix as gpuenv's, and says what is in it."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from provisioner import __version__
from provisioner.errors import GpuenvError, bad_input
from provisioner.machine import machine_file
from provisioner.model import Env, Stack
from provisioner.system import values

FORMAT = 1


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
        "stack": values.to_data(env.stack),
        "machine": machine_file.to_json(env.machine),
    }
    return json.dumps(record, indent=1) + "\n"


def loads(content: bytes, prefix: str) -> Env:
    try:
        record = json.loads(content)
        if record["format"] <= FORMAT:
            return Env(
                prefix=prefix,
                stack=values.from_data(Stack, record["stack"], "stack"),
                machine=machine_file.from_json(record["machine"], "Its machine"),
                ready=record["ready"] is True,
                adopted=record["adopted"] is not False,
                source=record.get("source") and str(record["source"]),
                forced=None if record.get("forced") is None else record["forced"] is True,
                shared=record.get("shared", _was_shared(record, prefix)) is True,
                added=tuple(map(str, record.get("added", ()))),
            )
    except (ValueError, KeyError, TypeError, RecursionError, GpuenvError) as error:
        raise bad_input(
            "damaged-record",
            f"gpuenv's record in {prefix} is damaged ({error}).",
            "Without it gpuenv leaves the folder alone. Move or delete it yourself, then create the env again.",
        ) from None
    raise bad_input("newer-format", f"The env at {prefix} was made by a newer gpuenv.", "Upgrade gpuenv.")


def _was_shared(record: dict[str, Any], prefix: str) -> bool:
    """A record without the field is from a gpuenv that opened every env from a lock outside the home folder."""
    return bool(record.get("source")) and not Path(prefix).is_relative_to(Path.home().resolve())
