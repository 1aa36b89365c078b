"""Imports packages after the env's framework: `python verify_imports.py REQUEST.json`. It judges nothing."""

import faulthandler
import importlib
import importlib.util
import json
import os
import sys
import traceback
from functools import partial
from typing import Any, Dict, List, Optional, Set

HERE = os.path.dirname(os.path.abspath(__file__))

Facts = Dict[str, Any]


def load_steps() -> Any:
    spec = importlib.util.spec_from_file_location("gpuenv_verify_env", os.path.join(HERE, "verify_env.py"))
    assert spec and spec.loader
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def confine() -> None:
    """Make the scratch folder the home folder too, and take the display away. The launcher has run by now."""
    for name in ("HOME", "USERPROFILE", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "NUMBA_CACHE_DIR"):
        os.environ[name] = HERE
    for name in ("DISPLAY", "WAYLAND_DISPLAY"):
        os.environ.pop(name, None)
    os.environ.update(MPLBACKEND="Agg", QT_QPA_PLATFORM="offscreen", SDL_VIDEODRIVER="dummy", HF_HUB_OFFLINE="1")


def attempt(code: str, seconds: float) -> Facts:
    """Run one package's code. If that takes too long, print where it stands and end the process."""
    os.chdir(HERE)
    sys.argv[:] = [""]  # some packages read their options as they are imported
    streams, earlier = (sys.stdout, sys.stderr), set(sys.modules)
    faulthandler.dump_traceback_later(seconds, exit=True, file=2)
    try:
        exec(code, {"__name__": "gpuenv_proof"})
    except BaseException as error:
        forget_orphans(set(sys.modules) - earlier)
        traceback.print_exc(file=streams[1])
        return describe(error)
    finally:
        faulthandler.cancel_dump_traceback_later()
        sys.stdout, sys.stderr = streams
    return {}


def describe(error: BaseException) -> Facts:
    """An error and its causes, outermost first, with the files that the innermost passed through."""
    chain: List[BaseException] = []
    cause: Optional[BaseException] = error
    while cause is not None and not any(cause is each for each in chain):
        chain.append(cause)
        cause = cause.__cause__
    frames = [frame for each in chain for frame in traceback.extract_tb(each.__traceback__)]
    return {
        "errors": [f"{type(each).__name__}: {each}".strip() for each in chain],
        "frames": [(frame.filename, frame.lineno) for frame in frames],
    }


def forget_orphans(names: Set[str]) -> None:
    """Forget the modules of a package whose import failed. Left behind, they would let the next importer pass."""
    for name in sorted(names):
        parent = name.rpartition(".")[0]
        if parent and parent not in sys.modules:
            del sys.modules[name]


def main() -> None:
    steps = load_steps()
    sys.path[:] = [entry for entry in sys.path if os.path.abspath(entry) not in (HERE, os.getcwd())]
    steps.crash_quietly()
    with open(sys.argv[1], encoding="ascii") as file:
        request = json.load(file)
    confine()
    if not request["framework"] or steps.step("import", "", steps.sibling("check_" + request["framework"]).load):
        for name, code in request["packages"]:
            steps.step("package", name, partial(attempt, code, request["seconds"]))
    steps.say({"event": "done"})
    os._exit(0)  # a package may have left a thread running


if __name__ == "__main__":
    main()
