"""Java's .properties format, which Eclipse uses for .prefs and .epf files.

Everything written is ASCII, so it reads the same as ISO 8859-1 and as UTF-8.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping

ENCODING = "iso-8859-1"  # it maps every byte, so other lines survive whatever they were saved as

_BLANK = " \t\f"
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_PAIR = re.compile(r"((?:\\.|[^\\=: \t\f])*)[ \t\f]*[=:]?[ \t\f]*(.*)", re.DOTALL)
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|.)", re.DOTALL)
_CONTROLS = {"t": "\t", "n": "\n", "r": "\r", "f": "\f"}
_LETTERS = {control: letter for letter, control in _CONTROLS.items()}


def parse(text: str) -> dict[str, str]:
    """Raises ValueError where Java does: on a \\u without four hex digits."""
    return dict(pair for _, pair in _entries(text) if pair)


def merge(text: str, values: Mapping[str, str | None]) -> str:
    """Set these keys, and remove those given as None. Every other line stays as it is, byte for byte."""
    newline = "\r\n" if "\r\n" in text else "\n"
    now = parse(text)
    changed = {key: value for key, value in values.items() if now.get(key) != value}
    pending = {key: _line(key, value) + newline for key, value in changed.items() if value is not None}
    kept = [pending.pop(pair[0], "") if pair and pair[0] in changed else raw for raw, pair in _entries(text)]
    merged = "".join(kept)
    if pending and merged:
        if not merged.endswith(("\r", "\n")):
            merged += newline
        if merged.rstrip("\r\n").endswith("\\") and not merged.endswith(newline * 2):
            merged += "\r\n" if merged.endswith("\r") else newline  # or the last line would run on into ours
    return merged + "".join(pending.values())


def _entries(text: str) -> Iterator[tuple[str, tuple[str, str] | None]]:
    """Each logical line as it is written, with its key and value unless it is blank or a comment."""
    raw = joined = ""
    for line in _LINE.findall(text):
        raw += line
        content = line.rstrip("\r\n").lstrip(_BLANK)
        if not joined and content.startswith(("#", "!")):
            content = ""
        continued = (len(content) - len(content.rstrip("\\"))) % 2
        joined += content[:-1] if continued else content
        if not continued:
            yield raw, _pair(joined)
            raw = joined = ""
    if raw:
        yield raw, _pair(joined)


def _pair(line: str) -> tuple[str, str] | None:
    found = _PAIR.fullmatch(line) if line else None
    return (_unescaped(found[1]), _unescaped(found[2])) if found else None


def _unescaped(text: str) -> str:
    def character(escape: re.Match[str]) -> str:
        if escape[1] == "u":
            raise ValueError(f"a \\u without four hex digits in {text!r}")
        return chr(int(escape[1][1:], 16)) if len(escape[1]) > 1 else _CONTROLS.get(escape[1], escape[1])

    return _ESCAPE.sub(character, text).encode("utf-16-le", "surrogatepass").decode("utf-16-le", "surrogatepass")


def _line(key: str, value: str) -> str:
    return _escaped(key).replace(" ", "\\ ") + "=" + ("\\" if value.startswith(" ") else "") + _escaped(value)


def _escaped(text: str) -> str:
    def escape(found: re.Match[str]) -> str:
        character = found[0]
        if character in _LETTERS or character in "\\=:#!":
            return "\\" + _LETTERS.get(character, character)
        units = character.encode("utf-16-be", "surrogatepass").hex(" ", 2).upper().split()
        return "".join(f"\\u{unit}" for unit in units)

    return re.sub(r"[\\=:#!]|[^ -~]", escape, text)
