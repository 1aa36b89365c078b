"""Serves tensorflow.contrib.X from the module contrib.X of this package, and tensorflow.examples.X likewise.

A part is loaded when it is first imported or reached as an attribute. It may be a file, or a module that its parent
holds as an attribute, such as one of tf_slim's. Either way it can be imported, and so can the parts below it.
"""

from __future__ import annotations

import importlib
import importlib.util
import pkgutil
import sys
from types import ModuleType
from typing import Any

from . import missing

ROOTS = ("contrib", "examples")


class Served(ModuleType):
    """Stands for its source under the 1.x name."""

    def __init__(self, name: str, source: ModuleType) -> None:
        super().__init__(name, source.__doc__)
        self.__path__ = []
        self._gpuenv_source = source

    def __getattr__(self, name: str) -> Any:
        source = self._gpuenv_source
        if name == "__all__":
            return getattr(source, name, [each for each in dir(source) if not each.startswith("_")])
        if name.startswith("__"):
            return getattr(source, name)
        try:
            value = getattr(source, name)
        except AttributeError:
            if not _has_file(source, name):
                raise AttributeError(missing.message(f"{self.__name__}.{name}")) from None
        else:
            if not isinstance(value, ModuleType):
                return value
        return importlib.import_module(f"{self.__name__}.{name}")

    def __setattr__(self, name: str, value: Any) -> None:
        """Importing a module must not hide its parent's function of the same name, such as `arg_scope`."""
        if not (isinstance(value, Served) and callable(vars(self._gpuenv_source).get(name))):
            super().__setattr__(name, value)

    def __dir__(self) -> list[str]:
        files = pkgutil.iter_modules(getattr(self._gpuenv_source, "__path__", []))
        return sorted({*dir(self._gpuenv_source), *(file.name for file in files)})


def exists(name: str) -> bool:
    """Whether there is a part with this full name. Its parent has been imported."""
    parent, child = _place(name)
    return _has_file(parent, child) or isinstance(getattr(parent, child, None), ModuleType)


def load(name: str) -> Served:
    parent, child = _place(name)
    held = vars(parent).get(child)
    if not isinstance(held, ModuleType):
        own_file = _has_file(parent, child)
        held = importlib.import_module(f"{parent.__name__}.{child}") if own_file else getattr(parent, child)
    return Served(name, held)


def _place(name: str) -> tuple[ModuleType, str]:
    parent, _, child = name.rpartition(".")
    return sys.modules[__package__] if parent == "tensorflow" else sys.modules[parent]._gpuenv_source, child


def _has_file(parent: ModuleType, child: str) -> bool:
    name = f"{parent.__name__}.{child}"
    return name in sys.modules or (hasattr(parent, "__path__") and importlib.util.find_spec(name) is not None)
