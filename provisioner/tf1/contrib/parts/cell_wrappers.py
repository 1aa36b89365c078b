"""What `tf.contrib.rnn` builds from cells: projections, embeddings, and stacks that read both ways."""

from __future__ import annotations

from typing import Any, Callable

import tensorflow.compat.v1 as tf
from tensorflow.python.ops.rnn_cell_impl import RNNCell, assert_like_rnncell


def linear(
    args: Any, output_size: Any, bias: bool, bias_initializer: Any = None, kernel_initializer: Any = None
) -> Any:
    """Join matrices side by side, and apply the current variable scope's `kernel` and `bias`."""
    joined = tf.concat(tf.nest.flatten(args), 1)
    result = tf.matmul(
        joined, tf.get_variable("kernel", [joined.shape[1], output_size], joined.dtype, kernel_initializer)
    )
    if not bias:
        return result
    with tf.variable_scope(tf.get_variable_scope()) as scope:
        scope.set_partitioner(None)
        return result + tf.get_variable("bias", [output_size], joined.dtype, bias_initializer or tf.zeros_initializer())


class _Wrapper(RNNCell):
    def __init__(self, cell: Any, reuse: Any) -> None:
        super().__init__(_reuse=reuse)
        assert_like_rnncell("cell", cell)
        self._cell = cell

    @property
    def state_size(self) -> Any:
        return self._cell.state_size

    @property
    def output_size(self) -> Any:
        return self._cell.output_size

    def zero_state(self, batch_size: Any, dtype: Any) -> Any:
        return self._cell.zero_state(batch_size, dtype)


class _Projection(_Wrapper):
    def __init__(self, cell: Any, width: int, activation: Any, reuse: Any) -> None:
        super().__init__(cell, reuse)
        self._width, self._activation = width, activation

    def _project(self, values: Any) -> Any:
        projected = linear(values, self._width, bias=True)
        return self._activation(projected) if self._activation else projected


class InputProjectionWrapper(_Projection):
    """A dense layer before a cell. `input_size` had no effect in 1.15 either."""

    def __init__(
        self, cell: Any, num_proj: int, activation: Any = None, input_size: Any = None, reuse: Any = None
    ) -> None:
        super().__init__(cell, num_proj, activation, reuse)

    def call(self, inputs: Any, state: Any) -> Any:
        return self._cell(self._project(inputs), state)


class OutputProjectionWrapper(_Projection):
    """A dense layer after a cell."""

    def __init__(self, cell: Any, output_size: int, activation: Any = None, reuse: Any = None) -> None:
        super().__init__(cell, output_size, activation, reuse)

    @property
    def output_size(self) -> int:
        return self._width

    def call(self, inputs: Any, state: Any) -> Any:
        output, state = self._cell(inputs, state)
        return self._project(output), state


class EmbeddingWrapper(_Wrapper):
    """A cell that takes ids."""

    def __init__(
        self, cell: Any, embedding_classes: int, embedding_size: int, initializer: Any = None, reuse: Any = None
    ) -> None:
        super().__init__(cell, reuse)
        self._table_shape, self._initializer = [embedding_classes, embedding_size], initializer

    def call(self, inputs: Any, state: Any) -> Any:
        unit_variance = tf.random_uniform_initializer(-(3**0.5), 3**0.5)
        initializer = self._initializer or tf.get_variable_scope().initializer or unit_variance
        with tf.device("/cpu:0"):
            table = tf.get_variable("embedding", list(self._table_shape), tf.nest.flatten(state)[0].dtype, initializer)
            embedded = tf.nn.embedding_lookup(table, tf.reshape(inputs, [-1]))
        return self._cell(embedded, state)


class TimeReversedFusedRNN:
    """Runs a fused cell from the end of each sequence to its start."""

    def __init__(self, cell: Any) -> None:
        self._cell = cell

    def __call__(
        self, inputs: Any, initial_state: Any = None, dtype: Any = None, sequence_length: Any = None, scope: Any = None
    ) -> Any:
        def turned(steps: Any) -> Any:
            if sequence_length is None or isinstance(steps, list):
                return steps[::-1]
            return tf.reverse_sequence(steps, sequence_length, seq_axis=0, batch_axis=1)

        outputs, state = self._cell(
            turned(inputs), initial_state=initial_state, dtype=dtype, sequence_length=sequence_length, scope=scope
        )
        return turned(outputs), state


def _stack(layer: Callable[..., Any], inputs: Any, cells: tuple[Any, Any], states: tuple[Any, Any], scope: Any) -> Any:
    depth = len(cells[0])
    columns = [*cells, *([None] * depth if given is None else given for given in states)]
    if not depth or any(len(column) != depth for column in columns):
        raise ValueError("Each layer needs one cell for each direction, and one initial state if any are given.")
    ends = []
    with tf.variable_scope(scope or "stack_bidirectional_rnn"):
        for number, (forward, backward, start_fw, start_bw) in enumerate(zip(*columns)):
            with tf.variable_scope(f"cell_{number}"):
                inputs, *end = layer(forward, backward, inputs, initial_state_fw=start_fw, initial_state_bw=start_bw)
            ends.append(end)
    return (inputs, *zip(*ends))


def stack_bidirectional_rnn(
    cells_fw: Any, cells_bw: Any, inputs: Any, initial_states_fw: Any = None, initial_states_bw: Any = None,
    dtype: Any = None, sequence_length: Any = None, scope: Any = None,
) -> Any:  # fmt: skip
    def layer(*args: Any, **starts: Any) -> Any:
        return tf.nn.static_bidirectional_rnn(
            *args, **starts, dtype=dtype, sequence_length=sequence_length, scope=tf.get_variable_scope()
        )

    return _stack(layer, inputs, (cells_fw, cells_bw), (initial_states_fw, initial_states_bw), scope)


def stack_bidirectional_dynamic_rnn(
    cells_fw: Any, cells_bw: Any, inputs: Any, initial_states_fw: Any = None, initial_states_bw: Any = None,
    dtype: Any = None, sequence_length: Any = None, parallel_iterations: int | None = None, time_major: bool = False,
    scope: Any = None, swap_memory: bool = False,
) -> Any:  # fmt: skip
    def layer(*args: Any, **starts: Any) -> Any:
        outputs, ends = tf.nn.bidirectional_dynamic_rnn(
            *args, **starts, dtype=dtype, sequence_length=sequence_length, parallel_iterations=parallel_iterations,
            time_major=time_major, swap_memory=swap_memory,
        )  # fmt: skip
        return (tf.concat(outputs, 2), *ends)

    return _stack(layer, inputs, (cells_fw, cells_bw), (initial_states_fw, initial_states_bw), scope)
