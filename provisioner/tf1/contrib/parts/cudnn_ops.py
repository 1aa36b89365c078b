"""TensorFlow's cuDNN ops, for a network whose weights the caller keeps. Keras's CuDNNLSTM and CuDNNGRU use these.

cuDNN keeps all the weights in one buffer, and hands them out in pieces. Each direction of each level has one matrix for
each gate on the input, then one for each gate on the state, and as many biases.
"""

from __future__ import annotations

from typing import Any

import tensorflow.compat.v1 as tf

from ...missing import message

__all__ = [
    "CUDNN_GRU", "CUDNN_INPUT_LINEAR_MODE", "CUDNN_LSTM", "CUDNN_RNN_BIDIRECTION", "CUDNN_RNN_RELU", "CUDNN_RNN_TANH",
    "CUDNN_RNN_UNIDIRECTION", "CudnnGRU", "CudnnLSTM", "CudnnRNNRelu", "CudnnRNNTanh",
]  # fmt: skip

CUDNN_RNN_UNIDIRECTION, CUDNN_RNN_BIDIRECTION = "unidirectional", "bidirectional"
CUDNN_INPUT_LINEAR_MODE = "linear_input"
CUDNN_LSTM, CUDNN_GRU, CUDNN_RNN_TANH, CUDNN_RNN_RELU = "lstm", "gru", "rnn_tanh", "rnn_relu"


class Network:
    rnn_mode: str
    gates: int

    def __init__(
        self, num_layers: int, num_units: int, input_size: Any, input_mode: str = CUDNN_INPUT_LINEAR_MODE,
        direction: str = CUDNN_RNN_UNIDIRECTION, dtype: Any = tf.float32, dropout: float = 0.0, seed: int | None = 0,
    ) -> None:  # fmt: skip
        if direction not in (CUDNN_RNN_UNIDIRECTION, CUDNN_RNN_BIDIRECTION):
            raise ValueError(f"direction is 'unidirectional' or 'bidirectional', not {direction!r}.")
        if input_mode != CUDNN_INPUT_LINEAR_MODE:
            raise NotImplementedError(message(f"tf.contrib.cudnn_rnn with input_mode={input_mode!r}"))
        self.num_layers, self.num_units, self.input_size = num_layers, num_units, input_size
        self.input_mode, self.direction = input_mode, direction
        self.num_dirs = 2 if direction == CUDNN_RNN_BIDIRECTION else 1
        self.pieces = 2 * self.gates * self.num_dirs * num_layers
        self._dtype, self._dropout, self._seed = dtype, dropout, seed

    def _settings(self, *more: str) -> dict[str, Any]:
        seed, seed2 = tf.get_seed(self._seed)
        named = {name: getattr(self, name) for name in ("rnn_mode", "input_mode", "direction", *more)}
        return {**named, "dropout": self._dropout, "seed": seed, "seed2": seed2}

    def _on_buffer(self, op: Any, **given: Any) -> Any:
        with tf.device("/gpu:0"):
            return op(**given, **self._settings("num_layers", "num_units", "input_size"))

    def params_size(self) -> Any:
        return self._on_buffer(tf.raw_ops.CudnnRNNParamsSize, T=self._dtype, S=tf.int32)[0]

    def canonical_to_params(self, weights: Any, biases: Any) -> Any:
        return self._on_buffer(tf.raw_ops.CudnnRNNCanonicalToParams, weights=weights, biases=biases)

    def params_to_canonical(self, params: Any) -> Any:
        return self._on_buffer(tf.raw_ops.CudnnRNNParamsToCanonical, params=params, num_params=self.pieces)

    def run(self, inputs: Any, state: Any, params: Any, lengths: Any, time_major: bool, training: bool) -> Any:
        """The outputs, and then each part of the last state."""
        h, c = (*state, tf.constant([], self._dtype))[:2]
        given = {"input": inputs, "input_h": h, "input_c": c, "params": params, "is_training": training}
        if lengths is None and time_major:
            result = tf.raw_ops.CudnnRNN(**given, **self._settings())
        else:
            if lengths is None:
                lengths = tf.fill(tf.shape(inputs)[:1], tf.shape(inputs)[1])
            result = tf.raw_ops.CudnnRNNV3(**given, **self._settings(), sequence_lengths=lengths, time_major=time_major)
        return result[: 1 + len(state)]


class CudnnLSTM(Network):
    rnn_mode, gates = CUDNN_LSTM, 4

    def __call__(
        self, input_data: Any, input_h: Any, input_c: Any, params: Any, sequence_lengths: Any = None,
        time_major: bool = True, is_training: bool = True,
    ) -> Any:  # fmt: skip
        return self.run(input_data, (input_h, input_c), params, sequence_lengths, time_major, is_training)


class _WithoutMemory(Network):
    def __call__(
        self, input_data: Any, input_h: Any, params: Any, sequence_lengths: Any = None, time_major: bool = True,
        is_training: bool = True,
    ) -> Any:  # fmt: skip
        return self.run(input_data, (input_h,), params, sequence_lengths, time_major, is_training)


class CudnnGRU(_WithoutMemory):
    rnn_mode, gates = CUDNN_GRU, 3


class CudnnRNNTanh(_WithoutMemory):
    rnn_mode, gates = CUDNN_RNN_TANH, 1


class CudnnRNNRelu(_WithoutMemory):
    rnn_mode, gates = CUDNN_RNN_RELU, 1
