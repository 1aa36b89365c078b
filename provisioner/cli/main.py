"""Puts the commands together, and turns every failure into words and an exit status."""

import gc
import importlib
import os
import signal
import sys
from typing import Annotated

import typer

from provisioner import __version__
from provisioner.cli import habits, render
from provisioner.cli.option_groups import expanded
from provisioner.cli.parsing import Command, Commands
from provisioner.errors import Exit, GpuenvError, bad_input, file_error
from provisioner.system.folders import no_home
from provisioner.system.redact import without_credentials

# Each is a function in a module of cli/commands. TASKS in parsing.py gives it its place in --help.
COMMANDS = {
    "setup": "setup.setup",
    "create": "create.create",
    "plan": "plan.plan",
    "versions": "versions.versions",
    "detect": "detect.detect",
    "verify": "verify.verify",
    "doctor": "doctor.doctor",
    "explain": "explain.explain",
    "list": "list_envs.list_envs",
    "run": "run.run",
    "env": "env.env",
    "add": "add.add",
    "drop": "drop.drop",
    "update": "update.update",
    "register": "register.register",
    "unregister": "register.unregister",
    "adopt": "adopt.adopt",
    "remove": "remove.remove",
    "clean": "clean.clean",
    "fleet": "fleet.fleet",
    "lock": "lock.lock",
    "bundle": "bundle.bundle",
    "export": "export.export",
}


def application(first_word: str = "") -> typer.Typer:
    """Build the typer app. If `first_word` names a command, only that one is loaded.

    Loading them all is a tenth of what `plan` takes.
    """
    app = typer.Typer(
        cls=Commands,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback(invoke_without_command=True)(gpuenv)
    for name in [first_word] if first_word in COMMANDS else COMMANDS:
        module, function = COMMANDS[name].split(".")
        command = getattr(importlib.import_module(f"provisioner.cli.commands.{module}"), function)
        app.command(name, cls=Command, context_settings={"allow_interspersed_args": name != "run"})(expanded(command))
    return app


def gpuenv(
    context: typer.Context, version: Annotated[bool, typer.Option("--version", "-V", help="Show the version.")] = False
) -> None:
    """Build a TensorFlow or PyTorch that uses your NVIDIA GPU, from any program.

    \b
    gpuenv setup             get KNIME, Jupyter or R onto the GPU, step by step
    gpuenv versions          which TensorFlow works on this machine
    gpuenv create --tf 2.3   build it, and check it
    """
    if version or context.invoked_subcommand is None:
        render.text([f"gpuenv {__version__}" if version else context.get_help()])
        raise typer.Exit


_STOPPING = [number for number in signal.Signals if number.name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")]


class _Stopped(BaseException):
    """A signal asked gpuenv to stop. Unlike KeyboardInterrupt, typer lets it through."""


def _stop(number: int, frame: object) -> None:
    for each in _STOPPING:  # a second signal mustn't cut the clean-up short
        signal.signal(each, signal.SIG_IGN)
    raise _Stopped(number)


def main() -> None:
    arguments = habits.with_command_first(sys.argv[1:])
    own = arguments[: arguments.index("--")] if "--" in arguments else arguments
    as_json = "--json" in own and own[0] != "run"
    for number in _STOPPING:
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, _stop)
    try:
        # Given no arguments, typer would expand wildcards in them on Windows.
        sys.exit(application(*arguments[:1])(arguments, prog_name="gpuenv", standalone_mode=False) or 0)
    except _Stopped as stopped:
        render.error(GpuenvError("interrupted", "Stopped.", "Run the same command again to finish."), as_json)
        sys.exit(128 + stopped.args[0])
    except Exception as error:
        if os.environ.get("GPUENV_DEBUG"):
            raise
        problem = _explained(error, *arguments[:1])
        problem.message, problem.hint = without_credentials(problem.message), without_credentials(problem.hint)
        render.error(problem, as_json)
        sys.exit(int(problem.status))
    finally:
        render.steps.finish()
        gc.freeze()  # spares the interpreter a last collection


def _explained(error: Exception, first_word: str = "") -> GpuenvError:
    if isinstance(error, GpuenvError):
        return error
    if isinstance(error, typer.Abort):
        return bad_input("not-confirmed", "Nothing was changed.", "To go on without being asked, add --yes.")
    if isinstance(error, RuntimeError) and os.path.expanduser("~") == "~":  # a library asked for the home folder
        return no_home()
    if hasattr(error, "format_message"):
        command = f"gpuenv {first_word}" if first_word in COMMANDS else "gpuenv"
        return bad_input("usage", error.format_message(), f"See:  {command} --help")
    if isinstance(error, OSError):
        return file_error(error)
    return GpuenvError(
        "internal-error",
        f"gpuenv hit a bug: {type(error).__name__}: {error}",
        "Please report it, with the output of the same command under GPUENV_DEBUG=1.",
        Exit.FAILED,
    )
