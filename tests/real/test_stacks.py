"""Real conda packages and real TensorFlow wheels, under the simulated driver."""

import subprocess

import pytest

from tests.support import answer, codes, gpuenv
from tests.support.conda_tools import executable
from tests.support.real import gpus_seen, real_env, stale_cudnn, workspace


@pytest.fixture(
    scope="module",
    params=[
        pytest.param(("2.3", "rtx2060s"), id="2.3"),
        pytest.param(("1.14", "rtx2080s"), marks=pytest.mark.extended, id="1.14"),
        pytest.param(("2.10", "rtx3080"), marks=pytest.mark.extended, id="2.10"),
        pytest.param(("2.22", "h100"), marks=pytest.mark.extended, id="2.22"),
    ],
)
def real(request):
    tf, machine = request.param
    with real_env(None, "--tf", tf, verify="kernels") as made:
        made.machine = machine
        yield made


def test_with_no_card_the_kernels_pass_on_the_cpu(real):
    verification = real.created["verification"]
    assert (verification["ok"], verification["device"]) == (True, "cpu")
    assert {"matmul", "convolution", "keras", "xla"} <= {
        c["name"].split()[0] for c in verification["checks"] if c["passed"]
    }
    assert "verified-on-cpu" in codes(real.created, "warning")


@pytest.mark.parametrize("start", ["gpuenv/python.sh", "bin/python"])
@pytest.mark.parametrize("stale", [False, True])
def test_the_gpu_registers_with_the_envs_own_cudnn(real, start, stale, tmp_path):
    path = stale_cudnn(tmp_path / "stale", real.created["cudnn"].partition(".")[0]) if stale else ""
    count, cudnn = gpus_seen(real.prefix / start, real.machine, LD_LIBRARY_PATH=path)
    assert count == 1
    assert cudnn and all(file.is_relative_to(real.prefix) for file in cudnn)


def test_libraries_pass_until_cudnn_is_deleted(real):
    check = ("verify", real.prefix, "--level", "libraries")
    assert answer(*check, machine=real.machine, env=real.env)["device"] == "gpu"
    files = list(real.prefix.glob("lib/libcudnn.so*"))
    for file in files:
        file.rename(file.with_name(f"gone-{file.name}"))
    try:
        assert "cudnn-missing" in codes(answer(*check, machine=real.machine, env=real.env, status=4), "error")
    finally:
        for file in files:
            file.with_name(f"gone-{file.name}").rename(file)


def test_kernels_fail_on_a_driver_that_runs_none(real):
    result = answer("verify", real.prefix, machine=real.machine, env=real.env, status=4)
    failed = [check["name"] for check in result["checks"] if not check["passed"]]
    assert failed[0] == "matmul GPU:0"
    # CUDA 11 and 12 take a driver that lacks functions for an old one.
    assert set(codes(result, "error")) <= {"kernel-failed", "probe-crashed", "driver-failed", "driver-too-old"}


def test_a_second_create_changes_nothing(real):
    tf = real.created["tensorflow"]
    assert answer("create", "--tf", tf, "--verify", "none", machine=real.machine, env=real.env)["changed"] is False


def test_a_later_pip_install_keeps_to_the_caps(real):
    cap = next(cap for cap in real.created["caps"] if cap.startswith("protobuf"))
    beyond = cap.replace("<", ">=")
    done = gpuenv("run", real.prefix, "--", "python", "-m", "pip", "install", beyond, env=real.env)
    assert done.returncode != 0
    assert cap in (done.stdout + done.stderr).replace(f"{beyond},", "").replace(f",{beyond}", "")


@pytest.mark.extended
def test_plain_conda_builds_the_same_stack_from_environment_yml():
    def freeze(prefix):
        command = [prefix / "bin/python", "-m", "pip", "list", "--format=freeze"]
        conda = sorted(file.name for file in prefix.glob("conda-meta/*.json"))
        return conda, subprocess.run(command, check=True, capture_output=True, text=True).stdout

    with real_env(None, "--tf", "2.3") as made, workspace() as folder:
        command = [executable("conda"), "env", "create", "-f", made.created["environment_file"], "-p", folder / "env"]
        subprocess.run(command, check=True, capture_output=True)
        assert freeze(folder / "env") == freeze(made.prefix)
        assert gpus_seen(folder / "env/bin/python", "rtx2060s")[0] == 1
