"""The bundle command."""

from typing import Annotated, Literal

import typer

from provisioner.cli import options as o
from provisioner.cli import render, views


def bundle(
    lock: Annotated[str, typer.Argument(metavar="LOCK", help="A lock, such as an env's gpuenv/lock.yml.")],
    output: Annotated[str, typer.Option("--output", "-o", metavar="FILE", help="The zip file to write.")],
    platform: Annotated[
        Literal["linux-64", "win-64"] | None, o.option("--platform", None, "Default: all of the lock's.")
    ] = None,
    tf: Annotated[str | None, o.option("--tf", "VERSION", "Only the lock's stacks with this TensorFlow.")] = None,
    torch: Annotated[str | None, o.option("--torch", "VERSION", "Only the lock's stacks with this PyTorch.")] = None,
    no_installer: Annotated[
        bool, o.option("--no-installer", None, "Leave out gpuenv itself, for PCs that have it.")
    ] = False,
    since: Annotated[
        str | None, o.option("--since", "FILE", "Leave out the files that PCs with this lock or bundle have.")
    ] = None,
    channel: o.Channels = None,
    conda_exe: o.CondaExe = None,
    verbose: o.Verbose = False,
    as_json: o.Json = False,
) -> None:
    """Pack a lock and its packages for PCs with no network.

    \b
    gpuenv bundle course.lock -o course.zip
    gpuenv bundle course.lock --platform win-64 -o course-windows.zip
    gpuenv bundle course.lock --since course.zip -o week-5.zip
    """
    from provisioner.envs.lock_id import lock_id
    from provisioner.operations import bundle as operation
    from provisioner.system.log import silent

    done = operation.bundle(
        lock,
        output,
        platform=platform,
        tensorflow=tf,
        torch=torch,
        installer=not no_installer,
        since=since,
        channels=tuple(channel or ()),
        conda_exe=conda_exe,
        progress=render.steps,
        detail=render.progress if verbose else silent,
    )
    stacks = [locked.stack for locked in done.lock.stacks]
    data = {
        "file": str(done.file),
        "name": done.lock.name,
        "size": done.size,
        "changed": done.changed,
        "installer": not no_installer,
        "left_out": done.left_out,
        "platforms": sorted({stack.platform for stack in stacks}),
        "stacks": [
            {"env": each.env, "lock": lock_id(each), **views.stack_json(each.stack)} for each in done.lock.stacks
        ],
        "findings": render.findings_json(done.findings),
    }
    rows = [(each.stack.platform, lock_id(each), views.holds(each)) for each in done.lock.stacks]
    state = "is written" if done.changed else "is up to date; nothing changed"
    lines = [*render.table([("System", "Lock", "Holds"), *rows]), *render.findings(done.findings), ""]
    lines.append(f"The bundle ({done.size // 10**6} MB) {state}.")
    if since is None:
        lines.append(f"To install it:  {views.command('create', '--bundle', output)}")
        lines += [] if no_installer else ["On a PC without gpuenv, unpack it and run install.bat or install.sh."]
    else:
        lines.append(render.sentence(f"It leaves out {done.left_out} files, so it is only for PCs that have {since}."))
        lines.append(f"To install it:  {views.command('create', '--bundle', output, '--update')}")
    render.result(as_json, data, lines)
