"""Brings back the names in tensorflow.python that Keras and other 1.x code use."""

from __future__ import annotations

from tensorflow.python.framework import ops
from tensorflow.python.types import internal


def restore() -> None:
    ops._TensorLike = internal.NativeObject
