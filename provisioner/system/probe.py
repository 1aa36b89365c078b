"""Runs a probe in an env's interpreter, with a time limit, and reads the steps that it reports."""

from __future__ import annotations

import json
import os
import re
import shutil
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from provisioner.errors import GpuenvError
from provisioner.probe_report import ProbeReport, Step
from provisioner.system import datafiles, process

MARK = "@gpuenv-probe-1 "


class OutputReader:
    """Sorts a probe's output, line by line, into steps and everything else."""

    def __init__(self, on_step: Callable[[Step], None] = lambda step: None) -> None:
        self._on_step = on_step
        self._steps: list[Step] = []
        self._log: list[str] = []
        self._current = Step("start")
        self._since = time.monotonic()
        self._done = False

    def read(self, line: str) -> None:
        before, mark, rest = line.partition(MARK)
        noise = before if mark and self._accept(rest) else line
        if noise.strip():
            self._log.append(noise)

    def _accept(self, text: str) -> bool:
        try:
            record = json.loads(text)
        except ValueError:
            return False
        match record:
            case {"event": "begin", "kind": str(kind), "subject": str(subject)}:
                self._current, self._since = Step(kind, subject), time.monotonic()
                self._on_step(self._current)
            case {"event": "end", "facts": dict(facts), "error": str(error), "seconds": float(seconds)}:
                self._steps.append(replace(self._current, facts=facts, error=error, seconds=seconds))
                self._current = Step("preparing the next check")
            case {"event": "done"}:
                self._done = True
            case _:
                return False
        return True

    def report(self, status: int, timed_out: bool) -> ProbeReport:
        unfinished = None if self._done else replace(self._current, seconds=time.monotonic() - self._since)
        return ProbeReport(tuple(self._steps), "\n".join(self._log), unfinished, status, timed_out)


def run(
    python: Sequence[str | os.PathLike[str]],
    probes: Sequence[str],
    request: Mapping[str, Any],
    *,
    timeout: float,
    variables: Mapping[str, str],
    on_step: Callable[[Step], None] = lambda step: None,
    inherited: Mapping[str, str] = os.environ,
) -> ProbeReport:
    """Run the first of `probes`, which may load the others. `python` is a command that takes Python's arguments.

    They run as copies in a scratch folder, which also takes whatever TensorFlow writes. A path that cmd.exe
    would corrupt stays off the command line. Any other is given whole, since a user's launcher may change folder.
    """
    reader = OutputReader(on_step)
    try:
        with tempfile.TemporaryDirectory(prefix="gpuenv-probe-", ignore_cleanup_errors=True) as scratch:
            for name in probes:
                shutil.copyfile(datafiles.probe(name), Path(scratch, f"{name}.py"))
            Path(scratch, "request.json").write_text(json.dumps(request), encoding="ascii")
            contained = dict.fromkeys(("TMPDIR", "TEMP", "TMP", "KERAS_HOME"), scratch)
            folder = scratch if re.fullmatch(r"[\w:/\\.~-]+", scratch, re.ASCII) else ""
            result = process.run(
                [*python, "-B", os.path.join(folder, f"{probes[0]}.py"), os.path.join(folder, "request.json")],
                env={**inherited, **contained, "PYTHONDONTWRITEBYTECODE": "1", **variables},
                cwd=scratch,
                timeout=timeout,
                on_line=reader.read,
            )
    except OSError as error:
        raise GpuenvError(
            "no-temporary-folder",
            f"Can't write the check's temporary files: {error}.",
            "Free some disk space, or set TMPDIR (TEMP on Windows) to a folder that you can write to.",
        ) from error
    return reader.report(result.status, result.timed_out)
