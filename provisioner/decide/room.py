"""Finds which stacks each kind of PC in a room may get, and the fewest that serve them all."""

from __future__ import annotations

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

from provisioner.catalog.schema import Catalog
from provisioner.decide import profiles
from provisioner.decide.candidates import Candidate, candidates_by_build, package_conflict
from provisioner.decide.choose import stack_for
from provisioner.decide.companions import distance
from provisioner.decide.compatibility import DRIVER_BEHIND, drawbacks, driver_made_for, driver_needed, judge_pairing
from provisioner.decide.from_lock import rank_findings
from provisioner.decide.request import Request
from provisioner.decide.set_cover import Need, fewest, least
from provisioner.errors import GpuenvError
from provisioner.model import LINUX, PLATFORMS, WINDOWS, Finding, Gpu, Machine, Stack, faults
from provisioner.versions import numbers

OLD_DRIVER = "driver-too-old"


@dataclass(frozen=True)
class Choice:
    """A candidate on one platform, which can become one of the room's stacks."""

    platform: str
    candidate: Candidate

    @property
    def for_gpu(self) -> bool:
        return self.candidate.pairing.cuda is not None


@dataclass(frozen=True)
class _Rating:
    """How well a choice serves one kind of PC."""

    rank: tuple[int, ...]  # as `choose` ranks it; the least is best
    warnings: frozenset[str]


class Room:
    """The kinds of PC, and the choices for their stacks, best first. Methods name a choice by its index."""

    def __init__(self, request: Request, kinds: list[Machine], catalog: Catalog) -> None:
        self.request, self.kinds, self.catalog = request, kinds, catalog
        self.on_cpu = replace(request, cpu=True, cuda=None, cudnn=None)
        self.choices = [Choice(platform, candidate) for candidate in self._candidates() for platform in PLATFORMS]
        self._for_gpu = frozenset(n for n, choice in enumerate(self.choices) if choice.for_gpu)
        self._fits = [self._fit(choice.candidate) for choice in self.choices]
        self._possible = cache(self._find_possible)
        self._on_hardware = cache(self.judge)
        self._on_driver: dict[object, tuple[Finding, ...]] = {}
        self._ratings = cache(self._rate)
        self._acceptable = cache(self._find_acceptable)

    def fewest(self) -> list[int]:
        """Pick the fewest choices that give no kind less than it would get alone."""
        groups = self._needs(self.kinds)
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

    def driver_updates(self, group: Sequence[Machine], chosen: list[int]) -> dict[Machine, str]:
        """Find the drivers with which these kinds of PC would need no stack of their own. Empty if there are none."""
        for number in (*chosen, self._own(hardware_of(group[0]))):
            if number not in self._for_gpu or any(number not in self.possible(kind) for kind in group):
                continue
            pairing = self.choices[number].candidate.pairing
            behind = (kind for kind in group if kind.gpus and self._driver_findings(number, kind))
            drivers = {kind: driver_made_for(pairing, kind, self.catalog) or "" for kind in behind}
            updated = [replace(k, driver=drivers[k], driver_cuda=None) if k in drivers else k for k in self.kinds]
            if drivers and sum(map(least, self._needs(updated))) < len(chosen):
                return drivers
        return {}

    def choice_for(self, kind: Machine, chosen: list[int]) -> int | None:
        """Return the choice that `choose_from_lock` will give this kind."""
        fitting = [n for n in chosen if n in self.possible(kind)]
        for_gpu = [n for n in fitting if self.choices[n].for_gpu]
        for_cpu = [n for n in fitting if n not in for_gpu]
        among = (for_gpu or for_cpu) if has_card(kind) else (for_cpu or for_gpu)
        return min(among, key=lambda n: rank_findings(self.judge(n, kind)), default=None)

    def possible(self, kind: Machine) -> dict[int, str | None]:
        """Map each choice that runs on this kind's hardware to the oldest driver that it needs."""
        return self._possible(hardware_of(kind))

    def stack(self, number: int, group: list[Machine]) -> Stack:
        """Make a choice's stack so that it suits every kind in the group."""
        choice = self.choices[number]
        glibc = min((kind.glibc for kind in group if kind.glibc), key=numbers, default=None)
        most = max((len(kind.gpus) for kind in group), default=0)
        like_all = Machine(choice.platform, (Gpu("card", None),) * most, glibc=glibc)
        return stack_for(choice.candidate, self.request, like_all, self.catalog)

    def judge(self, number: int, machine: Machine) -> tuple[Finding, ...]:
        return judge_pairing(self.choices[number].candidate.pairing, machine, self.catalog)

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
        return sorted(newest_first, key=self._fit)

    def _fit(self, candidate: Candidate) -> tuple[int, int, int]:
        """Say how a candidate suits the request's packages and hosts, on any PC. The least is best."""
        conflicts = bool(package_conflict(candidate, self.request, self.catalog))
        apart = distance(candidate.version, self.request, self.catalog) if candidate.tensorflow else 0
        return conflicts, apart, candidate.has(profiles.HOST_CAVEAT)

    def _working(self, request: Request, machines: list[Machine]) -> list[Candidate]:
        """List the distinct candidates that work on one of these machines."""
        found: dict[object, Candidate] = {}
        for machine in machines:
            for candidate in self._every(request, machine):
                build, cuda, cudnn = candidate.pairing.build, candidate.pairing.cuda, candidate.pairing.cudnn
                if not faults(candidate.findings):
                    key = (
                        candidate.version,
                        build and build.name,
                        cuda and cuda.version,
                        cudnn and cudnn.version,
                        candidate.torch,
                    )
                    found.setdefault(key, candidate)
        return list(found.values())

    def _every(self, request: Request, machine: Machine) -> list[Candidate]:
        with contextlib.suppress(GpuenvError):  # its Python or CUDA may suit only the build that another card gets
            return candidates_by_build(request, machine, self.catalog)
        return []

    def _needs(self, kinds: Sequence[Machine]) -> list[list[Need]]:
        """For each platform and each kind of PC on it, list the choices of which it needs one."""
        served = [kind for kind in kinds if self.possible(kind)]
        shared = self._release_of_windows(served)
        groups = []
        for platform in PLATFORMS:
            on_gpu, on_cpu, cardless = list[Need](), list[Need](), list[Need]()
            for kind in (kind for kind in served if kind.platform == platform):
                among = on_gpu if self._uses_card(kind) else on_cpu if has_card(kind) else cardless
                among.append(self._acceptable(kind, shared))
            # Where a platform has a CPU stack, every PC with no card gets that. So either all of them share, or none.
            sharing = [*on_gpu, *(need & self._for_gpu for need in cardless)]
            if not on_cpu and all(sharing) and least(sharing) == least(on_gpu):
                groups.append(sharing)
            else:
                groups.append([*on_gpu, *on_cpu, *(need - self._for_gpu or need for need in cardless)])
        return groups

    def _release_of_windows(self, kinds: Sequence[Machine]) -> str | None:
        """Return the best release for Windows, if a PC gets it. No update changes it, so Linux may share it.

        There is nothing to gain from that if another PC needs a newer release anyway.
        """
        held = [kind for kind in kinds if kind.platform == WINDOWS and (self.request.cpu or self._uses_card(kind))]
        best = self.versions([self._own(Machine(WINDOWS))]) if held else []
        if not held or best[0] not in self.versions([self._own(kind) for kind in held]):
            return None
        oldest = (min(map(numbers, self.versions([*self._acceptable(kind, best[0])]))) for kind in kinds)
        return best[0] if max(oldest) <= numbers(best[0]) else None

    def _uses_card(self, kind: Machine) -> bool:
        return has_card(kind) and not self._for_gpu.isdisjoint(self.possible(kind))

    def _own(self, kind: Machine) -> int:
        """Return the choice that the kind would get alone. With no use for a card, it has that one's release."""
        if has_card(kind) and not self._uses_card(kind):
            kind = replace(hardware_of(kind), gpus=(), findings=())
        ratings = self._ratings(kind)
        return min(ratings, key=lambda n: (n not in self._for_gpu, ratings[n].rank))

    def _find_acceptable(self, kind: Machine, shared: str | None) -> Need:
        """List the choices that serve the kind as well as its own: no older, unless of the release `shared`."""
        ratings, own = self._ratings(kind), self._own(kind)
        release = numbers(self.choices[own].candidate.version)
        if own not in ratings:  # its card is of no use, so the nearest CPU stack stands for its own
            own = min(ratings, key=lambda n: (ratings[n].rank, numbers(self.choices[n].candidate.version) < release))
        oldest = min(release, numbers(self.choices[own].candidate.version))
        return frozenset(
            n
            for n, rating in ratings.items()
            if rating.rank <= ratings[own].rank and rating.warnings <= ratings[own].warnings
            if (version := self.choices[n].candidate.version) == shared or numbers(version) >= oldest
        )

    def _rate(self, kind: Machine) -> dict[int, _Rating]:
        """Rate the choices that the kind can run. If its driver runs none, it is rated as with a new one."""
        hardware, uses_card, ratings = hardware_of(kind), self._uses_card(kind), {}
        for n in self.possible(kind):
            on_driver = self._driver_findings(n, kind)
            if (n in self._for_gpu or not uses_card) and not faults(on_driver):
                found, (conflicts, apart, for_host) = (*self._on_hardware(n, hardware), *on_driver), self._fits[n]
                warnings = frozenset(finding.code for finding in found if finding.severity == "warning")
                ratings[n] = _Rating((conflicts, apart, *drawbacks(found), for_host), warnings)
        return ratings if ratings or kind == hardware else self._ratings(hardware)

    def _driver_findings(self, number: int, kind: Machine) -> tuple[Finding, ...]:
        key = (number, self.possible(kind)[number], kind.wsl, kind.driver, kind.driver_cuda)  # all that they go by
        if key not in self._on_driver:
            self._on_driver[key] = tuple(f for f in self.judge(number, kind) if f.code in (OLD_DRIVER, DRIVER_BEHIND))
        return self._on_driver[key]

    def _find_possible(self, hardware: Machine) -> dict[int, str | None]:
        return {
            n: driver_needed(choice.candidate.pairing, hardware, self.catalog)
            for n, choice in enumerate(self.choices)
            if choice.platform == hardware.platform and not faults(self._on_hardware(n, hardware))
        }


def hardware_of(kind: Machine) -> Machine:
    return replace(kind, driver=None, driver_cuda=None)


def has_card(kind: Machine) -> bool:
    """Whether this kind has an NVIDIA card. A broken driver may be all that shows of one."""
    return bool(kind.gpus or kind.findings)
