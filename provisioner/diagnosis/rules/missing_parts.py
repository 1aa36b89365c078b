"""The rules of diagnosis for a missing TensorFlow, a missing NVIDIA card, and a library that glibc refuses."""

from __future__ import annotations

from collections.abc import Iterator

from provisioner.diagnosis.evidence import Evidence
from provisioner.diagnosis.hypothesis import Hypothesis
from provisioner.diagnosis.logs.installs import INSTALL_FAILURES, TENSORFLOW_RAN
from provisioner.diagnosis.wanted_env import wanted_env
from provisioner.model import USUAL_VARIANT, Request, advice


def no_tensorflow(evidence: Evidence) -> Iterator[Hypothesis]:
    """Find a program that started a Python without TensorFlow. `doctor` and `verify` see that for themselves."""
    observed = evidence.observed
    last = observed.signs_of("no-tensorflow", "install-done", "in-the-import", *TENSORFLOW_RAN)[-1:]
    if not last or last[0].name != "no-tensorflow" or observed.searched or observed.stack:
        return
    lines = observed.lines("no-tensorflow")
    if failed := observed.lines("activation-failed"):
        yield Hypothesis("activation-failed", (*failed, *lines))
        return
    fixes = wanted_env(evidence, Request(), None, "If none has it, build one")
    host = next((profile.partition("-")[0] for profile in observed.profiles), None)
    if host and any(fix.request for fix in fixes):
        fixes += advice(f"Then make it the one that the program starts:  gpuenv register ENV {host}")
    cure = evidence.causes.by_code["no-tensorflow"].cure
    yield Hypothesis(
        "no-tensorflow", lines, weak=bool(observed.signs_of(*INSTALL_FAILURES)), fixes=advice(cure, *fixes)
    )


def no_nvidia_card(evidence: Evidence) -> Iterator[Hypothesis]:
    """Find a TensorFlow for CUDA that gets no GPU, where the text shows only another maker's card."""
    observed, machine = evidence.observed, evidence.machine
    nvidia = machine.driver or any(gpu.capability for gpu in machine.gpus) or observed.signs_of("nvidia-on-the-bus")
    failed = observed.lines("init-failed", "no-device", "no-kernel-module", "libraries-skipped")
    if (cards := observed.lines("other-makers-card")) and not nvidia and (failed or observed.registered == 0):
        on_cpu = wanted_env(evidence, Request(cpu=True), None, "For the CPU alone")
        cure = evidence.causes.by_code["no-nvidia-card"].cure
        yield Hypothesis("no-nvidia-card", (*cards, *failed), fixes=advice(cure, *on_cpu))


def executable_stack(evidence: Evidence) -> Iterator[Hypothesis]:
    """Name the library that glibc refuses. Of TensorFlow's builds, only conda's are known to have one."""
    if library := evidence.observed.value("executable-stack"):
        fixes = advice(evidence.causes.by_code["executable-stack"].cure)
        if "tensorflow" in library:
            fixes += wanted_env(evidence, Request(variant=USUAL_VARIANT), None, "pip's build needs no such setting")
        lines = evidence.observed.lines("executable-stack")
        yield Hypothesis("executable-stack", lines, f"The library is {library}.", fixes=fixes)
