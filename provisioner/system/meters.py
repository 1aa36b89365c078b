"""Counts the bytes of downloads that run side by side."""

from __future__ import annotations

from dataclasses import dataclass


def amount(done: int, total: int) -> str:
    """Write bytes out of a total, as in `412/850 MB`."""
    places = 0 if total >= 10**8 else 1
    return f"{done / 10**6:.{places}f}/{total / 10**6:.{places}f} MB"


@dataclass(frozen=True)
class Reading:
    """How far a group of downloads has come."""

    name: str
    done: int
    total: int
    busy: tuple[str, ...]  # the files that are being fetched or unpacked, the largest first
    steady: bool  # bytes are counted as they arrive, so a rate can be told

    def __str__(self) -> str:
        return f"{self.name}: {amount(self.done, self.total)}" + (f" ({', '.join(self.busy[:3])})" * bool(self.busy))


class Meter:
    """The sizes of a group of files, by name. Any thread may report to it."""

    def __init__(self, name: str, steady: bool = True) -> None:
        self._name, self._steady = name, steady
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
        return Reading(self._name, done, sum(totals.values()), tuple(busy), self._steady)
