"""`tf.contrib.cudnn_rnn`'s layers. A checkpoint holds their buffer, and its weights again as the compatible cells'."""

from __future__ import annotations

from typing import Any, Iterator, Sequence

import tensorflow.compat.v1 as tf
from tensorflow.python.training.saving.saveable_object import SaveableObject, SaveSpec

from ...missing import message
from . import cudnn_ops
from .cudnn_ops import CUDNN_INPUT_LINEAR_MODE, CUDNN_LSTM, CUDNN_RNN_BIDIRECTION, CUDNN_RNN_UNIDIRECTION


class _CudnnRNN(tf.layers.Layer):
    built: bool
    _network_type: type[cudnn_ops.Network]
    # Each kernel and bias of the compatible cell: its folder, and the numbers of cuDNN's pieces in it. A row's pieces
    # lie side by side. A kernel's rows lie below each other, and a bias's rows are added.
    _layout: Sequence[tuple[str, Sequence[Sequence[int]]]]

    def __init__(
        self, num_layers: int, num_units: int, input_mode: str = CUDNN_INPUT_LINEAR_MODE,
        direction: str = CUDNN_RNN_UNIDIRECTION, dropout: float = 0.0, seed: int | None = None, dtype: Any = tf.float32,
        kernel_initializer: Any = None, bias_initializer: Any = None, name: str | None = None,
    ) -> None:  # fmt: skip
        super().__init__(dtype=dtype, name=name)
        self._network = self._network_type(num_layers, num_units, None, input_mode, direction, dtype, dropout, seed)
        self.num_layers, self.num_units, self.input_mode, self.direction = num_layers, num_units, input_mode, direction
        self.rnn_mode, self.num_dirs = self._network.rnn_mode, 2 if direction == CUDNN_RNN_BIDIRECTION else 1
        self.saveable: Any = None
        self._kernel_initializer = kernel_initializer or tf.glorot_uniform_initializer(seed)
        self._bias_initializer = bias_initializer or tf.zeros_initializer()

    def state_shape(self, batch_size: Any) -> tuple[list[Any], ...]:
        count = 2 if self.rnn_mode == CUDNN_LSTM else 1
        return tuple([self.num_layers * self.num_dirs, batch_size, self.num_units] for _ in range(count))

    @property
    def canonical_weight_shapes(self) -> list[tuple[int, int]]:
        units, gates = self.num_units, self._network.gates
        widths = [self.input_size] + [self.num_dirs * units] * (self.num_layers - 1)
        levels = [[(units, width)] * gates + [(units, units)] * gates for width in widths]
        return [shape for level in levels for shape in level * self.num_dirs]

    @property
    def canonical_bias_shapes(self) -> list[list[int]]:
        return [[self.num_units] for _ in range(self._network.pieces)]

    def build(self, input_shape: Any) -> None:
        if self.built:
            return
        width = tf.TensorShape(input_shape).with_rank(3).as_list()[2]
        if width is None:
            raise ValueError(f"{type(self).__name__} needs inputs of a known width, and got {input_shape}.")
        self.input_size = self._network.input_size = width
        self.input_spec = tf.layers.InputSpec(ndim=3, axes={-1: width})
        self._set_scope(None)  # programs call build themselves, before the first call has chosen a scope
        dtype = tf.as_dtype(self.dtype)
        with tf.variable_scope(self._scope):
            matrices = [self._kernel_initializer(shape, dtype=dtype) for shape in self.canonical_weight_shapes]
            biases = [self._bias_initializer(shape, dtype=dtype) for shape in self.canonical_bias_shapes]
            start = self._network.canonical_to_params(matrices, biases)
            self.kernel = tf.get_variable("opaque_kernel", dtype=dtype, initializer=start, validate_shape=False)
        (self._trainable_weights if self.kernel.trainable else self._non_trainable_weights).append(self.kernel)
        if tf.get_variable_scope().reuse is not True:
            self.saveable = _CellWeights(self, tf.get_variable_scope().name)
            tf.add_to_collection(tf.GraphKeys.SAVEABLE_OBJECTS, self.saveable)
        self.built = True

    def call(
        self,
        inputs: Any,
        initial_state: Any = None,
        sequence_lengths: Any = None,
        time_major: bool = True,
        training: bool = True,
    ) -> Any:
        shapes = self.state_shape(tf.shape(inputs)[1 if time_major else 0])
        if initial_state is None:
            initial_state = tuple(tf.zeros(shape, self.dtype) for shape in shapes)
        if not isinstance(initial_state, tuple) or len(initial_state) != len(shapes):
            raise TypeError("initial_state is a tuple: (h, c) for an LSTM, and (h,) for the others.")
        outputs, *state = self._network.run(inputs, initial_state, self.kernel, sequence_lengths, time_major, training)
        return outputs, tuple(state)

    def _gather_saveables_for_checkpoint(self) -> Any:
        raise NotImplementedError(message("tf.train.Checkpoint of a layer of tf.contrib.cudnn_rnn"))


class _CellWeights(SaveableObject):
    """Lets a Saver write and read a layer's buffer as the variables of the compatible cells."""

    def __init__(self, layer: _CudnnRNN, scope: str) -> None:
        self._network, self._buffer, self._shapes = layer._network, layer.kernel, layer.canonical_weight_shapes
        self._places = list(_places(layer, scope + "/" if scope else ""))
        matrices, biases = self._network.params_to_canonical(self._buffer)
        kernel_specs, bias_specs = [], []
        for folder, rows in self._places:
            kernel = tf.concat([tf.transpose(tf.concat([matrices[n] for n in row], 0)) for row in rows], 0)
            bias = tf.add_n([tf.concat([biases[n] for n in row], 0) for row in rows])
            kernel_specs.append(SaveSpec(kernel, "", f"{folder}/kernel"))
            bias_specs.append(SaveSpec(bias, "", f"{folder}/bias"))
        super().__init__(tf.identity(self._buffer), kernel_specs + bias_specs, f"{self._buffer.op.name}_saveable")

    def restore(self, restored_tensors: Sequence[Any], restored_shapes: Any) -> Any:
        matrices: list[Any] = [None] * len(self._shapes)
        biases = list(matrices)
        for (_, rows), kernel, bias in zip(self._places, restored_tensors, restored_tensors[len(self._places) :]):
            bands = tf.split(kernel, [self._shapes[row[0]][1] for row in rows])
            for row, band in zip(rows, bands):
                shares = tf.split(bias / len(rows), len(row))
                for n, matrix, share in zip(row, tf.split(tf.transpose(band), len(row)), shares):
                    matrices[n], biases[n] = tf.reshape(matrix, [-1]), share
        return tf.assign(self._buffer, self._network.canonical_to_params(matrices, biases), validate_shape=False)


def _places(layer: _CudnnRNN, prefix: str) -> Iterator[tuple[str, list[list[int]]]]:
    """The layout of one cell, repeated for each level and direction."""
    patterns = ["rnn/multi_rnn_cell/cell_{}"]
    if layer.num_dirs == 2:
        patterns = [f"stack_bidirectional_rnn/cell_{{}}/bidirectional_rnn/{way}" for way in ("fw", "bw")]
    cells = [pattern.format(level) for level in range(layer.num_layers) for pattern in patterns]
    for number, cell in enumerate(cells):
        first = number * 2 * layer._network.gates
        for folder, rows in layer._layout:
            yield f"{prefix}{cell}/{folder}", [[first + n for n in row] for row in rows]


class CudnnLSTM(_CudnnRNN):
    _network_type = cudnn_ops.CudnnLSTM
    _layout = (("cudnn_compatible_lstm_cell", ((0, 2, 1, 3), (4, 6, 5, 7))),)  # the cell has the forget gate third


class CudnnGRU(_CudnnRNN):
    _network_type = cudnn_ops.CudnnGRU
    _layout = (
        ("cudnn_compatible_gru_cell/gates", ((0, 1), (3, 4))),
        ("cudnn_compatible_gru_cell/candidate/input_projection", ((2,),)),
        ("cudnn_compatible_gru_cell/candidate/hidden_projection", ((5,),)),
    )


class CudnnRNNTanh(_CudnnRNN):
    _network_type = cudnn_ops.CudnnRNNTanh
    _layout = (("basic_rnn_cell", ((0,), (1,))),)


class CudnnRNNRelu(_CudnnRNN):
    _network_type = cudnn_ops.CudnnRNNRelu
    _layout = CudnnRNNTanh._layout
