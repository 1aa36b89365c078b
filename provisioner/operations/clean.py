"""Measure what the envs and the cache take on the disk, and free what isn't needed."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from provisioner.envs import cache_contents
from provisioner.envs.cache_contents import Entry
from provisioner.model import Env, Finding, advice
from provisioner.operations.envs import list_envs
from provisioner.system import cache_use, files
from provisioner.system.disk_usage import Usage, is_real_folder
from provisioner.system.folders import cache_folder, home_folder
from provisioner.system.log import Progress, silent

__all__ = ["Cleaned", "DiskUse", "clean", "disk_use", "preview"]

_THEIR_COMMANDS = {"conda": "conda clean --all", "uv": "uv cache clean"}


@dataclass(frozen=True)
class DiskUse:
    """Sizes in bytes. Envs share files with each other and with the cache, so `total` is less than their sum."""

    envs: Mapping[str, int]  # by prefix
    cache: int
    total: int
    cache_folder: Path


@dataclass(frozen=True)
class Cleaned:
    """What `clean` has freed, or would free. A file that an env still shares frees nothing."""

    cache_folder: Path
    freed: Mapping[str, int]  # bytes, by the kind of files; it has a kind even if that frees none
    kept: int  # the bytes that stay in the cache, and that only `everything` would free
    findings: tuple[Finding, ...] = ()

    @property
    def freed_bytes(self) -> int:
        return sum(self.freed.values())


def disk_use(envs: Sequence[Env]) -> DiskUse:
    """Measure these envs, with the user's files in them, and what gpuenv has in its cache."""
    each = {env.prefix: Usage([Path(env.prefix)]) for env in envs}
    cache = Usage(path for entry in cache_contents.in_the_cache() for path in entry.paths)
    outer = [usage for prefix, usage in each.items() if not any(str(above) in each for above in Path(prefix).parents)]
    total = Usage.together([*outer, cache]).size
    return DiskUse({prefix: usage.size for prefix, usage in each.items()}, cache.size, total, cache_folder())


def preview(everything: bool = False) -> Cleaned:
    """Say what `clean` would free now, and change nothing."""
    return _choose(everything)[1]


def clean(everything: bool = False, progress: Progress = silent) -> Cleaned:
    """Delete what no env was built from. With `everything`, delete the whole cache, old bundles and the logs.

    Envs go on working either way. It raises `busy`, and deletes nothing, while another gpuenv uses the cache.
    """
    if not cache_folder().exists() and not (found := preview(everything)).freed:
        return found
    with cache_use.alone(progress):
        going, planned = _choose(everything)
        progress("Deleting")
        freed, stuck = dict(planned.freed), list[Path]()
        for entry in going:
            left = [place for path in entry.paths if os.path.lexists(place := _delete(path))]
            if left:
                freed[entry.kind] = max(0, freed[entry.kind] - Usage(left).own_size)
                stuck += left
        for folder in {path.parent for entry in going for path in entry.paths}:
            if cache_folder() in folder.parents[1:] and not folder.name.startswith("."):  # a bundle's, or uv's
                with contextlib.suppress(OSError):
                    files.delete_folder(folder, files.Patience(0))
    if not stuck:
        return replace(planned, freed=freed)
    message = "Some files couldn't be deleted, because a program has them open or another account owns them."
    fixes = advice("Close the programs that use an env, and run the same command again.")
    finding = Finding("not-deleted", "warning", message, tuple(map(str, stuck[:5])), fixes)
    return replace(planned, freed=freed, findings=(*planned.findings, finding))


def _choose(everything: bool) -> tuple[list[Entry], Cleaned]:
    envs = list_envs()
    entries = [*cache_contents.in_the_cache(), *(cache_contents.in_the_home(envs) if everything else ())]
    usage = {entry: Usage(entry.paths) for entry in _spare(entries, envs)}
    whole = Usage.together(usage.values())
    going = list(usage) if everything else _unneeded(usage, whole, envs)
    freed, so_far = {}, Usage()
    for kind in dict.fromkeys(entry.kind for entry in going):  # kinds may share files
        more = Usage.together([so_far, *(usage[entry] for entry in going if entry.kind == kind)])
        freed[kind], so_far = more.own_size - so_far.own_size, more
    return going, Cleaned(cache_folder(), freed, whole.own_size - so_far.own_size, _other_caches())


def _unneeded(usage: Mapping[Entry, Usage], whole: Usage, envs: Sequence[Env]) -> list[Entry]:
    """The entries that no env was built from. A hard link shows that one was, even if it is another home's."""
    packages = [entry for entry in usage if not (entry.worth_keeping or entry.only_links)]
    shared = {e for e in packages if (Usage([e.own_file]) if e.own_file else usage[e]).is_linked_outside(whole)}
    # An env on another disk has copies. Where it has links, they tell which of two copies of a wheel is its own.
    installed = set[str]().union(*map(cache_contents.packages_in, envs))
    linked = {(entry.kind, entry.package) for entry in shared}
    going = [e for e in packages if e not in shared and (e.package not in installed or (e.kind, e.package) in linked)]
    links = [entry for entry in usage if entry.only_links]
    unneeded = Usage.together(usage[entry] for entry in (*going, *links))
    return going + [entry for entry in links if not usage[entry].is_linked_outside(unneeded)]


def _spare(entries: Sequence[Entry], envs: Sequence[Env]) -> list[Entry]:
    """Leave out each entry in which somebody has made an env."""
    real = {place for env in envs for place in (Path(env.prefix), *Path(env.prefix).parents)}
    tops = [(top, top.resolve()) for top in (cache_folder(), home_folder())]
    needed = {top / each.relative_to(place) for each in real for top, place in tops if each.is_relative_to(place)}
    return [entry for entry in entries if needed.isdisjoint(entry.paths)]


def _delete(path: Path) -> Path:
    """Delete it as far as can be, and return the place of any rest.

    uv would trust a folder that is half deleted, so a folder first goes where leftovers are looked for.
    """
    with contextlib.suppress(OSError):
        if is_real_folder(path.lstat()) and path.is_relative_to(cache_folder()):
            aside = cache_folder() / "tmp" / f"step-{os.urandom(5).hex()}"
            files.rename(path, aside, files.Patience(0.5))
            path = aside
        elif path.is_relative_to(home_folder()) and path.is_dir():  # the mark of a whole bundle or runtime goes first
            for mark in (*path.glob("*.unpacked"), path / "gpuenv-ready"):
                files.delete_file(mark)
        files.delete_tree(path, files.Patience(0))
    return path


def _other_caches() -> tuple[Finding, ...]:
    return tuple(
        Finding(
            "other-cache",
            "info",
            f"gpuenv also downloads into {folder}. That may be {tool}'s own cache, so it stays.",
            fixes=advice(f"If it is, `{_THEIR_COMMANDS[tool]}` empties it. If only gpuenv uses it, delete it."),
        )
        for tool, folder in cache_contents.of_other_tools().items()
    )
