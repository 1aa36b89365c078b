"""Remembers the folders in which `remove` left the user's files, so that an env can be built there again."""

from __future__ import annotations

import contextlib
import hashlib
import os
from pathlib import Path

from provisioner.envs import ownership
from provisioner.system import files
from provisioner.system.folders import home_folder


def note_removal(prefix: Path) -> None:
    """Remember the folder if `remove` has left it with the user's files, and forget it if it is gone."""
    with contextlib.suppress(OSError):  # without the note, the folder is only refused like any other
        if prefix.is_dir():
            files.write(_note(prefix), _identity(prefix))
        else:
            files.delete_file(_note(prefix))


def is_kept(prefix: Path) -> bool:
    """Say whether this is the very folder that `remove` left, and nothing has been installed in it since."""
    try:
        return _note(prefix).read_bytes() == _identity(prefix) and not ownership.survey(prefix).installed
    except OSError:
        return False


def kept_folder_called(name: str) -> Path | None:
    """The folder with this name or path in which `remove` left the user's files, if any."""
    places = (Path(os.fsdecode(note.read_bytes().partition(b" ")[2])) for note in (home_folder() / "kept").glob("*"))
    return next((place for place in places if name in (place.name, str(place)) and is_kept(place)), None)


def _identity(prefix: Path) -> bytes:
    return b"%d %s" % (prefix.stat().st_ino, os.fsencode(prefix))


def _note(prefix: Path) -> Path:
    return home_folder() / "kept" / hashlib.sha256(os.fsencode(prefix)).hexdigest()[:16]
