"""Choose a stack, without the network or conda."""

from __future__ import annotations

from dataclasses import dataclass, replace

from provisioner.catalog.load import load_catalog, tested_pins
from provisioner.decide.candidates import list_candidates
from provisioner.decide.choose import check_platform, choose, default_name
from provisioner.decide.compatibility import Verdict, verdict
from provisioner.decide.request import Request
from provisioner.model import Finding, Machine, Plan
from provisioner.project import environment_writer

__all__ = ["Version", "environment_text", "plan", "versions"]


@dataclass(frozen=True)
class Version:
    """How one release of TensorFlow fares on a machine, in the build that `plan` would choose."""

    tensorflow: str  # "2.3"
    latest: str  # "2.3.4": the last patch of that build
    python: str | None
    cuda: str | None
    cudnn: str | None
    verdict: Verdict
    findings: tuple[Finding, ...]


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
        and not (request.conda or request.pip or request.constraints or stack.profiles or request.keras or stack.as_of)
    )
    pins = tested_pins(stack) if as_tested else ()
    return environment_writer.planned_text(
        stack, name or default_name(stack), pins, request.channels, request.pip_settings
    )


def versions(machine: Machine) -> tuple[Version, ...]:
    """Judge every release of TensorFlow against the machine, oldest first."""
    check_platform(machine)
    return tuple(
        Version(
            candidate.version,
            build.latest,
            candidate.python,
            candidate.pairing.cuda.version if candidate.pairing.cuda else None,
            candidate.pairing.cudnn.version if candidate.pairing.cudnn else None,
            verdict(candidate.findings),
            candidate.findings,
        )
        for candidate in reversed(list_candidates(Request(), machine, load_catalog()))
        if (build := candidate.pairing.build)
    )
