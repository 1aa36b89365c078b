"""Uses an env through the calls that KNIME's nodes make. KNIME's own check only imports."""

import importlib
import os
import warnings
from typing import Any, Dict

Facts = Dict[str, Any]


def module(name: str) -> Facts:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        found = importlib.import_module(name)
    return {"version": str(getattr(found, "__version__", "")), "path": getattr(found, "__file__", None) or ""}


def tf2_model() -> Facts:
    """Save a network as a SavedModel folder, load it and call it on new inputs, as the TensorFlow 2 nodes do."""
    np, keras = importlib.import_module("numpy"), importlib.import_module("tensorflow").keras
    folder = os.path.abspath("network")
    network(keras).save(folder)
    loaded = keras.models.load_model(folder)
    inputs = [keras.Input(shape=tensor.shape.as_list()[1:], dtype=tensor.dtype.name) for tensor in loaded.inputs]
    return run(np, keras, loaded, keras.Model(inputs, loaded(inputs)))


def keras_model() -> Facts:
    """Train from a generator with stand-alone Keras, then save and load as HDF5, as the Keras nodes do."""
    np, keras = importlib.import_module("numpy"), importlib.import_module("keras")
    model = network(keras)
    before = model.get_weights()[0]
    model.compile(keras.optimizers.Adam(lr=0.01, decay=0.0), "mse", metrics=["acc"])
    batches = iter(lambda: (rows(np), rows(np)[:, :2]), None)
    model.fit_generator(batches, 2, epochs=1, verbose=0, max_queue_size=1)
    if np.array_equal(before, model.get_weights()[0]):
        raise ValueError("training left the weights as they were")
    model.save("network.h5")
    loaded = keras.models.load_model("network.h5")
    if not set(loaded.inputs).isdisjoint(loaded.outputs):  # the nodes keep tensors in sets, which TensorFlow 2 forbids
        raise ValueError("the loaded network's input is its output")
    return run(np, keras, loaded, keras.Model(loaded.inputs, loaded.outputs))


def strings() -> Facts:
    """Pass a string tensor through TensorFlow. Both kinds of network nodes recognise one by `numpy.object`."""
    np, tf = importlib.import_module("numpy"), importlib.import_module("tensorflow")
    words = [b"gpu", "grüß".encode()]
    tensor = tf.identity(words)
    if tf.executing_eagerly():
        array = tensor.numpy()
    else:
        with tf.compat.v1.Session() as session:
            array = session.run(tensor)
    if array.dtype != np.object or list(array) != words:
        raise ValueError(f"a string tensor came back as {array!r}")
    return {}


def table() -> Facts:
    """Write and read a table as an Arrow file, as the Python Script nodes always do and the others can."""
    pandas, arrow = importlib.import_module("pandas"), importlib.import_module("pyarrow")
    frame = pandas.DataFrame({"number": [1.5, 2.5], "text": ["gpu", "grüß"]})
    sent = arrow.Table.from_pandas(frame)
    with arrow.OSFile("table.arrow", "wb") as file, arrow.ipc.new_file(file, sent.schema) as writer:
        writer.write_table(sent)
    received = arrow.ipc.open_file(arrow.memory_map("table.arrow")).read_pandas()
    if received.values.tolist() != frame.values.tolist():
        raise ValueError(f"a table came back as {received!r}")
    return {}


TRIALS = {"tf2-model": tf2_model, "keras-model": keras_model, "strings": strings, "table": table}


def network(keras: Any) -> Any:
    inputs = keras.Input(shape=(4,))
    hidden = keras.layers.Dense(3, activation="tanh", use_bias=False, name="hidden")(inputs)
    return keras.Model(inputs, keras.layers.Dense(2, use_bias=False)(hidden))


def rows(np: Any) -> Any:
    return np.random.RandomState(0).standard_normal((8, 4)).astype("float32")


def run(np: Any, keras: Any, loaded: Any, whole: Any) -> Facts:
    """Describe every layer's output, then compute the last and a hidden one, as an executor node can."""
    outputs = [layer.get_output_at(0) for layer in loaded.layers]
    described = [(tensor.name, tensor.shape.as_list(), tensor.dtype.name) for tensor in outputs]
    if [shape for _, shape, _ in described] != [[None, 4], [None, 3], [None, 2]]:
        raise ValueError(f"the loaded network's layers are {described}")
    first, second = loaded.get_weights()
    hidden = np.tanh(rows(np).astype("float64").dot(first))
    errors = []
    for model, expected in ((whole, hidden.dot(second)), (keras.Model(loaded.inputs, outputs[1]), hidden)):
        errors.append(np.abs(model.predict(rows(np), verbose=0) - expected).max() / np.abs(expected).max())
    return {"deviation": float(np.max(errors))}
