"""Writes a command's words as one line that the user can paste."""

from __future__ import annotations

import re
import shlex


def shell_join(platform: str, *words: str) -> str:
    """Quote the words for the shells of `platform`."""
    if not platform.startswith("win"):
        return shlex.join(words)
    line = " ".join(word if re.fullmatch(r"[\w.:\\/=-]+", word) else f'"{word}"' for word in words)
    # PowerShell takes a line that starts with a quote for a text. Both it and cmd accept the quote after the drive.
    return re.sub(r'^"([A-Za-z]:)', r'\1"', line) if len(words) > 1 else line
