"""Training with standalone Keras, and with tf.keras."""

import keras
import numpy as np
import tensorflow as tf
from tensorflow.python.framework.versions import VERSION as INSTALLED

X, Y = np.linspace(-1, 1, 12).reshape(4, 3) ** 3, np.eye(4)[:, :2]
OPTIMIZERS = {
    "SGD": {"decay": 0.5, "momentum": 0.9},
    "RMSprop": {"decay": 0.5},
    "Adagrad": {"decay": 0.5},
    "Adadelta": {"decay": 0.5},
    "Adam": {"decay": 0.5, "amsgrad": True},
    "Adamax": {},
    "Nadam": {},
}


def _fix_weights(model):
    model.set_weights([np.random.uniform(0.1, 0.6, each.shape) for each in model.get_weights()])


def _small_model(library, optimizer):
    model = library.Sequential([library.layers.Dense(2, input_shape=(3,), activation="tanh")])
    model.compile(optimizer, "mse")
    return model


def keras_optimizers():
    """On the real 1.15, a step's counter is a race. There it is held to its usual outcome.

    In the caller's thread, 1.15 always reads the counter first, so a counter that starts at 1 gives the other order.
    """
    real, results = INSTALLED.startswith("1."), {}
    for name, settings in OPTIMIZERS.items():
        keras.backend.clear_session()
        if real:
            keras.backend.set_session(tf.Session(config=tf.ConfigProto(inter_op_parallelism_threads=-1)))
        model = _small_model(keras, getattr(keras.optimizers, name)(lr=0.05, **settings))
        _fix_weights(model)
        keras.backend.set_value(model.optimizer.iterations, int(real and name != "SGD"))
        results[name] = [model.train_on_batch(X, Y) for _ in range(4)], model.get_weights()
    return results


def _first_steps_of_adam(sessions, repeats):
    model = _small_model(keras, keras.optimizers.Adam(lr=0.01))
    model.train_on_batch(X, Y)
    bias, start, steps = model.weights[1], tf.global_variables_initializer(), []
    for _ in range(sessions):
        session = tf.Session()
        keras.backend.set_session(session)
        model.train_function._callable_fn = None  # it belongs to the last session
        for _ in range(repeats):
            session.run(start)
            model.train_on_batch(X, Y + 2)
            steps.append(round(float(session.run(bias)[0]), 4))
    return steps


def first_step_of_adam():
    """The real 1.15 gives 0.0074 in most new sessions, and otherwise 0.01. A compat env must never give another."""
    if INSTALLED.startswith("1."):
        return [min(_first_steps_of_adam(sessions=8, repeats=1))]
    return sorted(set(_first_steps_of_adam(sessions=1, repeats=200)))


def tf_keras_optimizers():
    results = {}
    for name, settings in {**OPTIMIZERS, "Ftrl": {}}.items():
        tf.keras.backend.clear_session()
        model = _small_model(tf.keras, getattr(tf.keras.optimizers, name)(0.05, **settings))
        _fix_weights(model)
        results[name] = [model.train_on_batch(X, Y) for _ in range(3)], model.get_weights()
    return results


def _fit(library):
    layers = library.layers
    words, images = layers.Input((3,)), layers.Input((4, 4, 1))
    text = layers.LSTM(2)(layers.Embedding(5, 2, mask_zero=True)(words))
    seen = layers.BatchNormalization(momentum=0.5)(layers.Conv2D(2, 3, use_bias=False, kernel_regularizer="l2")(images))
    both = layers.Dropout(0.3, seed=1)(layers.concatenate([text, layers.GlobalMaxPooling2D()(seen)]))
    model = library.Model([words, images], layers.Dense(3, activation="softmax")(both))
    model.compile(library.optimizers.SGD(0.1, clipnorm=1.0), "sparse_categorical_crossentropy", metrics=["accuracy"])
    _fix_weights(model)
    inputs, labels = [np.random.randint(0, 5, (8, 3)), np.random.rand(8, 4, 4, 1)], np.random.randint(0, 3, 8)
    fitted = model.fit(inputs, labels, 4, 2, verbose=0, shuffle=False, validation_data=(inputs, labels))
    return fitted.history, model.get_weights(), model.predict(inputs)


def keras_fit():
    return _fit(keras)


def tf_keras_fit():
    return _fit(tf.keras)
