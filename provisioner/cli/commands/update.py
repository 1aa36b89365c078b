"""The update command."""

from typing import Annotated

from provisioner.cli import changes
from provisioner.cli import options as o


def update(
    name: o.EnvName,
    tf: Annotated[str | None, o.option("--tf", "VERSION", "Move to this TensorFlow: 2.3, 2.3.1 or a range.")] = None,
    torch: Annotated[
        str | None, o.option("--torch", "VERSION", "Move to this PyTorch: latest, 2.7 or a range.")
    ] = None,
    python: Annotated[str | None, o.option("--python", "VERSION", "Move to this Python.")] = None,
    compat: o.Compat = False,
    build: o.Build = None,
    verify: Annotated[changes.Level, o.option("--verify", None, "How far to check. Default: kernels.")] = "kernels",
    conda_exe: o.CondaExe = None,
    verbose: o.Verbose = False,
    as_json: o.Json = False,
) -> None:
    """Read an env's project again, or move it to another release.

    \b
    gpuenv update course
    gpuenv update course --tf 2.15
    """
    from provisioner.operations import change, envs

    env, options = envs.find(name, ready=False), changes.build_options(verify, conda_exe, verbose)
    changes.report(change.update(env, tf, python, options, compat=compat, variant=build, torch=torch), as_json)
