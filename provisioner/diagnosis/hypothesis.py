"""A possible cause of a fault, as a rule of diagnosis proposes it."""

from __future__ import annotations

from dataclasses import dataclass

from provisioner.model import Finding, Fix, Severity


@dataclass(frozen=True)
class Hypothesis:
    """A cause, by its code in causes.yaml, with the lines that point to it."""

    code: str
    evidence: tuple[str, ...]
    detail: str = ""  # what is particular to this machine
    fix: str = ""  # in place of the cause's usual cure
    others: tuple[str, ...] = ()  # the causes that would look the same
    weak: bool = False  # a mere symptom, which any other fault would account for
    severity: Severity = "error"
    fixes: tuple[Fix, ...] = ()  # the whole cure, where the rule knows better than the cause's row


def hypothesis_from(finding: Finding, *evidence: str) -> Hypothesis:
    return Hypothesis(finding.code, (*finding.evidence, *evidence), finding.message, finding.fix)
