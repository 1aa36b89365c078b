"""Find KNIME, Jupyter and R, and give each the envs that it needs: built, checked and registered."""

from __future__ import annotations

import itertools
import os
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from provisioner.activation import env_files
from provisioner.building.ensure import Options
from provisioner.catalog.load import load_catalog
from provisioner.decide.choose import check_platform, total_size
from provisioner.decide.compatibility import judge_stack
from provisioner.decide.request import channel_name
from provisioner.diagnosis.verify.results import Verification
from provisioner.envs import permissions, prefixes
from provisioner.errors import Exit, GpuenvError, bad_input, file_error
from provisioner.hosts import Options as HostOptions
from provisioner.hosts import discovery
from provisioner.hosts.discovery import GUIDED, KNIME, FoundHost
from provisioner.hosts.knime import workspaces
from provisioner.hosts.registrations import Outcome, hosts_of
from provisioner.model import HOME_FOLDER, Env, Finding, Machine, Plan, Request, Stack, advice, faults
from provisioner.operations.create import create
from provisioner.operations.detect import detect
from provisioner.operations.envs import list_envs
from provisioner.operations.plan import plan
from provisioner.operations.register import register
from provisioner.operations.verify import verify
from provisioner.system.folders import envs_folder

__all__ = ["FoundHost", "Part", "PartResult", "SetUp", "SetupPlan", "find_hosts", "plan_setup", "setup"]

State = Literal["ready", "gpu-seen", "unchecked", "cpu", "refused", "failed"]
WhenOpen = Callable[[GpuenvError], bool]  # is told that KNIME has a workspace open, and says whether to look again
_SAID_OTHERWISE = ("knime-other-nodes", "env-replaced")  # by the plan's own findings and the states


@dataclass(frozen=True)
class Part:
    """One env that a host needs. Either it is there, or it has a plan, or it is refused."""

    host: str
    profile: str
    title: str  # "KNIME's Keras nodes"
    name: str
    env: Env | None = None
    plan: Plan | None = None
    refusal: GpuenvError | None = None  # why the GPU can't be used; beside an env or a plan, those are for the CPU
    in_use: bool = False  # the host is set to `env` already
    findings: tuple[Finding, ...] = ()

    @property
    def stack(self) -> Stack | None:
        return self.env.stack if self.env else self.plan.stack if self.plan else None

    @property
    def has_work(self) -> bool:
        return self.stack is not None and not self.in_use


@dataclass(frozen=True)
class SetupPlan:
    machine: Machine
    parts: tuple[Part, ...]
    workspaces: tuple[Path, ...]
    download_mb: int
    disk_mb: int
    findings: tuple[Finding, ...]
    channels: tuple[str, ...] = ()


@dataclass(frozen=True)
class PartResult:
    part: Part
    env: Env | None = None
    verification: Verification | None = None
    registered: bool = False
    changed: bool = False
    error: GpuenvError | None = None
    findings: tuple[Finding, ...] = ()
    backups: tuple[Path, ...] = ()
    steps: tuple[str, ...] = ()

    @property
    def state(self) -> State:
        """It is `ready` only if the host is set to the env, and that has computed on the GPU."""
        if not (self.env and self.registered) or self.error:
            return "failed" if self.part.stack else "refused"
        if not self.env.stack.cuda or (self.verification and self.verification.device == "cpu"):
            return "cpu"
        return "unchecked" if not self.verification else "ready" if self.verification.level == "kernels" else "gpu-seen"


@dataclass(frozen=True)
class SetUp:
    """The result of `setup`. `steps` say what the user does next."""

    plan: SetupPlan
    results: tuple[PartResult, ...]
    steps: tuple[str, ...]

    @property
    def status(self) -> Exit:
        return next((each.error.status for each in self.results if each.error), Exit.DONE)

    @property
    def ok(self) -> bool:
        return self.status == Exit.DONE

    @property
    def changed(self) -> bool:
        return any(each.changed for each in self.results)


def find_hosts() -> tuple[FoundHost, ...]:
    """Look for KNIME and its workspaces, Jupyter and R. One that isn't found has no `folder`."""
    return tuple(map(discovery.find_host, GUIDED))


def plan_setup(
    hosts: Sequence[str],
    knime_workspaces: Sequence[str | Path] = (),
    *,
    allow_cpu: bool = False,
    channels: Sequence[str] = (),
    machine: Machine | None = None,
) -> SetupPlan:
    """Work out what `setup` would do for these hosts. It changes nothing, and needs no network.

    Without `knime_workspaces`, it takes the one that KNIME will open next. An env that can't use the GPU is refused,
    or with `allow_cpu` is planned for the CPU. `machine` is this one, if it has been detected already. `channels` are
    as in a `Request`.
    """
    found = [discovery.find_host(name) for name in dict.fromkeys(map(discovery.guided_name, hosts))]
    knime = next((host for host in found if host.name == KNIME), None)
    if knime_workspaces and not knime:
        raise bad_input("conflicting-options", "--workspace is for KNIME.", "Set up knime too, or leave it out.")
    places = workspaces.chosen(knime_workspaces, knime.workspaces) if knime else ()
    for channel in channels:
        channel_name(channel)
    machine = machine or detect()
    check_platform(machine)
    envs = list_envs()
    parts = tuple(
        _part(host.name, profile, places, envs, machine, allow_cpu)
        for host in found
        for profile in GUIDED[host.name].envs
    )
    findings = [
        Finding("host-not-found", "warning", f"{host.title} wasn't found on this PC. gpuenv doesn't install it.")
        for host in found
        if host.folder is None and not (host is knime and knime_workspaces)
    ]
    findings += workspaces.findings(places, () if knime_workspaces or not knime else knime.workspaces)
    size = total_size([part.plan for part in parts if part.plan], load_catalog())
    return SetupPlan(machine, parts, places, *size, tuple(findings), tuple(channels))


def setup(chosen: SetupPlan, options: Options | None = None, when_open: WhenOpen = lambda error: False) -> SetUp:
    """Build, check and register each env of the plan. One that fails isn't registered, and the others go on.

    Of the options, only `verify`, `conda_exe`, `progress` and `detail` count. If KNIME has a workspace open,
    `when_open` may wait for the user to close it. Otherwise that is an error, before anything is downloaded.
    """
    given = options or Options()
    options = Options(verify=given.verify, conda_exe=given.conda_exe, progress=given.progress, detail=given.detail)
    if any(part.host == KNIME and part.has_work for part in chosen.parts):
        for workspace in chosen.workspaces:
            _wait_until_closed(workspace, when_open)
    results = tuple(_carry_out(part, chosen, options, when_open) for part in chosen.parts)
    working = [each for each in results if not each.error]
    nodes = [each.part.profile for each in working if each.part.host == KNIME]
    steps = (*workspaces.next_steps(chosen.workspaces, nodes), *(step for each in working for step in each.steps))
    return SetUp(chosen, results, steps)


def _part(host: str, profile: str, places: Sequence[Path], envs: Sequence[Env], here: Machine, allow_cpu: bool) -> Part:
    """Choose the first that can be had of: an env for the GPU that is there, a new one, and the same for the CPU."""
    catalog, usual = load_catalog(), GUIDED[host].envs[profile]
    part = Part(host, profile, catalog.profiles[profile].title, usual)
    now = [workspaces.python_now(each, profile) for each in places] if host == KNIME else [GUIDED[host].python_now()]

    def uses(env: Env) -> list[bool]:
        if not any(now):
            return [host == "jupyter" and host in hosts_of(env.prefix)]
        return [bool(path and Path(path).is_relative_to(env.prefix)) for path in now]

    def provided(part: Part, cpu: bool) -> Part:
        name = f"{usual}-cpu" if cpu else usual
        suitable = [
            env
            for env in envs
            if env.ready and profile in env.stack.profiles and (env.stack.cuda is None) == cpu
            if (any(uses(env)) or env.source or _is_numbered(env, name))
            if not faults(judge_stack(env.stack, here, catalog))
        ]
        if suitable:
            env = min(suitable, key=lambda each: (not any(uses(each)), not each.source, each.name))
            return replace(part, name=env.name, env=env, in_use=all(uses(env)))
        chosen, free = plan(Request(profiles=(profile,), cpu=cpu), here), _free_name(name, profile, envs)
        message = f"{envs_folder() / name} holds something else, which stays as it is. The new env is called {free}."
        taken = (Finding("name-taken", "info", message),) if free != name else ()
        return replace(part, name=free, plan=chosen, findings=(*chosen.findings, *taken))

    try:
        _check_card(here)
        part = provided(part, cpu=False)
    except GpuenvError as error:
        if error.status != Exit.REFUSED:
            raise
        part = replace(part, refusal=error)
        try:
            on_cpu = provided(part, cpu=True)
            part = on_cpu if allow_cpu or on_cpu.in_use else part
        except GpuenvError as worse:
            part = replace(part, refusal=worse) if allow_cpu else part
    kept = uses(part.env) if part.env else [False] * len(now)
    replaced = dict.fromkeys(path for path, stays in zip(now, kept, strict=False) if path and not stays and part.stack)
    undo = advice(f"To go back to it later:  gpuenv unregister {part.name} {host}")
    notes = (
        Finding("python-replaced", "warning", f"For {part.title}, {part.name} will take the place of {path}", (), undo)
        for path in replaced
    )
    return replace(part, findings=(*part.findings, *notes))


def _check_card(machine: Machine) -> None:
    if broken := faults(machine.findings):
        raise GpuenvError(broken[0].code, broken[0].message, broken[0].fix, Exit.REFUSED, broken)
    if not machine.gpus:
        hint = "If this PC has one, install NVIDIA's driver, restart, and run the setup again."
        raise GpuenvError("no-gpu", "No NVIDIA card was found.", hint, Exit.REFUSED)


def _is_numbered(env: Env, name: str) -> bool:
    """Whether the env has this name, or one of those that `_free_name` makes of it."""
    return bool(re.fullmatch(rf"{re.escape(name)}(-\d+)?", env.name)) and not env.adopted


def _free_name(usual: str, profile: str, envs: Sequence[Env]) -> str:
    """The first name that no other env or folder has. A build of this env that was stopped doesn't count."""

    def is_free(name: str) -> bool:
        folder = envs_folder().resolve() / name
        try:
            prefixes.check_free(folder)
        except GpuenvError:
            return False
        others = (env for env in envs if os.path.normcase(env.name) == name)
        return all(Path(env.prefix) == folder and not env.ready and env.stack.profiles == (profile,) for env in others)

    return next(filter(is_free, itertools.chain([usual], (f"{usual}-{number}" for number in itertools.count(2)))))


def _wait_until_closed(workspace: Path, when_open: WhenOpen) -> None:
    while True:
        try:
            return workspaces.check_changeable(workspace)
        except GpuenvError as error:
            if error.code != "workspace-open" or not when_open(error):
                raise


def _carry_out(part: Part, chosen: SetupPlan, options: Options, when_open: WhenOpen) -> PartResult:
    if part.stack is None:
        return PartResult(part, error=part.refusal)
    result = PartResult(part, part.env, registered=part.in_use)
    options.progress(f"\n{part.title}: {'checking' if part.env else 'building'} the env {part.name}")
    try:
        result = _checked(result, chosen, options)
        assert result.env
        if result.verification and (found := faults(result.verification.findings)):
            message = f"The env {part.name} failed its check.\n{found[0].message}"
            raise GpuenvError(found[0].code, message, found[0].fix, Exit.FAULT, found)
        for done in _registrations(part, result.env, chosen.workspaces, when_open):
            findings = tuple(each for each in done.findings if each.code not in _SAID_OTHERWISE)
            result = replace(
                result,
                changed=result.changed or done.changed,
                findings=(*result.findings, *findings),
                backups=(*result.backups, *done.backups),
                steps=() if part.host == KNIME else done.steps,
            )
    except GpuenvError as error:
        return replace(result, error=_for_setup(error))
    except OSError as error:
        return replace(result, error=file_error(error))
    return replace(result, registered=True)


def _checked(result: PartResult, chosen: SetupPlan, options: Options) -> PartResult:
    """Build the part's env unless it is there, and check it."""
    part = result.part
    if part.env:
        level, renewed = options.verify, _renew(part.env)
        checked = None if level == "none" else verify(part.env, level, chosen.machine, options.progress)
        return replace(result, verification=checked, changed=renewed)
    request = Request(profiles=(part.profile,), cpu=part.refusal is not None, channels=chosen.channels)
    made = create(request, options=replace(options, name=part.name))
    return replace(result, env=made.env, verification=made.verification, changed=made.changed, findings=made.findings)


def _renew(env: Env) -> bool:
    """Give the env this gpuenv's launchers and hook, as a second `create` would. Says whether any changed."""
    if not os.access(Path(env.prefix, HOME_FOLDER), os.W_OK) or not env_files.install(env):
        return False
    permissions.share(env)
    return True


def _registrations(part: Part, env: Env, places: Sequence[Path], when_open: WhenOpen) -> Iterator[Outcome]:
    if part.host != KNIME:
        yield register(env, part.host)
        return
    for workspace in places:
        if not Path(workspaces.python_now(workspace, part.profile) or "").is_relative_to(env.prefix):
            _wait_until_closed(workspace, when_open)  # it may have been opened during the download
            workspaces.prepare(workspace)
            yield register(env, KNIME, HostOptions(workspace=workspace))


def _for_setup(error: GpuenvError) -> GpuenvError:
    """Replace the advice that doesn't hold here."""
    if error.code == "workspace-open":
        error.hint = "Close KNIME, and run the setup again. The env is kept, so nothing is downloaded twice."
    elif error.code in ("bad-prefix", "path-too-long"):
        error.hint = "Set the variable GPUENV_HOME to a folder with a short, plain path, and run the setup again."
    return error
