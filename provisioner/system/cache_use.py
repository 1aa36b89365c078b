"""Says who may use the cache, and keeps `clean` and the commands that fill the cache apart.

Each user holds a lock file of its own, which it takes while it holds the gate. `clean` holds the gate throughout.
"""

from __future__ import annotations

import contextlib
import gc
import os
import sys
import weakref
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from provisioner.errors import GpuenvError
from provisioner.system import files
from provisioner.system.folders import cache_folder, can_write, package_folder
from provisioner.system.log import Log, Progress

if TYPE_CHECKING:
    from filelock import BaseFileLock

MADE_BY_GPUENV = ".made-by-gpuenv"  # in the folders that conda and uv could have made too
_holders: weakref.WeakSet[Log] = weakref.WeakSet()


def hold(log: Log) -> None:
    """Keep `clean` out of the cache for as long as a command's log is in use. It refuses another account's cache."""
    from filelock import FileLock

    if log in _holders:
        return
    with _gate(log.say):
        _held_locks("use")
        for name, variable in (("pkgs", "CONDA_PKGS_DIRS"), ("uv", "UV_CACHE_DIR")):
            if not os.environ.get(variable):
                with contextlib.suppress(FileExistsError):
                    (cache_folder() / name).mkdir()
                    (cache_folder() / name / MADE_BY_GPUENV).touch()
        lock = FileLock(cache_folder() / "tmp" / f"use-{os.urandom(5).hex()}.lock", thread_local=False)
        lock.acquire()
    _holders.add(log)
    weakref.finalize(log, _let_go, lock)


@contextlib.contextmanager
def alone(progress: Progress) -> Iterator[None]:
    """Be the cache's only user for the block. It refuses if there is another, and any that comes later waits."""
    gc.collect()  # the logs of this program's earlier commands
    with _gate(progress, to_clean=True):
        if _held_locks("use") or _held_locks("step"):  # gpuenv 0.1.0 locks only its scratch folders
            message = f"Another gpuenv is using the cache in {cache_folder()}, so nothing was deleted."
            raise GpuenvError("busy", message, "Wait for it to end, then run the same command again.")
        yield


def _held_locks(kind: str) -> list[Path]:
    """The lock files of this kind that a program holds. The others were left by killed runs, and are deleted."""
    from filelock import FileLock

    held = []
    for file in (cache_folder() / "tmp").glob(f"{kind}-??????????.lock"):
        try:
            with FileLock(file, timeout=0):
                pass
        except OSError:  # filelock's Timeout is one
            held.append(file)
        else:
            files.discard(file, seconds=0)
    return held


@contextlib.contextmanager
def _gate(progress: Progress, to_clean: bool = False) -> Iterator[None]:
    from filelock import FileLock, Timeout

    if closed := _closed_folder(to_clean):
        raise _not_yours(closed)
    lock = FileLock(cache_folder() / "gpuenv-gate.lock")
    try:
        (cache_folder() / "tmp").mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire(timeout=1)
        except Timeout:
            progress("Waiting for another gpuenv that is cleaning the cache")
            lock.acquire()
    except PermissionError as error:
        if sys.platform != "win32" and os.path.exists(lock.lock_file):
            raise _not_yours(Path(lock.lock_file)) from error
        raise
    try:
        yield
    finally:
        lock.release()


def _let_go(lock: BaseFileLock) -> None:
    lock.release()
    files.discard(Path(lock.lock_file), seconds=0)


def _closed_folder(to_clean: bool) -> Path | None:
    """A folder in which a build must write, and which another account keeps closed to this one."""
    uv = Path(os.environ.get("UV_CACHE_DIR") or cache_folder() / "uv")
    needed = [] if to_clean else [package_folder(), package_folder() / ".gpuenv", uv]
    needed += uv.glob("*-v[0-9]*") if needed and os.access(uv, os.R_OK) else ()
    for folder in (cache_folder(), cache_folder() / "tmp", *needed):
        there = next(each for each in (folder, *folder.parents) if os.path.exists(each) or each == each.parent)
        if not can_write(there) and (sys.platform == "win32" or there.stat().st_uid != os.geteuid()):
            return there
    return None


def _not_yours(path: Path) -> GpuenvError:
    owner = "another account"
    if sys.platform != "win32":
        with contextlib.suppress(OSError, KeyError):
            owner = f"the account {path.owner()}"
    named = [name for name in ("CONDA_PKGS_DIRS", "UV_CACHE_DIR") if os.environ.get(name)]
    variable = next((name for name in named if path.is_relative_to(os.environ[name].partition(",")[0])), "GPUENV_CACHE")
    return GpuenvError(
        "cache-not-yours",
        f"This account can't use the cache, because {path} belongs to {owner}.\n"
        "Envs share the cache's files, so an account that could write there could change the other's envs.",
        f"Set {variable} to a folder of your own. To save space, have one account make an env for all, with --shared.",
    )
