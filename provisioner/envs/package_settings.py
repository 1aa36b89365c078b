"""Writes an env's pip and conda settings, and keeps in them what the user changed in the env that it replaces."""

from __future__ import annotations

import configparser
import contextlib
import io
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from provisioner.decide.request import TENSORFLOW_PACKAGES, package_name
from provisioner.model import HOME_FOLDER, WINDOWS, Env, Stack, Variables
from provisioner.packages import constraints, inventory
from provisioner.system import files
from provisioner.system.redact import without_credentials
from provisioner.system.text import decode

CONSTRAINTS = f"{HOME_FOLDER}/constraints.txt"
PINS = "conda-meta/pinned"
VARIABLES = inventory.VARIABLES_FILE
_WHERE_FROM = ("index-url", "extra-index-url", "find-links", "no-index", "trusted-host")
_LIMIT = re.compile(r"[\w.-]+([<>=!]=?[\w.*]+,?)+", re.ASCII)


class SavedSetting(NamedTuple):
    """The content and permissions of one settings file."""

    content: bytes
    mode: int


@dataclass(frozen=True)
class EditedSettings:
    """The settings files of an env that differ from what gpuenv wrote, by their paths in it."""

    files: Mapping[str, SavedSetting] = field(default_factory=dict)
    written: Mapping[str, str] = field(default_factory=dict)  # what gpuenv had written

    def lines(self, name: str) -> tuple[set[str], list[str]]:
        """The lines that the user took out, and those that they put in."""
        if name not in self.files:
            return set(), []
        ours, theirs = (
            [line.strip() for line in text.splitlines()]
            for text in (self.written.get(name, ""), decode(self.files[name].content))
        )
        return set(ours) - set(theirs), [line for line in theirs if line not in ours]

    def caps(self, stack: Stack) -> tuple[str, ...]:
        """The stack's caps without those that the user lifted, and with the user's own limits for pip."""
        (lifted, own), unpinned = self.lines(CONSTRAINTS), self.lines(PINS)[0]
        kept = [cap for cap in stack.caps if cap not in lifted and constraints.conda_cap(cap) not in unpinned]
        plain = (re.sub(r"#.*|\s", "", line) for line in own)
        return (
            *kept,
            *(cap for cap in plain if _LIMIT.fullmatch(cap) and package_name(cap) not in TENSORFLOW_PACKAGES),
        )


def pip_file(stack: Stack) -> str:
    return "pip.ini" if stack.platform == WINDOWS else "pip.conf"


def edited_settings(env: Env) -> EditedSettings:
    """Find the settings files that the user has changed in the env."""
    written, found = _defaults(env), {}
    for name in (*written, VARIABLES):
        with contextlib.suppress(OSError):
            file = Path(env.prefix, name)
            text = decode(content := file.read_bytes())
            if name == CONSTRAINTS and constraints.TIED_HEADING not in text:  # it is older than those limits
                written[name] = written[name].partition(constraints.TIED_HEADING)[0]
            if text != written.get(name):
                found[name] = SavedSetting(content, file.stat().st_mode & 0o777)
    return EditedSettings(found, written)


def pip_settings(env: Env) -> Variables:
    """Where the env's own pip takes packages from."""
    parser = configparser.RawConfigParser(strict=False)
    with contextlib.suppress(configparser.Error, OSError):
        parser.read_string(decode(Path(env.prefix, pip_file(env.stack)).read_bytes()))
    pairs = (pair for part in ("global", "install") if parser.has_section(part) for pair in parser.items(part))
    named = {key.replace("_", "-"): " ".join(value.split()) for key, value in pairs}
    return tuple((key, value) for key, value in named.items() if key in _WHERE_FROM and value)


def write(env: Env, earlier: EditedSettings, from_index: Variables = ()) -> None:
    """Write the env's pins, constraints and pip settings, with the user's `earlier` edits kept.

    `from_index` are the request's pip settings, which later installs must follow too.
    """
    texts: dict[str, str | bytes] = {name: saved.content for name, saved in earlier.files.items()}
    for name, text in _defaults(env).items():
        if name == pip_file(env.stack):
            texts[name] = _pip_config(texts.get(name, text), env, from_index)
        elif name not in texts or text != earlier.written.get(name):
            removed, added = earlier.lines(name)
            lines = [line for line in text.splitlines() if line not in removed and line not in added]
            texts[name] = "".join(f"{line}\n" for line in (*lines, *added))
    for name, content in texts.items():
        files.write(Path(env.prefix, name), content, mode=earlier.files[name].mode if name in earlier.files else None)


def _defaults(env: Env) -> dict[str, str]:
    """The settings files as gpuenv writes them, by their paths in the env."""
    texts = {PINS: constraints.conda_pins(env.stack)}
    if env.stack.python:
        texts[CONSTRAINTS] = constraints.pip_constraints(env.stack)
        texts[pip_file(env.stack)] = constraints.pip_config(Path(env.prefix, CONSTRAINTS).as_uri())
    return texts


def _pip_config(content: str | bytes, env: Env, from_index: Variables) -> str | bytes:
    """The file as it was, but for the env's own address, which a move changes, and for settings that it lacks."""
    data = content.encode() if isinstance(content, str) else content
    address = Path(env.prefix, CONSTRAINTS).as_uri().encode()
    data = re.sub(rb"file:\S*/" + re.escape(CONSTRAINTS.encode()), lambda _: address, data)
    parser = configparser.RawConfigParser(strict=False)
    with contextlib.suppress(configparser.Error):  # pip says what is wrong with it
        parser.read_string(decode(data))
        changed = False
        for key, value in from_index:
            wanted = " ".join(map(without_credentials, value.split()))
            part = "install" if parser.has_option("install", key) else "global"
            if " ".join(map(without_credentials, parser.get(part, key, fallback="").split())) != wanted:
                parser.read_dict({part: {key: wanted}})
                changed = True
        if changed:
            parser.write(text := io.StringIO())
            return text.getvalue()
    return data
