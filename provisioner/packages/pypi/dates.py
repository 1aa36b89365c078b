"""Resolves a stack's pip packages as of its day, and says which packages that day doesn't hold back."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from datetime import date
from fnmatch import fnmatchcase

from packaging.requirements import Requirement

from provisioner.catalog.load import load_catalog, tested_pins
from provisioner.decide.request import TENSORFLOW_PACKAGES, package_name
from provisioner.model import Change, PipPackage, Stack
from provisioner.packages.constraints import torch_limits
from provisioner.packages.pypi import pylock
from provisioner.packages.pypi.compiler import ANY_DAY, Compiler, Terms
from provisioner.packages.pypi.fitting import UPLOAD_SPAN, Fitter
from provisioner.packages.pypi.uv_output import Chosen
from provisioner.system.log import Notice

_EVERY_DATED_FILE = Terms((), day=ANY_DAY)
_LATEST_PYTHON = "3.99"


def stays_new(stack: Stack, name: str) -> bool:
    """Whether a package is a tool, or one that a host of the stack needs. No date holds those back."""
    catalog = load_catalog()
    profiles = (catalog.profiles[each] for each in stack.profiles if each in catalog.profiles)
    for_hosts = {package_name(spec) for each in profiles for added in each.additions for spec in added.pip}
    return name in for_hosts or any(fnmatchcase(name, pattern) for pattern in catalog.tools)


class Dating:
    """One resolution as of a day. Each look at an answer may give some packages another day, until none does."""

    def __init__(self, compiler: Compiler, fitter: Fitter, preferred: Mapping[str, str], afresh: bool) -> None:
        """`afresh` says that the preferred versions are no env's or lock's, but only those that were tested."""
        self._afresh = afresh
        self._compiler, self._fitter, self._stack = compiler, fitter, compiler.stack
        self._day = date.fromisoformat(self._stack.as_of or "")
        self._preferred = preferred
        self._asked: dict[str, list[Requirement]] = {}
        for spec in self._stack.pip:
            self._asked.setdefault(package_name(spec), []).append(Requirement(spec))
        pinned = {name for name, each in self._asked.items() if any(map(_is_exact, each))}
        self._tested = {*TENSORFLOW_PACKAGES, *map(package_name, tested_pins(self._stack))}
        # The packages that have no date for a reason of their own, and not for being preferred.
        self._free = {*TENSORFLOW_PACKAGES, *pinned, *(name for name in self._asked if stays_new(self._stack, name))}
        self._free |= set(map(package_name, torch_limits(self._stack)))  # PyTorch's own index gives no upload times
        self._seen: set[str] = set()

    def resolve(self, terms: Terms, private: Iterable[str]) -> tuple[Terms, Chosen, tuple[Change, ...]]:
        """Return the final terms, their answer, and a Change for each package that had to be newer than the day."""
        self._free |= set(private)
        terms = replace(terms, day=self._day, days=dict.fromkeys((*self._preferred, *self._free)))
        while True:
            terms, chosen = self._fitter.fit(terms)
            if terms.day:
                terms, chosen = self._fitter.with_source_packages(terms, chosen)
            if terms.day is None:
                self._say_that_the_day_failed(terms, chosen)
                return terms, chosen, ()
            files = self._compiler.files(terms, chosen.versions)
            new, self._seen = chosen.versions.keys() - self._seen, self._seen | chosen.versions.keys()
            self._free |= self._tools_and_their_needs(terms, new) | self._private(terms, new)
            inherited = self._days_of_needs(chosen, files)
            days = self._other_days(terms, chosen, inherited)
            if not days:
                return terms, chosen, tuple(self._changes(chosen, files, inherited))
            terms = terms.with_days(days)

    def _other_days(self, terms: Terms, chosen: Chosen, inherited: Mapping[str, date]) -> dict[str, date | None]:
        """The packages whose day must change, now that the answer shows what each is there for."""
        days: dict[str, date | None] = {
            name: day for name, day in inherited.items() if day > (terms.day_of(name) or ANY_DAY)
        }
        # A preferred version that doesn't fit gives way to that of the day, not to today's.
        unfit = {name for name, version in chosen.versions.items() if self._preferred.get(name, version) != version}
        unfit |= self._shared_with_the_project(chosen) & self._preferred.keys()
        self._preferred = {name: version for name, version in self._preferred.items() if name not in unfit}
        days |= {name: inherited.get(name, self._day) for name in unfit - self._free}
        return days | {name: None for name in self._free if terms.day_of(name)}

    def _shared_with_the_project(self, chosen: Chosen) -> set[str]:
        """The packages that the project's others need, and that TensorFlow needs only at second hand.

        Their tested pins are recent, and break old packages: importlib-metadata 5 breaks gym 0.21, for one.
        """
        if not self._afresh:
            return set()
        own = {name for name, by in chosen.needed_by.items() if by & set(TENSORFLOW_PACKAGES)}
        roots = {name for name in self._asked if name not in self._tested and not stays_new(self._stack, name)}
        return chosen.needs_of({*roots, *chosen.addresses}, frozenset((*own, *self._asked, *TENSORFLOW_PACKAGES)))

    def _tools_and_their_needs(self, terms: Terms, names: set[str]) -> set[str]:
        """The tools among these packages, with what their newest versions need and the request doesn't name."""
        tools = {name for name in names if stays_new(self._stack, name)}
        if wanted := tuple(sorted(tools - self._tested)):
            limits = (
                *terms.limits,
                *(f"{name}{each.specifier}" for name in wanted for each in self._asked.get(name, ())),
            )
            result, newest = self._compiler.resolve(
                replace(terms, wanted=wanted, limits=limits, day=None), self._preferred
            )
            tools |= newest.versions.keys() - self._asked.keys() if result.ok else set()
        return tools

    def _private(self, terms: Terms, names: set[str]) -> set[str]:
        """Those of the packages that an index without upload times has, and not as a copy of a public one.

        uv passes over such an index when it has a date, so a stranger's package of the same name would come in.
        """
        passed_over = {name for name in names & self._fitter.no_upload_time if terms.day_of(name)}
        first = [file for file in self._newest(Terms((), terms.limits), passed_over, self._stack) if not file.uploaded]
        pins = [f"{file.package.name}=={file.package.version}" for file in first]
        # The first index may not say which Pythons a file is for, so the twin may be for later ones only.
        public: dict[str, PipPackage] = {}
        for stack in (replace(self._stack, python=_LATEST_PYTHON), self._stack):
            lacking = [pin for pin in pins if package_name(pin) not in public]
            public |= {each.package.name: each.package for each in self._newest(_EVERY_DATED_FILE, lacking, stack)}
        return {
            own.name
            for own in (file.package for file in first)
            if (twin := public.get(own.name)) is None
            or (twin.filename == own.filename and own.sha256 not in ("", twin.sha256))
        }

    def _newest(self, terms: Terms, specs: Iterable[str], stack: Stack) -> list[pylock.File]:
        """The newest file of each requirement that has one."""
        specs = sorted(specs)
        if specs and (found := self._compiler.newest(terms, specs, stack=stack)) is not None:
            return found
        halves = (specs[: len(specs) // 2], specs[len(specs) // 2 :]) if len(specs) > 1 else ()
        return [file for half in halves for file in self._newest(terms, half, stack)]

    def _days_of_needs(self, chosen: Chosen, files: list[pylock.File]) -> dict[str, date]:
        """The later day of each package that a requested one from after the stack's day needs."""
        days: dict[str, date] = {}
        for file in files:
            name = file.package.name
            if name in self._asked and name not in self._tested and file.uploaded and file.uploaded > self._day:
                for need in chosen.needs_of({name}, frozenset((*self._asked, *TENSORFLOW_PACKAGES))):
                    days[need] = max(days.get(need, self._day), file.uploaded + UPLOAD_SPAN)
        return days

    def _changes(self, chosen: Chosen, files: list[pylock.File], inherited: Mapping[str, date]) -> Iterator[Change]:
        for file in files:
            name, version = file.package.name, file.package.version
            bounded = any(each.specifier for each in self._asked.get(name, ()))
            expected = bounded or name in self._free or name in self._tested or name in self._preferred
            if not expected and file.uploaded and file.uploaded > inherited.get(name, self._day):
                why = f"No version from {self._day} or before fits with the other packages, so it is from later."
                yield Change(name, name if name in self._asked else "", version, why)

    def _say_that_the_day_failed(self, terms: Terms, chosen: Chosen) -> None:
        dated = any(file.uploaded for file in self._compiler.files(terms, chosen.versions))
        why = f"The packages of {self._day} don't fit together" if dated else "The package index gives no upload times"
        self._compiler.uv.log.say(Notice(f"{why}, so those that nothing limits are the newest that fit."))


def _is_exact(requirement: Requirement) -> bool:
    return any(each.operator in ("==", "===") and "*" not in each.version for each in requirement.specifier)
