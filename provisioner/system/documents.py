"""Checks the files that gpuenv stores: first the format number, then each field against its annotation.

A reader skips the keys that it doesn't know, and a missing field takes its default. So a new field needs no new format
number, unless an older gpuenv would do the wrong thing by skipping it.
"""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, TypeVar

from provisioner.errors import bad_input

if TYPE_CHECKING:
    from pydantic_core import CoreSchema, ErrorDetails

T = TypeVar("T")

# What a field must be, by the first word of the type of pydantic's error.
_EXPECTED = {
    "string": "text in quotes",
    "literal": "text in quotes",
    "int": "a whole number",
    "greater": "a whole number",
    "bool": "true or false",
    "tuple": "a list",
    "dict": "an object",
    "dataclass": "an object",
}


class InvalidField(ValueError):
    """Says which field is wrong. The reader that catches it adds the file's name and the next step."""


def format_of(data: object) -> int:
    """Return the number under `format` in parsed JSON or YAML."""
    number = data.get("format") if isinstance(data, dict) else None
    if type(number) is not int:
        raise InvalidField("it has no format")
    return number


def check_format(number: int, newest: int, source: str, hint: str = "Upgrade gpuenv.") -> None:
    """Refuse a file whose format is newer than `newest`. Call it first, as such a file's fields may be different."""
    if number > newest:
        message = f"{source} has format {number}, from a newer gpuenv; this one reads up to format {newest}."
        raise bad_input("newer-format", message, hint)


def parse(kind: type[T], data: object) -> T:
    """Turn parsed JSON or YAML into the dataclass `kind`."""
    from pydantic import TypeAdapter

    with _naming_the_field({}):
        return TypeAdapter(kind).validate_python(data)


def validate(schema: CoreSchema, data: object, examples: Mapping[str, str] | None = None) -> object:
    """Do as `parse` does, by a schema for pydantic's core. `examples` are good values by key, for errors to show.

    It is for what quick commands read: making a TypeAdapter takes about ten milliseconds.
    """
    from pydantic_core import SchemaValidator

    with _naming_the_field(examples or {}):
        return SchemaValidator(schema).validate_python(data)


@contextlib.contextmanager
def _naming_the_field(examples: Mapping[str, str]) -> Iterator[None]:
    from pydantic_core import ValidationError

    try:
        yield
    except ValidationError as error:
        raise InvalidField(_in_words(error.errors()[0], examples)) from None


def _in_words(error: ErrorDetails, examples: Mapping[str, str]) -> str:
    path = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in error["loc"]).removeprefix(".")
    field = f"`{path}`" if path else "it"
    if error["type"] == "missing" or (path and error["input"] is None):
        return f"{field} is missing"
    expected = _EXPECTED.get(error["type"].partition("_")[0])
    if expected is None:
        return f"{field} has the wrong kind of value"
    if example := examples.get(path.rpartition(".")[2]):
        expected += f', such as "{example}"'
    return f"{field} must be {expected}, not {ascii(error['input'])[:60]}"
