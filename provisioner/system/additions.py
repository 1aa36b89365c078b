"""Finds the packages that a user has added to an env, in the form in which a rebuild can install them again."""

from __future__ import annotations

import contextlib
import json
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from provisioner.decide.request import TENSORFLOW_PACKAGES, canonical, package_name
from provisioner.formats.secrets import without_credentials
from provisioner.model import Env
from provisioner.system import inventory
from provisioner.system.drift import Drift, Package, normal
from provisioner.system.inventory import CondaRecord, Distribution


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
class Additions:
    """Only the packages that nothing else brought: what they need may be different in the new env."""

    conda: tuple[CondaRecord, ...] = ()
    pip: tuple[Distribution, ...] = ()
    direct: tuple[DirectPackage, ...] = ()

    @property
    def versions(self) -> dict[str, str]:
        """Of those from a channel or an index, by name."""
        packages: tuple[Package, ...] = (*self.conda, *self.pip)
        return {canonical(each.name): normal(each.version) for each in packages}

    def __bool__(self) -> bool:
        return bool(self.conda or self.pip or self.direct)


def additions(env: Env, changes: Drift, asked: Collection[str] = ()) -> Additions:
    """Those added since the build, and those that earlier rebuilds kept. The new request names those in `asked`."""
    prefix, left_out = Path(env.prefix), {*asked, *TENSORFLOW_PACKAGES}
    direct = {each.name: each for each in direct_packages(prefix, changes) if each.name not in left_out}
    added = [each for each in changes.added if canonical(each.name) not in {*left_out, *direct}]
    chosen = {id(each): each for each in _roots(added, prefix)}
    for each in changes.present.values():
        if canonical(each.name) in set(env.added) - left_out - set(direct):
            chosen[id(each)] = each
    return Additions(
        tuple(each for each in chosen.values() if isinstance(each, CondaRecord)),
        tuple(each for each in chosen.values() if isinstance(each, Distribution)),
        tuple(direct.values()),
    )


def direct_packages(prefix: Path, changes: Drift) -> Iterator[DirectPackage]:
    for each in changes.present.values():
        if isinstance(each, Distribution):
            with contextlib.suppress(OSError, ValueError, KeyError, TypeError, AttributeError):
                origin = json.loads((prefix / each.info / "direct_url.json").read_bytes())
                address = without_credentials(origin["url"])
                if vcs := origin.get("vcs_info"):
                    address = f"{vcs['vcs']}+{address}@{vcs['commit_id']}"
                if folder := origin.get("subdirectory"):
                    address += f"#subdirectory={folder}"
                yield DirectPackage(each.name, address, bool(origin.get("dir_info", {}).get("editable")))
    for site in inventory.site_folders(prefix):
        for link in (prefix / site).glob("*.egg-link"):
            with contextlib.suppress(OSError):
                # Its lines are the folder with the code, and the way from there to setup.py.
                project = Path(prefix, site, *link.read_text("utf-8", "surrogateescape").splitlines()[:2])
                yield DirectPackage(canonical(link.stem), project.resolve().as_uri(), editable=True)


def _roots(added: list[Package], prefix: Path) -> list[Package]:
    """The fewest of them from which all can be reached, with any that pip was asked for by name."""
    needs = {canonical(each.name): set(map(canonical, _needs(each, prefix))) for each in added}
    needed = {name for names in needs.values() for name in names}
    roots: list[Package] = []
    reached: set[str] = set()
    for each in sorted(added, key=lambda each: canonical(each.name) in needed):
        by_name = isinstance(each, Distribution) and each.installer == "pip" and _was_requested(each, prefix)
        if by_name or canonical(each.name) not in needed & reached:
            roots.append(each)
            _reach([canonical(each.name)], needs, reached)
    return roots


def _was_requested(package: Distribution, prefix: Path) -> bool:
    return (prefix / package.info / "REQUESTED").exists()


def _reach(names: Iterable[str], needs: Mapping[str, set[str]], reached: set[str]) -> None:
    for name in set(names) - reached:
        reached.add(name)
        _reach(needs.get(name, ()), needs, reached)


def _needs(package: Package, prefix: Path) -> Iterable[str]:
    """A need that holds only with an extra doesn't count, since no record says which extras were asked for."""
    if isinstance(package, CondaRecord):
        return package.needs
    from importlib import metadata

    with contextlib.suppress(OSError, ValueError, TypeError):
        lines = metadata.Distribution.at(prefix / package.info).requires or ()
        return [package_name(line) for line in lines if "extra" not in line.partition(";")[2]]
    return ()
