"""Accounts under Wine that run gpuenv's installer. They share one registry, so only one exists at a time."""

import contextlib
import json
import shutil
from pathlib import Path

from filelock import FileLock

from provisioner.system import datafiles
from tests.support import wine

APP = r"Software\Microsoft\Windows\CurrentVersion\Uninstall\gpuenv"
EXPAND_SZ = 2
_REGISTRY = f"""
import contextlib, itertools, json, sys, winreg
user = winreg.HKEY_CURRENT_USER
def values(name):
    with contextlib.suppress(OSError):
        for index in itertools.count():
            yield winreg.EnumValue(winreg.OpenKey(user, name), index)
if given := sys.stdin.read():
    with contextlib.suppress(FileNotFoundError):
        winreg.DeleteKey(user, {APP!r})
    key, path = winreg.CreateKey(user, "Environment"), json.loads(given)
    winreg.SetValueEx(key, "Path", 0, {EXPAND_SZ}, path)
    if not path:
        winreg.DeleteValue(key, "Path")
path = [row[1:] for row in values("Environment") if row[0].lower() == "path"]
print(json.dumps([path[0] if path else None, dict(row[:2] for row in values({APP!r}))]))
"""


def registry(python, **options):
    """The user's PATH with its type, or None, and gpuenv's entry among the installed apps."""
    return json.loads(wine.run(python, "-I", "-c", _REGISTRY, **options).stdout)


@contextlib.contextmanager
def account(name, python, path=""):
    """A new account with this PATH in its registry. `python` is any Windows Python."""
    with FileLock(wine.ROOT / "registry.lock"), wine.user(name) as made:
        home = wine.DRIVE / "users" / name  # where Windows itself looks for this account's folders
        shutil.rmtree(home, ignore_errors=True)
        made.home.rename(home)
        inside = {key: value for key, value in made.env.items() if Path(value).is_relative_to(made.home)}
        moved = {key: home / value.relative_to(made.home) for key, value in inside.items()}
        registry(python, input=json.dumps(path).encode())
        try:
            yield wine.User(home, {**made.env, **moved, "USERNAME": name})
        finally:
            registry(python, input=b'""')
            home.rename(made.home)


def use_own_cache(pc, python):
    """Keep the cache in the account's home folder, as it is by default, and not in the tests' shared one."""
    pc.env["GPUENV_CACHE"] = ""
    beside = pc.home / f"gpuenv/cache/micromamba/{datafiles.load('micromamba.yaml')['version']}-win-64"
    beside.mkdir(parents=True)
    for name in ("ucrtbase.dll", *datafiles.load("windows.yaml")["micromamba_needs"]):
        shutil.copy(python.with_name(name), beside)  # micromamba.exe aborts on Wine's own C runtime


def silently(pc, program, option=""):
    """The exit status of an installer or uninstaller. NSIS wants its last option unquoted, even with spaces."""
    return pc.run(program, "/S", *option.split()).returncode


def uninstall(pc, folder):
    """Run the uninstaller from a copy, as it does itself, but so that its end can be awaited."""
    copy = pc.home / "Temp/uninstaller.exe"
    copy.write_bytes((folder / "uninstall-gpuenv.exe").read_bytes())
    return silently(pc, copy, f"_?={wine.windows(folder)}")


def files_in(folder):
    return {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}
