"""Makes each module of contents.py when it is first reached, so that a program loads only what it uses."""

from __future__ import annotations

import importlib
import sys
from types import ModuleType

from .contents import ASSEMBLED, WHOLE

_TOP = __name__.rsplit(".", 2)[0] + "."


def attach(name: str) -> None:
    """Give the module with this full name the modules that the tables put below it."""
    module, path = sys.modules[name], name[len(_TOP) :] + "."
    children = {each[len(path) :].partition(".")[0] for each in (*ASSEMBLED, *WHOLE) if each.startswith(path)}

    def on_first_use(child: str) -> ModuleType:
        if child not in children:
            raise AttributeError(child)
        return _made(path + child)

    for child in children & set(vars(module)):
        _made(path + child)  # the attribute is a function, such as arg_scope, and only an import finds the module
    vars(module).update(__getattr__=on_first_use, __dir__=lambda: sorted({*vars(module), *children}))


def _made(path: str) -> ModuleType:
    name = _TOP + path
    if name in sys.modules:
        return sys.modules[name]
    if path in WHOLE:
        sys.modules[name] = importlib.import_module(WHOLE[path], __package__)
        return sys.modules[name]
    module = ModuleType(name)
    for home, entries in ASSEMBLED.get(path, {}).items():
        source = importlib.import_module(home, __package__)
        for entry in _public(source) if entries == "*" else entries.split():
            ours, _, theirs = entry.partition("=")
            setattr(module, ours, getattr(source, theirs or ours))
    vars(module)["__all__"] = _public(module)
    sys.modules[name] = module
    attach(name)
    return module


def _public(module: ModuleType) -> list[str]:
    return [name for name in getattr(module, "__all__", vars(module)) if not name.startswith("_")]
