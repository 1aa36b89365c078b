"""Wheels that own one file, installed and solved by real uv from a small index. doctor's printed commands are run."""

import base64
import hashlib
import os
import shlex
import socket
import subprocess
import zipfile

import pytest
import uv

from tests.support import codes, tiny
from tests.support.doctor import TENSORFLOW, finding, printed
from tests.support.in_process import answer
from tests.support.toy_env import SITE, plain_venv

CLASH, NCCL = "library-clash", "nvidia/nccl/lib/libnccl.so.2"


def wheel(root, name, version, *needs, files=None):
    info = f"{name.replace('-', '_')}-{version}.dist-info"
    metadata = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\nProvides-Extra: and-cuda\n"
    files = {
        **(files or {}),
        f"{info}/METADATA": metadata + "".join(f"Requires-Dist: {need}\n" for need in needs),
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    }
    rows = [f"{info}/RECORD,,"]
    (root / "files").mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(root / "files" / f"{info.removesuffix('.dist-info')}-py3-none-any.whl", "w") as archive:
        for path, text in files.items():
            archive.writestr(path, text)
            digest = base64.urlsafe_b64encode(hashlib.sha256(text.encode()).digest()).decode().rstrip("=")
            rows.append(f"{path},sha256={digest},{len(text)}")
        archive.writestr(f"{info}/RECORD", "\n".join(rows))


class Setup:
    def __init__(self, folder, monkeypatch):
        self.index, self.env = folder / "index", plain_venv(folder / "it's an env")
        for name in [name for name in os.environ if name.startswith(("UV_", "PIP_"))]:
            monkeypatch.delenv(name)
        monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
        monkeypatch.setenv("UV_DEFAULT_INDEX", (self.index / "simple").as_uri())
        monkeypatch.setenv("UV_CACHE_DIR", str(folder / "cache"))
        for name, version in (("cu12", "2.21"), ("cu12", "2.27"), ("cu13", "2.30")):
            wheel(self.index, f"nvidia-nccl-{name}", version, files={NCCL: f"{name} {version}"})
        for version, nccl in (("2.18.1", "2.21"), ("2.20.0", "2.27")):
            files = {"tensorflow/__init__.py": TENSORFLOW.format(version=version, gpu=True, files=["libcuda.so.1"])}
            wheel(self.index, "tensorflow", version, f"nvidia-nccl-cu12=={nccl}; extra == 'and-cuda'", files=files)
        wheel(self.index, "cuda-toolkit", "13.0", "nvidia-nccl-cu13; extra == 'and-cuda'")
        wheel(self.index, "torch", "2.14", "cuda-toolkit[and-cuda]")
        wheel(self.index, "torch", "1.12")
        wheel(self.index, "torch", "2.13+cpu")
        wheel(self.index, "torchvision", "0.29", "torch==2.14")

    def older_torch(self):
        wheel(self.index, "torch", "2.10", "nvidia-nccl-cu12==2.27")
        wheel(self.index, "torchvision", "0.25", "torch==2.10")

    def install(self, *specs):
        tiny.index_wheels(self.index)
        for spec in specs:
            self.run(shlex.join(["uv", "pip", "install", "--python", str(self.env / "bin/python"), spec]))

    def run(self, *commands):
        for program, *words in map(shlex.split, commands):
            assert program == "uv"
            subprocess.run([uv.find_uv_bin(), *words], check=True, capture_output=True)

    def doctor(self):
        return answer("doctor", self.env, status=0)

    @property
    def nccl(self):
        return (self.env / SITE / NCCL).read_text()


@pytest.fixture
def setup(tmp_path, monkeypatch):
    return Setup(tmp_path, monkeypatch)


@pytest.mark.parametrize("tensorflow", ["2.20.0", "2.18.1"])
def test_the_cure_solves_with_torch_and_moves_tensorflow_only_if_it_must(setup, tensorflow):
    setup.older_torch()
    setup.install(f"tensorflow[and-cuda]=={tensorflow}", "torchvision==0.29")
    result = setup.doctor()
    assert "nvidia-nccl-cu13 2.30, which torch 2.14 brought, has overwritten" in finding(result, CLASH)["message"]
    remove, install, create = printed(result, CLASH)
    assert shlex.split(install)[5:] == ["tensorflow[and-cuda]==2.20.0", "torch==2.10", "torchvision==0.25"]
    assert create == f"gpuenv create --tf {tensorflow[:4]}"
    setup.run(remove, install)
    assert setup.nccl == "cu12 2.27" and CLASH not in codes(setup.doctor())


def test_where_no_version_solves_torch_gets_its_file_back_and_tensorflow_an_env(setup):
    setup.install("torch==2.14", "tensorflow[and-cuda]==2.20.0")
    result = setup.doctor()
    assert "was overwritten by" in finding(result, CLASH)["message"]
    assert finding(result, CLASH)["fix"].startswith("No version of torch")
    put_back, create = printed(result, CLASH)
    setup.run(put_back)
    assert (setup.nccl, create) == ("cu13 2.30", "gpuenv create --tf 2.20")


def test_an_index_that_gives_no_answer_is_not_taken_for_a_refusal(setup, monkeypatch):
    setup.install("tensorflow[and-cuda]==2.20.0", "torch==2.14")
    monkeypatch.setenv("UV_DEFAULT_INDEX", f"http://127.0.0.1:{_closed_port()}/simple")
    assert finding(setup.doctor(), CLASH)["fix"].startswith("The package index gave no answer")


def _closed_port():
    with socket.socket() as own:
        own.bind(("127.0.0.1", 0))
        return own.getsockname()[1]


def test_a_wheel_that_no_package_needs_is_removed(setup):
    setup.install("tensorflow[and-cuda]==2.20.0", "nvidia-nccl-cu13")
    setup.run(*printed(setup.doctor(), CLASH))
    assert setup.nccl == "cu12 2.27" and CLASH not in codes(setup.doctor())


def test_missing_cuda_is_not_cured_by_an_install_that_would_make_the_clash(setup):
    setup.older_torch()
    setup.install("tensorflow==2.20.0", "torch==2.14")
    result = setup.doctor()
    (missing,) = (each for each in result["findings"] if "torch 2.14 brought" in each["message"])
    setup.run(*printed(result, missing["code"])[:2])
    assert setup.nccl == "cu12 2.27" and CLASH not in codes(setup.doctor())
