"""Small computations on one device, each measured against numpy's answer in double precision.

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

Facts = Dict[str, Any]
Outcome = Tuple[Any, List[str]]  # a value, and the devices that made it

RATE, EPOCHS = 0.02, 5


def matmul(tf: Any, device: str) -> Facts:
    a, b = sample((128, 256), (256, 64))
    return measure(compute(tf, device, tf.matmul, a, b), np.dot(a.astype("float64"), b))


def convolution(tf: Any, device: str) -> Facts:
    images, filters = sample((4, 16, 16, 8), (3, 3, 8, 16))
    outcome = compute(tf, device, lambda x, w: tf.nn.conv2d(x, w, [1, 1, 1, 1], "VALID"), images, filters)
    return measure(outcome, np.dot(patches(images), filters.reshape(-1, 16)))


def xla(tf: Any, device: str) -> Facts:
    a, b = sample((64, 64), (64, 64))
    has_libdevice = "xla_gpu_cuda_data_dir" in os.environ.get("XLA_FLAGS", "")

    def formula(x: Any, y: Any, module: Any = tf) -> Any:
        return x * y + (module.sin(x) if has_libdevice else x)  # on a GPU, sin comes from libdevice

    if release(tf) < (2, 2):
        outcome = compute_in_graph(tf, "XLA_" + device, formula, a, b)
    else:
        option = "jit_compile" if "jit_compile" in inspect.signature(tf.function).parameters else "experimental_compile"
        outcome = compute(tf, device, tf.function(formula, autograph=False, **{option: True}), a, b)
    return measure(outcome, formula(a.astype("float64"), b, np))


def keras(tf: Any, device: str) -> Facts:
    """Train from fixed weights, save, load, and predict with the loaded model."""
    images, targets, filters, dense = sample((16, 8, 8, 2), (16, 1), (3, 3, 2, 4), (6 * 6 * 4, 1))
    filters, dense = filters / 5, dense / 10
    api = tf.keras if hasattr(tf, "keras") else importlib.import_module("keras")
    file = "model.keras" if hasattr(api, "ops") else "model.h5"
    with keras_session(tf) as session, tf.device("/device:" + device):
        inputs = api.Input(shape=(8, 8, 2))
        features = api.layers.Conv2D(4, 3, activation="tanh", use_bias=False)(inputs)
        model = api.Model(inputs, api.layers.Dense(1, use_bias=False)(api.layers.Flatten()(features)))
        model.set_weights([filters, dense])
        model.compile(optimizer=api.optimizers.SGD(RATE), loss="mse")
        model.fit(images, targets, batch_size=len(images), epochs=EPOCHS, shuffle=False, verbose=0)
        model.save(file)
        loaded = api.models.load_model(file, compile=False)
        predicted = loaded.predict(images, verbose=0)
        if session is None:
            devices = [weight.handle.device for weight in model.weights]
            devices.append(loaded(tf.constant(images)).backing_device)
        else:
            devices = run_traced(tf, session, model.output, {model.input: images})[1]
    return measure((predicted, devices), train_in_numpy(images, targets, filters, dense))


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


def sample(*shapes: Tuple[int, ...]) -> List[Any]:
    random = np.random.RandomState(0)
    return [random.standard_normal(shape).astype("float32") for shape in shapes]


def patches(images: Any) -> Any:
    """Every 3 by 3 window as a vector, which makes a convolution a matrix product."""
    height, width = images.shape[1] - 2, images.shape[2] - 2
    windows = [images[:, row : row + height, column : column + width] for row in range(3) for column in range(3)]
    return np.concatenate(windows, axis=3).astype("float64")


def train_in_numpy(images: Any, targets: Any, filters: Any, dense: Any) -> Any:
    count = len(images)
    windows = patches(images).reshape(-1, filters[..., 0].size)
    filters = filters.reshape(windows.shape[1], -1)
    for _ in range(EPOCHS):
        hidden = np.tanh(windows.dot(filters)).reshape(count, -1)
        slope = 2 * (hidden.dot(dense) - targets) / count
        hidden_slope = (slope.dot(dense.T) * (1 - hidden**2)).reshape(len(windows), -1)
        filters, dense = filters - RATE * windows.T.dot(hidden_slope), dense - RATE * hidden.T.dot(slope)
    return np.tanh(windows.dot(filters)).reshape(count, -1).dot(dense)


def measure(outcome: Outcome, expected: Any) -> Facts:
    """The largest error, as a share of the largest expected value. A NaN anywhere makes it NaN."""
    value, devices = outcome
    if value.shape != expected.shape:
        raise ValueError(f"the result has shape {value.shape}, not {expected.shape}")
    deviation = float(np.abs(value - expected).max() / np.abs(expected).max())
    return {"deviation": deviation, "devices": sorted({":".join(name.split(":")[-2:]) for name in devices})}
