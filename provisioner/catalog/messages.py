"""Reads and checks the files of envspecs/messages/. It is imported only when the cache misses."""

from __future__ import annotations

import ast
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel

from provisioner.catalog.causes import Form, Message
from provisioner.catalog.rows import Table, checked_row
from provisioner.system.datafiles import bad_catalogue, parse

_ASKING = ("signs_of", "best_signs", "lines", "value", "last", "dropping")  # the methods of Observation that take names


class _MessagesFile(BaseModel, extra="forbid", defer_build=True):
    format: Literal["1"]
    prose: bool = False
    messages: Table


def read_messages(files: Iterable[str], codes: Collection[str]) -> dict[str, Message]:
    """Read the messages by name. Several files may give forms of one message, and one of them its other fields."""
    messages: dict[str, Message] = {}
    described = set()
    for file in files:
        content = checked_row(_MessagesFile, parse(file), file)
        for name, row in content.messages.items():
            place = f"{file}, row {name}"
            message = _message(name, row, content.prose, place)
            if unknown := [code for code in message.means if code not in codes]:
                raise bad_catalogue(place, f"causes.yaml has no cause {unknown[0]}")
            earlier = messages.get(name, replace(message, forms=()))
            if set(row) != {"forms"}:
                if name in described:
                    raise bad_catalogue(place, "another file describes this message, so this row can have only `forms`")
                described.add(name)
                earlier = replace(message, forms=earlier.forms)
            messages[name] = replace(earlier, forms=earlier.forms + message.forms)
    return messages


def _message(name: str, row: dict[str, Any], prose: bool, place: str) -> Message:
    forms = []
    for entry in re.split(r"\n(?=\S)", checked_row(str, row.get("forms"), f"{place}, `forms`").strip()):
        pattern, *example = entry.splitlines() or [""]
        if re.search("[A-Z]", re.sub(r"\\.", "", pattern)):
            raise bad_catalogue(place, "a form has a capital letter, and logs are read in lower case")
        if not example:
            raise bad_catalogue(place, "a form has no example on an indented line below it")
        forms.append(Form(pattern, "\n".join(line.strip() for line in example), prose))
    message = checked_row(Message, {**row, "name": name, "forms": forms}, place)
    return message if "weak" in row else replace(message, weak=len(message.means) > 1)


def check_asked_names(modules: Iterable[Path], messages: Collection[str]) -> None:
    """Refuse a catalogue that lacks a message which these modules ask for. The rule would silently never apply."""
    trees = {module: ast.parse(module.read_bytes()) for module in modules}
    constants = {module: _constants(tree) for module, tree in trees.items()}
    public = {name: value for each in constants.values() for name, value in each.items() if name[0] != "_"}
    for module, tree in trees.items():
        for node in ast.walk(tree):
            for asked in _asked(node):
                for name in _texts(asked, {**public, **constants[module]}):
                    if name not in messages:
                        raise bad_catalogue(f"messages, row {name}", f"it is missing, and {module.name} asks for it")


def _constants(tree: ast.Module) -> dict[str, ast.expr]:
    assignments = (node for node in tree.body if isinstance(node, ast.Assign))
    return {name.id: node.value for node in assignments for name in node.targets if isinstance(name, ast.Name)}


def _asked(node: ast.AST) -> list[ast.expr]:
    match node:
        case ast.Call(func=ast.Attribute(attr=method)) if method in _ASKING:
            return node.args
        case ast.Subscript(value=ast.Attribute(attr="messages")):
            return [node.slice]
    return []


def _texts(expression: ast.expr, constants: Mapping[str, ast.expr]) -> Iterator[str]:
    """The strings that an argument spells out, itself or through a module's constant."""
    match expression:
        case ast.Constant(value=str(text)):
            yield text
        case ast.Starred(value=inner):
            yield from _texts(inner, constants)
        case ast.Name(id=name) if name in constants:
            yield from _texts(constants[name], constants)
        case ast.Tuple(elts=items) | ast.Set(elts=items) | ast.Dict(keys=items):
            for item in filter(None, items):
                yield from _texts(item, constants)
