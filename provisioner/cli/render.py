"""Prints. Results go to stdout, as text or as one JSON object; progress goes to stderr."""

from __future__ import annotations

import contextlib
import json
import os
import re
import sys
from collections.abc import Iterable, Mapping
from typing import Any, TextIO

import typer

from provisioner.cli.layout import Prose, duration, fitted, plain
from provisioner.cli.layout import once as once
from provisioner.cli.layout import table as table
from provisioner.cli.steps import Steps
from provisioner.errors import Exit, GpuenvError
from provisioner.machine.machine_file import SCHEMA, finding_to_json
from provisioner.model import Finding
from provisioner.system.redact import without_credentials

_SEVERITY = {"error": ("Problem", "red"), "warning": ("Warning", "yellow"), "info": ("Note", "cyan")}


def result(as_json: bool, data: Mapping[str, Any], lines: Iterable[str], status: Exit = Exit.DONE) -> None:
    """Print a command's result, and end with `status` if that isn't success."""
    if as_json:
        _json(data)
    else:
        text(lines)
    if status:
        raise typer.Exit(status)


def text(lines: Iterable[str]) -> None:
    _write(_laid_out(lines, sys.stdout), sys.stdout)


def aside(lines: Iterable[str]) -> None:
    """Print lines that are no part of the result."""
    progress(_laid_out(lines, sys.stderr))


def progress(message: str) -> None:
    with contextlib.suppress(OSError):  # a closed pipe is no reason to stop a build
        _write(message, sys.stderr)


def _step_line(message: str, seconds: float | None) -> None:
    clock = f"  {typer.style(duration(seconds), dim=True)}" if seconds and seconds >= 1 else ""
    aside(sentence(line + clock * message.endswith(line)) if line else "" for line in message.split("\n"))


steps = Steps(_step_line)  # what a command passes as `progress`


def begin(*, quiet: bool, verbose: bool) -> None:
    """Settle how this command's steps are shown."""
    # On Windows, rich judges and steers the console through standard output.
    streams = (sys.stderr, sys.stdout) if sys.platform == "win32" else (sys.stderr,)
    drawn = all(map(_columns, streams)) and os.environ.get("TERM") not in ("dumb", "unknown")
    steps.reset(drawn=drawn, quiet=quiet, verbose=verbose)


def error(problem: GpuenvError, as_json: bool) -> None:
    failure = error_json(problem)
    if as_json:
        _json({"error": failure, "findings": findings_json(problem.findings)})
    first, *rest = failure["message"].rstrip().split("\n")
    aside([sentence(colored(first, "red")), *map(sentence, (*rest, *failure["hint"].rstrip().splitlines()))])


def error_json(problem: GpuenvError) -> dict[str, str]:
    message, hint = without_credentials(problem.message), without_credentials(problem.hint)
    return {"code": problem.code, "message": message, "hint": hint}


def can_ask() -> bool:
    """Whether somebody can both see a question and answer it."""
    return all(stream and stream.isatty() for stream in (sys.stdin, sys.stderr))


def ask(question: str) -> str | None:
    """Ask on the terminal, and return the line that is typed. None if the input has ended."""
    _write(question, sys.stderr, end=" ")
    try:
        line = sys.stdin.readline()
    except UnicodeDecodeError:
        return "?"
    if not line:
        progress("")
    return line.strip() if line else None


def confirm(question: str) -> bool | None:
    """Ask a yes-or-no question. Returns None if there is no terminal to ask on."""
    if not (sys.stdin and sys.stdin.isatty()):
        return None
    with steps.cleared():
        return typer.confirm(question, err=True)


def findings_json(found: Iterable[Finding]) -> list[dict[str, Any]]:
    return [finding_to_json(finding) for finding in found]


def findings(found: Iterable[Finding]) -> list[str]:
    """Format findings as lines, each with its evidence and its fixes."""
    lines = []
    for finding in found:
        label, color = _SEVERITY[finding.severity]
        first, *rest = finding.message.split("\n")
        lines += ["", sentence(first, f"{colored(label + ':', color)} "), *(sentence(line, "  ") for line in rest)]
        lines += [f"    | {line}" for line in finding.evidence]
        lines += [sentence(line, "  ") for line in finding.fix.splitlines()]
    return lines


def colored(words: str, color: str) -> str:
    return typer.style(words, fg=color, bold=True)


def sentence(line: str, before: str = "") -> str:
    """Let a line of a message wrap, unless it is quoted from a tool or may hold something to copy."""
    words = re.sub(r"`[^`]*`", "", line.partition(":  ")[0])
    words = re.sub(r" --?[\w-]+[.,;](?: |$)", " ", words)  # an option that is only mentioned
    literal = line.startswith(" ") or re.search(r" --?\w|[=/\\]|: (?:gpuenv|conda|pip|python|sudo) ", words)
    return before + line if literal else Prose(before + line)


def _laid_out(lines: Iterable[str], stream: TextIO | None) -> str:
    width = _columns(stream)
    return "\n".join(fitted(lines, width - 1) if width else lines)  # Windows' console wraps at the last column


def _columns(stream: TextIO | None) -> int | None:
    """The terminal's width, or None for a pipe or a file."""
    with contextlib.suppress(OSError, ValueError):
        if stream and stream.isatty():
            return os.get_terminal_size(stream.fileno()).columns or 80
    return None


def _json(data: Mapping[str, Any]) -> None:
    _write(json.dumps({"schema": SCHEMA, **data}, indent=2), sys.stdout)


def _write(words: str, stream: TextIO | None, end: str = "\n") -> None:
    if stream is None:
        return
    if not _has_color(stream):
        words = plain(words)
    encoding = stream.encoding or "utf-8"
    with steps.cleared():
        stream.write(words.encode(encoding, "backslashreplace").decode(encoding) + end)
        stream.flush()


def _has_color(stream: TextIO) -> bool:
    if os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb" or not stream.isatty():
        return False
    return sys.platform != "win32" or "WT_SESSION" in os.environ  # the old console would print the codes
