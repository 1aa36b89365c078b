"""Draws the current step and the bars of its downloads. It is slow to import, so only a terminal pays for it."""

from __future__ import annotations

import sys
import time
from collections import deque
from collections.abc import Sequence

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Column, Table
from rich.text import Text

from provisioner.cli.layout import duration
from provisioner.system.meters import Reading

_SECONDS_OF_RATE = 10  # the rate is the mean over this long


class _Console(Console):
    def show_cursor(self, show: bool = True) -> bool:
        """Leave the cursor alone: after Ctrl-Z or a kill, nobody would bring it back."""
        return False


class Bars:
    """The lines at the bottom of the terminal, which are drawn anew until they are erased."""

    def __init__(self) -> None:
        self._console = _Console(stderr=True, force_terminal=True, force_interactive=True)
        self._ascii = self._console.legacy_windows or self._console.options.ascii_only
        self._live: Live | None = None
        self._seen: dict[str, deque[tuple[float, int]]] = {}

    def draw(self, title: str, seconds: float, readings: Sequence[Reading]) -> None:
        if not self._live:
            self._live = Live(
                console=self._console, auto_refresh=False, transient=True, redirect_stdout=False, redirect_stderr=False
            )
            self._live.start()
        if not readings:
            self._seen.clear()
        lines = [self._title(title, seconds)] if title else []
        self._live.update(Group(*lines, *(self._bar(each) for each in readings if each.total)), refresh=True)

    def erase(self) -> None:
        if live := self._live:
            self._live = None
            live.stop()

    def _title(self, title: str, seconds: float) -> RenderableType:
        frames = "-\\|/" if self._ascii else "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"
        spinner, clock = frames[int(seconds * 10) % len(frames)], f"  {duration(seconds)}" * (seconds >= 1)
        words = self._text(title)
        words.truncate(max(self._console.width - 3 - len(clock), 1))
        return Text.assemble((spinner, "cyan"), " ", words, (clock, "dim"), no_wrap=True, overflow="crop")

    def _bar(self, reading: Reading) -> RenderableType:
        width = self._console.width - 1
        columns = (Column(width=7), Column(width=max(width // 4, 1)), Column(width=14, justify="right"), Column())
        row = Table.grid(*columns, padding=(0, 1))
        rest = self._text(self._remark(reading), "dim")
        rest.truncate(max(width - width // 4 - 24, 0))
        bar = ProgressBar(reading.total, reading.done, complete_style="cyan", finished_style="green")
        row.add_row(self._text(f"  {reading.name}"), bar, self._text(reading.amount), rest)
        return row

    def _remark(self, reading: Reading) -> str:
        """The rate and the time left, or else what is being waited for."""
        names = ", ".join(reading.busy)
        if reading.done >= reading.total:
            return names and f"unpacking {names}"
        seen, now = self._seen.setdefault(reading.name, deque()), time.monotonic()
        seen.append((now, reading.done))
        while now - seen[0][0] > _SECONDS_OF_RATE:
            seen.popleft()
        seconds, gained = now - seen[0][0], reading.done - seen[0][1]
        if gained <= 0 or not seconds:
            return names and f"waiting for {names}"
        rate = gained / seconds
        speed = f"{rate / 10**6:.1f} MB/s" if rate >= 10**6 else f"{rate / 10**3:.0f} kB/s"
        return f"{speed}, {duration(max((reading.total - reading.done) / rate, 1))} left"

    def _text(self, words: str, style: str = "") -> Text:
        """Text that is shown as it is: rich reads no markup in a Text."""
        encoding = sys.stderr.encoding or "utf-8"
        shown = "".join(letter if letter.isprintable() else " " for letter in words)
        return Text(shown.encode(encoding, "backslashreplace").decode(encoding), style, no_wrap=True, overflow="crop")
