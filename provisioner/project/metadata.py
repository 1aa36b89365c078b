"""What a pyproject.toml, a setup.cfg, a setup.py or a Pipfile says of its project."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

from provisioner.decide.request import canonical_name
from provisioner.project.lines import Line, number_of
from provisioner.project.requirements_txt import Includes


@dataclass
class Metadata:
    """A project's name and lines, which a reader fills in from one file."""

    source: str
    text: str
    folder: Path
    includes: Includes
    name: str = ""
    lines: list[Line] = field(default_factory=list)
    extras: list[str] = field(default_factory=list)
    more_extras: bool = False  # there may be others, which only running the file would show
    installable: bool = True  # False if it says or shows that it is no package
    complete: bool = False  # it lists the dependencies, so a setup.cfg or setup.py beside it doesn't count

    def number(self, needle: str, start: int = 1) -> int:
        return number_of(needle, self.text, start)

    def group(self, key: str) -> tuple[str, tuple[str, ...]]:
        """Note an optional group, and return its name and conditions. setuptools allows the key NAME:MARKER."""
        name, _, marker = key.partition(":")
        name = canonical_name(name.strip())
        self.extras += [name] if name and name not in self.extras else []
        return name, (marker,) if marker else ()

    def add(self, text: str, number: int, group: str = "", markers: Iterable[str] = ()) -> None:
        """Add a line in pip's syntax."""
        extra, more = self.group(group)
        line = Line(self.source, number, "pip", text, markers=(*markers, *more), extra=extra)
        self.lines += self.includes.expand(line, self.folder)

    def add_all(self, texts: Iterable[str], start: int, group: str = "") -> None:
        """Add lines in pip's syntax, which stand in the file from line `start` on."""
        self.group(group)
        for text in texts:
            self.add(text, self.number(re.split("""[;"']""", text)[0], start), group)

    def add_file(self, path: str, number: int, group: str = "") -> None:
        """Add the lines of a requirements file."""
        self.add(f'-r "{path.strip()}"', number, group)

    def add_python(self, versions: str, number: int) -> None:
        if versions := "".join(versions.split()).strip(","):
            self.lines.append(Line(self.source, number, "conda", f"python{'=' * versions[0].isdigit()}{versions}"))

    def lines_for(self, extras: Iterable[str]) -> list[Line]:
        """List the lines of these groups, where "" is the required one. A group may name others, as NAME[OTHER]."""
        wanted, found = list(extras), []
        for extra in wanted:
            for line in (each for each in self.lines if each.extra == extra):
                if line.kind == "pip" and self.name and line.name == canonical_name(self.name):
                    named = re.findall(r"[\w.-]+", line.text.partition("[")[2].partition("]")[0])
                    wanted += [each for each in map(canonical_name, named) if each not in wanted]
                else:
                    found.append(replace(line, extra=""))
        return found

    def optional_lines(self) -> list[Line]:
        """List the lines of every optional group, each marked with the group that brings it."""
        return [replace(line, extra=extra) for extra in self.extras for line in self.lines_for([extra])]
