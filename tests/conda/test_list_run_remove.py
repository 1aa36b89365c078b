"""list, run, env and remove, on envs that the real create made."""

import shutil
import subprocess
from pathlib import Path

from tests.support import answer, gpuenv
from tests.support.tiny import NAME, create
from tests.support.toy_env import put


def listed():
    return [env["prefix"] for env in answer("list")["envs"]]


def test_an_env_from_create_to_remove(mirror, own_home):
    assert "gpuenv create" in gpuenv("list").stdout
    prefix = create("--conda", "hello", "--verify", "none")["prefix"]
    assert listed() == [prefix] and "TensorFlow 2.22.0" in gpuenv("list").stdout

    code = "import sys, tensorflow; print(sys.prefix, sys.argv[1:], input()); sys.exit(7)"
    done = gpuenv("run", NAME, "--", "python", "-c", code, "--json", "a b", input="typed")
    assert (done.returncode, done.stdout, done.stderr) == (7, f"{prefix} ['--json', 'a b'] typed\n", "")
    missing = gpuenv("run", NAME, "--", "no-such-program")
    assert missing.returncode and "no-such-program" in missing.stderr

    script = gpuenv("env", prefix, "--shell", "bash").stdout + "hello; command -v python"
    assert subprocess.check_output(["bash", "-c", script], text=True) == f"hello\n{prefix}/bin/python\n"

    assert answer("remove", NAME, status=2)["error"]["code"] == "not-confirmed"
    notebook = put(Path(prefix, "notebook.ipynb"), "mine")
    assert answer("remove", NAME, "--yes")["kept"] == [str(notebook)]
    assert list(Path(prefix).iterdir()) == [notebook] and listed() == []
    assert prefix not in (own_home / ".conda/environments.txt").read_text()
    assert answer("remove", NAME, "--yes", status=2)["error"]["code"] == "no-such-env"


def test_two_envs_of_one_name_are_told_apart_by_path(mirror, tmp_path):
    first, second = (create("--prefix", tmp_path / each / "env", "--verify", "none")["prefix"] for each in "ab")
    assert answer("remove", "env", "--yes", status=2)["error"]["code"] == "ambiguous-env"
    answer("remove", first, "--yes")
    assert (
        list((tmp_path / "a").iterdir()) == [] and answer("verify", "env", "--level", "libraries", "--allow-cpu")["ok"]
    )
    shutil.rmtree(second)
    assert listed() == []
