"""Compatibility envs and conda-forge's builds, from real packages, under the simulated driver."""

import subprocess
from pathlib import Path

import pytest

from tests.support import answer, codes
from tests.support.real import gpus_seen, real_env

COMPAT = ("--tf", "1.15", "--compat")
KERNELS = {"matmul", "convolution", "keras", "xla"}


@pytest.fixture(scope="module")
def compat():
    """Built where there is no card, so that its kernels run on the CPU."""
    with real_env(None, *COMPAT, "--gpu", "RTX 3080", "--pip", "keras==2.2.4", verify="kernels") as made:
        yield made


def passed(made):
    return {check["name"].split()[0] for check in made.created["verification"]["checks"] if check["passed"]}


def pip(prefix, *words):
    done = subprocess.run([prefix / "gpuenv/python.sh", "-m", "pip", *words], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_a_compat_env_computes_as_1_15_and_registers_the_gpu(compat):
    assert passed(compat) >= KERNELS
    assert compat.created["verification"]["checks"][0]["detail"] == "TensorFlow 2.5.3, acting as 1.15.5"
    count, cudnn = gpus_seen(compat.prefix / "gpuenv/python.sh", "rtx3080")
    assert count == 1 and cudnn and all(file.is_relative_to(compat.prefix) for file in cudnn)
    assert "No broken requirements" in pip(compat.prefix, "check")


def test_a_layer_that_has_lost_a_file_is_a_fault_that_doctor_mends(compat):
    (file,) = compat.prefix.glob("lib/python3.7/site-packages/_gpuenv_tf1/start.py")
    file.unlink()
    on = {"machine": "rtx3080", "env": compat.env}
    failed = answer("verify", compat.prefix, "--level", "libraries", status=4, **on)
    assert codes(failed, "error") == ["compat-layer-broken"]
    assert answer("doctor", "--fix", compat.prefix, **on)["repairs"] == ["activation"] and file.exists()


def test_its_lock_gives_an_env_that_verifies_also_under_mig(compat):
    replay = ("create", "--lock", compat.prefix / "gpuenv/lock.yml", "--name", "copy", "--verify", "libraries")
    made = answer(*replay, machine="mig", env=compat.env)
    assert made["serves"] == "1.15" and made["gpu_verified"]
    assert "No broken requirements" in pip(Path(made["prefix"]), "check")


@pytest.mark.extended
def test_a_compat_env_registers_an_h100():
    with real_env("h100", *COMPAT, verify="libraries") as made:
        assert made.created["cuda"] == "11.8" and made.created["gpu_verified"]


@pytest.mark.extended
def test_conda_forges_cuda_build_registers_the_gpu():
    with real_env("rtx4090", "--tf", "2.14", "--build", "conda-forge", verify="libraries") as made:
        assert made.created["gpu_verified"] and list(made.prefix.glob("conda-meta/tensorflow-2.14.0-cuda118*.json"))


@pytest.mark.extended
def test_conda_forges_cpu_build_computes():
    with real_env(None, "--tf", "2.19", "--build", "conda-forge", "--cpu", verify="kernels") as made:
        assert passed(made) >= KERNELS and list(made.prefix.glob("conda-meta/tensorflow-2.19.1-cpu*.json"))
