"""Reads a setup.cfg."""

from __future__ import annotations

import configparser

from provisioner.project.lines import problem
from provisioner.project.metadata import Metadata


def read(found: Metadata) -> None:
    """Fill in what a setup.cfg says."""
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    try:
        parser.read_string(found.text)
    except configparser.ParsingError as error:
        number = getattr(error, "lineno", None) or error.errors[0][0]
        hint = "Write `key = value` below a [section], and indent a value's further lines."
        raise problem(found.source, number, "this isn't a line of a setup.cfg.", hint) from None
    found.name = parser.get("metadata", "name", fallback="")
    for key, value in parser.items("options") if parser.has_section("options") else ():
        if key.replace("-", "_") == "python_requires":
            found.add_python(value, found.number(key))
        elif key.replace("-", "_") == "install_requires":
            _add(found, value, found.number(key), "")
    extras = "options.extras_require"
    for key, value in parser.items(extras) if parser.has_section(extras) else ():
        _add(found, value, found.number(key, found.number(extras)), key)


def _add(found: Metadata, value: str, start: int, group: str) -> None:
    if value.strip().startswith("file:"):
        for file in value.strip().removeprefix("file:").split(","):
            found.add_file(file, start, group)
    else:  # on one line, setuptools takes a semicolon for a separator
        one_line = "\n" not in value and not set(value) & set("\"'")
        found.add_all(value.split(";" if one_line else "\n"), start, group)
