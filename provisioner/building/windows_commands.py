"""Mends the commands that conda packages install on Windows, so that they start from any folder."""

from __future__ import annotations

import re
from pathlib import Path

from provisioner.activation import executables
from provisioner.activation.executables import stub
from provisioner.system import files

_SHEBANG = re.compile(rb"\A#!.*\n('''exec' .*\n)?")


def mend_commands(prefix: Path) -> None:
    """Give conda packages' commands, such as pip, a stub that works in this prefix.

    With a space in the path, micromamba starts each script with lines for sh, which Python rejects. And conda's own
    stub can't open a path with letters that the code page lacks.
    """
    if (prefix / "python.exe").is_file() and (" " in str(prefix) or not str(prefix).isascii()):
        for script in prefix.glob("Scripts/*-script.py"):
            program = script.with_name(script.name.removesuffix("-script.py") + ".exe")
            if program.is_file():
                source = _SHEBANG.sub(b"", script.read_bytes())
                files.write(program, executables.executable(stub(), "python.exe", source))
