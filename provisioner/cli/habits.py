"""Reads what users of conda and uv type, by putting it in gpuenv's own words."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from provisioner.errors import bad_input

ALIASES = {"ls": "list", "rm": "remove"}
QUIET = ("-q", "--quiet")
_SHORT = {"-n": "--name", "-p": "--prefix", "-f": "--spec", "-r": "--spec", "--file": "--spec", "-c": "--channel"}


class Typed(NamedTuple):
    """A command's words as its parser takes them, and how much the user wants to be told."""

    words: list[str]
    quiet: bool
    verbose: bool


def with_command_first(words: Sequence[str]) -> list[str]:
    """Move a leading -q behind the command, and give the command its own name."""
    if words[1:] and words[0] in QUIET:
        command, *rest = with_command_first(words[1:])
        return [command, *rest] if command.startswith("-") else [command, words[0], *rest]
    if words and words[0] == "help":
        return [*with_command_first(words[1:2]), "--help"]
    return [*(ALIASES.get(word, word) for word in words[:1]), *words[1:]]


def other_spellings(flag: str) -> list[str]:
    """The short flags that stand for this option."""
    return [short for short, long in _SHORT.items() if long == flag and len(short) == 2]


def translated(command: str, words: Sequence[str], parameters: Sequence[Any], interspersed: bool) -> Typed:
    """Respell the words for a command with these parameters. What belongs to another program is left alone."""
    options = {flag: each for each in parameters if each.param_type_name == "option" for flag in each.opts}
    usage = " ".join(each.metavar or "" for each in parameters if each.param_type_name == "argument")
    switches = {flag for flag, each in options.items() if each.is_flag}
    waiting, quiet = list(words), False
    own: list[str] = []
    arguments: list[str] = []
    places: list[tuple[str, str]] = []  # the options that may stand for the first argument
    while waiting and waiting[0] != "--" and (interspersed or _is_option(waiting[0])):
        if not _is_option(word := waiting.pop(0)):
            arguments.append(word)
            continue
        flag, value = _split(word)
        if value and flag in (*switches, "-q", "-y") and len(flag) == 2:  # several in one, as in -yq
            waiting.insert(0, f"-{value}")
            word, value = flag, None
        meant = flag if flag in options else _SHORT.get(flag, flag)
        is_place = _names_the_argument(meant, usage) and (meant not in options or flag == "-n")
        if value is None and (is_place or (meant in options and meant not in switches)):
            if not waiting:
                raise bad_input("usage", f"{flag} needs a value.", f"See:  gpuenv {command} --help")
            value = waiting.pop(0)
        if flag == "-p" and "--python" in options and (python := _python(value or "")):
            own += ["--python", python]
        elif word in QUIET:
            quiet = True
        elif is_place:
            places.append((meant, value or ""))
        elif meant in options and meant not in switches:
            own += [meant, value or ""]
        elif word not in ("-y", "--yes") or word in options:  # a command that asks nothing needs no --yes
            own.append(word)
    if own.count("--spec") + sum(meant == "--spec" for meant, _ in places) > 1:
        hint = "Give one file. A requirements file can take in another with a line `-r FILE`."
        raise bad_input("usage", "Only one project or spec can be read at a time.", hint)
    if places[1:] and "HOST" not in usage:  # `add` would take the second for a package
        raise bad_input("usage", "The env is named twice.", "Give either one -n NAME or one -p DIR.")
    for meant, value in sorted(places, key=lambda place: place[0] != "--prefix"):
        if meant in options and "HOST" in usage and arguments[1:]:  # `register ENV HOST -n NAME` names the kernel
            own += [meant, value]
        else:
            is_bare = (meant == "--prefix" and value and not os.path.dirname(value)) or _is_option(value)
            arguments.insert(0, os.path.join(os.curdir, value) if is_bare and value[0] != "~" else value)
    return Typed([*own, *arguments, *waiting], quiet, any(word in ("-v", "--verbose") for word in own))


def _is_option(word: str) -> bool:
    return word.startswith("-") and word != "-"


def _split(word: str) -> tuple[str, str | None]:
    """An option's flag, and the value that is written onto it."""
    if word.startswith("--"):
        flag, equals, value = word.partition("=")
        return flag, value if equals else None
    return word[:2], word[2:].removeprefix("=") or None


def _names_the_argument(flag: str, usage: str) -> bool:
    return ("ENV" in usage and flag in ("--name", "--prefix")) or (usage == "SPEC" and flag == "--spec")


def _python(value: str) -> str | None:
    """-p is conda's --prefix and uv's --python. A version or a file can only be the second."""
    version = re.fullmatch(r"(?:python)?(3\.\d{1,2}(?:\.\d{1,2})?)", value)
    return version[1] if version else value if os.path.isfile(value) else None
