"""Checks one row or one table of a file in envspecs/ against its class, and words what is wrong."""

from __future__ import annotations

from functools import cache
from typing import Any, Literal, TypeVar, cast

from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError

from provisioner.system.datafiles import bad_catalogue, parse

T = TypeVar("T")
Table = dict[str, dict[str, Any]]  # rows by name, not yet checked
_PLAINER = {
    "missing": "it is missing",
    "extra_forbidden": "there is no such key",
    "unexpected_keyword_argument": "there is no such key",
    "tuple_type": "it should be a list",
    "dataclass_type": "it should be a table of keys and values",
}


class DataFile(BaseModel, extra="forbid", defer_build=True):
    format: Literal["1"]


def read_rows(kind: type[T], file: str, table: str, key: str = "name") -> dict[str, T]:
    """A table's rows by name. Each row gets its name in the field `key`."""
    return {
        name: checked_row(kind, {**row, key: name}, f"{file}, row {name}")
        for name, row in read_table(file, table).items()
    }


def read_table(file: str, table: str) -> Table:
    """The rows of a file that holds one table."""
    content = checked_row(dict[str, Any], parse(file), file)
    rows = checked_row(Table, content.pop(table, None), f"{file}, `{table}`")
    checked_row(DataFile, content, file)
    return rows


def checked_row(kind: type[T], data: Any, place: str) -> T:
    try:
        return cast(T, _adapter(cast(Any, kind)).validate_python([data])[0])
    except ValidationError as error:
        first = min(error.errors(), key=lambda each: each["type"] == "missing")  # a misspelt key is also a missing one
        key = ".".join(str(part) for part in first["loc"][1:] if part != "[key]")
        problem = _PLAINER.get(first["type"]) or first["msg"].removeprefix("Value error, ").replace("Input", "it", 1)
        raise bad_catalogue(f"{place}, `{key}`" if key else place, problem) from error


@cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    """Checks a list of one value, because pydantic takes a config for a dataclass only from a type around it."""
    return TypeAdapter(list[kind], config=ConfigDict(extra="forbid"))
