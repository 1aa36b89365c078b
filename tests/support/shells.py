"""Runs code in real shells. The `shell` fixture gives each of them in turn."""

import shlex
import shutil
import sys

from tests.support.toy_env import DUMP, output

SHOW = f"{shlex.quote(sys.executable)} -I -S -c '{DUMP}'"


def in_shell(shell, code, **variables):
    options = ["--no-config"] if shell == "fish" else ["-eu"]
    return output(shutil.which(shell), *options, "-c", code, **variables)
