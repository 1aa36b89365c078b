"""Finds the columns of a sheet of PCs, however a spreadsheet or `nvidia-smi --query-gpu` saved it."""

from __future__ import annotations

import contextlib
import csv
import io
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice

from provisioner.errors import GpuenvError, bad_input
from provisioner.machine import cards, nvidia_smi

_DELIMITERS = ",;\t|"
_TOP = 60  # the rows that are searched for the headings, and then for what each column holds
_WIDEST = 200  # the columns, likewise
# Matched against a heading's letters and digits, in lower case. Of two columns for one field, the earlier row wins.
_HEADINGS = (
    ("host", r"(host|dns|(ps)?computer|pc|machine|node|rechner)name|host|fqdn"),
    ("host", r"(pc|computer|machine|node|workstation|server|rechner|poste|equipo)(id|no|nr|number)?|systemname"),
    ("card", r"(nvidia)?(gpus?|(graphics?|video)(cards?|adapter)?|cards?|grafikkarte)(name|model|type)?\d?"),
    ("name", r"name|model|productname|caption|description"),  # of the card, or else of the PC
    ("driver", r"(nvidia|gpu|graphics)?(driver|treiber|pilote)(version|ver)?"),
    ("os", r"(os|operatingsystem|betriebssystem)(name|version)?|platform"),
    ("capability", r"(cuda)?(compute)?cap(ability)?|cc"),
    ("memory", r"memorytotal(mib)?"),
    ("index", r"(gpu)?index"),
    ("count", r"(gpu|card)count|(numberof|noof|num)(gpus|cards)"),
)
_QUERY_FIELD = re.compile(
    r"\w+\.[\w.]+|memory_\w+|(gpu_)?(name|uuid|serial|bus_id)|(driver|vbios)_version|\w+_mode"
    r"|timestamp|count|index|pstate|compute_cap|display_active"
)
_QUERY_VALUE = re.compile(r"\d{1,2}|[\d.]+ (MiB|W|%|MHz)|[\d.]+\.\d+|GPU-[\da-f-]+|[\dA-F:.]{12,}|\d{4}/.*|\[.*\]")
_SHAPES = {
    "driver": re.compile(r"[3-9]\d\d[.,]\d{1,3}(\.\d\d)?|\d\d\.\d\d?\.1\d\.\d{1,4}"),
    "os": re.compile(r"(?i)(windows|linux|ubuntu)\b.{0,20}|win-64"),
}


@dataclass(frozen=True)
class Row:
    line: int
    cards: tuple[str, ...]  # a cell for each column of cards
    cells: Mapping[str, str]  # the others, by field
    follows_break: bool  # the headings or a prompt stand just above it


@dataclass(frozen=True)
class Sheet:
    rows: tuple[Row, ...]
    names_hosts: bool
    is_query: bool  # it has nothing but nvidia-smi's own fields, so its rows are cards


@dataclass(frozen=True)
class _Layout:
    delimiter: str
    start: int  # the line of the headings, or else of the first row
    headings: list[str]
    width: int
    cards: list[int]  # the columns of cards
    fields: dict[str, int]  # the column of each other field
    is_query: bool


def parse(text: str, source: str, known: cards.CardTable) -> Sheet | None:
    """Read the text as a sheet of PCs, or return None if it isn't one.

    If it also holds nvidia-smi's table or list, it counts as a sheet only if it has headings and names its PCs.
    """
    text = unicodedata.normalize("NFKC", nvidia_smi.without_colours(text))
    layout = _layout(text, known)
    if layout is None:
        return None
    names_hosts = "host" in layout.fields
    if not (names_hosts and layout.headings) and any(
        kind != "complaint" for _, kind in nvidia_smi.run_starts(nvidia_smi.plain(text))
    ):
        return None
    if not layout.cards:
        if not names_hosts:
            return None
        raise problem(source, layout.start, "no column names the cards.", "Add one with the heading GPU.")
    rows = tuple(_rows(text, layout, source, known))
    return Sheet(rows, names_hosts, layout.is_query) if rows else None


def _layout(text: str, known: cards.CardTable) -> _Layout | None:
    tops = {delimiter: _top(text, delimiter) for delimiter in _DELIMITERS}
    rows = [(delimiter, line, cells) for delimiter, top in tops.items() for line, cells in top]
    headed = [row for row in rows if _score(row[2]) and not _is_data(row[2], known)]
    if headed:
        delimiter, start, headings = max(headed, key=lambda row: _score(row[2]))
        width = len(headings)
    elif first := next((row for row in rows if sum(map(bool, row[2])) > 1 and _has_card(row[2], known)), None):
        delimiter, headings, width = first[0], [], len(first[2])
        start = min(
            line for line, cells in tops[delimiter] if line == first[1] or _has_driver(cells) or _complains(cells)
        )
    else:
        return None
    sample = [cells for line, cells in tops[delimiter] if line >= start and not _is_break(cells, headings)]
    sample = [cells for cells in sample if len(cells) > 1 or width == 1]
    columns = [[cells[n] for cells in sample if n < len(cells) and cells[n]] for n in range(width)]
    of_cards, fields = _fields(headings, columns, known)
    printed = (
        _are_query_fields(headings) if headings else all(nvidia_smi.is_card(x) for n in of_cards for x in columns[n])
    )
    return _Layout(delimiter, start, headings, width, of_cards, fields, printed and "host" not in fields)


def _rows(text: str, layout: _Layout, source: str, known: cards.CardTable) -> Iterator[Row]:
    follows_break, width = True, layout.width
    for line, cells in _body(text, layout.delimiter, layout.start, source):
        alone = layout.is_query and len(cells) == 1  # a prompt, or all that nvidia-smi said on that PC
        if alone and _complains(cells):
            yield Row(line, (cells[0],), {}, follows_break=True)
        if _is_break(cells, layout.headings) or (alone and not _is_card(cells[0], known)):
            follows_break = True
            continue
        if any(cells[width:]):
            hint = f"Put a cell in quotes if it holds a {layout.delimiter!r}, and give each column a heading."
            raise problem(source, line, f"it has {len(cells)} cells, but the sheet has {width} columns.", hint)
        cells += [""] * (width - len(cells))
        named = {field: cells[n] for field, n in layout.fields.items()}
        yield Row(line, tuple(cells[n] for n in layout.cards), named, follows_break)
        follows_break = False


def problem(source: str, line: int, what: str, hint: str) -> GpuenvError:
    return bad_input("bad-machine-file", f"{source}, line {line}: {what}", hint)


def _top(text: str, delimiter: str) -> list[tuple[int, list[str]]]:
    found = []
    with contextlib.suppress(csv.Error):  # it may be no sheet at all
        for line, cells in islice(_records(text, delimiter, 1, strict=False), _TOP):
            if _is_filled(cells):
                found.append((line, cells[:_WIDEST]))
    return found


def _body(text: str, delimiter: str, start: int, source: str) -> list[tuple[int, list[str]]]:
    """Read the filled rows strictly, since a quote that is never closed would swallow the rows below it."""
    found: list[tuple[int, list[str]]] = []
    try:
        found.extend(_records(text, delimiter, start, strict=True))
    except csv.Error as error:
        line = found[-1][0] + 1 if found else start
        raise problem(source, line, f"the row can't be read ({error}).", "Check its quotation marks.") from None
    return [(line, cells) for line, cells in found if _is_filled(cells)]


def _records(text: str, delimiter: str, start: int, strict: bool) -> Iterator[tuple[int, list[str]]]:
    """The rows from line `start` on, each with its first line."""
    lines = islice(io.StringIO(text), start - 1, None)
    reader, line = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict), start
    for cells in reader:
        yield line, [re.sub(r'^="(.*)"$|^\'(.*?)\'?$', r"\1\2", cell.strip()) for cell in cells]  # marked as text
        line = start + reader.line_num


def _is_filled(cells: Sequence[str]) -> bool:
    """Whether it is more than an empty row, a rule, a comment or the fence around pasted text."""
    return any(cell.strip("-=: ") for cell in cells) and (any(cells[1:]) or not cells[0].startswith(("#", "```")))


def _complains(cells: Sequence[str]) -> bool:
    return any(kind == "complaint" for cell in cells for _, kind in nvidia_smi.run_starts(cell))


def _are_query_fields(headings: Sequence[str]) -> bool:
    spelled = (re.sub(r"\s*[\[(].*", "", heading[:80]).lower().replace(" ", "_") for heading in headings if heading)
    return all(map(_QUERY_FIELD.fullmatch, spelled))


def _is_break(cells: Sequence[str], headings: Sequence[str]) -> bool:
    repeated = bool(headings) and list(map(_letters, cells[: len(headings)])) == list(map(_letters, headings))
    return repeated or "--query-gpu" in cells[0]


def _letters(heading: str) -> str:
    return re.sub(r"\(.{0,20}\)|[\W_]", "", heading[:80].lower())


def _named(headings: Sequence[str]) -> list[tuple[str, int]]:
    """Each field that a heading names, with its column."""
    words = list(map(_letters, headings))
    return [(field, n) for field, shape in _HEADINGS for n, word in enumerate(words) if re.fullmatch(shape, word)]


def _score(cells: Sequence[str]) -> int:
    """How much the row is like the headings of a sheet; 0 if it can't be them."""
    fields = {field for field, _ in _named(cells)}
    is_query = "name" in fields and len(cells) > 1 and _are_query_fields(cells)
    return len(fields) if "card" in fields or len(fields) > 1 or is_query else 0


def _is_card(cell: str, known: cards.CardTable) -> bool:
    return bool(
        nvidia_smi.is_card(cell) or (re.search(r"(?i)[a-z].*\d", cell[:80]) and cards.capability_of(cell, known))
    )


def _has_card(cells: Sequence[str], known: cards.CardTable) -> bool:
    return any(_is_card(cell, known) for cell in cells)


def _is_data(cells: Sequence[str], known: cards.CardTable) -> bool:
    """Whether a row holds a card or a driver, and so isn't the headings. A PC may be called gpu1, as a column may."""
    headings = {n for _, n in _named(cells)}
    return _has_driver(cells) or _has_card([cell for n, cell in enumerate(cells) if n not in headings], known)


def _has_driver(cells: Sequence[str]) -> bool:
    return any(_SHAPES["driver"].fullmatch(cell) for cell in cells)


def _fields(
    headings: Sequence[str], columns: list[list[str]], known: cards.CardTable
) -> tuple[list[int], dict[str, int]]:
    """The columns of cards, and the column of each other field: by its heading, or failing that by its cells."""
    named = _named(headings)
    fields = {field: n for field, n in reversed(named) if field not in ("card", "name")}
    by_name = [n for field, n in named if field == "name"]
    of_cards = []
    for n in (n for field, n in named if field == "card"):
        if columns[n] and all(re.fullmatch(r"\d\d?", cell) for cell in columns[n]):  # GPU: 0, 1; GPUs: 2
            fields.setdefault("count" if _letters(headings[n]).endswith("s") else "index", n)
        else:
            of_cards.append(n)
    free = [n for n in range(len(columns)) if all(n != taken for _, taken in named)]
    holding = (n for n in (*by_name, *free) if _has_card(columns[n], known))
    of_cards = of_cards or list(islice(holding, 1)) or by_name[:1]
    free = [n for n in free if n not in of_cards and columns[n]]

    def find(field: str, shape: re.Pattern[str]) -> None:
        fitting = [n for n in free if 2 * sum(bool(shape.fullmatch(cell)) for cell in columns[n]) >= len(columns[n])]
        if fitting and field not in fields:
            fields[field] = fitting[0]
            free.remove(fitting[0])

    for field, shape in _SHAPES.items():
        find(field, shape)
    if own := [n for n in by_name if n not in of_cards and _letters(headings[n]) == "name"]:
        fields.setdefault("host", own[0])
    if not headings and of_cards:
        find("capability", re.compile(r"1?\d\.\d"))
        if 0 in free and all(map(str.isdecimal, columns[0])) and columns[0][0] == "0":
            fields["index"] = 0
        elif hosts := [n for n in free if n < of_cards[0] and not _QUERY_VALUE.fullmatch(columns[n][0])]:
            fields["host"] = hosts[-1]
    return of_cards, fields
