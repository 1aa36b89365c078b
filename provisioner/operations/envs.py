"""Find, list and remove envs."""

from __future__ import annotations

import contextlib
import os
from dataclasses import dataclass, replace
from pathlib import Path

from provisioner.activation import env_files
from provisioner.decide.commands import repair_fix
from provisioner.envs import kept_folders, prefixes, registry
from provisioner.errors import Exit, GpuenvError, bad_input
from provisioner.model import Env, Finding
from provisioner.system.files import absolute
from provisioner.system.log import Progress, silent

__all__ = ["Removed", "find", "list_envs", "remove"]


@dataclass(frozen=True)
class Removed:
    prefix: str
    kept: tuple[Path, ...]  # the user's own files, which are still there
    unregistered: tuple[Path, ...] = ()  # hosts' files that no longer name it
    findings: tuple[Finding, ...] = ()
    kept_bytes: int = 0  # without what links and mounts lead to


def list_envs() -> tuple[Env, ...]:
    """List the envs that gpuenv looks after. One that isn't `ready` is being built, was stopped, or was moved."""
    found = {}
    for prefix in registry.prefixes():
        with contextlib.suppress(GpuenvError, OSError):
            if env := _read(absolute(prefix)):
                found[env.prefix] = env
    return tuple(found.values())


def find(text: str, *, ready: bool = True) -> Env:
    """Find the env with this name or folder. Unless `ready` is false, it must be finished."""
    named = [env for env in list_envs() if os.path.normcase(env.name) == os.path.normcase(text)]
    if len(named) > 1:
        places = ", ".join(env.prefix for env in named)
        raise bad_input("ambiguous-env", f"Several envs are called {text}: {places}.", "Give the one's full path.")
    env = named[0] if named else _read(absolute(text).resolve()) if text and "\0" not in text else None
    if env is None:
        for prefix in registry.prefixes():
            if prefix.name == text:
                _read(absolute(prefix))  # which says why its record can't be read
        if kept := kept_folders.kept_folder_called(text):
            message = f"The env {kept.name} was removed. Its folder holds only your own files: {kept}"
            hint = "Delete that folder if you don't need them. A new env of that name takes them in."
            raise bad_input("no-such-env", message, hint)
        if text and os.path.isdir(text):
            raise bad_input(
                "not-an-env",
                f"{text} is not an env that gpuenv made.",
                "`gpuenv list` shows those; `gpuenv adopt` takes on another.",
            )
        known = ", ".join(each.name for each in list_envs())
        hint = f"These exist: {known}." if known else "There are none yet. Make one:  gpuenv create"
        raise bad_input("no-such-env", f"There is no env {text!r}.", hint)
    if ready and not env.ready and (earlier := prefixes.built_elsewhere(Path(env.prefix))):
        message = f"The env in {env.prefix} was moved or copied from {earlier}, which its files still name."
        raise GpuenvError("env-moved", message, str(repair_fix(env)), Exit.FAULT)
    if ready and not env.ready:
        raise GpuenvError(
            "env-incomplete",
            f"The env {env.name} isn't finished: it is being built, its build was stopped, or it was emptied.",
            "Wait for `gpuenv create`, or run it again.",
        )
    return env


def users_files(env: Env) -> tuple[list[Path], int]:
    """List what neither gpuenv nor a package put in the env's folder, and return its size in bytes too."""
    return prefixes.users_files(Path(env.prefix))


def remove(env: Env, progress: Progress = silent, everything: bool = False) -> Removed:
    """Delete what gpuenv and packages installed. With `everything`, the user's files go too, but no mounted folder."""
    from provisioner.hosts.registrations import unregister_all

    prefix = Path(env.prefix)
    if env.adopted and everything:
        message = f"gpuenv didn't make {env.name}, so it deletes none of its files."
        raise bad_input("conflicting-options", message, "Leave out --all to take away the launchers and the hook.")
    if env.adopted:  # only what `adopt` added goes
        undone = unregister_all(env.prefix)
        env_files.uninstall(env)
        prefixes.erase_record(prefix)
        registry.forget(prefix)
        return Removed(env.prefix, (prefix,), undone.files, undone.findings)
    with prefixes.locked_prefix(prefix, progress):
        current = prefixes.read(prefix)
        with contextlib.ExitStack() as record:
            ours = current is not None and not current.adopted
            kept, size = record.enter_context(prefixes.deleting(prefix, everything)) if ours else ([], 0)
            undone = unregister_all(env.prefix)  # while the record is there, a second `remove` can finish this
        registry.forget(prefix)
        kept_folders.note_removal(prefix)
    message = "Other accounts keep any settings that name this env. `gpuenv list` shows each of them how to undo those."
    others = (Finding("registered-by-others", "info", message),) if env.shared else ()
    return Removed(env.prefix, tuple(kept), undone.files, (*undone.findings, *others), size)


def _read(prefix: Path) -> Env | None:
    prefixes.recover_if_interrupted(prefix)
    env = prefixes.read(prefix)
    return replace(env, ready=False) if env and _is_unusable(env) else env


def _is_unusable(env: Env) -> bool:
    return prefixes.is_emptied(env) or (not env.adopted and prefixes.built_elsewhere(Path(env.prefix)) is not None)
