"""Reads what nvidia-smi prints: its table, -L, -q, -q -x, CSV queries and its complaints.

The output may sit among other text and have lost its spacing. Every pattern is bounded, so the time is linear.
"""

from __future__ import annotations

import re
import unicodedata
from dataclasses import dataclass

from provisioner.machine import driver_findings
from provisioner.model import LINUX, WINDOWS, Capability, Finding, Gpu

_VERSION = r"(\d{3,4}\.\d{1,3}(?:\.\d{1,3})?)"
_COLOUR = re.compile(r"\x1b\[[0-9;?]{0,20}[A-Za-z]|[\u200b\ufeff]")
_BANNER = re.compile(rf"NVIDIA-SMI {_VERSION}")
_DRIVER = re.compile(rf"(?:(?:Driver|KMD) Version ?: ?|<(?:driver|kmd)_version>){_VERSION}", re.I)
_CUDA = re.compile(r"(?:CUDA (?:UMD )?Version ?: ?|<cuda_(?:umd_)?version>)(\d{1,2}\.\d{1,2})", re.I)
_ROW = re.compile(
    r"(?<![^\s|])(\d{1,2}) ([A-Za-z][^|\n]{1,60}?) ?(?:On|Off|WDDM|TCC|MCDM|N/A|ERR!)\*?\s?\|?\s?"
    r"(?:[0-9A-Fa-f]{4,8}:[0-9A-Fa-f]{2}:[0-9A-Fa-f]{2}\.\d|(?<=\| )N/A)"
)
_ROW_MEMORY = re.compile(r"\d ?Mi?B ?/ ?(\d{1,7}) ?Mi?B")
_LISTED = re.compile(r"\bGPU (\d{1,2}): ([^\n]{2,80}?) \(UUID")
_PRODUCT = re.compile(r"(?:Product Name ?: ?|<product_name>)([^\n<]{2,80})")
_PRODUCT_MEMORY = re.compile(r"(?:FB Memory Usage\s{1,4}Total ?: ?|<fb_memory_usage>\s{0,4}<total>)(\d{1,7}) MiB")
_CARD_CELL = re.compile(
    r"(?:NVIDIA|GeForce|Tesla|Quadro|TITAN|GRID) [\w ()./-]{2,60}|A100-[\w-]{2,20}|\w{2,20} \(nvgpu\)"
)
_FIELD = re.compile(r"[a-z_][a-z_.0-9]{1,60}(?: \[[^\]]{1,8}\])?")
_WINDOWS_MARK = re.compile(r"TCC/WDDM|Driver-Model|\b(?:WDDM|TCC|MCDM)\*? ?\||Current ?: (?:WDDM|TCC)|<current_dm>[WT]")
_LINUX_MARK = re.compile(r"Persistence-M|Persistence Mode ?: (?:En|Dis)abled|<persistence_mode>(?:En|Dis)")
_LOST_CARD = "Unable to determine the device handle"  # the other cards are listed all the same
_COMPLAINTS = (
    ("mismatch", r"Driver/library version mismatch"),
    ("missing", r"couldn.{1,3}t communicate with the NVIDIA driver|NVML: Driver Not Loaded"),
    ("missing", r"NVIDIA-SMI couldn.{1,3}t find (?:libnvidia-ml|nvml)"),
    ("missing", r"nvidia-smi.{0,3} (?:command not found|not found|is not recognized)|not found: nvidia-smi"),
    ("failed", r"Failed to initialize NVML|NVIDIA-SMI has failed"),
    ("failed", _LOST_CARD),
    ("no-device", r"No devices (?:were )?found"),
)
_WHOLE_RUN = "|".join(pattern for _, pattern in _COMPLAINTS if pattern != _LOST_CARD)
_START = re.compile(
    rf"(?P<table>{_BANNER.pattern})|(?P<list>\bGPU 0: [^\n]{{2,80}}? \(UUID)"
    rf"|(?P<details>NVSMI LOG|<nvidia_smi_log>)|(?P<complaint>(?i:{_WHOLE_RUN})[^\n]{{0,200}})"
)


@dataclass(frozen=True)
class SmiOutput:
    """What the text shows. A card has a capability only where nvidia-smi printed one."""

    gpus: tuple[Gpu, ...] = ()
    driver: str | None = None
    cuda: str | None = None
    platform: str | None = None
    wsl: bool = False
    complaint: str | None = None  # "mismatch", "missing", "failed" or "no-device"
    evidence: tuple[str, ...] = ()  # the complaint's line

    def findings(self, platform: str) -> tuple[Finding, ...]:
        if self.complaint == "mismatch":
            return (driver_findings.mismatch(self.evidence),)
        if self.complaint == "missing":
            return (driver_findings.missing(platform, self.wsl, self.evidence),)
        if self.complaint == "failed":
            return (driver_findings.failed(self.evidence),)
        if self.complaint == "no-device":
            return (driver_findings.no_gpu(self.evidence, self.wsl),)
        return ()


def parse(text: str) -> SmiOutput | None:
    """Read the cards, the driver or the complaint in nvidia-smi's output. Returns None if the text holds none.

    Of several tables, the last one with cards counts.
    """
    text = re.sub(r" ?\n\s*", "\n", plain(text))
    section = _last_table(text)
    queried, queried_driver = _queried(text)
    printed = _listed(text) or _products(text) or _rows(section)
    rows = _rows(section)
    if len(rows) == len(printed):  # -L has whole names and the table has the memory
        printed = [
            Gpu(gpu.name, None, gpu.memory_mib or row.memory_mib) for gpu, row in zip(printed, rows, strict=True)
        ]
    gpus = max(queried, printed, rows, key=len)
    tool = _first(_BANNER, section)
    driver = _first(_DRIVER, section) or queried_driver
    complaint, evidence = (None, ()) if gpus else _complaint(text)
    if not (gpus or complaint or (tool and driver) or queried_driver):
        return None
    platform = _platform(text, section, driver)
    # In WSL the tool is Linux's and the driver is Windows', with a two-part version of its own.
    wsl = platform == LINUX and (
        "/usr/lib/wsl" in text or bool(tool and driver and tool != driver and driver.count(".") == 1)
    )
    return SmiOutput(tuple(gpus), driver, _first(_CUDA, section), platform, wsl, complaint, evidence)


def without_colours(text: str) -> str:
    """Remove a terminal's escapes and the invisible characters that pasting leaves."""
    return _COLOUR.sub("", text)


def plain(text: str) -> str:
    """Remove colours and reduce spacing to single spaces. The lines stay as they are."""
    return re.sub(r"[^\S\n]+", " ", unicodedata.normalize("NFKC", without_colours(text))).replace("\u2502", "|")


def run_starts(text: str) -> list[tuple[int, str]]:
    """Find where each run of nvidia-smi starts in plain text, and its kind: table, list, details or complaint."""
    return [(match.start(), str(match.lastgroup)) for match in _START.finditer(text)]


def is_card(text: str) -> bool:
    """Whether this is a card's name as nvidia-smi would print it."""
    return bool(_CARD_CELL.fullmatch(text))


def _first(pattern: re.Pattern[str], text: str) -> str | None:
    match = pattern.search(text)
    return match[1] if match else None


def _last_table(text: str) -> str:
    starts = [match.start() for match in _BANNER.finditer(text)]
    tables = [text[start:end] for start, end in zip(starts, [*starts[1:], len(text)], strict=False)]
    return next((table for table in reversed(tables) if _ROW.search(table)), text)


def _with_memory(
    pattern: re.Pattern[str], memory: re.Pattern[str], text: str
) -> list[tuple[re.Match[str], int | None]]:
    """Each match, with the memory that is given before the next one."""
    matches = list(pattern.finditer(text))
    ends = [*(match.start() for match in matches[1:]), len(text)]
    sizes = [memory.search(text, match.end(), end) for match, end in zip(matches, ends, strict=False)]
    return [(match, int(size[1]) or None if size else None) for match, size in zip(matches, sizes, strict=True)]


def _rows(text: str) -> list[Gpu]:
    by_index = {row[1]: Gpu(row[2].strip(), None, mib) for row, mib in _with_memory(_ROW, _ROW_MEMORY, text)}
    return list(by_index.values())


def _listed(text: str) -> list[Gpu]:
    return list({match[1]: Gpu(match[2], None) for match in _LISTED.finditer(text)}.values())


def _products(text: str) -> list[Gpu]:
    if not re.search("NVSMI LOG|nvidia_smi_log|Attached GPUs|Product Name ?: ?(?:NVIDIA|GeForce|Tesla|Quadro)", text):
        return []  # dmidecode prints a "Product Name" too
    return [Gpu(match[1].strip(), None, mib) for match, mib in _with_memory(_PRODUCT, _PRODUCT_MEMORY, text)]


def _queried(text: str) -> tuple[list[Gpu], str | None]:
    """The cards and driver of --query-gpu, with or without its header."""
    lines = [[cell.strip(' "') for cell in re.split("[,;]", line)] for line in text.splitlines() if line.strip()]
    records: list[dict[str, str]] = []
    header: list[str] = []
    for cells in lines:
        if all(map(_FIELD.fullmatch, cells)) and {"name", "gpu_name", "driver_version"} & set(cells):
            header = [cell.split(" ")[0].removeprefix("gpu_") for cell in cells]
        elif len(cells) == len(header) and _is_record(record := dict(zip(header, cells, strict=True))):
            records.append(record)
        else:
            header = []
    if not records:  # with no header to go by, the text must hold nothing else but the command
        records = [_by_shape(cells) for cells in lines if "nvidia-smi" not in cells[0]]
        if not all("name" in record for record in records):
            records = []
    by_index = {record.get("index", f"row {n}"): _gpu(record) for n, record in enumerate(records) if "name" in record}
    drivers = (record.get("driver_version", "") for record in records)
    return list(by_index.values()), next((driver for driver in drivers if re.fullmatch(_VERSION, driver)), None)


def _is_record(record: dict[str, str]) -> bool:
    return bool(
        _CARD_CELL.fullmatch(record.get("name", "")) or re.fullmatch(_VERSION, record.get("driver_version", ""))
    )


def _by_shape(cells: list[str]) -> dict[str, str]:
    """Guess the fields of a row with no header, but only unmistakable ones: 8192 MiB might be the free memory."""
    shapes = {
        "name": _CARD_CELL.pattern,
        "driver_version": r"[3-9]\d\d\.\d{2,3}(?:\.\d\d)?",
        "compute_cap": r"1?\d\.\d",
    }
    found = {field: [cell for cell in cells if re.fullmatch(shape, cell)] for field, shape in shapes.items()}
    return {field: values[0] for field, values in found.items() if len(values) == 1 and len(values[0].split()) < 10}


def _gpu(record: dict[str, str]) -> Gpu:
    capability = re.fullmatch(r"(\d{1,2})\.(\d)", record.get("compute_cap", ""))
    memory = re.fullmatch(r"(\d{1,7})(?: MiB)?", record.get("memory.total", ""))
    return Gpu(
        record["name"],
        Capability(int(capability[1]), int(capability[2])) if capability else None,
        int(memory[1]) if memory else None,
    )


def _complaint(text: str) -> tuple[str | None, tuple[str, ...]]:
    for kind, pattern in _COMPLAINTS:
        if match := re.search(pattern, text, re.I):
            start = max(text.rfind("\n", 0, match.start()) + 1, match.start() - 100)
            return kind, (text[start : match.end() + 120].split("\n")[0].strip(),)
    return None, ()


def _platform(text: str, table: str, driver: str | None) -> str | None:
    """Tell the platform from the output. The tool's own marks count before the paths and prompts around it."""
    if _WINDOWS_MARK.search(table):
        return WINDOWS
    if _LINUX_MARK.search(table) or (driver and driver.count(".") == 2):
        return LINUX
    if re.search(r"\b[A-Z]:\\|nvml\.dll|nvidia-smi.{0,3} is not recognized", text):
        return WINDOWS
    return LINUX if re.search(r"/usr/|/home/|libnvidia-ml|command not found|:~\$", text) else None
