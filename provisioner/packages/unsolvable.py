"""The error for a stack whose packages can't be had together."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Literal

from provisioner.decide.request import canonical_name
from provisioner.errors import GpuenvError

Tool = Literal["pip", "conda"]


class Unsolvable(GpuenvError):
    """A failure that another version, another Python or a looser pin could cure.

    `packages` are the canonical names that the tool's explanation mentions, in its order. `without_wheel` are those
    that have no wheel for the stack's Python, and were not built or didn't build.
    """

    def __init__(
        self, message: str, hint: str, tool: Tool, packages: Iterable[str] = (), without_wheel: Iterable[str] = ()
    ) -> None:
        super().__init__("unsolvable", message, hint)
        self.tool = tool
        self.without_wheel = tuple(dict.fromkeys(map(canonical_name, without_wheel)))
        self.packages = tuple(dict.fromkeys((*map(canonical_name, packages), *self.without_wheel)))


def mentioned(explanation: str, asked: Iterable[str]) -> list[str]:
    """The packages that a solver's explanation names: those that were `asked` for, and any that a version follows."""
    known = set(map(canonical_name, asked))
    words = re.finditer(
        r"(?<![\w.`/-])`?([A-Za-z](?:[\w.-]*\w)?)(?:\[[\w,. -]*\]|\{[^}]*\})?( ?[<>=!~]=?\d)?", explanation
    )
    return list(dict.fromkeys(canonical_name(w[1]) for w in words if w[2] or canonical_name(w[1]) in known))
