"""The drop command."""

from typing import Annotated

import typer

from provisioner.cli import changes
from provisioner.cli import options as o


def drop(
    name: o.EnvName,
    packages: Annotated[list[str], typer.Argument(metavar="PACKAGE...", help="A pip or conda package's name.")],
    verify: changes.QuickVerify = "libraries",
    conda_exe: o.CondaExe = None,
    verbose: o.Verbose = False,
    as_json: o.Json = False,
) -> None:
    """Take packages out of an env, with what only they need.

    \b
    gpuenv drop course pandas
    """
    from provisioner.operations import change, envs

    env, options = envs.find(name, ready=False), changes.build_options(verify, conda_exe, verbose)
    changes.report(change.drop(env, packages, options), as_json)
