"""What `create` and `lock` do for an RTX 5090 where the channel lacks conda-forge's build."""

import pytest

from provisioner.catalog.load import load_catalog
from provisioner.decide.request import package_name
from provisioner.model import Request
from provisioner.operations.plan import plan
from provisioner.packages.lockfile import read_lock
from tests.support import answer, codes, tiny
from tests.support.machines import machine
from tests.support.toy_env import PYTHON, put

QUICK = ("--python", PYTHON, "--verify", "none")
ON = {"machine": "rtx5090"}


@pytest.fixture(autouse=True)
def with_cuda_for_the_card(mirror):
    stack = plan(Request("2.22"), machine("12.0")).stack
    for spec in stack.conda:
        if package_name(spec) not in ("python", "pip"):
            tiny.conda_package(mirror.root / "conda/conda-forge", package_name(spec), spec.partition("=")[2] or "13")
    assert load_catalog().build_of(plan(Request(python=PYTHON), machine("12.0")).stack).variant == "conda-forge"


def test_create_goes_on_says_so_and_finds_the_env_again(mirror):
    made = answer("create", *QUICK, **ON)
    assert (made["name"], made["tensorflow"]) == ("tf-2.22", "2.22.0") and "build-lacking" in codes(made, "warning")
    asked = len(mirror.requests)
    for more in ((), ("--update",), ("--name", "tf-2.22")):
        again = answer("create", *QUICK, *more, **ON)
        assert (again["changed"], again["prefix"], again["changes"]) == (False, made["prefix"], made["changes"])
    assert len(mirror.requests) == asked


@pytest.mark.parametrize("machines", ["", "machines: [{platform: linux-64, gpu: RTX 5090, driver: 580.65}]"])
def test_a_spec_goes_on_too(tmp_path, machines):
    spec = put(tmp_path / "spec.yml", f"name: lab\npython: '{PYTHON}'\nformat: 1\n{machines}\n")
    assert "build-lacking" in codes(answer("lock", spec, "-o", tmp_path / "it.lock", **ON), "warning")
    (locked,) = read_lock(tmp_path / "it.lock").stacks
    assert (locked.stack.tensorflow, locked.stack.variant) == ("2.22.0", "pypi")
    assert answer("create", spec, "--verify", "none", **ON)["tensorflow"] == "2.22.0"
    assert answer("create", spec, "--verify", "none", **ON)["changed"] is False


def test_a_build_that_was_named_never_gives_way():
    assert answer("create", "--build", "conda-forge", *QUICK, status=1, **ON)["error"]["code"] == "unsolvable"
