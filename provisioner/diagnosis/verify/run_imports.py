"""Imports packages after the env's framework, in runs of their own, so that none can disturb the checks of the GPU."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import dropwhile
from typing import Any

from provisioner.frameworks import FRAMEWORKS
from provisioner.probe_report import ProbeReport

PROBES = ("verify_imports", "verify_env", *(each.probes[0] for each in FRAMEWORKS.values()))

Run = Callable[[Sequence[tuple[str, str]]], ProbeReport]  # starts the probe with these names and their code


@dataclass(frozen=True)
class Attempt:
    """What came of importing one package. It passed if it has no `errors`."""

    name: str
    seconds: float
    errors: tuple[str, ...] = ()  # the exception and its causes, outermost first; or how the process ended
    frames: tuple[tuple[str, int], ...] = ()  # the traceback's files and lines, outermost first
    last_words: tuple[str, ...] = ()  # what the interpreter printed, if it crashed or hung
    hung: bool = False


def attempt_all(proofs: Mapping[str, str], run: Run, limit: float) -> tuple[list[Attempt], str]:
    """Run each package's code, and return the attempts and the log. `limit` is the seconds that a package may take.

    The packages share a process, which is started again after a crash. Two sound packages may clash, say by defining
    one flag, so a package that fails after another has been imported gets a new try without it.
    """
    settled: dict[str, Attempt] = {}
    logs = []
    while pending := [name for name in proofs if name not in settled]:
        report = run([(name, proofs[name]) for name in pending])
        logs.append(report.log)
        attempts = _attempts(report, limit)
        if not attempts:  # Python or the framework didn't start this time, and wouldn't for the next package either
            errors = tuple(step.error for step in report.steps if step.error) or (_ending(report),)
            settled |= {name: Attempt(name, 0.0, errors) for name in pending}
            break
        after_a_pass = dropwhile(lambda each: each.errors, attempts)
        doubtful = [each for each in after_a_pass if each.errors and not each.hung]
        settled |= {each.name: each for each in attempts if each not in doubtful}
    return [settled[name] for name in proofs], "\n".join(logs)


def _attempts(report: ProbeReport, limit: float) -> list[Attempt]:
    found = [
        Attempt(step.subject, step.seconds, *_failure(step.facts, step.error))
        for step in report.steps
        if step.kind == "package"
    ]
    if (step := report.unfinished) and step.kind == "package":
        said = [line.rstrip()[:300] for line in report.log.splitlines()]
        alarms = [number for number, line in enumerate(said) if line.startswith("Timeout (")]  # from faulthandler
        if alarms or report.timed_out:
            places = [line for line in said[alarms[-1] if alarms else -4 :] if "<frozen " not in line]
            error = f"It didn't finish importing within {limit:g} s."
            found.append(Attempt(step.subject, step.seconds, (error,), last_words=tuple(places[1:5]), hung=True))
        else:
            found.append(Attempt(step.subject, step.seconds, (_ending(report),), last_words=tuple(said[-4:])))
    return found


def _failure(facts: Mapping[str, Any], error: str) -> tuple[tuple[str, ...], tuple[tuple[str, int], ...]]:
    frames = tuple((file, line) for file, line in facts.get("frames", ()))
    return tuple(facts.get("errors", [error] if error else ())), frames


def _ending(report: ProbeReport) -> str:
    if report.timed_out:
        return "Python ran out of time."
    return f"Python stopped ({f'signal {-report.status}' if report.status < 0 else f'exit status {report.status}'})."
