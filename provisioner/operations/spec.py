"""Plan and create from a spec or an environment.yml."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from provisioner.building.ensure import machine_to_build_on
from provisioner.catalog.load import load_catalog
from provisioner.decide import profiles
from provisioner.decide.candidates import list_candidates as candidates
from provisioner.decide.choose import check_platform, with_size_estimate
from provisioner.decide.fleet import choose_for_room
from provisioner.decide.from_lock import choose_from_lock
from provisioner.decide.reconcile import Reconciled, reconcile, with_constraints
from provisioner.decide.request import Request, package_name
from provisioner.decide.variables import check_variables
from provisioner.decide.version_limits import EnvironmentRequest
from provisioner.errors import Exit, GpuenvError, bad_input
from provisioner.machine import cards, driver_findings
from provisioner.machine import detect as system
from provisioner.machine.description import parse_driver, parse_platform
from provisioner.machine.room.saved_files import read_pcs
from provisioner.model import LINUX, PLATFORMS, Gpu, Lock, LockedStack, Machine, Pc, Plan
from provisioner.operations.create import Created, Options, create_planned
from provisioner.operations.plan import plan
from provisioner.project import environment_yml
from provisioner.project import spec as spec_format
from provisioner.project.conditions import ConditionTarget, marker_for
from provisioner.project.requirements_txt import Includes
from provisioner.project.spec import MachineEntry, NodeReader, Spec
from provisioner.system import files, yaml_file


@dataclass(frozen=True)
class Lab:
    """A spec, with the files that it names read."""

    spec: Spec
    pcs: tuple[Pc, ...]


def read_spec(path: str | Path, force: bool = False) -> Lab:
    source = "standard input" if str(path) == "-" else str(path)
    text = spec_format.with_plain_spaces(files.read_text(path))
    root = yaml_file.load(text, source, spec_format.CODE)
    folder, read, includes = Path(path).parent, NodeReader(source), Includes(files.read_text, os.environ)
    if environment_yml.is_environment(root):
        spec = environment_yml.parse(root, text, source, folder, includes)
    else:
        spec = spec_format.parse(root, source, folder, includes)
    pcs = tuple(pc for number, entry in enumerate(spec.machines, 1) for pc in _pcs(entry, number, folder, read))
    if not spec.foreign:
        _check(spec, pcs, read, force)
    return Lab(spec, pcs)


def merged(base: Request, given: Request) -> Request:
    """The spec's request under the command line's: a version replaces the spec's, and a package is added."""
    named = {package_name(each) for each in (*given.conda, *given.pip)}
    return replace(
        given,
        tensorflow=given.tensorflow or base.tensorflow,
        python=given.python or base.python,
        cuda=given.cuda or (None if given.cpu else base.cuda),
        cudnn=given.cudnn or (None if given.cpu else base.cudnn),
        conda=(*(each for each in base.conda if package_name(each) not in named), *given.conda),
        pip=(*(each for each in base.pip if package_name(each) not in named), *given.pip),
        channels=(*given.channels, *base.channels),
        variables=(*base.variables, *given.variables),
        cpu=given.cpu or base.cpu,
        profiles=(*base.profiles, *given.profiles),
        no_tf=given.no_tf or base.no_tf,
        pip_settings=tuple((dict(base.pip_settings) | dict(given.pip_settings)).items()),
        constraints=(*(each for each in base.constraints if package_name(each) not in named), *given.constraints),
    )


def request_for(spec: Spec, given: Request, machine: Machine, platform: str | None = None) -> Reconciled:
    """What to build, and what had to change in an environment.yml for it.

    Its conditions are judged for `platform`, by default the machine's.
    """
    if not spec.foreign:
        return merged(spec.request, given), spec.findings

    def read(python: str) -> EnvironmentRequest:
        found = environment_yml.request_of(spec, ConditionTarget(platform or machine.platform, python))
        return replace(found, request=merged(found.request, given))

    return reconcile(read, machine, load_catalog(), given)


def request_for_room(spec: Spec, given: Request, pcs: Sequence[Pc]) -> Reconciled:
    """One request for all the PCs. Only its pip packages can differ between their platforms."""
    platforms = [each for each in PLATFORMS if any(pc.machine.platform == each for pc in pcs)] or [LINUX]
    done = {platform: request_for(spec, given, Machine(LINUX), platform) for platform in platforms}
    requests = {platform: request for platform, (request, _) in done.items()}
    if len({replace(request, pip=()) for request in requests.values()}) > 1:
        lines = [line.quoted for line in spec.asked if line.selectors or ";" in line.text][:10]
        message = "The file asks for other things on Windows than on Linux, and a room has one spec for both."
        hint = "Run fleet once for the Windows PCs and once for the Linux PCs, or make these lines hold for both."
        hint += (
            "\nTo give them all one TensorFlow, add --tf." if len({r.tensorflow for r in requests.values()}) > 1 else ""
        )
        raise bad_input("platforms-differ", "\n".join((message, *lines)), hint)
    pip = (
        each if all(each in other.pip for other in requests.values()) else f"{each}; {marker_for(platform)}"
        for platform, request in requests.items()
        for each in request.pip
    )
    findings = (finding for _, found in done.values() for finding in found)
    return replace(requests[platforms[0]], pip=tuple(dict.fromkeys(pip))), tuple(dict.fromkeys(findings))


def plan_from_spec(lab: Lab, given: Request, machine: Machine) -> tuple[Plan, Request]:
    """With `machines`, the stack that the room's cover gives this one: the same that a lock would."""
    chosen, request = _plan(lab, given, machine)
    return replace(chosen, stack=with_constraints(chosen.stack, request.constraints)), request


def _plan(lab: Lab, given: Request, machine: Machine) -> tuple[Plan, Request]:
    check_platform(machine)
    request, notes = request_for(lab.spec, given, machine)
    if not lab.pcs or request.no_tf:
        chosen = plan(request, machine)
        return replace(chosen, findings=(*chosen.findings, *notes)), request
    room = choose_for_room(merged(lab.spec.request, replace(given, cpu=False)), lab.pcs, load_catalog())
    if given.cpu:
        own = next((stack for stack in room.stacks if stack.platform == machine.platform), room.stacks[0])
        return plan(replace(request, tensorflow=own.tensorflow), machine), request
    unsolved = Lock(tuple(LockedStack(stack, (), ()) for stack in room.stacks), cpu_cards=room.cpu_cards)
    try:
        locked, found = choose_from_lock(unsolved, machine, load_catalog(), request)
    except GpuenvError as error:
        hint = _of_a_spec(error.hint)
        raise GpuenvError(error.code, _of_a_spec(error.message), hint, error.status, error.findings) from None
    found = tuple(replace(finding, message=_of_a_spec(finding.message)) for finding in found)
    found += tuple(finding for finding in room.findings if finding.code == profiles.HOST_CAVEAT)
    why = f"Of the stacks that cover the spec's {len(lab.pcs)} machines, it is the one for this machine."
    return with_size_estimate(Plan(locked.stack, machine, found, (why,)), load_catalog()), request


def create_from_spec(
    path: str | Path, given: Request | None = None, machine: Machine | None = None, options: Options | None = None
) -> Created:
    given, options = given or Request(), options or Options()
    lab = read_spec(path, given.force)
    here = machine_to_build_on(given, machine)
    chosen, request = plan_from_spec(lab, given, machine or here)
    if options.name is None and options.prefix is None:
        options = replace(options, name=lab.spec.name)
    return create_planned(chosen, request, here, options)


def _of_a_spec(words: str) -> str:
    """pick speaks of a lock."""
    return words.replace(", and lock again", "'s `machines`").replace("he lock", "he spec")


def _check(spec: Spec, pcs: tuple[Pc, ...], read: NodeReader, force: bool) -> None:
    """What only the catalogue or the machines can fault, while its line is known."""
    with read.at(spec.lines.get("for", 1)):
        profiles.profile_names(spec.request.profiles, load_catalog())
    with read.at(spec.lines.get("tensorflow", 1)):
        candidates(Request(spec.request.tensorflow, force=force), Machine(LINUX), load_catalog())
    with read.at(spec.lines.get("variables", 1)):
        for platform in {pc.machine.platform for pc in pcs}:
            check_variables(spec.request.variables, platform)


@cache
def card_named(text: str) -> Gpu:
    return cards.parse_gpu(text, system.card_table())


def _pcs(entry: MachineEntry, number: int, folder: Path, read: NodeReader) -> list[Pc]:
    def line(key: str) -> int:
        return entry.lines.get(key, entry.lines[""])

    with read.at(line("platform")):
        platform = None if entry.platform is None else parse_platform(entry.platform)
    with read.at(line("driver")):
        driver = None if entry.driver is None or entry.driver.lower() == "none" else parse_driver(entry.driver)
    with read.at(line("gpu")):
        gpus = tuple(card_named(text) for text in entry.gpu or () if text.lower() != "none")
        if gpus and len(gpus) < len(entry.gpu or ()):
            raise bad_input("bad-gpu", "`none` contradicts the other cards.", "Give either the cards or none.")
    if entry.file is None:
        found = [Pc(f"machine {number}", Machine(platform or LINUX))]
    else:
        try:
            found = read_pcs([entry.file.replace("\\", "/")], folder)
        except GpuenvError as error:
            message = f"{read.source}, line {line('file')}: {error.message}"
            raise GpuenvError(error.code, message, error.hint, Exit.USAGE) from None

    def stated(machine: Machine) -> Machine:
        if platform and platform != machine.platform:
            machine = replace(machine, platform=platform, glibc=None, os=None, wsl=False)
        if entry.gpu is not None:
            kept = tuple(finding for finding in machine.findings if finding.code not in driver_findings.ABOUT_CARDS)
            machine = replace(machine, gpus=gpus, findings=kept if gpus else ())
        if driver:
            machine = replace(machine, driver=driver, driver_cuda=None, findings=())
        wsl = machine.wsl or (entry.platform or "").lower().startswith("wsl") if entry.wsl is None else entry.wsl
        avx = machine.avx if entry.avx is None else entry.avx
        return replace(machine, glibc=entry.glibc or machine.glibc, avx=avx, wsl=wsl)

    return [replace(pc, name=(len(found) == 1 and entry.name) or pc.name, machine=stated(pc.machine)) for pc in found]
