"""Broken Linux setups of real packages. doctor names the cause, and the command that it prints cures it."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import uv

from provisioner.catalog.load import load_catalog
from provisioner.packages.pypi import pip_config
from provisioner.system.download import Network
from tests.support import answer, codes, gpuenv
from tests.support.conda_tools import CACHE, UV_CACHE, executable
from tests.support.doctor import arguments, cudnn, finding, printed, row, search_path, snapshot
from tests.support.real import LIST_GPUS, environment, gpus_seen, workspace

OUTSIDE = dict(os.environ)  # read at import, before a test moves HOME


def conda_env(prefix, *specs):
    command = [executable("micromamba"), "create", "-qy", "-p", prefix, "--override-channels", "-c", "conda-forge"]
    subprocess.run([*command, *specs], env={**OUTSIDE, "CONDA_PKGS_DIRS": str(CACHE / "pkgs")}, check=True)
    return prefix


def by_hand(prefix, python, tensorflow):
    """A conda env with pip's TensorFlow and no CUDA."""
    conda_env(prefix, f"python={python}", "pip")
    caps = load_catalog().releases[tensorflow.rpartition(".")[0]].caps
    command = [uv.find_uv_bin(), "pip", "install", "-q", "--python", prefix / "bin/python"]
    variables = pip_config.uv_environment({"UV_CACHE_DIR": str(UV_CACHE), **OUTSIDE}, Network())
    subprocess.run([*command, f"tensorflow-gpu=={tensorflow}", *caps], env=variables, check=True)
    return prefix / "bin/python"


def build_as_printed(command, machine, variables):
    """The simulated driver runs no kernel, so with TensorFlow the build ends in a failed check, and keeps the env."""
    done = gpuenv(*arguments(command), "--json", machine=machine, env=variables)
    assert done.returncode in (0, 4), done.stdout + done.stderr
    return Path(json.loads(done.stdout)["prefix"])


@pytest.fixture(scope="module")
def home():
    with workspace() as folder:
        yield folder


@pytest.fixture(scope="module")
def cuda_10_0(home):
    return conda_env(home / "cuda-10.0", "--no-deps", "cudatoolkit=10.0") / "lib"


@pytest.fixture(scope="module")
def tensorflow_1_14(home):
    return by_hand(home / "old", "3.7", "1.14.0")


@pytest.mark.extended
def test_no_cudnn_and_a_removed_cuda_on_the_path(home, cuda_10_0, tensorflow_1_14):
    machine, path = "rtx2080s", search_path(home / "cuda-10.1/lib64", cuda_10_0)
    variables, before = environment(home) | path, snapshot(home / "old")
    result = answer("doctor", "--python", tensorflow_1_14, status=4, machine=machine, env=variables)
    assert (codes(result, "error"), result["gpus_registered"]) == (["cudnn-missing"], 0)
    assert Path(row(result, "cublas")["path"]).parent == cuda_10_0
    assert f"LD_LIBRARY_PATH: {home}/cuda-10.1/lib64" in finding(result, "dead-path-entry")["evidence"]
    assert "CUDA Version: 10.2" in finding(result, "driver-ceiling")["message"]
    assert snapshot(home / "old") == before

    prefix = build_as_printed(*printed(result), machine, variables)
    healthy = answer("doctor", prefix.name, machine=machine, env=variables)
    assert (healthy["cause"], [start["gpus_registered"] for start in healthy["starts"]]) == (None, [1, 1])
    assert all(Path(each["path"]).is_relative_to(prefix) for each in healthy["libraries"])


@pytest.mark.extended
def test_stale_cudnns_under_a_program_that_isnt_python(home, cuda_10_0, tensorflow_1_14):
    """TensorFlow's own libraries stand in for the program, which doctor is never shown."""
    new = conda_env(home / "cudnn", "--no-deps", "cudnn=7.6.5") / "lib"
    stale = [cudnn(home / f"stale-{number}", number) for number in (7102, 7301)]
    machine, variables = "gtx1070", environment(home) | search_path(*stale, cuda_10_0, new)
    result = answer("doctor", "--python", sys.executable, status=4, machine=machine, env=variables)
    assert (result["cause"], result["tensorflow"], row(result, "cudnn")["version"]) == (
        "library-shadowed",
        None,
        "7.1.2",
    )
    assert [other["version"] for other in row(result, "cudnn")["others"]][:2] == ["7.3.1", "7.6.5"]

    create, run = printed(result)
    prefix = build_as_printed(create, machine, variables)
    done = gpuenv(*arguments(run)[:-1], tensorflow_1_14, "-c", LIST_GPUS, machine=machine, env=variables)
    assert done.stdout.split() == ["GPUS", "1", str(prefix / "lib/libcudnn.so.7.6.5")], done.stderr
    healthy = answer("doctor", prefix.name, machine=machine, env=variables)
    assert healthy["cause"] is None and len(row(healthy, "cudnn")["others"]) >= 3


@pytest.mark.extended
def test_tensorflow_2_0_on_a_system_cuda_10_2(home):
    """On Python 3.6, the oldest that doctor examines."""
    system = conda_env(home / "cuda-10.2", "--no-deps", "cudatoolkit=10.2", "cudnn=7.6.5") / "lib"
    python, machine = by_hand(home / "r-reticulate", "3.6", "2.0.4"), "rtx2070s"
    variables = environment(home) | search_path(system)
    result = answer("doctor", python.parents[1], status=4, machine=machine, env=variables)
    assert (codes(result, "error"), result["gpus_registered"]) == (["cuda-version-mismatch"], 0)
    assert "10.0" in finding(result, "cuda-version-mismatch")["message"]
    assert "10.2" in finding(result, "cuda-version-mismatch")["message"]

    prefix = build_as_printed(*printed(result), machine, variables)
    assert gpus_seen(prefix / "bin/python", machine, **search_path(system))[0] == 1  # bare, as under R
