"""Finds the terms on which a stack's pip packages resolve, by easing the strictest ones a step at a time."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import replace
from datetime import date, timedelta

from provisioner.catalog.load import load_catalog, tested_pins
from provisioner.decide.request import canonical_name, package_name
from provisioner.packages.pypi import builds, pylock, refusals, uv_output
from provisioner.packages.pypi.compiler import ANY_DAY, DOING, Compiler, Terms
from provisioner.packages.pypi.uv_output import Chosen
from provisioner.packages.unsolvable import Unsolvable
from provisioner.system.process import Result
from provisioner.versions import numbers

UPLOAD_SPAN = timedelta(7)  # a release's wheels may come some days after its first file
_SMALLEST_STEP = timedelta(91)
_DEMANDS_TO_CHECK = 4
_SAMPLES = 3  # of packages, to tell whether an index gives upload times


class Fitter:
    """Resolves terms, and eases them where they fail.

    Wheels come first: an old Python gets the last version that has one, not a newer one to compile. What may give
    way is that rule, a package's date, and the `soft` limits.
    """

    def __init__(
        self, compiler: Compiler, preferred: Mapping[str, str], soft: Collection[str], wheels_only: bool
    ) -> None:
        self._compiler, self._stack, self._uv = compiler, compiler.stack, compiler.uv
        self._preferred, self._soft, self._wheels_only = preferred, soft, wheels_only
        self._tested = set(tested_pins(self._stack))
        self._wheels: dict[tuple[str, str], list[str]] = {}
        self._undated: Terms | None = None  # the terms on which it resolves with no date, once that was tried
        self.no_upload_time: set[str] = set()  # the packages of which a date kept out such a file

    def fit(self, terms: Terms) -> tuple[Terms, Chosen]:
        """Return the eased terms and what they resolve to, with every extra that is asked for."""
        terms, chosen, stderr = self._fit(terms)
        while lost := [pair for pair in uv_output.lost_extras(stderr) if _asks_for(terms, *pair)]:
            name, extra = lost[0]
            version = chosen.versions.get(name)
            # uv goes back to a version without the extra when what the extra needs has no wheel.
            later = replace(terms, limits=(*terms.limits, f"{name}>{version}"))
            own = [spec for spec in terms.wanted if package_name(spec) == name]
            if version is None or not self._compiler.newest(replace(later, day=None), own):
                raise refusals.no_such_extra(name, version, extra)
            try:
                terms, chosen, stderr = self._fit(later)
            except Unsolvable as error:
                raise refusals.extra_doesnt_fit(name, version, extra, error) from None
        return terms, chosen

    def with_source_packages(self, terms: Terms, chosen: Chosen) -> tuple[Terms, Chosen]:
        """Undo each step back to an old version that was taken only to avoid a package that needs no compiler.

        Many plain Python packages had no wheels until lately, so with a date uv would go back by years.
        """
        tried = {name for name, version in chosen.versions.items() if self._preferred.get(name) == version}
        while names := {name for name in chosen.versions.keys() - tried if terms.day_of(name)}:
            tried |= names
            specs = [*names, *(spec for spec in terms.wanted if package_name(spec) in names)]
            for file in self._compiler.newest(terms, specs) or ():
                name, version = file.package.name, file.package.version
                went_back = chosen.versions.get(name, version) != version
                if went_back and (file.is_wheel or not self._is_compiled(name, version)):
                    terms, chosen = self._try_version(terms, name, version) or (terms, chosen)
        return terms, chosen

    def _try_version(self, terms: Terms, name: str, version: str) -> tuple[Terms, Chosen] | None:
        """Resolve with this version of a package, if allowing plain source packages is all that it takes."""
        trial = replace(terms, limits=(*terms.limits, f"{name}=={version}"))
        while True:
            result, _ = self._resolve(trial)
            if result.ok:
                gained = trial.from_source != terms.from_source
                return self.fit(replace(terms, from_source=trial.from_source)) if gained else None
            plain = [pin for pin in self._without_wheel(trial, result) if not self._is_compiled(*pin)]
            if not plain:
                return None
            trial = self._allowing(trial, plain)

    def _fit(self, terms: Terms) -> tuple[Terms, Chosen, str]:
        refusal = None
        while True:
            result, chosen = self._resolve(terms)
            if result.ok:
                return terms, chosen, result.stderr
            if builds.is_build_failure(self._uv, result):
                failed = uv_output.not_built(result.stderr) or ""
                name = package_name(failed)
                if "==" not in failed or terms.day_of(name) is None:
                    raise refusal or builds.build_error(self._uv, self._stack, failed, result, " @ " not in failed)
                terms = self._later(replace(terms, from_source=terms.from_source - {name}), name, [name])
            elif (error := self._uv.failure(result, DOING)).code != "unsolvable":
                raise error
            elif eased := self._eased(terms, result):
                terms = eased
            else:
                refusal = refusal or refusals.conflict(self._uv, self._stack, terms, result)
                if not (eased := self._with_old_sdists(terms, result)):
                    raise refusal
                terms = eased

    def _resolve(self, terms: Terms) -> tuple[Result, Chosen]:
        result, chosen = self._compiler.resolve(terms, self._preferred)
        self.no_upload_time |= uv_output.without_upload_time(result.stderr)
        return result, chosen

    def _eased(self, terms: Terms, result: Result) -> Terms | None:
        """The terms with the least change that answers uv's explanation, or None if there is none."""
        known = {file.package.name for file in terms.wheels}
        for name, version in uv_output.with_other_wheels(result.stderr):
            if name not in known and (wheel := self._compiler.hidden_wheel(name, version)):
                return replace(terms, wheels=(*terms.wheels, wheel))
        if pins := self._without_wheel(terms, result):
            return self._past_missing_wheels(terms, pins, result)
        if terms.day and (uv_output.too_new(result.stderr) or not self._with_old_sdists(terms, result)):
            return self._with_later_days(terms, result)
        named = refusals.conflict(self._uv, self._stack, terms, result).packages
        soft = next((name for name in named for limit in self._soft_limits(terms) if package_name(limit) == name), None)
        return _without(terms, [limit for limit in self._soft if package_name(limit) == soft]) if soft else None

    def _past_missing_wheels(self, terms: Terms, pins: list[tuple[str, str]], result: Result) -> Terms:
        """Take the mildest way past versions that have no wheel. uv lists them all, though one may be enough."""
        sure = [pin for pin in pins if "==".join(pin) in self._tested]
        if plain := sure or [pin for pin in pins if not self._is_compiled(*pin)]:
            return self._allowing(terms, plain)
        undated = replace(terms, day=None)
        for name, _ in pins:  # a later version with a wheel is better than needing a compiler
            needs = uv_output.demands(result.stderr, name)[:_DEMANDS_TO_CHECK] if terms.day_of(name) else []
            if any(self._compiler.wheel(undated, spec) and not self._compiler.wheel(terms, spec) for spec in needs):
                return self._later(terms, name, needs)
        # One that has wheels in other versions may be there only for an old version of what needs it.
        return self._allowing(terms, [pin for pin in pins if not self._compiler.wheel(undated, pin[0])] or pins)

    def _with_later_days(self, terms: Terms, result: Result) -> Terms:
        """Move the dates that are in the way. If there is no answer without dates either, that failure is raised."""
        start = terms.day
        assert start
        too_new = [name for name in uv_output.too_new(result.stderr) if terms.day_of(name)]
        if self._undated is None:
            self._undated, chosen, _ = self._fit(replace(terms, day=None))
            if too_new and not self._has_upload_times(self._undated, chosen):
                return self._undated
            if given_up := set(self._soft_limits(terms)) - set(self._undated.limits):
                return _without(terms, given_up)
        for name in too_new:
            terms = self._later(terms, name, uv_output.demands(result.stderr, name))
        if too_new:
            return terms
        # uv's explanation names no date as its cause, so all of them move.
        day = self._step(start)
        days = {name: own and day and max(own, day) for name, own in terms.days.items()}
        return replace(terms, day=day, days=days)

    def _has_upload_times(self, terms: Terms, chosen: Chosen) -> bool:
        """Whether any index gives upload times. One that is asked first may hide those of a later one."""
        if any(file.uploaded for file in self._compiler.files(terms, chosen.versions)):
            return True
        samples = (self._compiler.newest(Terms((), day=ANY_DAY), [name]) for name in list(chosen.versions)[:_SAMPLES])
        return any(file.uploaded for found in samples for file in found or ())

    def _later(self, terms: Terms, name: str, demands: list[str]) -> Terms:
        """Move one package's date on: to its first version that is asked for, or else by a step."""
        day = terms.day_of(name)
        assert day
        every = Terms((), terms.limits, day=ANY_DAY)
        firsts = [self._compiler.newest(every, [spec], "--resolution=lowest") for spec in demands[:_DEMANDS_TO_CHECK]]
        uploads = [file.uploaded for found in firsts for file in found or () if file.uploaded]
        later = min((each + UPLOAD_SPAN for each in uploads if each > day), default=None)
        return terms.with_days({name: later or (self._step(day) if uploads else None)})

    def _step(self, day: date) -> date | None:
        """The next date to try. The steps grow with the distance from the stack's day, and end with no date."""
        later = day + max(_SMALLEST_STEP, (day - date.fromisoformat(self._stack.as_of or str(day))) / 2)
        return later if later < date.today() else None

    def _without_wheel(self, terms: Terms, result: Result) -> list[tuple[str, str]]:
        """The packages of which only a version with no wheel meets a need, each with that version.

        uv also names a package whose oldest versions had no wheels, when its others fail for another reason.
        """
        found = []
        for name in set(uv_output.needing_source(result.stderr)) - terms.from_source:
            for spec in uv_output.demands(result.stderr, name)[:_DEMANDS_TO_CHECK]:
                if not self._compiler.wheel(terms, spec) and (sdists := self._compiler.newest(terms, [spec])):
                    found.append((name, sdists[0].package.version))
                    break
        return sorted(found)

    def _with_old_sdists(self, terms: Terms, result: Result) -> Terms | None:
        """Allow the sdists of packages whose wheels don't fit, if those wheels show that they need no compiler."""
        wheels = (self._compiler.wheel(terms, name) for name in uv_output.needing_source(result.stderr))
        plain = {each.package.name for each in wheels if each and each.package.filename.endswith("-any.whl")}
        return replace(terms, from_source=terms.from_source | plain) if plain - terms.from_source else None

    def _allowing(self, terms: Terms, pins: list[tuple[str, str]]) -> Terms:
        """The terms with these versions allowed to come from source."""
        asked = set(map(package_name, terms.wanted))
        for name, version in pins:
            is_tested = f"{name}=={version}" in self._tested
            needs_wheel = self._wheels_only and (name in asked or not is_tested)
            if needs_wheel and (pythons := self._pythons_with_wheel(name, version)):
                raise refusals.wheels_for_other_pythons(self._stack, name, version, pythons)
            if not is_tested:  # the tested ones tell the same needs on any Python, which saves fetching one
                self._compiler.use_stacks_python()
        return replace(terms, from_source=terms.from_source | {name for name, _ in pins})

    def _is_compiled(self, name: str, version: str) -> bool:
        """Whether a version has wheels that are each for one platform, which is the sign that it needs a compiler."""
        return any(not wheel.endswith("-any.whl") for wheel in self._all_wheels(name, version))

    def _pythons_with_wheel(self, name: str, version: str) -> list[str]:
        """The other Pythons for which a version has a wheel on the stack's platform."""
        wheels = self._all_wheels(name, version)
        others = (replace(self._stack, python=python) for python in _pythons() if python != self._stack.python)
        return [each.python or "" for each in others if any(pylock.fits(wheel, each) for wheel in wheels)]

    def _all_wheels(self, name: str, version: str) -> list[str]:
        if (name, version) not in self._wheels:
            self._wheels[name, version] = self._compiler.all_wheels(name, version, _pythons())
        return self._wheels[name, version]

    def _soft_limits(self, terms: Terms) -> list[str]:
        return [limit for limit in terms.limits if limit in self._soft]


def _pythons() -> list[str]:
    """Every Python that some TensorFlow runs on, oldest first."""
    every = {python for build in load_catalog().builds for each in build.patches.values() for python in each}
    return sorted(every, key=numbers)


def _without(terms: Terms, limits: Collection[str]) -> Terms:
    return replace(terms, limits=tuple(limit for limit in terms.limits if limit not in limits))


def _asks_for(terms: Terms, name: str, extra: str) -> bool:
    from packaging.requirements import Requirement

    own = (Requirement(spec) for spec in terms.wanted if package_name(spec) == name)
    return any(canonical_name(extra) in map(canonical_name, each.extras) for each in own)
