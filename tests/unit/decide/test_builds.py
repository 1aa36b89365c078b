"""Releases with several builds. The rows are made up, and are added to the catalogue as data alone."""

from dataclasses import replace

import pytest

from provisioner.activation.card_guard import build_guard
from provisioner.catalog import load
from provisioner.decide.choose import choose, default_name
from provisioner.decide.fleet import common_release
from provisioner.decide.from_lock import choose_from_lock
from provisioner.decide.request import Request
from provisioner.errors import GpuenvError
from provisioner.model import WINDOWS, Env, Lock, LockedStack
from provisioner.operations.plan import environment_text, plan, versions
from provisioner.packages import lockfile
from tests.support.choosing import copied_catalogue, refused
from tests.support.locks import locked
from tests.support.machines import machine, room

ROWS = """
  - release: 2.19
    variant: conda-forge
    patches: {2.19.1: 3.10-3.12}
    python: 3.12
    platforms: [linux-64]
    conda: ["tensorflow={version}=cuda128*"]
    cpu: {conda: ["tensorflow={version}=cpu*"], platforms: [linux-64]}
    cuda_from: dependencies
    needs: [ptxas]
    glibc: 2.17
    built_cuda: 12.8
    built_cudnn: 9.10
    cuda: [12.8]
    kernels: {sass: [6.0, 7.0, 8.0, 9.0, 10.0, 12.0], ptx: [12.0], isa: 8.5}
    caps: [numpy<2.4]
    download_mb: 300
  - release: 2.5
    variant: tf1-compat
    serves: [1.14, 1.15]
    patches: {2.5.3: 3.7-3.9}
    python: 3.8
    platforms: [linux-64, win-64]
    pip: ["tensorflow=={version}", tf-slim]
    cuda_from: gpuenv
    needs: [avx]
    glibc: 2.12
    built_cuda: 11.2
    built_cudnn: 8.1
    cuda: [11.2]
    kernels: {sass: [3.5, 5.0, 6.0, 7.0, 7.5, 8.0], ptx: [8.0], isa: 7.2}
    variables: {NVIDIA_TF32_OVERRIDE: 0}
    download_mb: 530
  - release: 2.10
    variant: experiment
    caveat: Nobody has confirmed its results.
    patches: {2.10.1: 3.7-3.10}
    python: 3.10
    platforms: [win-64]
    pip: ["tensorflow=={version}"]
    cuda_from: gpuenv
    glibc: 2.17
    built_cuda: 12.8
    built_cudnn: 9.10
    cuda: [12.8]
    kernels: {sass: [8.0, 12.0]}
    download_mb: 650
"""
RTX_20, RTX_30, RTX_50 = machine("7.5"), machine("8.6"), machine("12.0")
RTX_50_ON_WINDOWS = machine("12.0", platform=WINDOWS)


@pytest.fixture(scope="module", autouse=True)
def catalog(tmp_path_factory):
    folder = tmp_path_factory.mktemp("builds")
    with pytest.MonkeyPatch.context() as patch, copied_catalogue(folder / "envspecs", ROWS):
        patch.setenv("GPUENV_CACHE", str(folder / "cache"))
        yield load.load_catalog()


def build_of(stack):
    return stack.tensorflow, stack.variant


@pytest.mark.parametrize(
    ("request_", "on", "expected"),
    [
        (Request("2.19"), RTX_30, ("2.19.1", "pypi")),
        (Request("2.19"), RTX_50, ("2.19.1", "conda-forge")),
        (Request(), RTX_50, ("2.19.1", "conda-forge")),  # 2.22 has no machine code for it
        (Request(), RTX_30, ("2.22.0", "pypi")),
        (Request("2.19", pip=("numpy>=2.3",)), RTX_30, ("2.19.1", "conda-forge")),
        (Request("2.19", cpu=True), RTX_50, ("2.19.1", "pypi")),
        (Request(cpu=True), machine(avx=False), ("2.19.1", "conda-forge")),
        (Request("1.15"), RTX_20, ("1.15.5", "pypi")),
        (Request("1.15"), RTX_30, ("2.5.3", "tf1-compat")),
        (Request("1.14.0"), RTX_30, ("2.5.3", "tf1-compat")),
        (Request("1.15", python="3.9"), RTX_20, ("2.5.3", "tf1-compat")),
        (Request("2.5"), RTX_30, ("2.5.3", "pypi")),
    ],
)
def test_the_usual_build_is_chosen_unless_another_suits_better(request_, on, expected):
    assert build_of(plan(request_, on).stack) == expected


@pytest.mark.parametrize(
    ("request_", "on", "code"),
    [
        ({"tensorflow": "2.19.0"}, RTX_50, "gpu-too-new"),  # the second build lacks that patch
        ({"tensorflow": "2.0"}, RTX_30, "gpu-too-new"),  # no build serves it
        ({"tensorflow": "2.19"}, RTX_50_ON_WINDOWS, "cpu-only-build"),
        ({"cpu": True}, machine(avx=False, platform=WINDOWS), "cpu-no-avx"),
    ],
)
def test_a_second_build_is_offered_only_for_what_its_row_says(request_, on, code):
    assert refused(on, **request_).code == code


def test_a_stack_holds_what_its_row_names():
    chosen = plan(Request("2.19"), RTX_50)
    stack = chosen.stack
    assert stack.conda[2:] == ("tensorflow=2.19.1=cuda128*", "cuda-version=12.8", "cuda-nvcc-tools", "cudnn=9.10.2")
    assert (stack.pip, stack.ptxas, stack.caps[0]) == ((), True, "numpy<2.4")
    assert "The env gets the conda-forge build of TensorFlow 2.19." in chosen.reasons
    assert (default_name(stack), chosen.download_mb) == ("tf-2.19-conda-forge", 60 + 300 + 1160 + 530)
    assert plan(Request(cpu=True), machine(avx=False)).stack.conda[2:] == ("tensorflow=2.19.1=cpu*",)


def test_a_build_that_stands_in_says_so_and_meets_the_host_as_the_release_that_it_serves():
    chosen = plan(Request(profiles=("knime-keras",)), RTX_30)
    stack = chosen.stack
    assert stack.pip[:3] == ("tensorflow==2.5.3", "tf-slim", "keras==2.2.4")
    assert (stack.variables, stack.ptxas) == ((("NVIDIA_TF32_OVERRIDE", "0"),), False)
    assert "TensorFlow 2.5 (tf1-compat) is installed, and runs the code of TensorFlow 1.15." in chosen.reasons
    assert refused(RTX_30, tensorflow="1.15", python="3.9", profiles=("knime-tf2",)).code == "host-mismatch"


def test_a_build_with_a_caveat_is_chosen_only_by_name(catalog):
    on = RTX_50_ON_WINDOWS
    assert refused(on).code == refused(on, tensorflow="2.10").code == "gpu-too-new"
    assert plan(Request("2.10", force=True), on).stack.variant == "pypi"
    assert {each.verdict for each in versions(on)} == {"refused"}
    assert [seat.verdict for seat in room([on]).seats] == ["cpu-only"]
    named = choose(Request(), on, catalog, "experiment")
    assert build_of(named.stack) == ("2.10.1", "experiment")
    assert [(each.code, each.message) for each in named.findings] == [
        ("build-caveat", "TensorFlow 2.10 (experiment): Nobody has confirmed its results.")
    ]


@pytest.mark.parametrize(
    ("request_", "on", "variant", "code"),
    [
        (Request("2.18"), RTX_30, "conda-forge", "unknown-release"),
        (Request(), RTX_30, "unheard-of", "unknown-release"),
        (Request(cpu=True), RTX_30, "tf1-compat", "unknown-release"),
        (Request(), RTX_30, "experiment", "unsupported-platform"),
    ],
)
def test_a_variant_that_is_asked_for_never_gives_way_to_another(catalog, request_, on, variant, code):
    with pytest.raises(GpuenvError) as caught:
        choose(request_, on, catalog, variant)
    assert caught.value.code == code


def test_versions_has_one_line_a_release_with_its_best_build(catalog):
    on_rtx_50, on_rtx_30 = ({each.tensorflow: each for each in versions(on)} for on in (RTX_50, RTX_30))
    assert [each.tensorflow for each in versions(RTX_50)] == list(catalog.releases)
    assert (on_rtx_50["2.19"].verdict, on_rtx_50["2.19"].cuda, on_rtx_30["2.19"].cuda) == ("native", "12.8", "12.6")
    assert (on_rtx_30["1.15"].verdict, on_rtx_30["1.15"].latest) == ("native", "2.5.3")
    assert on_rtx_30["1.13"].verdict == "refused"


@pytest.mark.parametrize(
    ("release", "machines", "builds"),
    [
        ("2.19", [RTX_20, RTX_30], [("2.19.1", "pypi")]),
        ("2.19", [RTX_30, RTX_50], [("2.19.1", "conda-forge")]),
        ("2.19", [RTX_30, machine("8.6", avx=False)], [("2.19.1", "conda-forge")]),
        ("2.19", [machine("8.6", driver="560.35"), RTX_50], [("2.19.1", "pypi"), ("2.19.1", "conda-forge")]),
        ("1.15", [RTX_20, RTX_30], [("2.5.3", "tf1-compat")]),
        ("1.15", [machine("7.5", driver="440.100"), RTX_30], [("1.15.5", "pypi"), ("2.5.3", "tf1-compat")]),
    ],
)
def test_a_room_gets_the_fewest_builds_and_its_lock_gives_each_pc_the_same(catalog, release, machines, builds):
    fleet = room(machines, Request(release))
    assert [build_of(stack) for stack in fleet.stacks] == builds
    assert ({seat.verdict for seat in fleet.seats}, common_release(fleet), fleet.findings) == ({"gpu"}, release, ())
    lock = Lock(tuple(LockedStack(stack, (), ()) for stack in fleet.stacks))
    for seat in fleet.seats:
        assert choose_from_lock(lock, seat.pc.machine, catalog, Request())[0].stack == fleet.stacks[seat.stack]


def test_a_stored_lock_is_judged_by_its_own_build(catalog):
    def replayed(stack):
        text = lockfile.dumps(Lock((replace(locked("2.19"), stack=stack),)))
        return choose_from_lock(lockfile.loads(text, "gpuenv.lock"), RTX_50, catalog, Request())

    stack = plan(Request("2.19"), RTX_50).stack
    found, findings = replayed(stack)
    assert (found.stack, findings) == (stack, ())
    with pytest.raises(GpuenvError, match=r"TensorFlow 2\.19 can't use"):
        replayed(replace(stack, variant="pypi"))


def test_the_card_guard_goes_by_the_envs_own_build(catalog):
    stack = plan(Request("2.19"), RTX_50).stack
    own, usual = (build_guard(Env("/env", each, RTX_50), catalog) for each in (stack, replace(stack, variant="pypi")))
    assert (own.title, own.refuses(RTX_50), own.refuses(machine("5.2"))) == (
        "TensorFlow 2.19 (conda-forge)",
        False,
        True,
    )
    assert usual.refuses(RTX_50)


def test_each_variant_has_its_own_pins():
    request = Request("1.15")
    chosen = plan(request, RTX_30)
    assert load.tested_pins(chosen.stack) == ()
    file = load.pins_file("2.5", "tf1-compat", "linux-64")
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text("# A comment.\ngast==0.4.99\n")
    assert load.tested_pins(chosen.stack) == ("gast==0.4.99",)
    assert "gast==0.4.99" in environment_text(chosen, request)
    assert "gast==0.4.0" in load.tested_pins(plan(Request("2.5"), RTX_30).stack)
