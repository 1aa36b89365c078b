"""What gpuenv says of the mistakes that new users make, and hints that can be pasted."""

import re
import shlex

import pytest

from tests.support import CASES, codes
from tests.support.hosts import adopted
from tests.support.in_process import answer, gpuenv
from tests.support.toy_env import put


def test_fleet_says_that_it_cannot_tell_a_card_whose_name_is_cut_off():
    cut_off, clear = CASES / "smi/202.log", CASES / "smi/205.log"
    result = answer("fleet", cut_off, clear)
    assert [each["verdict"] for each in result["machines"]] == ["unknown", "gpu"] and "gpu-unknown" in codes(result)
    text = gpuenv("fleet", cut_off).stdout
    assert "can't tell\n\n202: The compute capability" in text and "nvidia-smi -q" in text


def test_hints_can_be_pasted_where_a_name_has_a_space(tmp_path):
    hint = gpuenv("fleet", CASES / "smi/205.log", "-o", "room 1.yml", cwd=tmp_path).stdout.partition("Next:")[2]
    assert shlex.split(hint) == ["gpuenv", "lock", "room 1.yml", "-o", "room 1.lock"]
    undo = shlex.split(re.search(r"Undo +(.*)", adopted(tmp_path / "my env"))[1])
    assert answer(*undo[1:])["prefix"] == str(tmp_path / "my env")


def test_an_env_with_nothing_to_check_is_not_called_verified(tmp_path):
    adopted(tmp_path / "bare")
    assert gpuenv("verify", "bare", machine="t4").stdout.strip().startswith("Nothing to verify")


@pytest.mark.parametrize(
    "words", ["create --lock room.yml", "bundle room.yml -o room.zip", "export room.yml --format pixi"]
)
def test_a_spec_given_for_a_lock_is_not_called_damaged(tmp_path, words):
    put(tmp_path / "room.yml", "format: 1\nname: room\ntensorflow: 2.3\n")
    error = answer(*words.split(), cwd=tmp_path, status=2)["error"]
    assert "isn't a gpuenv lock" in error["message"] and "gpuenv lock SPEC" in error["hint"]


@pytest.mark.parametrize("words", [["create", "--lock"], ["detect", "--from"], ["fleet", CASES / "smi/205.log", "-o"]])
def test_a_folder_given_for_a_file_is_called_a_folder(tmp_path, words):
    assert answer(*words, tmp_path, status=2)["error"]["message"] == f"{tmp_path} is a folder."


def test_a_missing_folder_for_a_settings_file_does_not_become_the_file(tmp_path):
    adopted(tmp_path / "course")
    output = ("--output", f"{tmp_path}/new/")
    for host in ("r", "knime"):
        assert answer("register", "course", host, *output, status=2)["error"]["code"] == "no-such-folder"
    assert not (tmp_path / "new").exists()
    assert answer("register", "course", "modulefile", *output)["changed"]


def test_fleet_names_the_release_that_cannot_use_a_card(tmp_path):
    sheet = put(tmp_path / "room.csv", "PC,GPU,Driver,OS\npc1,RTX 5090,576.02,Windows 11\n")
    assert re.search(r"^pc1: TensorFlow 2.10 can't use .*RTX 5090. It is built on", gpuenv("fleet", sheet).stdout, re.M)


def test_versions_does_not_say_that_a_release_stands_in_for_itself():
    text = gpuenv("versions", "--gpu", "RTX 5090", "--platform", "win-64").stdout
    assert "2.10: Another build of it" in text and "runs its code" not in text
