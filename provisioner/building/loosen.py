"""Loosens as few as it can of the exact pins in an export or a freeze, where they can't all be had."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from functools import partial

from provisioner.building.solver import Solver, Versions
from provisioner.decide.request import Request, package_name
from provisioner.model import Change, Stack
from provisioner.packages.unsolvable import Tool, Unsolvable
from provisioner.system import parallel
from provisioner.versions import numbers

_PIN = re.compile(r"(?P<name>[^<>=!~;]+?) ?={1,3} ?(?P<version>\d[\w.+!-]*)(?P<marker> ?;.*)?")
_NEAR = 3  # minor versions
_MOST_ROUNDS = 60
_AT_ONCE = 3  # conda solves, each of which holds a channel's index in memory
_MOST_RESTORED = 40  # tries at putting one pin back, each of which is a solve


@dataclass(frozen=True)
class Loosened:
    """A stack whose one part now solves."""

    stack: Stack
    changes: tuple[Change, ...]
    for_python: bool  # whether a pin gave way that another Python might have kept


def exact_pins(request: Request, tool: Tool, stack: Stack) -> dict[str, str]:
    """The file's exact pins in the stack, by package. Those with hashes, or from the command line, never give way."""
    fixed = {package_name(spec) for option, spec in request.origin.added if option == f"--{tool}"}
    fixed |= {name for name, _ in request.hashes if tool == "pip"}
    own = set(map(package_name, getattr(request, tool))) - fixed
    return {package_name(spec): spec for spec in getattr(stack, tool) if package_name(spec) in own and is_pin(spec)}


def is_pin(spec: str) -> bool:
    return _PIN.fullmatch(spec) is not None


def steps(pin: str) -> list[str]:
    """The pin, and then ever wider ranges around its version. The last allows any."""
    parts = _PIN.fullmatch(pin)
    assert parts
    major, minor = (*numbers(parts["version"]), 0)[:2]
    ranges = (
        f">={major}.{minor},<{major}.{minor + 1}",
        f">={major}.{max(minor - _NEAR, 0)},<{major}.{minor + _NEAR}",
        f"<{major + 1}",
        f"<{major + 3}",
        "",
    )
    return [pin, *(f"{parts['name']}{each}{parts['marker'] or ''}" for each in ranges)]


def alone(stack: Stack, tool: Tool, specs: Collection[str]) -> Stack:
    """The stack with these packages and its Python, but without its frameworks, CUDA and the caps."""
    if tool == "pip":
        return replace(stack, pip=tuple(specs), caps=(), overrides=(), torch=None)
    python = (spec for spec in stack.conda if package_name(spec) == "python")
    return replace(stack, conda=(*python, *specs), caps=())


def is_about_python(error: Unsolvable) -> bool:
    """Whether another Python might cure the error."""
    return bool(error.without_wheel) or not {"python", "python-abi"}.isdisjoint(error.packages)


def loosen(stack: Stack, tool: Tool, pins: Mapping[str, str], solver: Solver, say: Callable[[str], None]) -> Loosened:
    """Make one tool's part of the stack solve. If no loosening does, the last error is raised.

    Every pin that an error names is widened by a step, until the part solves. Errors also name pins that are not at
    fault, so each is then put back if it fits.
    """
    ladders = {name: steps(pin) for name, pin in pins.items()}
    level = dict.fromkeys(pins, 0)  # one past the ladder's end means left out
    named: Counter[str] = Counter()
    at_fault: set[str] = set()  # an error named no other pin
    for_python = False

    def with_levels(levels: Mapping[str, int]) -> Stack:
        now = {pins[name]: ladders[name][step : step + 1] for name, step in levels.items()}
        specs = tuple(each for spec in getattr(stack, tool) for each in now.get(spec, [spec]))
        return replace(stack, pip=specs) if tool == "pip" else replace(stack, conda=specs)

    def can_be_had(name: str, step: int = -1) -> bool:
        try:
            solver.part(tool, replace(alone(stack, tool, [ladders[name][step]]), sources=(), as_of=None))
        except Unsolvable:
            return False
        return True

    def nearest_alone(name: str) -> int:
        if can_be_had(name, 0):
            return 0
        last = len(ladders[name]) - 1
        return next((step for step in range(1, last) if can_be_had(name, step)), last) if can_be_had(name) else last + 1

    def try_each_alone() -> dict[str, int]:
        """conda takes far longer to explain several faults at once than to solve each package by itself."""
        say(f"Checking which of the {len(pins)} pinned conda packages can be had")
        shares = [list(pins)[start::_AT_ONCE] for start in range(_AT_ONCE)]
        done = parallel.run([partial(lambda names: [(n, nearest_alone(n)) for n in names], each) for each in shares])
        return {name: step for share in done for name, step in share if step}

    for round_ in range(1, _MOST_ROUNDS + 1):
        try:
            versions = solver.part(tool, with_levels(level))
            break
        except Unsolvable as error:
            for_python = for_python or is_about_python(error)
            if tool == "conda" and round_ == 1 and pins and (missing := try_each_alone()):
                level |= missing
                at_fault.update(missing)
                continue
            suspects = [name for name in error.packages if name in pins and level[name] < len(ladders[name])]
            unpinned = [name for name in suspects if level[name] == len(ladders[name]) - 1]
            widened = [name for name in unpinned if not can_be_had(name)]
            widened = widened or [name for name in suspects if name not in unpinned]
            if not widened or round_ == _MOST_ROUNDS:
                raise
            if new := [pins[name] for name in widened if not level[name]]:
                say(f"Looking for versions near {', '.join(new)}")
            at_fault.update(suspects if len(suspects) == 1 else ())
            named.update(suspects)
            level |= {name: level[name] + 1 for name in widened}

    def has_its_version(name: str) -> bool:
        wanted, found = _PIN.fullmatch(pins[name]), versions.get(name, "")
        return wanted is not None and wanted["version"] == found

    doubtful = [name for name in pins if 0 < level[name] < len(ladders[name]) and name not in at_fault]
    for name in sorted(doubtful, key=named.__getitem__)[:_MOST_RESTORED]:
        try:
            versions = versions if has_its_version(name) else solver.part(tool, with_levels(level | {name: 0}))
        except Unsolvable:
            continue
        level[name] = 0
    level |= {name: 0 for name in pins if has_its_version(name) and level[name] < len(ladders[name])}
    changes = (
        _change(pins[name], tool, stack, versions if step < len(ladders[name]) else {})
        for name, step in level.items()
        if step
    )
    return Loosened(with_levels(level), tuple(changes), for_python)


def _change(pin: str, tool: Tool, stack: Stack, versions: Versions) -> Change:
    name, place = package_name(pin), "The package index" if tool == "pip" else "The conda channels"
    if name not in versions:
        verb = "has" if tool == "pip" else "have"
        return Change(name, pin, "", f"{place} {verb} no version of it for this system and Python {stack.python}.")
    why = f"That version can't be had for Python {stack.python} beside the other packages."
    return Change(name, pin, versions[name], why)
