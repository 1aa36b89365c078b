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


def hardware_faults(case: Evidence) -> Iterator[Hypothesis]:
    """The card and the driver against the release, by the rules that choose a stack."""
    seen, refusals = case.seen, case.refusals()
    failures = seen.lines(*FAILURES)
    facts = (
        *(seen.lines("card") or seen.lines("card-named", *STATED_CARD)),
        *seen.lines("stated-driver")[-1:],
    )
    compiled = seen.lines("kernels-compiled", "card-unknown-to-compiler")
    explained = seen.seen("cudnn-refused", "out-of-memory", "libdevice", "old-ptxas")
    toolkits = [case.toolkit(package.version) for package in seen.installed("cuda")]
    if failures and not refusals and len(set(map(id, toolkits))) == 1 and toolkits[0]:  # it may be built on that one
        found = faults(judge_pairing(Pairing(None, toolkits[0], None), case.machine, case.catalog))
        refusals = {finding.code: finding for finding in found if not case.dated or finding.code == "driver-too-old"}
    for code, refusal in refusals.items():
        # A build from another source may have other GPU code than the catalogue's, so seeing it work counts more.
        works = bool(seen.registered and not seen.searched and (explained or not (failures or compiled)))
        if code != "cpu-only-build" and (code == "gpu-too-new" or not works):
            detail = refusal.message.replace("\n", " ")
            if len(case.releases) > 1 and detail.startswith("TensorFlow"):
                detail = f"This is {case.title}, and even the newest fails: {detail}"
            yield Hypothesis(code, (*failures, *compiled, *facts), detail, refusal.fix, weak=works)
        elif code != "cpu-only-build":
            detail = "TensorFlow lists the GPU, but may fail once it computes. " + refusal.message.replace("\n", " ")
            yield Hypothesis(code, facts, detail, severity="warning")
    if seen.registered and (lines := seen.lines("driver-insufficient")):
        yield Hypothesis("driver-too-old", lines)
    if any(code.startswith("gpu-too") for code in refusals):
        return
    cards = [gpu.capability for gpu in case.machine.gpus if gpu.capability]
    oldest = next(iter(case.catalog.cuda.values()))
    installed = [numbers(package.version) for package in seen.installed("cuda")]
    before = not case.dated and installed and max(installed) < numbers(oldest.version)
    if lines := seen.lines("card-unknown-to-compiler"):
        card = Capability(*map(int, seen.seen("card-unknown-to-compiler")[-1].values))
        if card < oldest.newest:
            yield Hypothesis("gpu-too-old", lines, others=("ptxas-missing",), weak=True)
        elif case.dated and seen.seen("ptxas-fallback") and _all_have_code_for(case, card):
            yield Hypothesis(
                "ptxas-missing", lines, f"{case.title} suits this card, but the ptxas that it found doesn't."
            )
        else:
            detail = f"Its CUDA compiler doesn't know compute capability {card}."
            yield Hypothesis("gpu-too-new", lines, detail, others=("ptxas-missing",), weak=bool(explained))
    if lines := seen.lines("no-kernels"):
        # From this capability on, a card without GPU code is more likely past the build's newest than below its oldest.
        recent = Capability(6, 0) if case.ancient else oldest.newest if case.dated else Capability(7, 0)
        old = bool(cards) and min(cards) < recent
        if not cards and case.dated:  # on a newer card, the driver would have compiled the PTX
            old = all(release.kernels.ptx and not release.generated for release in case.releases)
        old = old or bool(not cards and seen.seen("card-lacks-feature"))
        likely, other = ("gpu-too-old", "gpu-too-new")[:: 1 if old else -1]
        if "driver-too-old" not in refusals and not seen.seen("driver-behind"):
            guess = not cards and bool(seen.seen("ptxas"))  # without ptxas, the driver gets code that it may not know
            yield Hypothesis(likely, (*lines, *facts), others=() if cards else (other,), weak=guess)
    elif lines := seen.lines("kernels-compiled"):
        card = Capability(*map(int, seen.seen("kernels-compiled")[-1].values))
        if any(card.major > max(release.kernels.sass).major for release in case.releases):
            refused = any(each.code == "gpu-too-new" for release in case.releases for each in case.judged(release))
            better = not seen.searched and any(each.kernels.native(card) for each in case.catalog.releases.values())
            if refused or better or failures or seen.seen("last-words", "launch-failed"):
                yield Hypothesis(
                    "gpu-too-new", lines, "The driver must compile its GPU code, which may fail.", weak=True
                )
            else:
                detail = "The driver must compile TensorFlow's GPU code, so the first start can take half an hour."
                known = (each.says for each in case.releases[-1].reports if each.oldest <= card <= each.newest)
                yield Hypothesis("slow-first-start", lines, " ".join((detail, *known)), severity="warning")
    elif (case.ancient or before) and failures and cards and max(cards) >= oldest.newest:
        newer = max(cards) > oldest.newest
        if newer or not seen.seen("handle-failed", "out-of-memory", "cudnn-refused"):
            yield Hypothesis("gpu-too-new", (*failures, *facts), others=() if newer else ("gpu-memory",))
    elif seen.seen(*_ON_A_NEW_CARD) and not (explained or seen.seen("handle-failed")) and _may_predate(case):
        yield Hypothesis("gpu-too-new", (*failures, *facts), others=("gpu-memory",))
    elif (lines := seen.lines("not-a-number")) and seen.seen("old-device-line") and _may_predate(case):
        detail = "On such a card, a release that is too old gives NaN. So can a fault in the model."
        yield Hypothesis("gpu-too-new", (*lines, *facts), detail, weak=True)
    elif int(seen.value("memory-free") or 0) > _ROOM_FOR_HANDLES and failures:
        likely, other = ("driver-too-old", "cudnn-version-mismatch")[:: 1 if seen.seen("driver-doubted") else -1]
        evidence = (*failures, *seen.lines("memory-free", "driver-doubted"))
        yield Hypothesis(likely, evidence, "The GPU had memory to spare.", others=(other,), weak=True)
    elif seen.seen("driver-doubted") and not explained:
        # TensorFlow casts this doubt on any driver, so it counts only for one that is old by any measure.
        floor = oldest.floor[case.machine.platform]
        if numbers(case.machine.driver or floor) < numbers(floor):
            yield Hypothesis("driver-too-old", (*seen.lines("driver-doubted"), *failures), others=("gpu-memory",))


def _all_have_code_for(case: Evidence, card: Capability) -> bool:
    return all(release.kernels.native(card) for release in case.releases)


def _may_predate(case: Evidence) -> bool:
    """Whether the oldest release that it may be is too old for the card. Of an unnamed card, cuBLAS's crash tells."""
    if not case.machine.gpus:
        return bool(case.seen.seen("product-crashed"))
    return any(finding.code == "gpu-too-new" for release in case.releases[:1] for finding in case.judged(release))
