"""The hook that loads an env's CUDA libraries when Python imports TensorFlow, with no activation."""

import ast
import json
from pathlib import Path

import pytest

from provisioner.activation.env_files import install, launcher
from tests.support.toy_env import AWKWARD, DUMP, SITE, build_cudnn, compile_library, output, put, seen, start, toy_env

VERSIONS = "import tensorflow; print(*tensorflow.versions)"
LOADED = "print('libcudnn' in open('/proc/self/maps').read())"


@pytest.fixture(scope="module")
def stale(tmp_path_factory):
    return {"LD_LIBRARY_PATH": str(build_cudnn(tmp_path_factory.mktemp("stale"), 80))}


@pytest.fixture
def env(tmp_path):
    made = toy_env(tmp_path / AWKWARD, variables=(("NOTE", AWKWARD),))
    build_cudnn(Path(made.prefix, "lib"), 81)
    install(made)
    return made


def python(env):
    return f"{env.prefix}/bin/python"


@pytest.mark.parametrize("folder", ["lib", f"{SITE}/nvidia/cudnn/lib"])
def test_the_envs_cudnn_and_its_parts_beat_a_stale_copy(tmp_path, stale, folder):
    env = toy_env(tmp_path / "env")
    build_cudnn(tmp_path / "env" / folder, 81)
    (tmp_path / "env" / folder / "libhelper.so.1").rename(tmp_path / "env/lib/libhelper.so.1")
    assert output(python(env), "-c", VERSIONS, **stale) == "80 80"
    install(env)
    for command in ([python(env)], [python(env), "-I"], [launcher(env)]):
        assert output(*command, "-c", VERSIONS, **stale) == "81 81"


def test_nothing_happens_until_tensorflow_runs(env):
    code = f"""import importlib.util, os, sys
spec = importlib.util.find_spec("tensorflow")
spec.loader = importlib.util.LazyLoader(spec.loader)
module = sys.modules["tensorflow"] = importlib.util.module_from_spec(spec)
spec.loader.exec_module(module)
{LOADED}
print("XLA_FLAGS" in os.environ, "_gpuenv_cuda" in sys.modules, *module.versions)
{LOADED}"""
    assert output(python(env), "-c", code).split() == ["False", "False", "False", "81", "81", "True"]


def test_an_absent_tensorflow_is_still_absent(env):
    Path(env.prefix, SITE, "tensorflow").rename(Path(env.prefix, SITE, "other"))
    assert output(python(env), "-c", "import importlib.util as u; print(u.find_spec('tensorflow'))") == "None"


@pytest.mark.parametrize("flags", ["", "--mine", "--xla_gpu_cuda_data_dir=/mine", "flags.txt"])
def test_the_hook_sets_what_the_launcher_sets(env, flags):
    given = {"XLA_FLAGS": flags, "CUDA_CACHE_MAXSIZE": "5", "LD_LIBRARY_PATH": "/driver"}
    launched = seen(launcher(env), **given)
    for program in (python(env), launcher(env)):
        hooked = json.loads(output(program, "-c", f"import tensorflow; {DUMP}", **given))
        for name in (*given, "TF_FORCE_GPU_ALLOW_GROWTH", "NOTE", "PYTHONNOUSERSITE"):
            assert hooked[name] == launched[name]
    assert output(python(env), "-c", "import os, tensorflow; os.system('ptxas')") == "own ptxas"


def test_what_the_program_set_stays(env):
    code = "import os; os.environ['NOTE'] = 'mine'; import tensorflow; print(os.environ['NOTE'])"
    assert output(python(env), "-c", code) == "mine"


@pytest.mark.parametrize("name", ["libcudnn.so.8", "libcudnn_ops.so.8"])
def test_a_missing_library_is_reported_and_python_goes_on(env, stale, name):
    Path(env.prefix, "lib", name).unlink()
    for program in (python(env), launcher(env)):
        result = start(program, "-c", "import tensorflow; print('on')", **stale)
        assert (result.returncode, result.stdout) == (0, "on\n")
        assert f"gpuenv: can't load {env.prefix}/lib/{name}" in result.stderr


def test_a_library_that_needs_the_driver_is_not_preloaded(env, tmp_path):
    driver = compile_library(tmp_path / "libcuda.so.1", "int driver;")
    compile_library(Path(env.prefix, "lib/libcupti.so.11"), "int f;", driver)
    install(env)
    assert output(python(env), "-c", VERSIONS) == "81 81"


def test_user_site_packages_stay_out_unless_asked_for(tmp_path, own_home):
    env = toy_env(tmp_path / "env")
    user = put(own_home / ".local" / SITE / "stray.py").parent
    code = "import importlib.util as u; print(bool(u.find_spec('stray')))"
    assert output(python(env), "-c", code) == "True"
    install(env)
    assert output(python(env), "-c", code) == "False"
    assert output(python(env), "-c", code, PYTHONPATH=str(user)) == "True"


def test_user_site_packages_stay_out_of_a_conda_layout(env, own_home, tmp_path):
    """There, unlike in a venv, Python has read the user's folder and its .pth files before the hook runs."""
    user = own_home / ".local" / SITE
    put(user / "editable.pth", str(tmp_path))
    code = f"""import site, sys
site.ENABLE_USER_SITE = True
site.addusersitepackages(set())
print(len({{{str(user)!r}, {str(tmp_path)!r}}} & set(sys.path)))
site.addsitedir({str(Path(env.prefix, SITE))!r})
print(len({{{str(user)!r}, {str(tmp_path)!r}}} & set(sys.path)))"""
    assert output(python(env), "-S", "-c", code).split() == ["2", "0"]


def test_the_hook_is_python_3_6(env):
    modules = list(Path(env.prefix, SITE).glob("_gpuenv_*.py"))
    assert len([ast.parse(module.read_bytes(), feature_version=(3, 6)) for module in modules]) == 4


@pytest.mark.parametrize(("version", "loaded"), [("6.0.999", True), ("6.0.1", False)])
def test_the_envs_cpp_library_is_loaded_first_only_if_it_is_newer_than_the_systems(env, version, loaded):
    library = compile_library(Path(env.prefix, "lib/libstdc++.so.6"), "int marker;")
    library.symlink_to(library.rename(library.with_name(f"libstdc++.so.{version}")))
    code = f"import tensorflow; print('libstdc++.so.{version}\\n' in open('/proc/self/maps').read())"
    assert output(python(env), "-c", code) == str(loaded)
