"""The error for a part of TensorFlow 1 that this env lacks."""

from __future__ import annotations

VERSIONS = {"served": "1.15.5", "installed": "2.5"}  # `start.load` puts in the env's own


def message(part: str) -> str:
    """Name the part, as in "tensorflow.contrib.gan", and the way on. Raise it as whichever error Python would."""
    release = ".".join(VERSIONS["served"].split(".")[:2])
    return (
        f"{part} isn't in this env, which runs TensorFlow {release} code on TensorFlow {VERSIONS['installed']}.\n"
        f"If the real {release} has it, replace that part of your code, or run it on the CPU in the env from:  "
        f"gpuenv create --tf {release} --cpu"
    )
