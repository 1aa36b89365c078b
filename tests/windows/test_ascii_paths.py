"""XLA gets ASCII paths, under Wine. Wine always has short names, so the tests switch off the call that gives them."""

import json
import os
import shutil

import pytest

from tests.support import wine
from tests.support.toy_env import put
from tests.support.wine_env import INSTALL, make

NO_SHORT_NAMES = "from provisioner.activation import ascii_paths; ascii_paths.short_name = str\n"
HOOK_HAS_NONE = "import _gpuenv_paths; _gpuenv_paths.short_name = str\n"
# It reads both paths with the calls that TensorFlow uses, and decodes them as TensorFlow does.
AS_XLA = """
import ctypes, json, tempfile
getenv = ctypes.CDLL("ucrtbase").getenv
getenv.restype = ctypes.c_char_p
folder = getenv(b"XLA_FLAGS").decode("utf-8", "replace").partition("=")[2][1:-1]
buffer = ctypes.create_string_buffer(260)
ctypes.windll.kernel32.GetTempPathA(260, buffer)
content = open(folder + "/nvvm/libdevice/libdevice.10.bc").read()
print(json.dumps([folder, content, buffer.value.decode("utf-8", "replace"), tempfile.gettempdir()]))
"""
WITH_HOOK = "import os, tensorflow" + AS_XLA + "open(buffer.value.decode() + 'kernel.ptx', 'w').close()"
ANOTHER_ACCOUNT = 4321


@pytest.fixture(scope="module")
def pc():
    with wine.user("Jürgen 李") as user:
        user.env |= {"PROGRAMDATA": user.home.parent / "data", "PUBLIC": user.home.parent / "public"}
        user.env["PUBLIC"].mkdir()
        yield user


@pytest.fixture(scope="module")
def prefix(pc):
    return make(pc, "tf")


@pytest.fixture
def shared(pc):
    """The folder that all accounts may add to, empty."""
    shutil.rmtree(pc.env["PROGRAMDATA"], ignore_errors=True)
    pc.env["PROGRAMDATA"].mkdir()
    return pc.env["PROGRAMDATA"]


def seen(done):
    assert (done.returncode, done.stderr) == (0, "")
    folder, content, temporary, pythons = json.loads(done.stdout)
    assert folder.isascii() and content == "bitcode"
    return wine.local(folder), temporary, pythons


def test_short_names_serve_and_nothing_is_copied(pc, prefix, shared):
    seen(pc.run(prefix / "gpuenv/python.exe", "-S", "-c", AS_XLA))
    seen(pc.run(prefix / "python.exe", "-c", WITH_HOOK))
    assert (pc.home / "Temp/kernel.ptx").exists() and not os.listdir(shared)


def test_without_short_names_a_copy_serves_until_the_env_is_removed(pc, shared):
    prefix = make(pc, "removed")
    assert pc.run(wine.python(), "-c", NO_SHORT_NAMES + INSTALL, prefix, "hello").returncode == 0
    [copy] = shared.iterdir()
    assert seen(pc.run(prefix / "gpuenv/python.exe", "-S", "-c", AS_XLA))[0] == copy
    put(pc.home / "as_xla.py", AS_XLA)
    by_bat = pc.run("cmd", "/d", "/c", r".\python.bat", "-S", pc.home / "as_xla.py", cwd=prefix / "gpuenv")
    assert seen(by_bat)[0] == copy
    assert copy.name in (prefix / "etc/conda/activate.d/zz-gpuenv.ps1").read_text()
    pc.answer("remove", prefix, "--yes")
    assert not os.listdir(shared)


def test_the_hook_makes_what_this_pc_lacks_and_closes_it_to_others(pc, prefix, shared):
    copy, temporary, pythons = seen(pc.run(prefix / "gpuenv/python.exe", "-c", HOOK_HAS_NONE + WITH_HOOK))
    assert sorted(shared.iterdir()) == [copy, wine.local(temporary)]
    assert wine.local(pythons) == pc.home / "Temp"
    assert not (copy.stat().st_mode | wine.local(temporary).stat().st_mode) & 0o027  # Wine's rendering of the rights


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a folder to another account")
def test_a_folder_that_another_account_made_first_is_not_used(pc, prefix, shared):
    start = (prefix / "python.exe", "-c", HOOK_HAS_NONE + WITH_HOOK)
    seen(pc.run(*start))
    taken = list(shared.iterdir())
    for folder in taken:
        os.chown(folder, ANOTHER_ACCOUNT, -1)
    copy, temporary, _ = seen(pc.run(*start))
    assert len(taken) == 2 and not {copy, wine.local(temporary)} & set(taken)


def test_the_public_folder_serves_where_the_first_takes_nothing(pc, prefix, shared):
    shared.rmdir()
    assert seen(pc.run(prefix / "python.exe", "-c", HOOK_HAS_NONE + WITH_HOOK))[0].parent == pc.env["PUBLIC"]
    for folder in pc.env["PUBLIC"].iterdir():
        shutil.rmtree(folder)
