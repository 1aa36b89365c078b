"""Small computations of TensorFlow's on one device, each measured against numpy's answer in double precision.

The CPU and a GPU take the same code. Each result comes with the devices that really computed it.
"""

import contextlib
import importlib
import inspect
import os
import re
import sys
from typing import Any, Callable, Dict, Iterator, List, Tuple

np: Any = importlib.import_module("numpy")

Outcome = Tuple[Any, List[str]]  # a value, and the devices that made it


def matmul(reference: Any, tf: Any, device: str) -> Any:
    a, b = reference.sample((128, 256), (256, 64))
    return reference.measure(compute(tf, device, tf.matmul, a, b), np.dot(a.astype("float64"), b))


def convolution(reference: Any, tf: Any, device: str) -> Any:
    images, filters = reference.sample((4, 16, 16, 8), (3, 3, 8, 16))
    outcome = compute(tf, device, lambda x, w: tf.nn.conv2d(x, w, [1, 1, 1, 1], "VALID"), images, filters)
    return reference.measure(outcome, np.dot(reference.patches(images), filters.reshape(-1, 16)))


def xla(reference: Any, tf: Any, device: str) -> Any:
    a, b = reference.sample((64, 64), (64, 64))
    has_libdevice = "xla_gpu_cuda_data_dir" in os.environ.get("XLA_FLAGS", "")

    def formula(x: Any, y: Any, module: Any = tf) -> Any:
        return x * y + (module.sin(x) if has_libdevice else x)  # on a GPU, sin comes from libdevice

    if release(tf) < (2, 2):
        outcome = compute_in_graph(tf, "XLA_" + device, formula, a, b)
    else:
        option = "jit_compile" if "jit_compile" in inspect.signature(tf.function).parameters else "experimental_compile"
        outcome = compute(tf, device, tf.function(formula, autograph=False, **{option: True}), a, b)
    return reference.measure(outcome, formula(a.astype("float64"), b, np))


def keras(reference: Any, tf: Any, device: str) -> Any:
    """Train from fixed weights, save, load, and predict with the loaded model."""
    arrays = reference.training_sample()
    images = arrays[0]
    api = tf.keras if hasattr(tf, "keras") else importlib.import_module("keras")
    file = "model.keras" if hasattr(api, "ops") else "model.h5"
    with keras_session(tf) as session, tf.device("/device:" + device):
        model, loaded = reference.train_with_keras(api, file, *arrays)
        predicted = loaded.predict(images, verbose=0)
        if session is None:
            devices = [weight.handle.device for weight in model.weights]
            devices.append(loaded(tf.constant(images)).backing_device)
        else:
            devices = run_traced(tf, session, model.output, {model.input: images})[1]
    return reference.measure((predicted, devices), reference.train_in_numpy(*arrays))


KERNELS = (("matmul", matmul), ("convolution", convolution), ("keras", keras), ("xla", xla))


def release(tf: Any) -> Tuple[int, ...]:
    """The release that is installed, which in a compatibility env isn't the one that the module claims."""
    core = sys.modules.get("tensorflow.python.framework.versions", tf)
    return tuple(int(part) for part in core.__version__.split(".")[:2])


def compute(tf: Any, device: str, function: Callable[..., Any], *arrays: Any) -> Outcome:
    if not tf.executing_eagerly():
        return compute_in_graph(tf, device, function, *arrays)
    with tf.device("/device:" + device):
        result = function(*[tf.identity(array) for array in arrays])
    return result.numpy(), [result.backing_device]


def compute_in_graph(tf: Any, device: str, function: Callable[..., Any], *arrays: Any) -> Outcome:
    with new_session(tf, soft_placement=False) as session:
        # Constants would be folded on the CPU before the device saw them.
        inputs = [tf.compat.v1.placeholder(tf.float32, array.shape) for array in arrays]
        with tf.device("/device:" + device):
            result = function(*inputs)
        return run_traced(tf, session, result, {tensor: arrays[index] for index, tensor in enumerate(inputs)})


def new_session(tf: Any, soft_placement: bool) -> Any:
    config = tf.compat.v1.ConfigProto(allow_soft_placement=soft_placement)
    config.gpu_options.allow_growth = True
    return tf.compat.v1.Session(graph=tf.Graph(), config=config)


@contextlib.contextmanager
def keras_session(tf: Any) -> Iterator[Any]:
    """Give a session for Keras; None in eager mode. It has soft placement, as Keras keeps counters on the CPU."""
    if tf.executing_eagerly():
        yield None
    else:
        with new_session(tf, soft_placement=True) as session:
            yield session


def run_traced(tf: Any, session: Any, result: Any, feed: Dict[Any, Any]) -> Outcome:
    """Run a graph, and return its result with the devices that ran its chief operations."""
    trace = tf.compat.v1.RunMetadata()
    value = session.run(result, feed, tf.compat.v1.RunOptions(output_partition_graphs=True), trace)
    nodes = [node for graph in trace.partition_graphs for node in graph.node]
    return value, [node.device for node in nodes if re.search("Mul|Conv2D|XlaRun|XlaLaunch|PartitionedCall", node.op)]
