"""Runs TensorFlow's own import, and then turns the module into the 1.x one."""

from __future__ import annotations

import os
import sys
from types import ModuleType
from typing import Callable

from . import finders, missing


def load(tensorflow: ModuleType, execute: Callable[[ModuleType], None], version: str) -> None:
    """`execute` runs tensorflow/__init__.py in the module, which then claims to be the 1.x release `version`."""
    sys.meta_path[:] = [finder for finder in sys.meta_path if not isinstance(finder, finders.Finder)]  # on a reload
    # Keras picks its classes by this variable while it is imported. TensorFlow 2 sets it, and children inherit it.
    os.environ.pop("TF2_BEHAVIOR", None)
    execute(tensorflow)
    os.environ.pop("TF2_BEHAVIOR", None)

    from . import internals, public_api  # they import TensorFlow

    missing.VERSIONS.update(served=version, installed=tensorflow.__version__)
    public_api.switch(tensorflow, version)
    internals.restore()
    sys.meta_path.insert(0, finders.Aliases())
    sys.meta_path.append(finders.Absent())
