"""Reads the YAML that users write, and writes values for the YAML that gpuenv makes.

In what is read, every scalar stays text, so 2.10 is not 2.1, and every value knows its line.
"""

from __future__ import annotations

import io
import json
import re
import sys
from collections.abc import Iterator
from functools import cache
from typing import Any

from provisioner.errors import GpuenvError, bad_input

MAX_DEPTH = 20
MAX_VALUES = 100_000  # with every alias written out


class Text(str):
    """A scalar, with its line."""

    line = 1
    quoted = False

    @property
    def is_null(self) -> bool:
        return not self.quoted and self in ("", "~", "null", "Null", "NULL")


class Items(list["Node"]):
    """A list, with its line."""

    line = 1


class Table(dict[Text, "Node"]):
    """A mapping, with its line."""

    line = 1


Node = Text | Items | Table


def problem(code: str, source: str, line: int, what: str, hint: str) -> GpuenvError:
    """The error for a mistake on one line of a user's file."""
    return bad_input(code, f"{source}, line {line}: {what}", hint)


def load(text: str, source: str, code: str) -> Node:
    """Parse the one document in `text`. `source` and `code` go into errors."""
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    try:
        return _Builder(iter(YAML(typ="base", pure=True).parse(text)), source, code).document()
    except YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        line = mark.line + 1 if mark else text.count("\n", 0, getattr(error, "position", 0)) + 1
        what = getattr(error, "problem", None) or getattr(error, "reason", "it isn't text")
        hint = "Indent with spaces, not tabs, and put quotes around a value that starts with > or * or holds a colon."
        raise problem(code, source, line, f"this isn't valid YAML ({what}).", hint) from None


def typed(node: Node) -> Any:
    """Plain data, with unquoted null, true, false and whole numbers as such: for files that gpuenv wrote."""
    if isinstance(node, Table):
        return {str(key): typed(value) for key, value in node.items()}
    if isinstance(node, Items):
        return [typed(item) for item in node]
    if node.is_null:
        return None
    if not node.quoted and node in ("true", "false"):
        return node == "true"
    return int(node) if not node.quoted and node.isdecimal() and len(node) < 19 else str(node)


def depth_of(data: object) -> int:
    """How deep lists and tables are nested in parsed YAML or JSON. A lone value is 1 deep."""
    depth, level = 0, [data]
    while level:
        nested = (each.values() if isinstance(each, dict) else each for each in level if isinstance(each, dict | list))
        depth, level = depth + 1, [value for values in nested for value in values]
    return depth


class _Builder:
    """Builds nodes from the parser's events, within the limits on depth and size."""

    def __init__(self, events: Iterator[Any], source: str, code: str) -> None:
        self.events = events
        self.source = source
        self.code = code
        self.anchors: dict[str, tuple[Node, int, int]] = {}  # each with its count of values and its depth
        self.values = 0

    def document(self) -> Node:
        found: list[Node] = []
        for event in self.events:
            if _kind(event) == "DocumentStart":
                node = self._node(next(self.events), 1)
                found += [] if isinstance(node, Text) and node.is_null else [node]
                if len(found) > 1:
                    raise self._problem(event, "a second document starts here.", "Give each its own file.")
        return found[0] if found else Text()

    def _node(self, event: Any, depth: int) -> Node:
        kind, before = _kind(event), self.values
        if kind == "Alias" and event.anchor not in self.anchors:
            raise self._problem(event, f"*{event.anchor} names nothing above it.", "If it is text, put it in quotes.")
        self.values += self.anchors[event.anchor][1] if kind == "Alias" else 1
        depth += self.anchors[event.anchor][2] - 1 if kind == "Alias" else 0
        if depth > MAX_DEPTH or self.values > MAX_VALUES:
            what = f"it is nested more than {MAX_DEPTH} deep, or holds more than {MAX_VALUES} values."
            raise self._problem(event, what, "Check that it is the file you meant.")
        node: Node
        if kind == "Alias":
            return self.anchors[event.anchor][0]
        if kind == "Scalar":
            node = Text(event.value)
            node.quoted = bool(event.style)
        elif kind == "SequenceStart":
            node = Items(self._node(each, depth + 1) for each in self._until("SequenceEnd"))
        else:
            node = Table()
            for each in self._until("MappingEnd"):
                key = self._node(each, depth + 1)
                if not isinstance(key, Text):
                    raise self._problem(each, "a key must be plain text.", "Put the value in quotes.")
                if key in node:
                    raise self._problem(each, f"`{key}` is given twice.", "Keep one of them.")
                node[key] = self._node(next(self.events), depth + 1)
        node.line = event.start_mark.line + 1
        if event.anchor:
            self.anchors[event.anchor] = (node, self.values - before, depth_of(node))
        return node

    def _until(self, end: str) -> Iterator[Any]:
        while _kind(event := next(self.events)) != end:
            yield event

    def _problem(self, event: Any, what: str, hint: str) -> GpuenvError:
        return problem(self.code, self.source, event.start_mark.line + 1, what, hint)


def _kind(event: Any) -> str:
    return type(event).__name__.removesuffix("Event")


def one_line(data: object) -> str:
    """Write plain data as one line of ASCII YAML, with lists in brackets and tables in braces."""
    stream = io.StringIO()
    _writer().dump([data], stream)  # in a list, as a lone scalar would get a line that ends the document
    return stream.getvalue().rstrip("\n")[1:-1]


def scalar(text: str) -> str:
    """Write `text` as a YAML scalar that any reader takes for that very string, outside brackets and braces.

    It doesn't use ruamel.yaml, because `plan` writes an environment.yml on every run and the import would slow it.
    """
    if _is_plain(text):
        return text
    quoted = json.dumps(text, ensure_ascii=False)
    return "".join(c if " " <= c <= "~" else f"\\U{ord(c):08x}" if c > "\uffff" else f"\\u{ord(c):04x}" for c in quoted)


def _is_plain(text: str) -> bool:
    """Whether it needs no quotes in any version of YAML. In 1.1, `on` is true and 1:30 is a number."""
    word = re.fullmatch(r"[A-Za-z][\w.=<>,!~*+/-]*", text, re.ASCII)
    return bool(word) and text.lower() not in ("y", "n", "yes", "no", "on", "off", "true", "false", "null")


@cache
def _writer() -> Any:
    from ruamel.yaml import YAML

    yaml = YAML(typ="safe", pure=True)
    yaml.Representer = _representer()
    yaml.default_flow_style, yaml.width, yaml.allow_unicode = True, sys.maxsize, False
    yaml.representer.sort_base_mapping_type_on_output = False
    return yaml


def _representer() -> type:
    """Make a ruamel.yaml representer that puts double quotes around all but plain words, and writes no alias."""
    from ruamel.yaml.representer import SafeRepresenter

    class Representer(SafeRepresenter):
        def ignore_aliases(self, data: object) -> bool:
            return True

        def text(self, text: str) -> object:
            style = None if _is_plain(text) and "," not in text else '"'
            return self.represent_scalar("tag:yaml.org,2002:str", str(text), style)

    Representer.add_representer(str, Representer.text)
    Representer.add_multi_representer(str, Representer.text)
    return Representer
