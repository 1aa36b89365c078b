"""tf.contrib: rnn, cudnn_rnn and crf."""

import os
import runpy

import numpy as np
import tensorflow as tf

Fixed = runpy.run_path(os.path.join(os.path.dirname(__file__), "fixed_weights.py"))["Fixed"]


LENGTHS = np.int32([4, 1, 3])


def cells():
    rnn, cudnn = tf.contrib.rnn, tf.contrib.cudnn_rnn
    chosen = [
        rnn.LSTMBlockCell(3),
        rnn.LSTMBlockCell(3, forget_bias=0.5, cell_clip=0.1, use_peephole=True),
        rnn.GRUBlockCell(3),
        rnn.GRUBlockCellV2(cell_size=3),
        rnn.LayerNormBasicLSTMCell(8, norm_gain=0.5, norm_shift=0.25),
        rnn.LayerNormBasicLSTMCell(3, layer_norm=False, activation=tf.nn.relu),
        rnn.OutputProjectionWrapper(rnn.InputProjectionWrapper(rnn.GRUCell(3), 4, tf.tanh), 2),
        cudnn.CudnnCompatibleLSTMCell(3),
        cudnn.CudnnCompatibleGRUCell(3),
    ]
    steps = tf.unstack(Fixed.tensor("x", 3, 2, 2), axis=1)
    outputs = [rnn.static_rnn(cell, steps, dtype=tf.float32, scope=f"rnn{n}") for n, cell in enumerate(chosen)]
    return Fixed.outcome(outputs, outputs)


def fused_cell():
    rnn, steps = tf.contrib.rnn, Fixed.tensor("x", 4, 3, 2)
    start = (Fixed.tensor("c", 3, 2), Fixed.tensor("h", 3, 2))
    outputs = [
        rnn.LSTMBlockFusedCell(2)(steps, dtype=tf.float32),
        rnn.LSTMBlockFusedCell(2, use_peephole=True)(steps, initial_state=start, sequence_length=[3, 0, 2]),
        rnn.TimeReversedFusedRNN(rnn.LSTMBlockFusedCell(2))(steps, dtype=tf.float32, sequence_length=LENGTHS),
    ]
    return Fixed.outcome(outputs, outputs)


def stacks():
    rnn, inputs = tf.contrib.rnn, Fixed.tensor("x", 3, 4, 2)
    forward, backward = ([rnn.LSTMBlockCell(2), rnn.LSTMBlockCell(3)] for _ in range(2))
    dynamic = rnn.stack_bidirectional_dynamic_rnn(forward, backward, inputs, dtype=tf.float32, sequence_length=LENGTHS)
    starts = [Fixed.tensor("fw", 3, 2)], [Fixed.tensor("bw", 3, 2)]
    static = rnn.stack_bidirectional_rnn(
        [rnn.BasicRNNCell(2)], [rnn.BasicRNNCell(2)], tf.unstack(inputs, axis=1), *starts, scope="static"
    )
    return Fixed.outcome([dynamic, static], dynamic[0])


def _ops(*kinds):
    return [op for op in tf.get_default_graph().get_operations() if op.type in kinds]


def _cudnn_calls():
    names = ("rnn_mode", "input_mode", "direction", "dropout", "is_training", "seed", "seed2")
    return [(op.type, [op.get_attr(name) for name in names]) for op in _ops("CudnnRNN", "CudnnRNNV3")]


def _cudnn_layer(kind, direction, **call):
    """cuDNN's own ops need a GPU, so this feeds what they would give, and fetches what they would be given."""
    layer = kind(2, 2, direction=direction, dropout=0.25, seed=5)
    outputs = layer(tf.zeros([4, 4, 3]), **call)
    unpack = _ops("CudnnRNNParamsToCanonical")[0]
    shapes = layer.canonical_weight_shapes + layer.canonical_bias_shapes
    feed = {piece: Fixed.values(str(n), *shapes[n]) for n, piece in enumerate(unpack.outputs)}
    specs = layer.saveable.specs
    layer.saveable.restore([spec.tensor for spec in specs], None)
    pack = _ops("CudnnRNNCanonicalToParams")[-1]
    if call.get("training", True):
        tf.train.AdamOptimizer().minimize(tf.reduce_sum(outputs[0]))
    with Fixed.session() as session:
        saved, restored = session.run(({spec.name: spec.tensor for spec in specs}, list(pack.inputs)[3:]), feed)
    return {
        "saved": saved,
        "restored": restored,
        "saveables": [each.name for each in tf.get_collection(tf.GraphKeys.SAVEABLE_OBJECTS)],
        "variables": [[each.name for each in group] for group in (tf.global_variables(), layer.trainable_variables)],
        "shapes": tf.nest.map_structure(lambda each: str(each.shape), outputs),
        "calls": _cudnn_calls(),
        "in the checkpoint": sorted(_names_saved()),
    }


def _names_saved():
    tf.train.Saver()
    return tf.get_static_value(_ops("SaveV2")[0].inputs[1])


def cudnn_graphs_and_checkpoints():
    cudnn, results = tf.contrib.cudnn_rnn, []
    for kind, direction, call in [
        (cudnn.CudnnLSTM, "bidirectional", {}),
        (cudnn.CudnnGRU, "unidirectional", {"sequence_lengths": [4, 3, 2, 1]}),
        (cudnn.CudnnRNNTanh, "unidirectional", {"time_major": False}),
        (cudnn.CudnnRNNRelu, "bidirectional", {"training": False}),
    ]:
        with tf.Graph().as_default(), tf.variable_scope("model"):
            results.append(_cudnn_layer(kind, direction, **call))
    return results


def cudnn_layers_share_and_build_early():
    for reuse in (False, True):
        with tf.variable_scope("model", reuse=reuse):
            layer = tf.contrib.cudnn_rnn.CudnnLSTM(1, 2)
            layer.build([4, None, 3])
            _, state = layer(tf.zeros([4, 5, 3]))
            layer(tf.zeros([4, 5, 3]), initial_state=state)
    return sorted(_names_saved()), [each.name for each in layer.trainable_variables], _cudnn_calls()


def cudnn_layers_of_keras():
    import keras

    inputs = keras.Input((4, 3))
    outputs = [kind(2, return_state=True)(inputs) for kind in (keras.layers.CuDNNLSTM, keras.layers.CuDNNGRU)]
    return _cudnn_calls(), tf.nest.map_structure(lambda each: str(each.shape), outputs)


def conditional_random_field():
    crf, outputs = tf.contrib.crf, []
    for steps, lengths in ((5, [5, 1, 3, 0]), (1, [1, 1, 0, 1])):
        with tf.variable_scope(f"steps{steps}"):
            scores = tf.get_variable("scores", [4, steps, 3])
            tags, lengths = tf.constant(np.random.randint(3, size=(4, steps))), tf.constant(lengths)
            likelihood, transitions = crf.crf_log_likelihood(scores, tags, lengths)
            outputs.append((likelihood, crf.crf_decode(scores, transitions, lengths)))
    in_numpy = [crf.viterbi_decode(Fixed.values("scores", steps, 4), Fixed.values("moves", 4, 4)) for steps in (1, 6)]
    return Fixed.outcome(outputs, outputs[0][0]), in_numpy
