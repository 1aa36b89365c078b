"""The rules of diagnosis for PyTorch: by what is known of its build, and by its own messages."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from provisioner.diagnosis.evidence import Evidence
from provisioner.diagnosis.hypothesis import Hypothesis
from provisioner.diagnosis.rules import stated
from provisioner.diagnosis.rules.torch_build import judge_installed
from provisioner.diagnosis.torch_cures import torch_cures, torch_on_cpu
from provisioner.frameworks import TORCH
from provisioner.machine import driver_findings
from provisioner.model import LINUX, PLATFORMS, USUAL_VARIANT, Capability, advice
from provisioner.versions import minor_of

_UPDATE = "Update the NVIDIA driver; that takes admin rights."
_ANOTHER_PACKAGE = "This PyTorch has GPU code for the card, so the code that lacks it may be another package's."


def torch_faults(evidence: Evidence) -> Iterator[Hypothesis]:
    """Find a build without CUDA, a card that it has no code for, and a driver that is too old or missing."""
    yield from _by_its_build(evidence)
    observed, machine = evidence.observed, evidence.machine
    if lines := observed.lines("torch-without-cuda"):
        yield _fault(evidence, "cpu-only-build", lines, "This PyTorch is a build without CUDA.")
    yield from _lacking_code(evidence)
    if lines := observed.lines("torch-old-driver"):
        detail = f"This PyTorch can't run on your NVIDIA driver, which stops at CUDA {machine.driver_cuda}."
        yield _fault(evidence, "driver-too-old", lines, detail, _UPDATE)
    if lines := observed.lines("torch-no-driver"):
        missing = driver_findings.missing(machine.platform, machine.wsl, lines)
        on_cpu = () if machine.gpus else torch_on_cpu("If the computer has no NVIDIA card", machine, evidence.catalog)
        yield Hypothesis(missing.code, lines, missing.message, missing.fix, fixes=(*missing.fixes, *on_cpu))


def stated_driver_faults(evidence: Evidence) -> Iterator[Hypothesis]:
    """Of the causes that messages state, only the driver's hold for PyTorch as they do for TensorFlow."""
    return (each for each in stated.stated_faults(evidence) if each.code in evidence.causes.codes("driver"))


def _fault(evidence: Evidence, code: str, lines: tuple[str, ...], detail: str, *first: str) -> Hypothesis:
    release = evidence.observed.torch and minor_of(evidence.observed.torch)
    fixes = advice(*first, *torch_cures(release, evidence.machine, evidence.catalog))
    return Hypothesis(code, lines, detail, str(fixes[0]), fixes=fixes)


def _by_its_build(evidence: Evidence) -> Iterator[Hypothesis]:
    """Judge the build that collect_env describes. Beside TensorFlow's log, that isn't what the text is about."""
    observed = evidence.observed
    if not (observed.signs_of("torch-version") and observed.signs_of("torch-cuda")):
        return
    (version, local), cuda = observed.signs_of("torch-version")[-1].values, observed.value("torch-cuda")
    facts = {"version": version, "local": local, "cuda": cuda, "targets": _measured_targets(evidence)}
    lines = observed.lines("torch-version", "torch-cuda", "torch-listed-card", "stated-driver")
    for each in judge_installed(facts, evidence.machine, evidence.catalog):
        if not (each.code == "driver-too-old" and observed.registered):  # a container may bring a newer libcuda
            found = Hypothesis(each.code, lines, each.message, each.fix, fixes=each.fixes)
            yield found if observed.framework is TORCH else replace(found, severity="warning")


def _measured_targets(evidence: Evidence) -> list[str]:
    """The cards of PyPI's wheel, if the text shows that build. Any other is judged by its CUDA alone."""
    for sign in evidence.observed.signs_of("torch-version")[-1:] if evidence.machine.platform == LINUX else ():
        for build in evidence.catalog.of(TORCH).builds:
            local = f"cu{build.built_cuda.replace('.', '')}"
            if build.variant == USUAL_VARIANT and sign.values[0] in build.patches and sign.values[1] == local:
                return [f"sm_{card.major}{card.minor}" for card in build.kernels.sass]
    return []


def _lacking_code(evidence: Evidence) -> Iterator[Hypothesis]:
    """Tell an old card from a new one. Only those that the newest release has dropped are too old for any."""
    observed, catalog = evidence.observed, evidence.catalog
    failed = observed.lines("torch-card-dropped", "torch-no-kernels")
    named = {Capability(*map(int, sign.values[1:])): sign.values[0] for sign in observed.signs_of("torch-card")}
    named = {card: name for card, name in named.items() if str(card.major) != observed.value("torch-newest-card")}
    if not (named or failed):
        return
    lines = (*observed.lines("torch-card"), *failed)
    cards = named or {gpu.capability: gpu.name for gpu in evidence.machine.gpus if gpu.capability}
    targets = _measured_targets(evidence)
    if cards and not named and all(f"sm_{card.major}0" in targets for card in cards):
        rebuild = advice("Install or compile that package again, for this card.")
        yield Hypothesis("unknown-error", lines, _ANOTHER_PACKAGE, severity="warning", fixes=rebuild)
        return
    oldest = min(list(catalog.of(TORCH).releases.values())[-1].kernels.sass)
    dropped = bool(observed.signs_of("torch-card-dropped"))
    for card, name in cards.items():
        age = "old" if card < oldest or (dropped and len(cards) == 1) else "new"
        detail = f"This PyTorch has no GPU code for your {name}, whose compute capability {card} is too {age} for it."
        yield _fault(evidence, f"gpu-too-{age}", lines, detail)
    if not cards and evidence.machine.platform in PLATFORMS:
        code, others = ("gpu-too-old", ()) if dropped else ("gpu-too-new", ("gpu-too-old",))
        yield replace(_fault(evidence, code, lines, "This PyTorch has no GPU code for the card."), others=others)
