"""Says how a Stack is stored in a lock, a bundle or an env's record, and which format number that file then has.

| format | written when |
|---|---|
| 1 | every stack has the usual variant, so that a lab with an older gpuenv can still read the file |
| 2 | a stack has another `variant`, which a reader of format 1 would skip, and so take it for the usual build |
"""

from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

from provisioner.model import USUAL_VARIANT, Stack


def format_for(stacks: Iterable[Stack]) -> int:
    """Return the oldest format that can hold these stacks."""
    return 1 if all(stack.variant == USUAL_VARIANT for stack in stacks) else 2


def to_data(stack: Stack) -> dict[str, Any]:
    """Return the stack's keys and values. `variant` is left out where it is the usual one."""
    data = asdict(stack)
    if stack.variant == USUAL_VARIANT:
        del data["variant"]
    return data
