"""Takes a network through the steps of KNIME's Keras nodes, and prints what it saw as JSON. It runs in the env."""

import itertools
import json

import keras
import numpy as np
import tensorflow as tf

random = np.random.RandomState(0)
rows, classes = random.randn(8, 4), np.eye(2)[random.randint(2, size=8)]

inputs = keras.Input((4,), name="in")
hidden = keras.layers.Dense(3, activation="tanh", name="hidden")(inputs)
first = keras.Model(inputs, keras.layers.Dense(2, activation="softmax", name="out")(hidden))
first.set_weights([random.uniform(-0.5, 0.5, each.shape) for each in first.get_weights()])
first.save("first.h5")


def described(network):
    tensors = dict.fromkeys(layer.get_output_at(0) for layer in network.layers)  # the nodes hash tensors
    return [[tensor.shape.as_list(), tensor.dtype.name] for tensor in tensors]


model = keras.models.load_model("first.h5")
readings = [model, keras.models.model_from_json(first.to_json()), keras.models.model_from_yaml(first.to_yaml())]
# Adam reads its step counter in a race, so not even 1.15 repeats its numbers. RMSprop has no use for the counter.
model.compile(keras.optimizers.RMSprop(lr=0.01, decay=0.0), [keras.losses.categorical_crossentropy], metrics=["acc"])
callbacks = [
    keras.callbacks.TerminateOnNaN(),
    keras.callbacks.EarlyStopping(min_delta=10, patience=2),
    keras.callbacks.ReduceLROnPlateau(min_delta=10, patience=1, factor=0.5),
]
batches = itertools.repeat((rows, classes))
history = model.fit_generator(
    batches, 2, 9, verbose=0, callbacks=callbacks, validation_data=batches, validation_steps=1, max_queue_size=1
).history
model.save("trained.h5")
trained = keras.models.load_model("trained.h5")
executor = keras.Model(trained.inputs, trained.get_layer("hidden").get_output_at(0))
seen = {
    "versions": [tf.__version__.split(".")[0], keras.__version__],
    "layers": [described(each) for each in readings],
    "numbers": [*history["val_loss"], *history["lr"], *executor.predict(rows[:1])[0]],
}
print(json.dumps(seen, default=float))
