"""Refuses an environment variable that an env's launchers can't set."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping

from provisioner.errors import bad_input
from provisioner.model import WINDOWS

SEARCH_PATHS = ("PATH", "LD_LIBRARY_PATH")
_RESERVED = (*SEARCH_PATHS, "PYTHONHOME", "CONDA_PREFIX", "VIRTUAL_ENV")
_READ_ONLY = ("UID", "EUID", "PPID", "SHELLOPTS", "BASHOPTS", "IFS", "PWD", "SHLVL", "_", "path", "status", "version")
CONTROL_CHARACTERS = re.compile("[\x00-\x1f\x7f]")


def check_variables(variables: Iterable[tuple[str, str]] | Mapping[str, str], platform: str) -> None:
    for name, value in variables.items() if isinstance(variables, Mapping) else variables:
        if fault := variable_fault(name, value, platform):
            raise bad_input(
                "bad-variable", f"The variable {name!r} can't be set: {fault}.", "Change it or leave it out."
            )


def variable_fault(name: str, value: str, platform: str) -> str | None:
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
        return "a name holds only letters, digits and underscores, and doesn't start with a digit"
    if name.upper().lstrip("_").startswith("GPUENV_") or (name.upper() if platform == WINDOWS else name) in _RESERVED:
        return "gpuenv sets it when the env starts"
    if name in _READ_ONLY:
        return "shells keep it for themselves"
    if CONTROL_CHARACTERS.search(value):
        return "its value holds a line break or another control character"
    if platform == WINDOWS and ('"' in value or not value.isascii()):
        return "a .bat file can't carry a double quote or a letter outside ASCII"
    return None
