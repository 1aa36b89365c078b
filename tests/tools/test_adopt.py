"""`adopt` on a venv whose TensorFlow and CUDA libraries lie outside it."""

import os
import shutil
import sys
import sysconfig
from pathlib import Path

import pytest

from tests.support import answer, codes, simulated
from tests.support.doctor import cudnn, foreign_env, toolkit
from tests.support.toy_env import PYTHON, SITE, output


def base_python(root):
    """A Python installation of its own, which borrows this one's standard library."""
    standard = Path(sysconfig.get_path("stdlib"))
    (root / SITE).mkdir(parents=True)
    for entry in standard.iterdir():
        if entry.name != "site-packages":
            (root / f"lib/python{PYTHON}" / entry.name).symlink_to(entry)
    for library in standard.parent.glob("libpython*"):
        (root / "lib" / library.name).symlink_to(library)
    (root / "bin").mkdir()
    return shutil.copy(os.path.realpath(sys.executable), root / "bin/python3")


@pytest.mark.parametrize("where", ["base", "user"])
def test_tensorflow_and_cuda_are_found_where_the_envs_python_finds_them(where, tmp_path, own_home):
    prefix = tmp_path / "venv"
    output(base_python(tmp_path / "base"), "-m", "venv", "--without-pip", "--system-site-packages", prefix)
    site = (tmp_path / "base" if where == "base" else own_home / ".local") / SITE
    shutil.copytree(foreign_env(tmp_path / "model") / SITE, site, dirs_exist_ok=True)
    cudnn(toolkit(site / "nvidia/all/lib", "10.1"), 7605)
    adopted = answer("adopt", prefix, machine="rtx2060s")
    assert (adopted["tensorflow"], codes(adopted)) == ("2.3.4", [])
    code = "import tensorflow as tf; print(tf.config.experimental.list_physical_devices('GPU'))"
    for python in (adopted["launcher"], prefix / "bin/python"):
        assert output(*simulated("rtx2060s"), python, "-c", code) == "['GPU:0']"
    assert answer("verify", prefix, "--level", "libraries", machine="rtx2060s")["ok"]
    assert answer("doctor", prefix, machine="rtx2060s")["cause"] is None
    assert answer("adopt", prefix, machine="rtx2060s")["changed"] is False
