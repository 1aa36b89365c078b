"""Choose a stack, without the network or conda."""

from __future__ import annotations

from dataclasses import dataclass, replace

from provisioner import catalog
from provisioner.decide.choose import check_platform, choose
from provisioner.decide.knowledge import minor_of
from provisioner.decide.options import options
from provisioner.decide.request import Request
from provisioner.decide.rules import Verdict, verdict
from provisioner.formats import environment
from provisioner.model import Finding, Machine, Plan, Stack


@dataclass(frozen=True)
class Version:
    """How one release of TensorFlow fares on a machine."""

    tensorflow: str  # "2.3"
    latest: str  # "2.3.4"
    python: str | None
    cuda: str | None
    cudnn: str | None
    verdict: Verdict
    findings: tuple[Finding, ...]


def plan(request: Request, machine: Machine) -> Plan:
    return choose(request, machine, catalog.load())


def default_name(stack: Stack) -> str:
    first = f"tf-{minor_of(stack.tensorflow)}" if stack.tensorflow else f"cuda-{stack.cuda}"
    return "-".join((first, *stack.profiles, *(() if stack.cuda else ("cpu",))))


def environment_text(chosen: Plan, request: Request, name: str | None = None) -> str:
    """The environment.yml for a plan. The tested pins are shown only where nothing added could move them."""
    stack = replace(chosen.stack, caps=tuple(cap for cap in chosen.stack.caps if cap not in request.constraints))
    release = next((r for r in catalog.load().releases.values() if r.latest == stack.tensorflow), None)
    as_tested = (
        release
        and stack.python == release.python
        and stack.cuda
        and not (request.conda or request.pip or request.constraints or stack.profiles)
    )
    pins = catalog.pins(stack) if as_tested else ()
    return environment.planned(stack, name or default_name(stack), pins, request.channels, request.pip_settings)


def versions(machine: Machine) -> tuple[Version, ...]:
    """Every release, oldest first, against the machine."""
    check_platform(machine)
    return tuple(
        Version(
            release.minor,
            release.latest,
            option.python,
            option.pairing.cuda.version if option.pairing.cuda else None,
            option.pairing.cudnn.version if option.pairing.cudnn else None,
            verdict(option.findings),
            option.findings,
        )
        for option in reversed(options(Request(), machine, catalog.load()))
        if (release := option.pairing.release)
    )
