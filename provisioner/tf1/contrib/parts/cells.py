"""The cells of `tf.contrib.rnn` that `tf.nn.rnn_cell` lacks."""

from __future__ import annotations

from typing import Any, ClassVar

import tensorflow.compat.v1 as tf
from tensorflow.python.ops.rnn_cell_impl import GRUCell, LayerRNNCell, LSTMStateTuple, RNNCell


@tf.RegisterGradient("LSTMBlockCell")
def _block_cell_gradient(op: Any, *gradients: Any) -> tuple[Any, ...]:
    """TensorFlow 2.5 has this op and the kernel for its gates' gradient, but doesn't join them."""
    given = dict(zip(("x", "cs_prev", "h_prev", "w", "wci", "wcf", "wco", "b"), op.inputs))
    gates = dict(zip(("i", "cs", "f", "o", "ci", "co"), op.outputs))
    by_memory, by_gates, *by_peepholes = tf.raw_ops.LSTMBlockCellGrad(
        **given, **gates, cs_grad=gradients[1], h_grad=gradients[6], use_peephole=op.get_attr("use_peephole")
    )
    x, h = given["x"], given["h_prev"]
    widths = [tf.compat.dimension_value(part.shape[1]) or tf.shape(part)[1] for part in (x, h)]
    by_x, by_h = tf.split(tf.matmul(by_gates, given["w"], transpose_b=True), widths, axis=1)
    by_kernel = tf.matmul(tf.concat([x, h], 1), by_gates, transpose_a=True)
    return (by_x, by_memory, by_h, by_kernel, *by_peepholes, tf.reduce_sum(by_gates, 0))


class _LSTMSizes:
    _num_units: int

    @property
    def state_size(self) -> Any:
        return LSTMStateTuple(self._num_units, self._num_units)

    @property
    def output_size(self) -> int:
        return self._num_units


class _BlockWeights(tf.layers.Layer):
    """The variables and settings of TensorFlow's two LSTM kernels, for one step and for a whole sequence."""

    def _configure(self, num_units: int, forget_bias: float, cell_clip: float | None, use_peephole: bool) -> None:
        self._num_units, self._forget_bias, self._use_peephole = num_units, forget_bias, use_peephole
        self._cell_clip = -1 if cell_clip is None else cell_clip

    def build(self, inputs_shape: Any) -> None:
        units, width = self._num_units, inputs_shape.as_list()[-1]
        if width is None:
            raise ValueError(f"{type(self).__name__} needs inputs of a known width, and got {inputs_shape}.")
        self._kernel = self.add_weight("kernel", [width + units, 4 * units])
        self._bias = self.add_weight("bias", [4 * units], initializer=tf.zeros_initializer())
        self._peepholes = [self.add_weight(f"w_{gate}_diag", [units]) for gate in "ifo" if self._use_peephole]
        self.built = True

    def _run(self, kernel: Any, inputs: Any, state: Any, **more: Any) -> Any:
        memory, output = state
        wci, wcf, wco = self._peepholes or [tf.zeros([self._num_units], inputs.dtype)] * 3
        result = kernel(
            x=inputs, cs_prev=memory, h_prev=output, w=self._kernel, b=self._bias, wci=wci, wcf=wcf, wco=wco,
            forget_bias=self._forget_bias, cell_clip=self._cell_clip, use_peephole=self._use_peephole, **more,
        )  # fmt: skip
        return LSTMStateTuple(result.cs, result.h)


class LSTMBlockCell(_LSTMSizes, _BlockWeights, LayerRNNCell):
    """An LSTM whose step is one op."""

    def __init__(
        self, num_units: int, forget_bias: float = 1.0, cell_clip: float | None = None, use_peephole: bool = False,
        dtype: Any = None, reuse: Any = None, name: str = "lstm_cell",
    ) -> None:  # fmt: skip
        LayerRNNCell.__init__(self, _reuse=reuse, dtype=dtype, name=name)
        self._configure(num_units, forget_bias, cell_clip, use_peephole)

    def call(self, inputs: Any, state: Any) -> tuple[Any, Any]:
        state = self._run(tf.raw_ops.LSTMBlockCell, inputs, state)
        return state.h, state


class LSTMBlockFusedCell(_BlockWeights):
    """An LSTM whose whole sequence, time first, is one op."""

    def __init__(
        self, num_units: int, forget_bias: float = 1.0, cell_clip: float | None = None, use_peephole: bool = False,
        reuse: Any = None, dtype: Any = None, name: str = "lstm_fused_cell",
    ) -> None:  # fmt: skip
        super().__init__(_reuse=reuse, dtype=dtype, name=name)
        self._configure(num_units, forget_bias, cell_clip, use_peephole)

    @property
    def num_units(self) -> int:
        return self._num_units

    def call(self, inputs: Any, initial_state: Any = None, dtype: Any = None, sequence_length: Any = None) -> Any:
        steps, batch = tf.unstack(tf.shape(inputs))[:2]
        if initial_state is None:
            initial_state = [tf.zeros([batch, self._num_units], dtype or inputs.dtype)] * 2
        lengths = tf.fill([batch], steps) if sequence_length is None else tf.cast(sequence_length, tf.int32)
        longest = tf.cast(tf.reduce_max(lengths), tf.int64)
        states = self._run(tf.raw_ops.BlockLSTM, inputs, initial_state, seq_len_max=longest)
        if sequence_length is None:
            return states.h, LSTMStateTuple(states.c[-1], states.h[-1])
        ends = tf.stack([lengths, tf.range(batch)], 1)
        last = [tf.gather_nd(tf.concat([[first], later], 0), ends) for first, later in zip(initial_state, states)]
        within = tf.transpose(tf.sequence_mask(lengths, steps, inputs.dtype))
        return states.h * within[:, :, None], LSTMStateTuple(*last)


class GRUBlockCellV2(GRUCell):
    """A GRUCell, with the arguments of the one whose step was one op."""

    def __init__(self, num_units: Any = None, cell_size: Any = None, reuse: Any = None, name: str = "gru_cell") -> None:
        if (num_units is None) == (cell_size is None):
            raise ValueError("Give either num_units or cell_size.")
        super().__init__(num_units or cell_size, reuse=reuse, name=name)


class GRUBlockCell(GRUBlockCellV2):
    """The same cell, with older names for its variables."""

    _NAMES: ClassVar[dict[str, str]] = {
        "gates/kernel": "w_ru", "gates/bias": "b_ru", "candidate/kernel": "w_c", "candidate/bias": "b_c",
    }  # fmt: skip

    def add_weight(self, name: str, *args: Any, **kwargs: Any) -> Any:
        return super().add_weight(self._NAMES[name], *args, **kwargs)


class LayerNormBasicLSTMCell(_LSTMSizes, RNNCell):
    """An LSTM that normalizes its gates and its memory. `input_size` had no effect in 1.15 either."""

    def __init__(
        self, num_units: int, forget_bias: float = 1.0, input_size: Any = None, activation: Any = tf.tanh,
        layer_norm: bool = True, norm_gain: float = 1.0, norm_shift: float = 0.0, dropout_keep_prob: Any = 1.0,
        dropout_prob_seed: int | None = None, reuse: Any = None,
    ) -> None:  # fmt: skip
        RNNCell.__init__(self, _reuse=reuse)
        self._num_units, self._forget_bias, self._activation = num_units, forget_bias, activation
        self._layer_norm, self._norm_gain, self._norm_shift = layer_norm, norm_gain, norm_shift
        self._keep_prob, self._seed = dropout_keep_prob, dropout_prob_seed

    def _normalized(self, values: Any, scope: str) -> Any:
        if not self._layer_norm:
            return values
        gain, shift = (
            tf.get_variable(f"{scope}/{name}", [self._num_units], values.dtype, tf.constant_initializer(start))
            for name, start in (("gamma", self._norm_gain), ("beta", self._norm_shift))
        )
        mean, variance = tf.nn.moments(values, [1], keep_dims=True)
        return tf.nn.batch_normalization(
            values, mean, variance, shift, gain, 1e-3 if values.dtype == tf.float16 else 1e-12
        )

    def call(self, inputs: Any, state: Any) -> tuple[Any, Any]:
        memory, output = state
        joined = tf.concat([inputs, output], 1)
        gates = tf.matmul(joined, tf.get_variable("kernel", [joined.shape[1], 4 * self._num_units], joined.dtype))
        if not self._layer_norm:
            gates += tf.get_variable("bias", [4 * self._num_units], joined.dtype)
        write, news, keep, show = map(
            self._normalized, tf.split(gates, 4, 1), ("input", "transform", "forget", "output")
        )
        news = self._activation(news)
        if tf.is_tensor(self._keep_prob) or self._keep_prob < 1:
            news = tf.nn.dropout(news, rate=1 - self._keep_prob, seed=self._seed)
        memory = self._normalized(tf.sigmoid(keep + self._forget_bias) * memory + tf.sigmoid(write) * news, "state")
        output = tf.sigmoid(show) * self._activation(memory)
        return output, LSTMStateTuple(memory, output)
