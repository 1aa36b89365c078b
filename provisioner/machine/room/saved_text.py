"""Finds each PC in a saved file: the rows of a sheet, or the outputs of nvidia-smi and of `detect --json`."""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace

from provisioner.errors import GpuenvError, bad_input
from provisioner.machine import cards, machine_file, nvidia_smi
from provisioner.machine.machine_file import SavedPc
from provisioner.machine.room import sheet, sheet_rows
from provisioner.model import Machine
from provisioner.system.yaml_file import MAX_DEPTH, depth_of

_OBJECT = re.compile(r"""(\{)\s{0,100}["\u201c']""")
_FIRST_OBJECT = re.compile(rf"^[ \t\ufeff\[]{{0,100}}{_OBJECT.pattern}", re.M)  # a prompt may have been saved with it
_OWN_KEY = re.compile('"gpus"|"schema"')
_WORKBOOK = re.compile(r"PK\x03\x04|\xd0\xcf\x11")
_SPEC = re.compile(r"^machines:[ \t\r\n]{1,100}(- |\[)", re.M)  # its commas would pass for a sheet's
_ABOVE = 600  # how far above an output its PC's name may stand
_PREAMBLE = re.compile(r"[\W_]*|\w{3} \w{3} \d\d? [\d:]{8} \d{4}|<[?!].*")  # rules, the table's date, XML's prologue
_PROMPT = re.compile(r"nvidia-smi|gpuenv detect")
_HOST_IN_PROMPT = re.compile(r"\bssh (?:[\w.-]+@)?(\w[\w.-]*)|@(\w[\w.-]*)")
_HEADING = re.compile(r"[-=#*>\[ ]*(?:(?i:host(?:name)?|pc|computer) ?[:=] ?)?(\w[\w.-]*(?: \d+)?)[-=#*<\]: ]*")


@dataclass(frozen=True)
class _Run:
    """What one run of nvidia-smi printed."""

    start: int
    kind: str
    host: str | None
    report: nvidia_smi.SmiOutput


def parse(text: str, source: str, known: cards.CardTable, platform: str) -> list[SavedPc]:
    """Find the PCs in a file's text, and refuse a text that has none.

    `platform` is for the PCs that show none, and `source` names the file in errors.
    """
    if _WORKBOOK.match(text):
        hint = "Save the sheet as CSV, and give that file."
        raise bad_input("bad-machine-file", f"{source} is a workbook or an archive, not text.", hint)
    if _SPEC.search(text):
        raise bad_input("bad-machine-file", f"{source} is a spec, not a PC's description.", "Give it with --spec.")
    start = _FIRST_OBJECT.search(text)
    if start and (_OWN_KEY.search(text) or nvidia_smi.parse(text) is None):
        return _labelled(_detections(text, start.start(1), source, platform))
    if table := sheet.parse(text, source, known):
        return _numbered(sheet_rows.pcs_of_sheet(table, source, known, platform))
    if found := _outputs(nvidia_smi.plain(text), source, platform):
        return _labelled(found)
    raise bad_input(
        "bad-machine-file",
        f"{source} holds neither nvidia-smi's output nor gpuenv's, and isn't a sheet with a column of cards."
        if text.strip()
        else f"{source} is empty.",
        "On that machine, run `nvidia-smi > machine.txt` or `gpuenv detect --json > machine.json`.\n"
        "A sheet needs a row of headings, such as:  PC,GPU,Driver,OS",
    )


def _labelled(outputs: list[SavedPc]) -> list[SavedPc]:
    """Give each of several outputs its `part`. A single one gets none, so that it is named after its file."""
    return _numbered(outputs) if len(outputs) > 1 else [SavedPc(outputs[0].machine)]


def _numbered(found: list[SavedPc]) -> list[SavedPc]:
    """Gives each its `part`. The same output twice under one name is one PC."""
    found = list({pc if pc.host else number: pc for number, pc in enumerate(found)}.values())
    if len(found) == 1:
        return [replace(found[0], part=found[0].host)]
    parts = [pc.host or str(number) for number, pc in enumerate(found, 1)]
    while repeated := {part for part, count in Counter(map(str.casefold, parts)).items() if count > 1}:
        parts = [f"{part}-{n}" if part.casefold() in repeated else part for n, part in enumerate(parts, 1)]
    return [replace(pc, part=part) for pc, part in zip(found, parts, strict=True)]


def _detections(text: str, start: int, source: str, platform: str) -> list[SavedPc]:
    """Each JSON object, and any output of nvidia-smi between them."""
    found: list[SavedPc] = []
    end = 0

    def outputs(start: int, stop: int) -> list[SavedPc]:
        between = nvidia_smi.plain(text[start:stop])
        if not nvidia_smi.run_starts(between):
            return []
        return _outputs("\n" * text.count("\n", 0, start) + between, source, platform)

    while True:
        above, host = _heading(text[end:start])
        found += outputs(end, end + above)
        data, end = _json_at(text, start, source)
        try:
            machine = machine_file.from_json(data, source)
        except GpuenvError as error:
            where = _line(source, text, start) if found else source
            raise bad_input(error.code, where + error.message.removeprefix(source), error.hint) from None
        found.append(SavedPc(machine, host))
        following = _OBJECT.search(text, end) if _OWN_KEY.search(text, end) else None
        if following is None:
            break
        start = following.start()
    found += outputs(end, len(text))
    others = [pc for pc in found if pc.machine is not machine]
    if len(others) == 1 and others[0].host == host and _is_smi_view(others[0].machine, machine):
        return [SavedPc(machine)]
    return found


def _is_smi_view(shown: Machine, detected: Machine) -> bool:
    """Whether this is nvidia-smi's view of the detected PC, which lacks the capabilities that a detection has."""
    memory = [[gpu.memory_mib for gpu in machine.gpus] for machine in (shown, detected)]
    same = shown.driver == detected.driver and memory[0] == memory[1]
    return same and [gpu.capability for gpu in shown.gpus] != [gpu.capability for gpu in detected.gpus]


def _json_at(text: str, start: int, source: str) -> tuple[object, int]:
    too_much = f"its JSON is nested more than {MAX_DEPTH} deep, or a number in it is too long"
    try:
        data, end = json.JSONDecoder().raw_decode(text, start)
    except json.JSONDecodeError as error:
        why = f"its JSON is broken at line {error.lineno}, column {error.colno} ({error.msg})"
        raise machine_file.not_a_machine(source, why) from None
    except (ValueError, RecursionError):
        raise machine_file.not_a_machine(source, too_much) from None
    if depth_of(data) > MAX_DEPTH:
        raise machine_file.not_a_machine(source, too_much)
    return data, end


def _outputs(text: str, source: str, platform: str) -> list[SavedPc]:
    """A PC for each run of nvidia-smi. Runs of different kinds that agree, as its table and -L do, are one PC's."""
    groups: list[list[_Run]] = []
    for run in _runs(text):
        if groups and all(_same_pc(run, other) for other in groups[-1]):
            groups[-1].append(run)
        else:
            groups.append([run])
    if len(groups) < 2:
        report = nvidia_smi.parse(text)
        host = groups[0][0].host if groups else None
        return [SavedPc(_machine(report, source, platform), host)] if report else []
    found, ends = [], [*(group[0].start for group in groups[1:]), len(text)]
    for (first, *_), end in zip(groups, ends, strict=True):
        report = nvidia_smi.parse(text[first.start : end]) or nvidia_smi.SmiOutput()
        where = source if report.gpus or report.complaint else _line(source, text, first.start)
        found.append(SavedPc(_machine(report, where, platform), first.host))
    return found


def _runs(text: str) -> Iterator[_Run]:
    marks = nvidia_smi.run_starts(text)
    headed, previous = [], 0
    for at, _ in marks:
        reach = max(previous, at - _ABOVE)
        start, host = _heading(text[reach:at])
        headed.append((reach + start, host))
        previous = at + 1
    ends = [*(start for start, _ in headed[1:]), len(text)]
    for (start, host), (_, kind), end in zip(headed, marks, ends, strict=False):
        yield _Run(start, kind, host, nvidia_smi.parse(text[start:end]) or nvidia_smi.SmiOutput())


def _heading(above: str) -> tuple[int, str | None]:
    """Where the heading or the prompt that ends this text starts, and the host that it names."""
    *lines, own = above.split("\n")
    start = len(above) - len(own)
    own_start = start if lines else len(above)
    for line in reversed(lines[-8:]):
        start -= len(line) + 1
        if _PREAMBLE.fullmatch(words := line.strip()[:200]):
            continue
        if _PROMPT.search(words) and "<" not in words:
            named = _HOST_IN_PROMPT.findall(words)
            return start, "".join(named[-1]) if named else None
        if heading := _HEADING.fullmatch(words):
            return start, heading[1]
        break
    return own_start, None


def _same_pc(run: _Run, other: _Run) -> bool:
    if run.kind == other.kind or "complaint" in (run.kind, other.kind):
        return False
    one, two = run.report, other.report
    if len({run.host, other.host} - {None}) > 1 or len({one.driver, two.driver} - {None}) > 1:
        return False
    if not (one.gpus and two.gpus):
        return True
    return len(one.gpus) == len(two.gpus) and all(
        first.name.startswith(second.name.removesuffix("...")) or second.name.startswith(first.name.removesuffix("..."))
        for first, second in zip(one.gpus, two.gpus, strict=True)
    )


def _machine(report: nvidia_smi.SmiOutput, source: str, platform: str) -> Machine:
    platform = report.platform or platform
    findings = report.findings(platform)
    if not report.gpus and not findings:
        shows = f"driver {report.driver}" if report.driver else "the start of nvidia-smi's output"
        raise bad_input(
            "bad-machine-file",
            f"{source} shows {shows}, but not the lines that name the cards.",
            f"Save all that nvidia-smi prints, or give --gpu NAME --driver {report.driver or 'VERSION'}.",
        )
    return Machine(platform, report.gpus, report.driver, report.cuda, wsl=report.wsl, findings=findings)


def _line(source: str, text: str, at: int) -> str:
    line = text.count("\n", 0, at) + 1
    return f"{source}, line {line},"
