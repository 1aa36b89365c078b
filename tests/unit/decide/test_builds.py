"""Releases with several builds: conda-forge's, and the experiment for RTX 50 cards on Windows."""

from dataclasses import replace

import pytest

from provisioner.activation.card_guard import build_guard
from provisioner.catalog import load
from provisioner.decide.choose import default_name, later_choices
from provisioner.decide.commands import rebuild_fix
from provisioner.decide.fleet import common_release
from provisioner.decide.from_lock import choose_from_lock
from provisioner.decide.request import Request
from provisioner.errors import GpuenvError
from provisioner.model import WINDOWS, Env, Lock, LockedStack
from provisioner.operations.fleet import fleet as cover
from provisioner.operations.plan import environment_text, plan, versions
from provisioner.operations.spec import read_spec
from tests.support.choosing import copied_catalogue, refused
from tests.support.in_process import answer
from tests.support.machines import machine, room

RTX_20, RTX_30, RTX_50 = machine("7.5"), machine("8.6"), machine("12.0")
RTX_50_ON_WINDOWS = machine("12.0", platform=WINDOWS)


def build_of(stack):
    return stack.tensorflow, stack.variant


@pytest.mark.parametrize(
    ("request_", "on", "expected"),
    [
        (Request("2.19"), RTX_30, ("2.19.1", "pypi")),
        (Request("2.14"), machine("9.0"), ("2.14.1", "pypi")),
        (Request(), RTX_30, ("2.22.0", "pypi")),
        (Request("2.19", cpu=True), RTX_50, ("2.19.1", "pypi")),
        (Request("2.19"), RTX_50, ("2.19.1", "conda-forge")),
        (Request(), RTX_50, ("2.19.1", "conda-forge")),  # 2.22 has no machine code for it
        (Request(), machine("10.0"), ("2.19.1", "conda-forge")),
        (Request(variant="pypi"), RTX_50, ("2.22.0", "pypi")),
        (Request("2.14", variant=" Conda-Forge"), RTX_30, ("2.14.0", "conda-forge")),
        (Request(cpu=True, variant="conda-forge"), RTX_30, ("2.19.1", "conda-forge")),
    ],
)
def test_another_build_is_chosen_by_name_or_where_the_usual_one_cannot_use_the_card(request_, on, expected):
    chosen = plan(request_, on)
    assert build_of(chosen.stack) == expected
    assert plan(rebuild_fix(Env("/env", chosen.stack, on, request=request_)).request, on).stack == chosen.stack


@pytest.mark.parametrize(
    ("request_", "on", "code"),
    [
        ({"tensorflow": "2.19.0"}, RTX_50, "gpu-too-new"),  # conda-forge's row lacks that patch
        ({"tensorflow": "2.19"}, RTX_50_ON_WINDOWS, "cpu-only-build"),
        ({"tensorflow": "2.18", "variant": "conda-forge"}, RTX_30, "unknown-release"),
        ({"variant": "unheard-of"}, RTX_30, "unknown-build"),
        ({"variant": ""}, RTX_30, "unknown-build"),
        ({"variant": "experiment"}, RTX_30, "unsupported-platform"),
        ({"variant": "conda-forge", "no_tf": True}, RTX_30, "conflicting-options"),
    ],
)
def test_a_build_is_offered_only_for_what_its_row_says(request_, on, code):
    assert refused(on, **request_).code == code


def test_a_stack_holds_what_its_row_names():
    chosen = plan(Request(), RTX_50)
    stack = chosen.stack
    assert stack.conda[2:] == ("tensorflow=2.19.1=cuda128*", "cuda-version=12.8", "cuda-nvcc-tools", "cudnn=9.10.2")
    assert (stack.pip, stack.ptxas, default_name(stack)) == ((), True, "tf-2.19-conda-forge")
    assert "The env gets the conda-forge build of TensorFlow 2.19." in chosen.reasons
    assert [finding.code for finding in chosen.findings] == ["unconfirmed"]
    assert plan(Request(cpu=True, variant="conda-forge"), RTX_50).stack.conda[2:] == ("tensorflow=2.19.1=cpu*",)


def test_after_conda_forges_build_comes_the_newest_release():
    later = dict.fromkeys(build_of(each.stack) for each in later_choices(Request(), RTX_50, load.load_catalog()))
    assert list(later) == [("2.19.1", "conda-forge"), ("2.22.0", "pypi")]


def test_a_processor_without_avx2_never_gets_the_build_that_needs_it():
    old, catalog = replace(RTX_50, avx=True, avx2=False), load.load_catalog()
    assert build_of(plan(Request(), old).stack) == ("2.22.0", "pypi")
    assert build_of(plan(Request(cpu=True, variant="conda-forge"), old).stack) == ("2.14.0", "conda-forge")
    assert refused(old, tensorflow="2.19", variant="conda-forge").code == "cpu-no-avx"
    both = room([RTX_50, old])
    assert [both.stacks[seat.stack].variant for seat in both.seats] == ["conda-forge", "pypi"]
    with pytest.raises(GpuenvError, match="needs AVX2"):
        choose_from_lock(Lock((LockedStack(plan(Request(), RTX_50).stack, (), ()),)), old, catalog, Request())


def test_a_rooms_spec_keeps_that_a_pc_lacks_avx2(tmp_path):
    saved, spec = tmp_path / "old.json", tmp_path / "lab.yml"
    saved.write_text('{"platform": "linux-64", "gpus": [{"name": "RTX 5090"}], "avx": true, "avx2": false}')
    cover([str(saved)], output=spec)
    assert [pc.machine.avx2 for pc in read_spec(spec).pcs] == [False]


def test_the_experiment_is_chosen_only_by_name():
    on = RTX_50_ON_WINDOWS
    assert refused(on).code == refused(on, tensorflow="2.10").code == "gpu-too-new"
    assert plan(Request("2.10", force=True), on).stack.variant == "pypi"
    assert {each.verdict for each in versions(on)} == {"refused"}
    assert {each.tensorflow: each.route.options for each in versions(on) if each.route} == {
        "2.10": ("--build", "experiment")
    }
    assert [seat.verdict for seat in room([on]).seats] == ["cpu-only"]
    assert [seat.verdict for seat in room([on], Request(variant="experiment")).seats] == ["gpu"]
    named = plan(Request(variant="experiment"), on)
    assert (*build_of(named.stack), named.stack.cuda) == ("2.10.1", "experiment", "11.8")
    assert {each.code for each in named.findings} == {"build-caveat", "slow-first-start"}
    assert dict(named.stack.variables) == {"CUDA_CACHE_DISABLE": "0", "CUDA_CACHE_MAXSIZE": str(2**32 - 1)}
    assert not build_guard(Env("/env", named.stack, on), load.load_catalog()).refuses(on)


@pytest.mark.parametrize(
    ("release", "machines", "builds"),
    [
        ("2.19", [RTX_20, RTX_30], [("2.19.1", "pypi")]),
        ("2.19", [RTX_30, RTX_50], [("2.19.1", "conda-forge")]),
        ("2.19", [machine("8.6", driver="560.35"), RTX_50], [("2.19.1", "pypi"), ("2.19.1", "conda-forge")]),
    ],
)
def test_a_room_gets_the_fewest_builds_and_its_lock_gives_each_pc_the_same(release, machines, builds):
    fleet = room(machines, Request(release))
    assert [build_of(stack) for stack in fleet.stacks] == builds
    assert ({seat.verdict for seat in fleet.seats}, common_release(fleet)) == ({"gpu"}, release)
    assert [each.code for each in fleet.findings] == ["driver-saves-stack"] * (len(builds) - 1)
    lock = Lock(tuple(LockedStack(stack, (), ()) for stack in fleet.stacks))
    for seat in fleet.seats:
        found, _ = choose_from_lock(lock, seat.pc.machine, load.load_catalog(), Request())
        assert found.stack == fleet.stacks[seat.stack]


def test_a_lock_and_the_card_guard_go_by_the_stacks_own_build():
    catalog, stack = load.load_catalog(), plan(Request("2.19"), RTX_50).stack
    usual = replace(stack, variant="pypi")
    assert choose_from_lock(Lock((LockedStack(stack, (), ()),)), RTX_50, catalog, Request())[0].stack == stack
    with pytest.raises(GpuenvError, match=r"TensorFlow 2\.19 can't use"):
        choose_from_lock(Lock((LockedStack(usual, (), ()),)), RTX_50, catalog, Request())
    own = build_guard(Env("/env", stack, RTX_50), catalog)
    assert (own.refuses(RTX_50), own.refuses(machine("5.2"))) == (False, True)
    assert build_guard(Env("/env", usual, RTX_50), catalog).refuses(RTX_50)


def test_a_spec_names_a_build_and_a_suggestion_overrides_it(tmp_path):
    (tmp_path / "lab.yml").write_text("tensorflow: 2.14\nbuild: conda-forge\n")
    assert answer("plan", "lab.yml", "--gpu", "8.6", cwd=tmp_path)["build"] == "conda-forge"
    hint = answer("plan", "lab.yml", "--gpu", "8.6", "--platform", "win-64", cwd=tmp_path, status=3)["error"]["hint"]
    assert "gpuenv create --spec lab.yml --tf 2.10 --build pypi" in hint


def test_a_new_build_is_a_row_with_pins_of_its_own(tmp_path):
    request = Request("2.5", variant="lab")
    with copied_catalogue(tmp_path / "envspecs", "  - {release: 2.5, variant: lab, like: pypi, python: 3.8}\n"):
        chosen = plan(request, RTX_30)
        assert (chosen.stack.python, load.tested_pins(chosen.stack)) == ("3.8", ())
        file = load.pins_file("2.5", "lab", "linux-64")
        file.parent.mkdir(parents=True)
        file.write_text("# A comment.\ngast==0.4.99\n")
        assert "gast==0.4.99" in environment_text(chosen, request)
        assert "gast==0.4.0" in load.tested_pins(plan(Request("2.5"), RTX_30).stack)
