"""Point a host program at an env, and undo that."""

from __future__ import annotations

import hashlib
import os
from dataclasses import dataclass, replace
from pathlib import Path

from provisioner import catalog
from provisioner.decide.commands import typed
from provisioner.decide.knowledge import minor_of
from provisioner.errors import GpuenvError, bad_input
from provisioner.formats import ledger
from provisioner.formats.ledger import Entry, Layer
from provisioner.formats.settings import WHOLE, Syntax, values_in
from provisioner.hosts import Edit, Host, Options, host_named
from provisioner.model import Env, Finding
from provisioner.operations import envs
from provisioner.system import settings
from provisioner.system.settings import Change

_NO_OPTIONS = Options()


@dataclass(frozen=True)
class Outcome:
    prefix: str
    files: tuple[Path, ...]
    changed: bool
    findings: tuple[Finding, ...] = ()
    backups: tuple[Path, ...] = ()
    steps: tuple[str, ...] = ()
    interpreter: Path | None = None


def register(env: Env, host_name: str, options: Options = _NO_OPTIONS) -> Outcome:
    host = host_named(host_name)
    options = _checked(options, host_name, host)
    if host.needs_python and not env.stack.python:
        raise bad_input(
            "no-python",
            f"{host.title} needs Python, and the env {env.name} holds only CUDA's libraries.",
            "Make an env with TensorFlow:  gpuenv create",
        )
    launcher = envs.host_launcher(env)
    if not launcher.exists():
        raise GpuenvError(
            "env-missing", f"The env is damaged: {launcher} is missing.", "Make it again with gpuenv create."
        )
    wiring = host.wire(env, launcher, options)
    findings, changes, backups = list(wiring.findings), [], []
    if wiring.interpreter and host.needs_python:
        findings += _without_launcher(env, host)
    with settings.held():
        entries = _load()
        for edit in wiring.edits:
            with settings.explained(edit.path):
                old = _current(entries, edit, host_name)
                others = tuple(layer for layer in old.layers if layer.prefix != env.prefix)
                new = ledger.with_layers(old, (*others, Layer(env.prefix, dict(edit.values))), edit.syntax)
            if new.written != old.written:
                findings += _displaced(old, edit, env)
                changes.append(Change(edit.path, old.written, new.written))
                if old.written is not None and edit.syntax is not WHOLE:
                    backups.append(_backup(edit.path, old.written))
                    new = replace(new, backup=new.backup or str(backups[-1].path))
            entries[settings.real(edit.path)] = new
        _commit(host, changes, backups, entries)
    files, saved = tuple(edit.path for edit in wiring.edits), tuple(backup.path for backup in backups)
    interpreter = wiring.interpreter or launcher
    return Outcome(env.prefix, files, bool(changes), tuple(findings), saved, wiring.steps, interpreter)


def _without_launcher(env: Env, host: Host) -> list[Finding]:
    """The hook loads only the libraries that the env holds, and an adopted one may get them from a script."""
    stack, known = env.stack, catalog.load()
    release = known.releases.get(minor_of(stack.tensorflow or ""))
    if not (env.adopted and stack.cuda and release):
        return []
    if not (absent := [each.file for each in known.libraries(release, stack.platform) if each not in stack.libraries]):
        return []
    message = (
        f"The env lacks some CUDA libraries, and {host.title} runs none of its activation scripts. "
        "Unless the system's search path has them, TensorFlow will use the CPU there."
    )
    fix = f"To find out:  {typed(stack.platform, 'gpuenv', 'doctor', env.prefix)}"
    return [Finding("cuda-libs-missing", "warning", message, tuple(absent), fix)]


def unregister(prefix: str, host_name: str, options: Options = _NO_OPTIONS) -> Outcome:
    """Undo the env's registrations with this host: all of them, or those that the options name."""
    host = host_named(host_name)
    options = _checked(options, host_name, host)
    with settings.held():
        entries = _load()
        chosen = [each for each in _of(entries, prefix) if each.host == host_name and _is_named(each, options)]
        return _undo(prefix, host, chosen, entries)


def unregister_all(prefix: str) -> Outcome:
    """For an env that is going. What can't be undone becomes a warning, and `unregister` can try it again later."""
    done: list[Outcome] = []
    findings = []
    if settings.folder().exists():
        try:
            with settings.held():
                for entry in _of(_load(), prefix):
                    try:
                        done.append(_undo(prefix, host_named(entry.host), [entry], _load()))
                    except GpuenvError as error:
                        message = f"{entry.path} still names this env. {error.message}"
                        fix = f"When that is settled, run:  gpuenv unregister {Path(prefix).name} {entry.host}"
                        findings.append(Finding("still-registered", "warning", message, fix=fix))
        except GpuenvError as error:
            message = f"Hosts' settings may still name this env. {error.message}"
            findings.append(Finding("still-registered", "warning", message, fix=error.hint))
    findings += [finding for each in done for finding in each.findings]
    files = tuple(path for each in done if each.changed for path in each.files)
    return Outcome(prefix, files, bool(files), tuple(findings))


def hosts_of(prefix: str) -> set[str]:
    """The hosts that this account has registered the env with."""
    return {entry.host for entry in _of(_load(), prefix)}


def prefix_of(text: str) -> str:
    """Like `envs.find`, but it also knows an env that is gone and still registered."""
    try:
        return envs.find(text, ready=False).prefix
    except GpuenvError:
        known = {layer.prefix for entry in _load().values() for layer in entry.layers}
        found = [each for each in known if Path(each).name == text or Path(each) == envs.absolute(text)]
        if len(found) != 1:
            raise
        return found[0]


def _undo(prefix: str, host: Host, chosen: list[Entry], entries: dict[Path, Entry]) -> Outcome:
    changes, findings = [], []
    for entry in chosen:
        path = Path(entry.path)
        syntax = _syntax(host, entry)
        with settings.explained(path):
            old = ledger.caught_up(entry, settings.read(path), syntax)
            new = ledger.with_layers(old, tuple(layer for layer in old.layers if layer.prefix != prefix), syntax)
            theirs = ledger.in_force(entry.layers).keys() - ledger.in_force(old.layers).keys()
            theirs &= values_in(old.written, syntax).keys()
        if theirs:
            what = str(path) if syntax is WHOLE else f"{', '.join(sorted(theirs))} in {path}"
            findings.append(Finding("settings-kept", "warning", f"Kept {what}: it was changed after gpuenv wrote it."))
        if new.written != old.written:
            changes.append(Change(path, old.written, new.written))
        entries[settings.real(path)] = new
    _commit(host, changes, [], entries)
    for entry in chosen:
        settings.prune(entry.folders)
    return Outcome(prefix, tuple(Path(entry.path) for entry in chosen), bool(changes), tuple(findings))


def _current(entries: dict[Path, Entry], edit: Edit, host_name: str) -> Entry:
    """The file as it is now, if gpuenv may change it."""
    content = settings.read(edit.path)
    entry = entries.get(settings.real(edit.path))
    if entry and (entry.host, entry.syntax) == (host_name, edit.syntax.name):
        entry = ledger.caught_up(entry, content, edit.syntax)
    elif entry and content is not None:
        raise bad_input(
            "file-in-use",
            f"gpuenv wrote {edit.path} for another purpose.",
            f"Undo that first:  gpuenv unregister {Path(entry.layers[-1].prefix).name} {entry.host}",
        )
    else:
        made = {folder for each in entries.values() for folder in each.folders}
        folders = (str(each) for each in settings.real(edit.path).parents if not each.exists() or str(each) in made)
        entry = Entry(str(edit.path), host_name, edit.syntax.name, content, content, folders=tuple(folders))
    if edit.syntax is WHOLE and entry.base is not None and content != edit.values[""].encode():
        raise bad_input(
            "file-in-use",
            f"{edit.path} exists, and gpuenv didn't write what is in it.",
            "gpuenv never overwrites such a file. Move it away, or choose another name or place (see --help).",
        )
    return entry


def _displaced(old: Entry, edit: Edit, env: Env) -> list[Finding]:
    """Two envs that each have a key of their own, as KNIME's Keras and TensorFlow 2 envs do, are both in use."""
    keys = edit.values.keys()
    rivals = [each for each in old.layers if keys <= each.values.keys() or keys >= each.values.keys()]
    last = rivals[-1] if rivals else None
    if not last or not keys or last.prefix == env.prefix:
        return []
    earlier = Path(last.prefix).name
    message = f"{env.name} takes the place of {earlier} in {edit.path}. Unregistering it brings {earlier} back."
    return [Finding("env-replaced", "info", message)]


def _backup(path: Path, content: bytes) -> Change:
    """Named by its content, so that no backup replaces another."""
    name = f"{hashlib.sha256(content).hexdigest()[:12]}-{path.name.lstrip('.')}"
    copy = settings.folder() / "backups" / name
    return Change(copy, settings.read(copy), content)


def _commit(host: Host, changes: list[Change], backups: list[Change], entries: dict[Path, Entry]) -> None:
    if host.guard:
        for change in changes:
            host.guard(change.path)
    kept = ledger.dumps(entry for entry in entries.values() if entry.layers)
    settings.apply([*backups, *changes, Change(_ledger(), _ledger_content(), kept)])


def _ledger() -> Path:
    return settings.folder() / "ledger.json"


def _ledger_content() -> bytes | None:
    return settings.read(_ledger(), limit=1 << 30)


def _load() -> dict[Path, Entry]:
    content = _ledger_content()
    return {} if content is None else {settings.real(each.path): each for each in ledger.loads(content, str(_ledger()))}


def _of(entries: dict[Path, Entry], prefix: str) -> list[Entry]:
    return [entry for entry in entries.values() if any(layer.prefix == prefix for layer in entry.layers)]


def _syntax(host: Host, entry: Entry) -> Syntax:
    for syntax in (WHOLE, *host.syntaxes):
        if syntax.name == entry.syntax:
            return syntax
    raise bad_input("newer-format", f"{entry.path} was registered by a newer gpuenv.", "Upgrade gpuenv.")


def _is_named(entry: Entry, options: Options) -> bool:
    path = Path(entry.path)
    places = [value for value in vars(options).values() if isinstance(value, Path)]
    names = [Path(value).name.lower() for value in vars(options).values() if isinstance(value, str)]
    inside = any(path.is_relative_to(place) or settings.real(path).is_relative_to(place.resolve()) for place in places)
    return (inside or not places) and (not names or bool({path.parent.name.lower(), path.stem.lower()} & set(names)))


def _checked(options: Options, host_name: str, host: Host) -> Options:
    given = {field: value for field, value in vars(options).items() if value is not None}
    for field, value in given.items():
        if field not in host.options:
            takes = ", ".join(map(_flag, host.options)) or "no options"
            raise bad_input("usage", f"{_flag(field)} doesn't apply to {host_name}.", f"{host_name} takes {takes}.")
        if isinstance(value, Path):
            given[field] = Path(os.path.abspath(os.path.expanduser(value)))
    return Options(**given)


def _flag(field: str) -> str:
    return "--" + field.replace("_", "-")
