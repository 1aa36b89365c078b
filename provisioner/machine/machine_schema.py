"""The keys of a machine file, as a schema from which pydantic's core makes a Machine.

Every env record holds a machine, so this is written for the core directly: a TypeAdapter would slow `list` and `run`.
It stands apart from machine_file.py, which every command imports, so that `--help` needn't load pydantic.
"""

from collections.abc import Callable
from typing import Any, get_args

from pydantic_core import CoreSchema
from pydantic_core import core_schema as schema

from provisioner.model import Capability, Finding, Gpu, Machine, Severity, advice

EXAMPLES = {  # shown in errors
    "platform": "linux-64",
    "driver": "440.100",
    "driver_cuda": "10.2",
    "glibc": "2.31",
    "compute_capability": "8.6",
    "severity": "warning",
}


def _object(make: Callable[..., object], needed: dict[str, CoreSchema], **optional: CoreSchema) -> CoreSchema:
    """Describe a JSON object whose keys are the arguments of `make`. A key that is null counts as absent."""

    def made(keys: dict[str, Any]) -> object:
        return make(**{key: value for key, value in keys.items() if value is not None})

    fields = {key: schema.typed_dict_field(each) for key, each in needed.items()}
    for key, each in optional.items():
        fields[key] = schema.typed_dict_field(schema.nullable_schema(each), required=False)
    return schema.no_info_after_validator_function(made, schema.typed_dict_schema(fields))


def _list(item: CoreSchema) -> CoreSchema:
    return schema.tuple_schema([item], variadic_item_index=0)


def _shaped(pattern: str) -> CoreSchema:
    return schema.str_schema(pattern=f"^{pattern}$")


def _gpu(name: str, compute_capability: str = "", **rest: Any) -> Gpu:
    return Gpu(name, Capability(*map(int, compute_capability.split("."))) if compute_capability else None, **rest)


def _finding(fix: str = "", **rest: Any) -> Finding:
    return Finding(**rest, fixes=advice(fix))


_TEXT, _FLAG = schema.str_schema(), schema.bool_schema(strict=True)
_DOTTED = _shaped(r"[0-9]{1,4}(\.[0-9]{1,4}){0,3}")
_GPU = _object(
    _gpu,
    {"name": _TEXT},
    compute_capability=_shaped(r"[0-9]{1,2}\.[0-9]"),
    memory_mib=schema.int_schema(strict=True, ge=0),
    hidden=_FLAG,
)
_FINDING = _object(
    _finding,
    {"code": _TEXT, "severity": schema.literal_schema(list(get_args(Severity))), "message": _TEXT},
    evidence=_list(_TEXT),
    fix=_TEXT,
)
MACHINE = _object(
    Machine,
    {"platform": _shaped(r"[a-z]+-[a-z0-9_]+"), "gpus": _list(_GPU)},
    driver=_shaped(r"[0-9]{3,4}(\.[0-9]{1,3}){0,2}"),
    driver_cuda=_DOTTED,
    glibc=_DOTTED,
    avx=_FLAG,
    avx2=_FLAG,
    os=_TEXT,
    wsl=_FLAG,
    findings=_list(_FINDING),
)
