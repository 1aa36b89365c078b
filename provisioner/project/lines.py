"""The lines that every reader of a project's file gives, and the error that names the faulty ones."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from typing import Literal

from provisioner.decide.request import package_name
from provisioner.errors import GpuenvError, bad_input
from provisioner.model import Change, Source
from provisioner.system.redact import without_credentials

CODE = "bad-spec"
Kind = Literal["conda", "pip", "source", "constraint", "setting", "channel", "variable", "ignored"]


@dataclass(frozen=True)
class Line:
    """One thing that a file asks for."""

    source: str  # the file
    number: int
    kind: Kind
    text: str  # for a setting or a variable, NAME=VALUE
    selectors: tuple[str, ...] = ()
    fault: GpuenvError | None = None  # why it can't be honoured, wherever it applies
    markers: tuple[str, ...] = ()  # conditions in pip's syntax, besides any in its text
    extra: str = ""  # the optional group that it belongs to
    hashes: tuple[str, ...] = ()  # the sha256 of each file that it allows
    package: Source | None = None  # what a "source" line installs
    change: Change | None = None  # how it differs from what was written

    @property
    def shown(self) -> str:
        return "".join(c if c.isprintable() else "?" for c in without_credentials(self.text[:2000])[:120])

    @property
    def quoted(self) -> str:
        return f"{self.source}, line {self.number}: {self.shown}"

    @property
    def name(self) -> str:
        """The canonical name of the package that it is about. It is empty if there is none, or it isn't known."""
        if self.package:
            return self.package.name
        return package_name(self.text) if self.kind in ("conda", "pip", "constraint") else ""

    def ignored(self, why: str) -> Line:
        """Turn it into a line that asks for nothing, and is reported with this sentence."""
        return replace(self, kind="ignored", fault=None, change=Change("", self.shown, "", why))


def split_marker(text: str) -> tuple[str, str]:
    """Split a pip line into its package and the condition after its semicolon. An address may hold one too."""
    package, *marker = re.split(r";\s|\s;" if "://" in text else ";", text, maxsplit=1)
    return package.strip(), "".join(marker).strip()


def number_of(needle: str, text: str, start: int = 1) -> int:
    """Find the line of `text` that holds `needle`, from line `start` on, for parsers that keep no line numbers."""
    whole = re.compile(rf"(?<![\w.-]){re.escape(needle.strip()[:200])}(?![\w.-])")
    rows = enumerate(text.split("\n")[start - 1 :], start)
    return next((number for number, row in rows if not row.lstrip().startswith("#") and whole.search(row)), start)


def problem(source: str, number: int, what: str, hint: str) -> GpuenvError:
    """Make the error for a mistake that stops a file from being read any further."""
    return bad_input(CODE, without_credentials(f"{source}, line {number}: {what}"), hint)


def line_fault(what: str, hint: str) -> GpuenvError:
    """Make the `fault` of a line."""
    return bad_input("bad-package", what, hint)


def refusal(faulty: list[tuple[Line, GpuenvError]]) -> GpuenvError:
    """Make one error that names the faulty lines together, so that the file needs mending only once."""
    shown = faulty[:10]
    lines = [f"{line.quoted}\n  {fault.message[0].upper()}{fault.message[1:]}" for line, fault in shown]
    lines += [f"And {len(faulty) - len(shown)} more lines."] if len(faulty) > len(shown) else []
    message = without_credentials("\n".join(lines).replace("  Gpuenv ", "  gpuenv "))
    return bad_input(CODE, message, "\n".join(dict.fromkeys(fault.hint for _, fault in shown)))
