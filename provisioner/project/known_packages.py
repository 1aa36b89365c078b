"""Looks packages up in the lists of envspecs/projects.yaml."""

from __future__ import annotations

import re
from functools import cache
from typing import Any, Literal

from provisioner.system import datafiles

Listing = Literal["distribution", "phantoms", "python_2", "conda_base", "conda_libraries", "indirect", "need_torch"]


@cache
def facts() -> dict[str, Any]:
    """Return the content of envspecs/projects.yaml."""
    return dict(datafiles.load("projects.yaml"))


@cache
def is_in(listing: Listing, name: str) -> bool:
    """Whether the package with this canonical name is in that list."""
    return bool(re.fullmatch("|".join(facts()[listing]), name))


@cache
def only_system(name: str) -> str | None:
    """Return "Windows", "macOS" or "Linux" if the package exists for that system alone."""
    return next((system for system, names in facts()["only_on"].items() if re.fullmatch("|".join(names), name)), None)
