"""Real pip and uv keep to an env's caps, beside the user's own constraints."""

import subprocess
from pathlib import Path

import uv

from tests.support import answer, gpuenv, tiny
from tests.support.caps import NAMES
from tests.support.toy_env import SITE, put, toy_env


def test_real_uv_and_pip_keep_to_the_caps_and_to_the_users_own(mirror, tmp_path, monkeypatch):
    prefix = Path(tiny.create("--verify", "none", "--prefix", tmp_path / "Jürgen's env 100%")["prefix"])
    mine = put(tmp_path / "mine.txt", "tqdm<4\n")
    monkeypatch.setenv("UV_DEFAULT_INDEX", f"{mirror.url}/simple")
    monkeypatch.setenv("UV_PYTHON", str(prefix / "bin/python"))  # the tiny Python passes for a venv's
    by_uv = [uv.find_uv_bin(), "pip", "install"]
    notebook = [prefix / "bin/python", "-c", "import subprocess, sys; sys.exit(subprocess.call(sys.argv[1:]))"]

    def succeeds(*command):
        return subprocess.run(command, capture_output=True).returncode == 0

    assert gpuenv("run", prefix, "--", *by_uv, "modest").returncode == 0
    assert [path.name for path in (prefix / SITE).glob("protobuf-*")] == ["protobuf-7.0.0.dist-info"]
    assert not succeeds(*notebook, *by_uv, "futuristic")
    for name in NAMES:
        monkeypatch.setenv(name, str(mine))
    for command in ([prefix / "gpuenv/run.sh", *by_uv], [prefix / "bin/pip", "install"]):
        assert [succeeds(*command, name) for name in ("modest", "futuristic", "tqdm")] == [True, False, False]

    # In an env that has no caps, the outer env's are gone, and nothing is left that uv trips over.
    monkeypatch.delenv("UV_CONSTRAINT")
    monkeypatch.setenv("UV_PYTHON", str(tmp_path / "venv/bin/python"))
    toy_env(tmp_path / "venv")
    answer("adopt", tmp_path / "venv")
    assert succeeds(prefix / "gpuenv/run.sh", tmp_path / "venv/gpuenv/run.sh", *by_uv, "futuristic")
