"""Lists the stacks that a request allows, each judged against the machine."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import groupby

from provisioner.catalog.schema import Build, Catalog, Cuda, Cudnn, Profile
from provisioner.decide import companions, profiles
from provisioner.decide.commands import create_fix, without_version
from provisioner.decide.compatibility import Pairing, cudnn_like, drawbacks, judge_pairing
from provisioner.decide.request import Request, matching, plain_version
from provisioner.errors import Exit, GpuenvError, bad_input
from provisioner.model import USUAL_VARIANT, Finding, Fix, Machine, faults
from provisioner.versions import minor_of, numbers, starts_with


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
        return bool(self.pairing.build and self.pairing.build.release != self.version)

    @property
    def version_for_hosts(self) -> str | None:
        """The version of TensorFlow that a host program's needs are checked against."""
        return self.version if self.stands_in else self.tensorflow

    def has(self, code: str) -> bool:
        return any(finding.code == code for finding in self.findings)


def list_candidates(
    request: Request, machine: Machine, catalog: Catalog, variant: str | None = None
) -> list[Candidate]:
    """List the best build of each minor release that the request allows, newest first. The list is never empty."""
    every = candidates_by_build(request, machine, catalog, variant)
    by_release = (list(candidates) for _, candidates in groupby(every, lambda candidate: candidate.version))
    return [
        best_candidate(candidates, request, catalog) or min(candidates, key=_fault_rank)
        if candidates[1:]
        else candidates[0]
        for candidates in by_release
    ]


def candidates_by_build(
    request: Request, machine: Machine, catalog: Catalog, variant: str | None = None
) -> list[Candidate]:
    """List every build of each release that the request allows: newest first, then in the catalogue's order.

    With a `variant`, only its builds count. Without one, all builds count that have no caveat.
    """
    if request.no_tf:
        return _libraries_only(request, machine, catalog)
    hosts = [catalog.profiles[name] for name in request.profiles]
    offers, assumed = _offers(request, catalog, variant, machine.platform)
    found: list[Candidate] = []
    conflicts: list[GpuenvError] = []
    for release, build, patches in offers:
        try:
            _check_keras(build, request, catalog, machine.platform)
            patches = _by_fit(build, patches, request, catalog)
            patch, python = _patch_and_python(build, patches, request, hosts, machine.platform)
            host_findings = tuple(
                profiles.judge_profiles(hosts, patch if build.release == release else release, python)
            )
            judged = [
                Candidate(
                    pairing,
                    release,
                    patch,
                    python,
                    (*mismatches, *host_findings, *judge_pairing(pairing, machine, catalog), *assumed),
                )
                for pairing, mismatches in _pairings(build, request, catalog, machine.platform)
            ]
        except GpuenvError as conflict:
            if conflict.code == "bad-version":
                raise
            conflicts.append(conflict)
            continue
        found.append(min(judged, key=_fault_rank))
    if not found:
        raise conflicts[0]
    return found


def _offers(
    request: Request, catalog: Catalog, variant: str | None, platform: str
) -> tuple[list[tuple[str, Build, list[str]]], tuple[Finding, ...]]:
    """List each allowed release with a build that serves it and that build's allowed patches.

    Also returns a warning for whatever had to be assumed.
    """
    builds = [build for build in catalog.builds if (build.variant == variant if variant else not build.caveat)]
    builds = [build for build in builds if build.cpu or not request.cpu]
    real = (*catalog.releases.values(), *(build for build in builds if build.release in build.serves))
    known = [patch for build in real for patch in build.patches]
    allowed = set(matching(request.tensorflow, dict.fromkeys(known), "TensorFlow"))
    if not allowed and variant in (None, USUAL_VARIANT):
        guess, warning = _newer_release(request, catalog, platform)
        return [(guess.release, guess, [guess.latest])], (warning,)
    releases = set(map(minor_of, allowed))
    offers = [
        (release, build, [patch for patch in build.patches if patch in allowed or build.release != release])
        for build in builds
        for release in build.serves
        if release in releases
    ]
    offers = sorted((offer for offer in offers if offer[2]), key=lambda offer: numbers(offer[0]), reverse=True)
    if not offers:
        wanted = f"TensorFlow {request.tensorflow or ''}".rstrip() + (" for the CPU" if request.cpu else "")
        message = f"gpuenv has no {variant} build of {wanted}."
        raise bad_input("unknown-release", message, "Ask for another version, or leave the choice of build to gpuenv.")
    return offers, ()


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
            every = candidates_by_build(replace(request, python=python), machine, catalog, build.variant)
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
    return next(companions.conflicts(candidate.pairing.build, caps, request, catalog), None)


def _by_fit(build: Build, patches: list[str], request: Request, catalog: Catalog) -> list[str]:
    """Sort a build's patches so that the last is the newest of those that allow the most of a project's lines."""

    def conflicts(patch: str) -> int:
        return len(list(companions.conflicts(build, companions.build_caps(build, patch, request), request, catalog)))

    return sorted(patches, key=lambda patch: -conflicts(patch)) if request.project and build.tolerates else patches


def _check_keras(build: Build, request: Request, catalog: Catalog, platform: str) -> None:
    """Refuse --keras 3 for a release that came before it."""
    if request.keras == "3" and not companions.has_keras_3(build.release, catalog):
        first = next(release for release in catalog.releases if companions.has_keras_3(release, catalog))
        raise GpuenvError(
            "keras-mismatch",
            f"Keras 3 needs TensorFlow {first} or later; {build.release} has Keras 2.",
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


def _fault_rank(candidate: Candidate) -> tuple[bool, bool]:
    """Sort key: working candidates first, then those that a newer driver would cure, as the more useful refusal."""
    codes = {finding.code for finding in faults(candidate.findings)}
    return bool(codes), bool(codes - {"driver-too-old"})


def _newer_release(request: Request, catalog: Catalog, platform: str) -> tuple[Build, Finding]:
    """Make up a build for a version newer than the catalogue, like the last one before it. This needs --force."""
    plain = plain_version(request.tensorflow or "") or ""
    last = list(catalog.releases.values())[-1]
    like = catalog.releases.get(minor_of(plain), last)
    if "." not in plain or numbers(plain) <= numbers(like.latest):
        raise _unknown_release(request, catalog, platform)
    pythons = like.patches[like.latest]
    if (python := plain_version(request.python or "")) and numbers(python)[:2] > numbers(pythons[-1]):
        pythons = (*pythons, minor_of(python))  # a newer release may well know it
    if not request.force:
        text = f"To try it with the CUDA of {like.release}, checked at the end"
        trial = create_fix(text, replace(request, tensorflow=plain, force=True), platform)
        raise bad_input(
            "unknown-release",
            f"TensorFlow {plain} is newer than this gpuenv, which knows up to {like.latest}. It may not exist.",
            f"Upgrade gpuenv, or see which of the known ones work here:  gpuenv versions\n{trial}",
        )
    caps = like.caps if like.release == minor_of(plain) else ()
    guess = replace(like, release=minor_of(plain), serves=(minor_of(plain),), patches={plain: pythons}, caps=caps)
    message = f"TensorFlow {plain} isn't in the catalogue, so it is assumed to need what {like.latest} does."
    return guess, Finding("unknown-release", "warning", message)


def _unknown_release(request: Request, catalog: Catalog, platform: str) -> GpuenvError:
    def asking_for(lead: str, version: str, force: bool = request.force) -> str:
        return str(create_fix(lead, replace(request, tensorflow=version, force=force), platform))

    text = request.tensorflow or ""
    first, *_, last = catalog.releases
    plain = plain_version(text) or ""
    for build in catalog.releases.values():
        if starts_with(plain, build.release):
            return bad_input(
                "unknown-release",
                f"gpuenv knows no TensorFlow {plain}; {build.release} has {', '.join(build.patches)}.",
                asking_for("For the last of them", build.release),
            )
    major, minor = (*numbers(text), 0, 0)[:2] if numbers(text) else numbers(last)
    nearest = min(catalog.releases, key=lambda each: (abs(numbers(each)[0] - major), abs(numbers(each)[1] - minor)))
    nearest = last if (major, minor) > numbers(last) else nearest
    hint = asking_for("`gpuenv versions` lists them. The nearest", nearest)
    if numbers(text)[:2] >= numbers(last):
        hint += "\n" + asking_for("To try a newer one, give its exact version", "VERSION", force=True)
    message = f"No TensorFlow that gpuenv knows matches {text!r}; it knows {first} to {last}."
    return bad_input("unknown-release", message, hint)


def _patch_and_python(
    build: Build, patches: list[str], request: Request, hosts: list[Profile], platform: str
) -> tuple[str, str]:
    for patch in reversed(patches):
        if pythons := matching(request.python, build.patches[patch], "Python"):
            pythons = profiles.pythons(hosts, pythons) or pythons
            return patch, build.python if build.python in pythons else pythons[-1]
    has = sorted({python for patch in patches for python in build.patches[patch]}, key=numbers)
    name = patches[0] if len(patches) == 1 else build.release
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
    build: Build, request: Request, catalog: Catalog, platform: str
) -> list[tuple[Pairing, tuple[Finding, ...]]]:
    """List the CUDA and cuDNN to try with a build, best first, each with what is wrong about it."""
    if request.cpu:
        return [(Pairing(build, None, None), ())]
    built = catalog.cuda[build.built_cuda]
    if request.cuda is None:
        toolkits = [catalog.cuda[version] for version in build.cuda]
    else:
        asked = [catalog.cuda[version] for version in matching(request.cuda, catalog.cuda, "CUDA")]
        fitting = [cuda for cuda in asked if _serves(cuda, built)]
        toolkits = [cuda for cuda in fitting if cuda.version in build.cuda] or fitting or asked[-1:]
    pinned = replace(request, tensorflow=build.release)
    names = " or ".join(cuda.version for cuda in catalog.cuda.values() if _serves(cuda, built))
    wrong_cuda = _mismatch(
        "cuda", build, f"CUDA {request.cuda}", f"CUDA {names}", without_version(pinned, "cuda", build.cuda[0], platform)
    )
    if not toolkits:
        raise GpuenvError(wrong_cuda.code, wrong_cuda.message, wrong_cuda.fix, Exit.REFUSED, (wrong_cuda,))

    found: list[tuple[Pairing, tuple[Finding, ...]]] = []
    needs = f"cuDNN {build.built_cudnn} or a later {build.built_cudnn.partition('.')[0]}.x"
    wrong_cudnn = _mismatch(
        "cudnn", build, f"cuDNN {request.cudnn}", needs, without_version(pinned, "cudnn", "latest", platform)
    )
    for cuda in toolkits:
        allowed = _allowed_cudnns(request.cudnn, catalog)
        good = [cudnn for cudnn in allowed if cudnn.suits(cuda) and accepts_cudnn(build, cudnn.version)]
        cudnn = next(iter(good or [each for each in allowed if each.suits(cuda)] or allowed), None)
        if cudnn is None:
            raise GpuenvError(wrong_cudnn.code, wrong_cudnn.message, wrong_cudnn.fix, Exit.REFUSED, (wrong_cudnn,))
        mismatches = (wrong_cuda,) if not _serves(cuda, built) else () if good else (wrong_cudnn,)
        found.append((Pairing(build, cuda, cudnn), mismatches))
    return found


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
