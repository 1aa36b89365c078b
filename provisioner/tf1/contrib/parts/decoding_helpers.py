"""`tf.contrib.seq2seq`'s helpers, which tell a BasicDecoder what to read next and when to stop."""

from __future__ import annotations

from typing import Any

import tensorflow.compat.v1 as tf
from tensorflow.python.ops.rnn import _transpose_batch_time


def embedder(embedding: Any) -> Any:
    """A function from ids to vectors, given one or a table."""
    return embedding if callable(embedding) else lambda ids: tf.nn.embedding_lookup(embedding, ids)


def _drawn(logits: Any, seed: int | None) -> Any:
    return tf.random.categorical(logits, 1, tf.int32, seed)[:, 0]


class Helper:
    """A subclass has `initialize`, `sample` and `next_inputs`. Its samples are single ids unless it says otherwise."""

    _batch_size: Any
    _sample_shape: Any = ()
    _sample_dtype: Any = tf.int32

    @property
    def batch_size(self) -> Any:
        return self._batch_size

    @property
    def sample_ids_shape(self) -> Any:
        return tf.TensorShape(self._sample_shape)

    @property
    def sample_ids_dtype(self) -> Any:
        return self._sample_dtype


class CustomHelper(Helper):
    """A helper made of three functions."""

    def __init__(
        self,
        initialize_fn: Any,
        sample_fn: Any,
        next_inputs_fn: Any,
        sample_ids_shape: Any = None,
        sample_ids_dtype: Any = None,
    ) -> None:
        self._initialize_fn, self._sample_fn, self._next_inputs_fn = initialize_fn, sample_fn, next_inputs_fn
        self._sample_shape, self._sample_dtype = sample_ids_shape or (), sample_ids_dtype or tf.int32

    def initialize(self, name: str | None = None) -> Any:
        ended, inputs = self._initialize_fn()
        self._batch_size = tf.size(ended)
        return ended, inputs

    def sample(self, time: Any, outputs: Any, state: Any, name: str | None = None) -> Any:
        return self._sample_fn(time=time, outputs=outputs, state=state)

    def next_inputs(self, time: Any, outputs: Any, state: Any, sample_ids: Any, name: str | None = None) -> Any:
        return self._next_inputs_fn(time=time, outputs=outputs, state=state, sample_ids=sample_ids)


class TrainingHelper(Helper):
    """Reads the true sequence, whatever the decoder says."""

    def __init__(self, inputs: Any, sequence_length: Any, time_major: bool = False, name: str | None = None) -> None:
        with tf.name_scope(name, "TrainingHelper"):
            self.inputs = tf.convert_to_tensor(inputs)
            self.sequence_length = self._sequence_length = tf.convert_to_tensor(sequence_length)
            self.sequence_length.shape.assert_has_rank(1)
            self._batch_size = tf.size(self.sequence_length)
            steps = self.inputs if time_major else _transpose_batch_time(self.inputs)
            self._input_tas = tf.TensorArray(steps.dtype, tf.shape(steps)[0], element_shape=steps.shape[1:]).unstack(
                steps
            )
            self._zero_inputs = tf.zeros_like(steps[0])

    def _read(self, time: Any) -> tuple[Any, Any]:
        ended = tf.less_equal(self._sequence_length, time)
        return ended, tf.cond(tf.reduce_all(ended), lambda: self._zero_inputs, lambda: self._input_tas.read(time))

    def initialize(self, name: str | None = None) -> Any:
        return self._read(0)

    def sample(self, time: Any, outputs: Any, state: Any = None, name: str | None = None) -> Any:
        return tf.argmax(outputs, -1, output_type=tf.int32)

    def next_inputs(self, time: Any, outputs: Any, state: Any, sample_ids: Any = None, name: str | None = None) -> Any:
        return (*self._read(time + 1), state)


class ScheduledEmbeddingTrainingHelper(TrainingHelper):
    """Now and then reads a sample of the decoder's own output. The id is -1 where it reads the true sequence."""

    def __init__(
        self, inputs: Any, sequence_length: Any, embedding: Any, sampling_probability: Any, time_major: bool = False,
        seed: int | None = None, scheduling_seed: int | None = None, name: str | None = None,
    ) -> None:  # fmt: skip
        super().__init__(inputs, sequence_length, time_major, name)
        self._embedding_fn, self._chance = embedder(embedding), tf.convert_to_tensor(sampling_probability)
        self._seed, self._scheduling_seed = seed, scheduling_seed

    def sample(self, time: Any, outputs: Any, state: Any = None, name: str | None = None) -> Any:
        dice = tf.random_uniform([self.batch_size], dtype=self._chance.dtype, seed=self._scheduling_seed)
        return tf.where_v2(dice < self._chance, _drawn(outputs, self._seed), -1)

    def next_inputs(self, time: Any, outputs: Any, state: Any, sample_ids: Any = None, name: str | None = None) -> Any:
        ended, true = self._read(time + 1)
        inputs = tf.where(sample_ids < 0, true, self._embedding_fn(tf.maximum(sample_ids, 0)))
        inputs.set_shape(true.shape)
        return ended, inputs, state


class InferenceHelper(Helper):
    """Reads what functions make of the decoder's own output."""

    def __init__(
        self,
        sample_fn: Any,
        sample_shape: Any,
        sample_dtype: Any,
        start_inputs: Any,
        end_fn: Any,
        next_inputs_fn: Any = None,
    ) -> None:
        self._sample_fn, self._end_fn, self._next_inputs_fn = sample_fn, end_fn, next_inputs_fn
        self._sample_shape, self._sample_dtype = sample_shape, sample_dtype
        self._start_inputs = tf.convert_to_tensor(start_inputs)
        self._batch_size = tf.shape(self._start_inputs)[0]

    def initialize(self, name: str | None = None) -> Any:
        return tf.fill([self._batch_size], False), self._start_inputs

    def sample(self, time: Any, outputs: Any, state: Any, name: str | None = None) -> Any:
        return self._sample_fn(outputs)

    def next_inputs(self, time: Any, outputs: Any, state: Any, sample_ids: Any, name: str | None = None) -> Any:
        inputs = self._next_inputs_fn(sample_ids) if self._next_inputs_fn else sample_ids
        return self._end_fn(sample_ids), inputs, state


class GreedyEmbeddingHelper(Helper):
    """Reads the decoder's likeliest token, until that is the end token."""

    def __init__(self, embedding: Any, start_tokens: Any, end_token: Any) -> None:
        self._embedding_fn = embedder(embedding)
        self._start_tokens, self._end_token = tf.cast(start_tokens, tf.int32), tf.cast(end_token, tf.int32)
        self._start_tokens.shape.assert_has_rank(1)
        self._end_token.shape.assert_has_rank(0)
        self._batch_size = tf.size(self._start_tokens)
        self._start_inputs = self._embedding_fn(self._start_tokens)

    def initialize(self, name: str | None = None) -> Any:
        return tf.zeros_like(self._start_tokens, tf.bool), self._start_inputs

    def sample(self, time: Any, outputs: Any, state: Any, name: str | None = None) -> Any:
        return tf.argmax(outputs, -1, output_type=tf.int32)

    def next_inputs(self, time: Any, outputs: Any, state: Any, sample_ids: Any, name: str | None = None) -> Any:
        ended = tf.equal(sample_ids, self._end_token)
        # The end token may have no row in the table.
        return (
            ended,
            tf.cond(tf.reduce_all(ended), lambda: self._start_inputs, lambda: self._embedding_fn(sample_ids)),
            state,
        )


class SampleEmbeddingHelper(GreedyEmbeddingHelper):
    """Reads a token drawn from the decoder's output."""

    def __init__(
        self,
        embedding: Any,
        start_tokens: Any,
        end_token: Any,
        softmax_temperature: Any = None,
        seed: int | None = None,
    ) -> None:
        super().__init__(embedding, start_tokens, end_token)
        self._softmax_temperature, self._seed = softmax_temperature, seed

    def sample(self, time: Any, outputs: Any, state: Any, name: str | None = None) -> Any:
        return _drawn(outputs if self._softmax_temperature is None else outputs / self._softmax_temperature, self._seed)
