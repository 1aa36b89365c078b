"""Writes and reads the record that marks a prefix as gpuenv's, and says what is in it."""

import json
from dataclasses import MISSING, asdict, fields, is_dataclass
from functools import cache
from pathlib import Path
from types import UnionType
from typing import Any, cast, get_args, get_origin, get_type_hints

from pydantic_core import CoreSchema, core_schema

from provisioner import __version__
from provisioner.errors import bad_input
from provisioner.machine import machine_file
from provisioner.machine.machine_schema import MACHINE
from provisioner.model import Env, Machine
from provisioner.packages import stored_stack
from provisioner.system import documents
from provisioner.system.folders import settings_folder

NEWEST_FORMAT = 2


def dumps(env: Env) -> str:
    record = {
        "format": stored_stack.format_for([env.stack], env.request),
        "gpuenv": __version__,
        "ready": env.ready,
        "adopted": env.adopted,
        "source": env.source,
        "forced": env.forced,
        "shared": env.shared,
        "added": list(env.added),
        "request": env.request and asdict(env.request),
        "stack": stored_stack.to_data(env.stack),
        "machine": machine_file.to_json(env.machine),
    }
    return json.dumps(record, indent=1) + "\n"


def loads(content: bytes, prefix: str) -> Env:
    try:
        data = json.loads(content)
        documents.check_format(documents.format_of(data), NEWEST_FORMAT, f"The env at {prefix}")
        # What an absent key means. None is no valid value for the first two, so a record must have them.
        absent = {"ready": None, "adopted": None, "forced": None, "shared": _was_shared(data, prefix)}
        return cast(Env, documents.validate(_schema(Env), absent | data | {"prefix": prefix}))
    except (ValueError, RecursionError) as error:
        raise bad_input(
            "damaged-record",
            f"gpuenv's record in {prefix} is damaged ({error}).",
            "Without it gpuenv leaves the folder alone. Move or delete it yourself, then create the env again.",
        ) from None


def _was_shared(record: dict[str, Any], prefix: str) -> bool:
    """Work out `shared` for a record without it. That gpuenv shared every env from a lock outside the home folder."""
    return bool(record.get("source")) and not Path(prefix).is_relative_to(settings_folder().resolve())


@cache
def _schema(kind: Any) -> CoreSchema:
    """Turn an annotation within Env into a schema for pydantic's core.

    A TypeAdapter does the same for any annotation, but would add about ten milliseconds to `list`, `run` and `env`,
    which read a record on every start.
    """
    if kind is Machine:
        return MACHINE
    if is_dataclass(kind) and isinstance(kind, type):
        hints = get_type_hints(kind)
        keys = {
            field.name: core_schema.typed_dict_field(_schema(hints[field.name]), required=field.default is MISSING)
            for field in fields(kind)
        }
        return core_schema.no_info_after_validator_function(lambda it: kind(**it), core_schema.typed_dict_schema(keys))
    inner = get_args(kind)
    if get_origin(kind) is UnionType:  # always `X | None`
        return core_schema.nullable_schema(_schema(inner[0]))
    if get_origin(kind) is tuple:
        items = [_schema(each) for each in inner if each is not Ellipsis]
        return core_schema.tuple_schema(items, variadic_item_index=0 if Ellipsis in inner else None)
    return {str: core_schema.str_schema(), bool: core_schema.bool_schema(strict=True)}[kind]
