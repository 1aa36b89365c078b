"""Decides whether a project that lists PyTorch gets TensorFlow too."""

from __future__ import annotations

from dataclasses import replace

from provisioner.catalog.schema import Catalog
from provisioner.decide import torch_lines
from provisioner.decide.alternatives import nearest_working
from provisioner.decide.commands import create_fix
from provisioner.decide.request import Request, overlap, package_name
from provisioner.decide.version_limits import as_range
from provisioner.errors import bad_input
from provisioner.frameworks import TORCH
from provisioner.model import Machine
from provisioner.versions import numbers


def with_projects_torch(request: Request, names_tensorflow: bool, machine: Machine, catalog: Catalog) -> Request:
    """Give a project without TensorFlow the range of PyTorch that its lines allow, so that it gets PyTorch alone.

    Keras 3 then runs on PyTorch. A project with both keeps its lines, by which a PyTorch is chosen beside TensorFlow.
    """
    platform = machine.platform
    if not torch_lines.asks_for_torch(request, platform):
        return request
    keras = [spec for spec in (*request.conda, *request.pip) if package_name(spec) == "keras"]
    if request.tensorflow or (not request.no_tf and (names_tensorflow or _needs_tensorflow(request, keras, catalog))):
        return replace(request, tensorflow=request.tensorflow or (request.torch and "latest"))
    request = replace(request, no_tf=False, keras=request.keras or ("3" if keras else None))
    if request.torch:
        return request
    releases = catalog.of(TORCH).releases.values()
    known = [patch for build in releases for patch in build.patches]
    allowed = [
        p for build in releases for p in build.patches if not torch_lines.unmet_line(build, p, request, platform)
    ]
    if not allowed:
        lines = torch_lines.asked_lines(request, platform)
        stated = [numbers(line)[:2] for line in lines if torch_lines.wheel_of(line) == TORCH.name]
        start = ".".join(map(str, max(stated[0], numbers(known[0])[:2]))) if stated and stated[0] else None
        found = nearest_working(start, Request(torch="latest", cpu=request.cpu), machine, catalog)
        nearest = found.version if found else "latest"
        message = (
            f"gpuenv knows {TORCH.title} {known[0]} to {known[-1]}, and none of them goes with {', '.join(lines)}."
        )
        fix = create_fix("To take another in its place", replace(request, torch=nearest, keras=None), platform)
        raise bad_input("unknown-release", message, str(fix))
    return replace(
        torch_lines.with_any_torch(request),
        torch="latest" if allowed == known else as_range(allowed, known),
        hashes=request.hashes,
    )


def _needs_tensorflow(request: Request, keras: list[str], catalog: Catalog) -> bool:
    """Whether a host, an option or a package needs TensorFlow, though the project doesn't name it."""
    names = set(map(package_name, (*request.conda, *request.pip)))
    return (
        request.compat
        or request.keras == "2"
        or any(catalog.profiles[name].tensorflow for name in request.profiles if name in catalog.profiles)
        or any(name.startswith(("tensorflow-", "tf-", "tf2")) for name in names)
        or not all(overlap(spec, "keras>=3") for spec in keras)
    )
