"""Byte-compiles an env, so that its first start is as quick as later ones, also from a read-only folder."""

from __future__ import annotations

import os
from functools import partial
from pathlib import Path

from provisioner.system import datafiles, parallel
from provisioner.system.log import Log


def compile_env(python: Path, log: Log) -> None:
    """Byte-compile the env of this Python, with one child for each core.

    A file that this Python can't compile is left for import to report.
    """
    shares = min(os.cpu_count() or 1, 8)
    script = datafiles.probe("compile_share")
    commands: list[list[str | Path]] = [[python, "-I", script, str(share), str(shares)] for share in range(shares)]
    parallel.run([partial(log.run, command, env=os.environ) for command in commands])
