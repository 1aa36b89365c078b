"""Finds the builds of PyTorch that can share an env with a build of TensorFlow.

A process loads one library of each name, so whichever framework is imported first supplies the other's cuDNN. Such an
env therefore holds only the CUDA, cuDNN and NCCL that PyTorch's wheel brings, and TensorFlow must accept those.
"""

from __future__ import annotations

from dataclasses import replace

from provisioner.catalog.schema import Build, Catalog
from provisioner.decide import torch_lines
from provisioner.decide.compatibility import accepts_cudnn, can_replace
from provisioner.decide.offers import Offer, list_offers
from provisioner.decide.request import Request, matching
from provisioner.frameworks import TORCH
from provisioner.model import LINUX, Finding, Machine, advice
from provisioner.versions import numbers

CONFLICT = "frameworks-conflict"


def torch_alone(request: Request) -> Request:
    """Make the request for an env with only what this one asks of PyTorch."""
    lines = torch_lines.only_torch_lines(request)
    return Request(
        torch=request.torch or "latest",
        conda=lines.conda,
        pip=lines.pip,
        constraints=lines.constraints,
        cpu=request.cpu,
        force=request.force,
    )


def torch_offers(request: Request, machine: Machine, catalog: Catalog) -> list[Offer]:
    """List the builds of PyTorch that the request allows beside TensorFlow, newest first.

    On Linux those from PyTorch's own index are left out. They weren't measured, and the older ones hide their CUDA.
    """
    alone = replace(torch_alone(request), origin=request.origin)
    return [
        offer._replace(patches=patches)
        for offer in list_offers(alone, machine, catalog)[0]
        if offer.build.measured or machine.platform != LINUX
        if (
            patches := [
                p for p in offer.patches if not torch_lines.unmet_line(offer.build, p, request, machine.platform)
            ]
        )
    ]


def unchecked(request: Request, platform: str) -> Finding:
    """Warn of lines about PyTorch that no row meets, or refuse them if they are sure to give a wheel for the CPU."""
    lines = ", ".join(torch_lines.asked_lines(request, platform))
    message = f"gpuenv knows no {TORCH.title} that goes with {lines}, so it can't tell whether that will use the GPU."
    fixes = advice("To have one chosen, add --torch latest.")
    if platform == LINUX or "+cu" in lines or request.cpu:
        return Finding("unknown-release", "warning", message, fixes=fixes)
    message = f"{lines} would come from PyPI, whose wheel for Windows has no GPU code."
    return Finding("cpu-only-build", "error", message, fixes=(*fixes, *advice("To take that wheel, add --force.")))


def obstacle(tensorflow: Build, torch: Build, request: Request, catalog: Catalog) -> str | None:
    """Say why TensorFlow can't use the libraries that this PyTorch brings, if it can't."""
    if request.cpu:
        return None
    if tensorflow.cuda_from != "gpuenv":
        return "That build of TensorFlow brings a CUDA of its own."
    needs = None
    if not can_replace(catalog.every_cuda[torch.built_cuda], catalog.every_cuda[tensorflow.built_cuda]):
        needs = "CUDA", torch.built_cuda, tensorflow.built_cuda
    elif not accepts_cudnn(tensorflow, torch.built_cudnn):
        needs = "cuDNN", torch.built_cudnn, tensorflow.built_cudnn
    elif numbers(torch.built_nccl) < numbers(tensorflow.built_nccl):
        needs = "NCCL", torch.built_nccl, tensorflow.built_nccl
    if needs:
        return f"{torch.title} brings {needs[0]} {needs[1]}, where TensorFlow was built for {needs[2]}."
    for title, asked, brought in (
        ("CUDA", request.cuda, torch.built_cuda),
        ("cuDNN", request.cudnn, torch.built_cudnn),
    ):
        if not matching(asked, [brought], title):
            return f"{torch.title} brings {title} {brought}, and {asked} was asked for."
    return None


def conflict(tensorflow: Build, offers: list[Offer], request: Request, platform: str, catalog: Catalog) -> Finding:
    """Say why none of these builds of PyTorch can go with this TensorFlow, by the one that comes closest."""
    major = numbers(tensorflow.built_cuda)[0]
    nearest = min((offer.build for offer in offers), key=lambda each: abs(numbers(each.built_cuda)[0] - major))
    why = obstacle(tensorflow, nearest, request, catalog) or "No Python that was asked for suits both."
    which = nearest.title if len({offer.release for offer in offers}) == 1 else f"any {TORCH.title} that was asked for"
    if request.force and platform != LINUX:
        why += f" The env gets PyPI's {TORCH.title}, which has no GPU code on Windows."
    return Finding(CONFLICT, "error", f"{tensorflow.title} can't share an env with {which}.\n{why}")
