"""The cells that read the checkpoints of `tf.contrib.cudnn_rnn`'s layers, and need no GPU."""

from __future__ import annotations

from typing import Any

import tensorflow.compat.v1 as tf
from tensorflow.python.ops.rnn_cell_impl import GRUCell

from .cells import LSTMBlockCell


class CudnnCompatibleLSTMCell(LSTMBlockCell):
    """One level of a CudnnLSTM, on any device."""

    def __init__(self, num_units: int, reuse: Any = None) -> None:
        super().__init__(num_units, forget_bias=0, reuse=reuse, name="cudnn_compatible_lstm_cell")


class CudnnCompatibleGRUCell(GRUCell):
    """One level of a CudnnGRU, on any device. Unlike GRUCell, it resets the state after projecting it."""

    def __init__(self, num_units: int, reuse: Any = None, kernel_initializer: Any = None) -> None:
        super().__init__(num_units, reuse=reuse, kernel_initializer=kernel_initializer)

    def build(self, inputs_shape: Any) -> None:
        units, width = self._num_units, int(inputs_shape[1])

        def kernel(name: str, *shape: int) -> Any:
            return self.add_weight(f"{name}/kernel", shape, initializer=self._kernel_initializer)

        def bias(name: str, size: int, start: float) -> Any:
            return self.add_weight(f"{name}/bias", [size], initializer=tf.constant_initializer(start))

        self._gates = [kernel("gates", width + units, 2 * units), bias("gates", 2 * units, 1)]
        self._on_input = [kernel("candidate/input_projection", width, units)]
        self._on_state = [kernel("candidate/hidden_projection", units, units)]
        self._on_input.append(bias("candidate/input_projection", units, 0))
        self._on_state.append(bias("candidate/hidden_projection", units, 0))
        self.built = True

    def call(self, inputs: Any, state: Any) -> tuple[Any, Any]:
        reset, keep = tf.split(tf.sigmoid(tf.nn.xw_plus_b(tf.concat([inputs, state], 1), *self._gates)), 2, 1)
        news = tf.tanh(tf.nn.xw_plus_b(inputs, *self._on_input) + reset * tf.nn.xw_plus_b(state, *self._on_state))
        state = keep * state + (1 - keep) * news
        return state, state
