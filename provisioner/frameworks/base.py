"""What gpuenv must know of a framework, beyond the rows of its builds."""

from __future__ import annotations

from typing import NamedTuple


class Framework(NamedTuple):
    """A library that computes on the GPU, and for which gpuenv chooses a build."""

    name: str  # its module, its field in a Request and a Stack, its key in a spec, and its folder in envspecs/
    title: str  # in messages
    short: str  # its option, and the start of its envs' names
    distributions: tuple[str, ...]  # the packages that hold it, and so overwrite one another
    wheels: tuple[str, ...]  # those of them that other packages ask for
    companions: tuple[str, ...]  # the packages that each patch has one version of
    modules: tuple[str, ...]  # the imports that the hook waits for
    defaults: tuple[tuple[str, str], ...]  # variables for an env with a GPU, unless the user sets them
    uses_xla: bool  # it compiles PTX as it runs, which takes ptxas and a driver as new as its CUDA
    first_for_keras_3: str  # the oldest release that Keras 3 runs on
    gpus_in_r: str  # a call of reticulate's that shows the {device}, GPU or CPU, whose {name} is cuda or cpu
    probes: tuple[str, ...]  # check_NAME, which imports it, lists its GPUs and computes, and what that loads

    @property
    def option(self) -> str:
        return f"--{self.short}"
