"""Byte-compiles an env, so that its first start is as quick as later ones, also from a read-only folder.

The cache keeps the bytecode, so that later envs only link it. probes/compile_share.py does the work.
"""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from provisioner.system import datafiles, parallel
from provisioner.system.folders import cache_folder
from provisioner.system.log import Log

_MOST_CHILDREN = 8
_WORTH_A_CHILD = 20  # modules


def compile_env(python: Path, log: Log) -> None:
    """Byte-compile the env of this Python. A file that it can't compile is left for import to report."""
    _run(python, log, _MOST_CHILDREN)


def compile_modules(python: Path, log: Log, modules: Sequence[str], listing: Path) -> None:
    """Byte-compile only these paths from the env's folder. `listing` is a place for a scratch file."""
    listing.write_text(json.dumps(modules), "ascii")
    _run(python, log, 1 + len(modules) // _WORTH_A_CHILD, listing)


def store() -> Path | None:
    """This account's folder of bytecode in the cache, unless it can't have one.

    Whoever can write bytecode can have code run, so accounts share none. On Windows the folder has the cache's rights,
    as the packages do: a hard link keeps its file's, and other accounts must be able to read a shared env.
    """
    account = 0 if sys.platform == "win32" else os.geteuid()
    folder = cache_folder() / f"bytecode-{account}"
    try:
        folder.mkdir(0o777 if sys.platform == "win32" else 0o700, parents=True, exist_ok=True)
        if folder.lstat().st_uid != account:
            return None
        if sys.platform != "win32":
            folder.chmod(0o700)
    except OSError:
        return None
    return folder


def _run(python: Path, log: Log, children: int, *listing: Path) -> None:
    shares = min(os.cpu_count() or 1, _MOST_CHILDREN, children)
    start: list[str | Path] = [python, "-I", "-B", datafiles.probe("compile_share"), store() or ""]
    commands = [[*start, str(share), str(shares), *listing] for share in range(shares)]
    parallel.run([partial(log.run, command, env=os.environ) for command in commands])
