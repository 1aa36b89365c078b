"""The rows of envspecs/causes.yaml and of envspecs/messages/: faults, and the messages that show them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from provisioner.catalog.fields import Version

Group = Literal[
    "install",  # nothing was installed
    "import",  # Python stops, or the program doesn't suit the packages
    "build",  # this TensorFlow has no GPU code
    "driver",
    "hardware",  # the card or the driver doesn't suit the release, by the rules that choose a stack
    "library",  # a file of CUDA's or cuDNN's doesn't load, or is the wrong one
    "memory",
    "env",  # its files, its activation or its surroundings
    "computation",  # a check's operation failed
    "symptom",  # any other fault would account for it
]


@dataclass(frozen=True)
class Cause:
    """A row of causes.yaml: a fault and its cure."""

    code: str
    group: Group
    cause: str
    cure: str
    cure_kind: Literal["manual", "outside", "adopt"] = "manual"  # see model.FixKind
    check: str = ""  # how to tell it from its look-alikes
    create: bool = False  # a new env cures it, so the cure ends with that command
    rebuild: bool = False  # in an env of gpuenv's, `doctor --fix` cures it
    package: str = ""  # the Python package of which another version cures it
    part: Literal["", "cuda", "cudnn", "compiler"] = ""  # the part of NVIDIA's software whose install cures it


@dataclass(frozen=True)
class Form:
    """One way in which a message is put."""

    pattern: str  # a regular expression
    example: str
    prose: bool = False  # a person's words, which a program's long log isn't searched for


@dataclass(frozen=True)
class Message:
    """A row of a file in messages/: a line that programs print, and the causes that it points to."""

    name: str
    forms: tuple[Form, ...]
    means: tuple[str, ...] = ()  # one code; or the candidates, the likeliest first
    harmless: str = ""  # why it can be ignored
    since: Version | None = None  # the TensorFlow releases that print it
    until: Version | None = None
    cap: str = ""  # the requirement that cures it, whatever the release
    cure: str = ""  # in place of its cause's usual cure
    weak: bool = False  # it counts only when no other fault shows; unless stated, true where `means` has several


@dataclass(frozen=True)
class Causes:
    by_code: Mapping[str, Cause]  # the first to fix comes first
    messages: Mapping[str, Message]

    def rank(self, code: str) -> int:
        """Return a cause's place in the order of fixing. An unknown code comes last."""
        return list(self.by_code).index(code) if code in self.by_code else len(self.by_code)

    def codes(self, *groups: Group) -> tuple[str, ...]:
        """List the codes of the causes in these groups, the first to fix first."""
        return tuple(code for code, cause in self.by_code.items() if cause.group in groups)


def diagnosis_modules() -> list[Path]:
    """List the source files that may ask for a message by its name."""
    return sorted((Path(__file__).parents[1] / "diagnosis").rglob("*.py"))
