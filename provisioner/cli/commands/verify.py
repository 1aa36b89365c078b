"""The verify command."""

from typing import Annotated, Literal

from provisioner.cli import options as o
from provisioner.cli import render, views
from provisioner.errors import Exit


def verify(
    name: o.EnvName,
    level: Annotated[
        Literal["libraries", "kernels"], o.option("--level", None, "kernels, the default, also computes on the GPU.")
    ] = "kernels",
    allow_cpu: Annotated[bool, o.option("--allow-cpu", None, "Pass a GPU env on a machine with no card.")] = False,
    verbose: o.Verbose = False,
    as_json: o.Json = False,
) -> None:
    """Check that an env uses the GPU and its packages import.

    \b
    gpuenv verify tf-2.3
    """
    from provisioner.operations import envs
    from provisioner.operations import verify as operation

    env = envs.find(name)
    verification = operation.verify(env, level, progress=render.steps, allow_cpu=allow_cpu)
    if verbose:
        render.progress(verification.log)
    data = {"prefix": env.prefix, **views.verification_json(verification)}
    render.result(as_json, data, views.verification_lines(verification), Exit.DONE if verification.ok else Exit.FAULT)
