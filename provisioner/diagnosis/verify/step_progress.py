"""Tells the user what the check is doing, and goes on telling while a step on the GPU takes long."""

from __future__ import annotations

import contextlib
import threading
import time
from collections.abc import Callable, Iterator

from provisioner.probe_report import Step
from provisioner.system.log import Passing, Progress

_SECONDS_BETWEEN_REPORTS = 60.0


@contextlib.contextmanager
def reporting(progress: Progress, limit: float) -> Iterator[Callable[[Step], None]]:
    """Give the function to call as each step begins. `limit` is the seconds that the whole check may take."""
    current, began, ended = Step("start"), time.monotonic(), threading.Event()

    def on_step(step: Step) -> None:
        nonlocal current
        current = step
        slow = " (a first start can take many minutes)" if step.name == "matmul GPU:0" else ""
        progress(Passing(step.doing[0].upper() + step.doing[1:] + slow))

    def keep_reporting() -> None:
        while not ended.wait(_SECONDS_BETWEEN_REPORTS):
            if current.subject.startswith("GPU"):
                progress(
                    f"  Still {current.doing}, after {(time.monotonic() - began) / 60:.0f} of at most {limit / 60:.0f} "
                    f"minutes. The driver may be compiling GPU code for this card, and keeps the result."
                )

    progress("Checking the env")
    reporter = threading.Thread(target=keep_reporting, daemon=True)
    reporter.start()
    try:
        yield on_step
    finally:
        ended.set()
        reporter.join()
