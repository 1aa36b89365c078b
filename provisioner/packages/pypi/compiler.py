"""Puts single questions about one stack to uv's resolver."""

from __future__ import annotations

import sys
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import date
from pathlib import Path

import tomli_w

from provisioner.decide.request import package_name
from provisioner.model import Stack
from provisioner.packages import overrides
from provisioner.packages.pypi import builds, malformed, pip_config, pylock, uv_output
from provisioner.packages.pypi.runner import Uv, exact_pin, target_options, write_lines
from provisioner.system import process

DOING = "choose the pip packages"
ANY_DAY = date(9000, 1, 1)  # it keeps out only the files that have no upload time
PythonFor = Callable[[str], Path]  # gives a Python of that minor version for this machine


@dataclass(frozen=True)
class Terms:
    """What one run of the resolver is asked for, and what it may use."""

    wanted: tuple[str, ...]
    limits: tuple[str, ...] = ()
    from_source: frozenset[str] = frozenset()  # every other package needs a wheel
    day: date | None = None  # the last day whose uploads count
    days: Mapping[str, date | None] = field(default_factory=dict)  # for the packages that have another, or none
    wheels: tuple[pylock.File, ...] = ()  # files to use, which uv wouldn't find by itself

    def day_of(self, name: str) -> date | None:
        return self.days.get(name, self.day) if self.day else None

    def with_days(self, days: Mapping[str, date | None]) -> Terms:
        return replace(self, days={**self.days, **days})


class Compiler:
    """Runs `uv pip compile` for a stack's Python and platform, in one scratch folder."""

    def __init__(self, uv: Uv, stack: Stack, folder: Path, python_for: PythonFor | None) -> None:
        self.uv, self.stack, self.folder = uv.for_stack(stack), stack, folder
        self._python: str | Path = sys.executable
        self._python_for = python_for if stack.python != "{}.{}".format(*sys.version_info) else None
        self._tools: tuple[str, ...] = ()
        self._unbuildable: dict[str, process.Result] = {}
        self._mended: dict[tuple[str, str], dict[str, object] | None] = {}  # metadata, by name and version

    def use_stacks_python(self) -> bool:
        """Run builds on the stack's version of Python from now on. Returns whether that is a change."""
        if self._python_for is None or self.stack.python is None:
            return False
        self._python, self._python_for = self._python_for(self.stack.python), None
        return True

    def resolve(self, terms: Terms, preferred: Mapping[str, str]) -> tuple[process.Result, uv_output.Chosen]:
        """Resolve once. A source package whose metadata fails is given the stack's Python, then earlier tools."""
        retried: set[str] = set()
        while True:
            result = self._resolve(terms, preferred)
            broken = (pin for pin in uv_output.malformed(result.stderr) if pin[0] in terms.from_source)
            if any(self._mend_metadata(*pin) for pin in broken if pin not in self._mended):
                continue
            failed = uv_output.not_built(result.stderr)
            if not failed or failed in retried or not builds.other_tools_may_help(self.uv, result):
                text = (self.folder / "pins.txt").read_text(encoding="utf-8") if result.ok else ""
                chosen = uv_output.chosen(text)
                for package in (file.package for file in terms.wheels):
                    if chosen.addresses.pop(package.name, None):
                        chosen.versions[package.name] = package.version
                return result, chosen
            retried.add(failed)
            self.use_stacks_python()
            if not self._read_metadata(failed, terms):
                return self._unbuildable[failed], uv_output.chosen("")

    def alone(self, requirement: str) -> process.Result:
        """Look at one folder, file or repository without what it needs. The output is a pylock.toml."""
        options = ["--no-deps", "--format=pylock.toml", write_lines(self.folder / "one.txt", [requirement])]
        result = self._compile(options)
        if builds.is_build_failure(self.uv, result):
            self.use_stacks_python()
            result = self._with_each_set_of_tools(lambda: self._compile(options), lambda result: True)
        return result

    def files(self, terms: Terms, versions: Mapping[str, str]) -> list[pylock.File]:
        """The file of each of these versions: a wheel, or an sdist where there is none and the terms allow it."""
        pins = write_lines(self.folder / "one.txt", (exact_pin(name, version) for name, version in versions.items()))
        wheels = [f"--only-binary={name}" for name in versions if name not in terms.from_source]
        result = self._compile(["--no-deps", "--format=pylock.toml", pins, *wheels, *self.uv.for_exact_pins])
        self.uv.check(result, DOING)
        return pylock.files(result.stdout, self.stack)

    def newest(
        self, terms: Terms, specs: Iterable[str], *options: str, stack: Stack | None = None
    ) -> list[pylock.File] | None:
        """The newest file that each requirement allows by itself, or None if one has none. Nothing is built."""
        specs = list(specs)
        names = {package_name(spec) for spec in specs}
        words = ["--no-deps", "--format=pylock.toml", write_lines(self.folder / "one.txt", specs), *options]
        result = self._compile([*words, *self._limits(terms), *_dates(terms, names)], stack)
        if not result.ok and self.uv.failure(result, DOING).code != "unsolvable":
            raise self.uv.failure(result, DOING)
        return pylock.files(result.stdout, stack or self.stack) if result.ok else None

    def wheel(self, terms: Terms, spec: str) -> pylock.File | None:
        """The newest wheel that a requirement allows by itself."""
        found = self.newest(terms, [spec], "--only-binary=:all:")
        return found[0] if found else None

    def hidden_wheel(self, name: str, version: str) -> pylock.File | None:
        """A version's wheel on a later index. uv stops at the first that has the version, though for other Pythons."""
        options = self.uv.for_exact_pins
        found = self.newest(Terms(()), [exact_pin(name, version)], "--only-binary=:all:", *options) if options else None
        return found[0] if found else None

    def all_wheels(self, name: str, version: str, pythons: Iterable[str]) -> list[str]:
        """The names of a version's wheels, for every platform, from the first of `pythons` that it allows on."""
        options = ["--universal", "--no-deps", "--format=pylock.toml", "--python", sys.executable]
        options.append(write_lines(self.folder / "one.txt", [f"{name}=={version}"]))
        for python in pythons:
            result = self.uv.pip(["compile", *options, f"--python-version={python}.99"], self.folder, quiet=True)
            if result.ok:
                return [file for file in pylock.places(result.stdout) if file.endswith(".whl")]
        return []

    def _resolve(self, terms: Terms, preferred: Mapping[str, str]) -> process.Result:
        # uv prefers the versions that it finds in its output file.
        pins = write_lines(self.folder / "pins.txt", (f"{name}=={version}" for name, version in preferred.items()))
        options = [write_lines(self.folder / "wanted.txt", terms.wanted), "-o", pins, "--annotation-style=line"]
        options += ["--excludes", write_lines(self.folder / "excluded.txt", overrides.left_out(self.stack))]
        if replacing := overrides.replacements(self.stack):
            # uv would override what the user asks for too, unless that is among the overrides.
            lines = (*replacing.values(), *(line for line in terms.wanted if package_name(line) in replacing))
            options += ["--overrides", write_lines(self.folder / "overrides.txt", dict.fromkeys(lines))]
        places = (pylock.hashed(file, self.folder) for file in terms.wheels)
        exact = [f"{package.name} @ {pip_config.with_login(url, self.uv.environment)}" for package, url in places]
        options += ["-c", write_lines(self.folder / "wheels.txt", exact)] if exact else []
        options += ["--only-binary=:all:", *(f"--no-binary={name}" for name in sorted(terms.from_source))]
        return self._compile([*options, *self._limits(terms), *_dates(terms, terms.days)])

    def _read_metadata(self, requirement: str, terms: Terms) -> bool:
        """Find tools with which one package tells its needs. uv keeps the answer, so each may have other tools."""
        name = package_name(requirement)
        if requirement not in self._unbuildable:
            lines = [line for line in terms.wanted if " @ " in line and package_name(line) == name] or [requirement]
            alone = Terms(tuple(lines), from_source=frozenset([name]))

            def is_at_fault(result: process.Result) -> bool:
                return package_name(uv_output.not_built(result.stderr) or "") == name

            result = self._with_each_set_of_tools(lambda: self._resolve(alone, {}), is_at_fault)
            if is_at_fault(result):
                self._unbuildable[requirement] = result
        return requirement not in self._unbuildable

    def _mend_metadata(self, name: str, version: str) -> bool:
        """Tell uv the needs of an sdist whose own statement of them it can't parse. Returns whether that worked."""
        self._mended[name, version] = None
        (file,) = self.files(Terms((), from_source=frozenset([name])), {name: version})
        if file.is_wheel:
            return False
        sdist = malformed.fetch_sdist(self.uv, *pylock.hashed(file, self.folder), self.folder)
        target = self.folder / f"built-{name}-{version}"
        result = self._with_each_set_of_tools(
            lambda: malformed.build_wheel(self.uv, sdist, self._python, target, self._tool_options()), lambda _: True
        )
        if result.ok:
            self._mended[name, version] = malformed.metadata_of(next(target.glob("*.whl")))
            settings = {"dependency-metadata": list(filter(None, self._mended.values()))}
            (self.folder / "uv.toml").write_text(tomli_w.dumps(settings), encoding="utf-8")
        return result.ok

    def _with_each_set_of_tools(
        self, run: Callable[[], process.Result], is_at_fault: Callable[[process.Result], bool]
    ) -> process.Result:
        """Return the first run whose build works, and keep its tools. If none does, return the first failure."""
        failures = []
        for limits in builds.tool_limits(self.stack):
            self._tools = limits
            result = run()
            if not (builds.other_tools_may_help(self.uv, result) and is_at_fault(result)):
                return result
            failures.append(result)
        self._tools = ()
        return failures[0]

    def _limits(self, terms: Terms) -> list[str]:
        return ["-c", write_lines(self.folder / "limits.txt", terms.limits)] if terms.limits else []

    def _tool_options(self) -> list[str]:
        return ["--build-constraints", write_lines(self.folder / "tools.txt", self._tools)] if self._tools else []

    def _compile(self, options: list[str], stack: Stack | None = None) -> process.Result:
        tools = self._tool_options()
        target = target_options(stack or self.stack, self._python)
        return self.uv.pip(["compile", "--no-header", "--no-sources", *target, *tools, *options], self.folder, True)


def _dates(terms: Terms, names: Collection[str]) -> list[str]:
    """uv's options for the dates. A bare date would end at midnight in this machine's time zone."""
    if terms.day is None:
        return []
    own = [(name, terms.days[name]) for name in sorted(names) if name in terms.days]
    return [
        f"--exclude-newer={terms.day}T23:59:59Z",
        *(f"--exclude-newer-package={name}={f'{day}T23:59:59Z' if day else 'false'}" for name, day in own),
    ]
