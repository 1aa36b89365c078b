"""What an env holds, down to each file's content, for telling whether a change was undone."""

import os
from pathlib import Path


def contents(folder):
    """Each entry's permissions, with a file's bytes or a link's target."""

    def content(path):
        return os.readlink(path) if path.is_symlink() else None if path.is_dir() else path.read_bytes()

    return {str(path.relative_to(folder)): (path.lstat().st_mode, content(path)) for path in Path(folder).rglob("*")}


def differences(result):
    """The `added`, `moved` and `removed` of a command's JSON, as in "+tqdm", "~numpy" and "-modest"."""
    kinds = {"added": "+", "moved": "~", "removed": "-"}
    return [sign + each["name"] for kind, sign in kinds.items() for each in result[kind]]
