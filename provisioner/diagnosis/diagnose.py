"""Turns an Observation into findings: the first to fix comes first, with a command for that machine."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace

from provisioner.catalog.causes import Cause, Causes
from provisioner.catalog.schema import Catalog
from provisioner.decide.alternatives import (
    hosts_need,
    nearest_working,
    request_for_candidate,
    suggest_alternative,
)
from provisioner.decide.commands import create_fix
from provisioner.decide.request import Request, package_name
from provisioner.diagnosis.evidence import Evidence, evidence_from
from provisioner.diagnosis.hypothesis import Hypothesis
from provisioner.diagnosis.observation import Observation
from provisioner.diagnosis.rules import hardware, libraries, stated, tensorflow_import
from provisioner.model import WINDOWS, Finding, Fix, Machine, advice, faults
from provisioner.versions import numbers

_RULES = (  # of two suspects with one code, the earlier one's words are kept
    libraries.missing_libraries,
    libraries.wrong_cudnn,
    libraries.unnamed_libraries,
    stated.driver_faults,
    hardware.hardware_faults,
    stated.stated_faults,
    tensorflow_import.import_faults,
    stated.cpu_only_build,
    stated.packages_past_caps,
    stated.silent_failure,
)
_CURED_BY_THE_EXTRA = (
    *("cuda-libs-missing", "cuda-version-mismatch", "cudnn-missing", "cudnn-version-mismatch"),
    *("ptxas-missing", "libdevice-missing"),
)
_MOST_LINES = 8
_UNKNOWN_ERROR = "The program met an error that is none of the setup faults that gpuenv knows."
_LOOK_CLOSER = "It may lie in the program itself. To rule out the setup, run `gpuenv doctor` with that Python."


@dataclass(frozen=True)
class Harmless:
    line: str
    why: str


@dataclass(frozen=True)
class Diagnosis:
    observation: Observation
    findings: tuple[Finding, ...]
    candidates: tuple[str, ...]  # where the facts can't decide: the primary cause, then its look-alikes
    harmless: tuple[Harmless, ...]
    tensorflow: str | None  # the version, or the range that is implied: "2.1 to 2.3"

    @property
    def cause(self) -> str | None:
        return next((finding.code for finding in faults(self.findings)), None)

    @property
    def verdict(self) -> str:
        """One of "fault", "healthy", "no-fault" (but no sight of the GPU either) or "nothing-recognised"."""
        seen = self.observation
        if self.cause or seen.registered:
            return "fault" if self.cause else "healthy"
        known = self.harmless or seen.loads or seen.machine.gpus or seen.tensorflow
        return "no-fault" if known else "nothing-recognised"


def diagnose(seen: Observation, catalog: Catalog, causes: Causes, more: Iterable[Hypothesis] = ()) -> Diagnosis:
    """`more` are the suspects of a caller who has facts that no Observation holds."""
    case = evidence_from(seen, catalog, causes)
    every = [*more, *(suspect for rule in _RULES for suspect in rule(case))]
    found = _ordered([suspect for suspect in every if suspect.severity == "error"], causes)
    findings = [_finding(suspect, case) for suspect in found]
    findings += [
        Finding(suspect.code, suspect.severity, suspect.detail, suspect.evidence, advice(_pin(suspect.code, case)))
        for suspect in every
        if suspect.severity != "error" and not any(suspect.code == other.code for other in found)
    ]
    if any(suspect.code.startswith("cud") for suspect in found):
        findings += ceiling(seen.machine)
    if not found and not seen.searched and (lines := seen.lines("last-words")) and seen.seen("tensorflow"):
        findings.append(Finding("unknown-error", "warning", _UNKNOWN_ERROR, lines[-1:], advice(_LOOK_CLOSER)))
    candidates = (found[0].code, *found[0].others) if found and found[0].others else ()
    return Diagnosis(seen, tuple(findings), candidates, tuple(_harmless(seen, causes)), case.span)


def ceiling(machine: Machine) -> list[Finding]:
    message = (
        f'nvidia-smi\'s "CUDA Version: {machine.driver_cuda}" is only the newest that the driver can run. '
        "It doesn't mean that any CUDA is installed."
    )
    return [Finding("driver-ceiling", "info", message)] if machine.driver_cuda else []


def _ordered(found: list[Hypothesis], causes: Causes) -> list[Hypothesis]:
    """One suspect for each code. Symptoms only add evidence, unless there is nothing else."""
    firm = [suspect for suspect in found if not suspect.weak] or found[:1]
    merged: dict[str, Hypothesis] = {}
    for suspect in sorted(firm, key=lambda suspect: causes.rank(suspect.code)):
        same = [each for each in found if each.code == suspect.code]
        evidence = dict.fromkeys(line for each in (suspect, *same) for line in each.evidence if line)
        certain = any(not each.others and not each.weak for each in same)
        others = () if certain else suspect.others
        merged.setdefault(suspect.code, replace(suspect, evidence=tuple(evidence)[:_MOST_LINES], others=others))
    return list(merged.values())


def _finding(suspect: Hypothesis, case: Evidence) -> Finding:
    known = case.causes.by_code
    if (cause := known.get(suspect.code)) is None:
        return Finding(suspect.code, "error", suspect.detail, suspect.evidence, advice(suspect.fix))
    # The driver's findings come fully worded.
    message = [suspect.detail] if suspect.fix and suspect.detail else [cause.cause, suspect.detail]
    if suspect.others:
        message.append("These lines don't settle it. To tell the candidates apart:")
        codes = (suspect.code, *suspect.others)
        message += [f"- {code}: {known[code].check}" for code in codes if known[code].check]
    fixes = advice(suspect.fix or _usual_cure(cause), _pin(suspect.code, case))
    if cause.create and not (suspect.fix and suspect.code == "library-shadowed"):
        fixes += _new_env(case, suspect.code)
    return Finding(suspect.code, "error", _joined(message), suspect.evidence, fixes=fixes)


def _usual_cure(cause: Cause) -> Fix:
    return Fix(cause.cure_kind, cause.cure)


def _joined(lines: Iterable[str]) -> str:
    return "\n".join(filter(None, lines))


def _pin(code: str, case: Evidence) -> Fix | None:
    """Suggest the pip command that mends a package in place, where the release or the message tells enough."""
    if code in _CURED_BY_THE_EXTRA and len(extras := {release.extra for release in case.releases}) == 1:
        text = "If pip installed TensorFlow without its CUDA"
        return _pip_install(text, f"tensorflow[{extra}]") if (extra := extras.pop()) else None
    name = code.removesuffix("-mismatch")
    caps = {next((cap for cap in release.caps if package_name(cap) == name), "") for release in case.releases}
    if len(caps) != 1 or not any(caps):
        said = (case.causes.messages[sign.name].cap for sign in case.seen.signs)
        caps = {cap for cap in said if cap and package_name(cap) == name}
    return _pip_install("In that env", cap) if len(caps) == 1 and (cap := caps.pop()) else None


def _pip_install(text: str, requirement: str) -> Fix:
    """A log may not show its system, and Windows' double quotes serve a requirement on both."""
    return Fix("pip", text, ("python", "-m", "pip", "install", requirement), WINDOWS)


def _new_env(case: Evidence, code: str) -> tuple[Fix, ...]:
    """Suggest the `create` command that is nearest to this setup and works on its machine."""
    catalog, machine = case.catalog, replace(case.machine, findings=())
    minor = case.releases[-1].release if case.narrowed else next(iter(catalog.releases)) if case.ancient else None
    request = Request(profiles=case.seen.profiles)
    option = nearest_working(minor, request, machine, catalog)
    unsure = code.startswith("gpu-too") and not any(gpu.capability for gpu in machine.gpus)
    unsure = unsure or (code == "cpu-only-build" and not case.seen.machine.platform)  # it may well be Windows
    if unsure or (code == "driver-too-old" and not (machine.driver or machine.driver_cuda)) or not minor:
        if option:  # on the machine itself, gpuenv sees what the log doesn't show
            text = "On that machine, this builds the newest version that works"
            return (create_fix(text, request, machine.platform),)
    elif code == "gpu-too-new" and option and option.version == minor != (native := _first_native(case, minor)):
        return suggest_alternative(native, request, machine, catalog)
    return same_or_nearest(minor, request, machine, catalog)


def same_or_nearest(minor: str | None, request: Request, machine: Machine, catalog: Catalog) -> tuple[Fix, ...]:
    """Suggest a new env of this release, as an alternative to mending the old one; or else of the nearest."""
    if (found := nearest_working(minor, request, machine, catalog)) and found.version == minor:
        same = request_for_candidate(found, request, machine, catalog)
        return (replace(create_fix("Build an env that has all it needs", same, machine.platform), alternative=True),)
    return advice(hosts_need(request, catalog).strip(), *suggest_alternative(minor, request, machine, catalog))


def _first_native(case: Evidence, minor: str) -> str:
    """The first release from this one on that has ready GPU code for the cards; this one if none has."""
    cards = [gpu.capability for gpu in case.machine.gpus if gpu.capability]
    later = (release for release in case.catalog.releases.values() if numbers(release.release) >= numbers(minor))
    return next((release.release for release in later if all(map(release.kernels.native, cards))), minor)


def _harmless(seen: Observation, causes: Causes) -> Iterable[Harmless]:
    for name, message in causes.messages.items():
        if name == "profiler" and seen.seen("cuda-part-missing"):  # the earliest releases stop without it
            continue
        if message.harmless and (lines := seen.lines(name)):
            yield Harmless(lines[0], message.harmless)
    if seen.registered and (lines := seen.lines("no-runtime")):
        yield Harmless(lines[0], "TensorFlow says this early on, and then finds the GPU after all.")
