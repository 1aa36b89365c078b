"""The full log of a build, and the progress that the user sees."""

from __future__ import annotations

import contextlib
import os
import shlex
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from provisioner.system import process
from provisioner.system.folders import home_folder
from provisioner.system.redact import without_credentials

Progress = Callable[[str], None]


def silent(message: str) -> None:
    """The Progress of a caller who wants none."""


class Log:
    """The log file of one command. `progress` gets the main steps, and `detail` the rest, for --verbose."""

    def __init__(self, name: str, progress: Progress = silent, detail: Progress = silent) -> None:
        self.path: Path = home_folder() / "logs" / f"{name}-{time.strftime('%Y%m%d-%H%M%S')}-{os.getpid()}.log"
        self._progress = progress
        self._detail = detail
        self._lock = threading.Lock()

    def say(self, message: str) -> None:
        """Log a message and show it as progress."""
        self._write(message)
        self._progress(without_credentials(message))

    def note(self, message: str) -> None:
        """Log a message that is shown only with --verbose."""
        self._write(message)
        self._detail(without_credentials(message))

    def run(
        self, command: Sequence[str | Path], *, env: Mapping[str, str], quiet: bool = False, **options: Any
    ) -> process.Result:
        """Run a tool and log what it says. With `quiet`, its answer is for gpuenv and is logged only on failure."""
        self.note("$ " + shlex.join(without_credentials(str(word)) for word in command))
        result = process.run(command, env=env, on_line=None if quiet else self.note, **options)
        if quiet:
            self.note(result.stderr + ("" if result.ok else result.stdout))
        self.note(f"(exit status {result.status})")
        return result

    def _write(self, message: str) -> None:
        with self._lock, contextlib.suppress(OSError):  # a full disk is reported by the step that it stops
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with self.path.open("a", encoding="utf-8", errors="replace") as file:
                file.write(f"{time.strftime('%H:%M:%S')} {without_credentials(message).rstrip()}\n")
