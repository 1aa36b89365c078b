"""Finds out whether the channels lack the conda build that gpuenv chose, so that the usual build can take its place."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from provisioner.decide.request import package_name
from provisioner.errors import GpuenvError
from provisioner.model import USUAL_VARIANT, Finding, Request, Stack, advice
from provisioner.packages.constraints import condas_tensorflow
from provisioner.packages.unsolvable import Unsolvable

if TYPE_CHECKING:
    from provisioner.building.solver import Solver


def may_be_lacking(stack: Stack, request: Request) -> bool:
    """Whether the stack's TensorFlow is from conda, and gpuenv's own choice. One that the user named stays."""
    return request.variant is None and condas_tensorflow(stack) is not None


def lack_of(stack: Stack, request: Request, solver: Solver) -> Finding | None:
    """The warning, if the channels answer and can't supply the build. A fault of the network is raised."""
    if not may_be_lacking(stack, request):
        return None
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
    """The error for a request that no build of TensorFlow's own can meet in the lacking one's place."""
    message = f"{lack.message}\nTensorFlow's own build can't take its place. {refusal.message}"
    return GpuenvError(lack.code, message, f"{lack.fix}\n{refusal.hint}")
