"""The rules of diagnosis for a card or a driver that doesn't suit the release."""

from __future__ import annotations

from collections.abc import Iterator

from provisioner.decide.compatibility import Pairing, judge_pairing
from provisioner.diagnosis.evidence import Evidence
from provisioner.diagnosis.hypothesis import Hypothesis
from provisioner.diagnosis.observation import STATED_CARD
from provisioner.diagnosis.rules.stated import FAILURES
from provisioner.model import Capability, faults
from provisioner.versions import numbers

_ON_A_NEW_CARD = ("product-failed", "handle-invalid")
_ROOM_FOR_HANDLES = 3 << 29  # bytes; well above what cuDNN and cuBLAS take to start


def hardware_faults(evidence: Evidence) -> Iterator[Hypothesis]:
    """Find a card or a driver that doesn't suit the release, by the rules that choose a stack and by the symptoms."""
    observed, refusals = evidence.observed, evidence.refusals()
    failures = observed.lines(*FAILURES)
    facts = (
        *(observed.lines("card") or observed.lines("card-named", *STATED_CARD)),
        *observed.lines("stated-driver")[-1:],
    )
    compiled = observed.lines("kernels-compiled", "card-unknown-to-compiler")
    explained = observed.signs_of("cudnn-refused", "out-of-memory", "libdevice", "old-ptxas")
    toolkits = [evidence.toolkit(package.version) for package in observed.installed("cuda")]
    if failures and not refusals and len(set(map(id, toolkits))) == 1 and toolkits[0]:  # it may be built on that one
        found = faults(judge_pairing(Pairing(None, toolkits[0], None), evidence.machine, evidence.catalog))
        refusals = {
            finding.code: finding for finding in found if not evidence.dated or finding.code == "driver-too-old"
        }
    for code, refusal in refusals.items():
        # A build from another source may have other GPU code than the catalogue's, so seeing it work counts more.
        works = bool(observed.registered and not observed.searched and (explained or not (failures or compiled)))
        if code != "cpu-only-build" and (code == "gpu-too-new" or not works):
            detail = refusal.message.replace("\n", " ")
            if len(evidence.builds) > 1 and detail.startswith("TensorFlow"):
                detail = f"This is {evidence.title}, and even the newest fails: {detail}"
            yield Hypothesis(code, (*failures, *compiled, *facts), detail, refusal.fix, weak=works)
        elif code != "cpu-only-build":
            detail = "TensorFlow lists the GPU, but may fail once it computes. " + refusal.message.replace("\n", " ")
            yield Hypothesis(code, facts, detail, severity="warning")
    if observed.registered and (lines := observed.lines("driver-insufficient")):
        yield Hypothesis("driver-too-old", lines)
    if any(code.startswith("gpu-too") for code in refusals):
        return
    cards = [gpu.capability for gpu in evidence.machine.gpus if gpu.capability]
    oldest = next(iter(evidence.catalog.cuda.values()))
    installed = [numbers(package.version) for package in observed.installed("cuda")]
    before = not evidence.dated and installed and max(installed) < numbers(oldest.version)
    if lines := observed.lines("card-unknown-to-compiler"):
        card = Capability(*map(int, observed.signs_of("card-unknown-to-compiler")[-1].values))
        if card < oldest.newest:
            yield Hypothesis("gpu-too-old", lines, others=("ptxas-missing",), weak=True)
        elif evidence.dated and observed.signs_of("ptxas-fallback") and _all_have_code_for(evidence, card):
            yield Hypothesis(
                "ptxas-missing", lines, f"{evidence.title} suits this card, but the ptxas that it found doesn't."
            )
        else:
            detail = f"Its CUDA compiler doesn't know compute capability {card}."
            yield Hypothesis("gpu-too-new", lines, detail, others=("ptxas-missing",), weak=bool(explained))
    if lines := observed.lines("no-kernels"):
        # From this capability on, a card without GPU code is more likely past the build's newest than below its oldest.
        recent = Capability(6, 0) if evidence.before_catalog else oldest.newest if evidence.dated else Capability(7, 0)
        old = bool(cards) and min(cards) < recent
        if not cards and evidence.dated:  # on a newer card, the driver would have compiled the PTX
            old = all(build.kernels.ptx and not build.generated for build in evidence.builds)
        old = old or bool(not cards and observed.signs_of("card-lacks-feature"))
        likely, other = ("gpu-too-old", "gpu-too-new")[:: 1 if old else -1]
        if "driver-too-old" not in refusals and not observed.signs_of("driver-behind"):
            guess = not cards and bool(
                observed.signs_of("ptxas")
            )  # without ptxas, the driver gets code that it may not know
            yield Hypothesis(likely, (*lines, *facts), others=() if cards else (other,), weak=guess)
    elif lines := observed.lines("kernels-compiled"):
        card = Capability(*map(int, observed.signs_of("kernels-compiled")[-1].values))
        if any(card.major > max(build.kernels.sass).major for build in evidence.builds):
            refused = any(each.code == "gpu-too-new" for build in evidence.builds for each in evidence.faults_of(build))
            better = not observed.searched and any(
                each.kernels.native(card) for each in evidence.catalog.releases.values()
            )
            if refused or better or failures or observed.signs_of("last-words", "launch-failed"):
                yield Hypothesis(
                    "gpu-too-new", lines, "The driver must compile its GPU code, which may fail.", weak=True
                )
            else:
                detail = "The driver must compile TensorFlow's GPU code, so the first start can take half an hour."
                known = (each.says for each in evidence.builds[-1].reports if each.oldest <= card <= each.newest)
                yield Hypothesis("slow-first-start", lines, " ".join((detail, *known)), severity="warning")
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
