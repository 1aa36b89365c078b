"""What is known about faults and the messages that show them: envspecs/causes.yaml and messages.yaml as values."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Cause:
    code: str
    cause: str
    cure: str
    check: str  # how to tell it from its look-alikes
    create: bool  # whether a new env cures it


@dataclass(frozen=True)
class Message:
    name: str
    forms: tuple[str, ...]
    means: tuple[str, ...] = ()  # one code; or the candidates, the likeliest first
    harmless: str = ""  # why it can be ignored
    since: str | None = None  # the TensorFlow releases that print it
    until: str | None = None
    cap: str = ""  # the requirement that cures it, whatever the release
    weak: bool = False  # it counts only when no other fault shows
    prose: bool = False  # a person's words, which a program's long log isn't searched for


@dataclass(frozen=True)
class Causes:
    by_code: Mapping[str, Cause]  # the first to fix comes first
    messages: Mapping[str, Message]

    def rank(self, code: str) -> int:
        return list(self.by_code).index(code) if code in self.by_code else len(self.by_code)


def build_causes(causes: Any, messages: Any) -> Causes:
    return Causes(
        {
            code: Cause(code, row["cause"], row["cure"], row.get("check", ""), row.get("create") == "yes")
            for code, row in causes["causes"].items()
        },
        {
            name: Message(
                name,
                tuple(row["forms"].splitlines()),
                tuple(row.get("means", ())),
                row.get("harmless", ""),
                row.get("since"),
                row.get("until"),
                row.get("cap", ""),
                row["weak"] == "yes" if "weak" in row else len(row.get("means", ())) > 1,
                row.get("prose") == "yes",
            )
            for name, row in messages["messages"].items()
        },
    )
