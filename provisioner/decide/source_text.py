"""Writes a package from a folder, a file or a repository as text."""

from provisioner.model import Source


def source_text(source: Source) -> str:
    """Write a source as it can be typed."""
    extras = f"[{','.join(source.extras)}]" if source.extras else ""
    return f"{source.name}{extras} @ {source.address}" if source.name else source.address + extras
