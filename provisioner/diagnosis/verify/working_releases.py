"""Tells whether a cure may send the user to another release."""

from __future__ import annotations

from dataclasses import replace

from provisioner.catalog.schema import Catalog
from provisioner.decide.alternatives import nearest_working
from provisioner.model import PLATFORMS, Machine, Request


def works_on(release: str, machine: Machine, catalog: Catalog) -> bool:
    """Whether `create` would build this very release for the machine, once any fault of its driver is mended."""
    if machine.platform not in PLATFORMS:
        return False
    found = nearest_working(release, Request(), replace(machine, findings=()), catalog)
    return bool(found and found.version == release)
