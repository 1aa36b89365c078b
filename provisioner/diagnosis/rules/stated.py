"""The rules of diagnosis, on stated faults, packages, the build and the driver. Each names the faults that it sees."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from provisioner.decide.request import package_name
from provisioner.diagnosis.evidence import Evidence
from provisioner.diagnosis.hypothesis import Hypothesis, hypothesis_from
from provisioner.diagnosis.observation import Observation, Package
from provisioner.machine import driver_findings
from provisioner.model import LINUX, WINDOWS, faults
from provisioner.versions import numbers

FAILURES = ("no-kernels", "handle-failed", "operation-failed", "no-dnn", "handle-invalid")
_OF_THE_LOG = ("cpu-features", "onednn", "log-on", "silent-import")  # a build with CUDA would have said more
_OF_CUDA = ("init-failed", "libraries-skipped", "no-runtime", "card", "numa", "registered-twice", "ptxas")


def stated_faults(case: Evidence) -> Iterator[Hypothesis]:
    """The messages that mean one thing, and the symptoms that have a few usual causes."""
    seen = case.seen
    excused = {"libraries-skipped", "no-runtime", "runtime-stub"} if seen.registered else set()
    if seen.seen("no-assembler-here"):
        excused.add("ptxas-fallback")
    if seen.registered and seen.seen("card-ignored"):  # an old card beside a good one
        excused.add("card-ignored")
    for name, message in case.causes.messages.items():
        if message.means and name not in excused and (lines := seen.lines(name)):
            yield Hypothesis(message.means[0], lines, others=message.means[1:], weak=message.weak)
    if seen.machine.platform == WINDOWS and seen.seen("cudnn-needs-zlib") and seen.seen("host-died"):
        lines = seen.lines("cudnn-needs-zlib", "host-died")
        yield Hypothesis("zlib-missing", lines, others=("cudnn-missing", "gpu-memory"), weak=True)
    if (lines := seen.lines("exhausted")) and not seen.seen("host-exhausted") and seen.registered != 0:
        yield Hypothesis("gpu-memory", lines, "If it ran on the CPU, it was the computer's own memory.", weak=True)


def packages_past_caps(case: Evidence) -> Iterator[Hypothesis]:
    """Packages beyond the catalogue's caps. Many such pairs work, so without a failure to start this only warns."""
    from packaging.requirements import Requirement

    runs = case.seen.registered is not None or case.seen.loads or case.seen.seen("cpu-features", *_OF_CUDA)
    stops = not runs and (case.seen.searched or case.seen.seen("raised"))
    for name in ("protobuf", "numpy", "h5py"):
        caps = [cap for release in case.releases for cap in release.caps if package_name(cap) == name]
        for package in case.seen.installed(name)[-1:]:
            version = ".".join(map(str, numbers(package.version)[:3])) or "0"
            beyond = [cap for cap in caps if not Requirement(cap).specifier.contains(version)]
            if caps and len(beyond) == len(case.releases) and case.dated:
                detail = f"{case.title} needs {beyond[-1]}; this is {package.version}."
                yield Hypothesis(
                    f"{name}-mismatch", (package.line,), detail, weak=True, severity="error" if stops else "warning"
                )


def cpu_only_build(case: Evidence) -> Iterator[Hypothesis]:
    """A build for the CPU. In a text that is about something else it is no cause, and only gets a warning."""
    seen = case.seen
    missed = seen.registered == 0 or seen.gpu_build is False or seen.seen("gpu-wanted")
    wanted = missed or seen.searched or seen.machine.driver
    equipped = seen.machine.gpus and seen.installed("cuda")
    listed = len({package.name for package in seen.packages}) > 2 or any(map(_is_listed, _tensorflows(seen)))
    shown = (equipped or listed or seen.seen("cpu-features", "onednn")) and not seen.seen("traceback", "last-words")
    for suspect in _cpu_build(case):
        if wanted or shown:
            yield suspect
        elif seen.tensorflow or seen.seen("tensorflow"):
            yield replace(suspect, detail=suspect.detail or "This TensorFlow has no GPU code.", severity="warning")


def _tensorflows(seen: Observation) -> list[Package]:
    return [package for package in seen.packages if package.name.startswith("tensorflow")]


def _is_listed(package: Package) -> bool:
    """Whether its line is one of a listing, and not a sentence."""
    return len(package.line.split()) < 5


def _cpu_build(case: Evidence) -> Iterator[Hypothesis]:
    seen = case.seen
    uses_cuda = seen.gpu_build or seen.loads or seen.seen(*_OF_CUDA, *FAILURES)
    if seen.registered or (uses_cuda and seen.gpu_build is not False):
        return
    packages = _tensorflows(seen)
    lines = (*seen.lines("cpu-build"), *(package.line for package in packages))
    names = {package.name for package in packages}
    separate = case.ancient or all(release.separate_gpu_package for release in case.releases)
    if refusal := case.refusals().get("cpu-only-build"):
        sure = bool(seen.tensorflow or seen.registered == 0 or seen.gpu_build is False)
        lines = lines or seen.lines("tensorflow-version", "gpu-count", "gpu-none", "new-banner", "windows")[:3]
        detail = f"{case.title} has no GPU build for Windows itself."
        yield Hypothesis(refusal.code, lines, detail, weak=not sure)
    elif (
        seen.gpu_build is False
        or names & {"tensorflow-cpu", "tensorflow-intel"}
        or any(package.build.startswith(("mkl", "eigen", "cpu")) for package in packages)
    ):
        words = ("This TensorFlow has no GPU code.", "Install a GPU build in its place; tensorflow-cpu is never one.")
        yield Hypothesis("cpu-only-build", lines, *(words if seen.machine.platform == LINUX else ("", "")))
    elif "tensorflow" in names and (case.ancient or case.releases) and separate:
        detail = f"In {case.title} the package `tensorflow` is for the CPU; it also hides a `tensorflow-gpu` beside it."
        listed = any(_is_listed(package) for package in packages if package.name == "tensorflow")
        if (listed or seen.registered == 0) and not any(package.build for package in packages):
            yield Hypothesis("cpu-only-build", lines, detail, weak=True)


def driver_faults(case: Evidence) -> Iterator[Hypothesis]:
    seen, machine = case.seen, case.machine
    platform, wsl = machine.platform, machine.wsl
    if seen.registered or seen.seen("cuda-part-missing"):
        return
    yield from map(hypothesis_from, faults(machine.findings))
    failed = seen.lines("init-failed", "no-device")
    kernel, library = seen.value("kernel-version"), seen.value("libcuda-version")
    no_library = _fails_to_load(case)
    if not (seen.seen("no-device") and _hides_all(case)):  # TensorFlow also overlooks a libcuda of another file name
        no_library += seen.lines("no-libcuda")
    no_module = seen.lines("no-kernel-module", "no-driver")
    cardless = any(finding.code == driver_findings.NO_GPU for finding in machine.findings)
    if seen.seen("driver-mismatch"):
        return
    if kernel and library and numbers(kernel)[:2] != numbers(library)[:2]:
        yield hypothesis_from(driver_findings.mismatch(seen.lines("kernel-version", "libcuda-version")))
    elif (lines := seen.lines("stub-driver") or _stubs_first(case)) and (machine.driver or wsl or not no_module):
        yield hypothesis_from(driver_findings.stub(lines))
    elif (lines := seen.lines("stub-answer")) and not no_module and not _fails_to_load(case):
        yield replace(hypothesis_from(driver_findings.stub(lines)), others=("driver-missing",))
    elif no_library and machine.driver and not no_module:
        yield hypothesis_from(driver_findings.cuda_library_missing(platform, wsl, no_library), *failed)
    elif no_library:
        yield hypothesis_from(driver_findings.missing(platform, wsl, no_library), *no_module)
    elif _hides_all(case) and (failed or seen.registered == 0 or machine.gpus) and (machine.gpus or not no_module):
        count = len(machine.gpus) or 1
        hidden = driver_findings.hidden(count, count, seen.visible_devices or "", platform)
        yield Hypothesis(hidden.code, (*(seen.lines("visible-devices") or hidden.evidence), *failed), fix=hidden.fix)
    elif no_module:
        yield hypothesis_from(driver_findings.missing(platform, wsl, no_module), *failed)
    elif seen.seen("no-device") and (seen.seen("in-a-job") or not cardless):
        others = ("driver-failed",) if machine.driver else ("driver-missing", "driver-failed")
        evidence = (*failed, *seen.lines("visible-devices", "kernel-version"))
        if not faults(machine.findings):
            yield Hypothesis("gpu-hidden", evidence, others=others)
    elif failed and not seen.seen("out-of-memory", "driver-insufficient") and not faults(machine.findings):
        yield Hypothesis("driver-failed", failed, others=() if machine.driver else ("driver-missing",))
    if (lines := seen.lines("driver-insufficient")) and not no_library and not no_module:
        sure = machine.gpus or machine.driver
        yield Hypothesis("driver-too-old", lines, others=() if sure else ("driver-missing",))


def _fails_to_load(case: Evidence) -> tuple[str, ...]:
    return tuple(load.line for load in case.seen.loads if load.name == "cuda" and not load.loaded)


def _stubs_first(case: Evidence) -> tuple[str, ...]:
    """The lines of a driver that loads and doesn't start, where the toolkit's stand-in for it is on the path."""
    seen = case.seen
    stubs = any(folder.rstrip("/").endswith("/stubs") for folder in seen.search_path)
    if (
        (stubs or seen.seen("stub-file"))
        and not _fails_to_load(case)
        and seen.seen("init-failed")
        and not seen.seen("no-device", "no-kernel-module")
    ):
        return seen.lines("init-failed", "search-path", "stub-file")
    return ()


def _hides_all(case: Evidence) -> bool:
    value = case.seen.visible_devices
    if value is None or value.startswith(("GPU-", "MIG-")):
        return False
    first = value.split(",")[0].strip()
    count = len(case.machine.gpus) if case.seen.seen("no-device") or case.seen.registered == 0 else 0
    return not first.isdecimal() or 0 < count <= int(first)


def silent_failure(case: Evidence) -> Iterator[Hypothesis]:
    seen = case.seen
    told = seen.registered is None and seen.seen("gpu-unused") and seen.seen("cpu-features", "onednn")
    if seen.registered != 0 and not (told and not seen.loads and not seen.seen(*_OF_CUDA)):
        return
    lines = seen.lines("gpu-count", "gpu-none", "empty-list") or seen.lines("gpu-unused")
    others: tuple[str, ...] = ("cuda-libs-missing", "driver-missing", "gpu-hidden")
    cards = [gpu.capability for gpu in case.machine.gpus if gpu.capability]
    if hiding := seen.lines("hidden-otherwise"):
        fix = "Take out the setting that hides the GPU."
        yield Hypothesis("gpu-hidden", (*hiding, *lines), fix=fix)
    elif cards and max(cards) < next(iter(case.catalog.cuda.values())).oldest:
        yield Hypothesis("gpu-too-old", (*seen.lines("card", "card-stated")[:1], *lines), others=others, weak=True)
    elif stand_in := seen.lines("only-xla-gpu"):
        detail = "XLA_GPU is listed, so the driver works."
        others = ("cuda-version-mismatch", "cudnn-missing")
        yield Hypothesis("cuda-libs-missing", (*stand_in, *lines), detail, others=others, weak=True)
    elif case.links_cuda and not (seen.gpu_build or seen.loads or seen.seen(*_OF_CUDA)):
        detail = "A GPU build of this release can't be imported without CUDA, so CUDA isn't what it lacks."
        yield Hypothesis("cpu-only-build", lines, detail, others=others[1:], weak=True)
    elif cards and seen.installed("cuda") and not seen.searched and not seen.seen(*_OF_THE_LOG):
        detail = "CUDA is installed, but it may be off this program's search path."
        yield Hypothesis("cuda-libs-missing", lines, detail, others=("cpu-only-build", *others[1:]), weak=True)
    elif seen.gpu_build or seen.loads or seen.seen("card", "numa"):
        yield Hypothesis("gpu-not-registered", lines, others=others, weak=True)
    elif seen.seen(*_OF_THE_LOG):
        detail = "TensorFlow's log is on, and has no word of CUDA."
        yield Hypothesis("cpu-only-build", lines, detail, others=others, weak=True)
    elif conda := seen.lines("from-conda"):
        detail = "conda may pick a build for the CPU, even for `tensorflow-gpu`."
        yield Hypothesis("cpu-only-build", (*conda, *lines), detail, others=others, weak=True)
    else:
        yield Hypothesis("gpu-not-registered", lines, others=("cpu-only-build", *others), weak=True)
