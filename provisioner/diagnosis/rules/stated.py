"""The rules of diagnosis for faults that a message states, and for packages, CPU builds and the driver."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from provisioner.decide.request import package_name
from provisioner.diagnosis.evidence import CUDA_MESSAGES, Evidence
from provisioner.diagnosis.hypothesis import Hypothesis, hypothesis_from
from provisioner.diagnosis.observation import Observation, Package
from provisioner.machine import driver_findings
from provisioner.model import LINUX, WINDOWS, faults
from provisioner.versions import numbers

_LOG_IS_ON = ("cpu-features", "onednn", "log-on")  # a build with CUDA would have said more


def stated_faults(evidence: Evidence) -> Iterator[Hypothesis]:
    """Report the causes that the catalogue gives as a found message's `means`, and two symptoms that need context."""
    observed = evidence.observed
    # An old card may be ignored beside a good one.
    overcome = observed.signs_of("libraries-skipped", "no-runtime", "runtime-stub", "card-ignored")
    excused = set(overcome if observed.registered else ())
    excused.update(observed.signs_of("ptxas-fallback") if observed.signs_of("no-assembler-here") else ())
    shown = (evidence.causes.messages[sign.name] for sign in observed.signs if sign not in excused)
    # Of mere symptoms the first counts, so the one that points to the more basic fault goes first.
    for message in sorted(
        dict.fromkeys(filter(lambda each: each.means, shown)), key=lambda each: evidence.causes.rank(each.means[0])
    ):
        lines = observed.lines(message.name)
        yield Hypothesis(message.means[0], lines, fix=message.cure, others=message.means[1:], weak=message.weak)
    if (
        observed.machine.platform == WINDOWS
        and observed.signs_of("cudnn-needs-zlib")
        and observed.signs_of("host-died")
    ):
        lines = observed.lines("cudnn-needs-zlib", "host-died")
        yield Hypothesis("zlib-missing", lines, others=("cudnn-missing", "gpu-memory"), weak=True)
    if (lines := observed.lines("exhausted")) and not observed.signs_of("host-exhausted") and observed.registered != 0:
        yield Hypothesis("gpu-memory", lines, "If it ran on the CPU, it was the computer's own memory.", weak=True)


def packages_past_caps(evidence: Evidence) -> Iterator[Hypothesis]:
    """Find packages beyond the catalogue's caps. Many such pairs work, so this only warns unless the start fails."""
    from packaging.requirements import Requirement

    runs = (
        evidence.observed.registered is not None
        or evidence.observed.loads
        or evidence.observed.signs_of("cpu-features", *CUDA_MESSAGES)
    )
    stops = not runs and (evidence.observed.searched or evidence.observed.signs_of("raised"))
    for cause in (cause for cause in evidence.causes.by_code.values() if cause.package):
        name = cause.package
        caps = [cap for build in evidence.builds for cap in build.caps if package_name(cap) == name]
        for package in evidence.observed.installed(name)[-1:]:
            version = ".".join(map(str, numbers(package.version)[:3])) or "0"
            beyond = [cap for cap in caps if not Requirement(cap).specifier.contains(version)]
            if caps and len(beyond) == len(evidence.builds) and evidence.dated:
                detail = f"{evidence.title} needs {beyond[-1]}; this is {package.version}."
                yield Hypothesis(
                    cause.code, (package.line,), detail, weak=True, severity="error" if stops else "warning"
                )


def cpu_only_build(evidence: Evidence) -> Iterator[Hypothesis]:
    """Find a TensorFlow that was built for the CPU. In a text that is about something else, this only warns."""
    observed = evidence.observed
    missed = observed.registered == 0 or observed.gpu_build is False or observed.signs_of("gpu-wanted")
    wanted = missed or observed.searched or observed.machine.driver
    equipped = observed.machine.gpus and observed.installed("cuda")
    listed = len({package.name for package in observed.packages}) > 2 or any(map(_is_listed, _tensorflows(observed)))
    shown = (equipped or listed or observed.signs_of("cpu-features", "onednn")) and not observed.signs_of(
        "traceback", "last-words"
    )
    for hypothesis in _cpu_build(evidence):
        if wanted or shown:
            yield hypothesis
        elif observed.tensorflow or observed.signs_of("tensorflow"):
            yield replace(
                hypothesis, detail=hypothesis.detail or "This TensorFlow has no GPU code.", severity="warning"
            )


def _tensorflows(observed: Observation) -> list[Package]:
    return [package for package in observed.packages if package.name.startswith("tensorflow")]


def _is_listed(package: Package) -> bool:
    """Whether its line is one of a listing, and not a sentence."""
    return len(package.line.split()) < 5


def _cpu_build(evidence: Evidence) -> Iterator[Hypothesis]:
    observed = evidence.observed
    if observed.registered or (evidence.uses_cuda and observed.gpu_build is not False):
        return
    packages = _tensorflows(observed)
    lines = (*observed.lines("cpu-build"), *(package.line for package in packages))
    names = {package.name for package in packages}
    separate = evidence.before_catalog or all(build.separate_gpu_package for build in evidence.builds)
    if refusal := evidence.refusals().get("cpu-only-build"):
        sure = bool(observed.tensorflow or observed.registered == 0 or observed.gpu_build is False)
        lines = lines or observed.lines("tensorflow-version", "gpu-count", "gpu-none", "new-banner", "windows")[:3]
        on_windows = evidence.machine.platform == WINDOWS
        detail = f"{evidence.title} has no GPU build for Windows itself." if on_windows else ""
        yield Hypothesis(refusal.code, lines, detail, weak=not sure)
    elif (
        observed.gpu_build is False
        or names & {"tensorflow-cpu", "tensorflow-intel"}
        or any(package.build.startswith(("mkl", "eigen", "cpu")) for package in packages)
    ):
        words = ("This TensorFlow has no GPU code.", "Install a GPU build in its place; tensorflow-cpu is never one.")
        yield Hypothesis("cpu-only-build", lines, *(words if observed.machine.platform == LINUX else ("", "")))
    elif "tensorflow" in names and (evidence.before_catalog or evidence.builds) and separate:
        detail = (
            f"In {evidence.title} the package `tensorflow` is for the CPU; it also hides a `tensorflow-gpu` beside it."
        )
        listed = any(_is_listed(package) for package in packages if package.name == "tensorflow")
        if (listed or observed.registered == 0) and not any(package.build for package in packages):
            yield Hypothesis("cpu-only-build", lines, detail, weak=True)


def driver_faults(evidence: Evidence) -> Iterator[Hypothesis]:
    """Find a driver that is missing, mismatched, too old, hidden by a stub or failing, and GPUs that are hidden."""
    observed, machine = evidence.observed, evidence.machine
    platform, wsl = machine.platform, machine.wsl
    if observed.registered or observed.signs_of("cuda-part-missing"):
        return
    yield from map(hypothesis_from, faults(machine.findings))
    failed = observed.lines("init-failed", "no-device")
    kernel, library = observed.value("kernel-version"), observed.value("libcuda-version")
    no_library = _fails_to_load(evidence)
    if not (
        observed.signs_of("no-device") and _hides_all(evidence)
    ):  # TensorFlow also overlooks a libcuda of another file name
        no_library += observed.lines("no-libcuda")
    no_module = observed.lines("no-kernel-module", "no-driver")
    cardless = any(finding.code == driver_findings.NO_GPU for finding in machine.findings)
    if observed.signs_of("driver-mismatch"):
        return
    if kernel and library and numbers(kernel)[:2] != numbers(library)[:2]:
        yield hypothesis_from(driver_findings.mismatch(observed.lines("kernel-version", "libcuda-version")))
    elif (lines := observed.lines("stub-driver") or _stubs_first(evidence)) and (
        machine.driver or wsl or not no_module
    ):
        yield hypothesis_from(driver_findings.stub(lines))
    elif (lines := observed.lines("stub-answer")) and not no_module and not _fails_to_load(evidence):
        yield replace(hypothesis_from(driver_findings.stub(lines)), others=("driver-missing",))
    elif no_library and machine.driver and not no_module:
        yield hypothesis_from(driver_findings.cuda_library_missing(platform, wsl, no_library), *failed)
    elif no_library:
        yield hypothesis_from(driver_findings.missing(platform, wsl, no_library), *no_module)
    elif (
        _hides_all(evidence)
        and (failed or observed.registered == 0 or machine.gpus)
        and (machine.gpus or not no_module)
    ):
        count = len(machine.gpus) or 1
        hidden = driver_findings.hidden(count, count, observed.visible_devices or "", platform)
        yield Hypothesis(
            hidden.code, (*(observed.lines("visible-devices") or hidden.evidence), *failed), fix=hidden.fix
        )
    elif no_module:
        yield hypothesis_from(driver_findings.missing(platform, wsl, no_module), *failed)
    elif observed.signs_of("no-device") and (observed.signs_of("in-a-job") or not cardless):
        others = ("driver-failed",) if machine.driver else ("driver-missing", "driver-failed")
        shown = (*failed, *observed.lines("visible-devices", "kernel-version"))
        if not faults(machine.findings):
            yield Hypothesis("gpu-hidden", shown, others=others)
    elif failed and not observed.signs_of("out-of-memory", "driver-insufficient") and not faults(machine.findings):
        yield Hypothesis("driver-failed", failed, others=() if machine.driver else ("driver-missing",))
    if (lines := observed.lines("driver-insufficient")) and not no_library and not no_module:
        sure = machine.gpus or machine.driver
        yield Hypothesis("driver-too-old", lines, others=() if sure else ("driver-missing",))


def _fails_to_load(evidence: Evidence) -> tuple[str, ...]:
    return tuple(load.line for load in evidence.observed.loads if load.name == "cuda" and not load.loaded)


def _stubs_first(evidence: Evidence) -> tuple[str, ...]:
    """The lines of a driver that loads and doesn't start, where the toolkit's stand-in for it is on the path."""
    observed = evidence.observed
    stubs = any(folder.rstrip("/").endswith("/stubs") for folder in observed.search_path)
    if (
        (stubs or observed.signs_of("stub-file"))
        and not _fails_to_load(evidence)
        and observed.signs_of("init-failed")
        and not observed.signs_of("no-device", "no-kernel-module")
    ):
        return observed.lines("init-failed", "search-path", "stub-file")
    return ()


def _hides_all(evidence: Evidence) -> bool:
    value = evidence.observed.visible_devices
    if value is None or value.startswith(("GPU-", "MIG-")):
        return False
    first = value.split(",")[0].strip()
    count = (
        len(evidence.machine.gpus)
        if evidence.observed.signs_of("no-device") or evidence.observed.registered == 0
        else 0
    )
    return not first.isdecimal() or 0 < count <= int(first)


def silent_failure(evidence: Evidence) -> Iterator[Hypothesis]:
    """Name the likeliest causes where TensorFlow has no GPU and no message says why."""
    observed = evidence.observed
    if observed.registered != 0:
        return
    lines = observed.lines("gpu-count", "gpu-none", "empty-list")
    others: tuple[str, ...] = ("cuda-libs-missing", "driver-missing", "gpu-hidden")
    cards = [gpu.capability for gpu in evidence.machine.gpus if gpu.capability]
    if cards and max(cards) < next(iter(evidence.catalog.cuda.values())).oldest:
        yield Hypothesis("gpu-too-old", (*observed.lines("card", "card-stated")[:1], *lines), others=others, weak=True)
    elif stand_in := observed.lines("only-xla-gpu"):
        detail = "XLA_GPU is listed, so the driver works."
        others = ("cuda-version-mismatch", "cudnn-missing")
        yield Hypothesis("cuda-libs-missing", (*stand_in, *lines), detail, others=others, weak=True)
    elif evidence.links_cuda and not evidence.uses_cuda:
        detail = "A GPU build of this release can't be imported without CUDA, so CUDA isn't what it lacks."
        yield Hypothesis("cpu-only-build", lines, detail, others=others[1:], weak=True)
    elif cards and observed.installed("cuda") and not observed.searched and not observed.signs_of(*_LOG_IS_ON):
        detail = "CUDA is installed, but it may be off this program's search path."
        yield Hypothesis("cuda-libs-missing", lines, detail, others=("cpu-only-build", *others[1:]), weak=True)
    elif observed.gpu_build or observed.loads or observed.signs_of("card", "numa"):
        yield Hypothesis("gpu-not-registered", lines, others=others, weak=True)
    elif observed.signs_of(*_LOG_IS_ON):
        detail = "TensorFlow's log is on, and doesn't mention CUDA."
        yield Hypothesis("cpu-only-build", lines, detail, others=others, weak=True)
    else:
        yield Hypothesis("gpu-not-registered", lines, others=("cpu-only-build", *others), weak=True)
