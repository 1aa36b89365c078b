"""What gpuenv has written in hosts' files, and how each file follows from that.

A file is the user's own content with one layer of keys for each env on top. The latest layer wins, and taking a
layer away uncovers what is under it.
"""

from __future__ import annotations

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace

from provisioner.errors import bad_input
from provisioner.hosts.edits.syntax import Syntax, values_in, with_values
from provisioner.system import documents

FORMAT = 1


@dataclass(frozen=True)
class Layer:
    """The keys that one env has set in a file."""

    prefix: str
    values: dict[str, str]


@dataclass(frozen=True)
class Entry:
    """One file of a host that gpuenv has changed: the user's own content, and the layers on top of it."""

    path: str  # as the host knows it, which may be a link
    host: str
    syntax: str
    base: bytes | None  # the file without gpuenv's keys; None if there would be no file
    written: bytes | None  # the file as gpuenv last saw it
    layers: tuple[Layer, ...] = ()
    folders: tuple[str, ...] = ()  # made by gpuenv to hold it, innermost first
    backup: str | None = None


@dataclass
class _EntryJson:
    """An Entry as it is stored, with its contents as text."""

    path: str
    host: str
    syntax: str
    base: str | None
    written: str | None
    layers: tuple[Layer, ...]
    folders: tuple[str, ...]
    backup: str | None

    def entry(self) -> Entry:
        base, written = as_bytes(self.base), as_bytes(self.written)
        return Entry(self.path, self.host, self.syntax, base, written, self.layers, self.folders, self.backup)


@dataclass
class _LedgerJson:
    files: tuple[_EntryJson, ...]


def in_force(layers: Iterable[Layer]) -> dict[str, str]:
    """The values that these layers give together. A later layer wins."""
    return {key: value for layer in layers for key, value in layer.values.items()}


def with_outside_changes(entry: Entry, content: bytes | None, syntax: Syntax) -> Entry:
    """Take in what others have done to the file. A key that they have changed is theirs from then on."""
    if content == entry.written:
        return entry
    now, before = values_in(content, syntax), values_in(entry.base, syntax)
    ours = [key for key, value in in_force(entry.layers).items() if now.get(key) == value]
    base = content and with_values(content, syntax, {key: before.get(key) for key in ours})
    if entry.base is None and base is not None and base.strip() == syntax.blank.encode(syntax.encoding).strip():
        base = None
    layers = (Layer(each.prefix, {k: v for k, v in each.values.items() if k in ours}) for each in entry.layers)
    return replace(entry, base=base, written=content, layers=tuple(layers))


def with_layers(entry: Entry, layers: tuple[Layer, ...], syntax: Syntax) -> Entry:
    """Give the entry these layers. The result's `written` is what the file should then hold."""
    old, new = in_force(entry.layers), in_force(layers)
    if new == old:
        return replace(entry, layers=layers)
    if not new:
        return replace(entry, layers=layers, written=entry.base)
    if entry.written == with_values(entry.base, syntax, old):
        return replace(entry, layers=layers, written=with_values(entry.base, syntax, new))
    uncovered = {key: values_in(entry.base, syntax).get(key) for key in old}
    return replace(entry, layers=layers, written=with_values(entry.written, syntax, {**uncovered, **new}))


def dumps(entries: Iterable[Entry]) -> bytes:
    files = [{**asdict(each), "base": as_text(each.base), "written": as_text(each.written)} for each in entries]
    return json.dumps({"format": FORMAT, "files": files}, indent=1).encode()


def loads(content: bytes, path: str) -> list[Entry]:
    try:
        data = json.loads(content)
        documents.check_format(documents.format_of(data), FORMAT, path)
        return [each.entry() for each in documents.parse(_LedgerJson, data).files]
    except (ValueError, RecursionError) as error:
        raise bad_input(
            "damaged-ledger",
            f"gpuenv's list of registrations, {path}, is damaged ({error}).",
            "Move it away and register again. The folder beside it holds backups of the hosts' files.",
        ) from None


def as_text(content: bytes | None) -> str | None:
    """Turn any bytes into text that JSON can carry."""
    return None if content is None else content.decode("latin-1")


def as_bytes(text: str | None) -> bytes | None:
    return None if text is None else text.encode("latin-1")
