"""The .exe launchers and the shell code for Windows, as far as they can be checked without Wine."""

import io
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from provisioner.activation import executables, launchers
from provisioner.activation.model import Contents, build_activation, variables_set_by
from provisioner.activation.shells import CMD, POWERSHELL
from provisioner.errors import GpuenvError
from provisioner.model import WINDOWS, Env, Machine, Stack

PREFIX = r"C:\Users\Jürgen\.conda\envs\tf"


def active(prefix=PREFIX):
    env = Env(prefix, Stack(WINDOWS, "2.3.4", "3.8", "10.1", "7.6.5", variables=(("A", "1"),)), Machine(WINDOWS))
    libdevice = (("nvvm/libdevice/libdevice.10.bc", "Library/bin/libdevice.10.bc"),)
    return build_activation(env, Contents(python="python.exe", site_packages="Lib/site-packages", cuda_files=libdevice))


def test_an_exe_is_the_stub_a_line_and_a_zip():
    built = executables.files(active(), b"MZ")
    assert built == executables.files(active(), b"MZ")
    assert sorted(built) == ["Library/bin/gpuenv-python.exe", "gpuenv/python.exe", "gpuenv/run.exe"]
    for path, content in built.items():
        assert content.startswith(b"MZ#!<launcher_dir>\\" + b"..\\" * path.count("/") + b"python.exe -I -S\nPK")
        assert zipfile.ZipFile(io.BytesIO(content)).read("__main__.py").isascii()


PIECES = st.lists(st.sampled_from([PREFIX, ";", " ", "-a", "file", "--xla_gpu_cuda_data_dir=x", '"']), max_size=5)
NAMES = st.sampled_from(["PATH", "XLA_FLAGS", "GPUENV_XLA_FLAG", "TF_FORCE_GPU_ALLOW_GROWTH", "A", "OTHER"])


@given(st.dictionaries(NAMES, PIECES.map("".join)))
def test_the_exe_sets_what_every_other_way_sets(environment):
    starter = {"__name__": "starter"}
    exec(executables.starter(active(), "python.exe"), starter)
    changed = {**environment, "PYTHONHOME": "x"}
    starter["activate"](changed)
    assert changed == environment | variables_set_by(active(), environment)


def test_shell_code_is_ascii_since_the_code_page_is_unknown():
    assert launchers.shell_code(active(), POWERSHELL).isascii()
    assert r"CONDA_PREFIX=%USERPROFILE%\.conda" in launchers.shell_code(active(), CMD, home=r"C:\Users\Jürgen")
    with pytest.raises(GpuenvError, match="misread"):
        launchers.shell_code(active(), CMD, home=r"C:\Users\ann")
