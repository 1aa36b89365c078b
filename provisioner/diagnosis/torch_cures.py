"""Makes the `create` command that cures a fault of PyTorch's, on the machine that was observed."""

from __future__ import annotations

from dataclasses import replace

from provisioner.catalog.schema import Catalog
from provisioner.decide.alternatives import suggest_alternative, working
from provisioner.decide.commands import create_fix
from provisioner.frameworks import TORCH
from provisioner.model import PLATFORMS, Fix, Machine, Request, advice

_NEWEST = f"Build an env with the newest {TORCH.title} that works on the machine"


def torch_cures(release: str | None, machine: Machine, catalog: Catalog) -> tuple[Fix, ...]:
    """Suggest an env of this release or the nearest. Where the card or the driver is unknown, gpuenv chooses there."""
    if machine.platform not in PLATFORMS:
        return advice(f"gpuenv builds envs only for x86-64 Linux and Windows, and this machine is {machine.platform}.")
    machine = replace(machine, findings=())
    known = any(gpu.capability for gpu in machine.gpus) and (machine.driver or machine.driver_cuda)
    release = release if known and release in catalog.of(TORCH).releases else None
    request = Request(torch=release or "latest")
    if not working(request, machine, catalog):
        return suggest_alternative(release, request, machine, catalog)
    text = f"Build an env with a {TORCH.title} {release} that works here" if release else _NEWEST
    return (create_fix(text, request, machine.platform),)


def torch_on_cpu(text: str, machine: Machine, catalog: Catalog) -> tuple[Fix, ...]:
    request = Request(torch="latest", cpu=True)
    works = machine.platform in PLATFORMS and working(request, machine, catalog)
    return (create_fix(text, request, machine.platform),) if works else ()
