"""The full log of a build, and the progress that the user sees."""

from __future__ import annotations

import abc
import contextlib
import os
import shlex
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from provisioner.system import process
from provisioner.system.folders import home_folder
from provisioner.system.redact import without_credentials

if TYPE_CHECKING:
    from provisioner.system.meters import Meter

Progress = Callable[[str], None]
_SECONDS_BETWEEN_REPORTS = 5


class Passing(str):
    """A message about a small part of the current step, which needs no line of its own."""


class Notice(str):
    """A message that is no step, and that the user should see even with --quiet."""


class Display(abc.ABC):
    """A Progress that may be able to draw bars."""

    @abc.abstractmethod
    def __call__(self, message: str) -> None: ...

    @abc.abstractmethod
    def showing(self, meters: Sequence[Meter]) -> contextlib.AbstractContextManager[bool]:
        """Draw the meters during the block. Gives false if they are to be told in lines instead."""


def silent(message: str) -> None:
    """The Progress of a caller who wants none."""


class Log:
    """The log file of one command. `progress` gets the main steps, and `detail` the rest, for --verbose."""

    def __init__(self, name: str, progress: Progress = silent, detail: Progress = silent) -> None:
        self.path: Path = home_folder() / "logs" / f"{name}-{time.strftime('%Y%m%d-%H%M%S')}-{os.getpid()}.log"
        self._progress = progress
        self._detail = detail
        self._lock = threading.Lock()
        self._listener: Progress = silent

    def say(self, message: str) -> None:
        """Log a message and show it as progress."""
        self._write(message)
        self._progress(type(message)(without_credentials(message)))

    def note(self, message: str) -> None:
        """Log a message that is shown only with --verbose."""
        self._write(message)
        self._listener(message)
        self._detail(without_credentials(message))

    @contextlib.contextmanager
    def metering(self, *meters: Meter, listener: Progress = silent) -> Iterator[Callable[[], None]]:
        """Show these downloads during the block, which calls what it is given every second or so.

        `listener` gets each line that a tool prints meanwhile. Without bars, each further tenth gets a line.
        """
        display, last = self._progress, time.monotonic()
        said: set[tuple[int, ...]] = set()

        def tick() -> None:
            nonlocal last
            readings = [meter.read() for meter in meters]
            line = "; ".join(str(each) for each in readings if each.busy)
            tenths = tuple(10 * each.done // (each.total or 1) for each in readings)
            if line and tenths not in said and time.monotonic() - last >= _SECONDS_BETWEEN_REPORTS:
                last = time.monotonic()
                said.add(tenths)
                (self._write if drawn else self.say)(f"  {line}")

        self._listener = listener
        try:
            with display.showing(meters) if isinstance(display, Display) else contextlib.nullcontext(False) as drawn:
                yield tick
        finally:
            self._listener = silent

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
