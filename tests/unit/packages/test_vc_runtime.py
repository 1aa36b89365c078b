"""The Visual C++ runtime, which Windows envs and micromamba need."""

from pathlib import Path

import pytest

from provisioner.decide.request import Request
from provisioner.errors import Exit, GpuenvError
from provisioner.model import WINDOWS, Machine
from provisioner.operations.plan import plan
from provisioner.packages.conda.vc_runtime import supply_runtime
from provisioner.system.folders import package_folder
from tests.support.toy_env import put

RUNTIME = ("msvcp140.dll", "vcruntime140.dll", "vcruntime140_1.dll")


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


def test_with_none_to_borrow_the_runtime_is_fetched(micromamba):
    supply_runtime(micromamba, lambda: [put(package_folder() / "vc14_runtime-14-0" / name, name) for name in RUNTIME])
    assert tuple(micromamba.with_name(name).read_text() for name in RUNTIME) == RUNTIME
