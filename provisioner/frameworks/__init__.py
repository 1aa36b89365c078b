"""The frameworks that gpuenv builds envs for. Each has a module here, a probe, and a folder in envspecs/frameworks/."""

from provisioner.frameworks.base import Framework
from provisioner.frameworks.tensorflow import TENSORFLOW
from provisioner.frameworks.torch import TORCH

__all__ = ["FRAMEWORKS", "TENSORFLOW", "TORCH", "Framework"]

FRAMEWORKS = {each.name: each for each in (TENSORFLOW, TORCH)}  # in an env with several, the first leads the choice
