"""Reads what a request's packages say about PyTorch, and writes the pins that take the place of those lines."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from provisioner.decide.request import Request, overlap, package_name, plain_version, unpinned
from provisioner.errors import Exit, GpuenvError
from provisioner.frameworks import TENSORFLOW, TORCH
from provisioner.model import USUAL_VARIANT, WINDOWS, Change, LockedStack
from provisioner.versions import numbers

if TYPE_CHECKING:  # `run` and `list` don't need the catalogue
    from provisioner.catalog.schema import Build

WHEELS = (*TORCH.wheels, *TORCH.companions)
_WHEEL_OF = {**dict.fromkeys(TORCH.distributions, TORCH.name), **{name: name for name in TORCH.companions}}


def wheel_of(spec: str) -> str | None:
    """Name PyTorch's wheel that a conda spec or a pip requirement is about, if it is about one."""
    return _WHEEL_OF.get(package_name(spec))


def asked_lines(request: Request, platform: str) -> list[str]:
    """List the request's packages that are PyTorch or a companion of it, and are meant for this platform."""
    return [spec for spec in (*request.conda, *request.pip) if wheel_of(spec) and _is_for(spec, platform)]


def asks_for_torch(request: Request, platform: str) -> bool:
    return bool(request.torch or asked_lines(request, platform))


def brought_torch(locked: LockedStack) -> str | None:
    """If a solve took in a PyTorch that gpuenv didn't choose, give the line that asks for one as its packages allow."""
    versions = [] if locked.stack.torch else [each.version for each in locked.pip if each.name == TORCH.name]
    return f"{TORCH.name}<={versions[0].partition('+')[0]}" if versions else None


def refuse_condas_torch(locked: LockedStack, request: Request, earlier: LockedStack | None = None) -> None:
    """Refuse a solve in which a conda package has newly brought conda's PyTorch, which no row describes."""
    parts = locked.conda, earlier.conda if earlier else ()
    now, before = (any(each.name in TORCH.distributions for each in part) for part in parts)
    if now and not (before or request.force or request.cpu):
        message = f"An added conda package brings conda's own {TORCH.title}, which may not use this GPU."
        hint = "Add that package with pip instead, so that gpuenv chooses the build. `create --force` takes conda's."
        raise GpuenvError("package-conflict", message, hint, Exit.REFUSED)


def brought_tensorflow(locked: LockedStack) -> bool:
    """Whether a solve took a TensorFlow that gpuenv didn't choose into an env of PyTorch."""
    return locked.stack.frameworks == (TORCH,) and any(each.name in TENSORFLOW.wheels for each in locked.pip)


def versions_with(build: Build, patch: str) -> dict[str, str]:
    """The version of each of PyTorch's wheels that goes with this patch."""
    return dict(zip(WHEELS, (patch, *build.companions.get(patch, ())), strict=False))


def is_older(spec: str, first: Build) -> bool:
    """Whether a pin of one of PyTorch's wheels is from before the first release that gpuenv knows."""
    oldest = versions_with(first, next(iter(first.patches))).get(wheel_of(spec) or "", "")
    return numbers(spec)[:2] < numbers(oldest)[:2]


def unmet_line(build: Build, patch: str, request: Request, platform: str) -> str | None:
    """Find a line of the request that rules out this patch."""
    versions = versions_with(build, patch)
    lines = (*asked_lines(request, platform), *filter(wheel_of, request.constraints))
    return next(
        (
            line
            for line in lines
            if (name := wheel_of(line)) in versions and not overlap(line, f"{name}=={versions[name]}")
        ),
        None,
    )


def pins(build: Build, patch: str, variant: str) -> dict[str, str]:
    """The requirement for each wheel that admits this very build, and so no wheel for the CPU or for another CUDA."""
    local = "" if variant == USUAL_VARIANT else f"+{variant}"
    return {name: f"{name}==={version}{local}" for name, version in versions_with(build, patch).items()}


def wanted_companions(request: Request, platform: str) -> list[str]:
    """The companions to install: all for --torch, and otherwise those that are named."""
    named = set(map(wheel_of, asked_lines(request, platform)))
    every = request.torch and not request.project
    return [name for name in TORCH.companions if name in named or (every and name not in request.dropped)]


def unchecked_line(request: Request) -> tuple[str, ...]:
    """Write --torch as a pip requirement, for a forced env in which gpuenv chooses no build."""
    if not request.torch:
        return ()
    plain, text = plain_version(request.torch), request.torch.replace(" ", "")
    return (TORCH.name + (f"=={plain}.*" if plain else "" if text.lower() == "latest" else text),)


def only_torch_lines(request: Request) -> Request:
    conda, pip, limits = (tuple(filter(wheel_of, each)) for each in (request.conda, request.pip, request.constraints))
    return replace(request, conda=conda, pip=pip, constraints=limits)


def without_torch_lines(request: Request) -> Request:
    """Take PyTorch's packages out of the request. Those of a project are left out by name."""
    conda, pip = (tuple(spec for spec in each if not wheel_of(spec)) for each in (request.conda, request.pip))
    origin = request.origin
    dropped = {*request.dropped, *filter(wheel_of, origin.listed)}
    origin = replace(origin, added=tuple(pair for pair in origin.added if not wheel_of(pair[1])))
    return replace(request, conda=conda, pip=pip, dropped=tuple(sorted(dropped)), origin=origin)


def with_any_torch(request: Request) -> Request:
    """Take the versions out of the request's lines about PyTorch."""

    def freed(spec: str) -> str:
        return unpinned(spec) if wheel_of(spec) else spec

    return replace(
        request,
        conda=tuple(map(freed, request.conda)),
        pip=tuple(map(freed, request.pip)),
        constraints=tuple(spec for spec in request.constraints if not wheel_of(spec)),
        hashes=tuple(pair for pair in request.hashes if pair[0] not in WHEELS),
        origin=replace(request.origin, added=tuple((flag, freed(spec)) for flag, spec in request.origin.added)),
    )


def with_any_triton(request: Request) -> Request:
    """Take the version out of a project's line about triton, since each PyTorch needs one version of it."""
    pinned = [s for s in request.pip if request.project and package_name(s) == "triton" and unpinned(s) != s]
    changes = (Change("triton", spec, unpinned(spec), "It went with the file's PyTorch.") for spec in pinned)
    return replace(
        request,
        pip=tuple(unpinned(spec) if spec in pinned else spec for spec in request.pip),
        hashes=tuple(pair for pair in request.hashes if not (pinned and pair[0] == "triton")),
        changes=(*request.changes, *changes),
    )


def _is_for(spec: str, platform: str) -> bool:
    if ";" not in spec:
        return True
    from packaging.markers import Marker

    values = ("nt", "win32", "Windows", "AMD64") if platform == WINDOWS else ("posix", "linux", "Linux", "x86_64")
    names = ("os_name", "sys_platform", "platform_system", "platform_machine")
    return Marker(spec.partition(";")[2]).evaluate(dict(zip(names, values, strict=True)))
