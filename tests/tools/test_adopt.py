import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest
import uv

from tests.support import answer, codes, gpuenv, simulated, tiny
from tests.support.doctor import cudnn, distribution, foreign_env, toolkit
from tests.support.real import environment, gpus_seen, stale_cudnn, workspace
from tests.support.toy_env import PYTHON, SITE, output, put


def snapshot(prefix):
    return {path: path.is_file() and path.read_bytes() for path in prefix.rglob("*") if "__pycache__" not in path.parts}


def plain_venv(prefix, *installed):
    venv.create(prefix, symlinks=True)
    for name in installed:
        put(next(prefix.glob("lib/*/site-packages")) / f"{name}.dist-info/METADATA")
    return prefix


@pytest.mark.parametrize("undo", [["remove"], ["remove", "--yes"], ["adopt", "--undo"]])
def test_adopting_is_undone_exactly(undo, tmp_path):
    prefix = plain_venv(tmp_path / "my venv", "tensorflow-2.15.1")
    before = snapshot(prefix)
    adopted = answer("adopt", prefix / "bin/python")
    assert (adopted["tensorflow"], codes(adopted)) == ("2.15.1", ["cuda-libs-missing"])
    assert before.items() <= snapshot(prefix).items()
    assert output(adopted["launcher"], "-c", "import sys; print(sys.prefix)").strip() == str(prefix)
    assert answer("adopt", prefix)["changed"] is False
    assert [env["adopted"] for env in answer("list")["envs"]] == [True]
    answer(*undo, "my venv")
    assert snapshot(prefix) == before
    assert answer("list")["envs"] == []


@pytest.mark.parametrize(
    ("package", "code"),
    [
        ("tensorflow_cpu-2.10.1", "cpu-only-build"),
        ("tensorflow-1.15.5", "cpu-only-build"),
        ("tensorflow-2.3.4", "gpu-too-new"),
    ],
)
def test_what_launchers_cannot_cure_is_said(package, code, tmp_path):
    adopted = answer("adopt", plain_venv(tmp_path / "venv", package), machine="rtx3080")
    assert "gpuenv create --tf 2." in next(each["fix"] for each in adopted["findings"] if each["code"] == code)


def test_only_envs_are_adopted_and_nothing_is_overwritten(tmp_path):
    assert answer("adopt", tmp_path, status=2)["error"]["code"] == "not-an-env"
    prefix = plain_venv(tmp_path / "venv")
    mine = prefix / "gpuenv/python.sh"
    put(mine, "mine")
    assert answer("adopt", prefix, status=2)["error"]["code"] == "prefix-in-use"
    assert mine.read_text() == "mine"


def test_a_conda_env_is_adopted_by_name_and_never_replaced(mirror, tools, own_home):
    file = tiny.create("--verify", "none")["environment_file"]
    prefix = own_home / "elsewhere/theirs"
    subprocess.run([tools["conda"], "env", "create", "-f", file, "-p", prefix], check=True, capture_output=True)
    assert codes(answer("adopt", "theirs")) == []
    assert answer("verify", "theirs", "--level", "libraries", machine="h100")["ok"]
    assert tiny.create("--prefix", prefix, "--replace", status=2)["error"]["code"] == "prefix-in-use"
    assert gpuenv("adopt", tiny.NAME, "--undo").returncode == 2
    answer("remove", "theirs", "--yes")
    assert (prefix / "bin/python").exists() and not (prefix / "gpuenv").exists()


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


def test_an_adopted_env_sees_what_it_saw_before(tmp_path, own_home):
    prefix, user = tmp_path / "venv", own_home / ".local" / SITE
    venv.create(prefix, symlinks=True, system_site_packages=True)
    distribution(prefix / SITE, "tensorflow_cpu", "2.10.1")
    distribution(user, "tensorflow", "2.15.1")
    code = "import sys; print(sys.path)"
    before = output(prefix / "bin/python", "-c", code)
    adopted = answer("adopt", prefix)
    assert str(user) in before and adopted["tensorflow"] == "2.10.1"
    assert output(prefix / "bin/python", "-c", code) == output(adopted["launcher"], "-c", code) == before
    assert gpuenv("run", prefix, "--", "python", "-c", code).stdout.strip() == before


def test_an_isolated_venv_is_not_credited_with_the_users_tensorflow(tmp_path, own_home):
    distribution(own_home / ".local" / SITE, "tensorflow", "2.15.1")
    assert answer("adopt", plain_venv(tmp_path / "venv"))["tensorflow"] is None


@pytest.mark.extended
def test_a_venv_with_tensorflow_and_cuda_gets_the_gpu(tmp_path):
    """2.16.1 doesn't find the NVIDIA wheels that it installs."""
    with workspace() as home:
        prefix = home / "venv"
        for words in (
            ["venv", "-p", sys.executable, prefix],
            ["pip", "install", "-p", prefix, "tensorflow[and-cuda]==2.16.1"],
        ):
            subprocess.run([uv.find_uv_bin(), "--cache-dir", home / "uv", *words], check=True, capture_output=True)
        assert gpus_seen(prefix / "bin/python", "a100")[0] == 0
        adopted = answer("adopt", prefix, machine="a100", env=environment(home))
        for python in (adopted["launcher"], prefix / "bin/python"):
            count, cudnn = gpus_seen(python, "a100", LD_LIBRARY_PATH=stale_cudnn(tmp_path / "stale", 8))
            assert count == 1 and all(file.is_relative_to(prefix) for file in cudnn)
        assert answer("verify", prefix, "--level", "libraries", machine="a100", env=environment(home))["ok"]
