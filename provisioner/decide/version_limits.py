"""Finds the versions that all of a file's lines about TensorFlow, Python, CUDA or cuDNN allow together."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

from provisioner.decide.request import Request
from provisioner.model import Finding
from provisioner.versions import minor_of, numbers, starts_with


@dataclass(frozen=True)
class VersionLimit:
    """The versions that one line allows for TensorFlow, Python, CUDA or cuDNN."""

    part: str  # the field of Request: tensorflow, python, cuda or cudnn
    choices: tuple[str, ...]  # PEP 440 ranges, of which any one will do
    line: str  # with its file and number

    @property
    def versions(self) -> list[str]:
        """The version numbers that its ranges mention."""
        return re.findall(r"(?<=[<>=])\d+(?:\.\d+)*", ",".join(self.choices))

    @property
    def exact(self) -> str | None:
        """The one version or release that it names, if it is no range."""
        found = re.fullmatch(r"==(\d+(?:\.\d+)*)(\.\*)?", "|".join(self.choices))
        return found[1] if found else None


@dataclass(frozen=True)
class EnvironmentRequest:
    """What an environment.yml asks for, on one platform and with one Python."""

    request: Request  # without versions, which are in `limits`
    limits: tuple[VersionLimit, ...]
    findings: tuple[Finding, ...]
    names_tensorflow: bool = False  # with or without a version

    def about(self, part: str) -> list[VersionLimit]:
        return [limit for limit in self.limits if limit.part == part]


def allowed_versions(limits: Sequence[VersionLimit], listed: Sequence[str]) -> list[str]:
    """Keep the listed versions that meet every limit.

    A listed Python, CUDA or cuDNN stands for all its patches, so 3.7 meets ">=3.7.2".
    """
    from packaging.specifiers import SpecifierSet

    ranges = [[SpecifierSet(choice) for choice in choices] for choices in {limit.choices for limit in limits}]
    edges = {version for limit in limits if limit.part != "tensorflow" for version in limit.versions}

    def meets(version: str) -> bool:
        inside = [each for edge in edges if starts_with(edge, version) for each in (edge, f"{edge}.0.0.1")]
        return any(all(any(trial in each for each in choices) for choices in ranges) for trial in (version, *inside))

    return list(filter(meets, listed))


def as_range(some: Sequence[str], listed: Sequence[str]) -> str:
    """Write the version or range that allows just `some` of the listed versions."""
    some = sorted(some, key=numbers)
    first, last = some[0], some[-1]
    if first == last:
        return first
    if set(some) == {version for version in listed if minor_of(version) == minor_of(first)}:
        return minor_of(first)
    gaps = (each for each in listed if each not in some and numbers(first) < numbers(each) < numbers(last))
    return ",".join((f">={first}", f"<={last}", *(f"!={gap}" for gap in gaps)))


def closest_release(limits: Sequence[VersionLimit], minors: Sequence[str]) -> str:
    """Pick the release nearest to the versions that the lines mention."""

    def place(version: str) -> int:
        major, minor = (*numbers(version), 0)[:2]
        return major * 1000 + minor

    mentioned = [place(version) for limit in limits for version in limit.versions] or [place(minors[-1])]
    return min(minors, key=lambda minor: min(abs(place(minor) - each) for each in mentioned))
