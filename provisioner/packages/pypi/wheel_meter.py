"""Follows uv's downloads.

In a pipe, uv tells only when it begins and ends a wheel, and only of the larger ones. In between, the bytes are
estimated from what this computer receives. Other traffic makes the estimate early, so only uv ends a wheel.
"""

from __future__ import annotations

import contextlib
import re
import threading
from collections.abc import Callable, Mapping
from dataclasses import replace

from provisioner.system.meters import Meter, Reading

_BEGUN = re.compile(r"Downloading (\S+) \((\d+(?:\.\d+)?)([KMG])iB\)")
_ENDED = re.compile(r" Download(?:ed|ing) (\S+)")
_MOST = 0.99  # of a wheel that hasn't ended


def received_bytes() -> Mapping[str, int]:
    """What each network interface has received, or nothing if the system doesn't tell."""
    import psutil

    with contextlib.suppress(OSError, RuntimeError, ValueError, psutil.Error):
        return {name: counters.bytes_recv for name, counters in psutil.net_io_counters(pernic=True).items()}
    return {}


class WheelMeter(Meter):
    """`beside` counts the downloads that gpuenv makes itself at the same time."""

    def __init__(self, beside: Meter, received: Callable[[], Mapping[str, int]] = received_bytes) -> None:
        super().__init__("pip")
        self._beside, self._received = beside, received
        self._start: tuple[Mapping[str, int], int] | None = None
        self._estimate = 0
        self._lock = threading.Lock()

    def hear(self, line: str) -> None:
        """Take in a line that uv printed."""
        if begun := _BEGUN.fullmatch(line):
            self._start = self._start or (self._received(), self._beside.read().done)
            self.expect(begun[1], int(float(begun[2]) * 1024 ** " KMG".index(begun[3])))
            self.advance(begun[1], 0)
        elif ended := _ENDED.fullmatch(line):
            self.finish(ended[1])

    def read(self) -> Reading:
        known = super().read()
        if not (known.busy and self._start):
            return known
        before, own_before = self._start
        # The busiest interface, and not the sum: through a VPN or a local proxy, each byte passes two.
        gained = max((count - before.get(name, count) for name, count in self._received().items()), default=0)
        most = known.done + int((known.total - known.done) * _MOST)
        with self._lock:
            self._estimate = max(self._estimate, min(gained - (self._beside.read().done - own_before), most))
            return replace(known, done=max(known.done, self._estimate), exact=False)
