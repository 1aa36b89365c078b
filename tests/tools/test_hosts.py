"""Real R, jupyter_client and Lmod, each starting a toy env."""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from provisioner.hosts import modulefile, r
from tests.support import codes
from tests.support.hosts import interrupted, kernel, known_env, lmod, printed, rscript, snapshot
from tests.support.in_process import answer
from tests.support.toy_env import AWKWARD, DUMP, build_cudnn, output, put

VERSIONS = "import tensorflow; print(*tensorflow.versions)"
BY_NAME = "import ctypes; print(ctypes.CDLL('libcudnn.so').version())"
TEXTS = st.lists(st.lists(st.sampled_from([*"a \\'\"$#=é{}]1", "${HOME}"])).map("".join), min_size=40, max_size=40)


@pytest.fixture(autouse=True)
def no_settings(monkeypatch):
    for name in ("R_ENVIRON_USER", "JUPYTER_PATH", "JUPYTER_DATA_DIR"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture(scope="module")
def stale(tmp_path_factory):
    return str(build_cudnn(tmp_path_factory.mktemp("stale"), 1))


def error(*arguments, status=2):
    return answer(*arguments, status=status)["error"]


@settings(max_examples=5)
@given(TEXTS)
def test_r_reads_back_any_path(tmp_path_factory, texts):
    paths = [f"/{text}/python" for text in texts]
    lines = "".join(f"V{number}={r.quoted(path)}\n" for number, path in enumerate(paths))
    file = put(tmp_path_factory.mktemp("r") / "renviron", lines)
    assert rscript('writeLines(Sys.getenv(paste0("V", 0:39)))', R_ENVIRON_USER=file).splitlines() == paths


def test_r_loads_the_cudnn_of_an_adopted_venv(tmp_path, own_home, stale):
    prefix = tmp_path / "Jürgen's venv"
    output("/usr/bin/python3", "-m", "venv", "--without-pip", prefix)
    (site,) = prefix.glob("lib/python3*/site-packages")
    put(site / "tensorflow/__init__.py", 'import ctypes\nversion = ctypes.CDLL("libcudnn.so.8").version()\n')
    put(site / "tensorflow-2.15.1.dist-info/METADATA")
    build_cudnn(site / "nvidia/cudnn/lib", 8)
    put(own_home / ".Renviron", "MINE=kept\n")
    code = 'cat(reticulate::import("tensorflow")$version, Sys.getenv("MINE"))'
    assert rscript(code, LD_LIBRARY_PATH=stale, RETICULATE_PYTHON=prefix / "bin/python") == "1 kept"
    answer("adopt", prefix, machine="a100")
    answer("register", prefix, "r")
    assert rscript(code, LD_LIBRARY_PATH=stale) == "8 kept"
    theirs = put(prefix / "bin/activate_this.py", "# virtualenv's own\n")
    answer("adopt", prefix, machine="a100")
    answer("remove", prefix, "--yes")
    assert theirs.read_text() == "# virtualenv's own\n"
    assert (own_home / ".Renviron").read_text() == "MINE=kept\n"


def test_r_gets_the_file_that_it_will_read(tmp_path, own_home):
    env = known_env(tmp_path / "env", conda=True)
    done = answer("register", "env", "r", env={"R_ENVIRON_USER": "~/r/settings"})
    assert done["files"] == [str(own_home / "r/settings")]
    python = rscript('cat(Sys.getenv("RETICULATE_PYTHON"))', R_ENVIRON_USER="~/r/settings")
    assert python == done["interpreter"] and os.path.samefile(python, f"{env.prefix}/bin/python")
    project = put(tmp_path / "project/.Renviron").parent
    assert codes(answer("register", "env", "r", cwd=project)) == ["settings-shadowed"]
    assert answer("register", "env", "r", "--output", ".", cwd=project)["files"] == [str(project / ".Renviron")]


def test_a_kernel_has_the_envs_cudnn_and_can_be_interrupted(tmp_path, stale):
    env = known_env(tmp_path / AWKWARD, cudnn=8, ipykernel=True)
    (file,) = answer("register", env.prefix, "jupyter")["files"]
    with kernel(Path(file).parent.name, LD_LIBRARY_PATH=stale) as (manager, client):
        assert printed(client, VERSIONS) == "8 8"
        assert interrupted(manager, client) == "KeyboardInterrupt"
        assert printed(client, "print(tensorflow.__name__)") == "tensorflow"
    answer("unregister", env.prefix, "jupyter")
    assert not Path(file).parent.exists()


@pytest.mark.parametrize("program", [sys.executable, "python"])
def test_another_partys_kernel_is_wrapped_and_unwrapped(tmp_path, own_home, stale, program):
    """Like Swift's, it is a script for a Python outside the env, and sets LD_LIBRARY_PATH itself."""
    for name, version in (("older", 7), ("newer", 8)):
        known_env(tmp_path / name, cudnn=version, conda=True, python=None, tensorflow=None)
    folder = own_home / ".local/share/jupyter/kernels/swift"
    put(folder / "start.py", "from ipykernel import kernelapp\nkernelapp.launch_new_instance()\n")
    argv = [program, "{resource_dir}/start.py", "-f", "{connection_file}"]
    spec = {"argv": argv, "display_name": "Swift", "language": "swift", "env": {"LD_LIBRARY_PATH": stale}}
    put(folder / "kernel.json", json.dumps(spec, indent=4))
    before = snapshot(folder)
    assert error("register", "newer", "jupyter")["code"] == "no-python"
    answer("register", "older", "jupyter", "--wrap", "Swift", "--name", "copy")
    assert snapshot(folder) == before
    changes = [
        answer("register", name, "jupyter", "--wrap", "swift")["changed"] for name in ("older", "newer", "newer")
    ]
    assert changes == [True, True, False]
    assert len(json.loads((folder / "kernel.json").read_text())["argv"]) == len(argv) + 1
    for name, version in (("swift", "8"), ("copy", "7")):
        with kernel(name) as (_, client):
            assert printed(client, BY_NAME) == version
            assert printed(client, "import sys; print(sys.flags.no_user_site)") == "0"
    for name in ("older", "newer"):
        answer("unregister", name, "jupyter")
    assert snapshot(folder) == before and not folder.with_name("copy").exists()


@pytest.mark.parametrize("flags", [None, "--xla_dump_to=/x", "--xla_gpu_cuda_data_dir=/mine", "flags.txt"])
def test_a_module_does_what_the_launcher_does_and_unloads(tmp_path, stale, flags):
    env = known_env(tmp_path / "Jürgen's env & $HOME", cudnn=8)
    put(Path(env.prefix, "etc/conda/activate.d/gdal.sh"), "export GDAL_DATA=/data\n")
    user = {"LD_LIBRARY_PATH": stale, "CUDA_VISIBLE_DEVICES": "3"}
    user |= {"XLA_FLAGS": flags, "TF_FORCE_GPU_ALLOW_GROWTH": "false"} if flags else {}
    done = answer("register", env.prefix, "modulefile", "--name", "tf")
    dump = f"/usr/bin/python3 -c '{DUMP}'"
    result = lmod(done, f'python -c "{BY_NAME}"; {dump}; module unload gpuenv; {dump}', **user)
    version, loaded, unloaded = map(json.loads, result.stdout.splitlines())
    launched = json.loads(output(done["interpreter"], "-c", DUMP, **user))
    names = [*user, "PATH", "XLA_FLAGS", "TF_FORCE_GPU_ALLOW_GROWTH", "GDAL_DATA", "VIRTUAL_ENV", "GPUENV_ACTIVE"]
    assert (version, result.stderr) == (8, "")
    assert {name: loaded[name] for name in names} == {name: launched[name] for name in names}
    assert {name: unloaded[name] for name in names if name in unloaded} == {**user, "PATH": "/usr/bin:/bin"}


def test_a_module_whose_env_is_gone_doesnt_load(tmp_path):
    env = known_env(tmp_path / "env")
    done = answer("register", "env", "modulefile", "--output", tmp_path / "lab modules/tf.lua")
    assert lmod(done, "echo $? $GPUENV_ACTIVE").stdout == f"0 {env.prefix}\n"
    shutil.rmtree(env.prefix)
    result = lmod(done, "echo $? $GPUENV_ACTIVE")
    assert result.stdout == "1\n" and "gone" in result.stderr


@settings(max_examples=20)
@given(st.text(st.characters(codec="utf-8")))
def test_lua_reads_back_any_text(text):
    code = f"io.write((({modulefile.quoted(text)}):gsub('.', function(c) return ('%02x'):format(c:byte()) end)))"
    lua = next(Path("/usr/bin").glob("lua5.*"))
    assert output(lua, "-e", code) == text.encode().hex()


@pytest.mark.parametrize("editor", ["vscode", "pycharm"])
def test_an_editor_gets_an_interpreter_that_needs_no_activation(tmp_path, stale, editor):
    known_env(tmp_path / "env", cudnn=8)
    done = answer("register", "env", editor)
    assert (done["files"], done["changed"], done["steps"][-1].strip()) == ([], False, done["interpreter"])
    assert Path(done["interpreter"]).name == "python"
    assert output(done["interpreter"], "-c", VERSIONS, LD_LIBRARY_PATH=stale) == "8 8"
