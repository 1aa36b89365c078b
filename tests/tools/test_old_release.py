"""The hook's files and its switch in an env that serves an older release. tests/real has TensorFlow's side."""

import ast
from dataclasses import replace
from pathlib import Path

import pytest

from provisioner.activation.env_files import install, launcher, outdated, uninstall
from provisioner.envs.ownership import survey
from tests.support import TESTS
from tests.support.toy_env import SITE, output, put, start, toy_env, tree

SOURCE = TESTS.parent / "provisioner/tf1"
TENSORFLOW = """from types import SimpleNamespace as Names
config = Names(experimental=Names(enable_tensor_float_32_execution=lambda on: print("TF32", on)))
from tensorflow.keras import experimental, utils
"""
MODULES = {
    "keras/utils.py": "",
    "keras/experimental.py": "",
    "python/keras/utils/multi_gpu_utils.py": "multi_gpu_model = 'several'",
    "python/keras/optimizer_v2/learning_rate_schedule.py": "LinearCosineDecay = NoisyLinearCosineDecay = 'plain'",
}
LOAD = "def load(module, execute, version):\n    execute(module)\n    print('acts as', version)\n"


def serving(release, folder):
    env = toy_env(folder / "env", tensorflow="2.5.3", cuda=None, cudnn=None, libraries=(), serves=release)
    put(Path(env.prefix, SITE, "tensorflow/__init__.py"), TENSORFLOW)
    for name, text in MODULES.items():
        put(Path(env.prefix, SITE, "tensorflow", name), text)
    return env, Path(env.prefix, SITE, "_gpuenv_tf1")


@pytest.mark.parametrize(
    ("release", "said"),
    [
        (None, ""),
        ("1.13", "acts as 1.13.2\nTF32 False"),
        ("1.15", "acts as 1.15.5\nTF32 False"),
        ("2.0", "TF32 False"),
        ("2.4", "TF32 False"),
    ],
)
def test_the_switch_follows_the_served_release_however_python_starts(tmp_path, release, said):
    env, package = serving(release, tmp_path)
    install(env)
    assert package.exists() == ("acts as" in said)
    put(package / "start.py", LOAD)
    for command in ([f"{env.prefix}/bin/python", "-I"], [launcher(env)]):
        assert output(*command, "-c", "import tensorflow") == said
        assert output(*command, "-c", "import importlib.util as u; u.find_spec('tensorflow')") == ""


@pytest.mark.parametrize("release", [None, "1.15", "2.1"])
def test_tensorflow_core_is_tensorflow_even_as_the_first_import(tmp_path, release):
    env, package = serving(release, tmp_path)
    install(env)
    put(package / "start.py", LOAD)
    put(Path(env.prefix, SITE, "tensorflow/python/__init__.py"), "")
    put(Path(env.prefix, SITE, "tensorflow/python/ops.py"), "class Op: pass")
    code = "from tensorflow_core.python.ops import Op\nimport tensorflow.python.ops as o\nprint(Op is o.Op, o.__name__)"
    result = start(launcher(env), "-c", code)
    if release:
        assert result.stdout.endswith("TF32 False\nTrue tensorflow.python.ops\n"), result.stderr
    else:
        assert "No module named 'tensorflow_core'" in result.stderr


def test_code_for_2_3_finds_the_keras_names_that_2_5_hides(tmp_path):
    env, _ = serving("2.3", tmp_path)
    install(env)
    code = "from tensorflow.keras import utils as u, experimental as e; print(u.multi_gpu_model, e.LinearCosineDecay)"
    assert output(launcher(env), "-c", code) == "TF32 False\nseveral plain"


def test_a_damaged_package_stops_every_import_until_it_is_restored(tmp_path):
    env, package = serving("1.15", tmp_path)
    install(env)
    (package / "finders.py").unlink()
    twice = "try:\n    import tensorflow\nexcept ImportError:\n    import tensorflow"
    result = start(launcher(env), "-c", twice)
    assert (result.returncode, result.stdout) == (1, "")
    assert result.stderr.endswith(f"gpuenv doctor --fix {env.prefix}\n")
    assert outdated(env) == install(env) == (package / "finders.py",)
    assert (package / "finders.py").read_text() == (SOURCE / "finders.py").read_text()


def test_the_package_is_gpuenvs_own_and_goes_with_the_mode(tmp_path):
    env, package = serving("1.15", tmp_path)
    before = tree(env.prefix)
    install(env)
    output(launcher(env), "-m", "compileall", "-q", package)
    assert not [path for path in survey(Path(env.prefix)).users if "_gpuenv" in path]
    install(replace(env, stack=replace(env.stack, serves=None)))
    assert not package.exists()
    install(env)
    uninstall(env)
    assert [path for path in tree(env.prefix) if "__pycache__" not in path.parts] == before


@pytest.mark.parametrize("file", sorted(SOURCE.rglob("*.py")), ids=lambda file: str(file.relative_to(SOURCE)))
def test_the_package_is_python_3_7_and_needs_no_gpuenv(file):
    nodes = list(ast.walk(ast.parse(file.read_bytes(), feature_version=(3, 7))))
    imported = [node.module for node in nodes if isinstance(node, ast.ImportFrom) and not node.level]
    imported += [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    assert "provisioner" not in {name.partition(".")[0] for name in imported}
