import json
import os
import shutil
import signal
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from provisioner.activation import launchers
from provisioner.activation.env_files import command_launcher, install, launcher, outdated, uninstall
from provisioner.activation.model import Contents, build_activation, check_prefix
from provisioner.activation.start_command import program_variables
from provisioner.decide.variables import check_variables
from provisioner.errors import Exit, GpuenvError
from provisioner.model import LINUX, WINDOWS, Env, Machine, Stack
from tests.support import TESTS
from tests.support.toy_env import AWKWARD, SITE, build_cudnn, compile_library, output, put, seen, start, toy_env, tree


@pytest.fixture
def env(tmp_path):
    made = toy_env(tmp_path / AWKWARD, conda=True, variables=(("NOTE", AWKWARD),))
    install(made)
    return made


def gpuenv_run(env):
    code = (
        f"import sys; sys.path.insert(0, {str(TESTS.parent)!r})\n"
        "from provisioner.errors import GpuenvError\n"
        "from provisioner.model import *; from provisioner.operations.run import run\n"
        f"try: run({env!r}, sys.argv[1:])\n"
        "except GpuenvError as error: sys.exit(error.code)"
    )
    return sys.executable, "-c", code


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


def test_a_c_program_gets_the_envs_cudnn_and_only_cuda_is_exposed(tmp_path):
    env = toy_env(tmp_path / "env", conda=True, python=None, tensorflow=None)
    (tmp_path / "env/bin/python").unlink()
    lib = build_cudnn(tmp_path / "env/lib", 81)
    for name in ("libssl.so.3", "libcuda.so.1", "libcurl.so.4"):
        put(lib / name)
    install(env)
    source = """#include <dlfcn.h>
int main(void) { return ((int (*)(void))dlsym(dlopen("libcudnn.so", RTLD_NOW), "part_version"))(); }"""
    subprocess.run(["cc", "-o", tmp_path / "program", "-xc", "-", "-ldl"], input=source.encode(), check=True)
    stale = {"LD_LIBRARY_PATH": str(build_cudnn(tmp_path / "stale", 80))}
    assert start(tmp_path / "program", **stale).returncode == 80
    assert start(command_launcher(env), tmp_path / "program", **stale).returncode == 81
    exposed = sorted(os.listdir(tmp_path / "env/gpuenv/lib"))
    assert exposed == ["libcudnn.so", "libcudnn.so.8", "libcudnn_ops.so.8", "libhelper.so.1"]
    assert not launcher(env).exists()


def test_package_scripts_run_in_silence_and_disturb_nothing(env, monkeypatch):
    script = (
        'set -eu; echo out; echo err >&2; read -r line; set -- x; cd /; a=(1 2); export FROM="${a[1]}${FROM-}"; false'
    )
    put(Path(env.prefix, "etc/conda/activate.d/package.sh"), script)
    code = "import os, sys; print(os.environ['FROM'], os.getcwd(), sys.argv[1], input())"
    for command in ([command_launcher(env), launcher(env)], [*gpuenv_run(env), "python"]):
        assert output(*command, "-c", code, "word", stdin="typed\n") == f"2 {os.getcwd()} word typed"
    monkeypatch.setenv("FROM", "!")
    assert program_variables(env)["FROM"] == "2!"


def test_a_package_script_that_exits_is_named(env):
    put(Path(env.prefix, "etc/conda/activate.d/package.sh"), "exit 0")
    result = start(launcher(env), "-c", "pass")
    assert result.returncode == 126
    assert "package.sh" in result.stderr
    with pytest.raises(GpuenvError, match=r"package\.sh"):
        program_variables(env)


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


@pytest.mark.parametrize("conda", [True, False])
def test_install_is_idempotent_repairs_and_is_undone_exactly(tmp_path, conda):
    env = toy_env(tmp_path / "env", conda=conda)
    extra = compile_library(tmp_path / "env/lib/libcupti.so.11", "int f;")
    before = tree(env.prefix)
    expected = outdated(env)
    assert tree(env.prefix) == before
    assert install(env) == expected != ()
    assert install(env) == outdated(env) == ()
    launcher(env).write_text("edited")
    assert install(env) == (launcher(env),)
    extra.unlink()
    assert tmp_path / "env/gpuenv/lib/libcupti.so.11" in install(env)
    output(launcher(env), "-c", "pass")
    uninstall(env)
    assert tree(env.prefix) == [path for path in before if path != extra]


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


@pytest.mark.parametrize("prefix", ["C:\\Program Files (x86)\\R&D 100%!^", "C:\\Users\\王\\env"])
def test_bat_files_are_ascii_with_crlf(prefix):
    env = Env(prefix, Stack(WINDOWS, "2.3.4", "3.8", "10.1", "7.6.5"), Machine(WINDOWS))
    tools = (("bin/ptxas.exe", "Library/bin/ptxas.exe"),)
    texts = launchers.files(build_activation(env, Contents(python="python.exe", cuda_files=tools)))
    bats = [text for name, text in texts.items() if name.endswith(".bat")]
    assert len(bats) == 4
    assert all(text.isascii() and text.count("\n") == text.count("\r\n") for text in bats)


@pytest.mark.parametrize(
    ("prefix", "platform"),
    [*((f"/a{bad}/b", LINUX) for bad in ("\n", ":", ";", "$ORIGIN", "${LIB}", "$PLATFORM.")), ("C:\\a;b", WINDOWS)],
)
def test_prefixes_that_cannot_be_carried_are_refused(prefix, platform):
    check_prefix("/a/$LIBRARY", LINUX)
    with pytest.raises(GpuenvError) as raised:
        check_prefix(prefix, platform)
    assert raised.value.status == Exit.USAGE


@pytest.mark.parametrize(
    ("name", "value", "platform"),
    [("A B", "", LINUX), ("A\n", "", LINUX), ("A", "\n", LINUX), ("Path", "", WINDOWS), ("A", '"', WINDOWS)],
)
def test_variables_that_cannot_be_carried_are_refused(name, value, platform):
    with pytest.raises(GpuenvError) as raised:
        check_variables([(name, value)], platform)
    assert raised.value.status == Exit.USAGE
