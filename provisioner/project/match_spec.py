"""Reads conda's match specs: `channel::name version build[key=value]`."""

from __future__ import annotations

import re
from dataclasses import dataclass

from provisioner.errors import GpuenvError, bad_input

_MAX_LENGTH = 300
_MAX_CHOICES = 64
_SPEC = re.compile(r"(?:(?P<channel>[\w./-]+)::)?(?P<name>\w[\w.-]*)(?P<rest>[^\[\]]*)(?:\[(?P<keys>.*)\])?", re.ASCII)
_KEY = re.compile(r"""\s*(\w+)\s*=\s*(?:'([^']*)'|"([^"]*)"|([^\s,'"]+))\s*,?""")
_BUILD = re.compile(r"(?<=[\w*)])[ =]([\w.*+]+)$", re.ASCII)
_TERM = re.compile(r"(==|!=|<=|>=|~=|<|>|=|)(\d[\w.+!*]*|\*)", re.ASCII)

Term = tuple[str, str]  # an operator, which may be empty, and a version


@dataclass(frozen=True)
class MatchSpec:
    """A conda package with the versions and the build that are asked for."""

    name: str
    channel: str
    choices: tuple[tuple[Term, ...], ...]  # a version must meet every term of any one of them
    build: str

    @property
    def version(self) -> str:
        """The versions, spelt as they follow the name in a conda spec."""
        if not all(self.choices):
            return ""
        text = "|".join(",".join(map("".join, terms)) for terms in self.choices)
        return f"={text}" if text[0].isdigit() else text

    @property
    def specifiers(self) -> tuple[str, ...]:
        """Each choice in pip's words. A bare version stands for all that start with it."""
        return tuple(",".join(map(_specifier, terms)) for terms in self.choices)


def parse(text: str) -> MatchSpec:
    parts = _SPEC.fullmatch(text.strip()) if len(text) < _MAX_LENGTH else None
    if re.search(r"://|\\|^[./]|\.(conda|tar\.bz2)$", text.partition("[")[0]):
        hint = "List its folder or address under `channels`, and give the package by name."
        raise bad_input("bad-package", "a conda package that is given as a file or an address can't be locked.", hint)
    if parts is None or _KEY.sub("", parts["keys"] or "").strip():
        raise _not_a_spec()
    keys = {key: "".join(value) for key, *value in _KEY.findall(parts["keys"] or "")}
    if unknown := sorted(keys.keys() - {"version", "build", "build_number", "channel", "subdir"}):
        hint = "Leave it out: the lock records each file and its hash."
        raise bad_input("bad-package", f"gpuenv can't choose a conda package by `{unknown[0]}`.", hint)
    version, build = _tight(parts["rest"]), ""
    if found := _BUILD.search(version):
        version, build = version[: found.start()], found[1]
    build = keys.get("build", keys.get("build_number", build))
    channel = re.sub(r"/(linux-64|win-64|noarch)$", "", keys.get("channel", parts["channel"] or ""))
    return MatchSpec(parts["name"], channel, _choices(_tight(keys.get("version", version))), build.strip("*"))


def _tight(version: str) -> str:
    """Remove all spaces except one that stands before a build."""
    return re.sub(r" ?([<>=!~,|]) ?|(\() | (\))", lambda found: found[0].strip(), " ".join(version.split()))


def _choices(version: str) -> tuple[tuple[Term, ...], ...]:
    """Parse a version expression into alternatives, multiplying its brackets out. A comma binds tighter than a bar."""
    tokens = re.findall(r"[(),|]|[^(),|]+", re.sub(r"^=(?=\()", "", version) or "*")[::-1]

    def take(sign: str) -> bool:
        return tokens[-1:] == [sign] and bool(tokens.pop())

    def either() -> list[tuple[Term, ...]]:
        found = both()
        while take("|"):
            found += both()
        return found

    def both() -> list[tuple[Term, ...]]:
        found = single()
        while take(","):
            found = [(*first, *second) for second in single() for first in found]
            if len(found) > _MAX_CHOICES:
                raise _not_a_spec()
        return found

    def single() -> list[tuple[Term, ...]]:
        if take("("):
            inner = either()
            if take(")"):
                return inner
        elif tokens and (term := _TERM.fullmatch(tokens.pop())):
            sign, number = term.groups()
            if number != "*":  # conda passes over a star after <, > and ~=
                return [((sign, number if sign in ("", "=", "==", "!=") else number.rstrip(".*")),)]
            if sign in ("", "=", "=="):
                return [()]
        raise _not_a_spec()

    if version.count("(") > _MAX_CHOICES:
        raise _not_a_spec()
    choices = tuple(either())
    if tokens:
        raise _not_a_spec()
    return choices


def _specifier(term: Term) -> str:
    sign, number = term
    bare = re.sub(r"\.x$", "", number.rstrip(".*"))
    starts = re.fullmatch(r"[\d.]+", bare) and (sign in ("", "=") or bare != number)
    return f"{'==' if sign in ('', '=') else sign}{bare}{'.*' if starts else ''}"


def _not_a_spec() -> GpuenvError:
    return bad_input("bad-package", "this is not a conda package.", "Write it as pandas or pandas=1.1.")
