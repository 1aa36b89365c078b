"""Brings back the modules and names that 1.x code uses, and that TensorFlow 2.5 has moved or dropped."""

from __future__ import annotations

import importlib
import pkgutil
from types import ModuleType
from typing import Any

import tensorflow as tf
from tensorflow.python import pywrap_tensorflow
from tensorflow.python.eager import context
from tensorflow.python.framework import ops, tensor_shape, test_util
from tensorflow.python.keras.engine import functional
from tensorflow.python.keras.optimizer_v2 import learning_rate_schedule
from tensorflow.python.keras.utils import multi_gpu_utils
from tensorflow.python.training import py_checkpoint_reader
from tensorflow.python.types import internal

from . import finders

# All of these lie below tensorflow.python.
_MOVED = {
    "feature_column.dense_features": "keras.feature_column.dense_features",
    "keras.engine.network": "keras.engine.functional",
    "keras.engine.training_arrays": "keras.engine.training_arrays_v1",
    "keras.engine.training_distributed": "keras.engine.training_distributed_v1",
    "keras.engine.training_eager": "keras.engine.training_eager_v1",
    "keras.engine.training_generator": "keras.engine.training_generator_v1",
}
# A module that once held the public names of these others.
_ONCE_HELD = {
    "keras.engine": ("keras.engine.input_layer", "keras.engine.input_spec"),
    "keras.engine.training_utils": ("keras.engine.training_utils_v1",),
    "keras.optimizers": ("keras.optimizer_v1",),
    "keras.saving": ("keras.saving.hdf5_format", "keras.saving.model_config", "keras.saving.save"),
}
_ONCE_HELD_THEIR_API = ("applications", "initializers", "losses", "utils")  # below keras


def restore() -> None:
    finders.MOVED.update({f"tensorflow.python.{old}": f"tensorflow.python.{new}" for old, new in _MOVED.items()})
    _restore_single_names()
    for name, sources in _ONCE_HELD.items():
        for source in sources:
            _fill(_module(name), _module(source))
    for name in _ONCE_HELD_THEIR_API:
        _fill(_module(f"keras.{name}"), getattr(tf.keras, name))
    _fill(importlib.import_module("tensorflow.python"), tf)


def _restore_single_names() -> None:
    ops._TensorLike = internal.NativeObject  # no layer of standalone Keras builds without it
    ops.RegisterShape = lambda op_type: lambda function: function  # 1.15 took an op's shapes from its C++ code too
    tensor_shape.scalar = lambda: tf.TensorShape([])
    tensor_shape.vector = lambda length: tf.TensorShape([length])
    tensor_shape.matrix = lambda rows, cols: tf.TensorShape([rows, cols])
    pywrap_tensorflow.NewCheckpointReader = py_checkpoint_reader.NewCheckpointReader
    pywrap_tensorflow.CheckpointReader = py_checkpoint_reader.CheckpointReader
    pywrap_tensorflow.IsGoogleCudaEnabled = test_util.IsGoogleCudaEnabled
    functional.Network = _module("keras.models").Network = functional.Functional
    _module("keras.engine").Layer = tf.keras.layers.Layer
    _module("keras.engine").get_source_inputs = tf.keras.utils.get_source_inputs
    tf.pywrap_tensorflow = pywrap_tensorflow
    tf.config.experimental_list_devices = _device_names
    tf.keras.utils.multi_gpu_model = multi_gpu_utils.multi_gpu_model
    tf.keras.experimental.LinearCosineDecay = learning_rate_schedule.LinearCosineDecay
    tf.keras.experimental.NoisyLinearCosineDecay = learning_rate_schedule.NoisyLinearCosineDecay


def _device_names() -> list[str]:
    context.ensure_initialized()
    return context.context().devices()


def _module(name: str) -> Any:
    return importlib.import_module(f"tensorflow.python.{name}")


def _fill(module: ModuleType, source: ModuleType) -> None:
    """Add the source's public functions, classes and values, but none that would hide a name or a submodule."""
    taken = {*vars(module), *(file.name for file in pkgutil.iter_modules(getattr(module, "__path__", [])))}
    for name, value in list(vars(source).items()):
        if not (name.startswith("_") or name in taken or isinstance(value, ModuleType)):
            setattr(module, name, value)
