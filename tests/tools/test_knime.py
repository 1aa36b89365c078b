"""`register ENV knime`, with real Java on KNIME's side and real libraries in the env."""

import json
import subprocess
from pathlib import Path

from provisioner.activation import env_files
from tests.support import jvm, knime
from tests.support.in_process import answer, gpuenv
from tests.support.knime import DL, knime_env, new_workspace, prefs, read, register
from tests.support.toy_env import AWKWARD, build_cudnn, put


def test_on_conda_the_bare_python_has_its_cuda_and_memory_growth(tmp_path):
    env, workspace, old = (
        knime_env(tmp_path),
        new_workspace(tmp_path / "workspace"),
        knime.old_conda_env(tmp_path / "old"),
    )
    build_cudnn(Path(env.prefix, "lib"), 8)
    env_files.install(env)
    knime.save(workspace, DL, {"pythonConfigSelection": "dl", knime.KERAS_CONDA: old})
    register(env, "--workspace", workspace)
    code = "import os, tensorflow; print(*tensorflow.versions, os.environ['TF_FORCE_GPU_ALLOW_GROWTH'])"
    python = Path(read(prefs(workspace))[knime.TF2_CONDA], "bin/python")
    assert subprocess.check_output([python, "-c", code], env={}, text=True).split() == ["8", "8", "true"]


def test_nothing_changes_while_java_holds_the_workspace(tmp_path):
    workspace = new_workspace(tmp_path / "Jürgen's workspace")
    env, lock = knime_env(tmp_path), workspace / ".metadata/.lock"
    with jvm.locked(lock):
        assert register(env, "--workspace", workspace, status=1)["error"]["code"] == "workspace-open"
    assert not prefs(workspace).exists()
    register(env, "--workspace", workspace)
    registered = prefs(workspace).read_bytes()
    with jvm.locked(lock):
        assert answer("unregister", env.prefix, "knime", status=1)["error"]["code"] == "workspace-open"
    assert prefs(workspace).read_bytes() == registered
    answer("unregister", env.prefix, "knime")
    assert list((workspace / ".metadata").iterdir()) == [lock]


def test_without_a_workspace_there_is_a_file_to_import(tmp_path):
    env = knime_env(tmp_path, "Jürgen's env")
    said = gpuenv("register", env.prefix, "knime", cwd=tmp_path).stdout
    file = tmp_path / "Jürgen's env-knime.epf"
    assert "File > Import Preferences" in said and f"Pick {file}" in said
    with jvm.loader() as java:
        pairs = java(file.read_bytes())
    assert pairs["file_export_version"] == "3.0"
    assert pairs[f"/instance/{DL}/tf2ManualConfig"] == str(env_files.launcher(env))
    theirs = put(tmp_path / "mine.epf", "mine=1\n")
    assert register(env, "--output", theirs, status=2)["error"]["code"] == "file-in-use"
    assert register(env, "--output", tmp_path / "x.txt", status=2)["error"]["code"] == "usage"


def test_java_starts_the_registered_launcher_as_a_tester_and_as_a_kernel(tmp_path):
    env, workspace = knime_env(tmp_path, AWKWARD), new_workspace(tmp_path / "Jürgen's workspace")
    build_cudnn(Path(env.prefix, "lib"), 8)
    env_files.install(env)
    register(env, "--workspace", workspace)
    arguments = ["3", "-m", "pandas", "-o", knime.SPEC]
    tester = put(tmp_path / "R&D 50%/tester.py", knime.TESTER)
    said = knime.from_java("test", prefs(workspace), "tf2ManualConfig", tester, *arguments)
    assert said.splitlines() == ["first line", json.dumps(arguments)]
    stale = str(build_cudnn(tmp_path / "stale", 7))
    ran = knime.kernel(workspace, "tf2ManualConfig", "tensorflow.versions", PYTHONPATH="/theirs", LD_LIBRARY_PATH=stale)
    facts = {"answer": [8, 8], "path": f"/theirs:{workspace}/plug ins", "growth": "true"}
    assert ran == {"attached": True, "ended": True, "facts": facts}
