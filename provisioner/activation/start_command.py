"""Starts a command in an env: works out its variables, finds the user's shell, and hands over the terminal."""

from __future__ import annotations

import contextlib
import json
import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from provisioner.activation import personal
from provisioner.activation.env_files import activation_of, command_launcher
from provisioner.activation.launchers import SCRIPT_NAME
from provisioner.activation.model import Activation, variables_set_by
from provisioner.errors import GpuenvError, bad_input
from provisioner.model import WINDOWS, Env
from provisioner.system import process

_DUMP = "import json, os; print(json.dumps(dict(os.environ)))"
_INCIDENTAL = ("_", "PWD", "OLDPWD", "SHLVL", "LC_CTYPE", "PROMPT")  # shells and Python set these as they start


def replace_process(command: Sequence[str], environment: Mapping[str, str]) -> int:
    """Replace this process with the command. Windows can't, so there it waits and returns the exit status."""
    program = shutil.which(command[0], path=environment["PATH"])
    if program is None and not (os.path.dirname(command[0]) and os.path.exists(command[0])):
        hint = "Check the spelling, or give the program's path."
        if command[0].endswith(".py"):
            hint = "To run a script, put python before its name."
        raise bad_input("command-not-found", f"There is no command {command[0]!r} in the env or on PATH.", hint)
    program = program or command[0]
    sys.stdout.flush()
    sys.stderr.flush()
    try:
        if sys.platform == "win32":
            child = subprocess.Popen([program, *command[1:]], env=environment)
            for number in (signal.SIGINT, signal.SIGBREAK):  # the child gets Ctrl-C too, and decides
                signal.signal(number, signal.SIG_IGN)
            return child.wait()
        else:
            for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores them, and exec would pass that on
                signal.signal(number, signal.SIG_DFL)
            os.execve(program, list(command), environment)
    except OSError as error:
        raise bad_input(
            "cannot-start",
            f"Can't start {program}: {error.strerror}.",
            "Check that you may run it, and that it is a program or a script whose first line names one.",
        ) from error


def after_package_scripts(env: Env, environment: Mapping[str, str]) -> dict[str, str]:
    """Run the launcher, with the packages' own activation scripts, and return the variables that it changes.

    If no package has such a script, nothing is run and the result is empty.
    """
    launcher = command_launcher(env)
    scripts = Path(env.prefix, "etc/conda/activate.d").glob(f"*{launcher.suffix}")
    if all(script.stem == SCRIPT_NAME for script in scripts):
        return {}
    start, variables, folder = [str(launcher), sys.executable], dict(environment), None
    if env.stack.platform == WINDOWS and launcher.with_suffix(".exe").exists():
        start[0] = str(launcher.with_suffix(".exe"))
    elif env.stack.platform == WINDOWS:
        # cmd misreads a path that holds & or %, so it gets a name and a variable. The space gets the latter quoted.
        start = [environment.get("COMSPEC", "cmd.exe"), "/d", "/c", f".\\{launcher.name}", "%_GPUENV_ PYTHON%"]
        variables["_GPUENV_ PYTHON"], folder = sys.executable, launcher.parent
    result = process.run([*start, "-I", "-S", "-c", _DUMP], env=variables, cwd=folder, timeout=60)
    with contextlib.suppress(ValueError):
        return {
            name: value
            for name, value in json.loads(result.stdout).items()
            if value != environment.get(name) and name not in _INCIDENTAL and not name.startswith("_GPUENV_")
        }
    raise GpuenvError(
        "activation-failed",
        " ".join((f"The activation scripts of {env.name} didn't finish.", *result.tail(3))),
        f"Look at the scripts in {Path(env.prefix, 'etc/conda/activate.d')}.",
    )


def likely_shells() -> list[str]:
    """The programs that started this one, nearest first, and then the user's usual shell."""
    import psutil

    names: list[str] = []
    with contextlib.suppress(psutil.Error):
        names.extend(parent.name() for parent in psutil.Process().parents()[:3])
    return [*names, os.environ.get("SHELL", "")]


def program_variables(env: Env) -> dict[str, str]:
    """The variables that a program started from this process needs in the env. PYTHONHOME must be unset too."""
    inherited = inherited_variables()
    found = {**variables_set_by(checked_activation(env), inherited), **after_package_scripts(env, inherited)}
    if own := personal.existing_folder(env):
        found["PATH"] += os.pathsep + str(own / ("Scripts" if env.stack.platform == WINDOWS else "bin"))
    return found


def inherited_variables() -> dict[str, str]:
    """This process's variables, with a default for PATH."""
    return {"PATH": os.defpath, **os.environ}


def checked_activation(env: Env) -> Activation:
    """The env's activation, or an error if its launcher or its Python is missing.

    Without its files, an env would start the system's Python or miss its CUDA, and say nothing.
    """
    activation = activation_of(env)
    for path in (command_launcher(env), Path(env.prefix, activation.python or "")):
        if not path.exists():
            raise GpuenvError(
                "env-missing", f"The env is gone or damaged: {path} is missing.", "Make it again with gpuenv create."
            )
    return activation
