"""Observes an env from inside: `python verify_env.py REQUEST.json`. It reports facts and judges nothing.

Each step is announced before it starts, so that a crash or a hang can be traced to it.
"""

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
    """Write one record for the parent, on a marked line that can be told from a framework's own output."""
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
    name, module, gpus = request["framework"], None, None
    check = name and sibling("check_" + name)
    for other in request["first"]:
        step("first", other, sibling("check_" + other).load)
    if check and step("import", "", check.load):
        module = sys.modules[name]
    on_gpu = module is not None and request["device"] == "gpu"
    if on_gpu and check.lists_without_opening(module):
        gpus = step("devices", "", partial(check.list_gpus, module))

    libraries, tf = sibling("verify_libraries"), sys.modules.get("tensorflow") if module else None
    for part, file in libraries.with_parts(request["libraries"], request["known"]):
        step("library", part, partial(libraries.describe, part, file, request["prefix"], tf, request["known"]))
    if request["ptxas"]:
        step("ptxas", "", libraries.ptxas)
        step("libdevice", "", libraries.libdevice)

    if check and module is None:
        return
    if on_gpu and not check.lists_without_opening(module):  # opening them may abort
        gpus = step("devices", "", partial(check.list_gpus, module))

    knime = sibling("verify_knime")
    imported = [step("module", each, partial(knime.module, each)) for each in request["modules"]]
    work = []
    if module is not None and request["kernels"]:
        on_gpus = [f"GPU:{index}" for index in range(gpus["count"] if gpus else 0)]
        for kind, kernel in check.kernels(sibling):
            for device in on_gpus if on_gpu else ["CPU:0"]:
                work.append((kind, device, partial(kernel, module, device)))
    if all(imported):
        work += [("knime", each, knime.TRIALS[each]) for each in request["trials"]]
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
