"""Reads pip's requirements syntax: lines, their options, and the files that they include."""

from __future__ import annotations

import contextlib
import os
import re
import shlex
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal
from urllib.parse import urlsplit

from provisioner.errors import GpuenvError, bad_input
from provisioner.model import Variables
from provisioner.system.redact import with_escaped_login, without_credentials

MAX_FILES = 100
MAX_LINES = 5000
_MAX_LENGTH = 50_000  # of a line, with its continuations
_SHORT = {"-r": "requirement", "-c": "constraint", "-i": "index-url", "-f": "find-links", "-e": "editable"}
_FLAGS = ("no-index", "prefer-binary")  # gpuenv always prefers wheels
_SETTINGS = ("index-url", "extra-index-url", "find-links", "trusted-host", "no-index")
AFTERWARDS = "Take the line out, and install that afterwards:  gpuenv run ENV -- python -m pip install ..."


@dataclass(frozen=True)
class Line:
    """One thing that a file asks for."""

    source: str
    number: int
    kind: Literal["conda", "pip", "constraint", "setting", "channel", "variable"]
    text: str  # for a setting or a variable, NAME=VALUE
    selectors: tuple[str, ...] = ()
    fault: GpuenvError | None = None  # why it can't be honoured, wherever it applies

    @property
    def shown(self) -> str:
        return "".join(c if c.isprintable() else "?" for c in without_credentials(self.text[:2000])[:120])

    @property
    def quoted(self) -> str:
        return f"{self.source}, line {self.number}: {self.shown}"


class Includes:
    """Turns the pip lines of one spec into plain ones, reading the files that they name."""

    def __init__(self, read: Callable[[Path], str], environ: Mapping[str, str]) -> None:
        self._read = read
        self._environ = environ
        self._files = 0
        self._lines = 0

    def expand(self, line: Line, folder: Path, within: tuple[str, ...] = ()) -> list[Line]:
        """Turn a pip line into the packages and settings that it stands for, following -r and -c.

        A line that can't be honoured comes back with its `fault`. Paths start at `folder`.
        """
        self._lines += 1
        if self._lines > MAX_LINES or self._files > MAX_FILES or len(line.text) > _MAX_LENGTH:
            what = f"pip's part has more than {MAX_LINES} lines or {MAX_FILES} files, or this line is too long."
            hint = "Check that it is the file you meant."
            raise bad_input("file-too-large", f"{line.source}, line {line.number}: {what}", hint)
        line = replace(line, text=re.sub(r"(^|\s)#.*", "", line.text).strip())
        package, *rest = re.split(r"(?:^|\s)(?=--?[A-Za-z])", line.text, maxsplit=1)
        found = [replace(line, text=package.strip())] if package else []
        files = []
        try:
            for name, value in _options("".join(rest)):
                value = re.sub(r"\$\{([A-Z0-9_]+)\}", lambda variable: self._variable(variable[1]), value)
                if name in _SETTINGS:
                    found.append(replace(line, kind="setting", text=f"{name}={_checked(name, value, folder)}"))
                elif name in ("requirement", "constraint"):
                    files.append((name, *self._included(value, folder, within)))
        except GpuenvError as fault:
            return [replace(line, fault=fault)]
        for name, file, text in files:
            kind: Literal["pip", "constraint"] = "pip" if name == "requirement" else "constraint"
            for number, each in _logical_lines(text):
                inner = Line(str(file), number, kind, each, line.selectors)
                found += self.expand(inner, file.parent, (*within, os.path.realpath(file)))
        return found

    def _included(self, place: str, folder: Path, within: tuple[str, ...]) -> tuple[Path, str]:
        file = _local(place, folder)
        if file is None:
            raise _fault("gpuenv reads no requirements from an address.", "Save that file here, and give its path.")
        if os.path.realpath(file) in within:
            raise _fault(f"{file} includes itself through this line.", "Take the line out.")
        if not os.path.isfile(file):
            raise _fault(f"there is no file {file}.", "Give its path from the folder of the file that names it.")
        self._files += 1
        return file, self._read(file)

    def _variable(self, name: str) -> str:
        if not self._environ.get(name):
            raise _fault(f"the variable {name} isn't set.", "Set it, then run the same command again.")
        return self._environ[name]


def settings(lines: Iterable[Line]) -> Variables:
    """Collect the lines' settings under pip.conf's names. As in pip, the last `index-url` counts; others add up."""
    found: dict[str, list[str]] = {}
    for name, _, value in (line.text.partition("=") for line in lines if line.kind == "setting"):
        found[name] = [value] if name == "index-url" else [*found.get(name, ()), value]
    return tuple((name, " ".join(dict.fromkeys(found[name]))) for name in _SETTINGS if name in found)


def _logical_lines(text: str) -> Iterator[tuple[int, str]]:
    """Yield each line with its number, without comments and empty lines. A backslash continues a line."""
    start, parts = 1, []
    for number, line in enumerate([*text.replace("\xa0", " ").replace("\ufeff", "").split("\n"), ""], 1):
        line = re.sub(r"(^|\s)#.*", "", line).rstrip()
        parts.append(line.removesuffix("\\"))
        if not line.endswith("\\"):
            if whole := "".join(parts).strip():
                yield start, whole
            start, parts = number + 1, []


def _options(text: str) -> Iterator[tuple[str, str]]:
    words = shlex.shlex(text, posix=True)
    words.whitespace_split, words.escape, words.commenters = True, "", ""  # a backslash is part of a Windows path
    try:
        left = list(words)[::-1]
    except ValueError:
        raise _fault("a quotation mark isn't closed.", "Close it.") from None
    while left:
        word = left.pop()
        if not word.startswith("-"):
            raise _fault("a word follows that is no option.", "Give each package a line. Quote a path with spaces.")
        name, value = word[2:].partition("=")[::2] if word.startswith("--") else (_SHORT.get(word[:2], ""), word[2:])
        if name == "editable":
            raise _fault("an editable install can't be locked.", AFTERWARDS)
        if name in ("hash", "require-hashes"):
            hint = "Take the hashes out. `gpuenv lock` records each file's sha256, and every install checks it."
            raise _fault("gpuenv can't keep to a file's own hashes.", hint)
        if name not in (*_SETTINGS, *_FLAGS, "requirement", "constraint"):
            hint = f"Take it out. gpuenv follows -r, -c and --{', --'.join(_SETTINGS)}."
            raise _fault("gpuenv can't follow this option of pip's.", hint)
        if name not in _FLAGS and not value and (not left or left[-1].startswith("-")):
            raise _fault(f"--{name} has no value.", "Put it on the same line.")
        yield name, "true" if name in _FLAGS else value or left.pop()


def _checked(name: str, value: str, folder: Path) -> str:
    """Check a setting's value, and return it as one word. A folder becomes an address, which holds from anywhere."""
    if name in ("trusted-host", "no-index"):
        if not re.fullmatch(r"[\w.:\[\]-]+", value):
            raise _fault("this is not a host's name.", "Write it as host or host:8080.")
        return value
    if path := _local(value, folder):
        if not os.path.exists(path):
            raise _fault(f"there is no folder {path}.", "Give an address with https://, or a path from this file.")
        return Path(os.path.abspath(path)).as_uri()
    address = with_escaped_login(value)
    with contextlib.suppress(ValueError):
        parts = urlsplit(address)
        if (
            parts.scheme in ("http", "https")
            and parts.hostname
            and parts.port != 0
            and re.fullmatch(r"[!-~]+", address)
        ):
            return address
    raise _fault("this is not the address of an index.", "Give one that starts with https://, or a folder.")


def _local(place: str, folder: Path) -> Path | None:
    """Return the path that `place` names, or None for the address of a server."""
    if place.startswith("file:"):
        from urllib.request import url2pathname

        place = url2pathname(re.sub(r"^file:(//(localhost)?(?=/))?", "", place))
    elif "://" in place:
        return None
    if not place.isprintable():
        raise _fault("this is not a path.", "Type it again.")
    return folder / os.path.expanduser(place.replace("\\", "/"))


def _fault(what: str, hint: str) -> GpuenvError:
    return bad_input("bad-package", what, hint)


def refusal(faulty: list[tuple[Line, GpuenvError]], code: str) -> GpuenvError:
    """Make one error that names the faulty lines together, so that the file needs mending only once."""
    shown = faulty[:10]
    lines = [f"{line.quoted}\n  {fault.message[0].upper()}{fault.message[1:]}" for line, fault in shown]
    lines += [f"And {len(faulty) - len(shown)} more lines."] if len(faulty) > len(shown) else []
    message = without_credentials("\n".join(lines).replace("  Gpuenv ", "  gpuenv "))
    return bad_input(code, message, "\n".join(dict.fromkeys(fault.hint for _, fault in shown)))
