"""Lists the stacks that a request allows, each judged against the machine."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import groupby

from provisioner.catalog.schema import Build, Catalog
from provisioner.decide import companions, profiles, shared_cuda, torch_lines
from provisioner.decide.commands import create_fix, without_version
from provisioner.decide.compatibility import Pairing, brought_cudnn, drawbacks, judge_pairing
from provisioner.decide.offers import Offer, list_offers
from provisioner.decide.pairings import allowed_cudnns, list_pairings
from provisioner.decide.request import Request, matching
from provisioner.errors import Exit, GpuenvError, bad_input
from provisioner.frameworks import TORCH
from provisioner.model import Finding, Machine, faults
from provisioner.versions import numbers

_WHATEVER_CUDA = (profiles.HOST_MISMATCH, "cpu-only-build", "unsupported-platform")


@dataclass(frozen=True)
class Candidate:
    """A build with its Python, CUDA and cuDNN, and the findings about it on one machine."""

    pairing: Pairing
    version: str  # the minor release of the leading framework that it is offered for; without one, CUDA's version
    tensorflow: str | None  # the patch that gets installed, which is of another release if the build stands in
    python: str | None
    findings: tuple[Finding, ...]
    torch: str | None = None  # the patch

    @property
    def patch(self) -> str | None:
        """The leading framework's patch."""
        return self.tensorflow or self.torch

    @property
    def stands_in(self) -> bool:
        """Whether it runs the code of another release than its own."""
        return self.pairing.serves is not None

    @property
    def version_for_hosts(self) -> str | None:
        """The version of TensorFlow that a host program's needs are checked against."""
        return self.version if self.stands_in else self.tensorflow

    def has(self, code: str) -> bool:
        return any(finding.code == code for finding in self.findings)


def list_candidates(request: Request, machine: Machine, catalog: Catalog) -> list[Candidate]:
    """List the best build of each minor release that the request allows, newest first. The list is never empty."""
    every = candidates_by_build(request, machine, catalog)
    by_release = (list(candidates) for _, candidates in groupby(every, lambda candidate: candidate.version))
    return [
        best_candidate(candidates, request, catalog) or _least_at_fault(candidates) if candidates[1:] else candidates[0]
        for candidates in by_release
    ]


def _least_at_fault(builds: list[Candidate]) -> Candidate:
    """Pick the refused build of a release to report. Of those that bring their CUDA, the oldest CUDA asks least."""

    def cuda_asked(each: Candidate) -> tuple[int, ...]:
        build = each.pairing.build
        return numbers(build.built_cuda) if build and build.brings_cuda and not each.has("gpu-too-new") else ()

    return min(
        builds, key=lambda each: (*_fault_rank(each), len(faults(each.findings)) * bool(each.torch), cuda_asked(each))
    )


def candidates_by_build(request: Request, machine: Machine, catalog: Catalog) -> list[Candidate]:
    """List every build of each release that the request allows: newest first, then in the catalogue's order."""
    if request.no_tf:
        return _libraries_only(request, machine, catalog)
    offers, assumed = list_offers(request, machine, catalog)
    partners: list[Offer] = []
    if request.framework is not TORCH and torch_lines.asks_for_torch(request, machine.platform):
        partners = shared_cuda.torch_offers(request, machine, catalog)
        if not partners and request.torch:  # the lines rule out --torch, as its own refusal says
            candidates_by_build(shared_cuda.torch_alone(request), machine, catalog)
        assumed += () if partners else (shared_cuda.unchecked(request, machine.platform),)
    found: list[Candidate] = []
    conflicts: list[GpuenvError] = []
    for offer in offers:
        try:
            judged = _first_sound(_with_each_cuda(offer, request, machine, catalog))
            if partners:
                judged = _beside_torch(judged, offer, partners, request, machine, catalog)
        except GpuenvError as conflict:
            if conflict.code == "bad-version":
                raise
            conflicts.append(conflict)
            continue
        found.append(replace(judged, findings=(*judged.findings, *assumed)) if assumed else judged)
    if not found:
        raise min(conflicts, key=lambda each: each.code == "package-conflict")
    return found


def _with_each_cuda(offer: Offer, request: Request, machine: Machine, catalog: Catalog) -> Iterator[Candidate]:
    """Yield the offer's build, with its patch and Python, beside each CUDA and cuDNN that it may get."""
    release, build, patches = offer
    is_torch = request.framework is TORCH
    _check_keras(release, request, catalog, machine.platform)
    if is_torch:
        patches = _within_lines(offer, request, machine.platform)
    patches = _by_fit(release, build, patches, request, catalog)
    patch, python = _patch_and_python(release, build, patches, request, catalog, machine.platform)
    tensorflow, torch = (None, patch) if is_torch else (patch, None)
    hosts = [catalog.profiles[name] for name in request.profiles]
    for_hosts = tuple(profiles.judge_profiles(hosts, release if build.stands_in else tensorflow, python))
    for pairing, mismatches in list_pairings(release, build, request, catalog, machine.platform):
        found = (*mismatches, *for_hosts, *judge_pairing(pairing, machine, catalog))
        yield Candidate(pairing, release, tensorflow, python, found, torch)


def _within_lines(offer: Offer, request: Request, platform: str) -> list[str]:
    """Keep the patches of PyTorch that the request's packages allow, and refuse if there is none."""
    unmet = {patch: torch_lines.unmet_line(offer.build, patch, request, platform) for patch in offer.patches}
    if patches := [patch for patch, line in unmet.items() if not line]:
        return patches
    message = f"No {TORCH.title} that was asked for, and that gpuenv knows, goes with {unmet[offer.patches[-1]]}."
    fix = create_fix("Let gpuenv choose the matching versions", torch_lines.with_any_torch(request), platform)
    raise GpuenvError("package-conflict", message, str(fix), Exit.REFUSED)


def _beside_torch(
    alone: Candidate, offer: Offer, partners: list[Offer], request: Request, machine: Machine, catalog: Catalog
) -> Candidate:
    """Give a candidate for TensorFlow the newest PyTorch that can share its env, or else the finding that none can."""
    hosts = [catalog.profiles[name] for name in request.profiles]
    for_hosts = [each for each in alone.findings if each.code in (profiles.HOST_MISMATCH, profiles.HOST_CAVEAT)]
    allowed = matching(request.python, offer.build.patches[alone.tensorflow or ""], "Python")
    allowed = profiles.pythons(hosts, allowed) or allowed
    pairs = []
    for _, torch, patches in partners:
        pythons = [each for each in allowed if each in torch.patches[patches[-1]]]
        if pythons and not shared_cuda.obstacle(offer.build, torch, request, catalog):
            cuda = None if request.cpu else catalog.every_cuda[torch.built_cuda]
            cudnn = brought_cudnn(torch, cuda) if cuda else None
            pairing = replace(alone.pairing, cuda=cuda, cudnn=cudnn, beside=torch)
            python = alone.python if alone.python in pythons else pythons[-1]
            found = (*for_hosts, *judge_pairing(pairing, machine, catalog))
            pairs.append(Candidate(pairing, alone.version, alone.tensorflow, python, found, patches[-1]))
    if pairs:
        return _first_sound(pairs)
    return replace(
        alone,
        findings=(*alone.findings, shared_cuda.conflict(offer.build, partners, request, machine.platform, catalog)),
    )


def _first_sound(candidates: Iterable[Candidate]) -> Candidate:
    """Pick the first of a build's candidates that no other CUDA or cuDNN could better, without judging the rest."""
    seen = []
    for candidate in candidates:
        if all(finding.code in _WHATEVER_CUDA for finding in faults(candidate.findings)):
            return candidate
        seen.append(candidate)
    return min(seen, key=lambda each: _fault_rank(each, but=profiles.HOST_MISMATCH))


def best_candidate(candidates: Iterable[Candidate], request: Request, catalog: Catalog) -> Candidate | None:
    """Pick the first working candidate among those that best suit the added packages, with the lightest caveats."""
    return next(iter(ranked(candidates, request, catalog)), None)


def ranked(candidates: Iterable[Candidate], request: Request, catalog: Catalog) -> list[Candidate]:
    """List the working candidates, best first. Those that are equally good keep their order."""

    def rank(candidate: Candidate) -> tuple[int, ...]:
        conflicts = bool(package_conflict(candidate, request, catalog))
        distance = companions.distance(candidate.version, request, catalog) if candidate.tensorflow else 0
        return conflicts, distance, *drawbacks(candidate.findings), candidate.has(profiles.HOST_CAVEAT)

    return sorted((candidate for candidate in candidates if not faults(candidate.findings)), key=rank)


def with_other_pythons(candidate: Candidate, request: Request, machine: Machine, catalog: Catalog) -> list[Candidate]:
    """List the same build with each other Python that the request allows: the older, nearest first, then the newer."""
    build, own = candidate.pairing.build, numbers(candidate.python or "")
    if not build:
        return []
    hosts = [catalog.profiles[name] for name in request.profiles]
    built_for = {python for pythons in build.patches.values() for python in pythons} - {candidate.python}
    pythons = profiles.pythons(hosts, matching(request.python, built_for, "Python"))
    found = []
    for python in sorted(pythons, key=lambda each: (numbers(each) > own, abs(numbers(each)[1] - own[1]))):
        with contextlib.suppress(GpuenvError):  # no patch that the request allows is built for it
            every = candidates_by_build(replace(request, python=python, variant=build.variant), machine, catalog)
            found += [each for each in every if (each.version, each.pairing) == (candidate.version, candidate.pairing)]
    return found


def caps_of(candidate: Candidate, request: Request, catalog: Catalog) -> list[str]:
    """List the limits on other packages that the build, its cuDNN and the request's hosts and packages set."""
    added = profiles.additions((catalog.profiles[name] for name in request.profiles), candidate.version_for_hosts)
    build, cudnn = candidate.pairing.build, candidate.pairing.cudnn
    return [
        *(companions.build_caps(build, candidate.tensorflow, request) if build and candidate.tensorflow else ()),
        *(torch.caps if (torch := candidate.pairing.beside or (build if candidate.torch else None)) else ()),
        *(cudnn.caps if cudnn else ()),
        *(cap for tied in companions.tied_in(request, catalog) for cap in tied.caps),
        *(cap for each in added for cap in each.caps),
    ]


def package_conflict(candidate: Candidate, request: Request, catalog: Catalog) -> companions.Conflict | None:
    """Find an added package that can't go with the candidate."""
    if not companions.lines_of(request):
        return None
    caps = caps_of(candidate, request, catalog)
    build = candidate.pairing.build if candidate.tensorflow else None
    return next(companions.conflicts(candidate.version, build, caps, request, catalog), None)


def _by_fit(release: str, build: Build, patches: list[str], request: Request, catalog: Catalog) -> list[str]:
    """Sort a build's patches so that the last is the newest of those that allow the most of a project's lines."""

    def conflicts(patch: str) -> int:
        caps = companions.build_caps(build, patch, request)
        return len(list(companions.conflicts(release, build, caps, request, catalog)))

    return sorted(patches, key=lambda patch: -conflicts(patch)) if request.project and build.tolerates else patches


def _check_keras(release: str, request: Request, catalog: Catalog, platform: str) -> None:
    """Refuse --keras 3 for a release that came before it."""
    framework = request.framework
    if request.keras == "3" and numbers(release) < numbers(framework.first_for_keras_3):
        first, older = framework.first_for_keras_3, "is older" if framework is TORCH else "has Keras 2"
        raise GpuenvError(
            "keras-mismatch",
            f"Keras 3 needs {framework.title} {first} or later; {release} {older}.",
            f"Ask for {first} or later with {framework.option}.\n"
            + str(create_fix("Or leave out --keras", replace(request, keras=None), platform)),
            Exit.REFUSED,
        )


def _libraries_only(request: Request, machine: Machine, catalog: Catalog) -> list[Candidate]:
    """List a candidate without TensorFlow for each CUDA that has a cuDNN which the request allows, newest first."""
    hosts = [catalog.profiles[name] for name in request.profiles]
    python = None
    if request.python or request.pip or hosts:
        known = sorted(
            {each for build in catalog.releases.values() for each in build.patches[build.latest]}, key=numbers
        )
        allowed = matching(request.python or list(catalog.releases.values())[-1].python, known, "Python")
        if not allowed:
            raise bad_input("bad-version", f"gpuenv knows no Python {request.python}.", f"Try {known[-1]}.")
        python = (
            (profiles.pythons(hosts, allowed if request.python else known) or allowed)[-1] if hosts else allowed[-1]
        )
    host_findings = tuple(profiles.judge_profiles(hosts, None, python))
    found = []
    for version in reversed(matching(request.cuda, catalog.cuda, "CUDA")):
        cuda = catalog.cuda[version]
        pairings = [Pairing(None, cuda, cudnn) for cudnn in allowed_cudnns(request.cudnn, catalog) if cudnn.suits(cuda)]
        judged = [
            Candidate(each, version, None, python, (*host_findings, *judge_pairing(each, machine, catalog)))
            for each in pairings
        ]
        found += [min(judged, key=_fault_rank)] if judged else []
    if not found:
        pairs = "; ".join(f"cuDNN {row.version} with CUDA {' or '.join(row.cuda)}" for row in catalog.cudnn.values())
        raise GpuenvError(
            "cudnn-version-mismatch" if matching(request.cuda, catalog.cuda, "CUDA") else "cuda-version-mismatch",
            f"gpuenv has no CUDA {request.cuda or 'at all'} with cuDNN {request.cudnn or 'of any version'}.",
            f"It has {pairs}.",
            Exit.REFUSED,
        )
    return found


def _fault_rank(candidate: Candidate, but: str = "") -> tuple[bool, bool]:
    """Sort key: working candidates first, then those that a newer driver would cure, as the more useful refusal."""
    codes = {finding.code for finding in faults(candidate.findings)} - {but}
    return bool(codes), bool(codes - {"driver-too-old"})


def _patch_and_python(
    release: str, build: Build, patches: list[str], request: Request, catalog: Catalog, platform: str
) -> tuple[str, str]:
    """Pick the last patch that is built for an allowed Python. A build that stands in prefers the real one's Python."""
    hosts = [catalog.profiles[name] for name in request.profiles]
    usual = catalog.releases[release].python if build.stands_in else build.python
    for patch in reversed(patches):
        if pythons := matching(request.python, build.patches[patch], "Python"):
            pythons = profiles.pythons(hosts, pythons) or pythons
            return patch, usual if usual in pythons else pythons[-1]
    has = sorted({python for patch in patches for python in build.patches[patch]}, key=numbers)
    name = patches[0] if len(patches) == 1 and not build.stands_in else release
    raise GpuenvError(
        "python-mismatch",
        f"{request.framework.title} {name} isn't built for Python {request.python}; it is for {has[0]} to {has[-1]}.",
        str(
            without_version(
                request.with_version(name), "python", build.python if build.python in has else has[-1], platform
            )
        ),
        Exit.REFUSED,
    )
