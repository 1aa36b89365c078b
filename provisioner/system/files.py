"""Reads users' files with care, and writes files whole or not at all. Every rename and delete is made here."""

from __future__ import annotations

import contextlib
import os
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import BinaryIO

from provisioner.errors import bad_input
from provisioner.system.text import decode

SMALL_FILE_LIMIT = 1 << 20
_HELD = (5, 32, 33)  # Windows' errors: access denied, a sharing violation and a lock violation
_NOT_EMPTY = 145  # as a folder stays while a file that was deleted in it is still open


class Patience:
    """How long to wait, in all, for files that another program holds. Antivirus programs open each new DLL.

    A loop over many files shares one, so that an env in use is reported as quickly as a single file.
    """

    def __init__(self, seconds: float = 10) -> None:
        self._left = seconds

    def retry(self, action: Callable[[], object], errors: tuple[int, ...] = _HELD) -> None:
        pause = 0.01
        while True:
            try:
                action()
                return
            except OSError as error:
                if getattr(error, "winerror", None) not in errors or self._left <= 0:
                    raise
            time.sleep(pause)
            self._left -= pause
            pause = min(pause * 2, 0.5)


def rename(source: Path, target: Path, patience: Patience | None = None) -> None:
    """Move a file or a folder to a path that is free."""
    (patience or Patience()).retry(lambda: os.rename(source, target))


def move_over(source: Path, target: Path) -> None:
    """Move a file, in place of any that is at `target`."""
    Patience().retry(lambda: os.replace(source, target))


def delete_file(path: Path, patience: Patience | None = None) -> None:
    """Delete a file or a link, if it is there."""
    with contextlib.suppress(FileNotFoundError):
        (patience or Patience()).retry(lambda: _remove(os.unlink, path))


def delete_folder(folder: Path, patience: Patience | None = None) -> None:
    """Delete an empty folder. It raises OSError for any other, and so callers use it to tidy up, and wait little."""
    (patience or Patience(0.5)).retry(lambda: _remove(os.rmdir, folder))


def _remove(remove: Callable[[Path], None], path: Path) -> None:
    """Windows refuses a read-only entry with the same error as a held one."""
    try:
        remove(path)
    except PermissionError:
        if sys.platform != "win32" or path.is_symlink() or path.lstat().st_mode & 0o200:
            raise
        path.chmod(0o700)
        remove(path)


def discard(path: Path, seconds: float = 0.5) -> None:
    """Delete a leftover, as `delete_tree` does. If it is in use it stays, since it does no harm."""
    with contextlib.suppress(OSError):
        delete_tree(path, Patience(seconds))


def read_text(path: str | Path, limit: int = SMALL_FILE_LIMIT) -> str:
    """Read a file that the user named, in whatever encoding it was saved. "-" is standard input."""
    try:
        if str(path) == "-":
            content = sys.stdin.buffer.read(limit + 1)
        else:
            with open(path, "rb") as file:
                content = file.read(limit + 1)
    except OSError as error:
        if os.path.isdir(path):  # Windows reports a folder as "Permission denied"
            raise bad_input("unreadable-file", f"{path} is a folder.", "Give the path of a file.") from error
        raise bad_input(
            "unreadable-file", f"Can't read {path}: {error.strerror}.", "Check the path and the file's permissions."
        ) from error
    if len(content) > limit:
        raise bad_input(
            "file-too-large",
            f"{path} is larger than {limit >> 20} MB, the limit for this kind of file.",
            "Check that it is the file you meant.",
        )
    return decode(content)


def write(path: Path, content: bytes | str, *, executable: bool = False, mode: int | None = None) -> bool:
    """Replace `path` in one step, unless it has this content already. Returns whether it changed.

    It never writes through the old file, which may be a hard link into a package cache. Without a `mode`, the
    umask sets the permissions.
    """
    data = content.encode("utf-8", "surrogateescape") if isinstance(content, str) else content
    if path.is_file() and path.read_bytes() == data and (not executable or os.access(path, os.X_OK)):
        return False
    with replacing(path, new_mode=mode or (0o777 if executable else 0o666)) as file:
        file.write(data)
        if mode is not None:
            os.chmod(file.name, mode)
    return True


@contextlib.contextmanager
def replacing(path: Path, *, new_mode: int = 0o666, durable: bool = False) -> Iterator[BinaryIO]:
    """Open a new file that takes the place of `path` when the block ends, and is deleted if the block fails.

    It starts with the permissions `new_mode`, less the umask. A `durable` file is on the disk before it gets its name.
    The caller of such a write holds a lock, so it can always use `durable_partial`, and kills leave only one behind.
    """
    # A short name, since Windows limits a path's length. envs/ownership.py knows a leftover by its form.
    partial = durable_partial(path) if durable else path.with_name(f".{os.urandom(4).hex()}.{os.getpid()}.partial")
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        delete_file(partial)
        with open(partial, "xb", opener=lambda name, flags: os.open(name, flags, new_mode)) as file:
            yield file
            if durable:
                file.flush()
                os.fsync(file.fileno())
        move_over(partial, path)
    finally:
        delete_file(partial)


def durable_partial(path: Path) -> Path:
    """Where a durable file is written before it replaces `path`."""
    return path.with_name(f".{path.name}.gpuenv-partial")


def long_path(path: Path) -> Path:
    """The spelling of a path on which Windows sets no limit of length."""
    if sys.platform == "win32":
        whole = os.path.abspath(path).removeprefix("\\\\?\\")
        return Path("\\\\?\\" + (f"UNC{whole[1:]}" if whole.startswith("\\\\") else whole))
    return path


def delete_tree(folder: Path, patience: Patience | None = None) -> None:
    """Delete a folder or file in which nothing can be the user's, if it is there. Links aren't followed."""
    if not os.path.lexists(folder):
        return
    folder = long_path(folder)
    if folder.is_symlink() or not folder.is_dir():
        delete_file(folder, patience)
    else:
        (patience or Patience()).retry(lambda: _delete_folders(folder), (*_HELD, _NOT_EMPTY))


def _delete_folders(folder: Path) -> None:
    import shutil

    try:
        shutil.rmtree(folder)
    except PermissionError:
        for parent, folders, names in os.walk(folder):
            for name in (*folders, *(names if sys.platform == "win32" else ())):
                if not os.path.islink(path := os.path.join(parent, name)):
                    os.chmod(path, 0o700)
        shutil.rmtree(folder)


def absolute(path: str | Path) -> Path:
    """The absolute path, with its parent folders' links resolved, so that one env has one spelling."""
    full = Path(os.path.abspath(os.path.expanduser(path)))
    return full.parent.resolve() / full.name
