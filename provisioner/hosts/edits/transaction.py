"""Changes other programs' files all together or not at all, keeping their links, owners and permissions.

A journal of the old and new contents is written first and deleted last. Whoever finds one rolls it back.
"""

from __future__ import annotations

import contextlib
import json
import os
import stat
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from provisioner.errors import GpuenvError, bad_input
from provisioner.hosts.edits.ledger import as_bytes, as_text
from provisioner.system import documents, files
from provisioner.system.files import SMALL_FILE_LIMIT
from provisioner.system.folders import account_home

FORMAT = 1


@dataclass(frozen=True)
class Change:
    path: Path
    before: bytes | None  # None where there is no file
    after: bytes | None


def folder() -> Path:
    """The folder of the ledger, the journal and the backups. Only its owner may look in: .Renviron holds passwords."""
    return account_home() / "registrations"


def real(path: str | Path) -> Path:
    return Path(os.path.realpath(path))


def read(path: Path, limit: int = SMALL_FILE_LIMIT) -> bytes | None:
    """Read a settings file; None if it is missing. One that is unreadable or too large is an error."""
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            problem = "it isn't a plain file"
        elif not status.st_mode & 0o444:  # root could, but the mode says what its owner wants
            problem = "nobody has permission to"
        elif status.st_size > limit:
            problem = "it is too large to be a settings file"
        else:
            return path.read_bytes()
    except FileNotFoundError:
        return None
    except OSError as error:
        problem = error.strerror or str(error)
    raise bad_input(
        "settings-unreadable", f"Can't read {path}: {problem}.", "Nothing was changed. Check it and its permissions."
    )


@contextlib.contextmanager
def file_errors(path: Path) -> Iterator[None]:
    """Turn what a Syntax or an encoding finds wrong with the file into an error for the user."""
    try:
        yield
    except UnicodeEncodeError as error:
        message = f"{path} can't hold {error.object[error.start : error.end]!a}, which is in the env's path or name."
        raise bad_input("settings-encoding", message, "Nothing was changed. Use an env in another folder.") from error
    except UnicodeError as error:
        hint = "Nothing was changed. Save it as plain UTF-8, without a byte order mark (BOM), and try again."
        raise bad_input("settings-encoding", f"Can't change {path} safely: {error}.", hint) from error
    except ValueError as error:
        hint = "Nothing was changed. Mend the file or move it away, and try again."
        raise bad_input("settings-damaged", f"Can't make sense of {path}: {error}.", hint) from error


def missing_folders(path: Path) -> tuple[Path, ...]:
    """The folders that writing `path` would make, innermost first."""
    return tuple(parent for parent in real(path).parents if not parent.exists())


def prune(folders: Sequence[str | Path]) -> None:
    """Remove those of the folders that are empty."""
    for each in folders:
        with contextlib.suppress(OSError):  # it holds something
            files.delete_folder(Path(each))


@contextlib.contextmanager
def locked() -> Iterator[None]:
    """Be the only gpuenv that changes hosts' files, and first undo what an interrupted one left."""
    from filelock import FileLock

    folder().mkdir(0o700, parents=True, exist_ok=True)
    with FileLock(folder() / "lock"):
        _roll_back()
        yield


def apply(changes: Sequence[Change]) -> None:
    """Make all the changes, or none if one fails. Call it inside `locked`."""
    changes = [change for change in changes if change.before != change.after]
    if not changes:
        return
    for change in changes:
        _check_writable(change.path)
    steps = [
        {
            "path": str(real(change.path)),
            "before": as_text(change.before),
            "after": as_text(change.after),
            "folders": [str(each) for each in missing_folders(change.path)],
        }
        for change in changes
    ]
    _put(_journal(), json.dumps({"format": FORMAT, "steps": steps}).encode())
    try:
        for change in changes:
            try:
                _put(real(change.path), change.after)
            except OSError as error:
                raise _unwritable(change.path, error.strerror or str(error)) from error
    except BaseException:
        _roll_back()
        raise
    files.delete_file(_journal())


def _journal() -> Path:
    return folder() / "journal.json"


def _roll_back() -> None:
    try:
        journal = json.loads(_journal().read_bytes())
        documents.check_format(documents.format_of(journal), FORMAT, str(_journal()))
        steps = [(Path(s["path"]), as_bytes(s["before"]), as_bytes(s["after"]), s["folders"]) for s in journal["steps"]]
    except FileNotFoundError:
        return
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise bad_input("damaged-ledger", f"{_journal()} is damaged.", "Move it away and try again.") from error
    for path, before, after, folders in reversed(steps):
        with contextlib.suppress(OSError):
            files.delete_file(files.durable_partial(path))
        if (path.read_bytes() if path.is_file() else None) == after:  # else it wasn't reached, or was edited since
            _put(path, before)
        prune(folders)
    files.delete_file(_journal())


def _check_writable(path: Path) -> None:
    target = real(path)
    if target.exists() and not (target.stat().st_mode & 0o222 and os.access(target, os.W_OK)):
        raise _unwritable(path, "it is read-only")
    parent = next((each for each in target.parents if each.exists()), None)
    if parent is None:
        raise _unwritable(path, "there is no such drive")
    # On Windows, a folder's read-only mark only means that it has an icon of its own, as Documents does.
    if sys.platform != "win32" and not (parent.stat().st_mode & 0o222 and os.access(parent, os.W_OK)):
        raise _unwritable(path, f"the folder {parent} is read-only")


def _unwritable(path: Path, reason: str) -> GpuenvError:
    return GpuenvError(
        "settings-read-only",
        f"Can't change {path}: {reason}.",
        "Nothing was changed. Make it writable, or ask its owner to run this.",
    )


def _put(path: Path, content: bytes | None) -> None:
    if content is None:
        files.delete_file(path)
        return
    old = path.stat() if path.exists() else None
    with files.replacing(path, new_mode=0o600 if old else 0o666, durable=True) as file:
        file.write(content)
        if old:
            if sys.platform != "win32":
                for owner in (-1, old.st_uid):  # anyone may keep the group, and only root the owner
                    with contextlib.suppress(OSError):
                        os.chown(file.name, owner, old.st_gid)
            os.chmod(file.name, stat.S_IMODE(old.st_mode))
