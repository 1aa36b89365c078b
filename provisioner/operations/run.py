"""Activates an env for a command (`run`), or for a shell or a script (`env`)."""

from __future__ import annotations

import re
from collections.abc import Sequence

from provisioner.activation import launchers, start_command
from provisioner.activation.model import Activation, variables_set_by
from provisioner.activation.shells import CMD, FISH, SH, SHELLS, Shell, shell_named
from provisioner.activation.start_command import checked_activation, inherited_variables, program_variables
from provisioner.errors import bad_input
from provisioner.model import Env

__all__ = ["run", "shell_code", "variables"]


def run(env: Env, command: Sequence[str]) -> int:
    """Start `command` in the env. It returns only on Windows; elsewhere the command replaces this process."""
    if not command:
        raise bad_input("no-command", "There is no command to run.", f"Try: gpuenv run {env.name} -- python")
    environment = {**inherited_variables(), **program_variables(env)}
    environment.pop("PYTHONHOME", None)
    return start_command.replace_process(command, environment)


def variables(env: Env) -> dict[str, str]:
    """Return the variables that activate the env. A program that gets them also needs PYTHONHOME to be unset."""
    return program_variables(env)


def shell_code(env: Env, shell: str | None) -> str:
    """Return code that activates the env in `shell`, or in the shell that gpuenv was started from."""
    activation, inherited = checked_activation(env), inherited_variables()
    chosen = _shell(shell, activation)
    own = variables_set_by(activation, inherited)
    from_packages = tuple(
        (name, value)
        for name, value in start_command.after_package_scripts(env, inherited).items()
        if value != own.get(name) and re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name)
    )
    return launchers.shell_code(activation, chosen, from_packages, inherited.get("USERPROFILE", ""))


def _shell(name: str | None, activation: Activation) -> Shell:
    unfit = (SH, FISH) if activation.windows else ()
    if name is None:
        guesses = (shell for shell in map(shell_named, start_command.likely_shells()) if shell and shell not in unfit)
        return next(guesses, CMD if activation.windows else SH)
    shell = shell_named(name)
    if shell is None or shell in unfit:
        choices = ", ".join(known for known, each in SHELLS.items() if each not in unfit)
        raise bad_input("bad-shell", f"gpuenv can't activate this env in {name!r}.", f"Choose one of: {choices}.")
    return shell
