"""Cuts a log into blocks of tidy text, undoing what consoles, editors and forums did to it."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator

BLOCK = 1 << 20
_OVERLAP = 6000  # more than the longest message, so that each lies whole in some block
CROWDED = 200_000  # characters; nobody pastes so many, so such a block is a program's own log

_FEW = 20_000  # characters; where no more are left of a crowded block, tidying them all costs little

_ESCAPE = re.compile(r"(?:\x1b|\\x1b|\\u001b|\\033|\^\[|[\u241b\u2190\ufffd])\[[0-9;?]{0,20}[A-Za-z]")
_BARE_COLOUR = re.compile(r"\[\d\d?(?:;\d{1,3}){0,4}m")
_TITLE = re.compile(r"\x1b\][^\x07\x1b\n]{0,300}(?:\x07|\x1b\\)")
_PREFIX = re.compile(r"^(?:(?:> ?){1,2}(?!>)|#> ?|## |E {3}|[\w.-]{1,40}[-_]\d{1,3} {1,20}\| )", re.M)
_KNIME = re.compile(
    r"^[\d-]{10} [\d:,]{12} : [A-Z]{4,5} ? : (?:[^\n]{0,150}? : ){3}([^\n]{0,80}?) : [\d:]{0,40} : ", re.M
)
_CELL = re.compile(r'^ {1,12}"', re.M)  # a line of a notebook's JSON
_NEW_RECORD = re.compile(r"\W{0,2}(?:\d{4}-\d\d-\d\d|[IWEF]\d{4} |WARN|ERROR|INFO|DEBUG|File |Traceback)|\s\s")
_RUN_TOGETHER = re.compile(rb" (?=\d{4}-\d\d-\d\d )")
_GLUED = re.compile(r"(?<=[\w.])(?=20\d\d-\d\d-\d\d \d\d:\d\d:\d\d|[IWEF]0000 00:00:\d)")
_MARKDOWN = re.compile(r"\\(?:(?<=[A-Z]{2}\\)(?=_[A-Z])|(?<=64\\)(?=_\d))")  # CUDA\_ERROR, cudnn64\_8.dll
_SPACES = re.compile("   *")  # found sooner than " {2,}"
_TABLE = re.compile(r"^[|+]|\S {3}")
_REPLACEMENTS = {
    **dict.fromkeys(("\u2018", "\u2019", "&#39;", "&#x27;", "\\'"), "'"),
    # UTF-8's curly quotes, where a stray byte had the file read as cp1252 or as Latin-1; and cp1252's own in the latter
    **dict.fromkeys(("\xe2\u20ac\u02dc", "\xe2\u20ac\u2122", "\xe2\x80\x98", "\xe2\x80\x99", "\x91", "\x92"), "'"),
    **dict.fromkeys(("\xe2\u20ac\u0153", "\xe2\x80\x9c", "\xe2\x80\x9d", "\x93", "\x94"), '"'),
    **dict.fromkeys(("\u201c", "\u201d", "\u201e", "&quot;", '\\"'), '"'),
    **dict.fromkeys(("\0", "\u200b", "\ufeff", "\xad", "**"), ""),
    **dict.fromkeys(("\r\n", "\r", "<br>", '\\n",', "\\r\\n"), "\n"),
    **dict.fromkeys(("\x18 ", "\x19 "), "'"),  # curly ones, where PowerShell appended UTF-16 to another encoding
    "\uff1a": ": ",  # the colon of a Chinese or Japanese keyboard
    "&gt;": ">",
    "&lt;": "<",
    "&nbsp;": " ",
    "\u0130": "I",  # the one letter whose lower case is longer
}


def blocks(text: str) -> Iterator[str]:
    """Cut a text into blocks of bounded size, at line ends where it can. Each repeats the end of the one before."""
    held = ""
    for start in range(0, len(text), BLOCK):
        held += text[start : start + BLOCK]
        if len(held) >= BLOCK:
            end = max(held.rfind(gap, -_OVERLAP) for gap in "\n\r") + 1 or held.rfind(" ", -_OVERLAP) + 1
            end = end or len(held)
            yield held[:end]
            held = held[end - _OVERLAP :]
    if held:
        yield held


def _thinned(block: str) -> str:
    """Keep only the last of lines that differ just in hexadecimal digits."""
    raw = block.encode("utf-8", "replace").replace(b"\r", b"\n").replace(b"\0", b"")
    if raw.count(b"\n") < len(raw) // 2000:
        raw = _RUN_TOGETHER.sub(b"\n", raw)
    lines = raw.split(b"\n")
    last = dict(zip(raw.translate(None, b"0123456789abcdef").split(b"\n"), range(len(lines)), strict=True))
    return b"\n".join([lines[index] for index in sorted(last.values())]).decode("utf-8", "replace")


def tidy(block: str) -> str:
    """Make a block's quotes plain and take out its colours. Of a crowded block, keep only the lines that differ.

    A smaller one also loses its prefixes and empty lines, and has the lines that a console cut joined again.
    """
    crowded = len(block) >= CROWDED
    if crowded:
        block = _thinned(block)
        crowded = len(block) > _FEW
    plain = block.isascii()
    if '\\n",' in block:
        block = _CELL.sub("", block).replace("\\\\", "\\")
    for odd, same in _REPLACEMENTS.items():
        if (odd.isascii() or not plain) and odd[0] in block:
            block = block.replace(odd, same)
    if "\x1b" in block or not crowded:
        block = _BARE_COLOUR.sub("", _ESCAPE.sub("", _TITLE.sub("", block)))
    if crowded:
        return _SPACES.sub(" ", block)
    block = _GLUED.sub("\n", block)
    nodes = dict.fromkeys(_KNIME.findall(block))  # their names tell which of KNIME's integrations it is
    block = "\n".join((*nodes, _KNIME.sub("", _MARKDOWN.sub("", block))))
    lines = _unwrapped(block.split("\n"), _PREFIX.sub("", block).split("\n"))
    return "\n".join(filter(None, (" ".join(line.split()) for line in lines)))


def _unwrapped(lines: list[str], bare: list[str]) -> list[str]:
    """Join the lines that a console cut. The result is made of `bare`, the same lines without their prefixes.

    A console cuts at one width, even inside a word. That width shows as many lines of one length.
    """
    cuts = [
        index
        for index, line in enumerate(lines[:-1])
        if 40 <= len(line) <= 250 and not _TABLE.search(bare[index].lstrip()) and not _NEW_RECORD.match(bare[index + 1])
    ]
    widths = Counter(len(line) for line in {lines[index] for index in cuts})
    lengths = Counter(map(len, lines))
    longer = {width: sum(count for length, count in lengths.items() if length > width) for width in widths}
    fitting = [width for width, count in widths.items() if count > max(1, longer[width]) or width in (80, 120)]
    if not fitting:
        return bare
    width = max(fitting, key=lambda width: (widths[width], width))
    if widths[width] <= longer[width] or lengths[width - 1] > widths[width]:
        return bare
    joined = {index for index in cuts if len(lines[index]) == width}
    # An editor wraps between words: most of its lines stop short, where the next word wouldn't fit.
    short = sum(0 <= width - len(lines[index]) - 1 < len(bare[index + 1].partition(" ")[0]) for index in cuts)
    if short >= len(joined) and width not in (80, 120):
        return bare
    return "".join(line if index in joined else f"{line}\n" for index, line in enumerate(bare)).split("\n")
