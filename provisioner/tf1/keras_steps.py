"""Puts the operations of one training step of standalone Keras 2.2 and 2.3 in a fixed order.

Keras increments an optimizer's counter in the same run that reads it, with no dependency between the two, so the
executor's timing decides which value a step sees. In its first steps, 1.15 mostly increments first and 2.5 mostly reads
first. Later both change sides. So Adam's first step was 0.0074 in the one, and 0.0100 in the other.
"""

from __future__ import annotations

import functools
from types import ModuleType
from typing import Any, Callable

import tensorflow as tf

_READS_FIRST = ("SGD",)  # the one whose counter 1.15 mostly reads before the increment
_INCREMENTS_FIRST = ("RMSprop", "Adagrad", "Adadelta", "Adam", "Adamax", "Nadam")
_Method = Callable[..., Any]


def put_in_order(optimizers: ModuleType) -> None:
    optimizers.Optimizer.get_gradients = _all_at_once(optimizers.Optimizer.get_gradients)
    for name in (*_READS_FIRST, *_INCREMENTS_FIRST):
        optimizer = getattr(optimizers, name)
        optimizer.get_updates = _ordered(optimizer.get_updates, reads_first=name in _READS_FIRST)


def _all_at_once(get_gradients: _Method) -> _Method:
    """No weight may change while the gradient of an earlier layer still needs it."""

    @functools.wraps(get_gradients)
    def gated(*arguments: Any, **named: Any) -> Any:
        gradients = get_gradients(*arguments, **named)
        return tf.tuple(gradients) if gradients else gradients

    return gated


def _ordered(get_updates: _Method, reads_first: bool) -> _Method:
    @functools.wraps(get_updates)
    def ordered(self: Any, *arguments: Any, **named: Any) -> Any:
        graph = self.iterations.graph
        earlier = len(graph.get_operations())
        updates = get_updates(self, *arguments, **named)
        added = graph.get_operations()[earlier:]
        increment = next(op for op in added if op.inputs and op.inputs[0].op is self.iterations.op and _adds(op))
        for cast in _readers(self.iterations, added):
            if reads_first:
                increment._add_control_input(cast)
            else:
                cast._update_input(0, _value_after(increment, self.iterations))
        for index, update in enumerate(updates):
            if isinstance(update, tuple):  # Nadam's schedule, which it reads twice
                with tf.control_dependencies(_readers(update[0], added)):
                    updates[index] = update[0], tf.identity(update[1])
        return updates

    return ordered


def _value_after(increment: Any, counter: Any) -> Any:
    if increment.outputs:  # 2.5's graph optimizer would drop a dependency from the Identity that reads such a variable
        return tf.identity(increment.outputs[0])
    with tf.control_dependencies([increment]):
        return counter.read_value()


def _adds(op: Any) -> bool:
    return op.type in ("AssignAdd", "AssignAddVariableOp")


def _readers(variable: Any, operations: list[Any]) -> list[Any]:
    """Those of the operations that compute with the variable's value."""
    reads = [op for op in variable.op.outputs[0].consumers() if op.type in ("Identity", "ReadVariableOp")]
    readers = {reader for read in reads for reader in read.outputs[0].consumers()}
    return [op for op in operations if op in readers]
