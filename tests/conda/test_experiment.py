"""A build that is an experiment becomes an env only if it computes on the card."""

import os
from pathlib import Path

import pytest

from provisioner.diagnosis.verify import run_probe
from provisioner.diagnosis.verify.results import Verification
from provisioner.errors import GpuenvError
from provisioner.model import Request
from provisioner.operations.create import Options, create
from tests.support import driver_variables
from tests.support.choosing import copied_catalogue
from tests.support.toy_env import PYTHON

ROW = "  - {release: 2.22, variant: trial, like: pypi, caveat: Nobody has tried it.}\n"
UNCHECKED = Options("it", verify="none")


@pytest.fixture(autouse=True)
def catalogue(mirror, tmp_path):
    with copied_catalogue(tmp_path / "envspecs", ROW):
        yield


@pytest.fixture
def card(monkeypatch):
    for name, value in driver_variables("t4", dict(os.environ)).items():
        monkeypatch.setenv(name, value)


def request(**more):
    return Request("2.22", PYTHON, variant="trial", **more)


def test_one_that_fails_leaves_no_env_unless_it_is_forced(card, own_home):
    with pytest.raises(GpuenvError) as caught:
        create(request(), options=UNCHECKED)
    assert (caught.value.code, caught.value.status) == ("experiment-failed", 4)
    assert not (own_home / ".conda/envs/it").exists()
    assert Path(create(request(force=True), options=UNCHECKED).launcher).exists()


def test_one_that_passes_the_kernel_check_is_kept(card, monkeypatch):
    def passing(env, level, machine, progress, allow_cpu):  # the simulated driver runs no kernel
        return Verification(level, "gpu", True, (), (), (), "", None)

    monkeypatch.setattr(run_probe, "verify_env", passing)
    made = create(request(), options=UNCHECKED)
    assert made.env.ready and made.verification.level == "kernels"


def test_without_a_card_nothing_is_downloaded(mirror):
    with pytest.raises(GpuenvError) as caught:
        create(request(), options=UNCHECKED)
    assert (caught.value.code, caught.value.status, mirror.requests) == ("experiment-failed", 3, [])
