"""Turns an Observation into findings: the first to fix comes first, with a command for that machine."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace

from provisioner.catalog.causes import Causes
from provisioner.catalog.schema import Catalog
from provisioner.decide.offers import versions_command
from provisioner.diagnosis.cures import cure_for, install_fixes
from provisioner.diagnosis.cures import same_or_nearest as same_or_nearest
from provisioner.diagnosis.evidence import Evidence, evidence_from
from provisioner.diagnosis.hypothesis import Hypothesis
from provisioner.diagnosis.observation import Observation
from provisioner.diagnosis.rules import (
    hardware,
    installs,
    libraries,
    missing_parts,
    program,
    stated,
    tensorflow_import,
    torch_log,
)
from provisioner.frameworks import TORCH
from provisioner.model import Finding, Machine, advice, faults

_RULES = (  # of two hypotheses with one code, the earlier one's words are kept
    torch_log.torch_faults,
    installs.failed_install,
    program.other_keras,
    program.companion_of_another_release,
    program.tensorflow_1_code,
    program.pandas_in_knime,
    missing_parts.no_tensorflow,
    missing_parts.no_nvidia_card,
    missing_parts.executable_stack,
    libraries.missing_libraries,
    libraries.wrong_cudnn,
    libraries.unnamed_libraries,
    stated.driver_faults,
    hardware.hardware_faults,
    hardware.slow_first_start,
    stated.stated_faults,
    tensorflow_import.import_faults,
    stated.cpu_only_build,
    stated.packages_past_caps,
    stated.silent_failure,
)
_RULES_FOR_TORCH = (torch_log.torch_faults, stated.driver_faults, torch_log.stated_driver_faults)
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
        known = self.harmless or observed.loads or observed.machine.gpus or observed.tensorflow or observed.torch
        return "no-fault" if known else "nothing-recognised"


def diagnose(observed: Observation, catalog: Catalog, causes: Causes, more: Iterable[Hypothesis] = ()) -> Diagnosis:
    """Run every rule on the observation, and turn the hypotheses into findings with fixes.

    `more` are the hypotheses of a caller who has facts that no Observation holds.
    """
    evidence = evidence_from(observed, catalog, causes)
    rules = _RULES_FOR_TORCH if observed.framework is TORCH else _RULES
    hypotheses = [*more, *(hypothesis for rule in rules for hypothesis in rule(evidence))]
    found = _ordered([hypothesis for hypothesis in hypotheses if hypothesis.severity == "error"], causes)
    findings = [_finding(hypothesis, evidence) for hypothesis in found]
    findings += [
        _remark(hypothesis, evidence)
        for hypothesis in hypotheses
        if hypothesis.severity != "error" and not any(hypothesis.code == other.code for other in found)
    ]
    if any((cause := causes.by_code.get(each.code)) and cause.part in ("cuda", "cudnn") for each in found):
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
    if any(hypothesis.code == "no-nvidia-card" for hypothesis in firm):  # then no driver and no CUDA would help
        futile = set(causes.codes("build", "driver", "hardware", "library")) - {"no-nvidia-card"}
        firm = [hypothesis for hypothesis in firm if hypothesis.code not in futile]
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
        listing = f"`{versions_command(evidence.observed.framework)}`"
        checks = ((code, known[code].check) for code in codes)
        message += [f"- {code}: {check.replace('`gpuenv versions`', listing)}" for code, check in checks if check]
    fixes = cure_for(hypothesis, cause, evidence)
    return Finding(hypothesis.code, "error", "\n".join(filter(None, message)), hypothesis.evidence, fixes)


def _remark(hypothesis: Hypothesis, evidence: Evidence) -> Finding:
    cause = evidence.causes.by_code.get(hypothesis.code)
    if cause and cause.group == "hardware":
        hypothesis = replace(hypothesis, fixes=cure_for(hypothesis, cause, evidence))
    fixes = hypothesis.fixes or (install_fixes(cause, evidence) if cause else ())
    return Finding(hypothesis.code, hypothesis.severity, hypothesis.detail, hypothesis.evidence, fixes)


def _harmless(observed: Observation, causes: Causes) -> Iterable[Harmless]:
    for name, message in causes.messages.items():
        if name == "profiler" and observed.signs_of("cuda-part-missing"):  # the earliest releases stop without it
            continue
        if message.harmless and (lines := observed.lines(name)):
            yield Harmless(lines[0], message.harmless)
    if observed.registered and (lines := observed.lines("no-runtime")):
        yield Harmless(lines[0], "TensorFlow says this early on, and then finds the GPU after all.")
