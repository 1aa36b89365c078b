"""Counts the bytes of downloads that run side by side."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Reading:
    """How far a group of downloads has come."""

    name: str
    done: int
    total: int
    busy: tuple[str, ...]  # the files that are being fetched or unpacked, the largest first
    exact: bool = True  # false if `done` is an estimate

    @property
    def amount(self) -> str:
        """The bytes out of the total, as in `412/850 MB`."""
        places = 0 if self.total >= 10**8 else 1
        return "~" * (not self.exact) + f"{self.done / 10**6:.{places}f}/{self.total / 10**6:.{places}f} MB"

    def __str__(self) -> str:
        return f"{self.name}: {self.amount}" + (f" ({', '.join(self.busy[:3])})" * bool(self.busy))


class Meter:
    """The sizes of a group of files, by name. Any thread may report to it."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._totals: dict[str, int] = {}
        self._busy: dict[str, int] = {}
        self._finished: set[str] = set()

    def expect(self, file: str, size: int) -> None:
        self._totals[file] = size

    def advance(self, file: str, size: int) -> None:
        """Note that the file is being worked on, and that this much of it is here."""
        self._busy[file] = size

    def finish(self, file: str) -> None:
        self._finished.add(file)

    def read(self) -> Reading:
        totals, begun, finished = self._totals.copy(), self._busy.copy(), self._finished.copy()
        done = sum(size if file in finished else min(size, begun.get(file, 0)) for file, size in totals.items())
        busy = sorted(begun.keys() & totals.keys() - finished, key=lambda file: (-totals[file], file))
        return Reading(self._name, done, sum(totals.values()), tuple(busy))
