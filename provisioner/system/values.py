"""The frozen values of model.py as plain data and back, checked against their annotations."""

from __future__ import annotations

import dataclasses
import types
from functools import cache
from typing import Any, TypeVar, cast, get_args, get_origin, get_type_hints

T = TypeVar("T")


class InvalidValue(ValueError):
    """Says which field is wrong."""


def to_data(value: Any) -> Any:
    if dataclasses.is_dataclass(value):
        return {field.name: to_data(getattr(value, field.name)) for field in dataclasses.fields(value)}
    return [to_data(item) for item in value] if isinstance(value, tuple) else value


def from_data(kind: type[T], data: Any, at: str) -> T:
    """A field that the data lacks takes its default, so what an older gpuenv stored still opens."""
    return cast(T, _convert(kind, data, at))


@cache
def _hints(kind: type) -> dict[str, Any]:
    return get_type_hints(kind)


def _convert(kind: Any, data: Any, at: str) -> Any:
    arguments = get_args(kind)
    if get_origin(kind) is types.UnionType:
        return None if data is None else _convert(arguments[0], data, at)
    if get_origin(kind) is tuple and isinstance(data, list):
        kinds = [arguments[0]] * len(data) if arguments[-1] is Ellipsis else arguments
        if len(kinds) == len(data):
            return tuple(_convert(*pair, f"{at}[{i}]") for i, pair in enumerate(zip(kinds, data, strict=True)))
    elif isinstance(kind, type) and dataclasses.is_dataclass(kind) and isinstance(data, dict):
        for field in dataclasses.fields(kind):
            if field.name not in data and field.default is dataclasses.MISSING:
                raise InvalidValue(f"{at}.{field.name} is missing")
        hints = _hints(kind)
        return kind(**{key: _convert(hints[key], item, f"{at}.{key}") for key, item in data.items() if key in hints})
    elif type(data) is kind:
        return data
    raise InvalidValue(f"{at} has the wrong kind of value")
