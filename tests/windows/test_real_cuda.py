"""TensorFlow 2.10 with NVIDIA's own DLLs of CUDA 11.8 and cuDNN 8.9 under Wine.

The DLLs come from NVIDIA's wheels, and are put where conda's packages have them.
"""

import os

import pytest

from tests.support import codes, wine, wine_stack

pytestmark = pytest.mark.extended

MACHINE = "rtx4060"
WHEELS = {
    "cuda-runtime": "11.8.89",
    "cuda-nvrtc": "11.8.89",
    "cublas": "11.11.3.6",
    "cufft": "10.9.0.58",
    "curand": "10.3.0.86",
    "cusolver": "11.4.1.48",
    "cusparse": "11.7.5.86",
    "cudnn": "8.9.5.29",
}
LIST_GPUS = "import tensorflow as tf; print(len(tf.config.list_physical_devices('GPU')), flush=True)"


@pytest.fixture(scope="module")
def pc():
    with wine.user("Jürgen Müller") as user, wine_stack.micromamba_release() as release:
        user.env |= release
        yield user


@pytest.fixture(scope="module")
def prefix(pc):
    with wine.once("real-cuda", WHEELS) as needed:
        if needed:
            wheels = (f"nvidia-{name}-cu11=={version}" for name, version in WHEELS.items())
            wine.pip_install(wine.ROOT / "real-cuda", "3.10", "--no-deps", *wheels)
    channel = wine_stack.build_channel(pc.home / "empty", {("cudatoolkit", "11.8.0"): {}, ("cudnn", "8.9.7.29"): {}})
    options = ("--name", "tf", "--cuda", "11.8", "--cudnn", "8.9", "--channel", channel, "--verify", "none")
    made = pc.answer("create", *options, machine=MACHINE)
    assert (made["tensorflow"], made["cuda"]) == ("2.10.1", "11.8")
    for dll in (wine.ROOT / "real-cuda").glob("Lib/site-packages/nvidia/*/bin/*.dll"):
        os.link(dll, wine.local(made["prefix"]) / "Library/bin" / dll.name)
    return wine.local(made["prefix"])


def test_the_launcher_registers_the_gpu(pc, prefix):
    done = pc.run(prefix / "gpuenv/python.exe", "-c", LIST_GPUS, machine=MACHINE)
    assert done.stdout == "1\n" and "gpuenv:" not in done.stderr, done.stderr


def test_verify_opens_every_library_and_runs_ptxas(pc, prefix):
    result = pc.answer("verify", "tf", "--level", "libraries", machine=MACHINE)
    assert result["ok"] and not codes(result, "error")


def test_cudnn_finds_its_parts_by_name(pc, prefix):
    """It opens them, and the zlib that its files name, only when they are needed."""
    code = "import ctypes; print(ctypes.CDLL('cudnn64_8.dll', winmode=8).cudnnCnnInferVersionCheck())"
    assert pc.run(prefix / "gpuenv/python.exe", "-c", code, machine=MACHINE).stdout == "0\n"
    assert (prefix / "Library/bin/zlibwapi.dll").is_file()
