"""Field types that check a value as it is written in envspecs/, and convert it to the form that the code uses."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from typing import Annotated, Any

from provisioner.model import PLATFORMS, Capability, Variables
from provisioner.versions import numbers


class WrittenAs:
    """Tells pydantic to read a value of one type and convert it.

    pydantic's own validator classes would do, but then importing the schema would import pydantic.
    """

    def __init__(self, written: Any, convert: Callable[[Any], Any]) -> None:
        self.written, self.convert = written, convert

    def __get_pydantic_core_schema__(self, source: Any, handler: Any) -> Any:
        from pydantic_core import core_schema

        return core_schema.no_info_after_validator_function(self.convert, handler.generate_schema(self.written))


def _text(pattern: str, example: str, convert: Callable[[str], Any] = str) -> WrittenAs:
    def read(text: str) -> Any:
        if not re.fullmatch(pattern, text):
            raise ValueError(f"{text!r} should be {example}")
        return convert(text)

    return WrittenAs(str, read)


def _pythons(span: str) -> tuple[str, ...]:
    _, first, _, last = numbers(span)
    return tuple(f"3.{minor}" for minor in range(first, last + 1))


Version = Annotated[str, _text(r"\d+(\.\d+)*", "a version, such as 2.10")]
Day = Annotated[str, _text(r"\d{4}-\d\d-\d\d", "a date, such as 2022-11-17")]
Platform = Annotated[str, _text("|".join(PLATFORMS), " or ".join(PLATFORMS))]
Template = Annotated[str, _text(r"([^{}]|\{version\})+", "a package, with no other placeholder than {version}")]
Card = Annotated[Capability, _text(r"\d+\.\d", "a capability, such as 8.6", lambda text: Capability(*numbers(text)))]
Pythons = Annotated[tuple[str, ...], _text(r"3\.\d+-3\.\d+", "a span of Pythons, such as 3.7-3.10", _pythons)]
Lines = Annotated[tuple[str, ...], WrittenAs(str, lambda text: tuple(text.splitlines()))]
VariableTable = Annotated[Variables, WrittenAs(Mapping[str, str], lambda table: tuple(table.items()))]
