"""Finds the folders that programs are installed in. It starts none of them."""

from __future__ import annotations

import contextlib
import os
import re
import shutil
import sys
from collections.abc import Iterable
from pathlib import Path

from provisioner.system.folders import user_folder

_UNINSTALL = r"Software\Microsoft\Windows\CurrentVersion\Uninstall"


def on_path(*programs: str) -> list[Path]:
    """The real folders of those of these programs that PATH has."""
    return [Path(found).resolve().parent for program in programs if (found := shutil.which(program))]


def folders_named(pattern: str) -> list[Path]:
    """The folders with such a name, wherever programs are installed or unpacked, and those of Windows' list of apps."""
    return [*_listed_by_windows(pattern), *subfolders(_usual_places(), pattern)]


def subfolders(parents: Iterable[Path], pattern: str) -> list[Path]:
    """The folders in `parents` whose names start with the regular expression, in any case."""
    found: list[Path] = []
    for parent in parents:
        with contextlib.suppress(OSError):
            names = sorted(name for name in os.listdir(parent) if re.match(pattern, name, re.IGNORECASE))
            found += [parent / name for name in names if os.path.isdir(parent / name)]
    return found


def _usual_places() -> list[Path]:
    import platformdirs

    home = user_folder()
    own = [
        home,
        platformdirs.user_desktop_path(),
        platformdirs.user_downloads_path(),
        platformdirs.user_documents_path(),
    ]
    if sys.platform == "win32":
        local = Path(os.environ.get("LOCALAPPDATA") or home / "AppData/Local")
        shared = (os.environ.get(name) for name in ("PROGRAMFILES", "PROGRAMDATA"))
        return [local / "Programs", local, *map(Path, filter(None, shared)), *own, Path(home.anchor)]
    return [*own, *(home / name for name in ("Applications", "opt", ".local/opt")), Path("/opt"), Path("/usr/local")]


def _listed_by_windows(pattern: str) -> list[Path]:
    found: list[Path] = []
    if sys.platform == "win32":
        import winreg

        for root in (winreg.HKEY_CURRENT_USER, winreg.HKEY_LOCAL_MACHINE):
            with contextlib.suppress(OSError), winreg.OpenKey(root, _UNINSTALL) as apps:
                for number in range(winreg.QueryInfoKey(apps)[0]):
                    with contextlib.suppress(OSError), winreg.OpenKey(apps, winreg.EnumKey(apps, number)) as app:
                        title, folder = (winreg.QueryValueEx(app, key)[0] for key in ("DisplayName", "InstallLocation"))
                        if re.match(pattern, str(title), re.IGNORECASE) and os.path.isdir(str(folder).strip('"')):
                            found.append(Path(str(folder).strip('"')))
    return found
