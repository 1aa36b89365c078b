"""Turns a spec and the command line's options into one request, and chooses its stack."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from provisioner.catalog.load import load_catalog
from provisioner.decide import profiles, torch_lines
from provisioner.decide.candidates import list_candidates
from provisioner.decide.choose import check_platform, choose, with_size_estimate
from provisioner.decide.commands import COMPAT_STATED, choice_options, package_options
from provisioner.decide.fleet import choose_for_room, demanding_machine
from provisioner.decide.from_lock import choose_from_lock
from provisioner.decide.reconcile import Reconciled, reconcile
from provisioner.decide.request import Request, canonical_name, package_name
from provisioner.decide.request_edits import asked_names, given_beside_spec
from provisioner.decide.several_envs import full_name, picked, split_by_hosts
from provisioner.decide.variables import check_variables
from provisioner.decide.version_limits import EnvironmentRequest
from provisioner.errors import bad_input
from provisioner.model import LINUX, PLATFORMS, Lock, LockedStack, Machine, Pc, Plan
from provisioner.project import line_sorting
from provisioner.project.conditions import ConditionTarget, marker_for
from provisioner.project.spec import NodeReader, Spec


@dataclass(frozen=True)
class LoadedSpec:
    """A spec together with its PCs, read from the files that it names."""

    spec: Spec
    pcs: tuple[Pc, ...]
    file: str | None = None  # as the user named it
    env: str | None = None  # the key of the env that `spec` is, in a file of several

    def only(self, env: str | None = None) -> LoadedSpec:
        """The spec of one of its envs. Without `env`, it must have no more than one."""
        key = picked(tuple(self.spec.envs), env, self.spec.name, self.file or "The spec")
        return self if key is None else replace(self, spec=self.spec.envs[key], env=key)

    def each(self, given: Request) -> list[LoadedSpec]:
        """The spec of each of its envs, to all of which `given` is going to be added."""
        check_for_all(self.spec, given)
        return [self.only(key) for key in self.spec.envs] or [self]


def check_for_all(spec: Spec, given: Request) -> None:
    """Refuse a --for that would take the place of one env's host, and so make it another's twin."""
    known = load_catalog()
    rivals = {known.profiles[name].instead: name for name in profiles.profile_names(given.profiles, known)}
    for key, each in spec.envs.items():
        for name in set(profiles.profile_names(each.request.profiles, known)) & set(rivals):
            message = f"--for {rivals[name]} would hold for all of the spec's envs, and {key} is for {name}."
            raise bad_input("conflicting-options", message, "Leave it out. `create` and `plan` pick one with --env.")


def with_env_for_each_host(spec: Spec) -> Spec:
    """Turn a spec whose hosts can't share an env into one with an env for each."""
    split = {} if spec.envs else split_by_hosts(spec.request, load_catalog())
    envs = {key: replace(spec, name=full_name(spec.name, key), request=request) for key, request in split.items()}
    return replace(spec, envs=envs) if envs else spec


def merged(base: Request, given: Request) -> Request:
    """Put the command line's request over the spec's: a version replaces the spec's, and a package is added.

    A package that `given` has dropped is left out.
    """
    base = torch_lines.with_any_triton(torch_lines.with_any_torch(base)) if given.torch else base
    named = {*asked_names(given), *map(package_name, given.dropped)} - {""}
    return replace(
        given,
        tensorflow=given.tensorflow or base.tensorflow,
        torch=given.torch or base.torch,
        python=given.python or base.python,
        cuda=given.cuda or (None if given.cpu else base.cuda),
        cudnn=given.cudnn or (None if given.cpu else base.cudnn),
        conda=(*(each for each in base.conda if package_name(each) not in named), *given.conda),
        pip=(*(each for each in base.pip if package_name(each) not in named), *given.pip),
        channels=(*given.channels, *base.channels),
        variables=(*base.variables, *given.variables),
        cpu=given.cpu or base.cpu,
        profiles=(*_profiles_left(base, given), *given.profiles),
        no_tf=given.no_tf or base.no_tf,
        compat=given.compat or base.compat,
        variant=given.variant or base.variant,
        keras=given.keras or base.keras,
        as_of=given.as_of or base.as_of,
        sources=(*(each for each in base.sources if each.name not in named), *given.sources),
        project=base.project,
        frozen=base.frozen,
        hashes=tuple(pair for pair in base.hashes if pair[0] not in named),
        changes=base.changes,
        pip_settings=tuple((dict(base.pip_settings) | dict(given.pip_settings)).items()),
        constraints=(*(each for each in base.constraints if package_name(each) not in named), *given.constraints),
    )


def _profiles_left(base: Request, given: Request) -> tuple[str, ...]:
    """Return the spec's profiles, less any that can't share an env with one from the command line."""
    known = load_catalog()
    rivals = {known.profiles[name].instead for name in profiles.profile_names(given.profiles, known)}
    return tuple(name for name in profiles.profile_names(base.profiles, known) if name not in rivals)


def with_spec(given: Request, loaded: LoadedSpec) -> Request:
    """Note in the command line's request that it goes with this spec, so that a suggested command names both."""
    origin, name = given.origin, loaded.spec.name
    stated = (*choice_options(loaded.spec.request), *((("--name", name),) if name else ()))
    stated += (COMPAT_STATED,) if loaded.spec.request.compat else ()
    listed = {*asked_names(loaded.spec.request), *(line.name for line in loaded.spec.environment_lines)} - {""}
    origin = replace(
        origin,
        spec=loaded.file,
        env=loaded.env,
        stated=stated,
        listed=tuple(sorted(listed)),
        added=package_options(given),
        given=given_beside_spec(given),
    )
    return replace(given, origin=origin if origin.name or origin.prefix else replace(origin, name=name))


def request_for(spec: Spec, given: Request, machine: Machine, platform: str | None = None) -> Reconciled:
    """Combine the spec with the command line's request, and report what had to change in a project's file.

    The file's conditions are judged for `platform`, by default the machine's.
    """
    _check_extras(spec, given.extras)
    if not spec.has_lines:
        return merged(spec.request, given), spec.findings

    def read(python: str) -> EnvironmentRequest:
        found = line_sorting.request_of(spec, ConditionTarget(platform or machine.platform, python), given.extras)
        return replace(found, request=merged(found.request, given))

    return reconcile(read, machine, load_catalog(), given)


def _check_extras(spec: Spec, extras: Sequence[str]) -> None:
    unknown = [name for name in extras if canonical_name(name) not in spec.extras]
    if unknown and not spec.more_extras:
        hint = "It has none, so leave out --extra. They are listed in a pyproject.toml, a setup.cfg or a setup.py."
        hint = f"Its extras are {', '.join(spec.extras)}. Give each its own --extra." if spec.extras else hint
        raise bad_input("unknown-extra", f"The project has no extra called {unknown[0][:60]!r}.", hint)


def request_for_room(spec: Spec, given: Request, pcs: Sequence[Pc]) -> Reconciled:
    """Make one request for all the PCs. Only its pip packages can differ between their platforms."""
    platforms = [each for each in PLATFORMS if any(pc.machine.platform == each for pc in pcs)] or [LINUX]
    machine = Machine(LINUX)
    if spec.has_lines and (given.compat or given.variant or given.profiles):  # the file's pins must suit every build
        asked = request_for(spec, replace(given, variant=None), machine, platforms[0])[0]
        machine = demanding_machine(
            replace(given, tensorflow=asked.tensorflow, torch=asked.torch), (pc.machine for pc in pcs), load_catalog()
        )
    done = {platform: request_for(spec, given, machine, platform) for platform in platforms}
    requests = {platform: request for platform, (request, _) in done.items()}
    if len({replace(request, pip=()) for request in requests.values()}) > 1:
        lines = [line.quoted for line in spec.environment_lines if line.selectors or line.markers or ";" in line.text][
            :10
        ]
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


def choose_for_spec(loaded: LoadedSpec, given: Request, machine: Machine) -> tuple[Plan, Request]:
    """Choose the stack for this machine. Also returns the request that the spec and the command line come to."""
    check_platform(machine)
    request, notes = request_for(loaded.spec, given, machine)
    if not loaded.pcs or request.no_tf:
        chosen = choose(request, machine, load_catalog())
        return replace(chosen, findings=(*chosen.findings, *notes)), request
    room = choose_for_room(merged(loaded.spec.request, replace(given, cpu=False)), loaded.pcs, load_catalog())
    if given.cpu:
        own = next((stack for stack in room.stacks if stack.platform == machine.platform), room.stacks[0])
        return choose(request.with_version(own.version_asked), machine, load_catalog()), request
    unsolved = Lock(tuple(LockedStack(stack, (), ()) for stack in room.stacks), cpu_cards=room.cpu_cards)
    locked, found = choose_from_lock(unsolved, machine, load_catalog(), request, "spec")
    found += tuple(finding for finding in room.findings if finding.code == profiles.HOST_CAVEAT)
    why = f"These are the versions that `fleet` chooses for this PC among the spec's {len(loaded.pcs)} machines."
    return with_size_estimate(Plan(locked.stack, machine, found, (why,)), load_catalog()), request


def check_spec(spec: Spec, pcs: tuple[Pc, ...], read: NodeReader, force: bool) -> None:
    """Check the spec's profiles, frameworks and variables against the catalogue and its PCs. Errors name the line."""
    with read.at(spec.lines.get("for", 1)):
        profiles.profile_names(spec.request.profiles, load_catalog())
    with read.at(spec.lines.get("tensorflow", 1)):
        list_candidates(Request(spec.request.tensorflow, force=force), Machine(LINUX), load_catalog())
    if spec.request.torch:
        with read.at(spec.lines.get("torch", 1)):
            list_candidates(Request(torch=spec.request.torch, force=force), Machine(LINUX), load_catalog())
    if variant := spec.request.variant:
        with read.at(spec.lines.get("build", 1)):
            list_candidates(
                Request(variant=variant, torch=None if spec.request.tensorflow else spec.request.torch and "latest"),
                Machine(LINUX),
                load_catalog(),
            )
    with read.at(spec.lines.get("variables", 1)):
        for platform in {pc.machine.platform for pc in pcs}:
            check_variables(spec.request.variables, platform)
