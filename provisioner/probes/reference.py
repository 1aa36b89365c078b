"""The inputs of the checks' computations, and the answers that numpy computes on the CPU in double precision."""

import importlib
from typing import Any, Dict, List, Tuple

np: Any = importlib.import_module("numpy")

Facts = Dict[str, Any]
Outcome = Tuple[Any, List[str]]  # a value, and the devices that made it

RATE, EPOCHS = 0.02, 5


def sample(*shapes: Tuple[int, ...]) -> List[Any]:
    random = np.random.RandomState(0)
    return [random.standard_normal(shape).astype("float32") for shape in shapes]


def training_sample() -> List[Any]:
    """The images, the targets and the two weights of a small network."""
    images, targets, filters, dense = sample((16, 8, 8, 2), (16, 1), (3, 3, 2, 4), (6 * 6 * 4, 1))
    return [images, targets, filters / 5, dense / 10]


def train_with_keras(api: Any, file: str, images: Any, targets: Any, filters: Any, dense: Any) -> Tuple[Any, Any]:
    """Train that network, save it and load it. Returns both models."""
    inputs = api.Input(shape=(8, 8, 2))
    features = api.layers.Conv2D(4, 3, activation="tanh", use_bias=False)(inputs)
    model = api.Model(inputs, api.layers.Dense(1, use_bias=False)(api.layers.Flatten()(features)))
    model.set_weights([filters, dense])
    model.compile(optimizer=api.optimizers.SGD(RATE), loss="mse")
    model.fit(images, targets, batch_size=len(images), epochs=EPOCHS, shuffle=False, verbose=0)
    model.save(file)
    return model, api.models.load_model(file, compile=False)


def patches(images: Any) -> Any:
    """Every 3 by 3 window as a vector, which makes a convolution a matrix product."""
    height, width = images.shape[1] - 2, images.shape[2] - 2
    windows = [images[:, row : row + height, column : column + width] for row in range(3) for column in range(3)]
    return np.concatenate(windows, axis=3).astype("float64")


def train_in_numpy(images: Any, targets: Any, filters: Any, dense: Any) -> Any:
    count = len(images)
    windows = patches(images).reshape(-1, filters[..., 0].size)
    filters = filters.reshape(windows.shape[1], -1)
    for _ in range(EPOCHS):
        hidden = np.tanh(windows.dot(filters)).reshape(count, -1)
        slope = 2 * (hidden.dot(dense) - targets) / count
        hidden_slope = (slope.dot(dense.T) * (1 - hidden**2)).reshape(len(windows), -1)
        filters, dense = filters - RATE * windows.T.dot(hidden_slope), dense - RATE * hidden.T.dot(slope)
    return np.tanh(windows.dot(filters)).reshape(count, -1).dot(dense)


def measure(outcome: Outcome, expected: Any) -> Facts:
    """The largest error, as a share of the largest expected value. A NaN anywhere makes it NaN."""
    value, devices = outcome
    if value.shape != expected.shape:
        raise ValueError(f"the result has shape {value.shape}, not {expected.shape}")
    deviation = float(np.abs(value - expected).max() / np.abs(expected).max())
    return {"deviation": deviation, "devices": sorted({":".join(name.split(":")[-2:]) for name in devices})}
