"""The setup command."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from provisioner.cli import dialogue, render, views
from provisioner.cli import options as o
from provisioner.errors import GpuenvError, bad_input
from provisioner.machine import machine_file
from provisioner.model import Finding, describe
from provisioner.system.redact import without_credentials

if TYPE_CHECKING:
    from provisioner.operations.setup import FoundHost, Part, PartResult, SetUp, SetupPlan

_STATES = {
    "ready": ("ready: TensorFlow computes on the GPU", "green"),
    "gpu-seen": ("set up: the GPU is seen, but nothing was run on it", "green"),
    "unchecked": ("set up, but not checked", "yellow"),
    "cpu": ("set up for the CPU only: no GPU is used", "yellow"),
    "refused": ("NOT SET UP", "red"),
    "failed": ("FAILED", "red"),
}


def setup(
    hosts: Annotated[
        list[str] | None, typer.Argument(metavar="HOST", help="knime, jupyter or r. Default: those that are found.")
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Take the usual answer to every question.")] = False,
    workspace: Annotated[
        list[Path] | None, o.option("--workspace", "DIR", "A KNIME workspace. Repeatable. Default: the last used.")
    ] = None,
    allow_cpu: Annotated[bool, o.option("--allow-cpu", None, "Use the CPU where the GPU can't be used.")] = False,
    verify: Annotated[
        Literal["none", "libraries", "kernels"], o.option("--verify", None, "How far to check. Default: kernels.")
    ] = "kernels",
    channel: o.Channels = None,
    conda_exe: o.CondaExe = None,
    verbose: o.Verbose = False,
    as_json: o.Json = False,
) -> None:
    """Get KNIME, Jupyter or R onto the GPU, step by step.

    \b
    gpuenv setup
    gpuenv setup knime --yes
    """
    from provisioner.decide.choose import check_platform
    from provisioner.hosts.discovery import KNIME, guided_name
    from provisioner.operations import setup as operation
    from provisioner.operations.create import Options
    from provisioner.operations.detect import detect
    from provisioner.system.log import silent

    names = [guided_name(word) for text in hosts or () for word in text.split(",")] or ([KNIME] if workspace else [])
    asking = not yes and render.can_ask()
    machine, found = detect(), operation.find_hosts()
    if asking or not render.steps.quiet:
        render.aside(views.machine_lines(machine))
    check_platform(machine)
    names = names or _hosts(found, yes, asking)
    places = tuple(workspace or ())
    if KNIME in names and not places:
        places = _workspaces(next(host for host in found if host.name == KNIME), yes, asking)
    plan = partial(operation.plan_setup, names, places, channels=channel or (), machine=machine)
    chosen = _asking_about_cpu(plan) if asking and not allow_cpu else plan(allow_cpu=allow_cpu)
    render.aside(_plan_lines(chosen))
    if not yes and any(part.has_work for part in chosen.parts):
        if not asking:
            raise dialogue.not_confirmed("Nothing was changed, because there is no terminal to ask on.")
        if not dialogue.agrees("Go on?", default=True):
            raise bad_input("not-confirmed", "Nothing was changed.", "")
    detail = render.progress if verbose else silent
    options = Options(verify=verify, conda_exe=conda_exe, progress=render.steps, detail=detail)
    done = operation.setup(chosen, options, dialogue.wait_for_knime if asking else lambda error: False)
    again = ["setup", *dict.fromkeys(names), *(word for place in places for word in ("--workspace", str(place)))]
    again += [word for each in channel or () for word in ("--channel", without_credentials(each))]
    on_cpu = [] if allow_cpu else ["", f"To use the CPU instead:  {views.command(*again, '--allow-cpu')}"]
    render.result(as_json, _json(done), _result_lines(done, on_cpu), done.status)


def _hosts(found: tuple["FoundHost", ...], yes: bool, asking: bool) -> list[str]:
    rows = [(f"  {n}", host.title, str(host.folder or "not found")) for n, host in enumerate(found, 1)]
    render.aside(["", "Programs:", *render.table(rows)])
    if asking:
        return dialogue.which_hosts(found)
    if not (names := [host.name for host in found if host.folder]):
        hint = "If you have one of them, name it:  gpuenv setup knime --yes\nFor an env of your own:  gpuenv create"
        raise bad_input("no-host", "Neither KNIME nor Jupyter nor R was found on this PC.", hint)
    if not yes:
        raise dialogue.not_confirmed("There is no terminal on which to ask which of them to set up.")
    return names


def _workspaces(knime: "FoundHost", yes: bool, asking: bool) -> tuple[Path, ...]:
    """The workspaces that the user chooses. With none, the plan takes the usual one."""
    if asking:
        return dialogue.which_workspaces(knime.workspaces)
    if knime.workspaces[1:] and not yes:
        listed = "\n".join(views.some_paths(knime.workspaces))
        message = f"KNIME has several workspaces, and there is no terminal on which to ask for one.\n{listed}"
        raise bad_input("not-confirmed", message, "Name it with --workspace, or add --yes for the first.")
    return ()


def _asking_about_cpu(plan: Callable[..., "SetupPlan"]) -> "SetupPlan":
    """Make the plan. Where only the CPU is left, ask whether to use it."""
    chosen = plan()
    if all(part.stack for part in chosen.parts):
        return chosen
    on_cpu = plan(allow_cpu=True)
    gained = [new for old, new in zip(chosen.parts, on_cpu.parts, strict=True) if new.stack and not old.stack]
    if not gained:
        return chosen
    render.aside(_problem_lines([(part, part.refusal) for part in gained]))
    titles = _together([part.title for part in gained])
    return on_cpu if dialogue.agrees(f"\nSet up {titles} for the CPU, which is much slower?", default=False) else chosen


def _together(titles: list[str]) -> str:
    return f"{', '.join(titles[:-1])}, and {titles[-1]}" if titles[2:] else " and ".join(titles)


def _plan_lines(chosen: "SetupPlan") -> list[str]:
    def what(part: "Part") -> str:
        if not part.stack:
            return "nothing, because the GPU can't be used"
        return f"{'the env' if part.env else 'a new env,'} {part.name}: {describe(part.stack)}"

    rows = [(part.title, what(part)) for part in chosen.parts]
    rows += [("Workspace", str(place)) for place in chosen.workspaces]
    size = f"about {views.size(chosen.download_mb * 10**6)}, which takes {views.size(chosen.disk_mb * 10**6)} on disk"
    rows.append(("Download", size if chosen.download_mb else "nothing"))
    return ["", *render.table(rows), *render.findings(_planned_findings(chosen)), ""]


def _planned_findings(chosen: "SetupPlan") -> list[Finding]:
    return list(dict.fromkeys((*chosen.findings, *(finding for part in chosen.parts for finding in part.findings))))


def _later_findings(done: "SetUp") -> list[Finding]:
    """What came up as the envs were built, checked and registered. A check's first fault is the part's error."""
    checks = (each.verification for each in done.results if each.verification)
    found = [finding for check in checks for finding in check.findings if finding.severity != "error"]
    found += [finding for each in done.results for finding in each.findings]
    return [finding for finding in dict.fromkeys(found) if finding not in _planned_findings(done.plan)]


def _problem_lines(problems: list[tuple["Part", GpuenvError | None]]) -> list[str]:
    """Give each distinct problem once, under the titles of all that it stops."""
    titles: dict[tuple[str, ...], list[str]] = {}
    for part, error in problems:
        if error:
            problem = render.error_json(error)
            evidence = (f"  | {line}" for finding in error.findings[:1] for line in finding.evidence[-4:])
            lines = (*problem["message"].splitlines(), *evidence, *problem["hint"].splitlines())
            titles.setdefault(lines, []).append(part.title)
    return [
        line
        for lines, stopped in titles.items()
        for line in (
            "",
            render.colored(f"{_together(stopped)}:", "red"),
            *(render.sentence(each, "  ") for each in lines),
        )
    ]


def _result_lines(done: "SetUp", on_cpu: list[str]) -> list[str]:
    lines = render.findings(_later_findings(done))
    lines += _problem_lines([(each.part, each.error or each.part.refusal) for each in done.results])
    lines += on_cpu if any(each.state == "refused" for each in done.results) else []
    lines += ["", *render.table([(each.part.title, render.colored(*_STATES[each.state])) for each in done.results])]
    if any(each.state == "failed" and not each.registered for each in done.results):
        lines.append("What failed keeps its earlier settings. Once the cause is cured, run the setup again.")
    lines += ["Nothing was changed."] if not done.changed and all(each.env for each in done.results) else []
    backups = [path for each in done.results if _replaces_a_python(each.part) for path in each.backups]
    lines += [f"The earlier settings are saved in {backups[0].parent}"] if backups else []
    return (
        [*lines, "", "What to do now:", *(render.sentence(step, "  ") for step in done.steps)] if done.steps else lines
    )


def _replaces_a_python(part: "Part") -> bool:
    return any(finding.code == "python-replaced" for finding in part.findings)


def _json(done: "SetUp") -> dict[str, Any]:
    return {
        "ok": done.ok,
        "changed": done.changed,
        "machine": machine_file.to_json(done.plan.machine),
        "workspaces": [str(place) for place in done.plan.workspaces],
        "download_mb": done.plan.download_mb,
        "disk_mb": done.plan.disk_mb,
        "envs": [_part_json(each) for each in done.results],
        "steps": list(done.steps),
        "findings": render.findings_json((*_planned_findings(done.plan), *_later_findings(done))),
    }


def _part_json(result: "PartResult") -> dict[str, Any]:
    from provisioner.activation.env_files import host_launcher

    part, env = result.part, result.env
    return {
        "host": part.host,
        "profile": part.profile,
        "state": result.state,
        "name": env and env.name,
        "prefix": env and env.prefix,
        "host_launcher": env and str(host_launcher(env)),
        "stack": env and views.stack_json(env.stack),
        "registered": result.registered,
        "changed": result.changed,
        "backups": [str(path) for path in result.backups],
        "verification": result.verification and views.verification_json(result.verification),
        "error": result.error and render.error_json(result.error),
    }
