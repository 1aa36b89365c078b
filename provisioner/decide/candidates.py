"""Lists the stacks that a request allows, each judged against the machine."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import groupby

from provisioner.catalog.schema import Build, Catalog, Cuda, Cudnn
from provisioner.decide import companions, profiles
from provisioner.decide.commands import create_fix, without_version
from provisioner.decide.compatibility import Pairing, cudnn_like, drawbacks, judge_pairing
from provisioner.decide.offers import list_offers
from provisioner.decide.request import Request, matching, plain_version
from provisioner.errors import Exit, GpuenvError, bad_input
from provisioner.model import Finding, Fix, Machine, faults
from provisioner.versions import numbers

_WHATEVER_CUDA = (profiles.HOST_MISMATCH, "cpu-only-build", "unsupported-platform")


@dataclass(frozen=True)
class Candidate:
    """A build with its Python, CUDA and cuDNN, and the findings about it on one machine."""

    pairing: Pairing
    version: str  # the minor release of TensorFlow that it is offered for; without TensorFlow, CUDA's version
    tensorflow: str | None  # the patch that gets installed, which is of another release if the build stands in
    python: str | None
    findings: tuple[Finding, ...]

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
        best_candidate(candidates, request, catalog) or min(candidates, key=_fault_rank)
        if candidates[1:]
        else candidates[0]
        for candidates in by_release
    ]


def candidates_by_build(request: Request, machine: Machine, catalog: Catalog) -> list[Candidate]:
    """List every build of each release that the request allows: newest first, then in the catalogue's order."""
    if request.no_tf:
        return _libraries_only(request, machine, catalog)
    hosts = [catalog.profiles[name] for name in request.profiles]
    offers, assumed = list_offers(request, machine, catalog)
    found: list[Candidate] = []
    conflicts: list[GpuenvError] = []
    for release, build, patches in offers:
        try:
            _check_keras(release, request, catalog, machine.platform)
            patches = _by_fit(release, build, patches, request, catalog)
            patch, python = _patch_and_python(release, build, patches, request, catalog, machine.platform)
            host_findings = tuple(profiles.judge_profiles(hosts, release if build.stands_in else patch, python))
            judged = _first_sound(
                Candidate(
                    pairing,
                    release,
                    patch,
                    python,
                    (*mismatches, *host_findings, *judge_pairing(pairing, machine, catalog), *assumed),
                )
                for pairing, mismatches in _pairings(release, build, request, catalog, machine.platform)
            )
        except GpuenvError as conflict:
            if conflict.code == "bad-version":
                raise
            conflicts.append(conflict)
            continue
        found.append(judged)
    if not found:
        raise conflicts[0]
    return found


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
        *(cudnn.caps if cudnn else ()),
        *(cap for tied in companions.tied_in(request, catalog) for cap in tied.caps),
        *(cap for each in added for cap in each.caps),
    ]


def package_conflict(candidate: Candidate, request: Request, catalog: Catalog) -> companions.Conflict | None:
    """Find an added package that can't go with the candidate."""
    if not companions.lines_of(request):
        return None
    caps = caps_of(candidate, request, catalog)
    return next(companions.conflicts(candidate.version, candidate.pairing.build, caps, request, catalog), None)


def _by_fit(release: str, build: Build, patches: list[str], request: Request, catalog: Catalog) -> list[str]:
    """Sort a build's patches so that the last is the newest of those that allow the most of a project's lines."""

    def conflicts(patch: str) -> int:
        caps = companions.build_caps(build, patch, request)
        return len(list(companions.conflicts(release, build, caps, request, catalog)))

    return sorted(patches, key=lambda patch: -conflicts(patch)) if request.project and build.tolerates else patches


def _check_keras(release: str, request: Request, catalog: Catalog, platform: str) -> None:
    """Refuse --keras 3 for a release that came before it."""
    if request.keras == "3" and not companions.has_keras_3(release, catalog):
        first = next(each for each in catalog.releases if companions.has_keras_3(each, catalog))
        raise GpuenvError(
            "keras-mismatch",
            f"Keras 3 needs TensorFlow {first} or later; {release} has Keras 2.",
            f"Ask for {first} or later with --tf.\n"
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
        pairings = [
            Pairing(None, cuda, cudnn) for cudnn in _allowed_cudnns(request.cudnn, catalog) if cudnn.suits(cuda)
        ]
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
        f"TensorFlow {name} isn't built for Python {request.python}; it is for {has[0]} to {has[-1]}.",
        str(
            without_version(
                replace(request, tensorflow=name), "python", build.python if build.python in has else has[-1], platform
            )
        ),
        Exit.REFUSED,
    )


def _pairings(
    release: str, build: Build, request: Request, catalog: Catalog, platform: str
) -> Iterator[tuple[Pairing, tuple[Finding, ...]]]:
    """Yield the CUDA and cuDNN to try with a build, best first, each with what is wrong about it."""
    serves = release if build.stands_in else None
    if request.cpu:
        yield Pairing(build, None, None, serves=serves), ()
        return
    built = catalog.cuda[build.built_cuda]
    if request.cuda is None:
        toolkits = [catalog.cuda[version] for version in build.cuda]
    else:
        asked = [catalog.cuda[version] for version in matching(request.cuda, catalog.cuda, "CUDA")]
        fitting = [cuda for cuda in asked if _serves(cuda, built)]
        toolkits = [cuda for cuda in fitting if cuda.version in build.cuda] or fitting or asked[-1:]

    def mismatch(part: str, asked: str, needs: str, instead: str) -> Finding:
        pinned = replace(request, tensorflow=release, compat=request.compat or build.stands_in)
        return _mismatch(part, build, asked, needs, without_version(pinned, part, instead, platform))

    def wrong_cuda() -> Finding:
        names = " or ".join(cuda.version for cuda in catalog.cuda.values() if _serves(cuda, built))
        return mismatch("cuda", f"CUDA {request.cuda}", f"CUDA {names}", build.cuda[0])

    def wrong_cudnn() -> Finding:
        needs = f"cuDNN {build.built_cudnn} or a later {build.built_cudnn.partition('.')[0]}.x"
        return mismatch("cudnn", f"cuDNN {request.cudnn}", needs, "latest")

    allowed = _allowed_cudnns(request.cudnn, catalog) if toolkits else []
    if not allowed:
        wrong = wrong_cudnn() if toolkits else wrong_cuda()
        raise GpuenvError(wrong.code, wrong.message, wrong.fix, Exit.REFUSED, (wrong,))
    for cuda in toolkits:
        suited = [cudnn for cudnn in allowed if cudnn.suits(cuda)]
        good = [cudnn for cudnn in suited if accepts_cudnn(build, cudnn.version)]
        mismatches = (wrong_cuda(),) if not _serves(cuda, built) else () if good else (wrong_cudnn(),)
        for cudnn in good or (suited or allowed)[:1]:
            yield Pairing(build, cuda, cudnn, serves=serves), mismatches


def _allowed_cudnns(text: str | None, catalog: Catalog) -> list[Cudnn]:
    """List the cuDNNs that `text` allows. A plain version may be one that the catalogue doesn't list."""
    listed = [catalog.cudnn[version] for version in matching(text, catalog.cudnn, "cuDNN")]
    plain = plain_version(text or "")
    if not listed and plain and (like := cudnn_like(plain, catalog)):
        return [replace(like, version=plain)]
    return listed


def accepts_cudnn(build: Build, version: str) -> bool:
    """Whether this cuDNN passes TensorFlow's check at start-up: the same major version, and at least its minor."""
    has, built = numbers(version), numbers(build.built_cudnn)
    return has[0] == built[0] and has[:2] >= built[:2]


def _serves(cuda: Cuda, built: Cuda) -> bool:
    """Whether `cuda` can stand in for the CUDA that a build was made with."""
    return cuda.libraries == built.libraries and numbers(cuda.version) >= numbers(built.version)


def _mismatch(part: str, build: Build, asked: str, needs: str, fix: Fix) -> Finding:
    return Finding(
        f"{part}-version-mismatch",
        "error",
        f"TensorFlow {build.name} can't be paired with {asked}.\ngpuenv can build it with {needs}.",
        fixes=(fix,),
    )
