"""Importing TensorFlow in an env on a simulated card, which the env's hook may stop."""

from tests.support import simulated
from tests.support.toy_env import start

IMPORT = "import tensorflow; print('imported')"


def imported(prefix, machine, code=IMPORT, **variables):
    settings = [f"{name}={value}" for name, value in variables.items()]
    return start(*simulated(machine), "env", *settings, f"{prefix}/bin/python", "-c", code)


def check_stopped(result, card):
    assert (result.returncode, result.stdout) == (1, "")
    assert f"can't use your {card} " in result.stderr and "gpuenv create" in result.stderr
