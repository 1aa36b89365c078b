"""Runs TensorFlow's own import, and then turns the module into the 1.x one."""

from __future__ import annotations

import functools
import os
import sys
from types import ModuleType
from typing import Callable

from . import finders, missing

# tensorflow/__init__.py calls these two. Their opposites wouldn't undo all: the eager context would stay, and so would
# the classes that modules picked while they were imported.
_SWITCHES_TO_V2 = {"tensorflow.python.tf2": "enable", "tensorflow.python.compat.v2_compat": "enable_v2_behavior"}


def load(tensorflow: ModuleType, execute: Callable[[ModuleType], None], version: str) -> None:
    """`execute` runs tensorflow/__init__.py in the module, which then claims to be the 1.x release `version`."""
    if "Session" in vars(tensorflow):  # a reload, which would bring back the 2.x API
        return
    sys.meta_path[:] = [finders.Adjuster(), *(each for each in sys.meta_path if not isinstance(each, finders.Finder))]
    finders.ADJUSTMENTS.update(dict.fromkeys(_SWITCHES_TO_V2, _ignore_switch_at_import))
    os.environ.pop("TF2_BEHAVIOR", None)  # TensorFlow 2 sets it, so it may come from a parent process
    execute(tensorflow)
    os.environ.pop("TF2_BEHAVIOR", None)

    from . import internals, keras_steps, public_api, saved_files  # they import TensorFlow

    missing.VERSIONS.update(served=version, installed=tensorflow.__version__)
    public_api.switch(tensorflow, version)
    sys.meta_path.insert(0, finders.Aliases())
    sys.meta_path.append(finders.Absent())
    internals.restore()
    saved_files.keep_readable()
    finders.ADJUSTMENTS["keras.optimizers"] = keras_steps.put_in_order


def _ignore_switch_at_import(module: ModuleType) -> None:
    name = _SWITCHES_TO_V2[module.__name__]
    switch = getattr(module, name)

    @functools.wraps(switch)
    def unless_importing() -> None:
        if sys._getframe(1).f_globals.get("__name__") != "tensorflow":
            switch()

    setattr(module, name, unless_importing)
