"""What `verify` makes of an env that serves an older release, and what it says while the GPU is slow."""

import threading
from dataclasses import replace

import pytest

from provisioner.diagnosis.explain_failure import explainer
from provisioner.diagnosis.verify import step_progress
from provisioner.diagnosis.verify.checks import judge_verification
from provisioner.diagnosis.verify.device import DeviceChoice
from provisioner.model import LINUX, Env, Machine, Request, Stack
from provisioner.operations.plan import plan
from provisioner.probe_report import ProbeReport, Step
from tests.support.machines import machine

ENV = Env("/envs/tf", Stack(LINUX, "2.5.3", "3.7", None, None), Machine(LINUX))


@pytest.mark.parametrize(
    ("serves", "facts", "expected"),
    [
        ("1.15", {"claims": "1.15.5", "graph_mode": True}, []),
        ("1.15", {}, ["compat-layer-broken"]),
        ("1.15", {"claims": "1.15.5", "graph_mode": False}, ["compat-layer-broken"]),
        ("1.15", {"claims": "1.14.0", "graph_mode": True}, ["compat-layer-broken"]),
        ("1.15", {"version": "1.15.5"}, ["tensorflow-version-mismatch"]),
        ("1.15", {"version": "2.10.1", "claims": "1.15.5", "graph_mode": True}, ["tensorflow-version-mismatch"]),
        ("2.3", {}, []),
    ],
)
def test_the_import_must_be_the_installed_release_acting_as_the_served_one(serves, facts, expected):
    env = replace(ENV, stack=replace(ENV.stack, serves=serves))
    step = Step("import", facts={"version": "2.5.3", "path": "/envs/tf/tensorflow/__init__.py", **facts})
    result = judge_verification(
        env, "libraries", DeviceChoice("cpu"), ProbeReport((step,)), explainer(env, env.machine)
    )
    assert ([finding.code for finding in result.findings], result.ok) == (expected, not expected)


@pytest.mark.parametrize(
    ("asked", "card"), [(Request(), "12.0"), (Request("1.15", compat=True), "9.0"), (Request("2.10"), "9.0")]
)
def test_a_card_is_not_blamed_for_what_another_build_of_the_release_lacks(asked, card):
    env = Env("/envs/tf", plan(asked, machine(card)).stack, machine(card))
    step = Step("matmul", "GPU:0", error="failed call to cuDevicePrimaryCtxRetain: CUDA_ERROR_OUT_OF_MEMORY")
    result = judge_verification(
        env, "kernels", DeviceChoice("gpu", 1), ProbeReport((step,)), explainer(env, env.machine)
    )
    assert [finding.code for finding in result.findings] == ["gpu-memory"]


def test_a_long_step_on_the_gpu_is_reported_with_its_limit(monkeypatch):
    monkeypatch.setattr(step_progress, "_SECONDS_BETWEEN_REPORTS", 0.001)
    said, repeated = [], threading.Event()

    def progress(line):
        said.append(line)
        if "Still" in line:
            repeated.set()

    with step_progress.reporting(progress, 3600) as on_step:
        on_step(Step("convolution", "GPU:0"))
        assert repeated.wait(60)
    assert any("Still running a convolution on GPU:0" in line and "at most 60 minutes" in line for line in said)
