"""The rows of envspecs/causes.yaml and of the two messages.yaml: faults, and the messages that show them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from provisioner.catalog.fields import Lines, Version


@dataclass(frozen=True)
class Cause:
    """A row of causes.yaml: a fault and its cure."""

    code: str
    cause: str
    cure: str
    cure_kind: Literal["manual", "outside", "adopt"] = "manual"  # see model.FixKind
    check: str = ""  # how to tell it from its look-alikes
    create: bool = False  # whether a new env cures it


@dataclass(frozen=True)
class Message:
    """A row of a messages.yaml: a line that programs print, and the causes that it points to."""

    name: str
    forms: Lines  # regular expressions
    means: tuple[str, ...] = ()  # one code; or the candidates, the likeliest first
    harmless: str = ""  # why it can be ignored
    since: Version | None = None  # the TensorFlow releases that print it
    until: Version | None = None
    cap: str = ""  # the requirement that cures it, whatever the release
    weak: bool = False  # it counts only when no other fault shows; unless stated, true where `means` has several
    prose: bool = False  # a person's words, which a program's long log isn't searched for


@dataclass(frozen=True)
class Causes:
    by_code: Mapping[str, Cause]  # the first to fix comes first
    messages: Mapping[str, Message]

    def rank(self, code: str) -> int:
        """Return a cause's place in the order of fixing. An unknown code comes last."""
        return list(self.by_code).index(code) if code in self.by_code else len(self.by_code)
