"""Tells an install that failed from one that was got past, and keeps what it only named from counting as installed."""

from __future__ import annotations

from dataclasses import replace
from math import inf

from provisioner.diagnosis.observation import STATED_CUDA, Observation, Sign

INSTALL_FAILURES = (
    *("gpu-stub", "extra-unmet", "path-too-long", "no-distribution", "conda-sees-no-driver", "conda-python"),
    *("not-in-channels", "install-stopped"),
)
TENSORFLOW_RAN = (
    *("cpu-features", "onednn", "opened", "not-opened", "gpu-created", "gpu-count"),
    *("init-failed", "libraries-skipped"),
)
_VERSIONS = (
    *("tensorflow-version", "tensorflow-shortened", "tensorflow-package", "package", "python-version"),
    *("cuda-installed", "cudnn-installed", *STATED_CUDA),
)


def settle_installs(observed: Observation) -> Observation:
    """Drop the failures that a later install or run got past, and the versions that a failed install names."""
    if not (failures := observed.signs_of(*INSTALL_FAILURES)):
        return observed
    # Windows' path limit leaves half a TensorFlow, so an import shows no success there.
    imports = () if observed.signs_of("path-too-long") else ("in-the-import", "runtime-failed")
    successes = [sign.at for sign in observed.signs_of("install-done", *TENSORFLOW_RAN, *imports)]
    failed, past = failures[-1].at, max(successes, default=-1)
    start = max((at for at in successes if at < failed), default=-1)
    end = min((at for at in successes if at > failed), default=inf)
    versions, done = _VERSIONS if installs_tensorflow(observed) else (), observed.lines("install-done")

    def is_void(sign: Sign) -> bool:
        if sign.name in versions:
            return start < sign.at < end and sign.line not in done
        return sign.name in INSTALL_FAILURES and sign.at < past

    return replace(observed, signs=tuple(sign for sign in observed.signs if not is_void(sign)))


def installs_tensorflow(observed: Observation) -> bool:
    """Whether TensorFlow is among what the text tries to install."""
    named = any("tensorflow" in line.lower() for line in observed.lines(*INSTALL_FAILURES))
    return named or bool(observed.signs_of("install-asked", "extra-unmet"))
