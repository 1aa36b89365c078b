"""Plans a request again for the versions that a search moved it to."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from provisioner.catalog.load import load_catalog
from provisioner.decide.choose import choose, with_torch_in_front
from provisioner.decide.reconcile import with_constraints
from provisioner.decide.request import Request, plain_version
from provisioner.model import CPU_VARIANT, Change, Finding, Plan, Stack

_MOVABLE = {
    "tensorflow": "tensorflow",
    "python": "python",
    "variant": "build",
    "torch": "torch",
    "torch_variant": "torch-build",
}  # each field's name in a Change


def moves(first: Stack, solved: Stack, why: str) -> Iterator[Change]:
    """Record where the solve left the first choice. A later `create` reads this to know the env for its own."""
    for part, name in _MOVABLE.items():
        if getattr(first, part) != getattr(solved, part):
            asked = f"{name}=={getattr(first, part)}" if getattr(first, part) else name
            yield Change(name, asked, getattr(solved, part) or "", why)


def at_versions(plan: Plan, request: Request, version: str | None, python: str | None) -> Plan:
    """Plan the request again for the same machine, with this version of its leading framework and this Python."""
    python = request.python if plain_version(request.python or "") else python
    again = choose(
        replace(with_torch_in_front(request).with_version(version), python=python), plan.machine, load_catalog()
    )
    return replace(again, stack=with_constraints(again.stack, request.constraints))


def moved_plan(first: Plan, request: Request, stack: Stack, changes: tuple[Change, ...]) -> Plan:
    """Make again, with no solve, the plan that a search ended at."""
    variant = stack.variant_of(stack.framework)
    asked = replace(request, variant=None if variant == CPU_VARIANT else variant)
    if stack.torch and not first.stack.torch:  # a package brought it
        asked = replace(
            asked, pip=(*asked.pip, f"torch=={stack.torch}"), torch=None if stack.tensorflow else stack.torch
        )
    asked = replace(asked, tensorflow=stack.version_for_code)
    plan = at_versions(first, asked, stack.version_asked, stack.python)
    moved = {move.asked for move in moves(first.stack, stack, "")}
    why = dict.fromkeys(change.why for change in changes if change.asked in moved)
    findings = tuple(dict.fromkeys((*plan.findings, *added_findings(first, request))))
    return replace(plan, findings=findings, reasons=(*why, *plan.reasons), changes=changes)


def added_findings(first: Plan, request: Request) -> list[Finding]:
    """The first plan's findings that come from the project's file and the env's hosts, and not from its versions."""
    own = choose(request, first.machine, load_catalog()).findings
    return [finding for finding in first.findings if finding not in own]
