"""The lock command."""

from dataclasses import replace
from typing import Annotated

import typer

from provisioner.cli import options as o
from provisioner.cli import render, views
from provisioner.cli.options import output_file


def lock(
    spec: Annotated[str, typer.Argument(metavar="SPEC", help="A spec, or a project's folder or file.")],
    output: Annotated[str, output_file("The lock to write or bring up to date.")],
    upgrade: Annotated[bool, o.option("--upgrade", None, "Choose every package anew.")] = False,
    *,
    request: o.RoomRequest,
    target: o.Target,
    conda_exe: o.CondaExe = None,
    verbose: o.Verbose = False,
    as_json: o.Json = False,
) -> None:
    """Record every package that a spec needs, with its hash. One lock serves all of the spec's machines.

    \b
    gpuenv lock . -o project.lock
    gpuenv lock course.yml -o course.lock
    gpuenv lock environment.yml --platform win-64 --gpu "RTX 2060" -o pc.lock
    """
    from provisioner.envs.lock_id import lock_id
    from provisioner.operations import lock as operation
    from provisioner.system.log import silent

    machine = target.other_machine()
    request = target.noted_in(request)
    if target.platform:
        others = (*request.origin.others, ("--platform", target.platform))
        request = replace(request, origin=replace(request.origin, others=others))
    done = operation.lock(
        spec,
        output,
        request=request,
        upgrade=upgrade,
        machine=machine,
        conda_exe=conda_exe,
        progress=render.steps,
        detail=render.progress if verbose else silent,
    )
    stacks = list(enumerate(done.lock.stacks, 1))
    changes = tuple(dict.fromkeys(change for _, each in stacks for change in each.changes))
    data = {
        "file": str(done.file),
        "name": done.lock.name,
        "changed": done.changed,
        "stacks": [
            {
                "stack": n,
                "env": each.env,
                "lock": lock_id(each),
                **views.stack_json(each.stack),
                "packages": len(each.conda) + len(each.pip),
                "changes": views.changes_json(each.changes),
            }
            for n, each in stacks
        ],
        "changes": views.changes_json(changes),
        "findings": render.findings_json(done.findings),
    }
    rows = [(str(n), e.stack.platform, lock_id(e), str(len(e.conda) + len(e.pip)), views.holds(e)) for n, e in stacks]
    lines = [
        *render.table([("Stack", "System", "Lock", "Packages", "Holds"), *rows]),
        *views.change_lines(changes),
        *render.findings(done.findings),
        "",
    ]
    state = "is written" if done.changed else "is up to date; nothing changed"
    lines.append(render.sentence(f"The lock {state}. To install it:  {views.command('create', '--lock', output)}"))
    render.result(as_json, data, lines)
