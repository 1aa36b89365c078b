"""Checks that an env's files fit Windows' limit on the length of a path."""

from __future__ import annotations

import sys
from pathlib import Path

from provisioner.errors import Exit, GpuenvError
from provisioner.model import Finding, advice, faults
from provisioner.system import datafiles
from provisioner.system.folders import cache_folder

LIMIT = 259  # MAX_PATH, less the closing NUL
_BELOW_PREFIX = len("\\Lib\\site-packages\\")
_BELOW_CACHE = len("\\uv\\archive-v0\\") + 22  # a wheel is unpacked in a folder with a random name


def path_findings(prefix: str, cache: str, longest_module: int, longest_file: int) -> tuple[Finding, ...]:
    """Say whether the prefix or the cache is too long for a machine without long paths.

    The lengths are those of paths in a wheel.
    Python can't import a module past the limit. The longer files are C++ headers, which only some tools trip over.
    """
    found = []
    for folder, below, fix in (
        (prefix, _BELOW_PREFIX, "Choose a shorter folder, such as:  --prefix C:\\envs\\tf"),
        (cache, _BELOW_CACHE, "Set GPUENV_CACHE to a shorter folder, such as C:\\gpuenv-cache."),
    ):
        length = len(folder.encode("utf-16-le", "surrogatepass")) // 2
        room = LIMIT - below
        if length + longest_file <= room:
            continue
        broken = length + longest_module > room
        effect = (
            "the env's files wouldn't fit in it"
            if broken
            else "the env fits, but pip and Explorer may fail to delete some of its files"
        )
        message = (
            f"The path {folder} is too long for Windows: {effect}.\n"
            f"It has {length} characters; up to {room - longest_file} are safe."
        )
        fix += "\nOr ask an administrator to turn on Windows' long paths (LongPathsEnabled)."
        found.append(Finding("path-too-long", "error" if broken else "warning", message, fixes=advice(fix)))
    return tuple(found)


def check_paths(prefix: Path) -> tuple[Finding, ...]:
    """Refuse a prefix or a cache that is too deep for TensorFlow's files. Returns the warnings."""
    if has_long_paths():
        return ()
    longest = datafiles.load("windows.yaml")["longest_path"]
    found = path_findings(str(prefix), str(cache_folder()), int(longest["module"]), int(longest["file"]))
    for fault in faults(found):
        raise GpuenvError(fault.code, fault.message, fault.fix, Exit.USAGE, (fault,))
    return found


def has_long_paths() -> bool:
    """Whether this system allows paths of any length. On Windows an administrator must turn that on."""
    if sys.platform == "win32":
        import winreg

        try:
            with winreg.OpenKey(winreg.HKEY_LOCAL_MACHINE, r"SYSTEM\CurrentControlSet\Control\FileSystem") as key:
                return bool(winreg.QueryValueEx(key, "LongPathsEnabled")[0] == 1)
        except OSError:
            return False
    return True
