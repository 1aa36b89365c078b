"""`adopt` on plain venvs: what it says, what it refuses, and how it is undone."""

import pytest

from tests.support import codes
from tests.support.doctor import distribution
from tests.support.in_process import answer
from tests.support.toy_env import SITE, output, plain_venv, put


def snapshot(prefix):
    return {path: path.is_file() and path.read_bytes() for path in prefix.rglob("*") if "__pycache__" not in path.parts}


@pytest.mark.parametrize("undo", [["remove"], ["remove", "--yes"], ["adopt", "--undo"]])
def test_adopting_is_undone_exactly(undo, tmp_path):
    prefix = plain_venv(tmp_path / "my venv", "tensorflow-2.15.1")
    before = snapshot(prefix)
    adopted = answer("adopt", prefix / "bin/python")
    assert (adopted["tensorflow"], codes(adopted)) == ("2.15.1", ["cuda-libs-missing"])
    assert before.items() <= snapshot(prefix).items()
    assert output(adopted["launcher"], "-c", "import sys; print(sys.prefix)").strip() == str(prefix)
    assert answer("adopt", prefix)["changed"] is False
    assert [env["adopted"] for env in answer("list")["envs"]] == [True]
    answer(*undo, "my venv")
    assert snapshot(prefix) == before
    assert answer("list")["envs"] == []


@pytest.mark.parametrize(
    ("package", "code", "options"),
    [
        ("tensorflow_cpu-2.10.1", "cpu-only-build", "--tf 2.10"),
        ("tensorflow-1.15.5", "cpu-only-build", "--tf 1.15 --compat"),
        ("tensorflow-2.3.4", "gpu-too-new", "--tf 2.3 --compat"),
    ],
)
def test_what_launchers_cannot_cure_is_said(package, code, options, tmp_path):
    adopted = answer("adopt", plain_venv(tmp_path / "venv", package), machine="rtx3080")
    assert f"gpuenv create {options}" in next(each["fix"] for each in adopted["findings"] if each["code"] == code)


def test_only_envs_are_adopted_and_nothing_is_overwritten(tmp_path):
    assert answer("adopt", tmp_path, status=2)["error"]["code"] == "not-an-env"
    prefix = plain_venv(tmp_path / "venv")
    mine = prefix / "gpuenv/python.sh"
    put(mine, "mine")
    assert answer("adopt", prefix, status=2)["error"]["code"] == "prefix-in-use"
    assert mine.read_text() == "mine"


def test_an_isolated_venv_is_not_credited_with_the_users_tensorflow(tmp_path, own_home):
    distribution(own_home / ".local" / SITE, "tensorflow", "2.15.1")
    assert answer("adopt", plain_venv(tmp_path / "venv"))["tensorflow"] is None
