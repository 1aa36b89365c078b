"""Works out which requirements hold in place of what a stack's packages ask for."""

from __future__ import annotations

from provisioner.decide.request import package_name
from provisioner.model import Stack
from provisioner.packages.constraints import other_tensorflows, own_tensorflow

_NO_VERSION = "<0"  # the override that leaves a package out, as in keras-nightly<0


def replacements(stack: Stack) -> dict[str, str]:
    """The requirement that holds for each overridden package, by its name.

    A package that was written for the release which the stack serves asks for that TensorFlow, and gets the stack's.
    """
    lines = (*stack.overrides, *(own_tensorflow(stack) if stack.serves else ()))
    return {package_name(line): line for line in lines if not line.endswith(_NO_VERSION)}


def left_out(stack: Stack) -> tuple[str, ...]:
    """The packages that aren't installed, whatever asks for them."""
    named = (package_name(line) for line in stack.overrides if line.endswith(_NO_VERSION))
    return (*(other_tensorflows(stack) if stack.tensorflow else ()), *named)


def layer_release(stack: Stack) -> str | None:
    """The release of TensorFlow 1 whose API a layer in the env presents. Code for a 2.x needs no layer."""
    return stack.serves if stack.serves and stack.serves.startswith("1.") else None
