"""Reads TOML for pyproject.toml and Pipfile, which write a package from a folder or a repository alike."""

from __future__ import annotations

import re
import tomllib
from dataclasses import dataclass
from typing import Any, TypeVar

from provisioner.errors import GpuenvError
from provisioner.project.lines import number_of, problem

_Value = TypeVar("_Value")
_WORDS = {str: "a text in quotes", list: "a list in brackets", dict: "a table", bool: "true or false"}


@dataclass(frozen=True)
class Section:
    """A table with its place in the file. Its methods check each value's type, and their errors name the line."""

    values: dict[str, Any]
    source: str
    text: str
    start: int = 1
    path: str = ""

    def number(self, key: str) -> int:
        """Find the line on which one of its keys stands."""
        whole = re.escape(f"{self.path}.{key}".lstrip("."))
        header = re.search(rf"(?m)^[ \t]*\[+{whole}\]", self.text)
        rest = "\n".join(self.text.split("\n")[self.start - 1 :])
        if header:
            return self.text.count("\n", 0, header.start()) + 1
        if found := re.search(rf"""(?m)^[ \t]*["']?{re.escape(key)}["']?[ \t]*=""", rest):
            return self.start + rest.count("\n", 0, found.start())
        return number_of(key, self.text, self.start)

    def wrong(self, key: str, expected: str) -> GpuenvError:
        return problem(self.source, self.number(key), f"`{key[:60]}` must be {expected}.", "Correct that line.")

    def get(self, key: str, default: _Value) -> _Value:
        """Return a value, which must have the type of `default`."""
        value = self.values.get(key, default)
        if not isinstance(value, type(default)):
            raise self.wrong(key, _WORDS[type(default)])
        return value

    def texts(self, key: str) -> list[str]:
        """Return a list of texts. One text counts as a list of one."""
        value = self.values.get(key, [])
        found = value if isinstance(value, list) else [value]
        if not all(isinstance(each, str) for each in found):
            raise self.wrong(key, "a list of texts in quotes")
        return found

    def section(self, key: str) -> Section:
        return self._inner(key, self.get(key, {}))

    def sections(self, key: str, short: str = "") -> list[Section]:
        """Return a table, or each of a list of them. A lone text stands for a table with it under the key `short`."""
        value = self.values.get(key, [])
        value = {short: value} if short and isinstance(value, str) else value
        found = value if isinstance(value, list) else [value]
        if not all(isinstance(each, dict) for each in found):
            raise self.wrong(key, "a version in quotes, or a table" if short else "a table")
        return [self._inner(key, each) for each in found]

    def _inner(self, key: str, values: dict[str, Any]) -> Section:
        start = self.number(key) if values else self.start
        return Section(values, self.source, self.text, start, f"{self.path}.{key}".lstrip("."))


def load(text: str, source: str) -> Section:
    try:
        return Section(tomllib.loads(text), source, text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        what, _, place = str(error).partition(" (at ")
        number = int(found[1]) if (found := re.match(r"line (\d+)", place)) else text.rstrip().count("\n") + 1
        raise problem(source, number, f"this isn't valid TOML ({what}).", "Correct that line.") from None


def pip_line(name: str, entry: Section, versions: str, editable: bool) -> str:
    """Write a package's table in pip's syntax. `versions` counts unless the table gives a place."""
    extras = f"[{','.join(entry.texts('extras'))}]" if entry.texts("extras") else ""
    inner = f"#subdirectory={folder}" if (folder := entry.get("subdirectory", "")) else ""
    if repository := entry.get("git", ""):
        commit = next((f"@{each}" for key in ("rev", "ref", "tag", "branch") if (each := entry.get(key, ""))), "")
        return f"{name}{extras} @ git+{repository.removeprefix('git+')}{commit}{inner}"
    if place := entry.get("path", "") or entry.get("file", "") or entry.get("url", ""):
        named = "" if re.fullmatch(r"[0-9a-f]{7}", name) else f"{name} @ "  # pipenv makes up a name for a path
        return f"{'-e ' * editable}{named}{place if named or '/' in place else f'./{place}'}{extras}{inner}"
    return f"{name}{extras}{versions}"


def is_public_index(address: str) -> bool:
    """Whether this is the index that pip uses anyway, so that naming it mustn't replace the user's mirror."""
    from distlib.index import DEFAULT_INDEX

    return bool(address.split("/")[2:3] == DEFAULT_INDEX.split("/")[2:3])
