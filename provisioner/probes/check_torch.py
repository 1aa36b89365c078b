"""Imports PyTorch, lists its GPUs, and runs small computations that are measured against numpy's answers."""

import importlib
import os
import sys
from functools import partial
from typing import Any, Callable, Dict, List, Tuple

Facts = Dict[str, Any]
Kernel = Callable[[Any, str], Facts]


def load() -> Facts:
    """Import it and describe its build. These calls answer without a driver."""
    torch = importlib.import_module("torch")
    version, _, local = torch.__version__.partition("+")
    targets = getattr(torch._C, "_cuda_getArchFlags", str)() if torch.version.cuda else ""
    facts = {"version": version, "local": local, "path": torch.__file__, "cuda": torch.version.cuda or ""}
    return dict(facts, targets=(targets or "").split())


def lists_without_opening(torch: Any) -> bool:
    return True


def list_gpus(torch: Any) -> Facts:
    """device_count() alone asks NVML, and counts cards that CUDA can't start. The reason goes to the log."""
    return {"count": torch.cuda.device_count() if torch.cuda.is_available() else 0}


def kernels(sibling: Callable[[str], Any]) -> List[Tuple[str, Kernel]]:
    found = [("matmul", matmul), ("convolution", convolution), ("training", training)]
    found += [("keras", keras)] if os.environ.get("KERAS_BACKEND") == "torch" else []
    return [(kind, partial(kernel, sibling("reference"))) for kind, kernel in found]


def matmul(reference: Any, torch: Any, device: str) -> Facts:
    a, b = reference.sample((128, 256), (256, 64))
    result = torch.matmul(*tensors(torch, device, a, b))
    return measure(reference, result, [result], a.astype("float64").dot(b))


def convolution(reference: Any, torch: Any, device: str) -> Facts:
    images, filters = reference.sample((4, 16, 16, 8), (3, 3, 8, 16))
    result = convolve(torch, *tensors(torch, device, images, filters))
    return measure(reference, result, [result], reference.patches(images).dot(filters.reshape(-1, 16)))


def training(reference: Any, torch: Any, device: str) -> Facts:
    """Train from fixed weights, which also runs the backward kernels and PyTorch's own element-wise ones."""
    arrays = reference.training_sample()
    images, targets, filters, dense = tensors(torch, device, *arrays)
    optimizer = torch.optim.SGD([filters.requires_grad_(), dense.requires_grad_()], lr=reference.RATE)

    def predict() -> Any:
        return torch.tanh(convolve(torch, images, filters)).reshape(len(images), -1) @ dense

    for _ in range(reference.EPOCHS):
        optimizer.zero_grad()
        torch.nn.functional.mse_loss(predict(), targets).backward()
        optimizer.step()
    return measure(reference, predict(), [filters.grad, dense.grad], reference.train_in_numpy(*arrays))


def keras(reference: Any, torch: Any, device: str) -> Facts:
    """Train a Keras model from fixed weights, save it, load it, and predict with the loaded one."""
    api, arrays = importlib.import_module("keras"), reference.training_sample()
    if api.backend.backend() != "torch" or sys.modules["torch"] is not torch:
        raise RuntimeError(f"Keras runs on {api.backend.backend()}, and not on PyTorch")
    with api.device(name_of(device)):
        model, loaded = reference.train_with_keras(api, "model.keras", *arrays)
        result = loaded(arrays[0])
    return measure(reference, result, [weight.value for weight in model.weights], reference.train_in_numpy(*arrays))


def convolve(torch: Any, images: Any, filters: Any) -> Any:
    """Convolve with the channels last, as the reference has them."""
    return torch.nn.functional.conv2d(images.permute(0, 3, 1, 2), filters.permute(3, 2, 0, 1)).permute(0, 2, 3, 1)


def name_of(device: str) -> str:
    return "cpu" if device.startswith("CPU") else device.replace("GPU", "cuda")


def tensors(torch: Any, device: str, *arrays: Any) -> List[Any]:
    return [torch.tensor(array, device=name_of(device)) for array in arrays]


def measure(reference: Any, result: Any, others: List[Any], expected: Any) -> Facts:
    places = (each.device for each in (result, *others))
    devices = [f"GPU:{place.index}" if place.type == "cuda" else f"{place.type.upper()}:0" for place in places]
    facts: Facts = reference.measure((result.detach().cpu().numpy(), devices), expected)
    return facts
