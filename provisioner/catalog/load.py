"""Loads the catalogue in envspecs/.

Parsing and checking it takes several times as long as all the rest of `plan`, so the checked rows are cached.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Iterable, Mapping
from functools import cache, partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from provisioner import model
from provisioner.model import Capability, Stack
from provisioner.system import datafiles

if TYPE_CHECKING:  # a command imports only the classes of the rows that it loads
    from provisioner.catalog.causes import Causes
    from provisioner.catalog.libraries import CudaLibrary
    from provisioner.catalog.schema import CardNames, Catalog, KnimeNodes

TENSORFLOW = "frameworks/tensorflow"
BUILDS = f"{TENSORFLOW}/builds.yaml"
COMPANIONS = f"{TENSORFLOW}/companions.yaml"
DATES = f"{TENSORFLOW}/dates.yaml"
TORCH_BUILDS = "frameworks/torch/builds.yaml"
_LIBRARIES = "nvidia/libraries.yaml"
_PROFILES = "hosts/profiles.yaml"

# The code that decides what the cache holds. A change in it makes the cache miss, as one in the data does.
_CODE = (
    *(
        Path(__file__).with_name(f"{name}.py")
        for name in ("causes", "fields", "libraries", "load", "messages", "rows", "schema", "validate")
    ),
    Path(model.__file__),
)
_CLASS = "@"  # the key under which a cached row names its class


@cache
def load_catalog() -> Catalog:
    files = BUILDS, "nvidia/cuda.yaml", _LIBRARIES, _PROFILES, COMPANIONS, DATES, TORCH_BUILDS
    return cast("Catalog", _load("catalog", "schema", *files))


@cache
def load_libraries() -> Mapping[str, CudaLibrary]:
    return cast("Mapping[str, CudaLibrary]", _load("libraries", "libraries", _LIBRARIES))


@cache
def load_card_names() -> CardNames:
    return cast("CardNames", _load("card_names", "schema", "nvidia/gpus.yaml"))


@cache
def load_causes() -> Causes:
    from provisioner.catalog.causes import diagnosis_modules

    messages = sorted(f"messages/{file.name}" for file in (datafiles.ENVSPECS / "messages").glob("*.yaml"))
    return cast("Causes", _load("causes", "causes", "causes.yaml", *messages, code=diagnosis_modules()))


@cache
def load_knime_nodes() -> tuple[KnimeNodes, ...]:
    return cast("tuple[KnimeNodes, ...]", _load("knime_nodes", "schema", "hosts/knime.yaml", _PROFILES))


def pins_file(release: str, variant: str, platform: str) -> Path:
    """Return the path of the file that lists the package versions that a build was tested with."""
    return datafiles.ENVSPECS / TENSORFLOW / "pins" / variant / platform / f"{release}.txt"


def all_tested_pins(platform: str) -> set[str]:
    """Return the tested package versions of every build on this platform."""
    return {pin for build in load_catalog().builds for pin in _pins(pins_file(build.release, build.variant, platform))}


def tested_pins(stack: Stack) -> tuple[str, ...]:
    """Return the package versions that this stack's build was tested with. A solve keeps each that still fits."""
    # A lock may name any variant, so the path comes from the row. PyTorch's wheels pin what matters to them.
    build = load_catalog().build_of(stack) if stack.tensorflow else None
    return _pins(pins_file(build.release, build.variant, stack.platform)) if build else ()


def _pins(file: Path) -> tuple[str, ...]:
    lines = file.read_text(encoding="utf-8").splitlines() if file.exists() else []
    return tuple(line for line in lines if line and not line.startswith("#"))


def _load(name: str, module: str, *files: str, code: Iterable[Path] = ()) -> Any:
    """Return what `validate.read_NAME` makes of these files, cached. `module` defines the classes of its rows."""
    # A cached file can name these classes and no others, so reading one runs no other code.
    defined = vars(import_module(f"provisioner.catalog.{module}")).values()
    classes = {kind.__name__: kind for kind in defined if isinstance(kind, type) and dataclasses.is_dataclass(kind)}

    def make() -> Any:
        from provisioner.catalog import validate

        return _to_json(getattr(validate, f"read_{name}")(*files))

    sources = [*(datafiles.ENVSPECS / file for file in files), *_CODE, *code]
    return datafiles.cached(name, sources, make, partial(_from_json, {**classes, "Capability": Capability}))


def _to_json(value: Any) -> Any:
    if isinstance(value, Capability):
        return {_CLASS: "Capability", **value._asdict()}
    if dataclasses.is_dataclass(value):
        stated = (field.name for field in dataclasses.fields(value) if getattr(value, field.name) != field.default)
        fields = {name: _to_json(getattr(value, name)) for name in stated}
        return {_CLASS: type(value).__name__, **fields}
    if isinstance(value, dict):
        return {key: _to_json(item) for key, item in value.items()}
    return [_to_json(item) for item in value] if isinstance(value, tuple) else value


def _from_json(classes: Mapping[str, Any], data: Any) -> Any:
    if type(data) is dict:
        items = {key: _from_json(classes, item) for key, item in data.items()}
        return classes[items.pop(_CLASS)](**items) if _CLASS in items else items
    return tuple([_from_json(classes, item) for item in data]) if type(data) is list else data
