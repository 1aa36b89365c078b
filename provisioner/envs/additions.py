"""Finds the packages that a user has added to an env, in the form in which a rebuild can install them again."""

from __future__ import annotations

import contextlib
import json
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from packaging.requirements import Requirement

from provisioner.decide.request import TENSORFLOW_PACKAGES, canonical_name, package_name
from provisioner.envs.drift import Drift, Package, normal_version
from provisioner.envs.needs import requirements
from provisioner.model import Env
from provisioner.packages.inventory import CondaRecord, Distribution
from provisioner.system.redact import without_credentials


@dataclass(frozen=True)
class DirectPackage:
    """A pip package from a folder, a file or an address. The index may hold a stranger's of the same name."""

    name: str
    address: str
    editable: bool = False

    @property
    def arguments(self) -> tuple[str, ...]:
        """What `pip install` takes."""
        return ("-e", self.address) if self.editable else (self.address,)

    @property
    def path(self) -> Path | None:
        from urllib.request import url2pathname

        parts = urlsplit(self.address)
        host = f"//{parts.netloc}" if parts.netloc else ""
        return Path(url2pathname(host + parts.path)) if parts.scheme == "file" else None


@dataclass(frozen=True)
class AddedPackages:
    """The packages that the user added to an env.

    Those that came only as dependencies are left out, since the new env may need different ones.
    """

    conda: tuple[CondaRecord, ...] = ()
    pip: tuple[Distribution, ...] = ()
    direct: tuple[DirectPackage, ...] = ()

    @property
    def versions(self) -> dict[str, str]:
        """The versions of the packages from a channel or an index, by name."""
        packages: tuple[Package, ...] = (*self.conda, *self.pip)
        return {canonical_name(each.name): normal_version(each.version) for each in packages}

    def __bool__(self) -> bool:
        return bool(self.conda or self.pip or self.direct)


def added_packages(env: Env, changes: Drift, asked: Collection[str] = ()) -> AddedPackages:
    """The packages added since the build, by hand or by `add`, and those that earlier rebuilds kept.

    Those in `asked` are left out, since the new request names them.
    """
    prefix, left_out = Path(env.prefix), {*asked, *changes.sources, *TENSORFLOW_PACKAGES}
    direct = {each.name: each for each in direct_packages(prefix, changes) if each.name not in left_out}
    kept = set(env.added) - set(asked)
    sources = (each for each in env.stack.sources if each.name in kept)
    direct |= {each.name: DirectPackage(each.name, each.address, each.editable) for each in sources}
    added = [each for each in changes.added if canonical_name(each.name) not in {*left_out, *direct}]
    chosen = {id(each): each for each in _roots(added, prefix)}
    kept |= set(_for_extras(env, changes, kept))
    for each in changes.present.values():
        if canonical_name(each.name) in kept - left_out - set(direct):
            chosen[id(each)] = each
    return AddedPackages(
        tuple(each for each in chosen.values() if isinstance(each, CondaRecord)),
        tuple(each for each in chosen.values() if isinstance(each, Distribution)),
        tuple(direct.values()),
    )


def _for_extras(env: Env, changes: Drift, names: Collection[str]) -> Iterator[str]:
    """Name what these packages need only for the extras that they were asked for with, which a name can't carry."""
    extras = {package_name(spec): Requirement(spec).extras for spec in env.stack.pip}
    extras |= {each.name: set(each.extras) for each in env.stack.sources}
    for name in names:
        if extras.get(name) and isinstance(package := changes.present.get(("pip", name)), Distribution):
            always = {need.name for need in requirements(env, package)}
            yield from {need.name for need in requirements(env, package, extras[name])} - always


def direct_packages(prefix: Path, changes: Drift) -> Iterator[DirectPackage]:
    """The env's pip packages that came from a folder, a file or an address, and that its lock doesn't name."""
    for each in changes.present.values():
        if each.name in changes.sources:
            continue
        if isinstance(each, Distribution):
            with contextlib.suppress(OSError, ValueError, KeyError, TypeError, AttributeError):
                origin = json.loads((prefix / each.info / "direct_url.json").read_bytes())
                address = without_credentials(origin["url"])
                if vcs := origin.get("vcs_info"):
                    address = f"{vcs['vcs']}+{address}@{vcs['commit_id']}"
                if folder := origin.get("subdirectory"):
                    address += f"#subdirectory={folder}"
                yield DirectPackage(each.name, address, bool(origin.get("dir_info", {}).get("editable")))
        if isinstance(each, Distribution) and each.info.endswith(".egg-link"):
            # Its lines are the folder with the code, and the way from there to setup.py.
            lines = each.listed_in.read_text("utf-8", "surrogateescape").splitlines()[:2]
            yield DirectPackage(each.name, Path(each.listed_in.parent, *lines).resolve().as_uri(), editable=True)


def _roots(added: list[Package], prefix: Path) -> list[Package]:
    """The fewest added packages that bring all the others, with any that pip was asked for by name."""
    needs: dict[str, set[str]] = {
        canonical_name(each.name): set(map(canonical_name, _needs(each, prefix))) for each in added
    }
    needed = {name for names in needs.values() for name in names}
    roots: list[Package] = []
    reached: set[str] = set()
    for each in sorted(added, key=lambda each: canonical_name(each.name) in needed):
        by_name = isinstance(each, Distribution) and each.installer == "pip" and _was_requested(each, prefix)
        if by_name or canonical_name(each.name) not in needed & reached:
            roots.append(each)
            _reach([canonical_name(each.name)], needs, reached)
    return roots


def _was_requested(package: Distribution, prefix: Path) -> bool:
    return (prefix / package.info / "REQUESTED").exists()


def _reach(names: Iterable[str], needs: Mapping[str, set[str]], reached: set[str]) -> None:
    for name in set(names) - reached:
        reached.add(name)
        _reach(needs.get(name, ()), needs, reached)


def _needs(package: Package, prefix: Path) -> Iterable[str]:
    """The names of a package's dependencies.

    A need that holds only with an extra doesn't count, since no record says which extras were asked for.
    """
    if isinstance(package, CondaRecord):
        return package.needs
    from importlib import metadata

    with contextlib.suppress(OSError, ValueError, TypeError):
        lines = metadata.Distribution.at(prefix / package.info).requires or ()
        return [package_name(line) for line in lines if "extra" not in line.partition(";")[2]]
    return ()
