"""An env's launchers and `run`, which start a real Python."""

import json
import shutil
import signal
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest

from provisioner.activation.env_files import command_launcher, install, launcher, uninstall
from tests.support import gpuenv
from tests.support.hosts import adopted
from tests.support.toy_env import AWKWARD, SITE, gpuenv_run, output, put, seen, start, toy_env


@pytest.fixture
def env(tmp_path):
    made = toy_env(tmp_path / AWKWARD, conda=True, variables=(("NOTE", AWKWARD),))
    install(made)
    return made


def test_arguments_stdin_and_status_pass_through(env):
    arguments = ["", "a b", "$HOME", "*", "-x", "line\nbreak"]
    code = "import json, sys; print(json.dumps([sys.argv[1:], sys.stdin.read()])); sys.exit(7)"
    for command in ([launcher(env)], [command_launcher(env), "python"], [*gpuenv_run(env), "python"]):
        result = start(*command, "-c", code, *arguments, stdin="typed\n")
        assert (result.returncode, result.stderr, json.loads(result.stdout)) == (7, "", [arguments, "typed\n"])


def test_python_takes_the_launchers_place_and_gets_its_signals(env):
    code = "import os, time; print(os.getpid(), flush=True); time.sleep(30)"
    with subprocess.Popen([launcher(env), "-c", code], stdout=subprocess.PIPE) as child:
        pid = int(child.stdout.readline())
        child.terminate()
        assert (pid, child.wait()) == (child.pid, -signal.SIGTERM)


def test_variables_are_set_kept_or_dropped(env):
    kept = {"PYTHONPATH": "/mine", "CUDA_VISIBLE_DEVICES": "", "CUDA_CACHE_MAXSIZE": "5"}
    got = seen(launcher(env), PYTHONHOME="/nowhere", LD_LIBRARY_PATH="/driver", **kept)
    assert kept.items() <= got.items()
    assert "PYTHONHOME" not in got
    assert got["LD_LIBRARY_PATH"] == f"{env.prefix}/gpuenv/lib:/driver"
    assert (got["TF_FORCE_GPU_ALLOW_GROWTH"], got["PYTHONNOUSERSITE"]) == ("true", "1")
    assert (got["CONDA_PREFIX"], got["NOTE"]) == (env.prefix, AWKWARD)
    assert output(command_launcher(env), "ptxas") == "own ptxas"


def test_nested_starts_add_nothing_and_the_innermost_env_wins(env, tmp_path):
    other = toy_env(tmp_path / "other")
    install(other)
    once = seen(launcher(env), XLA_FLAGS="--mine")
    assert seen(command_launcher(env), launcher(env), XLA_FLAGS="--mine") == once
    inner = seen(command_launcher(env), launcher(other), XLA_FLAGS="--mine")
    assert inner["XLA_FLAGS"] == f"--xla_gpu_cuda_data_dir={other.prefix}/gpuenv/cuda --mine"
    assert inner["LD_LIBRARY_PATH"] == f"{other.prefix}/gpuenv/lib:{env.prefix}/gpuenv/lib"


def test_conda_config_vars_reach_the_launcher(env):
    put(Path(env.prefix, "conda-meta/state"), json.dumps({"env_vars": {"MINE": "a b", "x; echo": "1"}}))
    assert launcher(env) in install(env)
    assert seen(launcher(env))["MINE"] == "a b"


def test_a_missing_env_is_a_clear_failure(env, tmp_path):
    copy = shutil.copy(launcher(env), tmp_path)
    shutil.rmtree(env.prefix)
    result = start(copy, "-c", "print('ran')")
    assert (result.returncode, result.stdout) == (127, "")
    assert f"{env.prefix}/bin/python is missing" in result.stderr
    assert start(*gpuenv_run(env), "true").stderr == "env-missing\n"


def test_run_explains_a_command_that_cannot_start(env, tmp_path):
    assert start(*gpuenv_run(env), "no-such-command").stderr == "command-not-found\n"
    assert start(*gpuenv_run(env), put(tmp_path / "data")).stderr == "cannot-start\n"
    assert start(*gpuenv_run(env)).stderr == "no-command\n"


def test_run_leaves_no_signal_ignored(env):
    assert output(*gpuenv_run(env), "sh", "-c", "yes | head -1") == "y"


def test_files_of_others_survive(env):
    ptxas = Path(env.prefix, "bin/ptxas")
    ptxas.unlink()
    put(ptxas, "a package's")
    put(
        Path(env.prefix, "gpuenv/activation.json"),
        json.dumps({"files": ["bin/ptxas", f"{SITE}/tensorflow/__init__.py"]}),
    )
    install(env)
    uninstall(env)
    assert ptxas.read_text() == "a package's"
    assert Path(env.prefix, SITE, "tensorflow/__init__.py").exists()


def test_a_cpu_env_gets_no_cuda_settings(env):
    install(replace(env, stack=replace(env.stack, cuda=None, libraries=())))
    assert not {"LD_LIBRARY_PATH", "XLA_FLAGS", "TF_FORCE_GPU_ALLOW_GROWTH"} & set(seen(launcher(env)))


def test_running_a_script_without_python_says_to_add_it(tmp_path):
    adopted(tmp_path / "course")
    done = gpuenv("run", "course", "--", "train.py")
    assert done.returncode == 2 and "put python before" in done.stderr
