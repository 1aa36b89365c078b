"""Imports TensorFlow and lists its GPUs. Its computations are in tensorflow_kernels.py, which imports numpy."""

import importlib
import sys
from functools import partial
from typing import Any, Callable, Dict, List, Tuple

Facts = Dict[str, Any]


def load() -> Facts:
    tf = importlib.import_module("tensorflow")
    facts: Facts = {"version": installed_version(tf), "path": tf.__file__}
    if facts["version"] != tf.__version__:
        facts.update(claims=tf.__version__, graph_mode=hasattr(tf, "Session") and not tf.executing_eagerly())
    return facts


def installed_version(tf: Any) -> str:
    """The version of TensorFlow's own code. In a compatibility env, the module claims the 1.x that it acts as."""
    core = sys.modules.get("tensorflow.python.framework.versions") if tf.__version__.startswith("1.") else None
    return str(getattr(core, "__version__", tf.__version__))


def lists_without_opening(tf: Any) -> bool:
    return hasattr(getattr(getattr(tf, "config", None), "experimental", None), "list_physical_devices")


def list_gpus(tf: Any) -> Facts:
    if lists_without_opening(tf):
        return {"count": len(tf.config.experimental.list_physical_devices("GPU"))}
    # 1.13 can list its devices only by opening them.
    config = tf.ConfigProto(gpu_options=tf.GPUOptions(allow_growth=True))
    devices = importlib.import_module("tensorflow.python.client.device_lib").list_local_devices(config)
    return {"count": sum(device.device_type == "GPU" for device in devices)}


def kernels(sibling: Callable[[str], Any]) -> List[Tuple[str, Callable[[Any, str], Facts]]]:
    return [(kind, partial(kernel, sibling("reference"))) for kind, kernel in sibling("tensorflow_kernels").KERNELS]
