"""The plan command."""

from provisioner.cli import options as o
from provisioner.cli import render, views


def plan(
    project: o.Project = None,
    spec: o.SpecFile = None,
    *,
    request: o.MachineRequest,
    target: o.Target,
    as_json: o.Json = False,
) -> None:
    """Show what create would build, why, and its environment.yml. Needs no network.

    \b
    gpuenv plan .
    gpuenv plan --tf 2.3
    gpuenv plan --gpu "RTX 3080" --driver 536.23 --platform win-64
    """
    from provisioner.operations import plan as operation

    spec = o.project_or_spec(project, spec, request)
    machine, name = target.machine(), None
    if spec is None:
        chosen = operation.plan(request, machine)
    else:
        from provisioner.operations.spec import plan_from_spec, read_spec

        loaded = read_spec(spec, request.force)
        (chosen, request), name = plan_from_spec(loaded, request, machine), loaded.spec.name
    environment = operation.environment_text(chosen, request, name)
    lines = [
        *views.plan_lines(chosen),
        f"Size    up to {chosen.download_mb} MB to download, about {chosen.disk_mb} MB on disk",
    ]
    lines += views.change_lines(chosen.changes)
    lines += ["", "Why:", *(f"- {reason}" for reason in chosen.reasons), "", "environment.yml:", environment.rstrip()]
    render.result(
        as_json, {**views.plan_json(chosen), "environment": environment}, [*lines, *render.findings(chosen.findings)]
    )
