"""The catalogue's NVIDIA libraries as a probe's request carries them. A probe can import nothing of gpuenv's."""

from __future__ import annotations

from typing import Any

from provisioner.catalog.load import load_libraries


def library_table(with_parts: bool = True) -> dict[str, dict[str, Any]]:
    """Map each library's lower-case name to the function that tells its version, and the files opened with it."""
    table: dict[str, dict[str, Any]] = {}
    for library in load_libraries().values():
        table[library.name.lower()] = {
            "parts": {major: list(parts) for major, parts in library.parts.items() if with_parts},
            "companions": dict(library.companions),
            **({"function": library.version.function, "gives": library.version.gives} if library.version else {}),
        }
        for parts in library.parts.values():
            table |= {part: {"function": check, "gives": "status"} for part, check in parts.items() if check}
    return table
