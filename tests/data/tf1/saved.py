"""Files that one env writes and the other reads."""

import keras
import numpy as np
import tensorflow as tf

IMAGES = np.linspace(-1, 1, 2 * 6 * 6 * 2, dtype="float32").reshape(2, 6, 6, 2) ** 3


def _network():
    x = tf.layers.conv2d(tf.placeholder(tf.float32, [None, 6, 6, 2], "x"), 3, 3)
    x = tf.layers.separable_conv2d(tf.layers.max_pooling2d(tf.layers.batch_normalization(x), 2, 2), 2, 2)
    return tf.tanh(tf.layers.flatten(x) @ tf.get_variable("w", [2, 2], use_resource=True), "y")


def _started():
    session = tf.Session()
    session.run(tf.global_variables_initializer())
    for variable in tf.trainable_variables():
        variable.load(np.random.uniform(-1, 1, variable.shape), session)
    return session


def _answer(session):
    return session.run("y:0", {"x:0": IMAGES})


def _after_a_step(session):
    session.run("step", {"x:0": IMAGES})
    return _answer(session)


def write_checkpoint():
    loss = tf.reduce_sum(_network())
    tf.train.AdamOptimizer(0.01).minimize(loss, name="step", gate_gradients=tf.train.Optimizer.GATE_GRAPH)
    session = _started()
    _after_a_step(session)
    tf.train.Saver(save_relative_paths=True).save(session, "./model", global_step=1)
    return _after_a_step(session), tf.train.list_variables(".")


def read_checkpoint():
    """Its graph too, and training goes on from the optimizer's state."""
    session = tf.Session()
    tf.train.import_meta_graph("model-1.meta").restore(session, tf.train.latest_checkpoint("."))
    return _after_a_step(session), tf.train.list_variables(".")


def write_saved_model():
    y, session = _network(), _started()
    tf.saved_model.simple_save(session, "export", {"x": session.graph.get_tensor_by_name("x:0")}, {"y": y})
    return _answer(session)


def read_saved_model():
    session = tf.Session()
    tf.saved_model.loader.load(session, ["serve"], "export")
    return _answer(session)


def write_frozen_graph():
    _network()
    session = _started()
    frozen = tf.graph_util.convert_variables_to_constants(session, session.graph_def, ["y"])
    tf.train.write_graph(frozen, ".", "frozen.pb", as_text=False)
    return _answer(session)


def read_frozen_graph():
    with tf.gfile.GFile("frozen.pb", "rb") as file:
        tf.import_graph_def(tf.GraphDef.FromString(file.read()), name="")
    return _answer(tf.Session())


def _write_h5(library):
    layers = library.layers
    images = layers.Input((6, 6, 2))
    x = layers.MaxPooling2D()(layers.BatchNormalization()(layers.Conv2D(3, 3, activation="tanh")(images)))
    x = library.Sequential([layers.Flatten(input_shape=(2, 2, 3)), layers.Dropout(0)])(x)
    model = library.Model(images, layers.Dense(2, activation="softmax")(x))
    model.set_weights([np.random.uniform(0.1, 0.6, each.shape) for each in model.get_weights()])
    model.compile("rmsprop", "categorical_crossentropy", metrics=["accuracy"])
    model.train_on_batch(IMAGES, np.eye(2))
    model.save("model.h5")
    with open("model.json", "w") as file:
        file.write(model.to_json())
    return model.predict(IMAGES), model.optimizer.get_weights(), model.count_params()


def _read_h5(library):
    model = library.models.load_model("model.h5")
    with open("model.json") as file:
        described = library.models.model_from_json(file.read())
    return model.predict(IMAGES), model.optimizer.get_weights(), described.count_params()


def write_keras_h5():
    return _write_h5(keras)


def read_keras_h5():
    return _read_h5(keras)


def write_tf_keras_h5():
    return _write_h5(tf.keras)


def read_tf_keras_h5():
    return _read_h5(tf.keras)
