"""Finds hosts' settings that name an env or a kernel which no longer starts."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from pathlib import Path

from provisioner.decide.commands import repair_fix
from provisioner.diagnosis.verify.asked_packages import asked_names
from provisioner.envs import prefixes
from provisioner.errors import GpuenvError
from provisioner.hosts import Trial, host_named, registrations
from provisioner.hosts.edits.ledger import Entry
from provisioner.model import LINUX, WINDOWS, Env, Finding, Fix, advice
from provisioner.system import process
from provisioner.system.files import absolute

BROKEN = "registration-broken"
_SECONDS = 120


def findings(prefix: str | None, platform: str) -> list[Finding]:
    """Try what this account's registrations of one env start, or with None those of every env."""
    if prefix == "":
        return []
    try:
        entries = list(registrations.load_entries().values())
    except GpuenvError as error:
        return [_unreadable(error)]
    found: dict[str, Finding] = {}  # by message, since KNIME has several files
    outcomes: dict[Trial, tuple[str, ...]] = {}
    for entry in entries:
        asked = [layer.prefix for layer in entry.layers if prefix is None or _same(layer.prefix, prefix)]
        try:
            settings = registrations.settings_in_force(entry) if asked else {}
        except GpuenvError as error:
            found[error.message] = _unreadable(error)
            continue
        for each in (each for each in asked if each in settings):
            if finding := _judge(entry, each, settings[each], platform, outcomes):
                found.setdefault(finding.message, finding)
    return list(found.values())


def left_behind(text: str) -> Iterator[str]:
    """Say which hosts still name the env of this name or folder, which is gone, and how to undo that."""
    try:
        entries = registrations.load_entries().values()
    except GpuenvError:
        return
    for prefix, host in dict.fromkeys((layer.prefix, entry.host) for entry in entries for layer in entry.layers):
        if text == Path(prefix).name or (text.isprintable() and absolute(text) == Path(prefix)):
            command = ("gpuenv", "unregister", prefix, host)
            words = f"{host_named(host).title}'s settings still name it. To undo that"
            yield str(Fix("run", words, command, WINDOWS if os.name == "nt" else LINUX))


def _same(one: str, other: str) -> bool:
    return os.path.realpath(one) == os.path.realpath(other)


def _unreadable(error: GpuenvError) -> Finding:
    return Finding(BROKEN, "warning", f"A registration wasn't checked. {error.message}", fixes=advice(error.hint))


def _judge(
    entry: Entry, prefix: str, values: Mapping[str, str], platform: str, outcomes: dict[Trial, tuple[str, ...]]
) -> Finding | None:
    host, name, path = host_named(entry.host), Path(prefix).name, Path(entry.path)
    unregister = ("gpuenv", "unregister", prefix, entry.host)

    def broken(message: str, said: tuple[str, ...], mend: Fix, *only: str) -> Finding:
        undo = Fix("run", "Undo the registration", (*unregister, *only), platform, alternative=True)
        return Finding(BROKEN, "error", message, (f"named in {path}", *said), (mend, undo))

    try:
        env = prefixes.read(Path(prefix))
    except GpuenvError as error:
        return _unreadable(error)
    if env is None or not env.ready:
        state = "unfinished" if env else "no longer gpuenv's" if os.path.isdir(prefix) else "gone"
        mend = Fix("manual", f"Bring it back to {prefix}: connect its drive, or make it there again.")
        return broken(f"{host.title} is set to start the env {name}, which is {state}.", (), mend)
    try:
        trials = list(host.trials(env, values))
    except ValueError as error:
        mend = Fix("manual", "Correct that file, or delete it and register the env again.")
        return Finding(BROKEN, "error", f"{host.title} can't use {path}: {error}.", fixes=(mend,))
    for trial in trials:
        if trial not in outcomes:
            outcomes[trial] = _failure(trial)
        if not (said := outcomes[trial]):
            continue
        if trial.theirs:
            message = f"The kernel {path.parent.name}, which gets its libraries from {name}, no longer starts."
            mend = Fix("manual", "Install that kernel again, and then wrap it again.")
            return broken(message, said, mend, "--name", path.parent.name)
        if trial.package:
            message = f"{host.title} can't start the env {name}: {trial.package} doesn't import there."
            return broken(message, said, _package_fix(env, trial))
        return broken(f"{host.title} is set to start the env {name}, which no longer starts.", said, repair_fix(env))
    return None


def _package_fix(env: Env, trial: Trial) -> Fix:
    command: tuple[str, ...]
    if env.adopted:
        command = (trial.command[0], "-m", "pip", "install", trial.package)
    elif trial.package in asked_names(env):
        return repair_fix(env)
    else:
        command = ("gpuenv", "add", env.prefix, trial.package)
    return Fix("run", "Install it", command, env.stack.platform)


def _failure(trial: Trial) -> tuple[str, ...]:
    """What a trial said as it failed; empty if it passed. A host has no PYTHONPATH of this terminal's."""
    program = trial.command[0]
    if not os.path.exists(program):
        return (f"{program} is gone",)
    variables = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    variables["PYTHONDONTWRITEBYTECODE"] = "1"
    try:
        result = process.run(trial.command, env=variables, cwd=Path(program).parent, timeout=_SECONDS)
    except GpuenvError as error:
        return (error.message,)
    ending = "it gave no answer in time" if result.timed_out else f"exit status {result.status}"
    return () if result.ok else tuple(line[:300] for line in result.tail(2)) or (ending,)
