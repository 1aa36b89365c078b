"""Sessions, layers, optimizers, input pipelines and Estimators."""

import itertools
from functools import partial

import numpy as np
import tensorflow as tf


def _random(*shape):
    return np.random.uniform(-1, 1, shape).astype("float32")


def _started():
    """A session in which each trainable variable has values from numpy."""
    session = tf.Session()
    session.run([tf.global_variables_initializer(), tf.local_variables_initializer(), tf.tables_initializer()])
    variables = tf.trainable_variables()
    session.run([each.initializer for each in variables], {v.initial_value: _random(*v.shape) for v in variables})
    return session


def _trained(loss, *more):
    with tf.control_dependencies([loss, *tf.get_collection(tf.GraphKeys.UPDATE_OPS)]):
        step = tf.train.GradientDescentOptimizer(0.05).minimize(loss, gate_gradients=tf.train.Optimizer.GATE_GRAPH)
    with _started() as session:
        losses = [session.run([loss, step])[0] for _ in range(3)]
        return losses, session.run([{each.name: each for each in tf.global_variables()}, more])


def optimizers():
    made = {
        "descent": tf.train.GradientDescentOptimizer(0.1),
        "momentum": tf.train.MomentumOptimizer(0.1, 0.9, use_nesterov=True),
        "adam": tf.train.AdamOptimizer(0.1),
        "adagrad": tf.train.AdagradOptimizer(0.1),
        "adagrad_da": tf.train.AdagradDAOptimizer(0.1, tf.Variable(1, dtype=tf.int64, trainable=False)),
        "adadelta": tf.train.AdadeltaOptimizer(1.0),
        "rmsprop": tf.train.RMSPropOptimizer(0.1, momentum=0.5, centered=True),
        "ftrl": tf.train.FtrlOptimizer(0.1, l1_regularization_strength=0.01),
        "proximal": tf.train.ProximalGradientDescentOptimizer(0.1, 0.01),
        "proximal_adagrad": tf.train.ProximalAdagradOptimizer(0.1, l2_regularization_strength=0.01),
    }
    steps = []
    for name, optimizer in made.items():
        dense, table = tf.get_variable(f"{name}/dense", [3, 2]), tf.get_variable(f"{name}/table", [4, 3])
        loss = tf.reduce_mean(tf.square(tf.nn.embedding_lookup(table, [0, 2, 2]) @ dense - 1))
        steps.append(optimizer.minimize(loss, var_list=[dense, table], gate_gradients=optimizer.GATE_GRAPH))
    with _started() as session:
        for _ in range(3):
            session.run(steps)
        return session.run({each.name: each for each in tf.global_variables()})


def decayed_rates():
    step = tf.constant(7)
    rates = [
        tf.train.exponential_decay(0.1, step, 3, 0.5, staircase=True),
        tf.train.polynomial_decay(0.1, step, 10, power=2.0),
        tf.train.piecewise_constant(step, [5, 9], [1.0, 0.5, 0.1]),
        tf.train.inverse_time_decay(0.1, step, 3, 0.5),
        tf.train.natural_exp_decay(0.1, step, 3, 0.5),
        tf.train.cosine_decay_restarts(0.1, step, 3),
    ]
    return _started().run(rates)


def training_with_a_decayed_rate():
    """`minimize` counts a step only after it has used the rate, so this has no race, with either kind of variable."""
    steps = []
    kinds = (
        tf.train.GradientDescentOptimizer,
        tf.train.AdamOptimizer,
        partial(tf.train.MomentumOptimizer, momentum=0.9),
    )
    for number, (kind, resource) in enumerate(itertools.product(kinds, (False, True))):
        count = tf.Variable(0, trainable=False, name=f"count{number}", use_resource=resource)
        weights = tf.get_variable(f"weights{number}", [3], use_resource=resource)
        rate = tf.train.exponential_decay(0.05, count, 2, 0.8, staircase=resource)
        steps.append(kind(rate).minimize(tf.reduce_sum(tf.square(weights - 2)), global_step=count))
    with _started() as session:
        for _ in range(200):
            session.run(steps)
        return session.run({each.name: each for each in tf.global_variables()})


def convolutions():
    with tf.variable_scope("net"):
        x = tf.layers.conv2d(tf.constant(_random(4, 6, 6, 2)), 3, 3, padding="same", use_bias=False)
        x = tf.nn.relu(tf.layers.batch_normalization(x, training=True, momentum=0.5))
        x = tf.layers.separable_conv2d(tf.layers.max_pooling2d(x, 2, 2), 2, 2)
        x = tf.image.resize_images(tf.layers.conv2d_transpose(x, 2, 2, strides=2), [3, 3])
        logits = tf.layers.dense(tf.layers.flatten(x), 3, kernel_regularizer=tf.nn.l2_loss)
    loss = tf.losses.sparse_softmax_cross_entropy([0, 1, 2, 1], logits) + 0.01 * tf.losses.get_regularization_loss()
    return _trained(loss, tf.metrics.accuracy([0, 1, 2, 1], tf.argmax(logits, 1))[1])


def recurrent_cells():
    cells = tf.nn.rnn_cell
    stack = cells.MultiRNNCell([cells.ResidualWrapper(cells.GRUCell(2)), cells.LSTMCell(3, use_peepholes=True)])
    outputs, _ = tf.nn.dynamic_rnn(stack, tf.constant(_random(2, 3, 2)), sequence_length=[3, 2], dtype=tf.float32)
    outputs, _, _ = tf.nn.static_bidirectional_rnn(
        cells.BasicLSTMCell(2), cells.BasicRNNCell(2), tf.unstack(outputs, axis=1)[:2], dtype=tf.float32
    )
    return _trained(tf.reduce_mean(tf.square(outputs)))


def control_flow():
    x = tf.get_variable("x", [3])
    doubled = tf.cond(x[0] > 0, lambda: x * 2, lambda: tf.where(x > 0, x, -x))
    total = tf.scan(lambda sum_, each: sum_ + tf.sin(each), doubled)
    return _trained(tf.reduce_sum(total), tf.py_func(np.sort, [x], tf.float32), tf.div([7, -7], 2))


def seeded_random_numbers():
    tf.set_random_seed(3)
    drawn = [
        tf.random_uniform([3], seed=1),
        tf.random_uniform([3], 0, 100, tf.int32, seed=2),
        tf.random_normal([3], seed=3),
        tf.truncated_normal([3], seed=4),
        tf.random_shuffle(tf.range(6), seed=5),
        tf.multinomial([[0.0, 1.0, 2.0]], 5, seed=6),
        tf.nn.dropout(tf.ones([8]), 0.5, seed=7),
        tf.glorot_uniform_initializer(seed=8)([2, 2]),
        tf.orthogonal_initializer(seed=9)([2, 2]),
    ]
    session = tf.Session()
    return session.run(drawn), session.run(drawn)


def queues_and_records():
    with tf.python_io.TFRecordWriter("rows.tfrecord") as writer:
        for number in range(6):
            feature = {"n": tf.train.Feature(int64_list=tf.train.Int64List(value=[number]))}
            writer.write(tf.train.Example(features=tf.train.Features(feature=feature)).SerializeToString())

    def parse(record):
        return tf.parse_single_example(record, {"n": tf.FixedLenFeature([], tf.int64)})["n"]

    batch = tf.train.batch([parse(tf.TFRecordReader().read(tf.train.string_input_producer(["rows.tfrecord"]))[1])], 4)
    dataset = tf.data.TFRecordDataset("rows.tfrecord").map(parse).repeat().shuffle(6, seed=1).batch(4)
    following = dataset.make_one_shot_iterator().get_next()
    with tf.train.MonitoredSession() as session:
        return [session.run([batch, following]) for _ in range(3)]


def summaries_and_flags():
    tf.app.flags.DEFINE_float("rate", 0.1, "")
    tf.app.flags.FLAGS(["program", "--rate=0.5"])
    with tf.summary.FileWriter(".") as writer:
        writer.add_summary(tf.Session().run(tf.summary.scalar("rate", tf.app.flags.FLAGS.rate)), 4)
    events = tf.train.summary_iterator(tf.gfile.Glob("events.*")[0])
    return [(event.step, value.tag, value.simple_value) for event in events for value in event.summary.value]


def own_estimator():
    def model(features, labels, mode):
        guess = tf.layers.dense(features["x"], 1, kernel_initializer=tf.ones_initializer())
        loss = tf.losses.mean_squared_error(labels, guess)
        step = tf.train.AdamOptimizer(0.1).minimize(loss, tf.train.get_global_step())
        return tf.estimator.EstimatorSpec(mode, guess, loss, step)

    rows = tf.estimator.inputs.numpy_input_fn({"x": _random(8, 2)}, _random(8, 1), 4, shuffle=False)
    return tf.estimator.Estimator(model, ".").train(rows).evaluate(rows)


def canned_estimator():
    columns = tf.feature_column
    word = columns.categorical_column_with_vocabulary_list("word", ["a", "b"])
    estimator = tf.estimator.LinearClassifier([columns.numeric_column("x"), word], ".", n_classes=3)

    def rows():
        return tf.data.Dataset.from_tensors(({"x": [1.0, -2.0, 0.5], "word": ["a", "b", "c"]}, [0, 1, 2])).repeat(2)

    return estimator.train(rows).evaluate(rows)
