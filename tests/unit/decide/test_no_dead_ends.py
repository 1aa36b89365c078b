"""Today's cards have a route for every release, and whatever a refusal suggests is accepted."""

import re
import shlex
from functools import cache

import pytest

from provisioner.catalog.load import load_card_names, load_catalog
from provisioner.decide.request import Request
from provisioner.errors import GpuenvError
from provisioner.model import LINUX, PLATFORMS, WINDOWS
from provisioner.operations.plan import plan
from provisioner.versions import numbers
from tests.support.choosing import refused, request_in, suggested
from tests.support.in_process import answer, gpuenv
from tests.support.machines import machine
from tests.support.projects import write

RTX_50_ON_WINDOWS = machine("12.0", platform=WINDOWS)


@cache
@pytest.mark.parametrize(
    ("card", "platform"),
    [
        *((card, LINUX) for card in ("RTX 3080", "RTX 4090", "A100", "H100")),
        ("RTX 3080", WINDOWS),
        ("RTX 4090", WINDOWS),
    ],
)
def test_versions_shows_a_route_to_the_gpu_for_every_release(card, platform):
    target = ("--gpu", card, "--platform", platform, "--driver", "580.65")
    listed = answer("versions", *target)
    on = machine(listed["machine"]["gpus"][0]["compute_capability"], platform=platform)
    assert [each["tensorflow"] for each in listed["versions"]] == list(load_catalog().releases)
    for each in listed["versions"]:
        if platform == LINUX or numbers(each["tensorflow"]) <= (2, 10):
            shown = each["route"] or each
            stack = plan(request_in(shlex.join(("--tf", each["tensorflow"], *shown.get("options", ())))), on).stack
            assert stack.cuda and (stack.python, stack.cuda) == (shown["python"], shown["cuda"])
    assert re.search(r"(?m)^1\.15 +3\.7 +11\.\d +8\.\S+ +with --compat", gpuenv("versions", *target).stdout)


@pytest.mark.parametrize("platform", PLATFORMS)
@pytest.mark.parametrize("card", load_card_names().cards)
def test_every_suggested_command_is_accepted(card, platform):
    on, offered = machine(card, platform=platform), set()
    asked = [Request(release, compat=release == "2.0") for release in (None, "1.13", "2.0", "2.4", "2.10", "2.19")]
    asked += [Request(release, profiles=(name,)) for name in load_catalog().profiles for release in (None, "1.15")]
    asked += [Request(variant="conda-forge"), Request(variant="experiment")]
    for request in asked:
        try:
            plan(request, on)
        except GpuenvError as error:
            assert suggested(error), (request, error.hint)
            offered.update(suggested(error))
    assert offered
    for request in offered:
        assert bool(plan(request, on).stack.cuda) != request.cpu


@pytest.mark.parametrize("release", ["2.5", "2.8", "2.11"])
def test_an_h100_gets_the_last_cuda_11_and_older_cards_the_first(release):
    pairs = [(s.cuda, s.cudnn) for s in (plan(Request(release), machine(card)).stack for card in ("9.0", "8.6"))]
    assert pairs == [("11.8", "8.9.7"), ("11.2", "8.1.0")]


@pytest.mark.parametrize("asked", [{}, {"profiles": ("knime-tf2",)}, {"profiles": ("knime-tf2",), "tensorflow": "2"}])
def test_an_rtx_50_on_windows_is_offered_wsl_the_experiment_and_what_cpu_picks(asked):
    error = refused(RTX_50_ON_WINDOWS, **asked)
    experiment, on_cpu, *others = suggested(error)
    assert others == ([] if asked else [Request(torch="latest", keras="3")])
    assert "wsl --install" in error.hint and (experiment.tensorflow, experiment.variant) == ("2.10", "experiment")
    assert plan(on_cpu, RTX_50_ON_WINDOWS).stack == plan(Request(cpu=True, **asked), RTX_50_ON_WINDOWS).stack


def test_tensorflow_1_on_an_rtx_50_is_offered_the_cpu():
    assert suggested(refused(machine("12.0"), tensorflow="1.15"))[-1] == Request("1.15", cpu=True)
    assert suggested(refused(RTX_50_ON_WINDOWS, tensorflow="1.15")) == [Request("1.15", cpu=True)]


@pytest.mark.parametrize("card", ["GH200", "NVIDIA GB10", "Jetson AGX Orin", "jetson nano", "DGX Spark", "8.7", "12.1"])
@pytest.mark.parametrize("command", [("plan",), ("plan", "--cpu", "--force", "--platform", "linux-64"), ("versions",)])
def test_an_arm_machine_gets_no_plan(command, card):
    error = answer(*command, "--gpu", card, status=3)["error"]
    assert error["code"] == "unsupported-platform" and "doesn't cover Arm" in error["message"]


def test_an_arm_machine_in_a_spec_gets_no_stack(tmp_path):
    pcs = "".join(f"  - {{platform: linux-64, gpu: {card}}}\n" for card in ("H100", "GH200", "Jetson Orin NX"))
    write(tmp_path, {"lab.yml": f"machines:\n{pcs}"})
    seats = answer("fleet", "--spec", "lab.yml", cwd=tmp_path)["machines"]
    assert [seat["verdict"] for seat in seats] == ["gpu", "unsupported", "unsupported"]
    assert "doesn't cover Arm" in seats[1]["findings"][0]["message"]
