"""The rules of diagnosis for an install with pip, uv or conda that failed."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

from provisioner.decide.request import TENSORFLOW_PACKAGES, canonical_name, matching, pip_requirement, plain_version
from provisioner.diagnosis.evidence import Evidence
from provisioner.diagnosis.hypothesis import Hypothesis
from provisioner.diagnosis.logs.installs import INSTALL_FAILURES, installs_tensorflow
from provisioner.diagnosis.wanted_env import wanted_env
from provisioner.errors import GpuenvError
from provisioner.model import WINDOWS, Request, advice
from provisioner.versions import minor_of, numbers

_BUILD = "This builds it, with a Python and packages that suit it"
_STUB_SINCE = (2, 12)
_STUB = "From 2.12 on, `tensorflow-gpu` is an empty package that fails on purpose. `tensorflow` has the GPU code."
_NO_DRIVER = "conda sees no NVIDIA driver, so it refuses every build for CUDA."
_NO_DRIVER_CURE = (
    "If the card is in this computer, have an administrator install NVIDIA's driver. "
    "If it is in another, such as a cluster's node, add --gpu with its name to this command."
)
_LONG_PATH = "A file's path passes Windows' limit of 260 characters, and pip may have left half a TensorFlow behind."
_LONG_PATH_CURE = "Use a Python in a shorter folder, or have an administrator turn on long paths (LongPathsEnabled)."
_OFFLINE_CURE = "Check the connection, and the proxy and the index that `pip config list` shows."


def failed_install(evidence: Evidence) -> Iterator[Hypothesis]:
    """Find why an install of TensorFlow or of a package that is tied to it failed."""
    observed = evidence.observed
    if not (lines := observed.lines(*INSTALL_FAILURES)):
        return
    missing = [(canonical_name(sign.values[0]), sign.values[1]) for sign in observed.signs_of("no-distribution")]
    own = [versions for name, versions in missing if name in TENSORFLOW_PACKAGES]
    tied = {name: versions for name, versions in missing if name in evidence.catalog.tied}
    if not (tied or installs_tensorflow(observed)):
        return
    asked = (*(sign.values[0] for sign in observed.signs_of("install-asked")), *own)
    versions = next(filter(None, reversed(asked)), "").rstrip(".,")
    request, release = _request_for(versions, tied, evidence)
    request = replace(request, cpu=bool(observed.signs_of("cpu-package-asked")))
    code, detail, cure = _reason(evidence, missing, bool(own or tied), versions, release)
    fixes = advice(cure, *wanted_env(evidence, request, release, _BUILD))
    yield Hypothesis(code, lines, detail, fixes=fixes)


def _request_for(versions: str, tied: dict[str, str], evidence: Evidence) -> tuple[Request, str | None]:
    """Make the request for these versions of TensorFlow, and name the release that comes nearest to them."""
    releases = evidence.catalog.releases
    pip = tuple(_requirement(name, each) for name, each in tied.items())
    if not (first := re.search(r"\d+\.\d+", versions)):
        return Request(pip=pip), None
    wanted = plain_version(versions.removeprefix("=")) or versions
    try:
        fitting = matching(wanted, [patch for build in releases.values() for patch in build.patches], "TensorFlow")
    except GpuenvError:
        fitting = []
    if fitting:
        return Request(tensorflow=wanted, pip=pip), minor_of(fitting[-1])
    earlier = [release for release in releases if numbers(release) <= numbers(first[0])]
    release = earlier[-1] if earlier else next(iter(releases))
    return Request(tensorflow=release, pip=pip), release


def _requirement(name: str, versions: str) -> str:
    try:
        return pip_requirement(name + versions.rstrip(".,"))
    except GpuenvError:
        return name


def _reason(
    evidence: Evidence, missing: list[tuple[str, str]], ours: bool, versions: str, release: str | None
) -> tuple[str, str, str]:
    """Give the cause's code, what is particular to this failure, and any step to take before building an env."""
    observed, exact = evidence.observed, plain_version(versions.removeprefix("="))
    names = [name for name, _ in missing]
    if observed.signs_of("index-unreachable") and not observed.signs_of("versions-offered"):
        return "install-failed", "pip couldn't reach its index, so it saw no package at all.", _OFFLINE_CURE
    if observed.signs_of("gpu-stub") or ("tensorflow-gpu" in names and numbers(exact or "") >= _STUB_SINCE):
        return "install-failed", _STUB, ""
    if package := observed.value("extra-unmet"):
        if evidence.machine.platform == WINDOWS:
            return "cpu-only-build", f"Nothing was installed: `and-cuda` needs {package}, which is only for Linux.", ""
        return (
            "install-failed",
            f"The extra `and-cuda` asks for a version of {package} that the index doesn't have.",
            "",
        )
    if observed.signs_of("path-too-long"):
        return "install-failed", _LONG_PATH, _LONG_PATH_CURE
    if observed.signs_of("conda-sees-no-driver"):
        return "install-failed", _NO_DRIVER, _NO_DRIVER_CURE
    if ours and exact and _never_released(exact, evidence):
        return "install-failed", f"The index has TensorFlow {minor_of(exact)} for this Python, but no {exact}.", ""
    if ours or observed.signs_of("conda-python"):
        return "python-unsupported", _pythons_of(release, exact, evidence), ""
    if names:
        return "install-failed", f"The installer found no {names[-1]} that suits this Python and the request.", ""
    if observed.signs_of("not-in-channels"):
        return "install-failed", "conda's channels lack a package that was asked for, on this system.", ""
    return "install-failed", "", ""


def _never_released(version: str, evidence: Evidence) -> bool:
    """Whether the catalogue lacks this version, and pip lists others of the same release."""
    offered = re.findall(r"\d+\.\d+", evidence.observed.value("versions-offered") or "")
    build = evidence.catalog.releases.get(minor_of(version))
    return build is not None and build.release in offered and version not in build.patches


def _pythons_of(release: str | None, exact: str | None, evidence: Evidence) -> str:
    if not release or not exact or minor_of(exact) != release:
        return ""
    build = evidence.catalog.releases[release]
    pythons = build.patches.get(exact) or build.patches[build.latest]
    return f"TensorFlow {exact} is for Python {' to '.join(dict.fromkeys((pythons[0], pythons[-1])))}."
