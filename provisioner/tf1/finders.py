"""The import system's part: finds modules under their 1.x names, and adjusts a few others once they have run."""

from __future__ import annotations

import importlib
import sys
from functools import partial
from importlib.abc import Loader
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any, Callable, Sequence

from . import missing, served

# The packages that implement TensorFlow. Whatever else lies below `tensorflow` is its API.
IMPLEMENTATION = ("_api", "compiler", "core", "lite", "python", "tools")
MOVED: dict[str, str] = {}  # a 1.x module's name, and its name today
ADJUSTMENTS: dict[str, Callable[[ModuleType], None]] = {}  # for a module and each one below it


class Finder:
    """One of this package's entries in sys.meta_path."""


class Aliases(Finder):
    def find_spec(self, name: str, path: Sequence[str] | None = None, target: Any = None) -> ModuleSpec | None:
        get = _getter(name)
        return ModuleSpec(name, _Alias(get), is_package=True) if get else None


class Adjuster(Finder):
    def find_spec(self, name: str, path: Sequence[str] | None = None, target: Any = None) -> ModuleSpec | None:
        adjust = next((ADJUSTMENTS[each] for each in ADJUSTMENTS if f"{name}.".startswith(f"{each}.")), None)
        spec = PathFinder.find_spec(name, path) if adjust else None
        if adjust and spec and spec.loader:
            spec.loader = _Adjusting(spec.loader, adjust)
        return spec


class Absent(Finder):
    """Comes last, and explains the module that nobody found."""

    def find_spec(self, name: str, path: Sequence[str] | None = None, target: Any = None) -> None:
        # Only an import fails; importlib.util.find_spec gets its None.
        if name.startswith("tensorflow.") and sys._getframe(2).f_code.co_name == "_find_and_load_unlocked":
            # With a `name`, `from tensorflow.contrib import gan` would swap this error for Python's own.
            raise ModuleNotFoundError(missing.message(name))


class _Alias(Loader):
    """Gives a module one more name, and doesn't run it again."""

    def __init__(self, get: Callable[[], ModuleType]) -> None:
        self.get = get

    def exec_module(self, module: ModuleType) -> None:
        found = sys.modules[module.__name__] = self.get()
        if isinstance(found, served.Served):
            found.__spec__ = module.__spec__


class _Adjusting(Loader):
    def __init__(self, loader: Loader, adjust: Callable[[ModuleType], None]) -> None:
        self.loader, self.adjust = loader, adjust

    def exec_module(self, module: ModuleType) -> None:
        module.__loader__ = self.loader
        if module.__spec__:
            module.__spec__.loader = self.loader
        self.loader.exec_module(module)
        self.adjust(module)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.loader, name)


def _getter(name: str) -> Callable[[], ModuleType] | None:
    """What fetches the module that this name stands for, if it stands for one."""
    top, _, rest = name.partition(".")
    if name in MOVED:
        return partial(importlib.import_module, MOVED[name])
    if top != "tensorflow" or not rest or rest.partition(".")[0] in IMPLEMENTATION:
        return None
    if rest.partition(".")[0] in served.ROOTS:
        return partial(served.load, name) if served.exists(name) else None
    parent, _, child = name.rpartition(".")
    held = getattr(sys.modules[parent], child, None)
    if not isinstance(held, ModuleType):
        return None
    return partial(importlib.import_module, held.__name__)  # by its own name, since it may be a lazy stand-in
