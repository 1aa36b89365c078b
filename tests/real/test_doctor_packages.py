"""Real packages that don't go together, in envs that gpuenv didn't make. The commands that doctor prints cure them."""

import os
import shlex
import subprocess

import pytest
import uv

from provisioner.packages.pypi import pip_config
from provisioner.system.download import Network
from tests.support import answer, codes
from tests.support.conda_tools import UV_CACHE
from tests.support.doctor import arguments, finding, printed
from tests.support.real import environment, workspace
from tests.support.torch_card import shown_to_torch
from tests.support.toy_env import plain_venv

UV = pip_config.uv_environment({"UV_CACHE_DIR": str(UV_CACHE), **os.environ}, Network())  # before a test moves HOME
OTHER = "package-needs-other-tensorflow"


@pytest.fixture
def home():
    with workspace() as folder:
        yield folder


def run(*commands):
    for program, *words in map(shlex.split, commands):
        assert program == "uv"
        subprocess.run([uv.find_uv_bin(), *words], env=UV, check=True)


def by_hand(home, *installs):
    python = plain_venv(home / "env") / "bin/python"
    run(*(f"uv pip install -q --python {python} {words}" for words in installs))
    return python


@pytest.mark.extended
def test_tensorflow_addons_of_an_earlier_release(home):
    python = by_hand(home, "tensorflow-cpu==2.15.1 tensorflow-addons==0.20.0")
    result = answer("doctor", "--python", python, status=4, env=environment(home))
    assert codes(result, "error") == [OTHER] and "keras" in finding(result, OTHER)["evidence"][0]
    install, _ = printed(result)
    assert "tensorflow-addons==0.23.0" in install
    run(install)
    subprocess.run([python, "-c", "import tensorflow_addons; tensorflow_addons.layers.GELU()([1.0])"], check=True)


@pytest.mark.extended
def test_tensorflow_addons_on_a_release_that_it_never_had(home):
    python = by_hand(home, "tensorflow==2.17.1 tensorflow-addons==0.23.0")
    result = answer("doctor", "--python", python, status=4, env=environment(home))
    assert codes(result, "error") == [OTHER] and "none for 2.17" in finding(result, OTHER)["message"]
    create, remove = printed(result)
    assert "--tf 2.15" in create
    answer(*arguments(create), "--dry-run", env=environment(home))
    run(remove)
    assert answer("doctor", "--python", python, env=environment(home))["cause"] is None


@pytest.mark.extended
def test_torchs_cudnn_and_nccl_for_cuda_13_over_tensorflows(home):
    """Of torch's CUDA, only the two packages that clash are installed."""
    torch = "--no-deps torch==2.14.1 nvidia-cudnn-cu13==9.24.0.43 nvidia-nccl-cu13==2.30.7"
    python, options = (
        by_hand(home, "tensorflow[and-cuda]==2.20.0", torch),
        {"machine": "rtx4090", "env": environment(home)},
    )
    result = answer("doctor", "--python", python, status=4, **options)
    message = finding(result, result["cause"])["message"]
    assert result["cause"] == "library-clash" and message.count("which torch 2.14.1 brought, has overwritten") == 2
    remove, install, _ = printed(result)
    run(remove, install)
    healthy = answer("doctor", "--python", python, env=environment(home) | shown_to_torch("rtx4090"))
    assert (healthy["cause"], healthy["gpus_registered"]) == (None, 1)
    code = "import torch; print(torch.version.cuda, torch._C._cudnn.getRuntimeVersion())"
    assert subprocess.check_output([python, "-c", code], text=True).startswith("12.")
