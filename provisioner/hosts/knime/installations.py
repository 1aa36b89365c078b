"""Finds KNIME's installations, and the workspaces that they have opened.

KNIME uses Eclipse's list of recent workspaces. That is in the installation's `configuration` folder or, where the user
may not write there, in one below ~/.eclipse. A workspace that `-data` names in knime.ini isn't listed.
"""

from __future__ import annotations

import contextlib
import itertools
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from provisioner.errors import GpuenvError
from provisioner.hosts import programs
from provisioner.hosts.knime import properties
from provisioner.system import files
from provisioner.system.folders import user_folder

_RECENT = Path("configuration/.settings/org.eclipse.ui.ide.prefs")


def installations() -> list[Path]:
    """The folders that hold a KNIME. Unpacking its zip often puts one folder inside another."""
    near = [*programs.on_path("knime"), *programs.folders_named("knime")]
    return _distinct(
        each for each in (*near, *programs.subfolders(near, "knime")) if os.path.isfile(each / "knime.ini")
    )


def default_workspace() -> Path:
    """The workspace that KNIME proposes at its first start."""
    return user_folder() / "knime-workspace"


def is_workspace(folder: Path) -> bool:
    return os.path.isdir(folder / ".metadata")


def workspaces(installed: Iterable[Path]) -> list[Path]:
    """The workspaces that still exist, starting with the one that KNIME will open or propose next."""
    own = list(installed)
    found = [workspace for folder in own for workspace in _fixed_workspace(folder)]
    lists = [folder for folder in (*own, *programs.subfolders([user_folder() / ".eclipse"], "")) if _has_list(folder)]
    for folder in sorted(lists, key=lambda each: -os.path.getmtime(each / _RECENT)):
        # Every program that is built on Eclipse keeps its list in ~/.eclipse. Only KNIME makes .metadata/knime.
        found += [each for each in _recent(folder) if folder in own or os.path.isdir(each / ".metadata/knime")]
    found += [default_workspace(), *programs.subfolders([user_folder()], "knime")]
    return _distinct(filter(is_workspace, found))


def _has_list(folder: Path) -> bool:
    return os.path.isfile(folder / _RECENT)


def _recent(folder: Path) -> list[Path]:
    try:
        saved = properties.parse((folder / _RECENT).read_text(properties.ENCODING))
    except (OSError, ValueError):
        return []
    return [folder / line for line in saved.get("RECENT_WORKSPACES", "").split("\n") if line]


def _fixed_workspace(installation: Path) -> Iterator[Path]:
    with contextlib.suppress(GpuenvError):
        lines = [line.strip() for line in files.read_text(installation / "knime.ini").splitlines()]
        for option, value in itertools.pairwise(itertools.takewhile(lambda line: line != "-vmargs", lines)):
            if option == "-data":
                yield installation / value.replace("@user.home", str(user_folder()))


def _distinct(folders: Iterable[Path]) -> list[Path]:
    found: dict[str, Path] = {}
    for folder in folders:
        found.setdefault(os.path.normcase(os.path.realpath(folder)), Path(os.path.abspath(folder)))
    return list(found.values())
