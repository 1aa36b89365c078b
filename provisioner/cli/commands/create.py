"""The create command."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from provisioner.cli import next_steps, render, views
from provisioner.cli import options as o
from provisioner.cli.layout import Prose
from provisioner.cli.several_envs import Report, for_each, one_or_several
from provisioner.decide.request import Request
from provisioner.decide.several_envs import full_name
from provisioner.errors import Exit, bad_input
from provisioner.model import Env, Finding, Plan, describe
from provisioner.quoting import shell_join
from provisioner.system.files import absolute

if TYPE_CHECKING:
    from provisioner.operations.create import Created, DryRun, Options


def create(
    project: o.Project = None,
    spec: o.SpecFile = None,
    *,
    request: o.MachineRequest,
    target: o.Target,
    lock: Annotated[str | None, o.option("--lock", "FILE", "Install what a lock names.", o.FILES)] = None,
    bundle: Annotated[str | None, o.option("--bundle", "FILE", "Install a bundle, with no network.", o.FILES)] = None,
    env: o.OneEnv = None,
    name: Annotated[str | None, o.option("--name", "NAME", "Default: a name like tf-2.3.", o.PLACE)] = None,
    prefix: Annotated[str | None, o.option("--prefix", "DIR", "A folder, in place of a name.", o.PLACE)] = None,
    replace: Annotated[bool, o.option("--replace", None, "Rebuild an env that gpuenv made.", o.REBUILD)] = False,
    update: Annotated[bool, o.option("--update", None, "Rebuild only if the env there differs.", o.REBUILD)] = False,
    dry_run: Annotated[bool, o.option("--dry-run", None, "Choose the packages and show them. Build nothing.")] = False,
    fresh: o.Fresh = False,
    shared: Annotated[bool, o.option("--shared", None, "Let every account read the installed files.", o.PLACE)] = False,
    verify: Annotated[
        Literal["none", "libraries", "kernels"], o.option("--verify", None, "How far to check. Default: kernels.")
    ] = "kernels",
    conda_exe: o.CondaExe = None,
    verbose: o.Verbose = False,
    as_json: o.Json = False,
) -> None:
    """Build an env that computes on the GPU, and check it.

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
        render.aside([*render.findings(unread), ""])
    if len(given) > 1:
        raise bad_input("conflicting-options", f"{given[0]} can't go with {given[1]}.", "Give one of them.")
    o.check_env_has_file(env, spec, lock, bundle)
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
        progress=render.steps,
        detail=render.progress if verbose else silent,
    )
    if lock is not None or bundle is not None:
        _check_nothing_else_chooses(request, given[0])
    made: list[Env] = []

    def one(key: str | None, options: "Options") -> Report:
        if dry_run:
            found = operation.dry_run(request, machine, options, spec=spec, lock=lock, bundle=bundle, env=key)
            return _report_dry_run(found, unread)
        if lock is not None:
            created = operation.create_from_lock(lock, request, machine, options, key)
        elif bundle is not None:
            from provisioner.operations.offline import create_from_bundle

            created = create_from_bundle(bundle, request, machine, options, key)
        elif spec is not None:
            from provisioner.operations.spec import create_from_spec

            created = create_from_spec(spec, request, machine, options, key)
        else:
            created = operation.create(request, machine, options)
        made.extend([created.env] if created.ok else [])
        return _report(created, unread)

    def each(keys: Sequence[str]) -> Report:
        place = name or (absolute(prefix).name if prefix else "")
        if named := [key for key in keys if f"-{place}".endswith(f"-{key}")]:  # as in a command that gpuenv suggests
            return one(max(named, key=len), options)
        return for_each(keys, lambda key: one(key, _with_key(options, key)))

    data, lines, status = one_or_several(lambda: one(env, options), each, spec or lock)
    if not dry_run:
        steps = next_steps.to_register(made)
        data["next"] = [list(step.argv) for step in steps]
        lines += ["", *(Prose(step) for step in steps)] if steps else []
        if made and (command := next_steps.command_off_path()):
            example = shell_join(made[0].stack.platform, str(command), "list")
            lines += ["", Prose(f"This gpuenv isn't on PATH, so type its whole path, as in:  {example}")]
    render.result(as_json, data, lines, status)


def _with_key(options: "Options", key: str) -> "Options":
    """Give each of several envs a place of its own, by adding its key to --name or --prefix."""
    name, prefix = options.name, options.prefix
    return dataclasses.replace(
        options, name=name and full_name(name, key), prefix=prefix and full_name(str(absolute(prefix)), key)
    )


def _check_nothing_else_chooses(request: Request, option: str) -> None:
    allowed = Request(channels=request.channels, cpu=request.cpu, force=request.force, require_gpu=request.require_gpu)
    if request != allowed:
        raise bad_input(
            "conflicting-options",
            f"{option} fixes the packages, so options such as --tf and --pip can't go with it.",
            "Leave them out, or put them in the spec and lock again.",
        )


def _announce(plan: Plan) -> None:
    if not render.steps.quiet:
        render.aside([*views.plan_lines(plan), *views.change_lines(plan.changes), *render.findings(plan.findings), ""])
    elif lines := [*views.change_lines(plan.changes), *render.findings(_warnings(plan))]:
        render.aside(lines[1:])


def _warnings(plan: Plan) -> list[Finding]:
    return [finding for finding in plan.findings if finding.severity != "info"]


def _report_dry_run(found: "DryRun", unread: tuple[Finding, ...]) -> Report:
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
    return Report(data, lines)


def _report(created: "Created", unread: tuple[Finding, ...]) -> Report:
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
        lines = views.brief_verification_lines(verification)
    else:
        unchecked = Prose(f"Not verified. To check it:  {views.command('verify', env.name)}")
        lines = [*render.findings(() if render.steps.quiet else _warnings(created.plan)), "", unchecked]
    lines += [*render.findings(created.findings), ""] if created.findings else []
    if not created.ok:
        state = "is as it was before" if created.put_back else "was kept"
    elif created.changed:
        unproved = env.stack.cuda and not created.gpu_verified
        state = "is built, but has not been checked on a GPU" if unproved else "is ready"
    else:
        state = "is there already; nothing changed"
    rows = [("Holds", describe(env.stack))] if created.ok else []
    rows += [("Folder", env.prefix), ("Launcher", str(host_launcher(env)))]
    rows += [("Log", str(created.log))] if created.log and (render.steps.verbose or not created.ok) else []
    program = "python" if env.stack.python else "PROGRAM"
    rows += [("Try", views.command("run", env.name, "--", program))] if created.ok else []
    lines += [Prose(f"The env {env.name} {state}."), *render.table(rows, indent=2)]
    return Report(data, lines, Exit.DONE if created.ok else Exit.FAULT)
