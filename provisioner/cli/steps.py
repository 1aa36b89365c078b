"""Shows the steps of a command on standard error: with a spinner and bars on a terminal, or else as plain lines."""

from __future__ import annotations

import contextlib
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING

from provisioner.system.log import Display, Notice, Passing

if TYPE_CHECKING:
    from provisioner.cli.bars import Bars
    from provisioner.system.meters import Meter

_SECONDS_BETWEEN_FRAMES = 0.1


class Steps(Display):
    """The Progress of the command line. Whoever else writes to the terminal does so inside `cleared`.

    `write` prints a finished step with its seconds, if those are worth telling.
    """

    def __init__(self, write: Callable[[str, float | None], None]) -> None:
        self._write = write
        self._lock = threading.RLock()
        self._bars: Bars | None = None
        self._drawer: threading.Thread | None = None
        self.reset()

    def reset(self, *, drawn: bool = False, quiet: bool = False, verbose: bool = False) -> None:
        """Begin a command. `drawn` says that there is a terminal to draw on."""
        self._drawn, self.quiet, self.verbose = drawn and not quiet, quiet, verbose
        self._step = self._part = self._last = ""
        self._began = 0.0
        self._meters: Sequence[Meter] = ()

    def __call__(self, message: str) -> None:
        with self._lock:
            if isinstance(message, Passing) and not self.verbose:
                self._part = message
            elif message != self._last and (isinstance(message, Notice) or not self.quiet):
                with self.cleared():
                    self._last = message
                    if self._drawn and not isinstance(message, Notice):
                        self._step, self._began = message, time.monotonic()
                        self._start_drawing()
                    else:
                        self._write(message, None)

    @contextlib.contextmanager
    def showing(self, meters: Sequence[Meter]) -> Iterator[bool]:
        self._meters = meters
        try:
            yield self._drawn
        finally:
            self._meters = ()

    @contextlib.contextmanager
    def cleared(self) -> Iterator[None]:
        """End the current step, and keep the drawing off the terminal for the block."""
        with self._lock:
            if self._bars:
                self._bars.erase()
            step, self._step, self._part = self._step, "", ""
            if step:
                self._write(step, time.monotonic() - self._began)
            yield

    def finish(self) -> None:
        """End the last step. Nothing is drawn after this."""
        with self.cleared():
            self._drawn = False

    def _start_drawing(self) -> None:
        if not self._drawer:
            self._drawer = threading.Thread(target=self._draw, daemon=True)
            self._drawer.start()

    def _draw(self) -> None:
        time.sleep(2 * _SECONDS_BETWEEN_FRAMES)  # a command that is done by then never loads rich
        from provisioner.cli.bars import Bars

        self._bars = Bars()
        with contextlib.suppress(OSError):  # a closed terminal is no reason to stop a build
            while True:
                with self._lock:
                    if self._drawn and (self._step or self._meters):
                        title = self._part or self._step.strip()
                        self._bars.draw(title, time.monotonic() - self._began, [each.read() for each in self._meters])
                time.sleep(_SECONDS_BETWEEN_FRAMES)
