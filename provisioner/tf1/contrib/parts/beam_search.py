"""`tf.contrib.seq2seq`'s beam search. Its tensors are [batch, beam, ...], and the cell's are [batch * beam, ...]."""

from __future__ import annotations

from typing import Any, NamedTuple

import tensorflow.compat.v1 as tf

from ...missing import message
from .decoding import Decoder, each
from .decoding_helpers import embedder


class BeamSearchDecoderState(NamedTuple):
    cell_state: Any
    log_probs: Any
    finished: Any
    lengths: Any
    accumulated_attention_probs: Any


class BeamSearchDecoderOutput(NamedTuple):
    scores: Any
    predicted_ids: Any
    parent_ids: Any


class FinalBeamSearchDecoderOutput(NamedTuple):
    predicted_ids: Any
    beam_search_decoder_output: Any


def _regrouped(tensor: Any, axes: int, sizes: list[Any]) -> Any:
    """`tensor` with its first axes replaced by others, keeping all that is known of its shape."""
    result = tf.reshape(tensor, tf.concat([sizes, tf.shape(tensor)[axes:]], 0))
    known = [tf.get_static_value(tf.convert_to_tensor(size)) for size in sizes]
    result.set_shape(tf.TensorShape(known).concatenate(tensor.shape[axes:]))
    return result


def tile_batch(t: Any, multiplier: int, name: str | None = None) -> Any:
    """Repeat each row of each tensor, so that every beam has its own."""

    def repeated(rows: Any) -> Any:
        rows = tf.convert_to_tensor(rows)
        count = tf.compat.dimension_value(rows.shape[0])
        result = tf.gather(rows, tf.range(tf.shape(rows)[0] * multiplier) // multiplier)
        result.set_shape(tf.TensorShape([count and count * multiplier]).concatenate(rows.shape[1:]))
        return result

    with tf.name_scope(name, "tile_batch"):
        return each(repeated, t)


def _ancestors(parent_ids: Any, longest: Any) -> Any:
    """For each step and each final beam, the beam from which it descends at that step."""
    steps, batch, width = tf.unstack(tf.shape(parent_ids))

    def retreat(later: tuple[Any, Any], step: tuple[Any, Any]) -> Any:
        (_, beams), (time, parents) = later, step
        return beams, tf.where(time < longest, tf.gather(parents, beams, axis=1, batch_dims=1), beams)

    own = tf.reshape(tf.tile(tf.range(width), [batch]), [batch, width])
    own.set_shape(parent_ids.shape[1:])
    return tf.scan(retreat, (tf.range(steps), parent_ids), (own, own), reverse=True, back_prop=False)[0]


def gather_tree(
    step_ids: Any, parent_ids: Any, max_sequence_lengths: Any, end_token: Any, name: str | None = None
) -> Any:
    """The tokens of each final beam, [step, batch, beam], with only end tokens after its first."""
    ids = tf.gather(step_ids, _ancestors(tf.convert_to_tensor(parent_ids), max_sequence_lengths), axis=2, batch_dims=2)
    ended = tf.cumsum(tf.cast(tf.equal(ids, end_token), tf.int32)) > 0
    beyond = ~tf.transpose(tf.sequence_mask(max_sequence_lengths, tf.shape(ids)[0]))[:, :, None]
    return tf.where_v2(ended | beyond, end_token, ids, name=name)


def _per_row(change: Any, state: Any) -> Any:
    """Apply `change` to those parts of a cell's state that have a row for each beam."""
    return each(lambda part: part if isinstance(part, tf.TensorArray) or part.shape.ndims == 0 else change(part), state)


class BeamSearchDecoder(Decoder):
    """Follows the `beam_width` best sequences for each row of the batch."""

    def __init__(
        self, cell: Any, embedding: Any, start_tokens: Any, end_token: Any, initial_state: Any, beam_width: int,
        output_layer: Any = None, length_penalty_weight: Any = 0.0, coverage_penalty_weight: Any = 0.0,
        reorder_tensor_arrays: bool = True,
    ) -> None:  # fmt: skip
        if tf.is_tensor(coverage_penalty_weight) or coverage_penalty_weight:
            raise NotImplementedError(message("tf.contrib.seq2seq.BeamSearchDecoder(coverage_penalty_weight=...)"))
        self._cell, self._embedding_fn, self._output_layer = cell, embedder(embedding), output_layer
        self._beam_width, self._length_penalty_weight = beam_width, length_penalty_weight
        self._reorder_tensor_arrays = reorder_tensor_arrays
        start_tokens, self._end_token = tf.cast(start_tokens, tf.int32), tf.cast(end_token, tf.int32)
        self.batch_size = tf.size(start_tokens)
        self._rows = tf.size(tile_batch(start_tokens, beam_width))
        self._start_tokens = tf.tile(start_tokens[:, None], [1, beam_width])
        self._start_inputs = self._embedding_fn(self._start_tokens)
        self._initial_cell_state = _per_row(self._split, initial_state)
        self._dtype = tf.nest.flatten(initial_state)[0].dtype
        self.output_size = BeamSearchDecoderOutput(*[tf.TensorShape([beam_width])] * 3)
        self.output_dtype = BeamSearchDecoderOutput(self._dtype, tf.int32, tf.int32)

    @property
    def tracks_own_finished(self) -> bool:
        return True

    def _split(self, tensor: Any) -> Any:
        return _regrouped(tensor, 1, [self.batch_size, self._beam_width])

    def _merged(self, tensor: Any) -> Any:
        return _regrouped(tensor, 2, [self._rows])

    def initialize(self, name: str | None = None) -> Any:
        # All beams start alike, so only the first is alive, or the best token would fill them all.
        ended = tf.zeros_like(self._start_tokens) + tf.range(self._beam_width) > 0
        log_probs = tf.log(tf.cast(~ended, self._dtype))
        lengths = tf.zeros_like(self._start_tokens, tf.int64)
        return (
            ended,
            self._start_inputs,
            BeamSearchDecoderState(self._initial_cell_state, log_probs, ended, lengths, ()),
        )

    def _candidates(self, logits: Any, state: BeamSearchDecoderState) -> tuple[Any, Any]:
        """The log probability and the score of each beam with each token, as [batch, beam * token]."""
        is_end = tf.equal(tf.range(tf.shape(logits)[2]), self._end_token)
        ended = state.finished[:, :, None]
        only_end = tf.cast(~is_end, logits.dtype) * logits.dtype.min
        log_probs = state.log_probs[:, :, None] + tf.where_v2(ended, only_end, tf.nn.log_softmax(logits))
        lengths = tf.cast(state.lengths[:, :, None], tf.float32) + tf.cast(~(ended | is_end), tf.float32)
        scores = log_probs / tf.cast(((5 + lengths) / 6) ** self._length_penalty_weight, logits.dtype)
        return tf.reshape(log_probs, [self.batch_size, -1]), tf.reshape(scores, [self.batch_size, -1])

    def step(self, time: Any, inputs: Any, state: Any, name: str | None = None) -> Any:
        outputs, cell_state = self._cell(each(self._merged, inputs), _per_row(self._merged, state.cell_state))
        logits = each(self._split, outputs)
        if self._output_layer is not None:
            logits = self._output_layer(logits)
        log_probs, scores = self._candidates(logits, state)
        scores, chosen = tf.nn.top_k(scores, self._beam_width)
        chosen.set_shape(state.finished.shape)
        parents, ids = chosen // tf.shape(logits)[2], chosen % tf.shape(logits)[2]

        def inherited(values: Any, places: Any = parents) -> Any:
            result = tf.gather(values, places, axis=1, batch_dims=1)
            result.set_shape(places.shape.concatenate(values.shape[2:]))
            return result

        had_ended = inherited(state.finished)
        ended = had_ended | tf.equal(ids, self._end_token)
        lengths = inherited(state.lengths) + tf.cast(~had_ended, tf.int64)
        cell_state = _per_row(lambda part: inherited(self._split(part)), cell_state)
        state = BeamSearchDecoderState(cell_state, inherited(log_probs, chosen), ended, lengths, ())
        inputs = tf.cond(tf.reduce_all(ended), lambda: self._start_inputs, lambda: self._embedding_fn(ids))
        return BeamSearchDecoderOutput(scores, ids, parents), state, inputs, ended

    def finalize(self, outputs: Any, final_state: Any, sequence_lengths: Any) -> Any:
        longest = tf.cast(tf.reduce_max(final_state.lengths, 1), tf.int32)
        known_batch = tf.get_static_value(self.batch_size) is not None

        def reordered(part: Any) -> Any:
            if not isinstance(part, tf.TensorArray) or not part.element_shape.ndims:
                return part
            if part.element_shape.ndims > 1 and part.element_shape[:2].is_fully_defined() and known_batch:
                return part  # 1.15 leaves these as they are, so programs expect a TensorArray
            history = part.stack()
            steps = tf.shape(history)[0]
            within = tf.transpose(tf.sequence_mask(final_state.lengths, steps), [2, 0, 1])
            beams = tf.where_v2(within, _ancestors(outputs.parent_ids, longest), tf.range(self._beam_width))
            by_beam = tf.reshape(history, [steps, self.batch_size, self._beam_width, -1])
            return tf.reshape(tf.gather(by_beam, beams, axis=2, batch_dims=2), tf.shape(history))

        if self._reorder_tensor_arrays:
            final_state = final_state._replace(cell_state=each(reordered, final_state.cell_state))
        ids = gather_tree(outputs.predicted_ids, outputs.parent_ids, longest, self._end_token)
        return FinalBeamSearchDecoderOutput(ids, outputs), final_state
