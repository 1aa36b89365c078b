"""`adopt` on a venv with real TensorFlow and NVIDIA's wheels."""

import subprocess
import sys

import pytest
import uv

from tests.support import answer
from tests.support.real import environment, gpus_seen, stale_cudnn, workspace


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
