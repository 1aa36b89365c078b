"""Other programs' settings files, seen as keys and values that can be changed one at a time."""

from __future__ import annotations

import codecs
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from provisioner.system.text import encoding_of


@dataclass(frozen=True)
class Syntax:
    """Both functions raise ValueError on text that they can't read. A file of CRLF lines reaches them with LF."""

    name: str  # stored in the ledger
    values: Callable[[str], Mapping[str, str]]
    put: Callable[[str, str, str | None], str]  # (text, key, value); None takes the key out
    encoding: str = "utf-8"
    blank: str = ""  # what a new file starts with


WHOLE = Syntax("whole", lambda text: {"": text} if text else {}, lambda text, key, value: value or "")


def physical_lines(text: str) -> list[str]:
    return re.findall(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+", text)


def line_syntax(
    name: str,
    parse: Callable[[str], tuple[str, str] | None],
    spell: Callable[[str, str], str],
    split: Callable[[str], list[str]] = physical_lines,
    encoding: str = "utf-8",
    blank: str = "",
) -> Syntax:
    """One setting to an entry, where the last entry for a key counts. Other entries keep their bytes.

    `split` cuts the text into entries with their line ends. `parse` gets one without its last line end, and gives
    its key and value, or None for a comment. `spell` is the reverse.
    """

    def parsed(entry: str) -> tuple[str, str] | None:
        return parse(entry.rstrip("\r\n"))

    def values(text: str) -> dict[str, str]:
        return dict(filter(None, map(parsed, split(text))))

    def put(text: str, key: str, value: str | None) -> str:
        entries = split(text)
        places = [place for place, entry in enumerate(entries) if (pair := parsed(entry)) and pair[0] == key]
        if value is None:
            return "".join(entry for place, entry in enumerate(entries) if place not in places)
        if places:
            old = entries[places[-1]]
            entries[places[-1]] = spell(key, value) + old[len(old.rstrip("\r\n")) :]
            return "".join(entries)
        gap = "\n" if text and not text.endswith(("\r", "\n")) else ""
        line = spell(key, value) + "\n"
        if split(text + gap + line)[-1] != line:  # the last entry ends in a continuation mark
            gap += "\n"
        return text + gap + line

    return Syntax(name, values, put, encoding, blank)


def values_in(content: bytes | None, syntax: Syntax) -> Mapping[str, str]:
    """None stands for a missing file."""
    return syntax.values(_decoded(content, syntax)[0])


def with_values(content: bytes | None, syntax: Syntax, values: Mapping[str, str | None]) -> bytes:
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
