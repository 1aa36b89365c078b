"""Picks a machine's stack from a lock, and checks it against the card and the driver again."""

from __future__ import annotations

from dataclasses import replace
from typing import Literal

from provisioner.catalog.schema import Catalog
from provisioner.decide.choose import as_forced_warnings, check_machine
from provisioner.decide.compatibility import drawbacks, judge_stack, verdict
from provisioner.decide.request import Request
from provisioner.errors import Exit, GpuenvError
from provisioner.model import Finding, Gpu, Lock, LockedStack, Machine, faults

_ADD_MACHINE = {
    "lock": "Add this machine to the spec, and lock again.",
    "spec": "Add this machine to the spec's `machines`.",
}


def choose_from_lock(
    lock: Lock, machine: Machine, catalog: Catalog, request: Request, source: Literal["lock", "spec"] = "lock"
) -> tuple[LockedStack, tuple[Finding, ...]]:
    """Choose the lock's stack for this machine, and return it with its warnings.

    `source` is the kind of file that messages name. Of the request, only `cpu`, `force` and `require_gpu` count. A
    real release beats one that stands in for it, and a native stack an earlier one with a caveat. A machine with a card
    gets the CPU stack only if it asks, or if the lock was made knowing that card to be useless.
    """
    here = [locked for locked in lock.stacks if locked.stack.platform == machine.platform]
    if not here:
        has = " and ".join(sorted({locked.stack.platform for locked in lock.stacks}))
        message = f"The {source} has no stack for {machine.platform}, only for {has}."
        raise GpuenvError("other-platform", message, _ADD_MACHINE[source], Exit.REFUSED)
    for_cpu = [locked for locked in here if locked.stack.cuda is None]
    for_gpu = [locked for locked in here if locked.stack.cuda]
    # The same card may be useless on one PC, for its system or its other card, and serve on the next.
    written_off = any(card_key(gpu) in lock.cpu_cards for gpu in machine.gpus) and all(
        rank_findings(judge_stack(locked.stack, machine, catalog))[0] for locked in for_gpu
    )
    state: tuple[Finding, ...] = ()
    if request.cpu:
        if not for_cpu:
            hint = "Leave out --cpu: a GPU stack also runs on a PC that has no card."
            raise GpuenvError("no-cpu-stack", f"The {source} has no CPU stack for this system.", hint, Exit.REFUSED)
        candidates = for_cpu
    elif for_cpu and (written_off or not for_gpu or not (machine.gpus or faults(machine.findings))):
        if request.require_gpu:
            message = f"The {source} gives this machine its CPU stack, and --require-gpu was given."
            raise GpuenvError("cpu-only-build", message, "Leave out --require-gpu.", Exit.REFUSED)
        why = f"No stack in the {source} is for this machine's card" if machine.gpus else "No NVIDIA card was found"
        state = (Finding("cpu-only", "warning", f"{why}, so the env will run on the CPU."),)
        candidates = for_cpu
    else:
        state, candidates = check_machine(machine, request.require_gpu, request.force), for_gpu

    judged = [(locked, judge_stack(locked.stack, machine, catalog)) for locked in candidates]
    locked, found = min(judged, key=lambda pair: rank_findings(pair[1]))
    if (errors := faults(found)) and not request.force:
        hints = [errors[0].fix or _ADD_MACHINE[source]]
        hints += [f"For the {source}'s CPU stack, add --cpu."] if for_cpu and candidates is for_gpu else []
        raise GpuenvError(errors[0].code, errors[0].message, "\n".join(hints), Exit.REFUSED, errors)
    state = tuple(replace(finding, fixes=()) if finding.code == "no-gpu" else finding for finding in state)
    return locked, (*state, *as_forced_warnings(found))


def card_key(gpu: Gpu) -> str:
    """Name a card as `Lock.cpu_cards` does."""
    return str(gpu.capability or "unknown")


def rank_findings(findings: tuple[Finding, ...]) -> tuple[bool, bool, int, tuple[bool, ...]]:
    """Sort key for stacks by their findings, best first. Its first item is true if no new driver would help."""
    incurable = any(finding.code != "driver-too-old" for finding in faults(findings))
    stands_in, *others = drawbacks(findings)
    return incurable, stands_in, ("native", "caveat", "refused").index(verdict(findings)), tuple(others)
