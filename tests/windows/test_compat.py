"""A compatibility env on Windows Python under Wine, with the real TensorFlow 2.5 wheel and stand-ins for CUDA."""

import pytest

from tests.support import wine, wine_stack

SHOW = (
    "import tensorflow as tf; "
    "print(tf.__version__, tf.executing_eagerly(), len(tf.config.list_physical_devices('GPU')))"
)
_EMPTY = "int unused(void) { return 0; }"
_LIBRARIES = ("cublas64_11", "cublasLt64_11", "cufft64_10", "curand64_10", "cusolver64_11", "cusparse64_11")
PACKAGES = {
    ("cudatoolkit", "11.2.2"): {f"{name}.dll": _EMPTY for name in ("cudart64_110", *_LIBRARIES)},
    ("cudnn", "8.1.0.77"): {"cudnn64_8.dll": "long long cudnnGetVersion(void) { return 8100; }"},
}


@pytest.mark.extended
def test_tensorflow_1_code_gets_the_gpu_through_the_launcher():
    with wine.user() as pc, wine_stack.micromamba_release() as release:
        channel = wine_stack.build_channel(pc.home / "stand-ins", PACKAGES)
        options = ("--tf", "1.15", "--compat", "--channel", channel, "--verify", "none")
        made = pc.answer("create", *options, machine="rtx3080", env=release)
        assert (made["tensorflow"], made["serves"]) == ("2.5.3", "1.15")
        done = pc.run(wine.local(made["host_launcher"]), "-c", SHOW, machine="rtx3080")
        assert done.stdout.split() == ["1.15.5", "False", "1"], done.stderr
        assert not list(wine.local(made["prefix"]).glob("Lib/site-packages/keras_nightly*"))
