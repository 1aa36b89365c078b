"""Chooses the fewest stacks for a room of PCs, and gives each PC its verdict."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Literal

from provisioner.catalog.schema import Catalog
from provisioner.decide import profiles
from provisioner.decide.alternatives import working
from provisioner.decide.candidates import Candidate, candidates_by_build, package_conflict
from provisioner.decide.choose import choose, normalized, stack_for
from provisioner.decide.compatibility import (
    DRIVER_BEHIND,
    drawbacks,
    driver_needed,
    judge_pairing,
    unsupported_platform,
)
from provisioner.decide.from_lock import card_key, rank_findings
from provisioner.decide.request import Request
from provisioner.decide.set_cover import Need, fewest
from provisioner.errors import Exit, GpuenvError
from provisioner.machine import driver_findings
from provisioner.model import LINUX, PLATFORMS, Finding, Gpu, Machine, Pc, Stack, advice, faults
from provisioner.versions import numbers

Outcome = Literal["gpu", "unknown", "update-driver", "cpu-only", "unsupported"]
_OLD_DRIVER = "driver-too-old"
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
    releases: tuple[str, ...] = ()  # the minor releases of TensorFlow that the stacks serve

    @property
    def versions(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(stack.tensorflow for stack in self.stacks if stack.tensorflow))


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
        if not request.no_tf and (found := working(release, with_card, catalog)) and found.stands_in:
            return with_card if working(request, with_card, catalog) else Machine(LINUX)
    named = (build.platforms[0] for build in catalog.builds if build.variant == request.variant)
    return Machine(next(named, LINUX))


def choose_for_room(request: Request, pcs: Sequence[Pc], catalog: Catalog) -> Fleet:
    """Choose the fewest stacks that serve these PCs, and assign one to each PC that can have one.

    Each card gets a stack that suits its present driver as well as the one that `choose` would give it alone, even if
    that takes more stacks.
    """
    request = replace(request, force=False, require_gpu=False)
    kinds = [kind_of(pc.machine) for pc in pcs]
    choose(request, demanding_machine(request, kinds, catalog), catalog)  # refuses what no machine could meet
    request = normalized(request, catalog)
    room = _Room(request, list(dict.fromkeys(kinds)), catalog)
    chosen = sorted(room.fewest(update_drivers=False), key=lambda n: not room.choices[n].for_gpu)
    given = {kind: room.choice_for(kind, chosen) for kind in room.kinds}
    stacks = tuple(room.stack(n, [kind for kind in room.kinds if given[kind] == n]) for n in chosen)
    assign = cache(lambda machine, kind: room.assign(machine, kind, given[kind], chosen))
    assignments = tuple(Assignment(pc, *assign(pc.machine, kind)) for pc, kind in zip(pcs, kinds, strict=True))
    if not stacks:
        why = assignments[0].findings[0]
        message = f"TensorFlow can't run on any of these machines.\n{assignments[0].pc.name}: {why.message}"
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
        *room.versions_differ(chosen),
    )
    releases = () if request.no_tf else tuple(room.versions(chosen))
    return Fleet(stacks, tuple(sorted(cards, key=numbers)), assignments, found, releases)


@dataclass(frozen=True)
class _Choice:
    """A candidate on one platform, which can become one of the room's stacks."""

    platform: str
    candidate: Candidate

    @property
    def for_gpu(self) -> bool:
        return self.candidate.pairing.cuda is not None


class _Room:
    """The kinds of PC, and the choices for their stacks, best first. Methods name a choice by its index."""

    def __init__(self, request: Request, kinds: list[Machine], catalog: Catalog) -> None:
        self.request, self.kinds, self.catalog = request, kinds, catalog
        self.on_cpu = replace(request, cpu=True, cuda=None, cudnn=None)
        self.choices = [_Choice(platform, candidate) for candidate in self._candidates() for platform in PLATFORMS]
        self._possible = cache(self._find_possible)
        self._on_hardware = cache(self._judge)
        self._on_driver: dict[object, tuple[Finding, ...]] = {}
        self._conflicts = [bool(package_conflict(choice.candidate, request, catalog)) for choice in self.choices]

    def fewest(self, update_drivers: bool) -> list[int]:
        """Pick the fewest choices that serve every kind. With `update_drivers`, as if every driver were new."""
        groups = [self._needs(platform, update_drivers) for platform in PLATFORMS]
        chosen = fewest(groups, [choice.candidate.version for choice in self.choices])
        # Where there are several versions, a CPU stack takes that of a GPU stack on its own platform.
        for old in [n for n in chosen if not self.choices[n].for_gpu]:
            platform = self.choices[old].platform
            beside = self.versions([n for n in chosen if n != old and self.choices[n].platform == platform])
            served = [need for group in groups for need in group if old in need]
            chosen[chosen.index(old)] = next(
                (
                    n
                    for n, other in enumerate(self.choices)
                    if not other.for_gpu and other.candidate.version in beside and all(n in need for need in served)
                ),
                old,
            )
        return chosen

    def choice_for(self, kind: Machine, chosen: list[int]) -> int | None:
        """Return the choice that `choose_from_lock` will give this kind."""
        fitting = [n for n in chosen if n in self.possible(kind)]
        for_gpu = [n for n in fitting if self.choices[n].for_gpu]
        for_cpu = [n for n in fitting if n not in for_gpu]
        among = (for_gpu or for_cpu) if _has_card(kind) else (for_cpu or for_gpu)
        return min(among, key=lambda n: rank_findings(self._judge(n, kind)), default=None)

    def possible(self, kind: Machine) -> dict[int, str | None]:
        """Map each choice that runs on this kind's hardware to the oldest driver that it needs."""
        return self._possible(_hardware(kind))

    def stack(self, number: int, group: list[Machine]) -> Stack:
        """Make a choice's stack so that it suits every kind in the group."""
        choice = self.choices[number]
        glibc = min((kind.glibc for kind in group if kind.glibc), key=numbers, default=None)
        most = max((len(kind.gpus) for kind in group), default=0)
        like_all = Machine(choice.platform, (Gpu("card", None),) * most, glibc=glibc)
        return stack_for(choice.candidate, self.request, like_all, self.catalog)

    def assign(
        self, machine: Machine, kind: Machine, number: int | None, chosen: list[int]
    ) -> tuple[Outcome, int | None, str | None, tuple[Finding, ...]]:
        """Return the fields of a PC's `Assignment`, given the choice that it gets."""
        if number is None:
            return "unsupported", None, None, self._why_not(machine, chosen, for_gpu=False)
        index = chosen.index(number)
        if self.request.cpu:
            return "cpu-only", index, None, (Finding("cpu-only", "info", "The CPU was asked for."),)
        if not _has_card(kind):
            return "cpu-only", index, None, (Finding(driver_findings.NO_GPU, "info", "It has no NVIDIA card."),)
        if not self.choices[number].for_gpu:
            return "cpu-only", index, None, self._why_not(machine, [number], for_gpu=True)
        found = (*_driver_faults(machine), *self._judge(number, machine))
        verdict: Outcome = "update-driver" if faults(found) else "unknown" if _has_unknown_card(machine) else "gpu"
        if verdict == "unknown":
            found = tuple(sorted(found, key=lambda finding: finding.code != _UNKNOWN_CARD))
        return verdict, index, self.possible(kind)[number], found

    def versions_differ(self, chosen: list[int]) -> Iterable[Finding]:
        versions = self.versions(chosen)
        if len(versions) > 1:
            updated = self.versions(self.fewest(update_drivers=True))
            one = f"With newer drivers, {updated[0]} would serve all. To see which PCs need one, ask for {updated[0]}."
            yield Finding(
                "several-versions",
                "warning",
                "No one TensorFlow serves these PCs as they are, "
                f"so they get {', '.join(versions[:-1])} and {versions[-1]}.\n"
                "A model saved by the newer may not load in the older.",
                fixes=advice(
                    one if len(updated) == 1 else "If you ask for one version, the cards that it can't use stay idle."
                ),
            )

    def versions(self, chosen: list[int]) -> list[str]:
        return list(dict.fromkeys(self.choices[n].candidate.version for n in chosen))

    def _candidates(self) -> list[Candidate]:
        """List every build that the request allows, for the CPU and with each CUDA that one of the cards needs."""
        cards = sorted({gpu.capability for kind in self.kinds for gpu in kind.gpus if gpu.capability})
        bare = [Machine(platform) for platform in PLATFORMS]
        with_cards = [] if self.request.cpu else [Machine(LINUX, (Gpu("card", card),)) for card in cards]
        usable = self._working(self.request, [*bare, *with_cards])
        allowed = {candidate.version for candidate in usable}
        both = not (self.request.cpu or self.request.no_tf)  # whether there are stacks for the GPU and for the CPU
        on_cpu = self._every(self.on_cpu, Machine(LINUX)) if both else []
        candidates = [*(candidate for candidate in on_cpu if candidate.version in allowed), *usable]
        usual_first = sorted(
            candidates, key=lambda candidate: bool(candidate.pairing.build and not candidate.pairing.build.usual)
        )
        newest_first = sorted(usual_first, key=lambda candidate: numbers(candidate.version), reverse=True)
        return sorted(
            newest_first,
            key=lambda candidate: (
                bool(package_conflict(candidate, self.request, self.catalog)),
                candidate.has(profiles.HOST_CAVEAT),
            ),
        )

    def _working(self, request: Request, machines: list[Machine]) -> list[Candidate]:
        """List the distinct candidates that work on one of these machines."""
        found: dict[object, Candidate] = {}
        for machine in machines:
            for candidate in self._every(request, machine):
                build, cuda, cudnn = candidate.pairing.build, candidate.pairing.cuda, candidate.pairing.cudnn
                if not faults(candidate.findings):
                    key = candidate.version, build and build.name, cuda and cuda.version, cudnn and cudnn.version
                    found.setdefault(key, candidate)
        return list(found.values())

    def _every(self, request: Request, machine: Machine) -> list[Candidate]:
        with contextlib.suppress(GpuenvError):  # its Python or CUDA may suit only the build that another card gets
            return candidates_by_build(request, machine, self.catalog)
        return []

    def _needs(self, platform: str, update_drivers: bool) -> list[Need]:
        """For each kind of PC on the platform, list the choices of which it needs one."""
        for_gpu = frozenset(n for n, choice in enumerate(self.choices) if choice.for_gpu)
        standing_in = frozenset(n for n in for_gpu if self.choices[n].candidate.stands_in)
        on_gpu, on_cpu, cardless = [], [], []
        for kind in self.kinds:
            if kind.platform != platform or not (possible := frozenset(self.possible(kind))):
                continue
            if not _has_card(kind):
                cardless.append(possible)
            elif usable := possible & for_gpu:
                if any(not (n in standing_in or self._conflicts[n]) for n in usable):
                    usable -= standing_in
                on_gpu.append(self._best(usable, _hardware(kind) if update_drivers else kind))
            else:
                on_cpu.append(possible)
        shares = on_gpu and not on_cpu  # where a platform has a CPU stack, a PC with no card gets that
        return [*on_gpu, *on_cpu, *(need if shares else need - for_gpu or need for need in cardless)]

    def _find_possible(self, hardware: Machine) -> dict[int, str | None]:
        return {
            n: driver_needed(choice.candidate.pairing, hardware, self.catalog)
            for n, choice in enumerate(self.choices)
            if choice.platform == hardware.platform and not faults(self._on_hardware(n, hardware))
        }

    def _best(self, usable: Need, kind: Machine) -> Need:
        """Keep the choices that the kind's driver runs with the lightest caveats, or all of them if it runs none."""
        hardware, needed, ranks = _hardware(kind), self.possible(kind), {}
        for n in usable:
            key = (n, needed[n], kind.wsl, kind.driver, kind.driver_cuda)  # all that the driver is judged by
            if key not in self._on_driver:
                self._on_driver[key] = tuple(f for f in self._judge(n, kind) if f.code in (_OLD_DRIVER, DRIVER_BEHIND))
            if not faults(self._on_driver[key]):
                ranks[n] = self._conflicts[n], drawbacks((*self._on_hardware(n, hardware), *self._on_driver[key]))
        least = min(ranks.values(), default=None)
        return frozenset(n for n, rank in ranks.items() if rank == least) or usable

    def _judge(self, number: int, machine: Machine) -> tuple[Finding, ...]:
        return judge_pairing(self.choices[number].candidate.pairing, machine, self.catalog)

    def _has_gpu_build(self, number: int, platform: str) -> bool:
        build = self.choices[number].candidate.pairing.build
        return build is None or platform in build.platforms

    def _why_not(self, machine: Machine, chosen: list[int], for_gpu: bool) -> tuple[Finding, ...]:
        """List what speaks against the room's own TensorFlow on this machine."""
        if machine.platform not in PLATFORMS:
            found = unsupported_platform(machine)
            return (replace(found, fixes=found.fixes or advice("Use a Linux or Windows PC (x86-64).")),)
        versions = self.versions(chosen)
        like = [n for n, choice in enumerate(self.choices) if choice.for_gpu == for_gpu]
        like = like or list(range(len(self.choices)))  # libraries alone have no stack for the CPU
        like = [n for n in like if not for_gpu or self._has_gpu_build(n, machine.platform)] or like
        nearest = min(like, key=lambda n: self.choices[n].candidate.version not in versions)
        return tuple(finding for finding in faults(self._judge(nearest, machine)) if finding.code != _OLD_DRIVER)


def _hardware(kind: Machine) -> Machine:
    return replace(kind, driver=None, driver_cuda=None)


def _driver_faults(machine: Machine) -> tuple[Finding, ...]:
    return tuple(finding for finding in faults(machine.findings) if finding.code not in driver_findings.ABOUT_CARDS)


def _has_card(kind: Machine) -> bool:
    """Whether this kind has an NVIDIA card. A broken driver may be all that shows of one."""
    return bool(kind.gpus or kind.findings)


def _has_unknown_card(machine: Machine) -> bool:
    return any(gpu.capability is None for gpu in machine.gpus)


def _compat_advice(request: Request, idle: Sequence[Assignment], catalog: Catalog) -> str:
    """Point to the compatibility mode, if it would put one of the idle cards to use."""
    kinds = () if request.compat else {_hardware(kind_of(assignment.pc.machine)) for assignment in idle}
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
        ("unsupported-machine", left_out, "These PCs can't run TensorFlow, and get no stack"),
    ):
        if some:
            more = f" and {len(some) - 10} more" if len(some) > 10 else ""
            message = f"{what}: {', '.join(assignment.pc.name for assignment in some[:10])}{more}."
            yield Finding(
                code, "warning", message, fixes=advice({_UNKNOWN_CARD: _FIND_OUT, "cpu-only": for_idle}.get(code))
            )


def common_release(fleet: Fleet) -> str | None:
    """Return the minor release that all of the stacks were chosen for, or None if there is no single one."""
    return fleet.releases[0] if len(fleet.releases) == 1 else None
