"""Reads and compares version numbers."""

from __future__ import annotations

import re


def numbers(version: str) -> tuple[int, ...]:
    """Split a dotted version (driver, CUDA, cuDNN, glibc) into integers, so that 440.100 sorts above 440.59."""
    return tuple(int(part) for part in re.findall(r"\d{1,18}", version))


def starts_with(version: str, prefix: str) -> bool:
    """Whether `version` begins with the numbers of `prefix`: 11.2.2 starts with 11.2, but 2.10 not with 2.1."""
    wanted = numbers(prefix)
    return numbers(version)[: len(wanted)] == wanted


def minor_of(version: str) -> str:
    """Cut a version to its first two numbers: 2.3.4 becomes 2.3."""
    return ".".join(version.split(".")[:2])
