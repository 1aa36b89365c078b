"""Chooses the fewest stacks for a room of PCs, and gives each PC its verdict."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Literal

from provisioner.catalog.schema import Catalog
from provisioner.decide import profiles
from provisioner.decide.alternatives import working
from provisioner.decide.choose import choose, normalized
from provisioner.decide.compatibility import unsupported_platform
from provisioner.decide.from_lock import card_key
from provisioner.decide.request import Request
from provisioner.decide.room import OLD_DRIVER, Choice, Room, hardware_of, has_card
from provisioner.errors import Exit, GpuenvError
from provisioner.frameworks import Framework
from provisioner.machine import driver_findings
from provisioner.model import LINUX, PLATFORMS, Finding, Gpu, Machine, Pc, Stack, advice, faults
from provisioner.versions import numbers

Outcome = Literal["gpu", "unknown", "update-driver", "cpu-only", "unsupported"]
_UNKNOWN_CARD = "gpu-unknown"
_FIND_OUT = (
    "On each, save `gpuenv detect --json` or `nvidia-smi -q`, which give the card's full name, and use that file.\n"
    "Or give the card's compute capability in the spec, such as `gpu: 8.6`."
)
_BROKEN = (Finding("driver-failed", "error", ""),)


@dataclass(frozen=True)
class Assignment:
    """One PC's verdict, and the stack that it gets."""

    pc: Pc
    verdict: Outcome
    stack: int | None  # an index into the fleet's stacks
    driver: str | None  # the oldest that runs its stack on its cards
    findings: tuple[Finding, ...]  # the reason for the verdict comes first


@dataclass(frozen=True)
class Fleet:
    """The stacks that are chosen for a room, and which PC gets which."""

    stacks: tuple[Stack, ...]
    cpu_cards: tuple[str, ...]
    seats: tuple[Assignment, ...]  # one for each PC
    findings: tuple[Finding, ...]
    releases: tuple[str, ...] = ()  # the minor releases of the leading framework that the stacks serve

    @property
    def versions(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(stack.version for stack in self.stacks if stack.version))


def kind_of(machine: Machine) -> Machine:
    """Strip a machine of all that can't affect its stack, so that PCs of one kind are equal."""
    cards = sorted({gpu.capability for gpu in machine.gpus}, key=lambda card: card or (0, 0))
    cards *= 2 if len(cards) == 1 and len(machine.gpus) > 1 else 1
    return Machine(
        machine.platform,
        tuple(Gpu("card", card) for card in cards),
        machine.driver if cards else None,
        machine.driver_cuda if cards and not machine.driver else None,
        machine.glibc if machine.platform == LINUX else None,
        False if machine.avx is False else None,
        wsl=machine.wsl,
        findings=_BROKEN if not cards and _driver_faults(machine) else (),
        avx2=False if machine.avx2 is False and machine.avx is not False else None,
    )


def demanding_machine(request: Request, machines: Iterable[Machine], catalog: Catalog) -> Machine:
    """Return a machine that stands for the room when the request is checked: one that sets no limits, as a rule.

    Where a card needs a build that stands in, it has that card. For a build that Linux lacks, it has Windows.
    """
    request = normalized(request, catalog)
    release = Request(request.tensorflow, profiles=request.profiles, compat=request.compat, cpu=request.cpu)
    for card in sorted({gpu.capability for machine in machines for gpu in machine.gpus if gpu.capability}):
        with_card = Machine(LINUX, (Gpu("card", card),))
        if not (request.no_tf or request.torch) and (found := working(release, with_card, catalog)) and found.stands_in:
            return with_card if working(request, with_card, catalog) else Machine(LINUX)
    named = (build.platforms[0] for build in catalog.of(request.framework).builds if build.variant == request.variant)
    return Machine(next(named, LINUX))


def choose_for_room(request: Request, pcs: Sequence[Pc], catalog: Catalog) -> Fleet:
    """Choose the fewest stacks that serve these PCs, and assign one to each PC that can have one.

    No PC gets an older release or another caveat than `choose` would give it alone, even if that takes more stacks.
    Only the best release for Windows may take the place of a newer one on Linux, so that the room has one version.
    """
    request = replace(request, force=False, require_gpu=False)
    kinds = [kind_of(pc.machine) for pc in pcs]
    choose(request, demanding_machine(request, kinds, catalog), catalog)  # refuses what no machine could meet
    request = normalized(request, catalog)
    room = Room(request, list(dict.fromkeys(kinds)), catalog)
    chosen = sorted(room.fewest(), key=lambda n: not room.choices[n].for_gpu)
    given = {kind: room.choice_for(kind, chosen) for kind in room.kinds}
    chosen = [n for n in chosen if n in given.values()]
    stacks = tuple(room.stack(n, [kind for kind in room.kinds if given[kind] == n]) for n in chosen)
    assign = cache(lambda machine, kind: _assign(room, machine, kind, given[kind], chosen))
    assignments = tuple(Assignment(pc, *assign(pc.machine, kind)) for pc, kind in zip(pcs, kinds, strict=True))
    if not stacks:
        why = assignments[0].findings[0]
        message = (
            f"{request.framework.title} can't run on any of these machines.\n{assignments[0].pc.name}: {why.message}"
        )
        raise GpuenvError(why.code, message, why.fix, Exit.REFUSED, (why,))
    idle = [
        assignment
        for assignment in assignments
        if assignment.verdict == "cpu-only" and assignment.pc.machine.gpus and not request.cpu
    ]
    cards = {card_key(gpu) for assignment in idle for gpu in assignment.pc.machine.gpus}
    caveats = (f for n in chosen for f in room.choices[n].candidate.findings if f.code == profiles.HOST_CAVEAT)
    found = (
        *dict.fromkeys(caveats),
        *_summary(assignments, idle, _compat_advice(request, idle, catalog)),
        *_versions_differ(room.versions(chosen), request.framework),
        *_savings(room, assignments, chosen),
    )
    releases = () if request.no_tf else tuple(room.versions(chosen))
    return Fleet(stacks, tuple(sorted(cards, key=numbers)), assignments, found, releases)


def _assign(
    room: Room, machine: Machine, kind: Machine, number: int | None, chosen: list[int]
) -> tuple[Outcome, int | None, str | None, tuple[Finding, ...]]:
    """Return the fields of a PC's `Assignment`, given the choice that it gets."""
    if number is None:
        return "unsupported", None, None, _why_not(room, machine, chosen, for_gpu=False)
    index = chosen.index(number)
    if room.request.cpu:
        return "cpu-only", index, None, (Finding("cpu-only", "info", "The CPU was asked for."),)
    if not has_card(kind):
        return "cpu-only", index, None, (Finding(driver_findings.NO_GPU, "info", "It has no NVIDIA card."),)
    if not room.choices[number].for_gpu:
        return "cpu-only", index, None, _why_not(room, machine, [number], for_gpu=True)
    found = (*_driver_faults(machine), *room.judge(number, machine))
    verdict: Outcome = "update-driver" if faults(found) else "unknown" if _has_unknown_card(machine) else "gpu"
    if verdict == "unknown":
        found = tuple(sorted(found, key=lambda finding: finding.code != _UNKNOWN_CARD))
    return verdict, index, room.possible(kind)[number], found


def _why_not(room: Room, machine: Machine, chosen: list[int], for_gpu: bool) -> tuple[Finding, ...]:
    """List what speaks against the room's own release on this machine."""
    if machine.platform not in PLATFORMS:
        found = unsupported_platform(machine)
        return (replace(found, fixes=found.fixes or advice("Use a Linux or Windows PC (x86-64).")),)
    versions = room.versions(chosen)
    like = [n for n, choice in enumerate(room.choices) if choice.for_gpu == for_gpu]
    like = like or list(range(len(room.choices)))  # libraries alone have no stack for the CPU
    like = [n for n in like if not for_gpu or _has_gpu_build(room.choices[n], machine.platform)] or like
    nearest = min(like, key=lambda n: room.choices[n].candidate.version not in versions)
    return tuple(finding for finding in faults(room.judge(nearest, machine)) if finding.code != OLD_DRIVER)


def _has_gpu_build(choice: Choice, platform: str) -> bool:
    build = choice.candidate.pairing.build
    return build is None or platform in build.platforms


def _versions_differ(versions: list[str], framework: Framework) -> Iterable[Finding]:
    if len(versions) > 1:
        yield Finding(
            "several-versions",
            "warning",
            f"No one {framework.title} is the best for all of these PCs, so they get {', '.join(versions[:-1])} and "
            f"{versions[-1]}.\nA model saved by the newer may not load in the older.",
            fixes=advice(
                f"To give all the same one, name it with {framework.option}. Cards that it can't use then stay idle."
            ),
        )


def _savings(room: Room, seats: Sequence[Assignment], chosen: list[int]) -> Iterable[Finding]:
    """For each stack that only old drivers call for, name the PCs to update."""
    for index in range(len(chosen)):
        kinds = {seat.pc.name: kind_of(seat.pc.machine) for seat in seats if seat.stack == index}
        if drivers := room.driver_updates(list(dict.fromkeys(kinds.values())), chosen):
            updates = {name: drivers[kind] for name, kind in kinds.items() if kind in drivers}
            steps = (
                f"Update the NVIDIA driver to {driver} on {_names([pc for pc in updates if updates[pc] == driver])}."
                for driver in dict.fromkeys(updates.values())
            )
            release = room.choices[chosen[index]].candidate.version
            message = f"With newer drivers, the room would need one stack less: number {index + 1}, of {release}."
            evidence = tuple(f"{name}: {driver}" for name, driver in updates.items())
            yield Finding("driver-saves-stack", "info", message, evidence, advice(*steps))


def _names(names: Sequence[str]) -> str:
    return ", ".join(names[:10]) + (f" and {len(names) - 10} more" if len(names) > 10 else "")


def _driver_faults(machine: Machine) -> tuple[Finding, ...]:
    return tuple(finding for finding in faults(machine.findings) if finding.code not in driver_findings.ABOUT_CARDS)


def _has_unknown_card(machine: Machine) -> bool:
    return any(gpu.capability is None for gpu in machine.gpus)


def _compat_advice(request: Request, idle: Sequence[Assignment], catalog: Catalog) -> str:
    """Point to the compatibility mode, if it would put one of the idle cards to use."""
    kinds = (
        () if request.compat or request.torch else {hardware_of(kind_of(assignment.pc.machine)) for assignment in idle}
    )
    if any(working(replace(request, compat=True), kind, catalog) for kind in kinds):
        return "With --compat, or `compat: true` in the spec, a later TensorFlow runs that code on the newer cards."
    return ""


def _summary(assignments: Sequence[Assignment], idle: Sequence[Assignment], for_idle: str) -> Iterable[Finding]:
    behind = [assignment for assignment in assignments if assignment.verdict == "update-driver"]
    left_out = [assignment for assignment in assignments if assignment.verdict == "unsupported"]
    unknown = [assignment for assignment in assignments if assignment.verdict in ("unknown", "update-driver")]
    unknown = [assignment for assignment in unknown if _has_unknown_card(assignment.pc.machine)]
    for code, some, what in (
        (_UNKNOWN_CARD, unknown, "gpuenv can't tell which card these PCs have, so their stack may not suit it"),
        ("cpu-only", idle, "These PCs will run on the CPU, although they have an NVIDIA card"),
        ("update-driver", behind, "These PCs need a newer or a working driver first"),
        ("unsupported-machine", left_out, "These PCs can't run any of the builds, and get no stack"),
    ):
        if some:
            message = f"{what}: {_names([assignment.pc.name for assignment in some])}."
            yield Finding(
                code, "warning", message, fixes=advice({_UNKNOWN_CARD: _FIND_OUT, "cpu-only": for_idle}.get(code))
            )


def common_release(fleet: Fleet) -> str | None:
    """Return the minor release that all of the stacks were chosen for, or None if there is no single one."""
    return fleet.releases[0] if len(fleet.releases) == 1 else None
