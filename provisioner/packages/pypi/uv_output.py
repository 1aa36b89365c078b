"""Reads what uv says about a resolution. It has no output for programs that tells any of this."""

from __future__ import annotations

import re
from dataclasses import dataclass

from packaging.specifiers import InvalidSpecifier, SpecifierSet

from provisioner.decide.request import canonical_name, package_name

_NEEDS_SOURCE = re.compile(r"Wheels are required for `([\w.-]+)`|([\w.-]+?)[=<>]\S* (?:has|have) no usable wheels")
_NO_WHEEL = re.compile(r"we only found wheels for `([\w.-]+)`")
_OTHER_WHEELS = re.compile(r"(?:we only found wheels|Wheels are available) for `([\w.-]+)` \(v([^)]+)\)")
_TOO_NEW = re.compile(r"`([\w.-]+)` was filtered by `exclude-newer")
_NO_UPLOAD_TIME = re.compile(r"`?([\w.-]+?)-\d\S* is missing an upload date")
_NO_EXTRA = re.compile(r"The package `([\w.-]+)[^`]*` does not have an extra named `([\w.-]+)`")
_NOT_BUILT = re.compile(r"Failed to (?:download and )?build `([^`]+)`")
_MALFORMED = re.compile(r"Metadata for `([\w.-]+)` \(v([^)]+)\) could not be parsed")
_BACKEND_FAILED = re.compile(r"The build backend returned an error|Call to `\S+` failed")


@dataclass(frozen=True)
class Chosen:
    """The packages in the output of `uv pip compile --annotation-style=line`."""

    versions: dict[str, str]
    addresses: dict[str, str]  # of those that aren't from an index
    needed_by: dict[str, set[str]]

    def needs_of(self, names: set[str], stop_at: frozenset[str] = frozenset()) -> set[str]:
        """All that these packages need, directly or not, other than those in `stop_at` and through them."""
        found: set[str] = set()
        while more := {name for name, by in self.needed_by.items() if by & (names | found)} - found - stop_at:
            found |= more
        return found


def chosen(text: str) -> Chosen:
    found = Chosen({}, {}, {})
    for line in text.splitlines():
        spec, _, via = (part.strip() for part in line.partition(" # via "))
        if parts := re.match(r"([\w.-]+)(==| @ )(\S+)", spec):
            (found.versions if parts[2] == "==" else found.addresses)[parts[1]] = parts[3]
            found.needed_by[parts[1]] = {package_name(each) for each in via.split(", ") if re.match(r"\w", each)}
    return found


def explanation(stderr: str) -> str:
    """uv's error, without the warnings before it."""
    start = re.search(r"^ *(error:|\u00d7)", stderr, re.MULTILINE)
    return stderr[start.start() :] if start else stderr


def needing_source(stderr: str) -> list[str]:
    """The packages of which uv passed over a version that has an sdist and no wheel."""
    return sorted({first or second for first, second in _NEEDS_SOURCE.findall(stderr)})


def for_other_pythons(stderr: str) -> list[str]:
    """The packages of which uv passed over a version that has no sdist, and wheels only for other Pythons."""
    return _NO_WHEEL.findall(stderr)


def with_other_wheels(stderr: str) -> list[tuple[str, str]]:
    """Each package and version that uv passed over for having wheels only for other Pythons or platforms."""
    return _OTHER_WHEELS.findall(stderr)


def too_new(stderr: str) -> list[str]:
    """The packages of which the date kept out a version that would have fitted."""
    return sorted(set(_TOO_NEW.findall(stderr)))


def without_upload_time(stderr: str) -> set[str]:
    """The packages of which uv passed over a file because its index gives no upload time."""
    return set(map(canonical_name, _NO_UPLOAD_TIME.findall(stderr)))


def lost_extras(stderr: str) -> list[tuple[str, str]]:
    """Each package whose chosen version lacks an extra, with that extra. uv only warns of it."""
    return _NO_EXTRA.findall(stderr)


def malformed(stderr: str) -> list[tuple[str, str]]:
    """Each package whose metadata uv couldn't parse, with its version."""
    return _MALFORMED.findall(stderr)


def built_malformed(stderr: str) -> bool:
    """Whether a wheel was built, and uv couldn't parse its metadata."""
    return "Failed to parse metadata from built wheel" in stderr


def not_built(stderr: str) -> str | None:
    """The requirement that uv failed to build. It is empty where uv doesn't name it, and None if none failed."""
    found = _NOT_BUILT.search(stderr)
    return found[1] if found else "" if _BACKEND_FAILED.search(stderr) else None


def backend_failed(stderr: str) -> bool:
    """Whether a package's own build code ran and failed."""
    return bool(_BACKEND_FAILED.search(stderr))


def demands(stderr: str, name: str) -> list[str]:
    """The requirements on a package that uv's explanation quotes, such as "numpy>=1.20". At least its bare name."""
    pattern = (
        rf"\b(?:depends? on|require|and) {re.escape(name)}(?:\[[^\]]*\])?(?:\{{[^}}]*\}})?"
        r"((?:[<>=!~]=?[\w.*+!]+(?:, ?(?=[<>=!~]))?)*+)(?![\w-])(?! (?:has|have|depends? on|requires?) )"
    )
    ranges = (text.rstrip(".") for text in re.findall(pattern, stderr))
    return list(dict.fromkeys(name + text for text in ranges if _is_range(text))) or [name]


def _is_range(text: str) -> bool:
    try:
        SpecifierSet(text)
    except InvalidSpecifier:
        return False
    return True
