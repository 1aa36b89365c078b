"""Point a host program at an env, and undo that."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from provisioner.activation.env_files import host_launcher
from provisioner.catalog.load import load_catalog
from provisioner.envs import prefixes
from provisioner.errors import GpuenvError, bad_input
from provisioner.hosts import Edit, Host, Options, host_named
from provisioner.hosts.edits import ledger, transaction
from provisioner.hosts.edits.ledger import Entry, Layer
from provisioner.hosts.edits.syntax import WHOLE
from provisioner.hosts.edits.transaction import Change
from provisioner.hosts.registrations import Outcome, backup_of, commit, current_entry, entries_of, load_entries, undo
from provisioner.model import LINUX, WINDOWS, Env, Finding, Fix, advice
from provisioner.operations import envs
from provisioner.quoting import shell_join
from provisioner.system.files import absolute

__all__ = ["Options", "Outcome", "register", "register_together", "unregister"]

_NO_OPTIONS = Options()


def register(env: Env, host_name: str, options: Options = _NO_OPTIONS) -> Outcome:
    """Change a host's settings so that it uses the env. `unregister` undoes it."""
    host = host_named(host_name)
    options = _checked_options(options, host_name, host)
    if host.needs_python and not env.stack.python:
        raise bad_input(
            "no-python",
            f"{host.title} needs Python, and the env {env.name} holds only CUDA's libraries.",
            "Make an env with one:  gpuenv create",
        )
    launcher = host_launcher(env)
    if not launcher.exists():
        raise GpuenvError(
            "env-missing", f"The env is damaged: {launcher} is missing.", "Make it again with gpuenv create."
        )
    wiring = host.wire(env, launcher, options)
    assert all(edit.syntax in (WHOLE, *host.syntaxes) for edit in wiring.edits), "an unlisted Syntax can't be undone"
    findings, changes, backups = list(wiring.findings), [], []
    if wiring.interpreter and host.needs_python:
        findings += _without_launcher(env, host)
    with transaction.locked():
        entries = load_entries()
        for edit in wiring.edits:
            with transaction.file_errors(edit.path):
                old = current_entry(entries, edit, host_name)
                others = tuple(layer for layer in old.layers if layer.prefix != env.prefix)
                new = ledger.with_layers(old, (*others, Layer(env.prefix, dict(edit.values))), edit.syntax)
            if new.written != old.written:
                findings += _replaced_env_findings(old, edit, env)
                changes.append(Change(edit.path, old.written, new.written))
                if old.written is not None and edit.syntax is not WHOLE:
                    backups.append(backup_of(edit.path, old.written))
                    new = replace(new, backup=new.backup or str(backups[-1].path))
            entries[transaction.real(edit.path)] = new
        commit(host, changes, backups, entries)
    files, saved = tuple(edit.path for edit in wiring.edits), tuple(backup.path for backup in backups)
    interpreter = wiring.interpreter or launcher
    return Outcome(env.prefix, files, bool(changes), tuple(findings), saved, wiring.steps, interpreter)


def register_together(some: Sequence[Env], host_name: str, options: Options = _NO_OPTIONS) -> tuple[Outcome, ...]:
    """Register envs that serve different nodes of KNIME. If one of them would be refused, none is registered."""
    from provisioner.hosts.knime.workspaces import share_no_nodes

    host = host_named(host_name)
    options = _checked_options(options, host_name, host)
    if some[1:]:
        if host_name != "knime" or not share_no_nodes(some):
            message = f"{host.title} can't be given {' and '.join(env.name for env in some)} at once."
            hint = "Register one at a time. Only envs for different nodes of KNIME go together."
            raise bad_input("conflicting-options", message, hint)
        if options.output and not options.output.is_dir():
            hint = "Give a folder. For one file with them all, use --profile-dir, and take its python.epf."
            raise bad_input("conflicting-options", "Each env gets a file to import of its own.", hint)
        for env in some:
            host.wire(env, host_launcher(env), options)
    done = [register(env, host_name, options) for env in some]
    made_for = {name for env in some for name in env.stack.profiles}
    if some[1:] and all(load_catalog().profiles[name].instead in (None, *made_for) for name in made_for):
        done = [replace(e, findings=tuple(f for f in e.findings if f.code != "knime-other-nodes")) for e in done]
    return tuple(done)


def _without_launcher(env: Env, host: Host) -> list[Finding]:
    """Warn of libraries that an adopted env lacks. A script may supply them, but the hook loads only its own."""
    stack, catalog = env.stack, load_catalog()
    build = catalog.build_of(stack)
    if not (env.adopted and stack.cuda and build) or not stack.tensorflow:  # PyTorch finds its own
        return []
    if not (absent := [each.file for each in catalog.libraries(build, stack.platform) if each not in stack.libraries]):
        return []
    message = (
        f"The env lacks some CUDA libraries, and {host.title} runs none of its activation scripts. "
        "Unless the system's search path has them, TensorFlow will use the CPU there."
    )
    fix = f"To find out:  {shell_join(stack.platform, 'gpuenv', 'doctor', env.prefix)}"
    return [Finding("cuda-libs-missing", "warning", message, tuple(absent), advice(fix))]


def unregister(prefix: str, host_name: str, options: Options = _NO_OPTIONS) -> Outcome:
    """Undo the env's registrations with this host: all of them, or those that the options name."""
    host = host_named(host_name)
    options = _checked_options(options, host_name, host)
    with transaction.locked():
        entries = load_entries()
        chosen = [each for each in entries_of(entries, prefix) if each.host == host_name and _is_named(each, options)]
        return undo(prefix, host, chosen, entries)


def left_behind() -> tuple[Finding, ...]:
    """Warn of each of this account's registrations whose env is gone, as when another account has removed it."""
    try:
        entries = load_entries().values()
    except (GpuenvError, OSError):  # `register` and `doctor` say what is wrong with the ledger
        return ()
    found = []
    for prefix, host in dict.fromkeys((layer.prefix, entry.host) for entry in entries for layer in entry.layers):
        with contextlib.suppress(GpuenvError, OSError):
            if prefixes.read(Path(prefix)) is None:
                message = f"{host_named(host).title}'s settings still name the env {Path(prefix).name}, which is gone."
                command = ("gpuenv", "unregister", prefix, host)
                undo = Fix("run", "To undo that", command, WINDOWS if os.name == "nt" else LINUX)
                found.append(Finding("still-registered", "warning", message, fixes=(undo,)))
    return tuple(found)


def prefix_of(text: str) -> str:
    """Find an env's folder as `envs.find` does, but also that of an env that is gone and still registered."""
    try:
        return envs.find(text, ready=False).prefix
    except GpuenvError:
        known = {layer.prefix for entry in load_entries().values() for layer in entry.layers}
        found = [each for each in known if Path(each).name == text or Path(each) == absolute(text)]
        if len(found) != 1:
            raise
        return found[0]


def _replaced_env_findings(old: Entry, edit: Edit, env: Env) -> list[Finding]:
    """Say which env this one replaces in a file.

    Two envs that each have a key of their own, as KNIME's Keras and TensorFlow 2 envs do, are both in use.
    """
    keys = edit.values.keys()
    rivals = [each for each in old.layers if keys <= each.values.keys() or keys >= each.values.keys()]
    last = rivals[-1] if rivals else None
    if not last or not keys or last.prefix == env.prefix:
        return []
    earlier = Path(last.prefix).name
    message = f"{env.name} takes the place of {earlier} in {edit.path}. Unregistering it brings {earlier} back."
    return [Finding("env-replaced", "info", message)]


def _is_named(entry: Entry, options: Options) -> bool:
    path = Path(entry.path)
    places = [value for value in vars(options).values() if isinstance(value, Path)]
    names = [Path(value).name.lower() for value in vars(options).values() if isinstance(value, str)]
    inside = any(
        path.is_relative_to(place) or transaction.real(path).is_relative_to(place.resolve()) for place in places
    )
    return (inside or not places) and (not names or bool({path.parent.name.lower(), path.stem.lower()} & set(names)))


def _checked_options(options: Options, host_name: str, host: Host) -> Options:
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
