"""Java's .properties format, which Eclipse uses for .prefs and .epf files.

Everything written is ASCII, so it reads the same as ISO 8859-1 and as UTF-8.
"""

from __future__ import annotations

from collections.abc import Mapping

ENCODING = "iso-8859-1"  # it maps every byte, so other lines survive whatever they were saved as


def parse(text: str) -> dict[str, str]:
    """Read the keys and values. It raises ValueError where Java does: on a \\u without four hex digits."""
    import javaproperties

    try:
        return javaproperties.loads(text)
    except javaproperties.InvalidUEscapeError as error:
        raise ValueError(f"it has a \\u without four hex digits, in {error.escape}") from None


def merge(text: str, values: Mapping[str, str | None]) -> str:
    """Set these keys, and remove those given as None. Every other line stays as it is, byte for byte.

    javaproperties' own PropertiesFile would end the changed lines of a CRLF file with LF.
    """
    import javaproperties

    newline = "\r\n" if "\r\n" in text else "\n"
    now = parse(text)
    changed = {key: value for key, value in values.items() if now.get(key) != value}
    pending = {
        key: javaproperties.join_key_value(key, value) + newline for key, value in changed.items() if value is not None
    }
    merged = "".join(
        pending.pop(line.key, "") if isinstance(line, javaproperties.KeyValue) and line.key in changed else line.source
        for line in javaproperties.parse(text)
    )
    if pending and merged:
        if not merged.endswith(("\r", "\n")):
            merged += newline
        if merged.rstrip("\r\n").endswith("\\") and not merged.endswith(newline * 2):
            merged += "\r\n" if merged.endswith("\r") else newline  # or the last line would run on into ours
    return merged + "".join(pending.values())
