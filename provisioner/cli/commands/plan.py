"""The plan command."""

from functools import partial

from provisioner.cli import options as o
from provisioner.cli import render, views
from provisioner.cli.layout import Prose
from provisioner.cli.several_envs import Report, for_each, one_or_several
from provisioner.model import Machine, Request


def plan(
    project: o.Project = None,
    spec: o.SpecFile = None,
    env: o.OneEnv = None,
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
    spec = o.project_or_spec(project, spec, request)
    o.check_env_has_file(env, spec)
    report = partial(_report, spec, request, target.machine())
    render.result(as_json, *one_or_several(partial(report, env), lambda keys: for_each(keys, report), spec))


def _report(spec: str | None, request: Request, machine: Machine, env: str | None) -> Report:
    from provisioner.operations import plan as operation

    if spec is None:
        chosen, name = operation.plan(request, machine), None
    else:
        from provisioner.operations.spec import plan_from_spec, read_env

        loaded = read_env(spec, request, env)
        (chosen, request), name = plan_from_spec(loaded, request, machine), loaded.spec.name
    environment = operation.environment_text(chosen, request, name)
    lines = [
        *views.plan_lines(chosen),
        f"Size    up to {chosen.download_mb} MB to download, about {chosen.disk_mb} MB on disk",
    ]
    lines += views.change_lines(chosen.changes)
    lines += [
        "",
        "Why:",
        *(Prose(f"- {reason}") for reason in chosen.reasons),
        "",
        "environment.yml:",
        environment.rstrip(),
    ]
    return Report({**views.plan_json(chosen), "environment": environment}, [*lines, *render.findings(chosen.findings)])
