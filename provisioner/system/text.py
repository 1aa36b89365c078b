"""Turns the bytes of a saved file into text, however Notepad, PowerShell or a terminal saved it."""

from __future__ import annotations

import codecs
import contextlib
import math

_USUAL = ["utf_8", "utf_16", "utf_32", "cp1252", "latin_1"]  # the last one reads any bytes, so no file is lost
_WITHOUT_MARK = ["utf_16_le", "utf_16_be"]  # these put a zero byte beside each plain letter


def decode(content: bytes) -> str:
    """Decode a file's bytes to text, with plain newlines and without a byte order mark."""
    content = content.removeprefix(codecs.BOM_UTF8)
    return content.decode(encoding_of(content)).replace("\r\n", "\n").replace("\r", "\n")


def encoding_of(content: bytes) -> str:
    """The name of an encoding that reads all of `content`, such as "utf_8".

    Valid UTF-8 is never left to a guess: charset-normalizer takes a short file with a Cyrillic name in it for cp1252.
    """
    has_zeros = b"\0" in content
    with contextlib.suppress(UnicodeDecodeError):
        if not has_zeros:
            content.decode("utf-8")
            return "utf_8"
    from charset_normalizer import from_bytes

    # A log's tables and progress bars look like a mess to it, so it judges only the start, and may rule nothing out.
    candidates = _USUAL + _WITHOUT_MARK if has_zeros else _USUAL
    return from_bytes(content, steps=1, chunk_size=256, threshold=math.inf, cp_isolation=candidates)[0].encoding
