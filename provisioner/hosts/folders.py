"""Where R and Jupyter look for their settings on this machine, by their own rules."""

from __future__ import annotations

import os
import shutil
import sys
from pathlib import Path

from provisioner.system.folders import user_folder


def renviron() -> Path:
    """The path of the user's .Renviron. Unless R_ENVIRON_USER is set, one in R's starting folder is read instead."""
    home = user_folder()
    if sys.platform == "win32":
        from platformdirs import user_documents_path  # OneDrive and lab policies move that folder

        home = _path_in_variable("R_USER") or _path_in_variable("HOME") or user_documents_path()
    chosen = os.environ.get("R_ENVIRON_USER", "")
    if chosen.startswith(("~/", "~\\")):
        return home / chosen[2:]
    return _path_in_variable("R_ENVIRON_USER") or home / ".Renviron"


def user_kernels() -> Path:
    """The folder in which Jupyter looks for this account's kernels."""
    if sys.platform == "win32":
        data = _path_in_variable("APPDATA") or user_folder() / "AppData/Roaming"
    else:
        data = _path_in_variable("XDG_DATA_HOME") or user_folder() / ".local/share"
    return (_path_in_variable("JUPYTER_DATA_DIR") or data / "jupyter") / "kernels"


def kernels() -> dict[str, Path]:
    """The folders of the installed kernels, by name. Jupyter ignores a name's case."""
    folders = [Path(each, "kernels") for each in os.environ.get("JUPYTER_PATH", "").split(os.pathsep) if each]
    prefixes = [_path_in_variable("VIRTUAL_ENV"), _path_in_variable("CONDA_PREFIX")]
    prefixes += [Path(server).resolve().parent.parent] if (server := shutil.which("jupyter")) else []
    prefixes += [] if sys.platform == "win32" else [Path("/usr/local"), Path("/usr")]
    folders += [user_kernels(), *(prefix / "share/jupyter/kernels" for prefix in prefixes if prefix)]
    folders += [shared / "jupyter/kernels"] if (shared := _path_in_variable("PROGRAMDATA")) else []
    found: dict[str, Path] = {}
    for folder in filter(os.path.isdir, folders):
        for spec in sorted(folder.glob("*/kernel.json")):
            found.setdefault(spec.parent.name.lower(), spec.parent.absolute())
    return found


def _path_in_variable(variable: str) -> Path | None:
    value = os.environ.get(variable)
    return Path(os.path.abspath(os.path.expanduser(value))) if value else None
