"""Fits tables and sentences to a terminal.

A `Row` and a `Prose` are strings of one line, which is what a pipe or a report gets. `fitted` lays them out anew for
a terminal. It breaks neither a command nor a path, since people copy those.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from itertools import zip_longest

_GAP = 2
_NARROWEST = 20  # a column is wrapped to no less
_BELOW = "    "  # the indent of what is moved to a line of its own
_WORD = re.compile(r"(?:`[^`]*`|\S)+")


class Whole(str):
    """A table's cell that is never broken, such as a command."""


class Prose(str):
    """A line that may be wrapped between words. What follows a colon and two spaces is a command, and stays whole."""


class Row(str):
    """A line of a table."""

    rows: Sequence[Sequence[str]]
    number: int
    margin: str


def table(rows: Sequence[Sequence[str]], indent: int = 0) -> list[str]:
    """Format rows as columns. Pass the lines on as they are: one that is joined to other text can't be fitted."""
    widths = _widths(rows)
    lines: list[str] = []
    for number, cells in enumerate(rows):
        row = Row(" " * indent + _joined(cells, widths))
        row.rows, row.number, row.margin = rows, number, " " * indent
        lines.append(row)
    return lines


def once(remarks: Iterable[tuple[str, str]]) -> list[str]:
    """Say each distinct remark once, after the names of all that it is about. Takes pairs of a name and a remark."""
    names: dict[str, list[str]] = {}
    for name, remark in remarks:
        if remark:
            names.setdefault(remark, []).append(name)
    return ["", *(Prose(f"{', '.join(each)}: {remark}") for remark, each in names.items())] if names else []


def duration(seconds: float) -> str:
    minutes, rest = divmod(int(seconds), 60)
    if minutes >= 60:
        return f"{minutes // 60} h {minutes % 60} min"
    return f"{minutes} min {rest} s" if minutes else f"{rest} s"


def plain(words: str) -> str:
    """The text without its colours."""
    return re.sub(r"\x1b\[[0-9;]*m", "", words)


def fitted(lines: Iterable[str], width: int) -> list[str]:
    """Lay the lines out for a terminal with this many columns."""
    tables: dict[int, list[list[str]]] = {}
    shown = []
    for line in list(lines):
        if isinstance(line, Row):
            if id(line.rows) not in tables:
                tables[id(line.rows)] = _fitted_rows(line.rows, width - len(line.margin))
            shown += [line.margin + part for part in tables[id(line.rows)][line.number]]
        else:
            shown += _fitted_prose(line, width) if isinstance(line, Prose) else [line]
    return shown


def _fitted_prose(line: str, width: int) -> list[str]:
    if _length(line) <= width:
        return [line]
    margin = " " * (len(line) - len(line.lstrip(" ")))
    words, colon, command = line.partition(":  ")
    first, *rest = _wrapped(words.strip() + colon.strip(), width - len(margin) - 2)
    below = [margin + _BELOW + command] if command else []
    return [margin + first, *(f"{margin or '  '}{part}" for part in rest), *below]


def _fitted_rows(rows: Sequence[Sequence[str]], width: int) -> list[list[str]]:
    """The lines of each row. The widest columns are wrapped; if that isn't enough, the last one moves below."""
    widths = _widths(rows)
    least = [max(map(_least, column)) for column in zip(*rows, strict=True)]
    room = width - _GAP * (len(widths) - 1)
    if sum(least) > room and len(widths) > 2:
        upper = _fitted_rows([row[:-1] for row in rows], width)
        lower = (_cell_lines(row[-1], width - len(_BELOW)) if row[-1] else [] for row in rows)
        return [[*top, *(_BELOW + part for part in rest)] for top, rest in zip(upper, lower, strict=True)]
    if sum(least) > room:  # a long path runs over, and the other cells of its column still wrap
        least[-1] = min(least[-1], _NARROWEST)
    while sum(widths) > room and (loose := [n for n, each in enumerate(widths) if each > least[n]]):
        widths[max(loose, key=widths.__getitem__)] -= 1
    return [
        [_joined(parts, widths) for parts in zip_longest(*map(_cell_lines, row, widths), fillvalue="")] for row in rows
    ]


def _cell_lines(cell: str, width: int) -> list[str]:
    return [cell] if _stays_whole(cell) or _length(cell) <= width else _wrapped(cell, width)


def _least(cell: str) -> int:
    if _stays_whole(cell) or _length(cell) <= _NARROWEST:
        return _length(cell)
    return max(_NARROWEST, *map(_length, _WORD.findall(cell)), 0)


def _stays_whole(cell: str) -> bool:
    return isinstance(cell, Whole) or bool(re.search(r"(?:^| )(?:[~.]*/|[A-Za-z]:\\|\\\\)", cell))


def _wrapped(text: str, width: int) -> list[str]:
    lines: list[str] = []
    for word in _WORD.findall(text):
        if lines and _length(f"{lines[-1]} {word}") <= width:
            lines[-1] += f" {word}"
        else:
            lines.append(word)
    return lines or [""]


def _widths(rows: Sequence[Sequence[str]]) -> list[int]:
    return [max(map(_length, column)) for column in zip(*rows, strict=True)]


def _joined(cells: Sequence[str], widths: Sequence[int]) -> str:
    padded = (cell + " " * (width - _length(cell)) for cell, width in zip(cells, widths, strict=True))
    return (" " * _GAP).join(padded).rstrip()


def _length(words: str) -> int:
    """The columns that the text takes. A Chinese letter takes two."""
    if (shown := plain(words)).isascii():
        return len(shown)
    from rich.cells import cell_len

    return cell_len(shown)
