"""Real wheels of PyTorch, chosen for simulated cards. Those of its own index can't be had here, so PyPI's are taken."""

import contextlib
import json
import os
import subprocess
from pathlib import Path

import pytest

from tests.support import answer, codes
from tests.support.real import environment, workspace
from tests.support.torch_card import shown_to_torch

SEEN = """
import json, {first}, torch
cudnn = sorted({{line.split()[-1] for line in open("/proc/self/maps") if "libcudnn.so" in line}})
card = torch.cuda.get_device_name(0), torch.cuda.get_device_capability(0)
print(json.dumps([torch.cuda.is_available(), *card, torch.cuda.get_arch_list(), cudnn]))
"""
GTX_1070, T4_ON_470 = ("gtx1070", "570.86", "12.8"), ("t4", "470.256.02", "11.4")
RTX_3080, RTX_5090 = ("rtx3080", "580.95", "13.0"), ("rtx5090",)


@contextlib.contextmanager
def built(*options, on=None):
    """Build an env under a simulated card. With none, it is built for an RTX 5090 and computes on the CPU."""
    with workspace() as home:
        variables = environment(home) | (shown_to_torch(*on) if on else {})
        check = ("--verify", "libraries") if on else ("--gpu", "RTX 5090", "--driver", "580.65.06")
        yield answer("create", "--torch", "latest", *options, *check, env=variables), environment(home)


def assert_torch_sees(made, on, name, first="sys"):
    """Start the env's Python as an editor does, with no launcher."""
    command = [Path(made["prefix"], "bin/python"), "-c", SEEN.format(first=first)]
    done = subprocess.run(command, env=os.environ | shown_to_torch(*on), capture_output=True, text=True, timeout=300)
    assert done.returncode == 0 and "gpuenv:" not in done.stderr, done.stderr
    available, seen, (major, minor), targets, cudnn = json.loads(done.stdout.splitlines()[-1])
    assert available and name in seen and any(f"sm_{major}{each}" in targets for each in range(minor + 1))
    assert len(cudnn) == 1 and Path(cudnn[0]).is_relative_to(made["prefix"])


@pytest.fixture(scope="module")
def newest():
    with built("--keras", "3") as both:
        yield both


def test_keras_3_trains_on_the_newest_on_the_cpu(newest):
    made, _ = newest
    passed = {check["name"] for check in made["verification"]["checks"] if check["passed"]}
    assert (made["tensorflow"], made["torch"]) == (None, "2.16.0")
    assert passed >= {"matmul CPU:0", "convolution CPU:0", "training CPU:0", "keras CPU:0", "packages"}


@pytest.mark.parametrize(("on", "name"), [(RTX_3080, "RTX 3080"), (RTX_5090, "RTX 5090")])
def test_the_newest_sees_a_recent_card_and_has_code_for_it(newest, on, name):
    assert_torch_sees(newest[0], on, name)


@pytest.mark.parametrize(("on", "code"), [(GTX_1070, "gpu-too-old"), (T4_ON_470, "driver-too-old")])
def test_the_newest_fails_its_check_on_an_old_card_or_driver(newest, on, code):
    made, variables = newest
    failed = answer("verify", made["prefix"], "--level", "libraries", status=4, env=variables | shown_to_torch(*on))
    assert set(codes(failed, "error")) == {code}


@pytest.mark.extended
@pytest.mark.parametrize(("on", "name", "version"), [(GTX_1070, "GTX 1070", "2.7.1"), (T4_ON_470, "T4", "2.0.1")])
def test_an_old_card_or_driver_gets_a_release_with_code_for_it(on, name, version):
    with built(on=on) as (made, _):
        assert made["torch"] == version and made["gpu_verified"]
        assert_torch_sees(made, on, name)


@pytest.mark.extended
@pytest.mark.parametrize(("tensorflow", "torch"), [("2.20", "2.10.0"), ("2.10", "2.0.1")])
def test_both_frameworks_share_one_cudnn_in_either_order(tensorflow, torch):
    with built("--tf", tensorflow, on=RTX_3080) as (made, _):
        assert made["torch"] == torch and made["gpu_verified"]
        assert not list(Path(made["prefix"]).glob("lib/libcudnn*"))
        for first in ("tensorflow", "torch, tensorflow"):
            assert_torch_sees(made, RTX_3080, "RTX 3080", first)
