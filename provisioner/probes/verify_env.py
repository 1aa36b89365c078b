"""Observes an env from inside: `python verify_env.py REQUEST.json`. It reports facts and judges nothing.

Each step is announced before it starts, so that a crash or a hang can be traced to it.
"""

import importlib
import importlib.util
import json
import os
import sys
import time
import traceback
from functools import partial
from typing import Any, Callable, Dict, Optional

MARK = "@gpuenv-probe-1 "
HERE = os.path.dirname(os.path.abspath(__file__))

Facts = Dict[str, Any]


def say(record: Facts) -> None:
    """Write one record for the parent, on a marked line that can be told from TensorFlow's own output."""
    os.write(1, ("\n" + MARK + json.dumps(record) + "\n").encode("ascii"))


def step(kind: str, subject: str, action: Callable[[], Facts]) -> Optional[Facts]:
    """Run and report one step. Returns its facts, or None if it raised."""
    say({"event": "begin", "kind": kind, "subject": subject})
    started = time.monotonic()
    facts, error, refusal = None, "", None
    try:
        facts = action()
    except (Exception, SystemExit) as failure:
        traceback.print_exc()
        error = f"{type(failure).__name__}: {failure}"
        refusal = getattr(failure, "gpuenv_refusal", None)  # the env's hook has stopped the import
    sys.stderr.flush()
    shown = {"refusal": refusal} if refusal else facts or {}
    say({"event": "end", "seconds": time.monotonic() - started, "facts": shown, "error": error})
    return facts


def sibling(name: str) -> Any:
    """Load another probe from this folder, which isn't on `sys.path`."""
    spec = importlib.util.spec_from_file_location("gpuenv_" + name, os.path.join(HERE, name + ".py"))
    assert spec and spec.loader
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def import_tensorflow() -> Facts:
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


def crash_quietly() -> None:
    """Keep a crash from leaving a core file or opening a dialog box."""
    if sys.platform == "win32":
        import ctypes

        ctypes.WinDLL("kernel32").SetErrorMode(0x8003)
    else:
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def examine(request: Facts) -> None:
    """Run and report each step that the request asks for. Those that may abort the process come late."""
    tf, gpus = None, None
    if request["tensorflow"] and step("import", "", import_tensorflow):
        tf = sys.modules["tensorflow"]
        if request["device"] == "gpu" and lists_without_opening(tf):
            gpus = step("devices", "", partial(list_gpus, tf))

    libraries = sibling("verify_libraries")
    for name, file in libraries.with_parts(request["libraries"], request["known"]):
        step("library", name, partial(libraries.describe, name, file, request["prefix"], tf, request["known"]))
    if request["ptxas"]:
        step("ptxas", "", libraries.ptxas)
        step("libdevice", "", libraries.libdevice)

    if request["tensorflow"] and tf is None:
        return
    if tf is not None and request["device"] == "gpu" and not lists_without_opening(tf):  # opening them may abort
        gpus = step("devices", "", partial(list_gpus, tf))

    knime = sibling("verify_knime")
    imported = [step("module", name, partial(knime.module, name)) for name in request["modules"]]
    work = []
    if tf is not None and request["kernels"]:
        on_gpus = [f"GPU:{index}" for index in range(gpus["count"] if gpus else 0)]
        for kind, kernel in sibling("verify_kernels").KERNELS:
            for device in on_gpus if request["device"] == "gpu" else ["CPU:0"]:
                work.append((kind, device, partial(kernel, tf, device)))
    if all(imported):
        work += [("knime", name, knime.TRIALS[name]) for name in request["trials"]]
    for kind, subject, action in sorted(work, key=lambda each: each[0] == "xla"):  # XLA may abort the process
        step(kind, subject, action)


def main() -> None:
    sys.path[:] = [entry for entry in sys.path if os.path.abspath(entry) not in (HERE, os.getcwd())]
    crash_quietly()
    with open(sys.argv[1], encoding="ascii") as file:
        examine(json.load(file))
    sys.stdout.flush()
    say({"event": "done"})
    os._exit(0)  # tearing down CUDA can hang, and is no part of the check


if __name__ == "__main__":
    main()
