"""Follows uv's downloads. In a pipe, uv tells only when it begins and ends a wheel, and only of the larger ones."""

from __future__ import annotations

import re

from provisioner.system.meters import Meter

_BEGUN = re.compile(r"Downloading (\S+) \((\d+(?:\.\d+)?)([KMG])iB\)")
_ENDED = re.compile(r" Download(?:ed|ing) (\S+)")


class WheelMeter(Meter):
    def __init__(self) -> None:
        super().__init__("pip", steady=False)

    def hear(self, line: str) -> None:
        """Take in a line that uv printed."""
        if begun := _BEGUN.fullmatch(line):
            self.expect(begun[1], int(float(begun[2]) * 1024 ** " KMG".index(begun[3])))
            self.advance(begun[1], 0)
        elif ended := _ENDED.fullmatch(line):
            self.finish(ended[1])
