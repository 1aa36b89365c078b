"""Keeps the list of registrations, and writes and undoes their changes to hosts' files."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass
from pathlib import Path

from provisioner.errors import GpuenvError, bad_input
from provisioner.hosts import Edit, Host, host_named
from provisioner.hosts.edits import ledger, transaction
from provisioner.hosts.edits.ledger import Entry
from provisioner.hosts.edits.syntax import WHOLE, Syntax, values_in
from provisioner.hosts.edits.transaction import Change
from provisioner.model import Finding, advice


@dataclass(frozen=True)
class Outcome:
    """What `register` or `unregister` did, and the steps that are left for the user."""

    prefix: str
    files: tuple[Path, ...]
    changed: bool
    findings: tuple[Finding, ...] = ()
    backups: tuple[Path, ...] = ()
    steps: tuple[str, ...] = ()
    interpreter: Path | None = None


def unregister_all(prefix: str) -> Outcome:
    """Undo every registration of an env that is being removed.

    What can't be undone becomes a warning, and `unregister` can try it again later.
    """
    done: list[Outcome] = []
    findings = []
    if transaction.folder().exists():
        try:
            with transaction.locked():
                for entry in entries_of(load_entries(), prefix):
                    try:
                        done.append(undo(prefix, host_named(entry.host), [entry], load_entries()))
                    except GpuenvError as error:
                        message = f"{entry.path} still names this env. {error.message}"
                        fix = f"When that is settled, run:  gpuenv unregister {Path(prefix).name} {entry.host}"
                        findings.append(Finding("still-registered", "warning", message, fixes=advice(fix)))
        except GpuenvError as error:
            message = f"Hosts' settings may still name this env. {error.message}"
            findings.append(Finding("still-registered", "warning", message, fixes=advice(error.hint)))
    findings += [finding for each in done for finding in each.findings]
    files = tuple(path for each in done if each.changed for path in each.files)
    return Outcome(prefix, files, bool(files), tuple(findings))


def hosts_of(prefix: str) -> set[str]:
    """The hosts that this account has registered the env with."""
    return {entry.host for entry in entries_of(load_entries(), prefix)}


def settings_in_force(entry: Entry) -> dict[str, dict[str, str]]:
    """The keys of a file that still lead to each env, by its prefix. Those that others have changed are left out.

    A file that is wholly gpuenv's counts as it now is, since the host reads that.
    """
    path, syntax = Path(entry.path), _syntax(host_named(entry.host), entry)
    with transaction.file_errors(path):
        content = transaction.read(path)
        if syntax is WHOLE:
            return {layer.prefix: dict(values_in(content, syntax)) for layer in entry.layers[-1:] if content}
        layers = ledger.with_outside_changes(entry, content, syntax).layers
    found: dict[str, dict[str, str]] = {}
    for key, (prefix, value) in {k: (layer.prefix, v) for layer in layers for k, v in layer.values.items()}.items():
        found.setdefault(prefix, {})[key] = value
    return found


def undo(prefix: str, host: Host, chosen: list[Entry], entries: dict[Path, Entry]) -> Outcome:
    """Take the env's settings out of the `chosen` files, and save `entries`. Call it inside `transaction.locked`."""
    changes, findings = [], []
    for entry in chosen:
        path = Path(entry.path)
        syntax = _syntax(host, entry)
        with transaction.file_errors(path):
            old = ledger.with_outside_changes(entry, transaction.read(path), syntax)
            new = ledger.with_layers(old, tuple(layer for layer in old.layers if layer.prefix != prefix), syntax)
            theirs = ledger.in_force(entry.layers).keys() - ledger.in_force(old.layers).keys()
            theirs &= values_in(old.written, syntax).keys()
        if theirs:
            what = str(path) if syntax is WHOLE else f"{', '.join(sorted(theirs))} in {path}"
            findings.append(Finding("settings-kept", "warning", f"Kept {what}: it was changed after gpuenv wrote it."))
        if new.written != old.written:
            changes.append(Change(path, old.written, new.written))
        entries[transaction.real(path)] = new
    commit(host, changes, [], entries)
    for entry in chosen:
        transaction.prune(entry.folders)
    return Outcome(prefix, tuple(Path(entry.path) for entry in chosen), bool(changes), tuple(findings))


def current_entry(entries: dict[Path, Entry], edit: Edit, host_name: str) -> Entry:
    """The ledger's entry for the edit's file as it is now. It raises an error if gpuenv may not change the file."""
    content = transaction.read(edit.path)
    entry = entries.get(transaction.real(edit.path))
    if entry and (entry.host, entry.syntax) == (host_name, edit.syntax.name):
        entry = ledger.with_outside_changes(entry, content, edit.syntax)
    elif entry and content is not None:
        raise bad_input(
            "file-in-use",
            f"gpuenv wrote {edit.path} for another purpose.",
            f"Undo that first:  gpuenv unregister {Path(entry.layers[-1].prefix).name} {entry.host}",
        )
    else:
        made = {folder for each in entries.values() for folder in each.folders}
        folders = (str(each) for each in transaction.real(edit.path).parents if not each.exists() or str(each) in made)
        entry = Entry(str(edit.path), host_name, edit.syntax.name, content, content, folders=tuple(folders))
    if edit.syntax is WHOLE and entry.base is not None and content != edit.values[""].encode():
        raise bad_input(
            "file-in-use",
            f"{edit.path} exists, and gpuenv didn't write what is in it.",
            "gpuenv never overwrites such a file. Move it away, or choose another name or place (see --help).",
        )
    return entry


def backup_of(path: Path, content: bytes) -> Change:
    """Make the change that saves a copy of a file. It is named by its content, so that no backup replaces another."""
    name = f"{hashlib.sha256(content).hexdigest()[:12]}-{path.name.lstrip('.')}"
    copy = transaction.folder() / "backups" / name
    return Change(copy, transaction.read(copy), content)


def commit(host: Host, changes: list[Change], backups: list[Change], entries: dict[Path, Entry]) -> None:
    """Write the backups, the changes and the ledger in one transaction, unless the host's guard objects."""
    if host.guard:
        for change in changes:
            host.guard(change.path)
    kept = ledger.dumps(entry for entry in entries.values() if entry.layers)
    transaction.apply([*backups, *changes, Change(_ledger(), _ledger_content(), kept)])


def _ledger() -> Path:
    return transaction.folder() / "ledger.json"


def _ledger_content() -> bytes | None:
    return transaction.read(_ledger(), limit=1 << 30)


def load_entries() -> dict[Path, Entry]:
    """Read the ledger's entries, by the real path of each one's file."""
    content = _ledger_content()
    return (
        {} if content is None else {transaction.real(each.path): each for each in ledger.loads(content, str(_ledger()))}
    )


def entries_of(entries: dict[Path, Entry], prefix: str) -> list[Entry]:
    """The entries of the files that hold settings for the env at `prefix`."""
    return [entry for entry in entries.values() if any(layer.prefix == prefix for layer in entry.layers)]


def _syntax(host: Host, entry: Entry) -> Syntax:
    for syntax in (WHOLE, *host.syntaxes):
        if syntax.name == entry.syntax:
            return syntax
    raise bad_input("newer-format", f"{entry.path} was registered by a newer gpuenv.", "Upgrade gpuenv.")
