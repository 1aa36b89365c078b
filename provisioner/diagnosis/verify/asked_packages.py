"""Lists the packages that an env was asked to hold."""

from __future__ import annotations

from provisioner.catalog.load import load_catalog
from provisioner.decide.request import TENSORFLOW_PACKAGES, package_name
from provisioner.frameworks import TORCH
from provisioner.model import Env, Stack


def asked_names(env: Env) -> list[str]:
    """The canonical names of the packages that were asked for. Python, frameworks and CUDA have their own checks."""
    stack = env.stack
    if stack.python is None:
        return []
    specs = (*stack.pip, *stack.conda, *(source.name for source in stack.sources), *env.added)
    return sorted(set(map(package_name, specs)) - _basic_names(stack))


def _basic_names(stack: Stack) -> set[str]:
    specs = ["", "python", "pip", "vc14_runtime", "cudnn", *TENSORFLOW_PACKAGES, *(TORCH.wheels if stack.torch else ())]
    specs += build.lacks if (build := load_catalog().build_of(stack, TORCH)) else ()
    if cuda := load_catalog().every_cuda.get(stack.cuda or ""):
        specs += [cuda.pin, *cuda.conda, *cuda.several_gpus]
        specs += [*cuda.ptxas.conda, *cuda.ptxas.pip] if cuda.ptxas else []
    return set(map(package_name, specs))
