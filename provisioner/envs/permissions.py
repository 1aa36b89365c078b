"""Lets every account use an env that was made with --shared, whatever the admin's umask.

On Windows the folder's own rights decide, so nothing is done there.
"""

from __future__ import annotations

import contextlib
import os
import stat
import sys
from pathlib import Path

from provisioner.envs import ownership
from provisioner.model import Env
from provisioner.system.redact import without_credentials


def make_parent_folders(env: Env) -> None:
    """Create the missing folders above the env, open to all. Those that exist keep their permissions."""
    if _applies(env):
        for folder in reversed(Path(env.prefix).parents):
            with contextlib.suppress(OSError):  # it exists, or the build will say why it can't
                folder.mkdir()
                _open_to_all(str(folder))


def share(env: Env) -> bool:
    """Let every account read a shared env's installed files, and none of the user's.

    Returns whether any permission changed.
    A file that is a hard link changes in the cache too, where the cache's folders still keep it private.
    An env's own folder stays as it is if it was given to another group, to limit who may use the env.
    """
    if not _applies(env):
        return False
    found, private = ownership.survey(Path(env.prefix)), _may_hold_secrets(env)
    top = [""] if os.stat(env.prefix).st_gid == os.getegid() else []
    paths = [path for path in (*top, *found.folders, *found.installed) if path not in private]
    return any([_open_to_all(os.path.join(env.prefix, path)) for path in paths])  # noqa: C419


def closed_parent(env: Env) -> Path | None:
    """A folder above a shared env that only its owner can enter."""
    above = Path(env.prefix).parents if _applies(env) else ()
    return next((folder for folder in above if not folder.stat().st_mode & (stat.S_IXGRP | stat.S_IXOTH)), None)


def _applies(env: Env) -> bool:
    return env.shared and sys.platform != "win32"


def _may_hold_secrets(env: Env) -> set[str]:
    from provisioner.envs import package_settings  # it brings the catalogue, which `list` doesn't need

    config = Path(env.prefix, package_settings.pip_file(env.stack))
    words = config.read_text("utf-8", "replace").split() if config.is_file() else []
    return {package_settings.VARIABLES, *([config.name] if any(without_credentials(w) != w for w in words) else [])}


def _open_to_all(path: str) -> bool:
    with contextlib.suppress(OSError):  # it is someone else's
        mode = os.lstat(path).st_mode
        wanted = (mode | 0o044 | (0o011 if mode & stat.S_IXUSR else 0)) & ~stat.S_IWOTH
        if wanted != mode and not stat.S_ISLNK(mode):
            os.chmod(path, stat.S_IMODE(wanted))
            return True
    return False
