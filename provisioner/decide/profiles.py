"""Applies the profiles named with --for: the versions that a host program accepts, and the packages that it needs."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from provisioner.catalog.schema import Catalog, Profile, ProfileAdditions
from provisioner.decide.request import matching, package_name
from provisioner.errors import bad_input
from provisioner.model import Finding
from provisioner.versions import minor_of, numbers

HOST_CAVEAT = "host-caveat"
HOST_MISMATCH = "host-mismatch"


def profile_names(typed: Iterable[str], catalog: Catalog) -> tuple[str, ...]:
    """Read the names of profiles, in any case and joined by commas or not. An unknown name is refused."""
    names = {name.strip().lower().replace("_", "-") for text in typed for name in text.split(",")}
    for name in sorted(names - set(catalog.profiles)):
        near = [known for known in catalog.profiles if name and known.startswith(name)] or catalog.profiles
        choices = "\n".join(f"  --for {known:<13} {catalog.profiles[known].title}" for known in near)
        raise bad_input("bad-profile", f"There is no profile called {name!r}.", f"Choose from:\n{choices}")
    return tuple(sorted(names))


def additions(profiles: Iterable[Profile], tensorflow: str | None) -> Iterator[ProfileAdditions]:
    """Yield the packages, caps, variables and caveats that the profiles add to an env with this TensorFlow."""
    for profile in profiles:
        for each in profile.additions:
            if each.tensorflow is None or (tensorflow and matching(each.tensorflow, [tensorflow], "TensorFlow")):
                pip = tuple(spec.replace("{minor}", minor_of(tensorflow or "")) for spec in each.pip)
                yield ProfileAdditions(each.tensorflow, pip, each.caps, each.variables, each.caveat)


def pythons(profiles: Iterable[Profile], versions: Iterable[str]) -> list[str]:
    """Keep the versions of Python that all of the profiles accept."""
    allowed = list(versions)
    for profile in profiles:
        allowed = matching(profile.python, allowed, "Python")
    return allowed


def judge_profiles(profiles: Iterable[Profile], tensorflow: str | None, python: str | None) -> Iterator[Finding]:
    """Yield an error for each profile that rejects this TensorFlow or Python, and the others' caveats."""
    name = f"TensorFlow {minor_of(tensorflow)}" if tensorflow else "an env without TensorFlow"
    for profile in profiles:
        if profile.tensorflow and not (tensorflow and matching(profile.tensorflow, [tensorflow], "TensorFlow")):
            message = f"{profile.title} don't work with {name}.\nThey need TensorFlow {profile.tensorflow}."
            yield Finding(HOST_MISMATCH, "error", message)
        elif python and not pythons([profile], [python]):
            message = f"{profile.title} don't work with Python {python}.\nThey need Python {profile.python}."
            yield Finding(HOST_MISMATCH, "error", message)
        else:
            for each in additions([profile], tensorflow):
                if each.caveat:
                    yield Finding(HOST_CAVEAT, "warning", f"{profile.title} with {name}: {each.caveat}")


def tightest(caps: Iterable[str]) -> tuple[str, ...]:
    """Keep only the lowest cap for each package. Caps are upper limits."""
    lowest: dict[str, str] = {}
    for cap in caps:
        name = package_name(cap)
        lowest[name] = min(lowest.get(name, cap), cap, key=lambda text: numbers(text.partition("<")[2]))
    return tuple(lowest.values())
