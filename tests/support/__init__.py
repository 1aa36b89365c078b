"""Helpers that many tests share."""

import json
import os
import runpy
import subprocess
import sys
from pathlib import Path

TESTS = Path(__file__).parents[1]
CASES = TESTS / "data/cases"
SIMGPU = TESTS / "support/simgpu/simgpu"
_SIMULATOR = runpy.run_path(str(SIMGPU))
MACHINES = _SIMULATOR["MACHINES"]
driver_variables = _SIMULATOR["variables"]


def simulated(machine):
    """The words that run a command on one of the machines in simgpu/machines.json; none for None."""
    return [sys.executable, str(SIMGPU), machine] if machine else []


def environment_on(machine, added):
    """This process's environment with `added`, and with the simulated driver if a machine is named."""
    environment = {**os.environ, **{name: str(value) for name, value in (added or {}).items()}}
    return environment | (driver_variables(machine, environment) if machine else {})


def gpuenv(*arguments, machine=None, env=None, **options):
    """Start the command line, on a simulated machine if one is named. `env` adds to the environment."""
    command = [sys.executable, "-m", "provisioner", *map(str, arguments)]
    options = {"capture_output": True, "text": True, "timeout": 1200, **options}
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    done = subprocess.run(command, env=environment_on(machine, env), **options)
    return without_bug(done)


def answer(*arguments, status=0, **options):
    """The JSON that a command prints, which must end with this exit status."""
    return json_of(gpuenv(*arguments, "--json", **options), status)


def without_bug(done):
    assert "internal-error" not in str(done.stdout) and "gpuenv hit a bug" not in str(done.stderr), done.stderr
    return done


def json_of(done, status):
    assert done.returncode == status, done.stderr + done.stdout
    return json.loads(done.stdout)


def codes(result, severity=None):
    return [finding["code"] for finding in result["findings"] if severity in (None, finding["severity"])]
