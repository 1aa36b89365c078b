"""Relates the packages in a request to a release of TensorFlow: which can't go with it, and which suit it best."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache

from provisioner.catalog.schema import Build, Catalog, Tied
from provisioner.decide.request import Request, matching, overlap, package_name
from provisioner.model import Stack
from provisioner.versions import minor_of, numbers


@dataclass(frozen=True)
class Conflict:
    """A package in the request that can't go with a release."""

    spec: str
    limit: str | None  # what the release needs in its place; None if no version of the package will do


def lines_of(request: Request) -> tuple[str, ...]:
    """List all that the request says about packages."""
    return (*request.conda, *request.pip, *request.constraints)


@cache
def is_in(release: str, releases: str | None) -> bool:
    """Whether a release is in one of the catalogue's ranges. None is the range of all."""
    return bool(matching(releases, [release], "TensorFlow"))


def is_limited(name: str, catalog: Catalog) -> bool:
    """Whether any build, cuDNN, host or tied package could be in conflict with this package."""
    limits = [
        *(limit for build in catalog.builds for limit in (*build.caps, *build.floors)),
        *(cap for tied in catalog.tied.values() for cap in tied.caps),
        *(cap for cudnn in catalog.cudnn.values() for cap in cudnn.caps),
        *(cap for profile in catalog.profiles.values() for added in profile.additions for cap in added.caps),
    ]
    return name in catalog.tied or any(package_name(limit) == name for limit in limits if limit.startswith(name))


def tied_in(request: Request, catalog: Catalog) -> list[Tied]:
    """List the rows of the tied packages that the request asks for."""
    return [catalog.tied[name] for name in map(package_name, (*request.conda, *request.pip)) if name in catalog.tied]


def build_caps(build: Build, patch: str, request: Request) -> list[str]:
    """List the build's caps. One that a project's line passes is loosened, if this patch tolerates that line."""
    if not request.project:
        return list(build.caps)
    caps = []
    for cap in build.caps:
        name = package_name(cap)
        past = [line for line in lines_of(request) if package_name(line) == name and not overlap(line, cap)]
        looser = next((each for each in build.tolerates if package_name(each) == name), None)
        if not (past and looser and is_in(patch, build.tolerates[looser]) and all(overlap(p, looser) for p in past)):
            caps.append(cap)
        elif looser != name:
            caps.append(looser)
    return caps


def conflicts(
    release: str, build: Build | None, caps: Sequence[str], request: Request, catalog: Catalog
) -> Iterator[Conflict]:
    """Yield the request's lines that break one of the caps, or that can't go with this build for the release."""
    for spec in lines_of(request):
        name = package_name(spec)
        limits = list(caps)
        if build and ";" not in spec:  # a line with a marker may not be meant for this env
            limits += build.floors
            if (tied := catalog.tied.get(name)) and spec not in request.constraints:
                limits += [f"{name}=={build.release}.*"] if tied.same_number else []
                if not request.force and not is_in(release, tied.tensorflow):
                    yield Conflict(spec, None)
        yield from (Conflict(spec, each) for each in limits if package_name(each) == name and not overlap(spec, each))


def distance(release: str, request: Request, catalog: Catalog) -> int:
    """Count how many releases lie between this one and those that the request's packages were made for."""
    order = list(catalog.releases)
    if release not in order:
        return 0
    made_for = (releases_for(spec, catalog) for spec in (*request.conda, *request.pip))
    return sum(min(abs(order.index(each) - order.index(release)) for each in some) for some in made_for if some)


def releases_for(spec: str, catalog: Catalog) -> list[str]:
    """List the releases that this version of Keras or of a tied package was made for. Empty if it tells nothing."""
    name = package_name(spec)
    if pin := re.fullmatch(r"keras ?==?(2\.\d+)[\d.*]*", spec, re.I):
        return _releases_for_keras(pin[1], catalog)
    if name not in catalog.tied or ";" in spec or not re.search("[ <=>]", spec):
        return []
    spans = list(_versions_by_release(catalog.tied[name], catalog))
    last = [release for release, version, _ in spans if overlap(spec, f"{name}{version}")]
    return last or [release for release, _, earlier in spans if overlap(spec, f"{name}{earlier}")]


def _releases_for_keras(version: str, catalog: Catalog) -> list[str]:
    """List the releases with the lowest cap on Keras among those that allow this version."""
    spec = f"keras=={version}.*"
    caps = {
        release: numbers(cap)
        for release, build in catalog.releases.items()
        for cap in build.caps
        if package_name(cap) == "keras"
        and all(overlap(spec, limit) for limit in (cap, *build.floors) if package_name(limit) == "keras")
    }
    return [release for release, cap in caps.items() if cap == min(caps.values())]


def _versions_by_release(tied: Tied, catalog: Catalog) -> Iterator[tuple[str, str, str]]:
    """Yield each release with two ranges of the package: its last version for it, and all that came out in its time."""
    before = "0"
    for release in catalog.releases:
        if tied.same_number:
            yield release, f"=={release}.*", f"=={release}.*"
        elif release not in catalog.dates:
            yield release, f">={before}", f">={before}"
        elif newest := tied.newest.get(release):
            yield release, f"=={newest}", f">{before},<={newest}"
            before = newest


def tied_limits(stack: Stack, own_lines: Iterable[str], catalog: Catalog) -> tuple[str, ...]:
    """List the limits that hold the tied packages to versions that work with the stack's release.

    A date other than the release's own lifts those that come from that date. So does a line that asks for more.
    """
    installed, served = minor_of(stack.tensorflow or ""), minor_of(stack.version_for_code or "")
    dated = stack.as_of in (None, catalog.dates.get(served))
    limits = []
    for name, tied in catalog.tied.items():
        release = installed if tied.follows_build else served
        if tied.same_number:
            major, minor = numbers(release)
            limits.append(f"{name}<{major}.{minor + 1}")
        elif dated and release in tied.newest:
            limits.append(f"{name}<={tied.newest[release]}")
        elif tied.below:
            limits.append(f"{name}<{tied.below}")
    lines = [(package_name(line), line) for line in own_lines]
    return tuple(
        limit
        for limit in sorted(limits)
        if all(overlap(line, limit) for name, line in lines if name == package_name(limit))
    )


def has_keras_3(release: str, catalog: Catalog) -> bool:
    return is_in(release, catalog.keras_2.tensorflow)


def keras_2_packages(release: str, request: Request, catalog: Catalog) -> list[str]:
    """List the packages that give Keras 2 beside this release's Keras 3, if the request or a package in it needs it."""
    needed = request.keras == "2" or any(tied.needs_keras_2 for tied in tied_in(request, catalog))
    if needed and has_keras_3(release, catalog):
        return [spec.replace("{minor}", release) for spec in catalog.keras_2.pip]
    return []
