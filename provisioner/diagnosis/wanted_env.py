"""Makes the `create` command for what a text shows that its writer wanted, on the machine that it shows."""

from __future__ import annotations

from dataclasses import replace

from provisioner.catalog.schema import Catalog
from provisioner.decide.alternatives import suggest_alternative, working
from provisioner.decide.candidates import package_conflict
from provisioner.decide.commands import create_fix
from provisioner.diagnosis.cures import for_each_system, not_covered
from provisioner.diagnosis.evidence import Evidence
from provisioner.model import PLATFORMS, WINDOWS, Fix, Machine, Request


def wanted_env(evidence: Evidence, request: Request, release: str | None, text: str) -> tuple[Fix, ...]:
    """Suggest `request`, which asks for `release`, with the hosts in the text; or else what comes nearest."""
    catalog = evidence.catalog
    platform = evidence.observed.value("other-platform") or evidence.machine.platform
    if platform not in PLATFORMS:
        return not_covered(replace(evidence.machine, platform=platform))
    # The mode changes nothing on a card that runs the release, so it is safe where the text shows no card.
    stands_in = any(build.stands_in and release in build.serves for build in catalog.builds)
    compat = stands_in and not request.cpu and not any(gpu.capability for gpu in evidence.machine.gpus)
    request = replace(request, profiles=evidence.observed.profiles, compat=compat)
    return for_each_system(lambda machine: _on(machine, request, release, text, catalog), evidence)


def _on(machine: Machine, request: Request, release: str | None, text: str, catalog: Catalog) -> tuple[Fix, ...]:
    if (found := working(request, machine, catalog)) and not package_conflict(found, request, catalog):
        return (create_fix(text, request, machine.platform),)
    nearest = suggest_alternative(release, request, machine, catalog)
    if machine.platform != WINDOWS or not release or WINDOWS in catalog.releases[release].platforms:
        return nearest
    fixes: tuple[Fix, ...] = (Fix("outside", f"On Windows, TensorFlow {release} uses the GPU only under WSL2."),)
    if working(on_cpu := replace(request, cpu=True), machine, catalog):
        fixes += (create_fix(f"For {release} on the CPU", on_cpu, machine.platform),)
    return (*fixes, *(fix for fix in nearest if not (fix.request and fix.request.cpu)))
