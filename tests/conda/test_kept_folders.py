"""After `remove` has kept the user's files, the env's name can be used again."""

import shutil
from pathlib import Path

import pytest

from tests.support import answer
from tests.support.tiny import NAME, create
from tests.support.toy_env import put


@pytest.fixture
def script(mirror):
    script = put(Path(create("--verify", "none")["prefix"], "scripts/train.py"), "mine")
    assert answer("remove", NAME, "--yes")["kept"] == [str(script.parent)]
    return script


def test_a_new_env_takes_the_kept_files_in(script):
    error = answer("remove", NAME, "--yes", "--all", status=2)["error"]
    assert error["code"] == "no-such-env" and str(script.parents[1]) in error["message"]
    assert create()["ok"] and script.read_text() == "mine"
    assert answer("remove", NAME, "--yes", "--all")["kept"] == [] and not script.parents[1].exists()


def test_a_kept_folder_in_which_something_was_installed_since_is_left_alone(script):
    info = put(script.parents[1] / "lib/python3.11/site-packages/own-1.dist-info/RECORD", "own-1.dist-info/RECORD,,\n")
    assert create("--replace", status=2)["error"]["code"] == "prefix-in-use" and info.exists()


def test_another_folder_in_its_place_is_left_alone(script, tmp_path):
    shutil.copytree(script.parents[1].rename(tmp_path / "moved"), script.parents[1])
    assert create(status=2)["error"]["code"] == "prefix-in-use"
