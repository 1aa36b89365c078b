"""Makes the cure for a cause. Each step changes something, and can be followed on the machine that was observed."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace

from provisioner.catalog.causes import Cause
from provisioner.catalog.schema import Catalog
from provisioner.decide.alternatives import (
    describe_host_needs,
    nearest_working,
    request_for_candidate,
    suggest_alternative,
    working,
)
from provisioner.decide.commands import create_fix
from provisioner.decide.compatibility import unsupported_platform
from provisioner.decide.request import Request, overlap, package_name
from provisioner.diagnosis.evidence import Evidence
from provisioner.diagnosis.hypothesis import Hypothesis
from provisioner.diagnosis.torch_cures import torch_cures
from provisioner.frameworks import TORCH
from provisioner.model import LINUX, PLATFORMS, WINDOWS, Fix, Machine, advice
from provisioner.versions import numbers, starts_with

_SYSTEMS = {LINUX: "On Linux or WSL2", WINDOWS: "On Windows itself"}


def cure_for(hypothesis: Hypothesis, cause: Cause, evidence: Evidence) -> tuple[Fix, ...]:
    """List what cures a fault, the smallest step first."""
    if hypothesis.fixes:
        return hypothesis.fixes
    usual = hypothesis.fix or Fix(cause.cure_kind, cause.cure)
    if evidence.observed.framework is TORCH:
        return advice(usual, *(torch_cures(None, evidence.machine, evidence.catalog) if cause.create else ()))
    in_place = install_fixes(cause, evidence)
    if evidence.machine.platform not in PLATFORMS and cause.create:
        elsewhere = cause.group == "build" or cause.cure_kind == "adopt"  # their words assume x86-64's packages
        return advice(None if elsewhere else usual, *in_place, *not_covered(evidence.machine))
    wants_env = cause.create and not (hypothesis.fix and cause.code == "library-shadowed")
    return advice(usual, *in_place, *(_new_env(cause, evidence) if wants_env else ()))


def install_fixes(cause: Cause, evidence: Evidence) -> tuple[Fix, ...]:
    """Suggest the install that mends the env in place, unless the text shows that it has been run."""
    fix = _other_version(cause.package, evidence) if cause.package else None
    if cause.part and evidence.machine.platform in PLATFORMS:
        fix = _cuda_from_conda(cause, evidence) or _cuda_from_pip(evidence)
    return advice(fix)


def _was_run(evidence: Evidence, *requirements: str) -> bool:
    commands = (sign.values[0].lower().replace("==", "=") for sign in evidence.observed.signs_of("install-command"))
    return any(all(each in command for each in requirements) for command in commands)


def _other_version(name: str, evidence: Evidence) -> Fix | None:
    """Suggest another version of a package, where the release or the message tells which."""

    def shared(limits: Iterator[tuple[str, ...]]) -> str:
        found = {next((limit for limit in each if package_name(limit) == name), "") for each in limits}
        return found.pop() if len(found) == 1 else ""

    cap = shared(build.caps for build in evidence.builds)
    floors = [floor for build in evidence.builds[:1] for floor in build.floors if package_name(floor) == name]
    said = (evidence.causes.messages[sign.name].cap for sign in evidence.observed.signs)
    # Where messages ask for different limits, the lowest meets them all.
    asked = min((each for each in said if each and package_name(each) == name), key=_limit, default="")
    if asked and not all(overlap(asked, floor) for floor in floors):
        return None  # this release can't go with the version that the message asks for
    wanted = min(filter(None, (cap, asked)), key=_limit, default="")
    has = [f"{name}=={package.version}" for package in evidence.observed.installed(name)[-1:]]
    if wanted and has and overlap(has[0], wanted):
        too_old = [floor for floor in floors if not overlap(has[0], floor)]
        wanted = f"{too_old[0]},{wanted.removeprefix(name)}" if too_old else ""
    if not wanted or _was_run(evidence, wanted):
        return None
    # Where nothing shows that it is too new, it may be too old, and would then meet the limit as it is.
    return pip_install("In that env", *(() if has or asked else ("--upgrade",)), wanted)


def _limit(cap: str) -> tuple[int, ...]:
    return numbers(cap.rpartition("<")[2].lstrip("="))


def _cuda_from_pip(evidence: Evidence) -> Fix | None:
    extras = {build.extra for build in evidence.builds}
    if len(extras) != 1 or "" in extras or evidence.observed.signs_of("cuda-wheels"):
        return None
    if evidence.machine.platform != LINUX or evidence.refusals():
        return None
    return pip_install("If pip installed TensorFlow without its CUDA", f"tensorflow[{extras.pop()}]")


def pip_install(text: str, *arguments: str) -> Fix:
    """Make a `pip install` fix, quoted for Windows: a log may not show its system, and double quotes serve both."""
    return Fix("pip", text, ("python", "-m", "pip", "install", *arguments), WINDOWS)


def _cuda_from_conda(cause: Cause, evidence: Evidence) -> Fix | None:
    """Suggest the CUDA and cuDNN that `create` would choose, for a conda env that has others or lacks cuDNN."""
    observed, machine = evidence.observed, replace(evidence.machine, findings=())
    if cause.part == "compiler" or cause.cure_kind == "adopt" or not evidence.dated or observed.stack:
        return None
    if not observed.signs_of("conda-env") or observed.signs_of("cuda-wheels"):
        return None
    choices = set()
    for build in evidence.builds:
        found = working(Request(tensorflow=build.release, variant=build.variant), machine, evidence.catalog)
        if found and (cuda := found.pairing.cuda) and (cudnn := found.pairing.cudnn):
            more = (*cuda.conda, *(cudnn.windows if machine.platform == WINDOWS else ()))
            choices.add((cuda.pin, cuda.version, cudnn.version, more))
    if len(choices) != 1:
        return None
    pin, toolkit, library, more = choices.pop()
    packages = (f"{pin}={toolkit}", f"cudnn={library}")
    listed = (
        any(starts_with(package.version, version) for package in observed.installed(name))
        for name, version in (("cuda", toolkit), ("cudnn", library))
    )
    if all(listed) or _was_run(evidence, *packages):
        return None
    return Fix(
        "run", "With that conda env active", ("conda", "install", "-c", "conda-forge", *packages, *more), WINDOWS
    )


def _new_env(cause: Cause, evidence: Evidence) -> tuple[Fix, ...]:
    if evidence.builds and evidence.uses_cuda and not any(WINDOWS in build.platforms for build in evidence.builds):
        return _nearest_env(cause, evidence, replace(evidence.machine, findings=()))
    return for_each_system(lambda machine: _nearest_env(cause, evidence, machine), evidence)


def for_each_system(suggest: Callable[[Machine], tuple[Fix, ...]], evidence: Evidence) -> tuple[Fix, ...]:
    """Suggest `create` commands for the machine. Where its system is unknown and matters, give them for each."""
    machine = replace(evidence.machine, findings=())
    fixes, windows = suggest(machine), replace(machine, platform=WINDOWS)
    requests = (fix.request for fix in fixes if fix.request)
    if evidence.observed.machine.platform or all(working(request, windows, evidence.catalog) for request in requests):
        return fixes
    return tuple(
        replace(fix, text=f"{_SYSTEMS[system]}, {fix.text[0].lower()}{fix.text[1:]}") if fix.request else fix
        for system, each in ((LINUX, fixes), (WINDOWS, suggest(windows)))
        for fix in each
        if fix.request or system == LINUX
    )


def _nearest_env(cause: Cause, evidence: Evidence, machine: Machine) -> tuple[Fix, ...]:
    catalog, code = evidence.catalog, cause.code
    oldest = next(iter(catalog.releases)) if evidence.before_catalog else None
    minor = evidence.builds[-1].release if evidence.narrowed else oldest
    request = Request(profiles=evidence.observed.profiles)
    candidate = nearest_working(minor, request, machine, catalog)
    unsure = (
        not minor
        or (code.startswith("gpu-too") and not any(gpu.capability for gpu in machine.gpus))
        or (code == "cpu-only-build" and not evidence.observed.machine.platform)  # it may well be Windows
        or (code == "driver-too-old" and not (machine.driver or machine.driver_cuda))
    )
    if unsure and candidate:  # on the machine itself, gpuenv sees what the log doesn't show
        if minor and numbers(minor) < (2,):  # the newest version wouldn't run its code
            release = minor if evidence.dated else max((x for x in catalog.releases if x < "2"), key=numbers)
            old_code = replace(request, tensorflow=release, compat=True)
            if working(old_code, machine, catalog):
                text = "On that machine, this builds an env for TensorFlow 1 code"
                return (create_fix(text, old_code, machine.platform),)
        text = "On that machine, this builds the newest version that works"
        return (create_fix(text, request, machine.platform),)
    same = minor and candidate and candidate.version == minor
    if minor and same and code == "gpu-too-new" and (native := _first_native(evidence, minor)) != minor:
        return suggest_alternative(native, request, machine, catalog)
    return same_or_nearest(minor, request, machine, catalog)


def same_or_nearest(minor: str | None, request: Request, machine: Machine, catalog: Catalog) -> tuple[Fix, ...]:
    """Suggest a new env of this release, as an alternative to mending the old one; or else of the nearest."""
    if machine.platform not in PLATFORMS:
        return not_covered(machine)
    if (found := nearest_working(minor, request, machine, catalog)) and found.version == minor:
        same = request_for_candidate(found, request, machine, catalog)
        return (replace(create_fix("Build an env that has all it needs", same, machine.platform), alternative=True),)
    return advice(describe_host_needs(request, catalog).strip(), *suggest_alternative(minor, request, machine, catalog))


def not_covered(machine: Machine) -> tuple[Fix, ...]:
    only = f"gpuenv builds envs only for x86-64 Linux and Windows, and this machine is {machine.platform}."
    return advice(only, *unsupported_platform(machine).fixes)


def _first_native(evidence: Evidence, minor: str) -> str:
    """The first release from this one on that has ready GPU code for the cards; this one if none has."""
    cards = [gpu.capability for gpu in evidence.machine.gpus if gpu.capability]
    later = (build for build in evidence.catalog.releases.values() if numbers(build.release) >= numbers(minor))
    return next((build.release for build in later if all(map(build.kernels.native, cards))), minor)
