"""The rules for Windows that need no Wine."""

import io
import zipfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from provisioner.activation import executables, launchers
from provisioner.activation.model import Contents, build_activation, variables_set_by
from provisioner.activation.shells import CMD, POWERSHELL
from provisioner.building import path_length
from provisioner.decide.request import Request
from provisioner.errors import Exit, GpuenvError
from provisioner.model import WINDOWS, Env, Machine, Stack
from provisioner.operations.plan import plan
from provisioner.packages.conda.vc_runtime import supply_runtime
from provisioner.system import datafiles
from tests.support.toy_env import put

PREFIX = r"C:\Users\Jürgen\.conda\envs\tf"
RUNTIME = ("msvcp140.dll", "vcruntime140.dll", "vcruntime140_1.dll")


def active(prefix=PREFIX):
    env = Env(prefix, Stack(WINDOWS, "2.3.4", "3.8", "10.1", "7.6.5", variables=(("A", "1"),)), Machine(WINDOWS))
    libdevice = (("nvvm/libdevice/libdevice.10.bc", "Library/bin/libdevice.10.bc"),)
    return build_activation(env, Contents(python="python.exe", site_packages="Lib/site-packages", cuda_files=libdevice))


def too_long(prefix, cache=r"C:\c"):
    longest = datafiles.load("windows.yaml")["longest_path"]
    return [
        each.severity for each in path_length.path_findings(prefix, cache, int(longest["module"]), int(longest["file"]))
    ]


def test_the_default_place_fits_the_longest_account_name():
    home = "C:\\Users\\" + "n" * 20 + ".DOMAIN"
    assert too_long(rf"{home}\.conda\envs\tf-2.10-knime-script", rf"{home}\gpuenv\cache") == []


@pytest.mark.parametrize(("length", "expected"), [(71, []), (72, ["warning"]), (106, ["warning"]), (107, ["error"])])
def test_path_limits(length, expected):
    assert too_long("C:\\".ljust(length, "x")) == expected


def test_a_deep_cache_names_its_own_cure():
    (found,) = path_length.path_findings(r"C:\e", "C:\\" + "x" * 100, 134, 169)
    assert found.severity == "error" and "GPUENV_CACHE" in found.fix


def test_every_windows_stack_brings_the_runtime():
    for request in (Request(tensorflow="2.3"), Request(tensorflow="2.20", cpu=True)):
        assert "vc14_runtime" in plan(request, Machine(WINDOWS)).stack.conda


@pytest.fixture
def micromamba(tmp_path, monkeypatch):
    """On a Windows that has no Visual C++ runtime."""
    monkeypatch.setenv("SYSTEMROOT", str(tmp_path / "Windows"))
    monkeypatch.setenv("PATH", "")
    monkeypatch.delenv("CONDA_PKGS_DIRS", raising=False)
    return put(tmp_path / "tool/micromamba.exe")


def test_no_runtime_anywhere_is_refused(micromamba):
    put(Path.home() / ".conda/envs/half/vcruntime140.dll")
    with pytest.raises(GpuenvError) as raised:
        supply_runtime(micromamba)
    assert (raised.value.code, raised.value.status) == ("msvc-runtime-missing", Exit.REFUSED)
    assert list(micromamba.parent.iterdir()) == [micromamba]


def test_micromamba_borrows_an_envs_runtime(micromamba):
    for name in RUNTIME:
        put(Path.home() / ".conda/envs/old" / name, name)
    supply_runtime(micromamba)
    assert tuple(micromamba.with_name(name).read_text() for name in RUNTIME) == RUNTIME


def test_an_exe_is_the_stub_a_line_and_a_zip():
    built = executables.files(active(), b"MZ")
    assert built == executables.files(active(), b"MZ")
    assert sorted(built) == ["gpuenv/python.exe", "gpuenv/run.exe"]
    for content in built.values():
        assert content.startswith(b"MZ#!<launcher_dir>\\..\\python.exe -I -S\nPK")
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
