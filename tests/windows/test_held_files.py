"""Files that another program really holds, under Wine, which honours share modes."""

import os

import pytest

from tests.support import wine
from tests.support.toy_env import put
from tests.support.wine_env import make

# Each file is open, as in an antivirus program, until gpuenv first pauses.
HELD = """
import os, sys, time
from pathlib import Path
from provisioner.envs import user_files
from provisioner.system import files
def held(name, action):
    with open(name, "rb") as file:
        time.sleep = lambda seconds: file.close()
        action()
        assert file.closed, name
held("renamed", lambda: files.rename(Path("renamed"), Path("new name")))
held("written", lambda: files.write(Path("written"), "new"))
held("deleted", lambda: files.delete_file(Path("deleted")))
held("tree/a/b.dll", lambda: files.delete_tree(Path("tree")))
held("env/pip.ini", lambda: user_files.delete_installed(Path("env")))
os.chmod("read-only", 0o400)
time.sleep = sys.exit
files.delete_file(Path("read-only"))
"""
WHILE_ANOTHER_RUNS = """
import subprocess, sys
child = subprocess.Popen([sys.argv[1], "-uc", "import ctypes, ssl; print(); input()"], stdin=-1, stdout=-1)
child.stdout.readline()
status = subprocess.call([sys.executable, "-m", "provisioner", "remove", sys.argv[2], "--yes"])
child.communicate(b"\\n")
sys.exit(status or child.returncode)
"""


@pytest.fixture
def pc():
    with wine.user() as user:
        yield user


def test_each_step_waits_until_the_file_is_let_go(pc):
    work = pc.home / "work"
    for name in ("renamed", "written", "deleted", "tree/a/b.dll", "env/pip.ini", "read-only"):
        put(work / name, "old")
    done = pc.run(wine.python(), "-c", HELD, cwd=work)
    assert done.returncode == 0, done.stderr
    assert {each.name: each.read_text() for each in work.rglob("*") if each.is_file()} == {
        "new name": "old",
        "written": "new",
    }


def test_an_env_can_be_removed_while_one_that_shares_its_dlls_runs(pc):
    running, removed = make(pc, "running"), make(pc, "removed")
    assert (running / "python38.dll").samefile(removed / "python38.dll")
    done = pc.run(wine.python(), "-c", WHILE_ANOTHER_RUNS, running / "gpuenv/python.exe", removed)
    assert done.returncode == 0, done.stderr
    assert not (removed / "python38.dll").exists() and not [name for name in os.listdir(pc.home) if "gpuenv-" in name]
