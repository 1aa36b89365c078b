"""Tells a list of all that some env held from a file that a person wrote."""

from __future__ import annotations

import re
from collections.abc import Sequence

from provisioner.project.known_packages import is_in, only_system
from provisioner.project.lines import Line, split_marker

_PINNED = re.compile(r"[\w.:/-]+(\[.*\])?\s*={1,3}\s*\d[\w.+!-]*(?P<build>=[\w.+]+)?")


def is_frozen(lines: Sequence[Line]) -> bool:
    """Whether `conda env export`, `pip freeze` or the like wrote these lines, though a person may have edited them.

    Nearly all must be pinned. People pin too, so they must also show a tool's hand: builds, the order of the
    alphabet, or packages that nobody asks for.
    """
    packages = [line for line in lines if line.kind in ("conda", "pip") and not line.extra and line.name != "pip"]
    by_path = [line for line in packages if line.change and "file:" in line.change.asked]
    pins = {line: pin for line in packages if (pin := _PINNED.fullmatch(split_marker(line.text)[0]))}
    if len({*pins, *by_path}) < max(0.8 * len(packages), 3):
        return False
    names = [line.name for line in pins]
    return (
        bool(by_path)
        or sum(bool(pin["build"]) for pin in pins.values()) >= 3
        or sum(is_in("indirect", name) for name in names) >= 2
        or any(is_in("phantoms", name) for name in names)
        or sum(bool(only_system(name)) or is_in("distribution", name) for name in names) >= 2
        or (len(names) >= 6 and len(pins) == len(packages) and names == sorted(names))
    )
