"""Puts the 1.x API, which TensorFlow 2 keeps in `compat.v1`, into the module `tensorflow` itself."""

from __future__ import annotations

import importlib
import os
import sys
from types import ModuleType
from typing import Any

from . import finders, missing, served

_KEPT = ("compat",)  # the copy in compat.v1 holds further copies of both APIs


def switch(tensorflow: ModuleType, version: str) -> None:
    v1, v2 = tensorflow.compat.v1, tensorflow.compat.v2
    _claim_version(tensorflow, version)
    names = vars(tensorflow)
    for name in [name for name in names if not name.startswith("_") and name not in _KEPT]:
        del names[name]
    public = [name for name in dir(v1) if not name.startswith("_")]
    names.update({name: vars(v1)[name] for name in public if name not in _KEPT})
    names.update(
        __all__=[*public, "__version__"],
        __path__=[os.path.dirname(names["__file__"])],  # without the folders of the 2.x API
        __getattr__=_on_first_use,
        _major_api_version=1,
    )
    for name in list(sys.modules):
        top, _, rest = name.partition(".")
        if top == "tensorflow" and rest and rest.partition(".")[0] not in finders.IMPLEMENTATION:
            del sys.modules[name]  # a module of the 2.x API, such as tensorflow.keras

    def give_v2(module: ModuleType) -> None:
        if vars(module).get("tf") is tensorflow:
            vars(module)["tf"] = v2

    finders.ADJUSTMENTS["tensorflow_estimator"] = give_v2  # it says `import tensorflow as tf`, and means 2.x


def _claim_version(tensorflow: ModuleType, version: str) -> None:
    """The real version stays in tensorflow.python.framework.versions, from where it goes into saved graphs."""
    v1, v2 = tensorflow.compat.v1, tensorflow.compat.v2
    vars(tensorflow)["__version__"] = v1.__version__ = v2.__version__ = version
    v1.VERSION = v1.version.VERSION = v2.version.VERSION = version
    v1.keras.__version__ = "2.2.4-tf"


def _on_first_use(name: str) -> Any:
    if name in (*served.ROOTS, *finders.IMPLEMENTATION):
        return importlib.import_module(f"tensorflow.{name}")
    raise AttributeError(missing.message(f"tensorflow.{name}"))
