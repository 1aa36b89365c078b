"""What a probe reports: its steps, each with the facts that it found."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from provisioner.frameworks import TENSORFLOW, Framework

KERNELS = {
    "matmul": "a matrix product",
    "convolution": "a convolution",
    "training": "a few steps of training",
    "keras": "a Keras fit, save and load",
    "xla": "an XLA-compiled operation",
}
TRIALS = {
    "tf2-model": "saving, loading and running a network as KNIME's TensorFlow 2 nodes do",
    "keras-model": "training, saving, loading and running a network as KNIME's Keras nodes do",
    "strings": "passing a text tensor as KNIME's nodes do",
    "table": "passing a table through Arrow as KNIME's nodes do",
}
_DOING = {
    "start": "starting Python",
    "import": "importing {title}",
    "first": "importing {} before {title}",
    "devices": "looking for the GPU",
    "library": "opening {}",
    "module": "importing {}, which KNIME needs",
    "ptxas": "looking for ptxas",
    "libdevice": "looking for libdevice",
    **{kind: f"running {words} on {{}}" for kind, words in KERNELS.items()},
}


@dataclass(frozen=True)
class Step:
    """One thing that a probe did, with the facts that it found or the error that stopped it."""

    kind: str
    subject: str = ""  # a library's name, or a device such as "GPU:0"
    facts: Mapping[str, Any] = field(default_factory=dict)
    error: str = ""  # the exception that ended it
    seconds: float = 0.0
    framework: Framework = TENSORFLOW  # the one under check

    @property
    def name(self) -> str:
        return self.subject if self.kind == "library" else f"{self.kind} {self.subject}".strip()

    @property
    def doing(self) -> str:
        """The step in words that can follow "while", such as "importing TensorFlow"."""
        if self.kind == "knime":
            return TRIALS[self.subject]
        return _DOING.get(self.kind, self.kind).format(self.subject, title=self.framework.title)


@dataclass(frozen=True)
class ProbeReport:
    """One run of a probe."""

    steps: tuple[Step, ...]  # those that came to an end
    log: str = ""
    unfinished: Step | None = None  # where it crashed or hung
    status: int = 0
    timed_out: bool = False
