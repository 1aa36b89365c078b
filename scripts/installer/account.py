"""The steps of gpuenv.nsi that need Python: the launchers, and the user's PATH, of which NSIS would cut a long one.

    python account.py install BIN OLD_BIN
    python account.py uninstall BIN

It runs on the Python that the installer has just unpacked. What it prints is shown to the user.
"""

from __future__ import annotations

import ntpath
import sys
from collections.abc import Callable
from pathlib import Path

_LONGEST_VARIABLE = 32766


def without(path: str, folder: str) -> str:
    """A PATH without the entries that mean `folder`. The others keep their exact text."""
    return ";".join(entry for entry in path.split(";") if _plain(entry) != _plain(folder))


def including(path: str, folder: str) -> str:
    """A PATH that has `folder`. It goes first, where neither an older gpuenv nor a cut at the end can hide it."""
    if _plain(folder) in map(_plain, path.split(";")):
        return path
    return f"{folder};{path}" if path else folder


def _plain(entry: str) -> str:
    # ntpath.expandvars would stop at an apostrophe, which an account's name may have.
    expanded = "'".join(map(ntpath.expandvars, entry.strip().strip('"').split("'")))
    return ntpath.normcase(ntpath.normpath(expanded))


def change_path(change: Callable[[str], str]) -> None:
    """Change the user's PATH as it is stored, with its %VARIABLES% unexpanded and its type kept."""
    if sys.platform == "win32":
        import winreg

        with winreg.CreateKeyEx(winreg.HKEY_CURRENT_USER, "Environment", 0, winreg.KEY_READ | winreg.KEY_WRITE) as key:
            try:
                old, kind = winreg.QueryValueEx(key, "Path")
            except FileNotFoundError:
                old, kind = "", winreg.REG_EXPAND_SZ
            if not isinstance(old, str):
                raise OSError("it isn't stored as text")
            new = change(old)
            if len(new) > max(len(old), _LONGEST_VARIABLE):
                raise OSError("it is as long as Windows allows")
            if new and new != old:
                winreg.SetValueEx(key, "Path", 0, kind, new)
            elif new != old:
                winreg.DeleteValue(key, "Path")


def switch_launchers(folder: Path) -> None:
    """Point the launchers at this Python. If one can't be replaced, all stay with the earlier copy."""
    from provisioner.bundles import launchers
    from provisioner.cli.main import application
    from provisioner.system import files

    application()  # this copy must start before it replaces another
    programs = {folder / name: content for name, content in launchers.programs(Path(sys.prefix).name).items()}
    earlier = {file: file.read_bytes() if file.exists() else None for file in programs}
    try:
        for file, content in programs.items():
            files.write(file, content)
    except OSError as error:
        for file, before in earlier.items():
            if before is None:
                file.unlink(missing_ok=True)
            else:
                files.write(file, before)
        sys.exit(f"Can't write in {folder}: {error.strerror}.")


def main(task: str, folder: str, old_folder: str = "") -> None:
    if task == "install":
        if ";" in folder:
            sys.exit("A folder with a semicolon in its path can't be on PATH. Choose another one.")
        switch_launchers(Path(folder))

    def change(path: str) -> str:
        if task == "uninstall":
            return without(path, folder)
        return including(path if _plain(old_folder) == _plain(folder) else without(path, old_folder), folder)

    try:
        change_path(change)
    except OSError as error:  # the copy is in use by now, and works without
        print(f"Your PATH can't be changed, and stays as it was: {error}. The command's folder is {folder}.")


if __name__ == "__main__":
    main(*sys.argv[1:])
