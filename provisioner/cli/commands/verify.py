"""The verify command."""

from dataclasses import asdict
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
    lock: Annotated[
        str | None, o.option("--lock", "FILE", "Also check that the env has this lock, or this bundle's.")
    ] = None,
    verbose: o.Verbose = False,
    as_json: o.Json = False,
) -> None:
    """Check that an env uses the GPU and its packages import.

    \b
    gpuenv verify tf-2.3
    gpuenv verify course --lock course.lock
    """
    from provisioner.envs.lock_id import held_by
    from provisioner.operations import envs
    from provisioner.operations import verify as operation

    env = envs.find(name)
    verification = operation.verify(env, level, progress=render.steps, allow_cpu=allow_cpu, lock=lock)
    if verbose:
        render.progress(verification.log)
    held = held_by(env)
    data = {"prefix": env.prefix, **views.verification_json(verification)}
    data |= {"stack": views.stack_json(env.stack), "lock": asdict(held) if held else None}
    lines = views.verification_lines(verification)
    if held and held.source:
        lines.insert(0, render.sentence(f"{env.name} has the lock {held.id}, from {held.source}"))
    render.result(as_json, data, lines, Exit.DONE if verification.ok else Exit.FAULT)
