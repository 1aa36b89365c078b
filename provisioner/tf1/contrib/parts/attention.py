"""`tf.contrib.seq2seq`'s attention. Programs subclass it, so its private attributes have 1.15's names."""

from __future__ import annotations

import collections
from typing import Any

import tensorflow.compat.v1 as tf
from tensorflow.python.ops.rnn_cell_impl import RNNCell, _zero_state_tensors


def _size(tensor: Any, axis: int) -> Any:
    return tf.compat.dimension_value(tensor.shape[axis]) or tf.shape(tensor)[axis]


def hardmax(logits: Any, name: str | None = None) -> Any:
    logits = tf.convert_to_tensor(logits)
    return tf.one_hot(tf.argmax(logits, -1), _size(logits, -1), dtype=logits.dtype, name=name)


class AttentionMechanism:
    """Called with a query and its state, it gives a weight for each step of the memory, and its next state."""


class _MemoryAttention(AttentionMechanism):
    def __init__(
        self, num_units: int, memory: Any, lengths: Any, probability_fn: Any, score_mask_value: Any, dtype: Any,
        custom_key_value_fn: Any, name: str,
    ) -> None:  # fmt: skip
        self._num_units, self._lengths, self._to_weights = num_units, lengths, probability_fn or tf.nn.softmax
        self._masked_score = float("-inf") if score_mask_value is None else score_mask_value
        self.memory_layer = tf.layers.Dense(num_units, use_bias=False, dtype=dtype or tf.float32, name="memory_layer")
        self.query_layer: Any = None
        self.dtype = self.memory_layer.dtype
        with tf.name_scope(name):
            self._values = tf.convert_to_tensor(memory)
            if lengths is not None:
                self._values *= tf.sequence_mask(lengths, tf.shape(memory)[1], self._values.dtype)[:, :, None]
            self._keys = self.memory_layer(self._values)
            if custom_key_value_fn:
                self._keys, self._values = custom_key_value_fn(self._keys, self._values)
            self._batch_size, self._alignments_size = _size(self._keys, 0), _size(self._keys, 1)

    keys = property(lambda self: self._keys)
    values = property(lambda self: self._values)
    batch_size = property(lambda self: self._batch_size)
    alignments_size = state_size = property(lambda self: self._alignments_size)

    def initial_alignments(self, batch_size: Any, dtype: Any) -> Any:
        return _zero_state_tensors(self._alignments_size, batch_size, dtype)

    def initial_state(self, batch_size: Any, dtype: Any) -> Any:
        return self.initial_alignments(batch_size, dtype)

    def _probability_fn(self, score: Any, state: Any) -> Any:
        if self._lengths is not None:
            with tf.control_dependencies(
                [tf.assert_positive(self._lengths, message="An attention's memory is empty.")]
            ):
                within = tf.sequence_mask(self._lengths, tf.shape(score)[1])
            score = tf.where(within, score, tf.ones_like(score) * self._masked_score)
        return self._to_weights(score)


class LuongAttention(_MemoryAttention):
    """Scores each step by the dot product of its key and the query."""

    def __init__(
        self, num_units: int, memory: Any, memory_sequence_length: Any = None, scale: bool = False,
        probability_fn: Any = None, score_mask_value: Any = None, dtype: Any = None, custom_key_value_fn: Any = None,
        name: str = "LuongAttention",
    ) -> None:  # fmt: skip
        super().__init__(
            num_units,
            memory,
            memory_sequence_length,
            probability_fn,
            score_mask_value,
            dtype,
            custom_key_value_fn,
            name,
        )
        self._scale = scale

    def __call__(self, query: Any, state: Any) -> tuple[Any, Any]:
        with tf.variable_scope(None, "luong_attention"):
            score = tf.linalg.matvec(self._keys, query)
            if self._scale:
                score *= tf.get_variable("attention_g", (), query.dtype, tf.ones_initializer())
        weights = self._probability_fn(score, state)
        return weights, weights


class BahdanauAttention(_MemoryAttention):
    """Scores each step by a small network on the sum of its key and the query."""

    def __init__(
        self, num_units: int, memory: Any, memory_sequence_length: Any = None, normalize: bool = False,
        probability_fn: Any = None, score_mask_value: Any = None, dtype: Any = None, custom_key_value_fn: Any = None,
        name: str = "BahdanauAttention",
    ) -> None:  # fmt: skip
        super().__init__(
            num_units,
            memory,
            memory_sequence_length,
            probability_fn,
            score_mask_value,
            dtype,
            custom_key_value_fn,
            name,
        )
        self.query_layer = tf.layers.Dense(num_units, use_bias=False, dtype=self.dtype, name="query_layer")
        self._normalize = normalize

    def __call__(self, query: Any, state: Any) -> tuple[Any, Any]:
        units = self._num_units
        with tf.variable_scope(None, "bahdanau_attention"):
            hidden = self._keys + self.query_layer(query)[:, None]
            direction = tf.get_variable("attention_v", [units], query.dtype)
            if self._normalize:
                length = tf.get_variable("attention_g", (), query.dtype, tf.constant_initializer(units**-0.5))
                hidden += tf.get_variable("attention_b", [units], query.dtype, tf.zeros_initializer())
                direction = direction * length / tf.norm(direction)
        weights = self._probability_fn(tf.reduce_sum(direction * tf.tanh(hidden), 2), state)
        return weights, weights


class AttentionWrapperState(
    collections.namedtuple(
        "AttentionWrapperState", "cell_state attention time alignments alignment_history attention_state"
    )
):
    def clone(self, **kwargs: Any) -> Any:
        """A copy with other fields, whose tensors take on the shapes of those that they replace."""

        def shaped(old: Any, new: Any) -> Any:
            return tf.ensure_shape(new, old.shape) if isinstance(old, tf.Tensor) and isinstance(new, tf.Tensor) else new

        return tf.nest.map_structure(shaped, self, self._replace(**kwargs))


def compute_attention(attention_mechanism: Any, cell_output: Any, attention_state: Any, attention_layer: Any) -> Any:
    weights, state = attention_mechanism(cell_output, state=attention_state)
    context = tf.matmul(weights[:, None], attention_mechanism.values)[:, 0]
    if attention_layer is not None:
        context = attention_layer(tf.concat([cell_output, context], 1))
    return context, weights, state


def _listed(given: Any) -> list[Any]:
    return list(given) if isinstance(given, (list, tuple)) else [given]


class AttentionWrapper(RNNCell):
    """A cell that looks at one or more memories after each step, and reads what it saw at the next."""

    def __init__(
        self, cell: Any, attention_mechanism: Any, attention_layer_size: Any = None, alignment_history: bool = False,
        cell_input_fn: Any = None, output_attention: bool = True, initial_cell_state: Any = None,
        name: str | None = None, attention_layer: Any = None, attention_fn: Any = None, dtype: Any = None,
    ) -> None:  # fmt: skip
        super().__init__(name=name, dtype=dtype)
        self._is_multi = isinstance(attention_mechanism, (list, tuple))
        self._attention_mechanisms = mechanisms = _listed(attention_mechanism)
        self._cell, self._initial_cell_state = cell, initial_cell_state
        self._alignment_history, self._output_attention = alignment_history, output_attention
        self._cell_input_fn = cell_input_fn or (lambda inputs, attention: tf.concat([inputs, attention], -1))
        self._attention_fn = attention_fn or compute_attention
        widths = [int(mechanism.values.shape[-1]) for mechanism in mechanisms]
        layers: list[Any] = [None] * len(mechanisms)
        if attention_layer_size is not None:
            if attention_layer is not None:
                raise ValueError("Give attention_layer_size or attention_layer, not both.")
            widths = _listed(attention_layer_size)
            layers = [
                tf.layers.Dense(width, use_bias=False, dtype=mechanisms[0].dtype, name="attention_layer")
                for width in widths
            ]
        elif attention_layer is not None:
            layers = _listed(attention_layer)
            widths = [
                int(layer.compute_output_shape([None, cell.output_size + width])[-1])
                for layer, width in zip(layers, widths)
            ]
        if len(layers) != len(mechanisms):
            raise ValueError(f"There are {len(mechanisms)} attention mechanisms, but {len(layers)} attention layers.")
        self._attention_layers, self._attention_layer_size = layers, sum(widths)

    def _state(self, cell_state: Any, attention: Any, time: Any, *of_each: Any) -> AttentionWrapperState:
        fields = [tuple(values) if self._is_multi else next(iter(values)) for values in of_each]
        return AttentionWrapperState(cell_state, attention, time, *fields)

    def _checked(self, tensors: Any, batch_size: Any) -> Any:
        message = "The memory's batch size isn't the decoder's. For a beam search, repeat it with tile_batch."
        checks = [tf.assert_equal(batch_size, each.batch_size, message=message) for each in self._attention_mechanisms]
        with tf.control_dependencies(checks):
            return tf.nest.map_structure(tf.identity, tensors)

    @property
    def output_size(self) -> Any:
        return self._attention_layer_size if self._output_attention else self._cell.output_size

    @property
    def state_size(self) -> AttentionWrapperState:
        steps = [mechanism.alignments_size for mechanism in self._attention_mechanisms]
        histories = [size if self._alignment_history else () for size in steps]
        states = [mechanism.state_size for mechanism in self._attention_mechanisms]
        return self._state(
            self._cell.state_size, self._attention_layer_size, tf.TensorShape([]), steps, histories, states
        )

    def zero_state(self, batch_size: Any, dtype: Any) -> AttentionWrapperState:
        start = self._initial_cell_state
        start = self._cell.zero_state(batch_size, dtype) if start is None else start
        weights = [mechanism.initial_alignments(batch_size, dtype) for mechanism in self._attention_mechanisms]
        histories = [
            tf.TensorArray(dtype, size=0, dynamic_size=True, element_shape=first.shape)
            if self._alignment_history
            else ()
            for first in weights
        ]
        states = [mechanism.initial_state(batch_size, dtype) for mechanism in self._attention_mechanisms]
        attention = _zero_state_tensors(self._attention_layer_size, batch_size, dtype)
        return self._state(self._checked(start, batch_size), attention, tf.constant(0), weights, histories, states)

    def call(self, inputs: Any, state: Any) -> tuple[Any, AttentionWrapperState]:
        if not isinstance(state, AttentionWrapperState):
            raise TypeError("AttentionWrapper needs its own state. Use zero_state(...).clone(cell_state=...).")
        output, cell_state = self._cell(self._cell_input_fn(inputs, state.attention), state.cell_state)
        output = self._checked(output, _size(output, 0))
        states, histories = (
            field if self._is_multi else [field] for field in (state.attention_state, state.alignment_history)
        )
        looks = zip(self._attention_mechanisms, states, self._attention_layers)
        contexts, weights, states = zip(*(self._attention_fn(each, output, old, layer) for each, old, layer in looks))
        if self._alignment_history:
            histories = [history.write(state.time, newest) for history, newest in zip(histories, weights)]
        attention = tf.concat(contexts, 1)
        state = self._state(cell_state, attention, state.time + 1, weights, histories, states)
        return attention if self._output_attention else output, state
