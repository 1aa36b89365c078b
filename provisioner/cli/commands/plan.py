"""The plan command."""

from provisioner.cli import options as o
from provisioner.cli import render, views
from provisioner.decide.request import Request


def plan(
    spec: o.SpecFile = None,
    tf: o.Tf = None,
    profile: o.Profiles = None,
    python: o.Python = None,
    cuda: o.Cuda = None,
    cudnn: o.Cudnn = None,
    conda: o.CondaPackages = None,
    pip: o.PipPackages = None,
    channel: o.Channels = None,
    cpu: o.Cpu = False,
    no_tf: o.NoTf = False,
    force: o.Force = False,
    require_gpu: o.RequireGpu = False,
    gpu: o.Gpus = None,
    driver: o.Driver = None,
    platform: o.Platform = None,
    machine_file: o.MachineFile = None,
    as_json: o.Json = False,
) -> None:
    """Show what create would build, why, and its environment.yml. Needs no network.

    \b
    gpuenv plan --tf 2.3
    gpuenv plan --gpu "RTX 3080" --driver 536.23 --platform win-64
    """
    from provisioner.operations import plan as operation
    from provisioner.operations.detect import target

    request = Request(
        tensorflow=tf,
        python=python,
        cuda=cuda,
        cudnn=cudnn,
        conda=tuple(conda or ()),
        pip=tuple(pip or ()),
        channels=tuple(channel or ()),
        cpu=cpu,
        force=force,
        require_gpu=require_gpu,
        profiles=tuple(profile or ()),
        no_tf=no_tf,
    )
    machine, name = target(gpu or (), driver, platform, machine_file), None
    if spec is None:
        chosen = operation.plan(request, machine)
    else:
        from provisioner.operations.spec import plan_from_spec, read_spec

        lab = read_spec(spec, force)
        (chosen, request), name = plan_from_spec(lab, request, machine), lab.spec.name
    environment = operation.environment_text(chosen, request, name)
    lines = [
        *views.plan_lines(chosen),
        f"Size    up to {chosen.download_mb} MB to download, about {chosen.disk_mb} MB on disk",
    ]
    lines += ["", "Why:", *(f"- {reason}" for reason in chosen.reasons), "", "environment.yml:", environment.rstrip()]
    render.result(
        as_json, {**views.plan_json(chosen), "environment": environment}, [*lines, *render.findings(chosen.findings)]
    )
