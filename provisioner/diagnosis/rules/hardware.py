"""The rules of diagnosis for a card or a driver that doesn't suit the release."""

from __future__ import annotations

from collections.abc import Iterator

from provisioner.decide.compatibility import SLOW_START, Pairing, judge_pairing
from provisioner.diagnosis.evidence import FAILURES, Evidence
from provisioner.diagnosis.hypothesis import Hypothesis
from provisioner.diagnosis.observation import Observation
from provisioner.model import Capability, Finding, advice, faults
from provisioner.versions import numbers

_ON_A_NEW_CARD = ("product-failed", "handle-invalid")
_ROOM_FOR_HANDLES = 3 << 29  # bytes; well above what cuDNN and cuBLAS take to start


def hardware_faults(evidence: Evidence) -> Iterator[Hypothesis]:
    """Find a card or a driver that doesn't suit the release, by the rules that choose a stack and by the symptoms."""
    refusals = _refusals(evidence)
    yield from _refused(evidence, refusals)
    observed = evidence.observed
    if observed.registered and (lines := observed.lines("driver-insufficient")):
        yield Hypothesis("driver-too-old", lines)
    if not any(code.startswith("gpu-too") for code in refusals):
        yield from _unknown_to_compiler(evidence)
        yield from _by_symptoms(evidence, "driver-too-old" in refusals)


def slow_first_start(evidence: Evidence) -> Iterator[Hypothesis]:
    """Warn that the driver must compile the GPU code. That is a fault only where a refusal or a failure shows too."""
    observed = evidence.observed
    lines = observed.lines("kernels-compiled") or observed.lines("kernels-awaited")
    if not lines or observed.signs_of(*FAILURES, "launch-failed") or "gpu-too-new" in evidence.refusals():
        return
    detail = "The driver must compile TensorFlow's GPU code, so the first start can take half an hour."
    cards = [gpu.capability for gpu in evidence.machine.gpus if gpu.capability]
    reports = evidence.builds[-1].reports if evidence.builds and observed.tensorflow else ()
    known = (each.says for each in reports if any(each.oldest <= card <= each.newest for card in cards))
    wait = advice("Let it finish; later starts are quick. If an operation then fails, explain that log.")
    yield Hypothesis(SLOW_START, lines, " ".join((detail, *known)), severity="warning", fixes=wait)


def _facts(observed: Observation) -> tuple[str, ...]:
    cards = observed.lines("card") or observed.lines("card-named", "card-stated")
    return (*cards, *observed.lines("stated-driver")[-1:])


def _explained(observed: Observation) -> bool:
    """Whether another fault accounts for an operation's failure."""
    return bool(observed.signs_of("cudnn-refused", "out-of-memory", "libdevice", "old-ptxas"))


def _refusals(evidence: Evidence) -> dict[str, Finding]:
    """What the rules hold against the release; or, where an operation fails, against the one CUDA that is installed."""
    observed, refusals = evidence.observed, evidence.refusals()
    toolkits = [evidence.toolkit(package.version) for package in observed.installed("cuda")]
    if refusals or not observed.signs_of(*FAILURES) or len(set(map(id, toolkits))) != 1 or not toolkits[0]:
        return refusals
    found = faults(judge_pairing(Pairing(None, toolkits[0], None), evidence.machine, evidence.catalog))
    return {finding.code: finding for finding in found if not evidence.dated or finding.code == "driver-too-old"}


def _refused(evidence: Evidence, refusals: dict[str, Finding]) -> Iterator[Hypothesis]:
    observed = evidence.observed
    failures, facts = observed.lines(*FAILURES), _facts(observed)
    compiled = observed.lines("kernels-compiled", "card-unknown-to-compiler")
    # A build from another source may have other GPU code than the catalogue's, so seeing it work counts more.
    works = bool(observed.registered and not observed.searched and (_explained(observed) or not (failures or compiled)))
    fails = observed.searched or failures or observed.signs_of("launch-failed", "card-unknown-to-compiler")
    # A post may name cards that this run doesn't use.
    hearsay = (
        observed.signs_of("libraries-skipped") and observed.signs_of("card-stated") and not evidence.machine.driver
    )
    hearsay = hearsay and not observed.signs_of("card", "card-named")
    for code, refusal in refusals.items():
        detail = refusal.message.replace("\n", " ")
        if len(evidence.builds) > 1 and detail.startswith("TensorFlow"):
            detail = f"This is {evidence.title}, and even the newest fails: {detail}"
        if code == "cpu-only-build":
            continue
        if not fails and evidence.another_build_suits():
            detail = f"Another build of this release suits the machine, but the usual one doesn't. {detail}"
            yield Hypothesis(code, (*compiled, *facts), detail, severity="warning")
        elif not fails and hearsay and code.startswith("gpu-too"):
            yield Hypothesis(code, facts, f"It may still fail once its libraries load. {detail}", severity="warning")
        elif works and code != "gpu-too-new":
            detail = f"TensorFlow lists the GPU, but may fail once it computes. {detail}"
            yield Hypothesis(code, facts, detail, severity="warning")
        else:
            yield Hypothesis(code, (*failures, *compiled, *facts), detail, refusal.fix, weak=works)


def _unknown_to_compiler(evidence: Evidence) -> Iterator[Hypothesis]:
    observed = evidence.observed
    if not (lines := observed.lines("card-unknown-to-compiler")):
        return
    card = Capability(*map(int, observed.signs_of("card-unknown-to-compiler")[-1].values))
    detail = f"Its CUDA compiler doesn't know compute capability {card}."
    suits = observed.tensorflow and evidence.builds
    if card < next(iter(evidence.catalog.cuda.values())).newest:
        yield Hypothesis("gpu-too-old", lines, others=("ptxas-missing",), weak=True)
    elif observed.signs_of("ptxas-fallback") and evidence.dated and (suits or _all_have_code_for(evidence, card)):
        detail = f"{evidence.title} suits this card, but the ptxas that it found doesn't."
        yield Hypothesis("ptxas-missing", lines, detail)
    elif suits and not observed.signs_of(*FAILURES, "launch-failed", "last-words"):
        yield Hypothesis("gpu-too-new", lines, f"{detail} It compiles for an earlier card.", severity="warning")
    else:
        yield Hypothesis("gpu-too-new", lines, detail, others=("ptxas-missing",), weak=_explained(observed))


def _by_symptoms(evidence: Evidence, old_driver: bool) -> Iterator[Hypothesis]:
    """Find a card or a driver that the way of failing points to, though the rules don't refuse it."""
    observed = evidence.observed
    failures, facts, explained = observed.lines(*FAILURES), _facts(observed), _explained(observed)
    cards = [gpu.capability for gpu in evidence.machine.gpus if gpu.capability]
    oldest = next(iter(evidence.catalog.cuda.values()))
    installed = [numbers(package.version) for package in observed.installed("cuda")]
    before = not evidence.dated and installed and max(installed) < numbers(oldest.version)
    if lines := observed.lines("no-kernels"):
        # From this capability on, a card without GPU code is more likely past the build's newest than below its oldest.
        recent = Capability(6, 0) if evidence.before_catalog else oldest.newest if evidence.dated else Capability(7, 0)
        old = bool(cards) and min(cards) < recent
        if not cards and evidence.dated:  # on a newer card, the driver would have compiled the PTX
            old = all(build.kernels.ptx and not build.generated for build in evidence.builds)
        likely, other = ("gpu-too-old", "gpu-too-new")[:: 1 if old else -1]
        if not old_driver and not observed.signs_of("driver-behind"):
            # Without ptxas, the driver gets code that it may not know.
            guess = not cards and bool(observed.signs_of("ptxas"))
            yield Hypothesis(likely, (*lines, *facts), others=() if cards else (other,), weak=guess)
    elif (lines := observed.lines("kernels-compiled")) and observed.signs_of(*FAILURES, "launch-failed"):
        card = Capability(*map(int, observed.signs_of("kernels-compiled")[-1].values))
        if any(card.major > max(build.kernels.sass).major for build in evidence.builds):
            yield Hypothesis("gpu-too-new", lines, "The driver must compile its GPU code, which may fail.", weak=True)
    elif (evidence.before_catalog or before) and failures and cards and max(cards) >= oldest.newest:
        newer = max(cards) > oldest.newest
        if newer or not observed.signs_of("handle-failed", "out-of-memory", "cudnn-refused"):
            yield Hypothesis("gpu-too-new", (*failures, *facts), others=() if newer else ("gpu-memory",))
    elif (
        observed.signs_of(*_ON_A_NEW_CARD)
        and not (explained or observed.signs_of("handle-failed"))
        and _may_predate(evidence)
    ):
        yield Hypothesis("gpu-too-new", (*failures, *facts), others=("gpu-memory",))
    elif (lines := observed.lines("not-a-number")) and observed.signs_of("old-device-line") and _may_predate(evidence):
        detail = "On such a card, a release that is too old gives NaN. So can a fault in the model."
        yield Hypothesis("gpu-too-new", (*lines, *facts), detail, weak=True)
    elif int(observed.value("memory-free") or 0) > _ROOM_FOR_HANDLES and failures:
        likely, other = ("driver-too-old", "cudnn-version-mismatch")[
            :: 1 if observed.signs_of("driver-doubted") else -1
        ]
        shown = (*failures, *observed.lines("memory-free", "driver-doubted"))
        yield Hypothesis(likely, shown, "The GPU had memory to spare.", others=(other,), weak=True)
    elif observed.signs_of("driver-doubted") and not explained:
        # TensorFlow casts this doubt on any driver, so it counts only for one that is old by any measure.
        floor = oldest.floor[evidence.machine.platform]
        if numbers(evidence.machine.driver or floor) < numbers(floor):
            yield Hypothesis("driver-too-old", (*observed.lines("driver-doubted"), *failures), others=("gpu-memory",))


def _all_have_code_for(evidence: Evidence, card: Capability) -> bool:
    return all(build.kernels.native(card) for build in evidence.builds)


def _may_predate(evidence: Evidence) -> bool:
    """Whether the oldest release that it may be is too old for the card. Of an unnamed card, cuBLAS's crash tells."""
    if not evidence.machine.gpus:
        return bool(evidence.observed.signs_of("product-crashed"))
    return any(finding.code == "gpu-too-new" for build in evidence.builds[:1] for finding in evidence.faults_of(build))
