"""Other programs' settings files, seen as keys and values that can be changed one at a time."""

from __future__ import annotations

import codecs
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from provisioner.system.text import encoding_of


@dataclass(frozen=True)
class Syntax:
    """How to read and set the keys of one kind of settings file.

    Both functions raise ValueError on text that they can't read. A file of CRLF lines reaches them with LF.
    """

    name: str  # stored in the ledger
    values: Callable[[str], Mapping[str, str]]
    put: Callable[[str, str, str | None], str]  # (text, key, value); None takes the key out
    encoding: str = "utf-8"
    blank: str = ""  # what a new file starts with


WHOLE = Syntax("whole", lambda text: {"": text} if text else {}, lambda text, key, value: value or "")


def _lines(text: str) -> list[str]:
    return re.findall(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+", text)


def line_syntax(name: str, parse: Callable[[str], tuple[str, str] | None], spell: Callable[[str, str], str]) -> Syntax:
    """Make the Syntax of a file with one setting a line, where a key's last line counts. Others keep their bytes.

    `parse` gets a line without its end, and gives its key and value, or None for a comment. `spell` is the reverse.
    """

    def parsed(line: str) -> tuple[str, str] | None:
        return parse(line.rstrip("\r\n"))

    def values(text: str) -> dict[str, str]:
        return dict(filter(None, map(parsed, _lines(text))))

    def put(text: str, key: str, value: str | None) -> str:
        lines = _lines(text)
        places = [place for place, line in enumerate(lines) if (pair := parsed(line)) and pair[0] == key]
        if value is None:
            return "".join(line for place, line in enumerate(lines) if place not in places)
        if places:
            old = lines[places[-1]]
            lines[places[-1]] = spell(key, value) + old[len(old.rstrip("\r\n")) :]
            return "".join(lines)
        gap = "\n" if text and not text.endswith(("\r", "\n")) else ""
        return text + gap + spell(key, value) + "\n"

    return Syntax(name, values, put)


def values_in(content: bytes | None, syntax: Syntax) -> Mapping[str, str]:
    """Read the keys and values in a file's content. None stands for a missing file."""
    return syntax.values(_decoded(content, syntax)[0])


def with_values(content: bytes | None, syntax: Syntax, values: Mapping[str, str | None]) -> bytes:
    """Give a file's content with these keys set, and without those given as None. Its line ends are kept."""
    text, newline = _decoded(content, syntax)
    for key, value in values.items():
        if syntax.values(text).get(key) != value:
            text = syntax.put(text, key, value)
    return text.replace("\n", newline).encode(syntax.encoding)


def _decoded(content: bytes | None, syntax: Syntax) -> tuple[str, str]:
    if content is None:
        return syntax.blank, "\n"
    if content.startswith(codecs.BOM_UTF8):
        raise UnicodeError("it starts with a byte order mark")
    if b"\0" in content:
        wide = encoding_of(content)[:6].upper().replace("_", "-")
        raise UnicodeError(f"it is saved as {wide}" if wide in ("UTF-16", "UTF-32") else "it isn't text")
    try:
        text = content.decode(syntax.encoding)
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise UnicodeError(f"line {line} isn't {syntax.encoding.upper()}") from None
    if 0 < text.count("\n") == text.count("\r\n"):
        return text.replace("\r\n", "\n"), "\r\n"
    return text, "\n"
