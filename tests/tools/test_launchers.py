"""Launchers with real libraries, and with packages' activation scripts, which need bash."""

import os
import subprocess
from pathlib import Path

import pytest

from provisioner.activation.env_files import command_launcher, install, launcher, outdated, uninstall
from provisioner.activation.start_command import program_variables
from provisioner.errors import GpuenvError
from tests.support.toy_env import AWKWARD, build_cudnn, compile_library, gpuenv_run, output, put, start, toy_env, tree


@pytest.fixture
def env(tmp_path):
    made = toy_env(tmp_path / AWKWARD, conda=True, variables=(("NOTE", AWKWARD),))
    install(made)
    return made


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
