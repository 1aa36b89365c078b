"""Reads and compares version numbers."""

from __future__ import annotations

import re


def numbers(version: str) -> tuple[int, ...]:
    """A dotted version (driver, CUDA, cuDNN, glibc) as integers, so that 440.100 is above 440.59."""
    return tuple(int(part) for part in re.findall(r"\d{1,18}", version))


def starts_with(version: str, prefix: str) -> bool:
    """Whether 11.2.2 is an 11.2; 2.10 is no 2.1."""
    wanted = numbers(prefix)
    return numbers(version)[: len(wanted)] == wanted


def minor_of(version: str) -> str:
    return ".".join(version.split(".")[:2])
