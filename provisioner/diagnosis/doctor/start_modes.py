"""The ways to start an interpreter: as a terminal does, with its env activated, and bare, as KNIME or R does."""

from __future__ import annotations

import contextlib
import json
import os
import shutil
import sys
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from provisioner.activation import env_files
from provisioner.activation.model import XLA_MARK, Activation, variables_set_by
from provisioner.diagnosis.doctor.inspection import ACTIVATED, BARE, GIVEN
from provisioner.model import ACTIVE, Env
from provisioner.packages import inventory
from provisioner.system import process

_WINDOWS = sys.platform == "win32"
_DUMP = "import json, os; print(); print(json.dumps(dict(os.environ)))"
_OWN_PYTHON = (sys.executable, "-I")


@dataclass(frozen=True)
class StartMode:
    """One way to start an interpreter: a command and its environment variables."""

    name: str
    command: tuple[str, ...]  # it takes Python's arguments
    variables: Mapping[str, str]


def given(program: Path | None) -> StartMode:
    """Start an interpreter or a launcher as it is given. With None, gpuenv's own Python looks at the machine."""
    if program is None:
        return StartMode(GIVEN, _OWN_PYTHON, os.environ)
    if _WINDOWS and program.suffix.lower() in (".bat", ".cmd"):
        # cmd misreads a path that holds & or %, so it gets a variable. The space gets that quoted.
        command = (os.environ.get("COMSPEC", "cmd.exe"), "/d", "/c", "call", "%_GPUENV_ LAUNCHER%")
        return StartMode(GIVEN, command, {**os.environ, "_GPUENV_ LAUNCHER": str(program)})
    by_shell = not _WINDOWS and program.suffix == ".sh" and not os.access(program, os.X_OK)
    return StartMode(GIVEN, (*([_shell()] if by_shell else ()), str(program)), os.environ)


def script_fault(program: Path) -> str | None:
    """What to do about a shell script that the system can't start."""
    if _WINDOWS or program.suffix != ".sh":
        return None
    with contextlib.suppress(OSError), program.open("rb") as file:
        if (first := file.readline(1000)).endswith(b"\r\n"):
            return "The script has Windows line endings (CRLF). Save it with LF."
        if not first.startswith(b"#!") and os.access(program, os.X_OK):
            return "Make #!/bin/sh the script's first line."
    return None


def of_env(env: Env, managed: bool) -> tuple[StartMode, ...]:
    """The starts of an env: activated and then, if it has a Python, bare.

    A `managed` env has gpuenv's launchers. Any other is activated as conda or venv would do it.
    """
    activation = env_files.activation_of(env)
    outside = _deactivated_variables(activation)
    python = (activation.path(activation.python),) if activation.python else _OWN_PYTHON
    if managed and activation.python and env_files.python_program(env).is_file():
        first = StartMode(ACTIVATED, (str(env_files.python_program(env)),), os.environ)
    elif managed and not activation.python and not _WINDOWS and env_files.command_launcher(env).is_file():
        first = StartMode(ACTIVATED, (str(env_files.command_launcher(env)), *python), os.environ)
    elif managed:
        first = StartMode(ACTIVATED, python, {**os.environ, **variables_set_by(activation, os.environ)})
    else:
        first = StartMode(ACTIVATED, python, _activated_variables(activation))
    return (first, StartMode(BARE, python, outside)) if activation.python else (first,)


def _deactivated_variables(activation: Activation) -> dict[str, str]:
    """This terminal's variables, less those that lead into the env."""
    variables = dict(os.environ)
    prefix = Path(os.path.realpath(activation.prefix))

    def is_inside(entry: str) -> bool:
        return os.path.isabs(entry) and Path(os.path.realpath(entry)).is_relative_to(prefix)

    if is_inside(variables.get(activation.root_variable, "")):
        for name in (activation.root_variable, ACTIVE, "PYTHONNOUSERSITE", XLA_MARK, *dict(activation.configured)):
            if name not in ("PATH", "HOME"):
                variables.pop(name, None)
    for name in {"PATH", "LD_LIBRARY_PATH"} & set(variables):
        variables[name] = os.pathsep.join(part for part in variables[name].split(os.pathsep) if not is_inside(part))
    flags = variables.get("XLA_FLAGS", "").replace("\\", "/")
    if any(own and own in flags for own in (activation.prefix.replace("\\", "/"), activation.xla_flag)):
        del variables["XLA_FLAGS"]
    return variables


def _activated_variables(activation: Activation) -> dict[str, str]:
    path = os.pathsep.join([*map(activation.path, activation.programs), os.environ.get("PATH", os.defpath)])
    variables = {**os.environ, "PATH": path, activation.root_variable: activation.prefix}
    variables |= inventory.conda_variables(Path(activation.prefix))
    scripts = sorted(Path(activation.prefix).glob(f"etc/conda/activate.d/*.{'bat' if _WINDOWS else 'sh'}"))
    return _after_scripts(scripts, variables) if scripts else variables


def _after_scripts(scripts: list[Path], variables: dict[str, str]) -> dict[str, str]:
    """The variables once the packages' and the user's activation scripts have run."""
    named = {f"_GPUENV_SCRIPT_{number}": str(script) for number, script in enumerate(scripts)}
    environment = {**variables, **named, "_GPUENV_PYTHON": sys.executable}
    with tempfile.TemporaryDirectory(prefix="gpuenv-start-", ignore_cleanup_errors=True) as folder:
        if _WINDOWS:
            lines = [*(f'@call "%{name}%"' for name in named), f'@"%_GPUENV_PYTHON%" -I -S -c "{_DUMP}"']
            Path(folder, "start.bat").write_text("\n".join(lines) + "\n", encoding="ascii")
            command = [os.environ.get("COMSPEC", "cmd.exe"), "/d", "/c", ".\\start.bat"]
        else:
            lines = [*(f'. "${name}"' for name in named), f'exec "$_GPUENV_PYTHON" -I -S -c "{_DUMP}"']
            command = [_shell(), "-c", "\n".join(lines)]
        result = process.run(command, env=environment, cwd=folder, timeout=60)
    with contextlib.suppress(ValueError, IndexError, TypeError):
        return dict(json.loads(result.stdout.splitlines()[-1]))
    return variables


def _shell() -> str:
    return shutil.which("bash") or "/bin/sh"
