"""tf.contrib: opt, data, lookup, signal, distributions, summary, eager and tpu; and the tutorials' MNIST."""

import glob
import gzip
import os
import runpy
import sys

import numpy as np
import tensorflow as tf

Fixed = runpy.run_path(os.path.join(os.path.dirname(__file__), "fixed_weights.py"))["Fixed"]


def optimizers():
    opt, steps, table_rows = tf.contrib.opt, [], tf.placeholder(tf.int32, [None])
    extended = opt.extend_with_decoupled_weight_decay(tf.train.AdagradOptimizer)
    for resource in (False, True):
        chosen = [
            opt.LazyAdamOptimizer(0.1),
            opt.AdamWOptimizer(0.1, 0.1),
            opt.MomentumWOptimizer(0.1, 0.1, 0.9),
            extended(0.1, learning_rate=0.1),
        ]
        for number, optimizer in enumerate(chosen):
            with tf.variable_scope(f"{resource}{number}", use_resource=resource):
                table, weights = tf.get_variable("table", [4, 2]), tf.get_variable("weights", [2])
            loss = tf.reduce_sum(tf.sin(tf.gather(table, table_rows) + weights))
            gradients = optimizer.compute_gradients(loss, [table, weights])
            only = {"decay_var_list": [weights]} if number == 2 else {}
            with tf.control_dependencies([gradient.op for gradient, _ in gradients]):  # or the decay races with them
                steps.append(optimizer.apply_gradients(gradients, **only))
    with Fixed.session() as session:
        Fixed.start(session)
        for rows in ([0, 1, 1], [2], [0, 2]):
            session.run(steps, {table_rows: rows})
        return session.run({each.name: each for each in tf.global_variables()})


def scipy_optimizer():
    a, b = tf.Variable(np.float64([[1, 2], [3, 4]])), tf.Variable(np.float64(0.5))
    target = tf.placeholder(tf.float64, [])
    loss = tf.reduce_sum((a - target) ** 4) + (b - a[0, 1]) ** 2
    results = []
    for options in (
        {"options": {"maxiter": 4}, "var_to_bounds": {a: ([0, 1.5], np.inf)}},
        {"method": "SLSQP", "options": {"maxiter": 4}, "equalities": [a[0, 0] - 2 * b], "inequalities": [b - 1]},
    ):
        losses, points = [], []
        optimizer = tf.contrib.opt.ScipyOptimizerInterface(loss, **options)
        with Fixed.session() as session:
            session.run(tf.global_variables_initializer())
            optimizer.minimize(session, {target: 0.3}, [loss], points.append, losses.append)
            results.append([losses, len(points), session.run([a, b])])
    return results


def datasets():
    data, numbers = tf.contrib.data, tf.data.Dataset.range(7)
    chosen = [
        numbers.apply(data.map_and_batch(lambda n: n * 2, 3, drop_remainder=True)),
        numbers.apply(data.batch_and_drop_remainder(2)).apply(data.unbatch()),
        numbers.map(tf.range).apply(data.padded_batch_and_drop_remainder(3, [6])),
        numbers.apply(data.shuffle_and_repeat(1, 2)),
        numbers.apply(data.parallel_interleave(lambda n: tf.data.Dataset.range(n), 2)),
        numbers.apply(data.group_by_window(lambda n: n % 2, lambda _, group: group, 2)),
    ]
    return Fixed.outcome([data.get_single_element(each.batch(50)) for each in chosen])


def tables_signals_and_distributions():
    lookup, signal, distributions = tf.contrib.lookup, tf.contrib.signal, tf.contrib.distributions
    words, growing = tf.constant(["b", "z", "a"]), lookup.MutableHashTable(tf.string, tf.int64, -1)
    with tf.control_dependencies([growing.insert(words[:1], tf.constant([7], tf.int64))]):
        grown = growing.lookup(words)
    spectrum = tf.abs(signal.stft(Fixed.values("sound", 64), 16, 8))
    normal = distributions.Normal([0.0, 1.0], [1.0, 2.0])
    return Fixed.outcome(
        [
            lookup.index_table_from_tensor(mapping=["a", "b"], num_oov_buckets=3).lookup(words),
            lookup.index_to_string_table_from_tensor(mapping=["a", "b"]).lookup(tf.constant([1, 5], tf.int64)),
            lookup.HashTable(lookup.KeyValueTensorInitializer(["a", "b"], [1, 2]), -1).lookup(words),
            grown,
            signal.mfccs_from_log_mel_spectrograms(tf.log(1 + spectrum @ signal.linear_to_mel_weight_matrix(3, 9))),
            signal.hamming_window(7),
            signal.hann_window(7),
            normal.sample(2, seed=1),
            distributions.kl_divergence(normal, distributions.Normal(0.5, 1.0)),
            distributions.Categorical([0.2, 1.0]).log_prob([0, 1]),
        ]
    )["outputs"]


def summaries():
    summary, step = tf.contrib.summary, tf.train.get_or_create_global_step()
    with summary.create_file_writer("events").as_default(), tf.Session() as session:
        with summary.record_summaries_every_n_global_steps(2):
            summary.scalar("half", tf.cast(step, tf.float32) / 2)
        summary.scalar("never", 1.0)
        summary.initialize()
        for number in range(4):
            step.load(number)
            session.run(summary.all_summary_ops())
        session.run(summary.flush())
    events = tf.train.summary_iterator(glob.glob("events/*")[0])
    return [(event.step, value.tag, value.simple_value) for event in events for value in event.summary.value]


def eager_gradients():
    from tensorflow.python.eager.context import eager_mode

    with eager_mode():
        eager = tf.contrib.eager
        weight = eager.Variable(2.0)
        value, [(slope, _)] = eager.implicit_value_and_gradients(lambda x: tf.sin(weight * x))(0.3)
        return (
            value.numpy(),
            slope.numpy(),
            eager.gradients_function(eager.defun(lambda x: x * x))(tf.constant(3.0))[0].numpy(),
        )


def tpu_estimator_without_a_tpu():
    tpu = tf.contrib.tpu

    def model(features, mode, params):
        loss = tf.reduce_sum((tf.get_variable("w", initializer=1.0) - features) ** 2)
        step = tf.train.GradientDescentOptimizer(0.1).minimize(loss, tf.train.get_global_step())
        return tpu.TPUEstimatorSpec(mode, loss=loss, train_op=step)

    settings = tpu.TPUConfig(per_host_input_for_training=tpu.InputPipelineConfig.PER_HOST_V2)
    estimator = tpu.TPUEstimator(
        model, config=tpu.RunConfig(model_dir="model", tpu_config=settings), use_tpu=False, train_batch_size=2
    )
    return estimator.train(lambda params: tf.fill([params["batch_size"]], 3.0), steps=2).get_variable_value("w")


def mnist_from_files():
    from tensorflow.examples.tutorials.mnist import input_data

    for part, count in (("train", 9), ("t10k", 3)):
        for kind, shape in (("images-idx3", (count, 2, 2)), ("labels-idx1", (count,))):
            values = np.random.randint(10 if len(shape) == 1 else 256, size=shape, dtype="uint8")
            with gzip.open(f"{part}-{kind}-ubyte.gz", "wb") as file:
                file.write(bytes([0, 0, 8, len(shape)]) + np.array(shape, ">u4").tobytes() + values.tobytes())
    results = []
    for options in ({"one_hot": True, "seed": 3}, {"reshape": False, "dtype": tf.uint8}):
        data = input_data.read_data_sets(".", validation_size=3, **options)
        batches = [data.train.next_batch(size) for size in (4, 2, 3, 5)] + [
            data.test.next_batch(2, shuffle=False) for _ in range(2)
        ]
        results.append(
            [batches, data.validation.images, data.train.epochs_completed, [each.dtype.name for each in batches[0]]]
        )
        tf.set_random_seed(1)  # which then seeds the batches
    if "_gpuenv_tf1" in sys.modules:  # 1.15 would download what is missing
        os.truncate("t10k-labels-idx1-ubyte.gz", 30)
        assert "t10k-labels-idx1-ubyte.gz isn't a whole MNIST file" in _failure(input_data.read_data_sets, ".")
        assert "elsewhere lacks train-images-idx3-ubyte.gz" in _failure(input_data.read_data_sets, "elsewhere")
    return results


def _failure(action, *arguments):
    try:
        action(*arguments)
    except (OSError, ValueError) as error:
        return str(error)
    return ""
