"""Makes the .exe files that start a gpuenv with a Python of its own, whatever other Python the PC's variables name."""

from __future__ import annotations

from provisioner.activation import executables

COMMAND = "gpuenv.exe"
GUIDE = "gpuenv-guide.exe"

_MAIN = "from provisioner.cli.main import main\nmain()\n"
# The pause comes after any message, even that of a gpuenv too damaged to be imported.
_AS_GUIDE = """import atexit, sys

@atexit.register
def keep_the_window_open():
    print("\\nPress Enter to close this window.", flush=True)
    sys.stdin.readline()

sys.argv.insert(1, "setup")
"""


def command(runtime: str) -> bytes:
    """gpuenv.exe. `runtime` is the folder of its Python, as a path from the folder above the .exe's own."""
    return _starting(runtime, _MAIN)


def programs(runtime: str) -> dict[str, bytes]:
    """The command, and the guide, which runs `gpuenv setup` on a double click and keeps its window open. By name."""
    return {COMMAND: command(runtime), GUIDE: _starting(runtime, _AS_GUIDE + _MAIN)}


def _starting(runtime: str, source: str) -> bytes:
    return executables.executable(executables.stub(), f"{runtime}\\python.exe -I", source.encode())
