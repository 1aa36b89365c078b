"""Plans a request again for the versions that a search moved it to."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from provisioner.catalog.load import load_catalog
from provisioner.decide.choose import choose
from provisioner.decide.reconcile import with_constraints
from provisioner.decide.request import Request, plain_version
from provisioner.model import Change, Finding, Plan, Stack

_MOVABLE = {"tensorflow": "tensorflow", "python": "python", "variant": "build"}  # each field's name in a Change


def moves(first: Stack, solved: Stack, why: str) -> Iterator[Change]:
    """Record where the solve left the first choice. A later `create` reads this to know the env for its own."""
    for part, name in _MOVABLE.items():
        if getattr(first, part) != getattr(solved, part):
            yield Change(name, f"{name}=={getattr(first, part)}", getattr(solved, part), why)


def at_versions(plan: Plan, request: Request, tensorflow: str | None, python: str | None) -> Plan:
    """Plan the request again for the same machine, with this TensorFlow and Python."""
    python = request.python if plain_version(request.python or "") else python
    again = choose(replace(request, tensorflow=tensorflow, python=python), plan.machine, load_catalog())
    return replace(again, stack=with_constraints(again.stack, request.constraints))


def moved_plan(first: Plan, request: Request, stack: Stack, changes: tuple[Change, ...]) -> Plan:
    """Make again, with no solve, the plan that a search ended at."""
    plan = at_versions(first, replace(request, variant=stack.variant), stack.version_for_code, stack.python)
    moved = {move.asked for move in moves(first.stack, stack, "")}
    why = dict.fromkeys(change.why for change in changes if change.asked in moved)
    findings = tuple(dict.fromkeys((*plan.findings, *added_findings(first, request))))
    return replace(plan, findings=findings, reasons=(*why, *plan.reasons), changes=changes)


def added_findings(first: Plan, request: Request) -> list[Finding]:
    """The first plan's findings that come from the project's file and the env's hosts, and not from its versions."""
    own = choose(request, first.machine, load_catalog()).findings
    return [finding for finding in first.findings if finding not in own]
