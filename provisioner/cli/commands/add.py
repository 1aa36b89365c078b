"""The add command."""

from typing import Annotated

import typer

from provisioner.cli import changes
from provisioner.cli import options as o


def add(
    name: o.EnvName,
    packages: Annotated[list[str], typer.Argument(metavar="PACKAGE...", help="A package, a path or a git+ address.")],
    conda: Annotated[bool, o.option("--conda", None, "Take the packages from conda, and not from pip.")] = False,
    channel: o.Channels = None,
    verify: changes.QuickVerify = "libraries",
    conda_exe: o.CondaExe = None,
    verbose: o.Verbose = False,
    as_json: o.Json = False,
) -> None:
    """Add packages to an env, and keep it working on the GPU.

    \b
    gpuenv add course pandas "scikit-learn<2"
    gpuenv add course --conda graphviz
    """
    from provisioner.operations import change, envs

    env, options = envs.find(name, ready=False), changes.build_options(verify, conda_exe, verbose)
    from_pip, from_conda = ([], packages) if conda else (packages, [])
    changes.report(change.add(env, from_pip, from_conda, channel or (), options), as_json)
