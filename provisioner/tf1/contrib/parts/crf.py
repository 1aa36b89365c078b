"""`tf.contrib.crf`: a linear-chain conditional random field, on scores of shape [batch, step, tag]."""

from __future__ import annotations

from typing import Any, Callable

import numpy
import tensorflow.compat.v1 as tf


def crf_unary_score(tag_indices: Any, sequence_lengths: Any, inputs: Any) -> Any:
    chosen = tf.gather(inputs, tag_indices, axis=2, batch_dims=2)
    return tf.reduce_sum(chosen * tf.sequence_mask(sequence_lengths, tf.shape(chosen)[1], chosen.dtype), 1)


def crf_binary_score(tag_indices: Any, sequence_lengths: Any, transition_params: Any) -> Any:
    tags = tf.convert_to_tensor(tag_indices)
    moves = tf.gather_nd(transition_params, tf.stack([tags[:, :-1], tags[:, 1:]], 2))
    return tf.reduce_sum(moves * tf.sequence_mask(sequence_lengths, tf.shape(tags)[1], moves.dtype)[:, 1:], 1)


def crf_sequence_score(inputs: Any, tag_indices: Any, sequence_lengths: Any, transition_params: Any) -> Any:
    moves = crf_binary_score(tag_indices, sequence_lengths, transition_params)
    return crf_unary_score(tag_indices, sequence_lengths, inputs) + moves


def _forward(inputs: Any, lengths: Any, transitions: Any, combine: Callable[..., Any]) -> Any:
    """For each step and tag, the paths that end there, combined. A sequence that has ended keeps its last values."""
    steps = tf.transpose(inputs, [1, 0, 2])
    lengths = tf.cast(lengths, tf.int32)

    def advance(before: Any, step: tuple[Any, Any]) -> Any:
        time, scores = step
        extended = scores + combine(before[:, :, None] + transitions, axis=1)
        return tf.where((time > 0) & (time < lengths), extended, before)

    return tf.scan(advance, (tf.range(tf.shape(steps)[0]), steps), steps[0])


def crf_log_norm(inputs: Any, sequence_lengths: Any, transition_params: Any) -> Any:
    total = tf.reduce_logsumexp(_forward(inputs, sequence_lengths, transition_params, tf.reduce_logsumexp)[-1], 1)
    return tf.where(tf.greater(sequence_lengths, 0), total, tf.zeros_like(total))


def crf_log_likelihood(inputs: Any, tag_indices: Any, sequence_lengths: Any, transition_params: Any = None) -> Any:
    if transition_params is None:
        transition_params = tf.get_variable("transitions", [inputs.shape[2]] * 2)
    score = crf_sequence_score(inputs, tag_indices, sequence_lengths, transition_params)
    return score - crf_log_norm(inputs, sequence_lengths, transition_params), transition_params


def crf_decode(potentials: Any, transition_params: Any, sequence_length: Any) -> tuple[Any, Any]:
    """The best tags of each sequence, with 0 after its end, and their score."""
    best = _forward(potentials, sequence_length, transition_params, tf.reduce_max)
    lengths = tf.maximum(tf.cast(sequence_length, tf.int32), 1)
    into = tf.transpose(transition_params)

    def retreat(following: Any, step: tuple[Any, Any]) -> Any:
        time, scores = step
        onward = tf.where(time + 1 < lengths, scores + tf.gather(into, following), scores)
        return tf.argmax(onward, 1, output_type=tf.int32)

    count = tf.shape(best)[0]
    last = tf.argmax(best[-1], 1, output_type=tf.int32)
    tags = tf.transpose(tf.scan(retreat, (tf.range(count), best), last, reverse=True, back_prop=False))
    return tags * tf.sequence_mask(lengths, count, tf.int32), tf.reduce_max(best[-1], 1)


def viterbi_decode(score: Any, transition_params: Any) -> tuple[list[Any], Any]:
    """The best tags of one sequence and their score, in numpy."""
    best = [score[0]]
    for scores in score[1:]:
        best.append((scores + (best[-1][:, None] + transition_params).max(0)).astype(score.dtype))
    tags = [best[-1].argmax()]
    for earlier in best[-2::-1]:
        tags.append((earlier + numpy.asarray(transition_params)[:, tags[-1]]).argmax())
    return tags[::-1], best[-1].max()
