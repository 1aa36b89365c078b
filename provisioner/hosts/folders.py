"""Where R and Jupyter look for their settings on this machine, by their own rules."""

from __future__ import annotations

import os
import shutil
import sys
from pathlib import Path


def renviron() -> Path:
    """The user's file. A .Renviron in the folder that R starts in is read instead, unless R_ENVIRON_USER is set."""
    home = Path.home()
    if sys.platform == "win32":
        from platformdirs import user_documents_path  # OneDrive and lab policies move that folder

        home = _named("R_USER") or _named("HOME") or user_documents_path()
    chosen = os.environ.get("R_ENVIRON_USER", "")
    if chosen.startswith(("~/", "~\\")):
        return home / chosen[2:]
    return _named("R_ENVIRON_USER") or home / ".Renviron"


def user_kernels() -> Path:
    if sys.platform == "win32":
        data = _named("APPDATA") or Path.home() / "AppData/Roaming"
    else:
        data = _named("XDG_DATA_HOME") or Path.home() / ".local/share"
    return (_named("JUPYTER_DATA_DIR") or data / "jupyter") / "kernels"


def kernels() -> dict[str, Path]:
    """The folders of the installed kernels, by name. Jupyter ignores a name's case."""
    folders = [Path(each, "kernels") for each in os.environ.get("JUPYTER_PATH", "").split(os.pathsep) if each]
    prefixes = [_named("VIRTUAL_ENV"), _named("CONDA_PREFIX")]
    prefixes += [Path(server).resolve().parent.parent] if (server := shutil.which("jupyter")) else []
    prefixes += [] if sys.platform == "win32" else [Path("/usr/local"), Path("/usr")]
    folders += [user_kernels(), *(prefix / "share/jupyter/kernels" for prefix in prefixes if prefix)]
    folders += [shared / "jupyter/kernels"] if (shared := _named("PROGRAMDATA")) else []
    found: dict[str, Path] = {}
    for folder in filter(os.path.isdir, folders):
        for spec in sorted(folder.glob("*/kernel.json")):
            found.setdefault(spec.parent.name.lower(), spec.parent.absolute())
    return found


def _named(variable: str) -> Path | None:
    value = os.environ.get(variable)
    return Path(os.path.abspath(os.path.expanduser(value))) if value else None
