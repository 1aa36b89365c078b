"""Makes, replaces and deletes prefixes so that an interruption at any point loses nothing.

A conda env can't be moved once built, so a rebuild sets the old one aside and builds in place. The record goes in
first, marked not ready, and is marked ready last, after any check. From that, `recover` can always tell what to
keep. A removal also marks the record first, and takes it last. A change in place keeps a journal beside the env, and
is undone for as long as that exists.
"""

from __future__ import annotations

import contextlib
import errno
import itertools
import os
import re
import shlex
import shutil
import sys
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from provisioner.activation import cuda_copy
from provisioner.envs import journal, kept_folders, ownership, permissions, record, user_files
from provisioner.errors import GpuenvError, bad_input
from provisioner.model import HOME_FOLDER, Env
from provisioner.packages import inventory
from provisioner.system import child_lifetime, files, process
from provisioner.system.folders import settings_folder
from provisioner.system.log import Progress, silent

_RECORD = f"{HOME_FOLDER}/record.json"
_GOING = f"{HOME_FOLDER}/removed.json"  # the record of an env on its way out: renaming works on a full disk too
_RECOVER = (
    "import sys; sys.stdin.read(); from provisioner.envs import prefixes; "
    "prefixes.recover_if_interrupted(sys.argv[1], killed=True)"
)
_GRACE = 0.5  # seconds, for the children of a killed gpuenv to end
_IN_USE_HINT = "Close the programs that use this env (KNIME, Jupyter, terminals), then run the same command again."


@dataclass
class DisplacedFiles:
    """What became of the user's files that couldn't keep their places in a rebuild."""

    renamed: list[Path] = field(default_factory=list)  # a package of the new env has a file of that name
    leftovers: Path | None = None  # a folder beside the env, with what could be neither moved nor deleted


def read(prefix: Path) -> Env | None:
    """The env at `prefix`; None if gpuenv didn't make it."""
    for name in (_RECORD, _GOING):
        with contextlib.suppress(FileNotFoundError, NotADirectoryError):
            env = record.loads((prefix / name).read_bytes(), str(prefix))
            return env if name == _RECORD else replace(env, ready=False)
    return None


def is_emptied(env: Env) -> bool:
    """Whether the env's Python was uninstalled, as by `conda remove --all`, which leaves gpuenv's record."""
    prefix = Path(env.prefix)
    there = (prefix / "bin/python").exists() or (prefix / "python.exe").exists()
    return bool(env.stack.python) and not (env.adopted or there or "python" in inventory.conda_versions(prefix))


def built_elsewhere(prefix: Path) -> str | None:
    """The folder that the env was built in, if it isn't this one. gpuenv starts conda's history with it."""
    with contextlib.suppress(OSError):
        history = (prefix / "conda-meta/history").read_text("utf-8", "surrogateescape")
        if began := re.search(r"^# cmd: .*? create --prefix (.*)$", history, re.MULTILINE):
            return None if os.path.exists(began[1]) and prefix.samefile(began[1]) else began[1]
    return None


def write(env: Env) -> None:
    """Write the env's record."""
    files.write(Path(env.prefix, _RECORD), record.dumps(env))


def erase_record(prefix: Path) -> None:
    files.delete_file(prefix / _RECORD)
    with contextlib.suppress(OSError):  # the user may have put something there
        files.delete_folder(prefix / HOME_FOLDER)


def check_free(prefix: Path) -> None:
    """Refuse a place that holds anything but a gpuenv env, or the files that `remove` kept of one."""
    hint = "gpuenv never overwrites what it didn't make. Choose another --name or --prefix."
    if prefix.is_symlink():
        raise bad_input("prefix-in-use", f"{prefix} is a link to {os.readlink(prefix)}.", "Give the real folder.")
    if settings_folder().resolve().is_relative_to(prefix.resolve()):
        raise bad_input("prefix-in-use", f"{prefix} is or holds your home folder.", "Choose a new folder inside it.")
    if prefix.exists() and not prefix.is_dir():
        raise bad_input("prefix-in-use", f"{prefix} is a file.", hint)
    if os.path.ismount(prefix):
        raise bad_input("prefix-in-use", f"{prefix} is the top of a disk.", "Choose a new folder inside it.")
    if (env := read(prefix)) and env.adopted:
        raise bad_input("prefix-in-use", f"{prefix} is an env that gpuenv adopted, but didn't make.", hint)
    # The record is read last, since another gpuenv may have just begun.
    if prefix.exists() and any(prefix.iterdir()) and not kept_folders.is_kept(prefix) and read(prefix) is None:
        what = (
            "a conda env that gpuenv didn't make" if (prefix / "conda-meta").is_dir() else "a folder with files in it"
        )
        raise bad_input("prefix-in-use", f"{prefix} is {what}.", hint)


@contextlib.contextmanager
def locked_prefix(prefix: Path, progress: Progress = silent, wait: bool = True) -> Iterator[None]:
    """Lock `prefix` against other gpuenvs for the block, and first mend what an interrupted one left."""
    from filelock import FileLock, Timeout

    path = _beside(prefix, "lock")
    lock = FileLock(path)
    try:
        prefix.parent.mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire(timeout=0)
        except Timeout:
            if not wait:
                raise GpuenvError("busy", f"Another gpuenv is working on {prefix}.", "Wait for it to end.") from None
            progress(f"Waiting for another gpuenv that is working on {prefix}")
            lock.acquire()
            time.sleep(_GRACE if interrupted(prefix) else 0)
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise
        raise _not_writable(prefix.parent, error.strerror) from error
    try:
        recover(prefix)
        yield
    finally:
        files.discard(path, seconds=0)  # on Windows this lock holds it, and deletes it on release
        lock.release()


def wait_for_others(prefix: Path, progress: Progress) -> None:
    """Wait until no other gpuenv is at work on `prefix`."""
    if _beside(prefix, "lock").exists():
        with contextlib.suppress(GpuenvError), locked_prefix(prefix, progress):
            pass


def interrupted(prefix: Path) -> bool:
    """Whether a build, a change or a removal has left its working folders beside `prefix`."""
    return any(_beside(prefix, kind).exists() for kind in ("old", "new", "failed", "incoming", "change", "trash"))


def recover_if_interrupted(prefix: str | Path, killed: bool = False) -> None:
    """Bring back the env as it was before a killed rebuild or change, unless another gpuenv is at work there."""
    time.sleep(_GRACE if killed else 0)
    if interrupted(Path(prefix)):
        with contextlib.suppress(GpuenvError, OSError), locked_prefix(Path(prefix), wait=False):
            pass


def check_writable(prefix: Path) -> None:
    if prefix.exists() and not os.access(prefix, os.W_OK):
        raise _not_writable(prefix, "it is read-only")


def check_removable(prefix: Path) -> None:
    """Refuse, while the env is still whole, to start on one whose installed files can't all be deleted."""
    check_writable(prefix)
    if prefix.exists() and (blocked := user_files.undeletable(prefix)):
        more = f" and {len(blocked) - 1} more folders" if len(blocked) > 1 else ""
        raise GpuenvError(
            "not-writable",
            f"Another account owns {blocked[0]}{more}, as after `sudo pip install`. Nothing was changed.",
            f'Take the env back, then run this again:  sudo chown -R "$USER" {shlex.quote(str(prefix))}',
        )


def recover(prefix: Path) -> DisplacedFiles:
    """Finish a replacement that got as far as a ready env, and undo any other, and any unfinished change in place."""
    _undo_change(prefix)
    old, failed = _beside(prefix, "old"), _beside(prefix, "failed")
    outcome = DisplacedFiles()
    files.delete_tree(_beside(prefix, "new"))
    if _beside(prefix, "incoming").exists():
        _move_in(prefix)
    if old.exists():
        current = read(prefix)
        # With no record, the folder was made again by a program that saved a file there.
        if prefix.exists() and not (current.ready if current else (prefix / "conda-meta").exists()):
            _move(prefix, failed)
        if not prefix.exists():
            files.rename(old, prefix)
        elif current:
            outcome = _discard(old, prefix)
    if failed.exists() and prefix.exists():
        outcome = _discard(failed, prefix)
    files.discard(_beside(prefix, "trash"))
    return outcome


@contextlib.contextmanager
def building(env: Env, expected: Iterable[str] = ()) -> Iterator[DisplacedFiles]:
    """Give the block an empty conda env at env.prefix.

    It is marked ready if the block ends well; if not, all is as before.
    `expected` are the files that the conda packages will install. The outcome is filled in as the block ends.
    """
    prefix, outcome = Path(env.prefix), DisplacedFiles()
    check_free(prefix)
    old, new = _beside(prefix, "old"), _beside(prefix, "new")
    existed, earlier = prefix.exists(), bool(read(prefix)) or kept_folders.is_kept(prefix)
    with contextlib.ExitStack() as guard:
        try:
            new.mkdir()
            if earlier:
                _copy_rights(prefix, new)
            write(replace(env, prefix=str(new), ready=False))
            if earlier:
                guard.enter_context(child_lifetime.survivor(*process.own_python("-c", _RECOVER, prefix)))
                _move(prefix, old)
            if prefix.exists():  # an empty folder keeps its owner and permissions
                files.rename(new / HOME_FOLDER, prefix / HOME_FOLDER)
            else:
                files.rename(new, prefix)
            ownership.expect(prefix, expected)
            files.write(prefix / "conda-meta/history", "")
            yield outcome
            ownership.stop_expecting(prefix)
            write(replace(env, ready=True))
        except BaseException:
            if not earlier and (current := read(prefix)) and not current.ready:
                cuda_copy.delete(prefix)
                user_files.delete_installed(prefix, sparing=(_RECORD,))
                # Where something else is left, so is the record: without it the next run would refuse the folder.
                if _holds_only_the_record(prefix):
                    _throw_away(prefix / HOME_FOLDER if existed else prefix, prefix)
            raise
        finally:
            finished = recover(prefix)
            outcome.renamed, outcome.leftovers = finished.renamed, finished.leftovers


@contextlib.contextmanager
def changing(old: Env, new: Env) -> Iterator[journal.Journal]:
    """Give the block a journal, through which it changes the env's files in place. The caller holds the prefix's lock.

    The env isn't ready meanwhile. If the block ends well its record becomes `new`; if not, all is as before.
    """
    prefix = Path(old.prefix)
    with child_lifetime.survivor(*process.own_python("-c", _RECOVER, prefix)):
        try:
            _beside(prefix, "change").mkdir()
            steps = journal.Journal(prefix, _beside(prefix, "change"))
            steps.back_up([_RECORD])
            write(replace(old, ready=False))
            yield steps
            write(new)
            permissions.share(new)
            _throw_away(_beside(prefix, "change"), prefix)
        finally:
            recover(prefix)


def _undo_change(prefix: Path) -> None:
    if _beside(prefix, "change").exists():
        try:
            if (prefix / _RECORD).exists():  # or else the user has deleted the env since
                journal.undo(prefix, _beside(prefix, "change"), last=_RECORD)
        except OSError as error:
            message = f"Can't undo an unfinished change to {prefix}: {error.filename}: {error.strerror}."
            raise GpuenvError("env-in-use", message, _IN_USE_HINT) from error
        _throw_away(_beside(prefix, "change"), prefix)


def _throw_away(folder: Path, prefix: Path) -> None:
    """Take a folder away in one step, for `recover` to delete. Windows may not let all of it be deleted at once."""
    trash = _beside(prefix, "trash")
    _move(folder, trash / os.urandom(4).hex() if trash.exists() else trash)


def bring_user_files(prefix: Path) -> None:
    """Move in those of the user's files whose places are free.

    Call it during `building`, once the packages are installed.
    """
    ownership.stop_expecting(prefix)
    if _beside(prefix, "old").exists():
        user_files.carry(_beside(prefix, "old"), prefix, rename=False)


@contextlib.contextmanager
def deleting(prefix: Path, everything: bool = False) -> Iterator[tuple[list[Path], int]]:
    """Delete what was installed in a gpuenv env, and its record after the block. Gives `users_files`, which stay.

    With `everything`, only those stay that are mounted or can't be deleted.
    """
    check_removable(prefix)
    try:
        _move(prefix, _beside(prefix, "old"))  # Windows refuses this for an env in use, while it is still whole
    finally:
        recover(prefix)
    with contextlib.suppress(FileNotFoundError):
        files.move_over(prefix / _RECORD, prefix / _GOING)
    cuda_copy.delete(prefix)
    if everything:
        user_files.delete_users(prefix)
    kept = users_files(prefix)
    if stuck := user_files.delete_installed(prefix, sparing=(_GOING,)):
        message = f"Can't delete {prefix / stuck[0]}" + (f" and {len(stuck) - 1} more files." if stuck[1:] else ".")
        raise GpuenvError("env-in-use", message, _IN_USE_HINT)
    yield kept
    if _holds_only_the_record(prefix):
        _throw_away(prefix, prefix)
    elif len(os.listdir(prefix / HOME_FOLDER)) == 1:
        _throw_away(prefix / HOME_FOLDER, prefix)
    else:
        files.delete_file(prefix / _GOING)
    recover(prefix)


def users_files(prefix: Path) -> tuple[list[Path], int]:
    """The entries of an env that are the user's, and their size in bytes."""
    own = ownership.survey(prefix).users
    return [prefix / path for path in own], user_files.size_of(prefix, own)


def _holds_only_the_record(prefix: Path) -> bool:
    return os.listdir(prefix) == [HOME_FOLDER] and len(os.listdir(prefix / HOME_FOLDER)) == 1


def _discard(folder: Path, prefix: Path) -> DisplacedFiles:
    """Take away an env that was set aside, and hand the user's files in it to the one at `prefix`."""
    outcome = DisplacedFiles(user_files.carry(folder, prefix, rename=True))
    stuck = user_files.delete_installed(folder)
    if not any(folder.iterdir()):
        files.delete_folder(folder, files.Patience())
    elif not stuck and folder == _beside(prefix, "old") and os.name != "nt" and user_files.can_merge(prefix, folder):
        # A mount point, or a folder of another account, can't be moved to the env. So the env moves to it.
        files.rename(prefix, _beside(prefix, "incoming"))
        _move_in(prefix)
        files.rename(folder, prefix)
    else:
        places = (prefix.with_name(f"{prefix.name}-leftovers-{number}") for number in itertools.count(1))
        outcome.leftovers = next(place for place in places if not os.path.lexists(place))
        for name in (_RECORD, _GOING):  # or else it would be listed as an env
            with contextlib.suppress(OSError):
                files.delete_file(folder / name)
        _move(folder, outcome.leftovers)
    return outcome


def _move_in(prefix: Path) -> None:
    user_files.merge(_beside(prefix, "incoming"), _beside(prefix, "old"))


def _copy_rights(old: Path, new: Path) -> None:
    """A rebuilt env is open to the same people as before."""
    if sys.platform != "win32":
        with contextlib.suppress(OSError):
            os.chown(new, -1, old.stat().st_gid)
        with contextlib.suppress(OSError):
            shutil.copystat(old, new)  # which also copies an access list


def _not_writable(folder: Path, why: str | None) -> GpuenvError:
    hint = "Choose a folder that you may write to, or ask its owner to run this."
    return GpuenvError("not-writable", f"Can't write in {folder}: {why}.", hint)


def _move(source: Path, target: Path) -> None:
    try:
        files.rename(source, target)
    except OSError as error:
        raise GpuenvError("env-in-use", f"Can't move {source}: {error.strerror}.", _IN_USE_HINT) from error


def _beside(prefix: Path, kind: str) -> Path:
    """The hidden working folder or lock file of this kind, next to the env."""
    return prefix.with_name(f".{prefix.name}.gpuenv-{kind}")
