"""Draws docs/create.svg, the README's picture, from a real `create` in a terminal of 80 columns.

    python scripts/draw_create.py

The card is simulated, so this needs Linux and a C compiler. The caches start empty, so it downloads about 2 GB.
The picture shows the screen twice: during the downloads, and at the end. Its scratch folder is written as `~`.
"""

from __future__ import annotations

import os
import pty
import re
import shlex
import subprocess
import sys
import tempfile
import termios
from collections.abc import Iterator, Sequence
from contextlib import suppress
from html import escape
from itertools import groupby
from pathlib import Path

import pyte
from pyte.screens import Char

ROOT = Path(__file__).resolve().parent.parent
PICTURE = ROOT / "docs/create.svg"
MACHINE = "rtx3080"
WORDS = ("create", "--tf", "2.10", "-n", "course", "--pip", "pandas", "--verify", "libraries")
COLUMNS, ROWS = 80, 100
CELL, LINE, MARGIN = 8.4, 19, 14  # in pixels, for letters of 14
COLORS = {"default": "d8dee4", "green": "56d364", "cyan": "56c8d8", "brown": "e3b341", "red": "ff7b72"}
FONTS = "DejaVu Sans Mono, Menlo, Consolas, monospace"
Screen = Sequence[Sequence[Char]]


def record() -> bytes:
    """Run the command, and return all that it wrote to its terminal."""
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (ROWS, COLUMNS))
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder).resolve()
        variables = {name: value for name, value in os.environ.items() if name != "NO_COLOR"}
        variables |= {"GPUENV_HOME": f"{home}/.gpuenv", "GPUENV_CACHE": f"{home}/cache", "TERM": "xterm-256color"}
        variables |= {"CONDA_PKGS_DIRS": f"{home}/conda", "UV_CACHE_DIR": f"{home}/uv"}
        simulator = [sys.executable, str(ROOT / "tests/support/simgpu/simgpu"), MACHINE]
        command = [*simulator, sys.executable, "-m", "provisioner", *WORDS]
        written = b""
        with subprocess.Popen(command, stdout=terminal, stderr=terminal, env=variables, cwd=home) as child:
            os.close(terminal)
            with suppress(OSError):  # which is how a terminal says that it was closed
                while more := os.read(screen, 1 << 16):
                    written += more
        if child.returncode:
            sys.exit(f"{written.decode()}\nThe command failed, so the picture stays as it is.")
    return f"$ gpuenv {shlex.join(WORDS)}\r\n".encode() + written.replace(bytes(home), b"~")


def replay(written: bytes) -> tuple[Screen, Screen]:
    """The screen at the middle one of the moments when the most downloads were running, and at the end."""
    screen = pyte.Screen(COLUMNS, ROWS)
    stream = pyte.ByteStream(screen)
    frames = re.split(rb"(?=\r\x1b\[2K)", written)
    most = max(frame.count(b" left") for frame in frames)
    if not most:
        sys.exit("No bar was drawn, so the picture stays as it is.")
    running = [number for number, frame in enumerate(frames) if frame.count(b" left") == most]
    cut = running[len(running) // 2] + 1
    shots = []
    for part in (frames[:cut], frames[cut:]):
        stream.feed(b"".join(part))
        height = max(number for number, line in enumerate(screen.display, 1) if line.strip())
        shots.append([[screen.buffer[y][x] for x in range(COLUMNS)] for y in range(height)])
    return shots[0], shots[1]


def drawn(screens: Sequence[Screen]) -> str:
    width, top, parts = COLUMNS * CELL + 2 * MARGIN, 0, []
    for screen in screens:
        height = len(screen) * LINE + 2 * MARGIN
        parts.append(f'<rect y="{top}" width="{width:.0f}" height="{height}" rx="8" fill="#161b22"/>')
        for number, line in enumerate(screen, 1):
            parts += _shapes(line, top + MARGIN + number * LINE - 5)
        top += height + MARGIN
    size = f'width="{width:.0f}" height="{top - MARGIN}" viewBox="0 0 {width:.0f} {top - MARGIN}"'
    start = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="{FONTS}" font-size="14">'
    return "\n".join([start, *parts, "</svg>\n"])


def _shapes(line: Sequence[Char], y: int) -> Iterator[str]:
    """Each stretch is placed and sized by its cells, so that the columns hold in any font."""
    text, column = "".join(cell.data for cell in line), 0
    for (color, bold), cells in groupby(line, lambda cell: (cell.fg, cell.bold)):
        start, column = column, column + len(list(cells))
        fill = f'fill="#{color if re.fullmatch("[0-9a-f]{6}", color) else COLORS[color]}"'
        for words in re.finditer(r"\S+(?: \S+)*", text[start:column]):
            x, length = MARGIN + (start + words.start()) * CELL, len(words[0]) * CELL
            if set(words[0]) <= set("━╸╺"):
                yield f'<rect x="{x:.1f}" y="{y - 7}" width="{length:.1f}" height="4" {fill}/>'
            else:
                weight = ' font-weight="bold"' * bold
                yield f'<text x="{x:.1f}" y="{y}" textLength="{length:.1f}" {fill}{weight}>{escape(words[0])}</text>'


if __name__ == "__main__":
    PICTURE.write_text(drawn(replay(record())), encoding="utf-8")
