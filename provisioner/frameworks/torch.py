"""PyTorch."""

from provisioner.frameworks.base import Framework

TORCH = Framework(
    name="torch",
    title="PyTorch",
    short="torch",
    distributions=("torch", "pytorch", "pytorch-gpu", "pytorch-cpu"),
    wheels=("torch",),
    companions=("torchvision", "torchaudio"),
    modules=("torch", "keras"),  # Keras reads its back end's name before it imports torch
    defaults=(),
    uses_xla=False,
    first_for_keras_3="2.1",
    gpus_in_r='reticulate::import("torch")$zeros(1L, device = "{name}")$device',
    probes=("check_torch", "reference"),
)
