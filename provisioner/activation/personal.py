"""Says where an account keeps the packages that it has added on top of an env which it can't change.

The place doesn't follow GPUENV_HOME, since the hook must find it in a host that has no such variable.
"""

from __future__ import annotations

import zlib
from pathlib import Path

from provisioner.model import WINDOWS, Env
from provisioner.system.folders import user_folder


def place(env: Env) -> tuple[str, ...]:
    """The steps from the account's home folder. Packages that were built for another Python have another place."""
    if env.adopted or not env.stack.python:
        return ()
    key = zlib.crc32(f"{env.prefix} {env.stack.python}".encode("utf-8", "surrogateescape"))
    return "gpuenv" if env.stack.platform == WINDOWS else ".gpuenv", "personal", f"{env.name[:20]}-{key:08x}"


def folder(env: Env) -> Path:
    """This account's folder for the env, which is laid out like the env's own."""
    return user_folder().joinpath(*place(env))


def existing_folder(env: Env) -> Path | None:
    """That folder, if this account has added anything."""
    found = Path("~", *place(env))
    try:
        return found.expanduser() if place(env) and found.expanduser().is_dir() else None
    except (RuntimeError, OSError):  # the account has no home folder, or can't enter it
        return None
