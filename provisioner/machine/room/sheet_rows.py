"""Turns the rows of a sheet into PCs."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache, partial

from provisioner.errors import GpuenvError, bad_input
from provisioner.machine import arm, cards, driver_findings, nvidia_smi
from provisioner.machine.description import parse_driver
from provisioner.machine.machine_file import SavedPc
from provisioner.machine.room.sheet import Row, Sheet, problem
from provisioner.model import LINUX, WINDOWS, Capability, Gpu, Machine

_MOST_CARDS = 64  # in one row
_SHOWN = 10
_UNKNOWN = re.compile(r"(?i)[-?\u2013\u2014]*|\[?n/?a\]?|unknown|\[not supported\]")
_NO_CARD = re.compile(
    r"(?i)[-\u2013\u2014]+|n/?a|none|no|no (nvidia|gpu|card).*|keine|cpu( only)?|onboard|integrated.*"
    r"|(?!.*(nvidia|geforce|quadro|[gr]tx))(intel|amd|ati|radeon|apple|aspeed|matrox|microsoft|vmware)\b.*"
)
_NO_DRIVER = re.compile(r"(?i)none|missing|not installed|nouveau")
_DEVICE_MANAGER = re.compile(r"\d+(\.\d+){3}")
_WSL = "wsl"
_SYSTEMS = {
    WINDOWS: r"\bwin(dows)?(?![a-z])|\bw1[01]\b",
    LINUX: r"linux|buntu|debian|centos|rhel|red ?hat|rocky|alma|fedora|suse|sles|\bmint|\barch\b|manjaro|pop\W{0,2}os",
    "osx-64": r"\bmac|\bos ?x|darwin",
}
_TWO_ZEROS = {"440.1": "440.100"}  # the release that a spreadsheet shortens by more than one


@dataclass(frozen=True)
class _Facts:
    """What one row says."""

    row: Row
    gpus: tuple[Gpu, ...]
    driver: str | None
    system: str | None  # a platform, or _WSL
    complaint: str | None  # as in nvidia_smi.SmiOutput


def pcs_of_sheet(sheet: Sheet, source: str, known: cards.CardTable, platform: str) -> list[SavedPc]:
    """Group a sheet's rows into PCs. One error reports the bad rows together.

    `platform` is for the PCs whose rows don't show theirs.
    """
    card = cache(partial(_card, known=known, printed=sheet.is_query))
    facts, errors = [], []
    for row in sheet.rows:
        try:
            facts.append(_facts(row, card))
        except GpuenvError as error:
            errors.append(problem(source, row.line, error.message, error.hint))
            if len(errors) == _SHOWN:
                break
    if errors:
        raise bad_input(errors[0].code, "\n".join(error.message for error in errors), errors[0].hint)
    return [SavedPc(_machine(rows, source, platform), rows[0].row.cells.get("host")) for rows in _by_pc(sheet, facts)]


def _by_pc(sheet: Sheet, facts: list[_Facts]) -> Iterator[list[_Facts]]:
    groups: dict[object, list[_Facts]] = {}
    run, indexes = 0, set[str | None]()
    for each in facts:
        index = each.row.cells.get("index")
        if each.row.follows_break or (index and index in indexes):  # another run of nvidia-smi
            run, indexes = run + 1, set()
        indexes.add(index)
        key = each.row.cells["host"].casefold() if sheet.names_hosts else run if sheet.is_query else each.row.line
        groups.setdefault(key, []).append(each)
    for rows in groups.values():
        if sheet.is_query and len({each.driver for each in rows}) > 1:  # one PC has one driver
            yield from ([each] for each in rows)
        else:
            yield rows


def _machine(rows: list[_Facts], source: str, usual: str) -> Machine:
    def agreed(what: str, values: list[str | None]) -> str | None:
        given = [(value, each.row) for value, each in zip(values, rows, strict=True) if value]
        for value, row in given:
            if value != given[0][0]:
                says = f"{row.cells['host']} has the {what} {value}, but on line {given[0][1].line} {given[0][0]}."
                raise problem(source, row.line, says, "Rows with one name are one PC's cards. Give each PC its own.")
        return given[0][0] if given else None

    driver = agreed("driver", [each.driver for each in rows])
    system = agreed("system", [each.system for each in rows])
    if system is None and any(_DEVICE_MANAGER.fullmatch(each.row.cells.get("driver", "")) for each in rows):
        system = WINDOWS
    elif system is None and driver and driver.count(".") == 2:
        system = LINUX
    platform, wsl = LINUX if system == _WSL else system or usual, system == _WSL
    gpus = tuple(gpu for each in rows for gpu in each.gpus)
    complaint = next((each.complaint for each in rows if each.complaint), None)
    findings = nvidia_smi.SmiOutput(wsl=wsl, complaint=complaint).findings(platform)
    if not gpus and not findings:
        findings = (driver_findings.no_gpu(),)
    return Machine(platform, gpus, driver, wsl=wsl, findings=findings)


def _facts(row: Row, card: Callable[[str, Capability | None], Gpu]) -> _Facts:
    cells = row.cells
    if cells.get("host") == "":
        raise _bad("the PC has no name.", "Name it. For a PC's second card, repeat the name.")
    if not any(row.cards):
        raise _bad("it names no card.", "Write `none` for a PC without an NVIDIA card, or delete the row.")
    system = _system(cells.get("os", ""))
    # A script may have saved whatever nvidia-smi said in the cell.
    if nvidia_smi.run_starts(row.cards[0]) and (report := nvidia_smi.parse(row.cards[0])):
        if report.complaint:
            return _Facts(row, (), None, system, report.complaint)
        return _Facts(row, report.gpus, report.driver or _driver(cells.get("driver", "")), system, None)
    names = [name for cell in row.cards for name in _names(cell) if not _NO_CARD.fullmatch(name)]
    if not names:
        return _Facts(row, (), None, system, None)
    if len(names) == 1 and re.fullmatch(r"[1-9]\d?", cells.get("count", "")):
        names *= int(cells["count"])
    if len(names) > _MOST_CARDS:
        raise _bad(f"it has more than {_MOST_CARDS} cards.", "Give each PC a row of its own.")
    capability = _capability(cells.get("capability", "")) if len(set(names)) == 1 else None
    memory = re.fullmatch(r"(\d{1,7})(?: MiB)?", cells.get("memory", ""))
    gpus = tuple(replace(card(name, capability), memory_mib=int(memory[1]) if memory else None) for name in names)
    if _NO_DRIVER.fullmatch(cells.get("driver", "")):
        return _Facts(row, gpus, None, system, "missing")
    return _Facts(row, gpus, _driver(cells.get("driver", "")), system, None)


def _names(cell: str) -> Iterator[str]:
    """Each card of a cell such as "2x RTX 3090 + GTX 1080"."""
    for part in re.split(r"[+;\n]|,(?!\d$)| and | & | / ", cell):
        if name := " ".join(part[:200].split()):
            yield from cards.counted(name)


def _card(name: str, capability: Capability | None, known: cards.CardTable, printed: bool) -> Gpu:
    """Look up a card. An unknown name is refused if it was typed, but kept if a tool printed it: it may be new."""
    if capability := capability or cards.capability_of(name, known):
        return Gpu(name, capability)
    if arm.is_arm_card(name):
        return Gpu(name, None)
    try:
        return cards.parse_gpu(name, known)
    except GpuenvError as error:
        if name.startswith("NVIDIA ") or name.endswith("...") or (printed and nvidia_smi.is_card(name)):
            return Gpu(name, None)
        hint = "Give the card's full name or `none`, or add a column `Compute capability` with a value such as 8.6."
        raise _bad(error.message, hint) from None


def _capability(cell: str) -> Capability | None:
    if _UNKNOWN.fullmatch(cell):
        return None
    if found := re.fullmatch(r"(1?[0-9])(?:[.,]([0-9])0?)?", cell):
        return Capability(int(found[1]), int(found[2] or 0))
    raise _bad(f"{cell[:60]!r} is not a compute capability.", "Give one such as 8.6, or leave the cell empty.")


def _driver(cell: str) -> str | None:
    """Read a driver's version, restoring any zero that a spreadsheet dropped: it saves 536.40 as 536.4 or 536,4."""
    if _UNKNOWN.fullmatch(cell):
        return None
    driver = parse_driver(cell)
    return _TWO_ZEROS.get(driver) or (f"{driver}0" if re.fullmatch(r"\d+\.\d", driver) else driver)


def _system(cell: str) -> str | None:
    if _UNKNOWN.fullmatch(cell):
        return None
    if _WSL in cell.lower():
        return _WSL
    if re.search(r"(?i)aarch64|arm64|jetpack|\bl4t\b", cell) and not re.search(_SYSTEMS["osx-64"], cell, re.I):
        return arm.ARM
    found = [platform for platform, words in _SYSTEMS.items() if re.search(words, cell, re.I)]
    if len(found) != 1:
        hint = "Write Windows, Linux or WSL. Give a PC with two systems two rows, under two names."
        raise _bad(f"{cell[:60]!r} doesn't name one operating system that gpuenv knows.", hint)
    return found[0]


def _bad(what: str, hint: str) -> GpuenvError:
    return bad_input("bad-machine-file", what, hint)
