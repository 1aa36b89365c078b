"""Runs gpuenv or its checks from a fresh clone, with nothing but Python 3.11 or later.

python scripts/dev.py gpuenv ARGUMENTS...
python scripts/dev.py test [PYTEST ARGUMENTS...]
python scripts/dev.py lint
python scripts/dev.py installer -o DIR

`test` alone runs the tests that need only Python. `test --tier NAME` runs a folder of tests/, such as tools, conda,
real or windows, and `test --tier all` runs them all. It uses up to four cores, unless it is given a file or -n.
`installer` builds gpuenv-setup.exe and gpuenv-windows.zip, and needs NSIS.
"""

from __future__ import annotations

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
BIN = VENV / ("Scripts" if os.name == "nt" else "bin")
LINTS = (["ruff", "check", "."], ["ruff", "format", "--check", "."], ["mypy"], ["lint-imports"])
# A file's tests share costly fixtures, so one worker runs them all. Files start in the order in which they are given.
PARALLEL = ["--numprocesses=auto", "--maxprocesses=4", "--dist=loadfile", "--no-loadscope-reorder"]


def prepare(extras: str) -> None:
    """Install the checkout into .venv, unless that was done for this pyproject.toml."""
    stamp = VENV / f"installed{extras}"
    wanted = hashlib.sha256(bytes(ROOT) + (ROOT / "pyproject.toml").read_bytes()).hexdigest()
    if stamp.exists() and stamp.read_text() == wanted:
        return
    print("Installing gpuenv into .venv", file=sys.stderr)
    if not (VENV / "pyvenv.cfg").exists():
        venv.create(VENV, with_pip=True, symlinks=os.name != "nt")
    command = [str(BIN / "python"), "-m", "pip", "install", "--quiet", "--editable", f".{extras}"]
    if subprocess.run(command, cwd=ROOT, stdout=sys.stderr, check=False).returncode:
        sys.exit("pip couldn't install gpuenv. Check its message above, delete .venv, and try again.")
    stamp.write_text(wanted)


def call(command: list[str], cwd: Path | None = None) -> int:
    program = str(BIN / command[0])
    child = subprocess.Popen([program, *command[1:]], cwd=cwd)
    while True:
        try:
            return child.wait()
        except KeyboardInterrupt:  # the child got it too, and is cleaning up
            continue


def main(task: str = "", *arguments: str) -> int:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("gpuenv needs Python 3.11 or later. The envs that it builds get a Python of their own.")
    if task not in ("gpuenv", "test", "lint", "installer"):
        sys.exit(__doc__)
    prepare("[dev]" if task in ("test", "lint") else "")
    if task == "gpuenv":
        return call(["gpuenv", *arguments])
    if task == "installer":
        return call(["python", str(ROOT / "scripts/installer/build.py"), *arguments])
    if task == "test":
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # the tests start gpuenv many times
        names_a_file = any(".py" in argument for argument in arguments)
        return call(["pytest", *([] if names_a_file else PARALLEL), *arguments], ROOT)
    return max(call(command, ROOT) for command in LINTS)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
