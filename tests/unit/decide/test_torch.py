"""Choosing PyTorch: alone, beside TensorFlow, under Keras 3, and from a project's lines."""

from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from provisioner.catalog.load import load_catalog
from provisioner.decide.commands import rebuild_fix
from provisioner.decide.compatibility import judge_stack
from provisioner.decide.fleet import choose_for_room
from provisioner.diagnosis.verify.drift_findings import drift_findings
from provisioner.errors import GpuenvError
from provisioner.frameworks import TORCH
from provisioner.model import LINUX, WINDOWS, Capability, Env, Pc, Request, describe, faults
from provisioner.operations.plan import plan, versions
from provisioner.operations.spec import plan_from_spec, read_spec
from provisioner.versions import numbers
from tests.support.choosing import refused, suggested
from tests.support.in_process import gpuenv
from tests.support.machines import machine

NEW = machine("8.6")
CARDS = st.sampled_from(["3.0", "3.7", "5.2", "6.1", "7.0", "7.5", "8.6", "8.9", "9.0", "10.0", "12.0"])
DRIVERS = st.sampled_from(["440.33", "470.82", "535.104", "570.86", "581.15"])
RELEASES = st.sampled_from(["latest", *load_catalog().of(TORCH).releases])
PLATFORMS = st.sampled_from([LINUX, WINDOWS])


def torch_of(request, on=NEW):
    stack = plan(request, on).stack
    return stack.torch, stack.torch_variant


def of_project(folder, lines, on=NEW, name="requirements.txt", **options):
    (folder / name).write_text(lines)
    return plan_from_spec(read_spec(folder / name), Request(**options), on)[0]


@pytest.mark.parametrize(
    ("card", "driver", "newest", "from_pypi"),
    [
        ("6.1", "570.86", ("2.14.1", "cu126"), "2.7.1"),
        ("7.0", "570.86", ("2.14.1", "cu126"), "2.10.0"),
        ("7.5", "470.82", ("2.7.1", "cu118"), "2.0.1"),
        ("8.6", "535.104", ("2.14.1", "cu126"), "2.10.0"),
        ("8.6", "580.65.06", ("2.16.0", "pypi"), "2.16.0"),
        ("12.0", "570.86", ("2.11.0", "cu128"), "2.10.0"),
        ("12.0", "580.65.06", ("2.16.0", "pypi"), "2.16.0"),
    ],
)
def test_the_card_and_the_driver_both_decide(card, driver, newest, from_pypi):
    on = machine(card, driver=driver)
    assert torch_of(Request(torch="latest"), on) == newest
    assert torch_of(Request(torch="latest", variant="pypi"), on) == (from_pypi, "pypi")


def test_it_comes_alone_with_its_companions_and_no_cuda_from_conda():
    stack = plan(Request(torch="2.7"), NEW).stack
    assert describe(stack) == "PyTorch 2.7.1, Python 3.12, CUDA 12.6, cuDNN 9.5.1"
    assert stack.conda == ("python=3.12", "pip")
    assert stack.pip == ("torch===2.7.1", "numpy", "torchvision===0.22.1", "torchaudio===2.7.1")
    assert plan(Request(), NEW).stack.torch is None


@given(RELEASES, CARDS, DRIVERS, PLATFORMS)
def test_a_choice_has_code_for_the_card_and_each_suggestion_works(release, card, driver, platform):
    on = machine(card, driver=driver, platform=platform)
    try:
        stack = plan(Request(torch=release), on).stack
    except GpuenvError as error:
        assert error.code in ("gpu-too-old", "gpu-too-new", "driver-too-old") and "TensorFlow" not in error.message
        assert all(plan(each, on).stack.torch for each in suggested(error)) and suggested(error)
    else:
        assert load_catalog().build_of(stack).kernels.native(Capability(*numbers(card)))
        assert int(driver[:3]) >= {"11": 450, "12": 525, "13": 580}[stack.cuda[:2]]
        assert platform == LINUX or f"torch==={stack.torch}+cu{stack.cuda.replace('.', '')}" in stack.pip
        assert not faults(judge_stack(stack, on, load_catalog()))


def test_it_is_refused_in_tensorflows_words():
    assert refused(machine("12.0"), torch="2.6").message.startswith("PyTorch 2.6 can't use your ")
    assert refused(machine("6.1"), torch="2.16").message.endswith("starts at compute capability 7.5; this card is 6.1.")
    assert "needs driver 580.65.06 or newer" in refused(machine("8.6", driver="550.54"), torch="2.16").message
    assert refused(machine("8.6", platform=WINDOWS), torch="2.7", variant="pypi").code == "cpu-only-build"


@pytest.mark.parametrize(
    ("asked", "code"),
    [
        ({"torch": ""}, "bad-version"),
        ({"torch": "newest"}, "bad-version"),
        ({"torch": "1.4"}, "unknown-release"),
        ({"torch": "2.99"}, "unknown-release"),
        ({"torch": "2.7", "python": "3.8"}, "python-mismatch"),
        ({"torch": "2.7", "cuda": "10.2"}, "cuda-version-mismatch"),
        ({"torch": "2.7", "pip": ("torchvision==0.15.2",)}, "package-conflict"),
        ({"torch": "2.2", "pip": ("numpy>=2",)}, "package-conflict"),
        ({"torch": "2.0", "keras": "3"}, "keras-mismatch"),
        ({"torch": "latest", "keras": "2"}, "conflicting-options"),
        ({"torch": "latest", "profiles": ("knime-tf2",)}, "host-mismatch"),
    ],
)
def test_what_cant_be_had_is_refused(asked, code):
    assert refused(NEW, **asked).code == code


def test_cuda_a_companion_or_the_cpu_picks_the_build():
    assert torch_of(Request(torch="2.7", cuda="11.8")) == ("2.7.1", "cu118")
    assert torch_of(Request(torch="latest", pip=("torchvision==0.16.1",))) == ("2.1.1", "pypi")
    assert torch_of(Request(torch="2.7", cpu=True)) == ("2.7.1", "cpu")
    assert torch_of(Request(torch="2.7", cpu=True), machine(platform=WINDOWS)) == ("2.7.1", "pypi")
    assert plan(Request(no_tf=True, conda=("pytorch=2.5",)), NEW).stack.conda == ("python=3.12", "pip")


@given(st.sampled_from(list(load_catalog().releases)), RELEASES, CARDS, PLATFORMS)
def test_both_share_one_set_of_libraries_or_get_two_envs(tensorflow, torch, card, platform):
    on, known = machine(card, driver="581.15", platform=platform), load_catalog()
    try:
        stack = plan(Request(tensorflow, torch=torch), on).stack
    except GpuenvError as error:
        assert "each an env of its own" in error.hint
        assert all(plan(each, on) for each in suggested(error))
    else:
        own, other = known.build_of(stack), known.build_of(stack, TORCH)
        assert (stack.cuda, stack.cudnn) == (other.built_cuda, other.built_cudnn)
        assert not any(spec.startswith(("cudnn", "cudatoolkit", "nccl", "libcu")) for spec in stack.conda)
        for part in ("built_cuda", "built_cudnn"):
            needs, has = numbers(getattr(own, part)), numbers(getattr(other, part))
            assert needs[0] == has[0] and needs <= has
        assert numbers(own.built_nccl) <= numbers(other.built_nccl)


def test_the_newest_of_each_is_refused_with_a_pair_and_with_two_envs():
    error = refused(NEW, tensorflow="2.22", pip=("torch",))
    assert error.code == "frameworks-conflict" and "NCCL 2.27.5" in error.message
    stacks = [plan(each, NEW).stack for each in suggested(error)]
    assert [(s.tensorflow, s.torch) for s in stacks] == [("2.20.0", "2.10.0"), ("2.22.0", None), (None, "2.16.0")]
    forced = plan(Request("2.22", torch="2.16", force=True), NEW).stack
    on_windows = plan(Request("2.10", torch="2.7", force=True), machine("8.6", platform=WINDOWS))
    assert any("no GPU code on Windows" in each.message for each in on_windows.findings)
    assert forced.torch is None and "torch==2.16.*" in forced.pip


def test_torch_as_a_package_follows_the_card_too():
    stack = plan(Request(pip=("torch",)), machine("6.1", driver="570.86")).stack
    assert (stack.tensorflow, stack.torch, "torch" in stack.pip) == ("2.20.0", "2.7.1", False)
    old = plan(Request("1.15", pip=("torch==1.4.0",)), machine("7.5"))
    assert "torch==1.4.0" in old.stack.pip and "unknown-release" in [each.code for each in old.findings]
    assert plan(Request("2.22", pip=('torch; sys_platform == "win32"',)), NEW).stack.torch is None


def test_an_old_pin_that_is_sure_to_be_the_cpus_wheel_is_refused_on_windows():
    on, asked = machine("7.5", platform=WINDOWS), {"tensorflow": "2.3", "pip": ("torch==1.4.0",)}
    error = refused(on, **asked)
    assert error.code == "cpu-only-build" and all(plan(each, on) for each in suggested(error))
    assert all("torch==1.4.0" in plan(Request(**asked, **{flag: True}), on).stack.pip for flag in ("force", "cpu"))


def test_keras_3_runs_on_it_and_is_offered_for_new_code_on_windows():
    on = machine("12.0", driver="581.15", platform=WINDOWS)
    error = refused(on, tensorflow="2.20")
    (offered,) = [each for each in suggested(error) if each.torch]
    stack = plan(offered, on).stack
    assert "doesn't load Keras 2 models" in error.hint and stack.tensorflow is None
    assert "keras>=3" in stack.pip and dict(stack.variables)["KERAS_BACKEND"] == "torch"
    assert not any(each.torch for each in suggested(refused(on, tensorflow="2.3")))
    assert "KERAS_BACKEND" in dict(plan(Request(torch="latest", pip=("keras",)), NEW).stack.variables)
    assert "KERAS_BACKEND" not in dict(plan(Request("2.20", torch="latest", keras="3"), NEW).stack.variables)


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ("torch\ntransformers\n", (None, "2.16.0")),
        ("torch>=2.1,<2.5\ntorchvision\n", (None, "2.4.1")),
        ("--extra-index-url https://example.org/pytorch/whl/cu118\ntorch==2.1.0+cu118\n", (None, "2.1.0")),
        ("pytorch-lightning\n", (None, "2.16.0")),
        ("torchaudio==2.0.2\n", (None, "2.0.1")),
        ("tensorflow\ntorch\n", ("2.20.0", "2.10.0")),
        ("tensorflow==2.10.1\ntorch==1.13.1\n", ("2.10.1", "1.13.1")),
        ("tensorflow-hub\ntorch\n", ("2.20.0", "2.10.0")),
    ],
)
def test_a_projects_lines_choose_the_frameworks(tmp_path, lines, expected):
    stack = of_project(tmp_path, lines).stack
    assert (stack.tensorflow, stack.torch) == expected
    assert [name for name in TORCH.companions if name in lines] == [
        spec.partition("=")[0] for spec in stack.pip if spec.startswith(TORCH.companions)
    ]


def test_a_conda_project_gets_the_wheels_and_its_own_time(tmp_path):
    lines = (
        "channels: [pytorch, defaults]\ndependencies: [python=3.9, pytorch=2.0.1, pytorch-cuda=11.7, torchmetrics]\n"
    )
    stack = of_project(tmp_path, lines, name="environment.yml").stack
    assert (stack.torch, stack.python, stack.channels, stack.as_of) == ("2.0.1", "3.9", ("conda-forge",), "2023-10-03")
    assert stack.conda == ("python=3.9", "pip") and "torchmetrics" in stack.pip


@pytest.mark.parametrize(
    ("lines", "gets"), [("torch==1.13.1\ntorchvision==0.14.1\n", "2.7.1"), ("torch==1.4.0\n", None)]
)
def test_a_projects_pin_that_cant_work_gives_way_to_the_offered_option(tmp_path, lines, gets):
    on = machine("12.0" if gets else "7.5")
    with pytest.raises(GpuenvError) as caught:
        of_project(tmp_path, lines, on)
    offered = caught.value.hint.partition("--torch ")[2].split()[0]
    assert of_project(tmp_path, lines, on, torch=offered).stack.torch == (gets or "1.13.1")


def test_an_env_on_another_card_is_offered_a_second_one_and_an_adopted_one_a_build_that_exists(tmp_path):
    old, asked = machine("6.1"), Request(torch="2.7")
    env = Env(str(tmp_path / "torch-2.7"), plan(asked, old).stack, old, request=asked)
    (fault,) = faults(drift_findings(env, machine("12.0")))
    assert fault.fixes[-1].argv[2:] == ("--torch", "2.7", "--name", "torch-2.7-2")
    adopted = replace(env, adopted=True, request=None, stack=replace(env.stack, torch_variant="conda"))
    assert plan(rebuild_fix(adopted).request, old).stack.torch == "2.7.1"


def test_a_spec_has_a_key_for_it(tmp_path):
    assert of_project(tmp_path, "torch: 2.10\nkeras: 3\n", name="course.yml").stack.torch == "2.10.0"
    with pytest.raises(GpuenvError, match="line 2"):
        of_project(tmp_path, "name: x\ntorch: 0.4\n", name="course.yml")


def test_versions_lists_each_release_with_the_build_that_plan_takes():
    on = machine("6.1", driver="570.86")
    rows = {each.torch: each for each in versions(on, "latest")}
    assert list(rows) == list(load_catalog().of(TORCH).releases)
    assert [rows[each].build for each in ("2.7", "2.8")] == ["pypi", "cu126"] and rows["2.15"].verdict == "refused"


def test_a_room_gives_each_pc_what_it_would_get_alone():
    kinds = [machine("6.1", driver="570.86"), NEW, replace(NEW, platform=WINDOWS, driver="581.15")]
    room = choose_for_room(Request(torch="latest"), [Pc(str(n), each) for n, each in enumerate(kinds)], load_catalog())
    got = [room.stacks[seat.stack] for seat in room.seats]
    assert [(s.torch, s.torch_variant) for s in got] == [torch_of(Request(torch="latest"), each) for each in kinds]


def test_a_pytorch_image_brings_its_companions_and_pip_may_replace_its_release(tmp_path: Path) -> None:
    image = "FROM pytorch/pytorch:2.1.0-cuda11.8-cudnn8-runtime\n"
    stack = of_project(tmp_path, image, name="Dockerfile").stack
    assert {"torch===2.1.0", "torchvision===0.16.0", "torchaudio===2.1.0"} <= set(stack.pip)
    assert of_project(tmp_path, f"{image}RUN pip install torch==2.4.1\n", name="Dockerfile").stack.torch == "2.4.1"


@pytest.mark.parametrize(("first", "expected"), [("numpy", "2.5.1"), ("pytorch=2.4", "2.4.1"), ("sphinx", None)])
def test_a_folders_later_file_is_taken_if_only_it_names_pytorch(
    tmp_path: Path, first: str, expected: str | None
) -> None:
    (tmp_path / "environment.yml").write_text(f"dependencies: [python=3.11, {first}]\n")
    (tmp_path / "requirements.txt").write_text("numpy\ntorch==2.5.1\n")
    assert plan_from_spec(read_spec(tmp_path), Request(), NEW)[0].stack.torch == expected


@pytest.mark.parametrize("place", ["--index-url {}/cu118", "--extra-index-url {}/cpu", "-f {}/torch_stable.html"])
def test_the_written_file_names_only_the_folder_of_the_chosen_build(tmp_path: Path, place: str) -> None:
    mirror = "https://example.org/pytorch/whl"
    (tmp_path / "requirements.txt").write_text(f"{place.format(mirror)}\ntorch==2.7.1\n")
    for platform, expected in ((LINUX, []), (WINDOWS, [f'- "--extra-index-url {mirror}/cu126"'])):
        said = gpuenv("plan", tmp_path, "--gpu", "8.6", "--driver", "581.15", "--platform", platform)
        assert said.returncode == 0
        assert [line.strip() for line in said.stdout.splitlines() if mirror in line] == expected


def test_a_pin_of_triton_gives_way_only_with_the_projects_pytorch(tmp_path: Path) -> None:
    lines = "torch==2.1.0\ntriton==2.1.0\n"
    assert "triton==2.1.0" in of_project(tmp_path, lines).stack.pip
    moved = of_project(tmp_path, lines, torch="2.7")
    assert "triton" in moved.stack.pip and "triton==2.1.0" in [change.asked for change in moved.changes]


def test_an_old_pin_keeps_its_cuda_build_or_is_refused(tmp_path: Path) -> None:
    on = machine("8.6", driver="581.15", platform=WINDOWS)
    lines = "tensorflow==2.4.1\ntorch==1.8.1+cu111\ntorchvision==0.9.1+cu111\n"
    kept = of_project(tmp_path, f"{lines}-f https://example.org/whl/torch_stable.html\n", on)
    assert {"torch==1.8.1+cu111", "torchvision==0.9.1+cu111"} <= set(kept.stack.pip)
    with pytest.raises(GpuenvError, match="no GPU code"):
        of_project(tmp_path, lines, on)
    plain = of_project(tmp_path, lines, on, force=True)
    assert [any("no GPU code" in each.message for each in got.findings) for got in (kept, plain)] == [False, True]


@pytest.mark.parametrize(
    ("lines", "card", "offered"),
    [("torch==1.12.1\n", "12.0", "2.7"), ("torch==2.1.0\ntorchvision==0.15.2\n", "8.6", "2.1")],
)
def test_pins_that_no_release_meets_are_offered_the_nearest_that_works(
    tmp_path: Path, lines: str, card: str, offered: str
) -> None:
    with pytest.raises(GpuenvError) as caught:
        of_project(tmp_path, lines, machine(card))
    assert caught.value.hint.endswith(f"--torch {offered}")


def test_a_refusal_blames_what_is_really_in_the_way() -> None:
    assert refused(NEW, pip=("torch==2.1.0",)).code == "frameworks-conflict"
    on_windows = refused(machine("8.6", driver="581.15", platform=WINDOWS), torch="2.7", variant="pypi")
    assert "Only the builds in PyTorch's own index can use this GPU" in on_windows.hint


def test_advice_lists_pytorchs_own_releases() -> None:
    assert "gpuenv versions --torch latest" in refused(NEW, torch="2.7.9").hint
    log = "RuntimeError: CUDA error: no kernel image is available for execution on the device\n"
    assert "Run `gpuenv versions --torch latest`;" in gpuenv("explain", "-", input=log).stdout
