"""Tells whether a Java program holds a FileLock on a file, as Eclipse does on an open workspace."""

from __future__ import annotations

import errno
import os
import sys


def is_held(path: str | os.PathLike[str]) -> bool:
    """Tell whether the file is locked, by trying to lock its first byte. It raises OSError if it can't tell.

    The file outlives the lock, so its being there says nothing.
    """
    try:
        descriptor = os.open(path, os.O_RDONLY | getattr(os, "O_NONBLOCK", 0))
    except FileNotFoundError:
        return False
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
            msvcrt.locking(descriptor, msvcrt.LK_UNLCK, 1)
        else:
            import fcntl

            fcntl.lockf(descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB, 1)  # Java's locks are fcntl's; flock misses them
    except OSError as error:
        if error.errno in (errno.EACCES, errno.EAGAIN):
            return True
        raise
    finally:
        os.close(descriptor)
    return False
