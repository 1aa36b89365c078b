"""Finds out whether the build that gpuenv chose can't be had, so that the usual build can take its place."""

from __future__ import annotations

from dataclasses import replace
from itertools import chain
from typing import TYPE_CHECKING

from provisioner.catalog.load import load_catalog
from provisioner.decide.choose import later_choices
from provisioner.decide.reconcile import with_constraints
from provisioner.decide.request import package_name
from provisioner.decide.torch_lines import wheel_of
from provisioner.errors import Exit, GpuenvError
from provisioner.model import USUAL_VARIANT, Finding, Plan, Request, Stack, advice
from provisioner.packages.constraints import condas_tensorflow
from provisioner.packages.unsolvable import Unsolvable

if TYPE_CHECKING:
    from provisioner.building.solver import Solver


def may_be_lacking(stack: Stack, request: Request) -> bool:
    """Whether the stack has a build from conda or from PyTorch's index by gpuenv's own choice. A named one stays."""
    return request.variant is None and (condas_tensorflow(stack) is not None or stack.torch_variant != USUAL_VARIANT)


def lack_of(stack: Stack, request: Request, solver: Solver) -> Finding | None:
    """The warning, if the build can't be had."""
    if not may_be_lacking(stack, request):
        return None
    return _lack_in_channels(stack, request, solver) if condas_tensorflow(stack) else _lack_in_index(stack, solver)


def _lack_in_index(stack: Stack, solver: Solver) -> Finding | None:
    """Many networks let through only the usual index, so it counts too if PyTorch's own can't be reached."""
    from provisioner.packages.pypi.torch_index import MIRROR_HINT

    if error := _error_from_index(stack, solver):
        message = f"PyTorch {stack.torch} ({stack.torch_variant}) can't be had from PyTorch's own index."
        said = [line.strip() for line in error.message.splitlines() if "warning:" not in line]
        return Finding("build-lacking", "warning", message, tuple(said[:5]), advice(MIRROR_HINT))
    return None


def _error_from_index(stack: Stack, solver: Solver) -> GpuenvError | None:
    try:
        solver.part("pip", replace(stack, pip=tuple(filter(wheel_of, stack.pip)), sources=(), as_of=None))
    except GpuenvError as error:
        if error.status == Exit.USAGE:
            raise
        return error
    return None


def earlier_in_index(first: Plan, request: Request, solver: Solver) -> Plan | None:
    """Find the next choice that PyTorch's index has, if it answers. A mirror may hold only some of the builds."""
    if first.stack.torch_variant == USUAL_VARIANT:
        return None
    tried = set()
    for plan in chain([first], later_choices(request, first.machine, load_catalog())):
        if (plan.stack.torch, plan.stack.torch_variant) in tried:
            continue
        tried.add((plan.stack.torch, plan.stack.torch_variant))
        if plan.stack.torch_variant == USUAL_VARIANT or not (error := _error_from_index(plan.stack, solver)):
            return replace(plan, stack=with_constraints(plan.stack, request.constraints))
        if error.code not in ("unsolvable", "not-found"):
            break
    return None


def _lack_in_channels(stack: Stack, request: Request, solver: Solver) -> Finding | None:
    """A fault of the network is raised."""
    added = set(map(package_name, request.conda))
    try:
        solver.part("conda", replace(stack, conda=tuple(s for s in stack.conda if package_name(s) not in added)))
    except Unsolvable as error:
        message = (
            f"The conda channels lack the {stack.variant} build of TensorFlow {stack.tensorflow}, or a package that it "
            "needs."
        )
        fix = f"If you use a mirror, ask its admin for {condas_tensorflow(stack)}, which suits the card better."
        return Finding("build-lacking", "warning", message, tuple(error.message.splitlines()[1:6]), advice(fix))
    return None


def for_usual_build(request: Request) -> Request:
    return replace(request, variant=USUAL_VARIANT)


def without_usual_build(lack: Finding, refusal: GpuenvError) -> GpuenvError:
    """The error for a request that no usual build can meet in the lacking one's place."""
    message = "\n".join((lack.message, *lack.evidence, f"The usual build can't take its place. {refusal.message}"))
    return GpuenvError(lack.code, message, f"{lack.fix}\n{refusal.hint}")
