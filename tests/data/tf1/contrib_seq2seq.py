"""tf.contrib: seq2seq and legacy_seq2seq."""

import os
import runpy

import numpy as np
import tensorflow as tf

Fixed = runpy.run_path(os.path.join(os.path.dirname(__file__), "fixed_weights.py"))["Fixed"]


LENGTHS = np.int32([4, 2, 3])
TOKENS = np.int32([[1, 4, 2, 0], [3, 1, 0, 0], [2, 2, 4, 1]])


def sequence_losses():
    logits, weights = Fixed.tensor("logits", 3, 4, 5), tf.sequence_mask([4, 0, 3], 4, tf.float32) * [1, 2, 0.5, 1]
    choices = [(True, False), (False, True), (False, False)]
    return Fixed.outcome(
        [
            tf.contrib.seq2seq.sequence_loss(logits, tf.constant(TOKENS), weights, time[0], batch[0], time[1], batch[1])
            for time in choices
            for batch in choices
        ]
    )["outputs"]


def _decoded(helper, cell=None, **options):
    cell = cell or tf.contrib.rnn.BasicRNNCell(3)
    decoder = tf.contrib.seq2seq.BasicDecoder(cell, helper, cell.zero_state(3, tf.float32), tf.layers.Dense(5))
    return tf.contrib.seq2seq.dynamic_decode(decoder, **options)


def training_with_attention():
    seq2seq, memory = tf.contrib.seq2seq, Fixed.tensor("memory", 3, 4, 2)
    mechanisms = [
        seq2seq.BahdanauAttention(4, memory, LENGTHS, normalize=True),
        seq2seq.LuongAttention(3, memory, LENGTHS, scale=True),
    ]
    cell = seq2seq.AttentionWrapper(tf.contrib.rnn.BasicRNNCell(3), mechanisms, [2, 3], alignment_history=True)
    helper = seq2seq.TrainingHelper(Fixed.tensor("x", 3, 4, 2), LENGTHS)
    outputs, state, lengths = _decoded(helper, cell, impute_finished=True)
    state = state._replace(alignment_history=[history.stack() for history in state.alignment_history])
    return Fixed.outcome([outputs, state, lengths], outputs.rnn_output)


def helpers():
    seq2seq, table = tf.contrib.seq2seq, tf.get_variable("table", [5, 2])
    start = Fixed.tensor("start", 3, 5)
    chosen = [
        seq2seq.GreedyEmbeddingHelper(table * 5, [0, 1, 2], 3),
        seq2seq.SampleEmbeddingHelper(table, [0, 1, 2], 3, softmax_temperature=0.5, seed=1),
        seq2seq.ScheduledEmbeddingTrainingHelper(
            tf.gather(table, TOKENS), LENGTHS, table, 0.5, seed=2, scheduling_seed=3
        ),
        seq2seq.InferenceHelper(tf.tanh, [5], tf.float32, start, lambda said: said[:, 0] > 0.3),
        seq2seq.CustomHelper(
            lambda: (tf.fill([3], False), start),
            lambda time, outputs, state: tf.argmin(outputs, 1, output_type=tf.int32),
            lambda time, outputs, state, sample_ids: (time + 1 >= LENGTHS, outputs, state),
        ),
    ]
    return Fixed.outcome(
        [
            _decoded(each, maximum_iterations=5, parallel_iterations=1, output_time_major=n == 0)
            for n, each in enumerate(chosen)
        ]
    )


def beam_search():
    seq2seq, table, results = tf.contrib.seq2seq, tf.get_variable("table", [6, 2]), []
    memory, lengths, start = seq2seq.tile_batch(
        (Fixed.tensor("memory", 3, 4, 2), LENGTHS, Fixed.tensor("start", 3, 3)), 3
    )
    for end, penalty in ((1, 0.0), (4, 0.8)):
        mechanism = seq2seq.BahdanauAttention(3, memory, lengths)
        cell = seq2seq.AttentionWrapper(
            tf.contrib.rnn.BasicRNNCell(3), mechanism, alignment_history=True, output_attention=False
        )
        state = cell.zero_state(9, tf.float32).clone(cell_state=start)
        decoder = seq2seq.BeamSearchDecoder(cell, table * 4, [0, 2, 3], end, state, 3, tf.layers.Dense(6), penalty)
        results.append(seq2seq.dynamic_decode(decoder, maximum_iterations=6))
        memory = tf.placeholder_with_default(memory, [None, None, 2])  # now its history comes back as a sorted tensor
    results = tf.nest.map_structure(lambda each: each.stack() if isinstance(each, tf.TensorArray) else each, results)
    return Fixed.outcome(results)["outputs"], [each.name for each in tf.global_variables()]


def translator_that_shares_its_variables():
    """As translation models are written: stacked LSTMs, a batch of any size, and a second decoder under reuse."""
    seq2seq, rnn, table, results = tf.contrib.seq2seq, tf.contrib.rnn, tf.get_variable("table", [5, 2]), []
    batch = tf.placeholder_with_default(3, [])
    for width in (1, 2):
        with tf.variable_scope("model", reuse=width > 1):
            state = tuple(rnn.LSTMStateTuple(Fixed.tensor(f"c{n}", 3, 2), Fixed.tensor(f"h{n}", 3, 2)) for n in (0, 1))
            memory, state = seq2seq.tile_batch((Fixed.tensor("memory", 3, 4, 3), state), width)
            cell = rnn.MultiRNNCell(
                [rnn.DropoutWrapper(rnn.LSTMBlockCell(2)), rnn.LayerNormBasicLSTMCell(2, layer_norm=False)]
            )
            output_layer = tf.layers.Dense(5, name="output")
            cell = seq2seq.AttentionWrapper(cell, seq2seq.LuongAttention(2, memory), 3, initial_cell_state=state)
            state = cell.zero_state(batch * width, tf.float32)
            if width == 1:
                decoder = seq2seq.BasicDecoder(
                    cell, seq2seq.TrainingHelper(tf.gather(table, TOKENS), LENGTHS), state, output_layer
                )
            else:
                decoder = seq2seq.BeamSearchDecoder(cell, table, tf.fill([batch], 0), 1, state, width, output_layer)
            results.append(seq2seq.dynamic_decode(decoder, maximum_iterations=batch + 1))
    return Fixed.outcome(results)["outputs"], [each.name for each in tf.global_variables()]


def legacy_models():
    legacy, rnn = tf.contrib.legacy_seq2seq, tf.contrib.rnn
    ids, vectors = tf.unstack(TOKENS[:, :3], axis=1), tf.unstack(Fixed.tensor("x", 3, 2, 2), axis=1)
    weights = tf.unstack(tf.sequence_mask([3, 1, 2], 3, tf.float32), axis=1)
    projection = (tf.get_variable("w", [2, 5]), tf.get_variable("b", [5]))

    def translator(source, target):
        return legacy.embedding_attention_seq2seq(source, target, rnn.BasicRNNCell(2), 5, 5, 2, feed_previous=True)

    outputs, losses = legacy.model_with_buckets(ids, ids, ids, weights, [(1, 1), (2, 2)], translator)
    others = [
        legacy.basic_rnn_seq2seq(vectors, vectors, rnn.BasicRNNCell(2)),
        legacy.embedding_rnn_seq2seq(ids[:1], ids[:2], rnn.BasicLSTMCell(2), 5, 5, 2, projection, tf.constant(True)),
        legacy.attention_decoder(
            vectors,
            vectors[0],
            Fixed.tensor("memory", 3, 4, 3),
            rnn.BasicRNNCell(2),
            4,
            2,
            initial_state_attention=True,
        ),
        legacy.sequence_loss_by_example(outputs[1], ids[:2], weights[:2], average_across_timesteps=False),
    ]
    result = Fixed.outcome([outputs, losses, others], losses)
    del result["shapes"]  # here the batch size is known in more places than in 1.15
    return result
