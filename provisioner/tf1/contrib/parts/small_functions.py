"""Functions of `framework`, `data` and `lookup` that are a step away from what TensorFlow 2.5 has."""

from __future__ import annotations

from typing import Any, Callable

import tensorflow.compat.v1 as tf
from tensorflow.python.ops import lookup_ops

from ...missing import message


def get_name_scope() -> Any:
    return tf.get_default_graph().get_name_scope()


# The four functions on checkpoints differ from tf.train's in the name of their first argument.
def load_checkpoint(filepattern: str) -> Any:
    return tf.train.load_checkpoint(filepattern)


def load_variable(checkpoint_dir: str, name: str) -> Any:
    return tf.train.load_variable(checkpoint_dir, name)


def list_variables(checkpoint_dir: str) -> Any:
    return tf.train.list_variables(checkpoint_dir)


def init_from_checkpoint(checkpoint_dir: str, assignment_map: Any) -> None:
    tf.train.init_from_checkpoint(checkpoint_dir, assignment_map)


def batch_and_drop_remainder(batch_size: Any) -> Callable[[Any], Any]:
    return lambda dataset: dataset.batch(batch_size, drop_remainder=True)


def padded_batch_and_drop_remainder(
    batch_size: Any, padded_shapes: Any, padding_values: Any = None
) -> Callable[[Any], Any]:
    return lambda dataset: dataset.padded_batch(batch_size, padded_shapes, padding_values, drop_remainder=True)


def sloppy_interleave(map_func: Any, cycle_length: Any, block_length: Any = 1) -> Any:
    return tf.data.experimental.parallel_interleave(map_func, cycle_length, block_length, sloppy=True)


def index_table_from_tensor(
    mapping: Any, num_oov_buckets: int = 0, default_value: int = -1, hasher_spec: Any = lookup_ops.FastHashSpec,
    dtype: Any = tf.string, name: str | None = None,
) -> Any:  # fmt: skip
    return lookup_ops.index_table_from_tensor(mapping, num_oov_buckets, default_value, hasher_spec, dtype, name)


def index_to_string_table_from_tensor(mapping: Any, default_value: str = "UNK", name: str | None = None) -> Any:
    return lookup_ops.index_to_string_table_from_tensor(mapping, default_value, name)


class HashTable(lookup_ops.StaticHashTableV1):
    """A table that is filled once."""

    def __init__(self, initializer: Any, default_value: Any, shared_name: Any = None, name: Any = None) -> None:
        if shared_name:
            raise NotImplementedError(message("tf.contrib.lookup.HashTable(shared_name=...)"))
        super().__init__(initializer, default_value, name=name)

    @property
    def init(self) -> Any:
        return self.initializer


class ModeKeys:
    """`tf.contrib.learn`'s words for what a model is built for."""

    TRAIN = "train"
    EVAL = "eval"
    INFER = "infer"
