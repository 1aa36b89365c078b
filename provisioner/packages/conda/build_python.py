"""Keeps a bare Python of each version in the cache, on which a source package can say what it needs."""

from __future__ import annotations

import os
import sys
from pathlib import Path

from provisioner.model import LINUX, WINDOWS, Stack
from provisioner.packages.conda import package_cache
from provisioner.packages.conda.tool import Conda
from provisioner.system import files
from provisioner.system.folders import cache_folder


def build_python(conda: Conda, version: str) -> Path:
    """A Python of this minor version for this machine. It is installed the first time that it is asked for."""
    from filelock import FileLock

    windows = sys.platform == "win32"
    prefix = cache_folder() / "build-python" / version  # the cache's folder may hold a python/3.8 of the user's
    program, finished = prefix / ("python.exe" if windows else "bin/python"), prefix / "finished"
    prefix.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{prefix}.lock"):
        # A conda env can't be moved, so the mark says where it was made.
        if not (program.exists() and finished.is_file() and finished.read_bytes() == os.fsencode(prefix)):
            conda.log.say(f"Fetching Python {version}, to read a package that comes as source code")
            stack = Stack(WINDOWS if windows else LINUX, None, version, None, None, conda=(f"python={version}",))
            packages = conda.solve(stack).packages
            if prefix.exists():
                files.delete_tree(prefix)
            conda.link(prefix, package_cache.in_link_order(packages), offline=all(map(conda.cache, packages)))
            files.write(finished, os.fsencode(prefix))
    return program
