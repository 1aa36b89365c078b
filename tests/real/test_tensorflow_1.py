"""TensorFlow 1 code in a --compat env, beside the real 1.15. Both run on the CPU."""

import subprocess

import pytest

from tests.support import tf1
from tests.support.real import real_env
from tests.support.tiers import some

EDGES = """
import importlib.util
from tensorflow_core.python.keras.layers import Dense
import keras
import tensorflow as tf

def error_of(code):
    try:
        exec(code)
    except (ImportError, AttributeError) as error:
        return type(error).__name__ + ": " + str(error).replace("\\n", " ")

for code in ("tf.contrib.kfac", "import tensorflow.contrib.kfac", "from tensorflow.contrib import kfac"):
    print(error_of(code))
print(hasattr(tf.contrib, "kfac"), importlib.util.find_spec("tensorflow.contrib.kfac"))
print(tf.config.experimental.tensor_float_32_execution_enabled(), importlib.reload(tf).__version__)
tf.enable_eager_execution(tf.ConfigProto(allow_soft_placement=True))
print(tf.add(1, 2).numpy(), Dense is tf.keras.layers.Dense)
"""


@pytest.fixture(scope="module", params=some(["2.2.4", "2.3.1"], in_ci=["2.2.4"]))
def request_words(request):
    return "--tf", "1.15", "--cpu", "--pip", f"keras=={request.param}"


@pytest.fixture(scope="module")
def compat(request_words):
    with real_env(None, *request_words, "--build", "tf1-compat") as made:
        yield made.prefix


@pytest.fixture(scope="module")
def comparison(request_words, compat, tmp_path_factory):
    with real_env(None, *request_words) as real:
        pythons = real.prefix / "bin/python", compat / "bin/python"
        return tf1.Comparison(*pythons, tmp_path_factory.mktemp("programs"), tf1.programs())


@pytest.mark.parametrize("program", tf1.programs())
def test_it_gives_the_same_results_as_the_real_release(comparison, program):
    assert comparison.faults(program) == []


def test_missing_parts_tf32_a_reload_and_eager_execution(compat):
    done = subprocess.run([compat / "gpuenv/python.sh", "-c", EDGES], capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    lines = done.stdout.splitlines()
    for line, kind in zip(lines[:3], ("AttributeError", "ModuleNotFoundError", "ModuleNotFoundError"), strict=True):
        assert line.startswith(f"{kind}: tensorflow.contrib.kfac isn't in this env")
        assert line.endswith("gpuenv create --tf 1.15 --cpu")
    assert lines[3:] == ["False None", "False 1.15.5", "3 True"]
    assert "deprecated" not in done.stderr
