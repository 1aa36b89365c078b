"""Finds conda and uv, and gives them the user's settings."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from provisioner.model import Variables
from provisioner.system import cache_use
from provisioner.system.log import Log

if TYPE_CHECKING:
    from provisioner.packages.conda.tool import Conda
    from provisioner.packages.pypi.uv import Pip


def package_tools(
    log: Log, conda_exe: str | None, channels: tuple[str, ...], prefix: Path | None = None, pip_settings: Variables = ()
) -> tuple[Conda, Pip]:
    from provisioner.packages.conda import locate
    from provisioner.packages.conda.build_python import build_python
    from provisioner.packages.conda.tool import Conda
    from provisioner.packages.pypi.uv import Pip

    cache_use.hold(log)
    conda = Conda(locate.find(log, conda_exe, prefix, channels), log, channels)
    return conda, Pip(log, conda.settings.network, pip_settings, partial(build_python, conda))
