"""R's reticulate, which loads the env's libpython into R. No launcher runs, so the env's hook supplies CUDA."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Mapping
from pathlib import Path

from provisioner.activation.model import PLAIN_PYTHON, PLAIN_WINDOWS_PYTHON
from provisioner.hosts import Edit, Host, Options, Trial, Wiring, folders, interpreter_of, python_trial
from provisioner.hosts.edits.syntax import line_syntax
from provisioner.model import WINDOWS, Env, Finding, advice


def quoted(value: str) -> str:
    """Quote a value for .Renviron.

    R expands ${...} even between quotes, and a backslash escapes only the quote that it stands between.
    """
    single = re.sub(r"\\*'", lambda found: f"'\"{found[0]}\"'", value)
    return "'" + single.replace("${", "$''{") + "'"


def _parse(line: str) -> tuple[str, str] | None:
    """Split a line into name and value. The value stays as written, so an undo brings back the user's own ${...}."""
    name, equals, value = line.strip().partition("=")
    return (name.strip(), value.strip()) if equals and not name.startswith("#") else None


RENVIRON = line_syntax("renviron", _parse, "{}={}".format)


def wire(env: Env, launcher: Path, options: Options) -> Wiring:
    """Ask for RETICULATE_PYTHON to be set to the env's Python in .Renviron."""
    usual = folders.renviron()
    path = options.output or usual
    path = path / ".Renviron" if options.output and path.is_dir() else path
    # Under the other name, reticulate sees a conda env and runs conda to activate it. If there is none, it
    # stops or takes another Python.
    plain = Path(env.prefix, PLAIN_WINDOWS_PYTHON if env.stack.platform == WINDOWS else PLAIN_PYTHON)
    python = plain if plain.exists() else interpreter_of(env)
    value = str(python).replace("\\", "/") if env.stack.platform == WINDOWS else str(python)
    findings = []
    project = Path(".Renviron").absolute()
    if path == usual and project.is_file() and "R_ENVIRON_USER" not in os.environ and not _same(project, path):
        message = f"R reads {project} instead of {path} when it starts in this folder."
        fix = f"Register there too:  gpuenv register {env.name} r --output .Renviron"
        findings.append(Finding("settings-shadowed", "warning", message, fixes=advice(fix)))
    device = "GPU" if env.stack.cuda else "CPU"
    steps = (
        f"Restart R (in RStudio: Session > Restart R). Then this lists your {device}:",
        "  " + env.stack.framework.gpus_in_r.format(device=device, name="cuda" if env.stack.cuda else "cpu"),
    )
    return Wiring((Edit(path, RENVIRON, {"RETICULATE_PYTHON": quoted(value)}),), steps, tuple(findings), python)


def _same(one: Path, other: Path) -> bool:
    return other.exists() and one.samefile(other)


def trials(env: Env, values: Mapping[str, str]) -> list[Trial]:
    """Start the Python that .Renviron names. What `quoted` writes, a shell reads as R does."""
    return [python_trial(program) for value in values.values() for program in shlex.split(value)]


HOST = Host("R", wire, options=("output",), syntaxes=(RENVIRON,), output_is_file=True, trials=trials)
