"""Choose a stack, without the network or conda."""

from __future__ import annotations

from dataclasses import dataclass, replace

from provisioner.catalog.load import load_catalog, tested_pins
from provisioner.decide.alternatives import experiments
from provisioner.decide.candidates import Candidate, best_candidate, list_candidates
from provisioner.decide.choose import check_platform, choose, default_name
from provisioner.decide.compatibility import Verdict, verdict
from provisioner.decide.request import Request
from provisioner.model import USUAL_VARIANT, Finding, Machine, Plan, faults
from provisioner.project import environment_writer

__all__ = ["Route", "Version", "environment_text", "plan", "versions"]


@dataclass(frozen=True)
class Route:
    """The way to the GPU for a release that is refused as it is."""

    options: tuple[str, ...]  # what to give beside --tf: ("--compat",)
    tensorflow: str  # "2.5.3": what then gets installed
    python: str | None
    cuda: str | None
    cudnn: str | None
    verdict: Verdict
    findings: tuple[Finding, ...]


@dataclass(frozen=True)
class Version:
    """How one release of TensorFlow or of PyTorch fares on a machine, in the build that `plan` would choose."""

    tensorflow: str | None  # "2.3"; None for a release of PyTorch
    latest: str  # "2.3.4": the last patch of that build
    python: str | None
    cuda: str | None
    cudnn: str | None
    verdict: Verdict
    findings: tuple[Finding, ...]
    build: str = USUAL_VARIANT
    route: Route | None = None
    torch: str | None = None  # "2.7"

    @property
    def release(self) -> str:
        return self.tensorflow or self.torch or ""


def plan(request: Request, machine: Machine) -> Plan:
    """Choose the stack that suits the request on this machine, and say why. Raises GpuenvError if there is none."""
    return choose(request, machine, load_catalog())


def environment_text(chosen: Plan, request: Request, name: str | None = None) -> str:
    """Write the environment.yml for a plan. It has the tested pins only where nothing added could move them."""
    stack = replace(chosen.stack, caps=tuple(cap for cap in chosen.stack.caps if cap not in request.constraints))
    build = load_catalog().build_of(stack)
    as_tested = (
        build
        and (stack.tensorflow, stack.python) == (build.latest, build.python)
        and stack.cuda
        and not stack.torch
        and not (request.conda or request.pip or request.constraints or stack.profiles or request.keras or stack.as_of)
    )
    pins = tested_pins(stack) if as_tested else ()
    return environment_writer.planned_text(
        stack, name or default_name(stack), pins, request.channels, request.pip_settings
    )


def versions(machine: Machine, torch: str | None = None) -> tuple[Version, ...]:
    """Judge every release of TensorFlow against the machine, oldest first; or those of PyTorch that `torch` allows."""
    check_platform(machine)
    catalog = load_catalog()
    if torch:
        return tuple(
            Version(None, each.torch or "", *_judged(each), build.variant, torch=each.version)
            for each in reversed(list_candidates(Request(torch=torch), machine, catalog))
            if (build := each.pairing.build)
        )
    plain = list_candidates(Request(), machine, catalog)
    routes = {}
    if not best_candidate(plain, Request(), catalog):
        for each in experiments(Request(), machine, catalog):
            routes[each.version] = _route(each, "--build", each.pairing.build.variant if each.pairing.build else "")
    for each in list_candidates(Request(compat=True), machine, catalog):
        if each.stands_in and not faults(each.findings):
            routes[each.version] = _route(each, "--compat")
    return tuple(
        Version(each.version, build.latest, *_judged(each), build.variant, routes.get(each.version))
        for each in reversed(plain)
        if (build := each.pairing.build)
    )


def _route(candidate: Candidate, *options: str) -> Route:
    return Route(options, candidate.tensorflow or "", *_judged(candidate))


def _judged(candidate: Candidate) -> tuple[str | None, str | None, str | None, Verdict, tuple[Finding, ...]]:
    cuda, cudnn, found = candidate.pairing.cuda, candidate.pairing.cudnn, candidate.findings
    return candidate.python, cuda.version if cuda else None, cudnn.version if cudnn else None, verdict(found), found
