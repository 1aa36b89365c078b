"""Reads pip's requirements syntax: lines, their options, and the files that they include."""

from __future__ import annotations

import contextlib
import os
import re
import shlex
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from urllib.parse import urlsplit

from provisioner.errors import GpuenvError, bad_input
from provisioner.model import Variables
from provisioner.project import source_lines
from provisioner.project.lines import Line, line_fault
from provisioner.system.redact import with_escaped_login

MAX_FILES = 100
MAX_LINES = 5000
_MAX_LENGTH = 50_000  # of a line, with its continuations
_SHORT = {"-r": "requirement", "-c": "constraint", "-i": "index-url", "-f": "find-links", "-e": "editable"}
_SHORT |= {"-U": "upgrade", "-q": "quiet", "-v": "verbose", "-I": "ignore-installed", "-C": "config-settings"}
_SETTINGS = ("index-url", "extra-index-url", "find-links", "trusted-host", "no-index")
# These make no difference to a new env. gpuenv always prefers wheels, and checks each hash that is given.
_NEEDLESS_FLAGS = re.compile(
    r"prefer-binary|require-hashes|upgrade|user|system|quiet|verbose|force-reinstall|ignore-installed|no-cache(-dir)?"
    r"|no-input|(no-)?compile|no-color|disable-pip-version-check|no-warn-[\w-]+|break-system-packages|(no-)?use-pep517"
)
_NEEDLESS = re.compile(
    r"(default-)?timeout|retries|progress-bar|cache-dir|upgrade-strategy|root-user-action|exists-action|src|use-feature"
)
_IGNORED_FLAGS = ("pre", "no-deps", "no-dependencies", "no-build-isolation", "ignore-requires-python")
_IGNORED = ("no-binary", "only-binary", "use-deprecated", "install-option", "global-option", "config-settings")
_FOLLOWED = (*_SETTINGS, "requirement", "constraint", "editable", "hash")
_CONDA_LISTED = re.compile(r"([\w.-]+)=(\d[\w.+!]*)=([\w.+]+)")  # a line of `conda list --export`


class Includes:
    """Turns the pip lines of one spec into plain ones, reading the files that they name."""

    def __init__(self, read: Callable[[Path], str], environ: Mapping[str, str], root: Path | None = None) -> None:
        """`root` is the project's folder, where pip would be run."""
        self.read = read
        self._roots = (root,) if root else ()
        self._environ = environ
        self._files = 0
        self._lines = 0

    def lines_of(self, text: str, source: str, folder: Path, within: tuple[str, ...] = ()) -> list[Line]:
        """Read a whole requirements file. It may also be the output of `conda list --export`, often saved as one."""
        found = []
        for number, each in _logical_lines(text):
            listed = _CONDA_LISTED.fullmatch(each)
            if listed and listed[3] != "pypi_0":
                found.append(Line(source, number, "conda", each))
            else:
                line = Line(source, number, "pip", f"{listed[1]}=={listed[2]}" if listed else each)
                found += self.expand(line, folder, within)
        return found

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
        found, files = [], []
        try:
            options = [(name, self._filled(value)) for name, value in _options("".join(rest))]
            line = replace(line, hashes=tuple(_sha256(value) for name, value in options if name == "hash"))
            if package and line.kind == "pip" and source_lines.is_source(package):
                found.append(source_lines.read(line, self._filled(package), (folder, *self._roots)))
            elif package:
                found.append(replace(line, text=package.strip()))
            for name, value in options:
                if name in _SETTINGS:
                    found.append(replace(line, kind="setting", text=f"{name}={_checked(name, value, folder)}"))
                elif name in ("requirement", "constraint"):
                    files.append((name, *self._included(value, folder, within)))
                elif name == "editable" and line.kind == "pip":
                    found.append(source_lines.read(line, value, (folder, *self._roots), editable=True))
                elif name in (*_IGNORED, *_IGNORED_FLAGS):
                    found.append(line.ignored(f"gpuenv doesn't follow pip's option --{name}."))
        except GpuenvError as fault:
            return [replace(line, fault=fault)]
        for name, file, text in files:
            for inner in self.lines_of(text, str(file), file.parent, (*within, os.path.realpath(file))):
                if name == "constraint" and inner.kind == "source":
                    inner = replace(inner, package=None).ignored("A constraint can only limit a version.")
                kind = "constraint" if name == "constraint" and inner.kind == "pip" else inner.kind
                markers = (*line.markers, *inner.markers)
                found.append(replace(inner, kind=kind, selectors=line.selectors, markers=markers, extra=line.extra))
        return found

    def _included(self, place: str, folder: Path, within: tuple[str, ...]) -> tuple[Path, str]:
        file = source_lines.local_path(place, folder)
        if file is None:
            raise line_fault("gpuenv reads no requirements from an address.", "Save that file here, and give its path.")
        if os.path.realpath(file) in within:
            raise line_fault(f"{file} includes itself through this line.", "Take the line out.")
        if not os.path.isfile(file):
            raise line_fault(f"there is no file {file}.", "Give its path from the folder of the file that names it.")
        self._files += 1
        return file, self.read(file)

    def _filled(self, text: str) -> str:
        return re.sub(r"\$\{([A-Z0-9_]+)\}", lambda variable: self._variable(variable[1]), text)

    def _variable(self, name: str) -> str:
        if not self._environ.get(name):
            raise line_fault(f"the variable {name} isn't set.", "Set it, then run the same command again.")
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
    """Yield each option's long name with its value."""
    if editable := re.fullmatch(r"""(?:-e|--editable)[\s=]*([^"'\s](?:(?!\s-).)*)""", text):  # it may have a marker
        yield "editable", editable[1]
        return
    words = shlex.shlex(text, posix=True)
    words.whitespace_split, words.escape, words.commenters = True, "", ""  # a backslash is part of a Windows path
    try:
        left = list(words)[::-1]
    except ValueError:
        raise line_fault("a quotation mark isn't closed.", "Close it.") from None
    while left:
        word = left.pop()
        if not word.startswith("-"):
            raise line_fault("a word follows that is no option.", "Give each package a line. Quote a path with spaces.")
        name, value = split_option(word)
        flag = is_flag(name)
        if not (flag or name in (*_FOLLOWED, *_IGNORED) or _NEEDLESS.fullmatch(name)):
            hint = f"Take it out. gpuenv follows -r, -c, -e, --hash and --{', --'.join(_SETTINGS)}."
            raise line_fault("gpuenv can't follow this option of pip's.", hint)
        if not flag and not value and (not left or (left[-1].startswith("-") and name not in _IGNORED)):
            raise line_fault(f"--{name} has no value.", "Put it on the same line.")
        yield name, "true" if flag else value or left.pop()


def split_option(word: str) -> tuple[str, str]:
    """Return the long name of one of pip's options, and any value that is joined to it."""
    return word[2:].partition("=")[::2] if word.startswith("--") else (_SHORT.get(word[:2], ""), word[2:])


def is_flag(name: str) -> bool:
    """Whether the option of pip's with this long name takes no value."""
    return name in ("no-index", *_IGNORED_FLAGS) or bool(_NEEDLESS_FLAGS.fullmatch(name))


def _sha256(value: str) -> str:
    if not re.fullmatch(r"sha256:[0-9a-f]{64}", value.lower()):
        raise line_fault("this is not a sha256 hash.", "Write it as --hash=sha256: and 64 digits, as `pip hash` does.")
    return value.lower().removeprefix("sha256:")


def _checked(name: str, value: str, folder: Path) -> str:
    """Check a setting's value, and return it as one word. A folder becomes an address, which holds from anywhere."""
    if name in ("trusted-host", "no-index"):
        if not re.fullmatch(r"[\w.:\[\]-]+", value):
            raise line_fault("this is not a host's name.", "Write it as host or host:8080.")
        return value
    if path := source_lines.local_path(value, folder):
        if not os.path.exists(path):
            raise line_fault(f"there is no folder {path}.", "Give an address with https://, or a path from this file.")
        return source_lines.address_of(path)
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
    raise line_fault("this is not the address of an index.", "Give one that starts with https://, or a folder.")
