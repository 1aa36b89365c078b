"""Finds conda-forge's usual address on a PC that has neither conda nor a setting that gives one."""

from __future__ import annotations

import sys
import tempfile
from pathlib import Path

from provisioner.packages.conda.condarc import CondaSettings
from provisioner.packages.pypi.runner import Uv, write_lines
from provisioner.system import datafiles
from provisioner.system.log import Log

_ASK = "import sys; sys.path.insert(0, '.'); import rattler; print(rattler.Channel('conda-forge').base_url)"


def usual_address(settings: CondaSettings, log: Log) -> str:
    """Ask conda's own library, which comes from the user's pip index. Refuse a channel that is forbidden."""
    uv, doing = Uv(log, settings.network, ()), "look up conda-forge's address"
    with tempfile.TemporaryDirectory(prefix="gpuenv-", ignore_cleanup_errors=True) as scratch:
        folder = Path(scratch)
        listed = write_lines(folder / "requirements.txt", [datafiles.load("micromamba.yaml")["rattler"]])
        options = ["--no-deps", "--require-hashes", "--only-binary=:all:", "--python", sys.executable]
        uv.check(uv.pip(["install", *options, "--target", folder, "-r", listed], folder), doing)
        answer = log.run([sys.executable, "-I", "-c", _ASK], env=uv.environment, cwd=folder)
    uv.check(answer, doing)
    address = answer.stdout.strip().rstrip("/")
    spellings = (address, settings.address("conda-forge"))  # the settings' lists may hold its address or its name
    listed_as = (each for among in (settings.denied, settings.allowed) for each in spellings if each in among)
    settings.check_allowed(next(listed_as, address))
    return address
