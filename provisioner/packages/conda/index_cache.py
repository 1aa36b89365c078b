"""Keeps a solve from resting on a channel index that was cut off.

A tool keeps such an index for as long as the server's doesn't change. conda then fails or crashes. mamba reads what
there is of it, and so takes older versions or says that a package doesn't exist.
"""

from __future__ import annotations

import contextlib
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from provisioner.errors import NETWORK_HINT, GpuenvError
from provisioner.system import files
from provisioner.system.log import Log


def with_whole_indexes(solve: Callable[[], dict[str, Any]], cache: Path, log: Log) -> dict[str, Any]:
    """Run `solve`, and once more with an empty `cache` if an index is cut off or the tool fails for no known cause."""
    for fresh in (False, True):
        try:
            answer = solve()
            if not _has_a_cut_index(cache):
                return answer
        except GpuenvError as error:
            unexplained = error.code == "tool-failed"
            cut = (unexplained or error.code == "unsolvable") and _has_a_cut_index(cache)
            if not cut and (fresh or not unexplained):
                raise
        log.note("Dropping the cached indexes of the channels, since one may be damaged.")
        with contextlib.suppress(OSError):
            files.delete_tree(cache)
    raise GpuenvError("network", "Couldn't choose the conda packages: a channel's index arrives cut off.", NETWORK_HINT)


def _has_a_cut_index(cache: Path) -> bool:
    """Only each file's end is looked at: conda-forge's index takes seconds to parse."""
    for index in cache.glob("cache/*.json"):
        with contextlib.suppress(OSError), index.open("rb") as file:
            file.seek(max(0, file.seek(0, os.SEEK_END) - 256))
            if not file.read().rstrip().endswith(b"}"):
                return True
    return False
