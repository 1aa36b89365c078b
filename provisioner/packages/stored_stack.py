"""Says how a Stack is stored in a lock, a bundle or an env's record, and which format number that file then has.

| format | written when |
|---|---|
| 1 | it has none of the fields below, so that a lab with an older gpuenv can still read the file |
| 2 | a stack has another `variant`, `serves`, `overrides`, `sources` or `torch`; a request, `compat` or a `variant` |

A reader of format 1 would skip those fields, and build something else.
"""

from collections.abc import Iterable
from dataclasses import asdict, replace
from typing import Any

from provisioner.model import USUAL_VARIANT, Request, Stack
from provisioner.packages.pypi.sources import without_login


def format_for(stacks: Iterable[Stack], request: Request | None = None) -> int:
    """Return the oldest format that can hold these stacks, and the request that they were chosen for."""
    newer = any(
        each.variant != USUAL_VARIANT or each.serves or each.overrides or each.sources or each.torch for each in stacks
    )
    return 2 if newer or (request and (request.compat or request.variant or request.torch)) else 1


def to_data(stack: Stack) -> dict[str, Any]:
    """Return the stack's keys and values. Those that the first format lacked are left out where they say nothing."""
    stack = replace(stack, sources=tuple(map(without_login, stack.sources)))
    unsaid = {"variant": USUAL_VARIANT, "serves": None, "overrides": (), "as_of": None, "sources": ()}
    unsaid |= {"torch": None, "torch_variant": USUAL_VARIANT}
    return {key: value for key, value in asdict(stack).items() if key not in unsaid or value != unsaid[key]}
