"""Keeps the graphs and tf.keras models that are saved here readable by the real 1.15, and the other way round.

1.15 refuses a setting that it doesn't know, so the newer ones are left out wherever they have their default value.
"""

from __future__ import annotations

import functools
from typing import Any, Callable

import tensorflow as tf
from tensorflow.python.framework import importer, op_def_registry
from tensorflow.python.keras.saving import saving_utils

# Each attribute that is newer than 1.15, and how the names of the ops that gained it begin. TPU ops are left out.
_NEWER_ATTRIBUTES = {
    "Tcomplex": ("IRFFT", "RFFT"),
    "Treal": ("IRFFT", "RFFT"),
    "Tsegmentids": ("SparseSegment",),
    "allowed_devices": ("VarHandleOp",),
    "axis": ("Dequantize", "QuantizeAndDequantizeV", "QuantizeV2"),
    "buffer_size_min": ("PrefetchDataset",),
    "dtype": ("Dequantize",),
    "ensure_minimum_range": ("QuantizeV2",),
    "explicit_paddings": ("DepthwiseConv2dNative", "MaxPool"),
    "exponential_avg_factor": ("FusedBatchNorm",),
    "multiply_linear_by_lr": ("ApplyFtrl", "ResourceApplyFtrl", "ResourceSparseApplyFtrl", "SparseApplyFtrl"),
    "narrow_range": ("Dequantize", "QuantizeV2"),
    "offset": ("InitializeTableFromTextFile",),
    "ram_budget": ("ModelDataset",),
    "reshuffle_each_iteration": ("ShuffleAndRepeatDataset",),
    "use_default_device": ("ScanDataset",),
}
_NEWER_LAYER_SETTINGS = {"groups": 1}


def keep_readable() -> None:
    _then(tf.Graph, "_as_graph_def", lambda result: _drop_newer_attributes(result[0]))
    _then(tf.Graph, "_as_graph_def", lambda result: _drop_disputed_shapes(result[0]))
    _then(importer, "_ProcessGraphDefParam", _drop_disputed_shapes)
    _then(saving_utils, "model_metadata", _drop_newer_settings)
    _then(tf.keras.Model, "_updated_config", _drop_newer_settings)


def _then(owner: Any, name: str, edit: Callable[[Any], None]) -> None:
    """Have the owner's function edit its result before it returns."""
    function = getattr(owner, name)

    @functools.wraps(function)
    def editing(*arguments: Any, **named: Any) -> Any:
        result = function(*arguments, **named)
        edit(result)
        return result

    setattr(owner, name, editing)


def _drop_disputed_shapes(graph: Any) -> None:
    """The two releases give different shapes to this op's unused outputs, and each refuses the other's."""
    for node in graph.node:
        if node.op.startswith("FusedBatchNormGrad") and "_output_shapes" in node.attr:
            del node.attr["_output_shapes"]


def _drop_newer_attributes(graph: Any) -> None:
    for nodes in (graph.node, *(function.node_def for function in graph.library.function)):
        for node in nodes:
            for name, default in _newer_attributes_of(node.op):
                if name in node.attr and node.attr[name] == default:
                    del node.attr[name]


@functools.lru_cache(maxsize=None)
def _newer_attributes_of(op: str) -> list[tuple[str, Any]]:
    newer = [name for name, ops in _NEWER_ATTRIBUTES.items() if op.startswith(ops)]
    attributes = getattr(op_def_registry.get(op), "attr", ())
    return [(each.name, each.default_value) for each in attributes if each.name in newer]


def _drop_newer_settings(config: Any) -> None:
    if isinstance(config, dict):
        if config.get("class_name") == "Functional":
            config["class_name"] = "Model"
        if "Conv" in str(config.get("class_name")) and hasattr(tf.keras.layers, config["class_name"]):
            for name, default in _NEWER_LAYER_SETTINGS.items():
                if config["config"].get(name) == default:
                    del config["config"][name]
        config = list(config.values())
    for part in config if isinstance(config, (list, tuple)) else ():
        _drop_newer_settings(part)
