"""Reads the folders, files and repositories among the pip packages that were typed on a command line."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from provisioner.errors import GpuenvError, bad_input
from provisioner.model import Request
from provisioner.project import source_lines
from provisioner.project.lines import Line


def with_typed_sources(request: Request) -> Request:
    """Turn each of the request's pip packages that gives a place into a source. A plain name is never a folder."""
    lines = [_read(text) for text in request.pip]
    return replace(
        request,
        pip=tuple(dict.fromkeys(line.text for line in lines if not line.package)),
        sources=tuple(dict.fromkeys((*request.sources, *(line.package for line in lines if line.package)))),
    )


def _read(text: str) -> Line:
    line = Line("", 0, "pip", text)
    if not source_lines.is_source(text):
        return line
    try:
        found = source_lines.read(line, text, [Path()])
    except GpuenvError as error:
        hint = "Give a package's folder, a wheel, an archive, or an address that starts with git+ or https://."
        raise bad_input("bad-package", f"{line.shown} can't be installed: {error.message}", hint) from None
    if found.change or found.markers:  # a file's line may be read otherwise than it is written; a command's isn't
        why = found.change.why if found.change else "Leave out the condition after the semicolon."
        raise bad_input("bad-package", f"{line.shown} can't be installed as it is written.", why)
    return found
