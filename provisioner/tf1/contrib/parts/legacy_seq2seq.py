"""`tf.contrib.legacy_seq2seq`: models and losses on sequences that are Python lists, with one tensor for each step."""

from __future__ import annotations

import copy
from typing import Any, Callable

import tensorflow.compat.v1 as tf

from .cell_wrappers import EmbeddingWrapper, OutputProjectionWrapper, linear


def _unrolled(step: Callable[[Any, Any], Any], inputs: Any, state: Any, loop_function: Any) -> tuple[list[Any], Any]:
    outputs: list[Any] = []
    for given in inputs:
        if outputs:
            tf.get_variable_scope().reuse_variables()
            if loop_function is not None:
                with tf.variable_scope("loop_function"):
                    given = loop_function(outputs[-1], len(outputs))
        output, state = step(given, state)
        outputs.append(output)
    return outputs, state


def rnn_decoder(
    decoder_inputs: Any, initial_state: Any, cell: Any, loop_function: Any = None, scope: Any = None
) -> Any:
    with tf.variable_scope(scope or "rnn_decoder"):
        return _unrolled(cell, decoder_inputs, initial_state, loop_function)


def basic_rnn_seq2seq(
    encoder_inputs: Any, decoder_inputs: Any, cell: Any, dtype: Any = tf.float32, scope: Any = None
) -> Any:
    with tf.variable_scope(scope or "basic_rnn_seq2seq"):
        return rnn_decoder(decoder_inputs, tf.nn.static_rnn(copy.deepcopy(cell), encoder_inputs, dtype=dtype)[1], cell)


def attention_decoder(
    decoder_inputs: Any, initial_state: Any, attention_states: Any, cell: Any, output_size: int | None = None,
    num_heads: int = 1, loop_function: Any = None, dtype: Any = None, scope: Any = None,
    initial_state_attention: bool = False,
) -> Any:  # fmt: skip
    width = int(attention_states.shape[2])
    with tf.variable_scope(scope or "attention_decoder", dtype=dtype):
        heads = []
        for head in range(num_heads):
            keys = tf.tensordot(attention_states, tf.get_variable(f"AttnW_{head}", [1, 1, width, width])[0, 0], 1)
            heads.append((f"Attention_{head}", keys, tf.get_variable(f"AttnV_{head}", [width])))

        def look(state: Any, reuse: bool | None = None) -> list[Any]:
            contexts = []
            for name, keys, direction in heads:
                with tf.variable_scope(name, reuse=reuse):
                    scores = tf.reduce_sum(direction * tf.tanh(keys + linear(state, width, True)[:, None]), 2)
                contexts.append(tf.reduce_sum(tf.nn.softmax(scores)[:, :, None] * attention_states, 1))
            return contexts

        def step(given: Any, carried: tuple[Any, list[Any]]) -> Any:
            state, contexts = carried
            output, state = cell(linear([given, contexts], given.shape[1], True), state)
            contexts = look(state, reuse=initial_state_attention or None)
            with tf.variable_scope("AttnOutputProjection"):
                return linear([output, contexts], output_size or cell.output_size, True), (state, contexts)

        first = look(initial_state) if initial_state_attention else [tf.zeros_like(attention_states[:, 0])] * num_heads
        outputs, (state, _) = _unrolled(step, decoder_inputs, (initial_state, first), loop_function)
        return outputs, state


def _embedded(ids: Any, shape: list[int], projection: Any, feed_previous: bool, learn_from_previous: bool) -> Any:
    """The vectors of a decoder's ids, and the function that feeds it its own likeliest token if that is wanted."""
    table = tf.get_variable("embedding", shape)

    def likeliest(output: Any, _: int) -> Any:
        logits = output if projection is None else tf.nn.xw_plus_b(output, *projection)
        vectors = tf.nn.embedding_lookup(table, tf.argmax(logits, 1))
        return vectors if learn_from_previous else tf.stop_gradient(vectors)

    return [tf.nn.embedding_lookup(table, step) for step in ids], likeliest if feed_previous else None


def embedding_rnn_decoder(
    decoder_inputs: Any, initial_state: Any, cell: Any, num_symbols: int, embedding_size: int,
    output_projection: Any = None, feed_previous: bool = False, update_embedding_for_previous: bool = True,
    scope: Any = None,
) -> Any:  # fmt: skip
    with tf.variable_scope(scope or "embedding_rnn_decoder"):
        shape = [num_symbols, embedding_size]
        inputs, loop = _embedded(decoder_inputs, shape, output_projection, feed_previous, update_embedding_for_previous)
        return rnn_decoder(inputs, initial_state, cell, loop)


def embedding_attention_decoder(
    decoder_inputs: Any, initial_state: Any, attention_states: Any, cell: Any, num_symbols: int, embedding_size: int,
    num_heads: int = 1, output_size: int | None = None, output_projection: Any = None, feed_previous: bool = False,
    update_embedding_for_previous: bool = True, dtype: Any = None, scope: Any = None,
    initial_state_attention: bool = False,
) -> Any:  # fmt: skip
    with tf.variable_scope(scope or "embedding_attention_decoder", dtype=dtype):
        shape = [num_symbols, embedding_size]
        inputs, loop = _embedded(decoder_inputs, shape, output_projection, feed_previous, update_embedding_for_previous)
        return attention_decoder(
            inputs, initial_state, attention_states, cell, output_size, num_heads, loop,
            initial_state_attention=initial_state_attention,
        )  # fmt: skip


def _encoded(ids: Any, cell: Any, symbols: int, size: int) -> Any:
    encoder = EmbeddingWrapper(copy.deepcopy(cell), symbols, size)
    return tf.nn.static_rnn(encoder, ids, dtype=tf.get_variable_scope().dtype)


def _either_way(feed_previous: Any, decoder: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    """Run `decoder`. If `feed_previous` is a tensor, build it for both answers, with the same variables."""
    if isinstance(feed_previous, bool):
        return decoder(*args, **kwargs, feed_previous=feed_previous)

    def built(feed: bool) -> Any:
        with tf.variable_scope(tf.get_variable_scope(), reuse=None if feed else True):
            return decoder(*args, **kwargs, feed_previous=feed, update_embedding_for_previous=False)

    return tf.cond(feed_previous, lambda: built(True), lambda: built(False), strict=True)


def embedding_rnn_seq2seq(
    encoder_inputs: Any, decoder_inputs: Any, cell: Any, num_encoder_symbols: int, num_decoder_symbols: int,
    embedding_size: int, output_projection: Any = None, feed_previous: Any = False, dtype: Any = None,
    scope: Any = None,
) -> Any:  # fmt: skip
    with tf.variable_scope(scope or "embedding_rnn_seq2seq", dtype=dtype):
        _, state = _encoded(encoder_inputs, cell, num_encoder_symbols, embedding_size)
        if output_projection is None:
            cell = OutputProjectionWrapper(cell, num_decoder_symbols)
        return _either_way(
            feed_previous, embedding_rnn_decoder, decoder_inputs, state, cell, num_decoder_symbols, embedding_size,
            output_projection,
        )  # fmt: skip


def embedding_attention_seq2seq(
    encoder_inputs: Any, decoder_inputs: Any, cell: Any, num_encoder_symbols: int, num_decoder_symbols: int,
    embedding_size: int, num_heads: int = 1, output_projection: Any = None, feed_previous: Any = False,
    dtype: Any = None, scope: Any = None, initial_state_attention: bool = False,
) -> Any:  # fmt: skip
    with tf.variable_scope(scope or "embedding_attention_seq2seq", dtype=dtype):
        memory, state = _encoded(encoder_inputs, cell, num_encoder_symbols, embedding_size)
        if output_projection is None:
            cell = OutputProjectionWrapper(cell, num_decoder_symbols)
        return _either_way(
            feed_previous, embedding_attention_decoder, decoder_inputs, state, tf.stack(memory, 1), cell,
            num_decoder_symbols, embedding_size, num_heads, output_projection=output_projection,
            initial_state_attention=initial_state_attention,
        )  # fmt: skip


def _cross_entropy(labels: Any, logits: Any) -> Any:
    return tf.nn.sparse_softmax_cross_entropy_with_logits(labels=tf.reshape(labels, [-1]), logits=logits)


def sequence_loss_by_example(
    logits: Any, targets: Any, weights: Any, average_across_timesteps: bool = True, softmax_loss_function: Any = None,
    name: str | None = None,
) -> Any:  # fmt: skip
    if not len(logits) == len(targets) == len(weights):
        raise ValueError(
            f"There are {len(logits)} steps of logits, {len(targets)} of targets and {len(weights)} of weights."
        )
    entropy = softmax_loss_function or _cross_entropy
    with tf.name_scope(name, "sequence_loss_by_example"):
        total = tf.add_n(
            [entropy(labels=true, logits=said) * weight for said, true, weight in zip(logits, targets, weights)]
        )
        return total / (tf.add_n(weights) + 1e-12) if average_across_timesteps else total


def sequence_loss(
    logits: Any, targets: Any, weights: Any, average_across_timesteps: bool = True, average_across_batch: bool = True,
    softmax_loss_function: Any = None, name: str | None = None,
) -> Any:  # fmt: skip
    with tf.name_scope(name, "sequence_loss"):
        total = tf.reduce_sum(
            sequence_loss_by_example(logits, targets, weights, average_across_timesteps, softmax_loss_function)
        )
        return total / tf.cast(tf.shape(targets[0])[0], total.dtype) if average_across_batch else total


def model_with_buckets(
    encoder_inputs: Any, decoder_inputs: Any, targets: Any, weights: Any, buckets: Any, seq2seq: Any,
    softmax_loss_function: Any = None, per_example_loss: bool = False, name: str | None = None,
) -> tuple[list[Any], list[Any]]:  # fmt: skip
    """One model for each pair of lengths in `buckets`, all with the same variables."""
    if len(encoder_inputs) < buckets[-1][0] or min(len(targets), len(weights)) < buckets[-1][1]:
        raise ValueError(f"The inputs, targets or weights have fewer steps than the last bucket, {buckets[-1]}.")
    loss: Any = sequence_loss_by_example if per_example_loss else sequence_loss
    outputs: list[Any] = []
    losses = []
    with tf.name_scope(name, "model_with_buckets"):
        for read, written in buckets:
            with tf.variable_scope(tf.get_variable_scope(), reuse=bool(outputs) or None):
                outputs.append(seq2seq(encoder_inputs[:read], decoder_inputs[:written])[0])
                losses.append(
                    loss(outputs[-1], targets[:written], weights[:written], softmax_loss_function=softmax_loss_function)
                )
    return outputs, losses
