"""Turns an Observation into findings: the first to fix comes first, with a command for that machine."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace

from provisioner.catalog.causes import Cause, Causes
from provisioner.catalog.schema import Catalog
from provisioner.decide.alternatives import (
    describe_host_needs,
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
from provisioner.model import PLATFORMS, WINDOWS, Finding, Fix, Machine, advice, faults
from provisioner.versions import numbers

_RULES = (  # of two hypotheses with one code, the earlier one's words are kept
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
_CURED_BY_PIP_EXTRA = (
    *("cuda-libs-missing", "cuda-version-mismatch", "cudnn-missing", "cudnn-version-mismatch"),
    *("ptxas-missing", "libdevice-missing"),
)
_MOST_LINES = 8
_UNKNOWN_ERROR = "The program met an error that is none of the setup faults that gpuenv knows."
_LOOK_CLOSER = "It may lie in the program itself. To rule out the setup, run `gpuenv doctor` with that Python."


@dataclass(frozen=True)
class Harmless:
    """A log line that looks alarming and isn't, with the reason."""

    line: str
    why: str


@dataclass(frozen=True)
class Diagnosis:
    """What was observed, and the faults that it shows. The finding to fix first comes first."""

    observation: Observation
    findings: tuple[Finding, ...]
    candidates: tuple[str, ...]  # where the facts can't decide: the primary cause, then its look-alikes
    harmless: tuple[Harmless, ...]
    tensorflow: str | None  # the version, or the range that is implied: "2.1 to 2.3"

    @property
    def cause(self) -> str | None:
        """The code of the first fault; None if there is none."""
        return next((finding.code for finding in faults(self.findings)), None)

    @property
    def verdict(self) -> str:
        """One of "fault", "healthy", "no-fault" (but no sign that the GPU was found) or "nothing-recognised"."""
        observed = self.observation
        if self.cause or observed.registered:
            return "fault" if self.cause else "healthy"
        known = self.harmless or observed.loads or observed.machine.gpus or observed.tensorflow
        return "no-fault" if known else "nothing-recognised"


def diagnose(observed: Observation, catalog: Catalog, causes: Causes, more: Iterable[Hypothesis] = ()) -> Diagnosis:
    """Run every rule on the observation, and turn the hypotheses into findings with fixes.

    `more` are the hypotheses of a caller who has facts that no Observation holds.
    """
    evidence = evidence_from(observed, catalog, causes)
    hypotheses = [*more, *(hypothesis for rule in _RULES for hypothesis in rule(evidence))]
    found = _ordered([hypothesis for hypothesis in hypotheses if hypothesis.severity == "error"], causes)
    findings = [_finding(hypothesis, evidence) for hypothesis in found]
    findings += [
        Finding(
            hypothesis.code,
            hypothesis.severity,
            hypothesis.detail,
            hypothesis.evidence,
            hypothesis.fixes or advice(_pip_fix(hypothesis.code, evidence)),
        )
        for hypothesis in hypotheses
        if hypothesis.severity != "error" and not any(hypothesis.code == other.code for other in found)
    ]
    if any(hypothesis.code.startswith("cud") for hypothesis in found):
        findings += driver_ceiling_note(observed.machine)
    if (
        not found
        and not observed.searched
        and (lines := observed.lines("last-words"))
        and observed.signs_of("tensorflow")
    ):
        findings.append(Finding("unknown-error", "warning", _UNKNOWN_ERROR, lines[-1:], advice(_LOOK_CLOSER)))
    candidates = (found[0].code, *found[0].others) if found and found[0].others else ()
    return Diagnosis(observed, tuple(findings), candidates, tuple(_harmless(observed, causes)), evidence.span)


def driver_ceiling_note(machine: Machine) -> list[Finding]:
    """Explain nvidia-smi's "CUDA Version", which people mistake for that of an installed toolkit."""
    message = (
        f'nvidia-smi\'s "CUDA Version: {machine.driver_cuda}" is only the newest that the driver can run. '
        "It doesn't mean that any CUDA is installed."
    )
    return [Finding("driver-ceiling", "info", message)] if machine.driver_cuda else []


def _ordered(found: list[Hypothesis], causes: Causes) -> list[Hypothesis]:
    """Merge and sort the hypotheses, one for each code. Symptoms only add evidence, unless there is nothing else."""
    firm = [hypothesis for hypothesis in found if not hypothesis.weak] or found[:1]
    merged: dict[str, Hypothesis] = {}
    for hypothesis in sorted(firm, key=lambda hypothesis: causes.rank(hypothesis.code)):
        same = [each for each in found if each.code == hypothesis.code]
        lines = dict.fromkeys(line for each in (hypothesis, *same) for line in each.evidence if line)
        certain = any(not each.others and not each.weak for each in same)
        others = () if certain else hypothesis.others
        merged.setdefault(hypothesis.code, replace(hypothesis, evidence=tuple(lines)[:_MOST_LINES], others=others))
    return list(merged.values())


def _finding(hypothesis: Hypothesis, evidence: Evidence) -> Finding:
    known = evidence.causes.by_code
    if (cause := known.get(hypothesis.code)) is None:
        return Finding(hypothesis.code, "error", hypothesis.detail, hypothesis.evidence, advice(hypothesis.fix))
    # The driver's findings come fully worded.
    message = [hypothesis.detail] if hypothesis.fix and hypothesis.detail else [cause.cause, hypothesis.detail]
    if hypothesis.others:
        message.append("These lines fit more than one cause. To tell them apart:")
        codes = (hypothesis.code, *hypothesis.others)
        message += [f"- {code}: {known[code].check}" for code in codes if known[code].check]
    fixes = advice(hypothesis.fix or _usual_cure(cause), _pip_fix(hypothesis.code, evidence))
    if cause.create and not (hypothesis.fix and hypothesis.code == "library-shadowed"):
        fixes += _new_env(evidence, hypothesis.code)
    return Finding(hypothesis.code, "error", _joined(message), hypothesis.evidence, fixes=hypothesis.fixes or fixes)


def _usual_cure(cause: Cause) -> Fix:
    return Fix(cause.cure_kind, cause.cure)


def _joined(lines: Iterable[str]) -> str:
    return "\n".join(filter(None, lines))


def _pip_fix(code: str, evidence: Evidence) -> Fix | None:
    """Suggest the pip command that mends a package in place, where the release or the message tells enough."""
    if code in _CURED_BY_PIP_EXTRA and len(extras := {build.extra for build in evidence.builds}) == 1:
        text = "If pip installed TensorFlow without its CUDA"
        return _pip_install(text, f"tensorflow[{extra}]") if (extra := extras.pop()) else None
    name = code.removesuffix("-mismatch")
    caps = {next((cap for cap in build.caps if package_name(cap) == name), "") for build in evidence.builds}
    if len(caps) != 1 or not any(caps):
        said = (evidence.causes.messages[sign.name].cap for sign in evidence.observed.signs)
        caps = {cap for cap in said if cap and package_name(cap) == name}
    return _pip_install("In that env", cap) if len(caps) == 1 and (cap := caps.pop()) else None


def _pip_install(text: str, requirement: str) -> Fix:
    """Make a `pip install` fix, quoted for Windows: a log may not show its system, and double quotes serve both."""
    return Fix("pip", text, ("python", "-m", "pip", "install", requirement), WINDOWS)


def _new_env(evidence: Evidence, code: str) -> tuple[Fix, ...]:
    """Suggest the `create` command that is nearest to this setup and works on its machine."""
    catalog, machine = evidence.catalog, replace(evidence.machine, findings=())
    if machine.platform not in PLATFORMS:
        return _not_covered(machine)
    minor = (
        evidence.builds[-1].release
        if evidence.narrowed
        else next(iter(catalog.releases))
        if evidence.before_catalog
        else None
    )
    request = Request(profiles=evidence.observed.profiles)
    candidate = nearest_working(minor, request, machine, catalog)
    unsure = code.startswith("gpu-too") and not any(gpu.capability for gpu in machine.gpus)
    unsure = unsure or (code == "cpu-only-build" and not evidence.observed.machine.platform)  # it may well be Windows
    if unsure or (code == "driver-too-old" and not (machine.driver or machine.driver_cuda)) or not minor:
        if candidate:  # on the machine itself, gpuenv sees what the log doesn't show
            text = "On that machine, this builds the newest version that works"
            return (create_fix(text, request, machine.platform),)
    elif (
        code == "gpu-too-new" and candidate and candidate.version == minor != (native := _first_native(evidence, minor))
    ):
        return suggest_alternative(native, request, machine, catalog)
    return same_or_nearest(minor, request, machine, catalog)


def same_or_nearest(minor: str | None, request: Request, machine: Machine, catalog: Catalog) -> tuple[Fix, ...]:
    """Suggest a new env of this release, as an alternative to mending the old one; or else of the nearest."""
    if machine.platform not in PLATFORMS:
        return _not_covered(machine)
    if (found := nearest_working(minor, request, machine, catalog)) and found.version == minor:
        same = request_for_candidate(found, request, machine, catalog)
        return (replace(create_fix("Build an env that has all it needs", same, machine.platform), alternative=True),)
    return advice(describe_host_needs(request, catalog).strip(), *suggest_alternative(minor, request, machine, catalog))


def _not_covered(machine: Machine) -> tuple[Fix, ...]:
    return advice(f"gpuenv builds envs only for x86-64 Linux and Windows, and this machine is {machine.platform}.")


def _first_native(evidence: Evidence, minor: str) -> str:
    """The first release from this one on that has ready GPU code for the cards; this one if none has."""
    cards = [gpu.capability for gpu in evidence.machine.gpus if gpu.capability]
    later = (build for build in evidence.catalog.releases.values() if numbers(build.release) >= numbers(minor))
    return next((build.release for build in later if all(map(build.kernels.native, cards))), minor)


def _harmless(observed: Observation, causes: Causes) -> Iterable[Harmless]:
    for name, message in causes.messages.items():
        if name == "profiler" and observed.signs_of("cuda-part-missing"):  # the earliest releases stop without it
            continue
        if message.harmless and (lines := observed.lines(name)):
            yield Harmless(lines[0], message.harmless)
    if observed.registered and (lines := observed.lines("no-runtime")):
        yield Harmless(lines[0], "TensorFlow says this early on, and then finds the GPU after all.")
