"""Finds the rows of the catalogue that a request may get on a machine."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from provisioner.catalog.schema import Build, Catalog
from provisioner.decide.commands import create_fix
from provisioner.decide.companions import is_in
from provisioner.decide.compatibility import is_outgrown
from provisioner.decide.request import Request, matching, plain_version
from provisioner.errors import GpuenvError, bad_input
from provisioner.frameworks import TENSORFLOW, Framework
from provisioner.model import PLATFORMS, USUAL_VARIANT, Finding, Machine
from provisioner.versions import minor_of, numbers, starts_with


class Offer(NamedTuple):
    """A release that the request allows, with a build that serves it and that build's allowed patches."""

    release: str
    build: Build
    patches: list[str]


def list_offers(request: Request, machine: Machine, catalog: Catalog) -> tuple[list[Offer], tuple[Finding, ...]]:
    """List the offers, newest release first. Also returns a warning for whatever had to be assumed."""
    catalog = catalog.of(request.framework)
    known = [patch for build in catalog.builds if not build.stands_in for patch in build.patches]
    allowed = set(matching(request.version, dict.fromkeys(known), request.framework.title))
    if not allowed and request.variant in (None, USUAL_VARIANT):
        guess, warning = _newer_release(request, catalog, machine.platform)
        return [Offer(guess.release, guess, [guess.latest])], (warning,)
    releases = set(map(minor_of, allowed))
    offers = [
        Offer(release, build, patches)
        for release, build in _rows(request, machine, catalog)
        if release in releases and (build.cpu or not request.cpu)
        if (patches := [patch for patch in build.patches if patch in allowed or build.stands_in])
    ]
    if not offers:
        raise _no_such_build(request, catalog)
    return sorted(offers, key=lambda offer: numbers(offer.release), reverse=True), ()


def _rows(request: Request, machine: Machine, catalog: Catalog) -> Iterator[tuple[str, Build]]:
    """Yield each release with each build that the request may get for it.

    Unless it is named, another build than the usual one counts only where a card is too new for that. One with a caveat
    never does, and one that stands in needs the compatibility mode. A build that brings its CUDA is the same release
    with another CUDA, so each counts that has GPU code for the system.
    """
    named = request.variant not in (None, USUAL_VARIANT)
    for build in catalog.builds:
        for release in build.serves:
            if build.brings_cuda and not (request.variant or request.cpu):
                wanted = machine.platform in build.platforms or machine.platform not in PLATFORMS
            elif build.brings_cuda or named or build.usual:
                wanted = build.variant == (request.variant if named else USUAL_VARIANT)
            elif request.cpu or build.caveat:
                wanted = False
            else:
                wanted = _may_stand_in(request, machine, catalog) if build.stands_in else request.variant is None
                wanted = wanted and is_outgrown(catalog.releases[release], machine, catalog)
            if wanted:
                yield release, build


def _may_stand_in(request: Request, machine: Machine, catalog: Catalog) -> bool:
    """Whether the compatibility mode is asked for, or no version is and the cards can run none that the hosts take."""
    if request.compat or request.tensorflow:
        return request.compat
    ranges = [releases for name in request.profiles if (releases := catalog.profiles[name].tensorflow)]
    taken = (build for name, build in catalog.releases.items() if all(is_in(name, each) for each in ranges))
    return bool(ranges) and all(is_outgrown(build, machine, catalog) for build in taken)


def versions_command(framework: Framework) -> str:
    """The command that lists how each of the framework's releases fares."""
    return "gpuenv versions" + ("" if framework is TENSORFLOW else f" {framework.option} latest")


def _no_such_build(request: Request, catalog: Catalog) -> GpuenvError:
    if not (rows := [build for build in catalog.builds if build.variant == request.variant]):
        names = ", ".join(dict.fromkeys(build.variant for build in catalog.builds))
        message = f"There is no build called {request.variant!r:.60}."
        return bad_input("unknown-build", message, f"Choose from: {names}.")
    has = ", ".join(version for build in rows for version in (build.serves if build.stands_in else build.patches))
    wanted = f"{request.framework.title} {request.version or ''}".rstrip() + (" for the CPU" if request.cpu else "")
    message = f"gpuenv has no {request.variant} build of {wanted}; it has one for {has}."
    return bad_input("unknown-release", message, f"Ask for one of those, or give --build {USUAL_VARIANT}.")


def _newer_release(request: Request, catalog: Catalog, platform: str) -> tuple[Build, Finding]:
    """Make up a build for a version newer than the catalogue, like the last one before it. This needs --force."""
    title, plain = request.framework.title, plain_version(request.version or "") or ""
    last = list(catalog.releases.values())[-1]
    like = catalog.releases.get(minor_of(plain), last)
    if "." not in plain or numbers(plain) <= numbers(like.latest):
        raise _unknown_release(request, catalog, platform)
    pythons = like.patches[like.latest]
    if (python := plain_version(request.python or "")) and numbers(python)[:2] > numbers(pythons[-1]):
        pythons = (*pythons, minor_of(python))  # a newer release may well know it
    if not request.force:
        text = f"To try it with the CUDA of {like.release}, checked at the end"
        trial = create_fix(text, replace(request.with_version(plain), force=True), platform)
        listing = versions_command(request.framework)
        raise bad_input(
            "unknown-release",
            f"{title} {plain} is newer than this gpuenv, which knows up to {like.latest}. It may not exist.",
            f"Upgrade gpuenv, or see which of the known ones work here:  {listing}\n{trial}",
        )
    caps = like.caps if like.release == minor_of(plain) else ()
    guess = replace(
        like, release=minor_of(plain), serves=(minor_of(plain),), patches={plain: pythons}, caps=caps, companions={}
    )
    message = f"{title} {plain} isn't in the catalogue, so it is assumed to need what {like.latest} does."
    return guess, Finding("unknown-release", "warning", message)


def _unknown_release(request: Request, catalog: Catalog, platform: str) -> GpuenvError:
    def asking_for(lead: str, version: str, force: bool = request.force) -> str:
        return str(create_fix(lead, replace(request.with_version(version), force=force), platform))

    title, text = request.framework.title, request.version or ""
    listing = versions_command(request.framework)
    first, *_, last = catalog.releases
    plain = plain_version(text) or ""
    for build in catalog.releases.values():
        if starts_with(plain, build.release):
            return bad_input(
                "unknown-release",
                f"gpuenv knows no {title} {plain}; {build.release} has {', '.join(build.patches)}.",
                asking_for("For the last of them", build.release),
            )
    major, minor = (*numbers(text), 0, 0)[:2] if numbers(text) else numbers(last)
    nearest = min(catalog.releases, key=lambda each: (abs(numbers(each)[0] - major), abs(numbers(each)[1] - minor)))
    nearest = last if (major, minor) > numbers(last) else nearest
    hint = asking_for(f"`{listing}` lists them. The nearest", nearest)
    if numbers(text)[:2] >= numbers(last):
        hint += "\n" + asking_for("To try a newer one, give its exact version", "VERSION", force=True)
    message = f"No {title} that gpuenv knows matches {text!r}; it knows {first} to {last}."
    return bad_input("unknown-release", message, hint)
