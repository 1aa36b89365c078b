"""The values that `verify` returns."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from provisioner.model import Finding

Level = Literal["libraries", "kernels"]
Device = Literal["gpu", "cpu"]


@dataclass(frozen=True)
class Check:
    """One step of the probe, and whether it passed."""

    name: str
    passed: bool
    detail: str
    seconds: float


@dataclass(frozen=True)
class LoadedLibrary:
    name: str
    path: str | None  # the file that the loader picked; None if it didn't load
    version: str | None  # as the library reports it


@dataclass(frozen=True)
class Verification:
    """The result of verifying an env. `ok` is true if no finding is a fault."""

    level: Level
    device: Device  # where it was verified
    ok: bool
    checks: tuple[Check, ...]
    libraries: tuple[LoadedLibrary, ...]
    findings: tuple[Finding, ...]
    log: str
    import_seconds: float | None
