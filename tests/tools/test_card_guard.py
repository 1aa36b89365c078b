"""The hook's stop on a card that the rules refuse."""

import ast
import json
from dataclasses import replace
from pathlib import Path

import pytest

from provisioner.activation import env_files
from provisioner.envs import prefixes
from provisioner.model import LINUX, Capability, Gpu, Machine
from tests.support import answer, codes, simulated
from tests.support.card_guard import IMPORT, check_stopped, imported
from tests.support.doctor import cudnn, distribution, foreign_env, toolkit
from tests.support.toy_env import AWKWARD, SITE, put, start, toy_env

AMPERE = Machine(LINUX, (Gpu("GeForce RTX 3080", Capability(8, 6)),))
GTX, RTX = (f"GPU-00000000-0000-0000-0000-{index:012d}" for index in range(2))  # the cards of "mixed"


def old_env(prefix, **changes):
    made = toy_env(prefix, tensorflow="2.3.4", cuda="10.1", cudnn="7.6.5", libraries=())
    put(prefix / SITE / "tensorflow/__init__.py")
    return replace(made, **changes)


@pytest.fixture(scope="module")
def env(tmp_path_factory):
    made = old_env(tmp_path_factory.mktemp("cards") / AWKWARD)
    env_files.install(made)
    return made


def check_passed(result):
    assert (result.returncode, result.stdout, result.stderr) == (0, "imported\n", "")


def test_the_import_stops_with_the_card_and_the_next_step(env):
    check_stopped(imported(env.prefix, "rtx3080"), "GeForce RTX 3080")
    check_stopped(start(*simulated("rtx3080"), env_files.launcher(env), "-c", IMPORT), "GeForce RTX 3080")
    assert "too old" in imported(env.prefix, "gtx680").stderr
    assert f"CUDA_VISIBLE_DEVICES={GTX} " in imported(env.prefix, "mixed").stderr


@pytest.mark.parametrize("machine", ["rtx2060s", "needs-reboot", None])
def test_a_fit_card_or_a_silent_driver_stops_nothing(env, machine):
    check_passed(imported(env.prefix, machine))


def test_a_hanging_driver_stops_nothing(env):
    code = f"import _gpuenv_cards; _gpuenv_cards.SECONDS = 0.1; {IMPORT}"
    check_passed(imported(env.prefix, "rtx3080", code, SIMGPU_NVML_ERROR="hang"))


@pytest.mark.parametrize(
    ("visible", "stops"),
    [
        *((value, False) for value in ("-1", "", "none", "0", "2", "0,-1,1", "0,7,1", GTX, "GPU-0", "GPU-f,1")),
        *((value, True) for value in ("1", "0,1", " 1, 0", "1,-1", RTX, f"{GTX},{RTX}")),
    ],
)
def test_only_visible_cards_count_and_cuda_is_not_initialised(env, visible, stops):
    variables = {"CUDA_VISIBLE_DEVICES": visible, "CUDA_DEVICE_ORDER": "PCI_BUS_ID", "SIMGPU_CUDA_ERROR": "crash"}
    result = imported(env.prefix, "mixed", **variables)
    check_stopped(result, "NVIDIA GeForce RTX 3090") if stops else check_passed(result)


def test_an_index_among_unlike_cards_follows_cudas_own_order(env):
    check_stopped(imported(env.prefix, "mixed", CUDA_VISIBLE_DEVICES=0, SIMGPU_FASTEST=1), "NVIDIA GeForce RTX 3090")
    check_passed(imported(env.prefix, "mixed", CUDA_VISIBLE_DEVICES=1, SIMGPU_FASTEST=1))
    check_passed(imported(env.prefix, "mixed", CUDA_VISIBLE_DEVICES=1, SIMGPU_CUDA_ERROR="crash"))
    check_stopped(
        imported(env.prefix, "rtx3080", CUDA_VISIBLE_DEVICES=0, SIMGPU_CUDA_ERROR="crash"), "GeForce RTX 3080"
    )


def test_a_repeated_import_is_judged_again(env):
    code = f"""import os
for attempt in range(2):
    try: import tensorflow; print("slipped through")
    except ImportError: pass
os.environ["CUDA_VISIBLE_DEVICES"] = "-1"
{IMPORT}"""
    check_passed(imported(env.prefix, "rtx3080", code))


@pytest.mark.parametrize(
    ("changes", "old_record", "stops"),
    [
        ({"forced": True}, False, False),
        ({"machine": AMPERE}, True, False),
        ({"machine": AMPERE}, False, True),  # made here with --gpu, for another card
        ({}, True, True),
    ],
)
def test_a_forced_env_starts(tmp_path, changes, old_record, stops):
    env = old_env(tmp_path / "env", **changes)
    (tmp_path / "env/gpuenv").mkdir()
    prefixes.write(env)
    if old_record:
        record = tmp_path / "env/gpuenv/record.json"
        put(
            record, json.dumps({key: value for key, value in json.loads(record.read_text()).items() if key != "forced"})
        )
    env_files.install(prefixes.read(tmp_path / "env"))
    result = imported(env.prefix, "rtx3080")
    check_stopped(result, "GeForce RTX 3080") if stops else check_passed(result)


def test_every_module_is_python_3_6_and_in_the_manifest(env):
    modules = list(Path(env.prefix, SITE).glob("_gpuenv_*.py"))
    assert len([ast.parse(module.read_bytes(), feature_version=(3, 6)) for module in modules]) == 4
    listed = json.loads(Path(env.prefix, "gpuenv/activation.json").read_text())["files"]
    assert {f"{SITE}/{module.name}" for module in modules} <= set(listed)


def adopted(prefix, machine):
    foreign_env(prefix)
    cudnn(toolkit(prefix / "lib", "10.1"), 7605)
    answer("adopt", prefix, machine=machine)
    return prefix


def test_an_adopted_env_stops_on_a_new_card_until_its_tensorflow_changes(tmp_path):
    prefix = adopted(tmp_path / "venv", "rtx2060s")
    assert answer("adopt", prefix, machine="rtx3080")["changed"] is False
    check_stopped(imported(prefix, "rtx3080"), "GeForce RTX 3080")
    for command in ("verify", "doctor"):
        assert codes(answer(command, prefix, machine="rtx3080", status=4), "error") == ["gpu-too-new"]
    (prefix / SITE / "tensorflow-2.3.4.dist-info").rename(tmp_path / "gone")
    distribution(prefix / SITE, "tensorflow", "2.10.1")
    check_passed(imported(prefix, "rtx3080"))


def test_adopting_never_stops_an_env_on_the_card_that_it_has(tmp_path):
    check_passed(imported(adopted(tmp_path / "venv", "rtx3080"), "rtx3080"))
