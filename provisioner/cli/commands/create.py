"""The create command."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from provisioner.cli import options as o
from provisioner.cli import render, views
from provisioner.decide.request import Request
from provisioner.errors import Exit, bad_input
from provisioner.model import Finding, Plan

if TYPE_CHECKING:
    from provisioner.operations.create import Created, DryRun


def create(
    project: o.Project = None,
    spec: o.SpecFile = None,
    *,
    request: o.MachineRequest,
    target: o.Target,
    lock: Annotated[str | None, o.option("--lock", "FILE", "Install this machine's packages from a lock.")] = None,
    bundle: Annotated[str | None, o.option("--bundle", "FILE", "Install from a bundle, with no network.")] = None,
    name: Annotated[str | None, o.option("--name", "NAME", "The env's name. Default: one like tf-2.3.")] = None,
    prefix: Annotated[str | None, o.option("--prefix", "DIR", "The env's folder, in place of a name.")] = None,
    replace: Annotated[bool, o.option("--replace", None, "Rebuild an env that gpuenv made.")] = False,
    update: Annotated[bool, o.option("--update", None, "Rebuild only if the env there differs.")] = False,
    dry_run: Annotated[bool, o.option("--dry-run", None, "Choose the packages and show them. Build nothing.")] = False,
    fresh: o.Fresh = False,
    shared: Annotated[bool, o.option("--shared", None, "Let every account read the installed files.")] = False,
    verify: Annotated[
        Literal["none", "libraries", "kernels"], o.option("--verify", None, "How far to check. Default: kernels.")
    ] = "kernels",
    conda_exe: o.CondaExe = None,
    verbose: o.Verbose = False,
    as_json: o.Json = False,
) -> None:
    """Build an env whose TensorFlow uses the GPU, and check it.

    \b
    gpuenv create .
    gpuenv create --tf 2.3
    gpuenv create --tf 2.10 --name course --pip pandas
    """
    from provisioner.operations import create as operation
    from provisioner.project.discovery import unread_project
    from provisioner.system.log import silent

    spec = o.project_or_spec(project, spec, request)
    files = ((project or "--spec", spec), ("--lock", lock), ("--bundle", bundle))
    given = [flag for flag, file in files if file is not None]
    unread = () if given or request != Request() else unread_project(Path())
    if unread:
        render.progress("\n".join([*render.findings(unread), ""]))
    if len(given) > 1:
        raise bad_input("conflicting-options", f"{given[0]} can't go with {given[1]}.", "Give one of them.")
    machine, request = target.other_machine(), target.noted_in(request)
    options = operation.Options(
        name=name,
        prefix=prefix,
        replace=replace,
        update=update,
        fresh=fresh,
        shared=shared,
        verify=verify,
        conda_exe=conda_exe,
        on_plan=_announce,
        progress=render.progress,
        detail=render.progress if verbose else silent,
    )
    if lock is not None or bundle is not None:
        _check_nothing_else_chooses(request, given[0])
    if dry_run:
        _report_dry_run(
            operation.dry_run(request, machine, options, spec=spec, lock=lock, bundle=bundle), as_json, unread
        )
        return
    if lock is not None:
        created = operation.create_from_lock(lock, request, machine, options)
    elif bundle is not None:
        from provisioner.operations.offline import create_from_bundle

        created = create_from_bundle(bundle, request, machine, options)
    elif spec is not None:
        from provisioner.operations.spec import create_from_spec

        created = create_from_spec(spec, request, machine, options)
    else:
        created = operation.create(request, machine, options)
    _report(created, as_json, unread)


def _check_nothing_else_chooses(request: Request, option: str) -> None:
    allowed = Request(channels=request.channels, cpu=request.cpu, force=request.force, require_gpu=request.require_gpu)
    if request != allowed:
        raise bad_input(
            "conflicting-options",
            f"{option} fixes the packages, so options such as --tf and --pip can't go with it.",
            "Leave them out, or put them in the spec and lock again.",
        )


def _announce(plan: Plan) -> None:
    render.progress(
        "\n".join([*views.plan_lines(plan), *views.change_lines(plan.changes), *render.findings(plan.findings), ""])
    )


def _report_dry_run(found: "DryRun", as_json: bool, unread: tuple[Finding, ...]) -> None:
    plan = found.plan
    data = {
        **views.plan_json(plan),
        "name": found.prefix.name,
        "prefix": str(found.prefix),
        "dry_run": True,
        "changed": False,
        "packages": views.packages_json(found.locked),
        "findings": render.findings_json((*plan.findings, *unread)),
    }
    lines = [*views.plan_lines(plan), "", *views.package_lines(found.locked), *views.change_lines(plan.changes, None)]
    lines += [
        *render.findings(plan.findings),
        "",
        f"Nothing was built. Without --dry-run, this becomes the env {found.prefix.name}.",
    ]
    render.result(as_json, data, lines)


def _report(created: "Created", as_json: bool, unread: tuple[Finding, ...] = ()) -> None:
    from provisioner.activation.env_files import host_launcher

    env, verification = created.env, created.verification
    found = (*(verification.findings if verification else ()), *created.plan.findings, *created.findings, *unread)
    data = {
        **views.plan_json(created.plan),
        "name": env.name,
        "prefix": env.prefix,
        "launcher": str(created.launcher),
        "host_launcher": str(host_launcher(env)),
        "environment_file": str(created.environment_file),
        "log": created.log and str(created.log),
        "changed": created.changed,
        "ok": created.ok,
        "gpu_verified": created.gpu_verified,
        "verification": verification and views.verification_json(verification),
        "findings": render.findings_json(found),
    }
    if verification:
        lines = ["", *views.verification_lines(verification)]
    else:
        warnings = [finding for finding in created.plan.findings if finding.severity == "warning"]
        lines = [*render.findings(warnings), "", f"Not verified. To check it:  {views.command('verify', env.name)}"]
    lines += [*render.findings(created.findings), ""] if created.findings else []
    if not created.ok:
        state = "is as it was before" if created.put_back else "was kept"
    elif created.changed:
        unproved = env.stack.cuda and not created.gpu_verified
        state = "is built, but has not been checked on a GPU" if unproved else "is ready"
    else:
        state = "is there already; nothing changed"
    rows = [("Folder", env.prefix), ("Launcher", str(host_launcher(env)))]
    rows += [("Log", str(created.log))] if created.log else []
    program = "python" if env.stack.python else "PROGRAM"
    rows += [("Try", views.command("run", env.name, "--", program))] if created.ok else []
    lines += [f"The env {env.name} {state}.", *(f"  {row}" for row in render.table(rows))]
    render.result(as_json, data, lines, Exit.DONE if created.ok else Exit.FAULT)
