"""Makes the files that keep a later `pip install` or `conda install` within a stack's caps (its version limits)."""

from __future__ import annotations

from provisioner.decide.request import TENSORFLOW_PACKAGES, canonical_name, package_name
from provisioner.frameworks import TORCH
from provisioner.model import Stack

_HEADER = "# Written by gpuenv. Other versions of these would break {} or take it off the GPU.\n"
TIED_HEADING = "# Newer versions of these are not made for this TensorFlow."
_CONDA_PINNED = ("python", "cudatoolkit", "cuda-version", "cudnn")


def own_tensorflow(stack: Stack) -> tuple[str, ...]:
    """The stack's pip requirements for TensorFlow itself."""
    return tuple(spec for spec in stack.pip if package_name(spec) in TENSORFLOW_PACKAGES)


def condas_tensorflow(stack: Stack) -> str | None:
    """The stack's conda spec for TensorFlow, if it gets that from conda and not from pip."""
    return next((spec for spec in stack.conda if package_name(spec) in TENSORFLOW_PACKAGES), None)


def other_tensorflows(stack: Stack) -> tuple[str, ...]:
    """The packages that would overwrite this stack's TensorFlow, since they hold the same files."""
    own = {package_name(spec) for spec in stack.pip}
    return tuple(name for name in ("tensorflow", "tensorflow-gpu", "tensorflow-cpu") if name not in own)


def tied_limits(stack: Stack) -> tuple[str, ...]:
    """Limits that hold the packages tied to TensorFlow to versions that work with this stack's release."""
    from provisioner.catalog.load import load_catalog  # slow, and `list` comes here only to read locks
    from provisioner.decide import companions

    if not stack.tensorflow:
        return ()
    own_lines = (*stack.conda, *stack.pip, *stack.caps)
    limits = companions.tied_limits(stack, own_lines, load_catalog())
    from_sources = {canonical_name(source.name) for source in stack.sources}
    return tuple(limit for limit in limits if package_name(limit) not in from_sources)


def torch_limits(stack: Stack) -> tuple[str, ...]:
    """Limits that hold PyTorch and its companions to the stack's build, whatever asks for them."""
    from provisioner.catalog.load import load_catalog
    from provisioner.decide import torch_lines

    build = load_catalog().build_of(stack, TORCH) if stack.torch else None
    return tuple(torch_lines.pins(build, stack.torch, stack.torch_variant).values()) if build and stack.torch else ()


def pip_constraints(stack: Stack) -> str:
    """The text of the env's constraints.txt."""
    lines = list(dict.fromkeys((*stack.caps, *stack.overrides)))
    if stack.tensorflow:
        lines += own_tensorflow(stack)
        for name in other_tensorflows(stack):
            may_stay = not stack.cuda or (name == "tensorflow" and condas_tensorflow(stack))  # pip sees conda's by it
            lines.append(f"{name}=={stack.tensorflow}" if may_stay else f"{name}<0")
        lines += [TIED_HEADING, *tied_limits(stack)]
    lines += torch_limits(stack)
    return _HEADER.format(stack.framework.title) + "".join(f"{line}\n" for line in lines)


def pip_config(constraints_url: str) -> str:
    """The text of the env's pip.conf. It takes an address, not a path, because pip splits this value at spaces."""
    return f"# Written by gpuenv.\n[install]\nconstraint = {constraints_url}\n"


def conda_pins(stack: Stack) -> str:
    """The text of conda-meta/pinned. It has no comment, since mamba takes every line for a pin."""
    lines = [
        f"{name} {spec.partition('=')[2]}.*" for spec in stack.conda if (name := package_name(spec)) in _CONDA_PINNED
    ]
    lines += [conda_cap(cap) for cap in stack.caps if not cap.startswith("nvidia-")]
    if spec := condas_tensorflow(stack):  # or an update could swap it for the CPU's build
        lines.append(spec.replace("=", " "))
    elif stack.tensorflow:  # conda can't see pip's TensorFlow, and would put its own over it
        lines += ["tensorflow <0.0a0", "tensorflow-base <0.0a0"]
    lines += ["pytorch <0.0a0"] if stack.torch else []
    return "".join(f"{line}\n" for line in lines)


def conda_cap(cap: str) -> str:
    """A cap as conda writes it: "numpy <2" for "numpy<2"."""
    start = min(cap.index(sign) for sign in "<>=!" if sign in cap)
    return f"{cap[:start]} {cap[start:]}"
