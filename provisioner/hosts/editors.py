"""Gives the steps for VS Code and PyCharm, which keep the choice of Python themselves.

They want a real interpreter and no launcher, so the env's hook supplies CUDA.
"""

from __future__ import annotations

from pathlib import Path

from provisioner.hosts import Host, Options, Wiring, interpreter_of
from provisioner.model import Env


def _vscode(env: Env, launcher: Path, options: Options) -> Wiring:
    return _clicks(
        env,
        "In VS Code, press Ctrl+Shift+P and choose 'Python: Select Interpreter'.",
        "Choose 'Enter interpreter path...'.",
    )


def _pycharm(env: Env, launcher: Path, options: Options) -> Wiring:
    return _clicks(
        env,
        "In PyCharm, open File > Settings and search for 'Python Interpreter'.",
        "Choose Add Interpreter > Add Local Interpreter, then 'Select existing' with the type Python.",
    )


def _clicks(env: Env, *clicks: str) -> Wiring:
    python = interpreter_of(env)
    steps = [f"{number}. {click}" for number, click in enumerate((*clicks, "Paste this path:"), 1)]
    return Wiring(steps=(*steps, f"   {python}"), interpreter=python)


VSCODE = Host("VS Code", _vscode)
PYCHARM = Host("PyCharm", _pycharm)
