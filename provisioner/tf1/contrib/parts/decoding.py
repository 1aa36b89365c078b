"""`tf.contrib.seq2seq`'s loss, and its loop that runs a decoder until every sequence has ended."""

from __future__ import annotations

import contextlib
from typing import Any, NamedTuple

import tensorflow.compat.v1 as tf
from tensorflow.python.ops import control_flow_util
from tensorflow.python.ops.rnn import _transpose_batch_time

each = tf.nest.map_structure


def sequence_loss(
    logits: Any, targets: Any, weights: Any, average_across_timesteps: bool = True, average_across_batch: bool = True,
    sum_over_timesteps: bool = False, sum_over_batch: bool = False, softmax_loss_function: Any = None,
    name: str | None = None,
) -> Any:  # fmt: skip
    """Weighted cross entropy. An average divides by the weights' sum, and a sum by how many of them aren't zero."""
    averaged = [axis for axis, wanted in enumerate((average_across_batch, average_across_timesteps)) if wanted]
    summed = [axis for axis, wanted in enumerate((sum_over_batch, sum_over_timesteps)) if wanted]
    if set(averaged) & set(summed):
        raise ValueError("sequence_loss can't both average and sum over one axis. Set its average_across_ to False.")
    for tensor, rank in ((logits, 3), (targets, 2), (weights, 2)):
        tensor.shape.assert_has_rank(rank)
    with tf.name_scope(name, "sequence_loss"):
        entropy = softmax_loss_function or tf.nn.sparse_softmax_cross_entropy_with_logits
        losses = entropy(labels=tf.reshape(targets, [-1]), logits=tf.reshape(logits, [-1, tf.shape(logits)[2]]))
        losses = tf.reshape(losses, tf.shape(logits)[:2]) * weights
        axes = averaged or summed
        if not axes:
            return losses
        shares = weights if averaged else tf.cast(tf.not_equal(weights, 0), losses.dtype)
        return tf.div_no_nan(tf.reduce_sum(losses, axes), tf.reduce_sum(shares, axes))


class Decoder:
    """What `dynamic_decode` runs. A subclass also has `batch_size`, `output_size` and `output_dtype`."""

    def initialize(self, name: str | None = None) -> Any:
        """Which sequences have ended, the first inputs, and the first state."""
        raise NotImplementedError

    def step(self, time: Any, inputs: Any, state: Any, name: str | None = None) -> Any:
        """The outputs, the next state, the next inputs, and which sequences have ended."""
        raise NotImplementedError

    def finalize(self, outputs: Any, final_state: Any, sequence_lengths: Any) -> Any:
        return outputs, final_state

    @property
    def tracks_own_finished(self) -> bool:
        return False


class BasicDecoderOutput(NamedTuple):
    rnn_output: Any
    sample_id: Any


class BasicDecoder(Decoder):
    """Runs a cell, and lets a helper choose what it reads next."""

    def __init__(self, cell: Any, helper: Any, initial_state: Any, output_layer: Any = None) -> None:
        self._cell, self._helper, self._initial_state, self._output_layer = cell, helper, initial_state, output_layer

    @property
    def batch_size(self) -> Any:
        return self._helper.batch_size

    def _rnn_output_size(self) -> Any:
        if self._output_layer is None:
            return self._cell.output_size
        batched = each(tf.TensorShape([None]).concatenate, self._cell.output_size)
        return each(lambda shape: shape[1:], self._output_layer.compute_output_shape(batched))

    @property
    def output_size(self) -> BasicDecoderOutput:
        return BasicDecoderOutput(self._rnn_output_size(), self._helper.sample_ids_shape)

    @property
    def output_dtype(self) -> BasicDecoderOutput:
        dtype = tf.nest.flatten(self._initial_state)[0].dtype
        return BasicDecoderOutput(each(lambda _: dtype, self._rnn_output_size()), self._helper.sample_ids_dtype)

    def initialize(self, name: str | None = None) -> Any:
        return (*self._helper.initialize(), self._initial_state)

    def step(self, time: Any, inputs: Any, state: Any, name: str | None = None) -> Any:
        outputs, state = self._cell(inputs, state)
        if self._output_layer is not None:
            outputs = self._output_layer(outputs)
        ids = self._helper.sample(time=time, outputs=outputs, state=state)
        ended, inputs, state = self._helper.next_inputs(time=time, outputs=outputs, state=state, sample_ids=ids)
        return BasicDecoderOutput(outputs, ids), state, inputs, ended


def _empty_records(decoder: Any) -> Any:
    batch = tf.TensorShape([tf.get_static_value(tf.convert_to_tensor(decoder.batch_size))])

    def record(size: Any, dtype: Any) -> Any:
        shape = batch.concatenate(size) if isinstance(size, tf.TensorShape) and size.ndims else None
        return tf.TensorArray(dtype, size=0, dynamic_size=True, element_shape=shape)

    return each(record, decoder.output_size, decoder.output_dtype)


def _held(ended: Any, old: Any, new: Any) -> Any:
    """`new`, with `old`'s rows for the sequences that have ended."""
    if isinstance(old, tf.TensorArray):
        return new
    new.set_shape(old.shape)
    return new if new.shape.ndims == 0 else tf.where(ended, old, new)


def dynamic_decode(
    decoder: Any, output_time_major: bool = False, impute_finished: bool = False, maximum_iterations: Any = None,
    parallel_iterations: int = 32, swap_memory: bool = False, scope: Any = None,
) -> tuple[Any, Any, Any]:  # fmt: skip
    """The outputs of all steps, the last state, and each sequence's length."""

    def advance(time: Any, ended: Any, lengths: Any, inputs: Any, state: Any, records: Any) -> Any:
        outputs, new_state, inputs, ending = decoder.step(time, inputs, state)
        if impute_finished:
            outputs = each(lambda output: tf.where(ended, tf.zeros_like(output), output), outputs)
            new_state = each(lambda old, new: _held(ended, old, new), state, new_state)
        records = each(lambda record, output: record.write(time, output), records, outputs)
        lengths = tf.where_v2(ended, lengths, time + 1)
        if not decoder.tracks_own_finished:
            ending = tf.logical_or(ending, ended)
        return time + 1, ending, lengths, inputs, new_state, records

    with tf.variable_scope(scope, "decoder") as variables:
        in_loop = control_flow_util.GetContainingWhileContext(tf.get_default_graph()._get_control_flow_context())
        if variables.caching_device is None and not in_loop and not tf.executing_eagerly():
            variables.set_caching_device(lambda op: op.device)  # each variable is read once, not at every step
        ended, inputs, state = decoder.initialize()
        start = (tf.constant(0), ended, tf.zeros_like(ended, tf.int32), inputs, state, _empty_records(decoder))
        _, _, lengths, _, state, records = tf.while_loop(
            lambda _, ended, *rest: ~tf.reduce_all(ended), advance, start, parallel_iterations=parallel_iterations,
            swap_memory=swap_memory, maximum_iterations=maximum_iterations,
        )  # fmt: skip
        outputs = each(lambda record: record.stack(), records)
        with contextlib.suppress(NotImplementedError):  # how a program's own decoder says that it has nothing to add
            outputs, state = decoder.finalize(outputs, state, lengths)
        return outputs if output_time_major else each(_transpose_batch_time, outputs), state, lengths
