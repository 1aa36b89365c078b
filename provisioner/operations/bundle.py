"""Put a lock and every file that it names into one archive."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from provisioner.bundles import archive, difference, gpuenv_wheel, manifest, user_changes
from provisioner.bundles.build_tools import with_build_tools
from provisioner.bundles.fetch import fetch_all
from provisioner.bundles.manifest import Manifest, Member
from provisioner.bundles.runtime import for_micromamba, installer_files, micromamba_files, solve_runtime
from provisioner.decide.request import matching
from provisioner.errors import GpuenvError, bad_input
from provisioner.frameworks import TENSORFLOW, TORCH, Framework
from provisioner.model import Finding, Lock, LockedStack, advice, describe
from provisioner.packages import lockfile
from provisioner.packages.pypi import sources
from provisioner.packages.tools import package_tools
from provisioner.system import datafiles
from provisioner.system.log import Log, Progress, silent

__all__ = ["Bundled", "bundle"]


@dataclass(frozen=True)
class Bundled:
    file: Path
    lock: Lock  # the stacks that it holds
    size: int
    changed: bool
    findings: tuple[Finding, ...]
    left_out: int = 0  # how many of the lock's files it lacks, because the PCs have them


def bundle(
    lock_file: str | Path,
    output: str | Path,
    *,
    platform: str | None = None,
    tensorflow: str | None = None,
    torch: str | None = None,
    installer: bool = True,
    since: str | Path | None = None,
    channels: tuple[str, ...] = (),
    conda_exe: str | None = None,
    progress: Progress = silent,
    detail: Progress = silent,
) -> Bundled:
    """Write a lock and its packages to one zip file.

    `platform`, `tensorflow` and `torch` keep only the stacks that have those.
    With `installer`, it also holds a Python and this gpuenv for each platform, and scripts that set those up.
    `since` is an earlier lock or bundle. The new one then holds only what the PCs of that one lack, and no gpuenv.
    """
    lock, file = (
        _for_platform(lockfile.read_lock(lock_file), platform),
        Path(os.path.realpath(os.path.expanduser(output))),
    )
    lock = _with_version(_with_version(lock, TENSORFLOW, tensorflow), TORCH, torch)
    left_out = sources.left_out((locked.stack for locked in lock.stacks), "A bundle")
    lock = replace(lock, stacks=tuple(replace(each, stack=replace(each.stack, sources=())) for each in lock.stacks))
    packed = list(lock.stacks) if since is None else difference.since(_earlier_lock(since, lock), lock)
    names = {manifest.name_of(package) for locked in packed for package in manifest.packages_of(locked)}
    every = {manifest.name_of(package) for locked in lock.stacks for package in manifest.packages_of(locked)}
    spared = None if since is None else tuple(sorted(every - names))
    with_runtime = installer and since is None
    text, wheel = lockfile.dumps(lock).encode(), gpuenv_wheel.wheel() if with_runtime else b""
    micromamba = datafiles.load("micromamba.yaml")["version"]
    partial = b"" if since is None else repr((spared, installer)).encode()
    recipe = hashlib.sha256(text + micromamba.encode() + wheel + partial).hexdigest()
    findings = (*left_out, *_source_packages(packed), *(() if since is None else _whole_stacks(lock, packed, since)))
    stamp = _stamp(file)
    if _check_replaceable(file, since is not None) == recipe:
        return Bundled(file, lock, file.stat().st_size, False, findings, len(spared or ()))
    file.parent.mkdir(parents=True, exist_ok=True)
    if not os.access(file.parent, os.W_OK):
        raise GpuenvError("not-writable", f"Can't write in {file.parent}.", "Give another file after -o.")

    log = Log("bundle", progress, detail)
    conda, pip = package_tools(log, conda_exe, channels)
    platforms = sorted({locked.stack.platform for locked in lock.stacks})
    runtimes = [solve_runtime(each, lock, conda, pip) for each in platforms if with_runtime]
    stacks, wanted = (*runtimes, *map(for_micromamba, lock.stacks)), with_build_tools((*runtimes, *packed), pip)
    fetched = fetch_all((*wanted, *stacks), conda, pip)

    made = {manifest.LOCK: text, "README.txt": manifest.template("bundle-readme.txt")}
    programs = {each: micromamba_files(each, stacks, fetched, conda) for each in platforms}
    for files in programs.values():
        made |= files
    for runtime in runtimes:
        made |= installer_files(runtime, wheel, programs[runtime.stack.platform])
    for each in platforms if installer and not with_runtime else ():
        made |= manifest.script(each, "update")
    fetched = {package: fetched[package] for locked in wanted for package in manifest.packages_of(locked)}
    members = [archive.member_for(name, content) for name, content in made.items()]
    members += sorted(
        {Member(manifest.name_of(package), package.sha256, path.stat().st_size) for package, path in fetched.items()},
        key=lambda member: member.name,
    )
    manifest.check_names((member.name for member in members), str(file))
    log.say(f"Writing {file} ({sum(member.size for member in members) // 10**6} MB)")
    contents: dict[str, bytes | Path] = {**made, **{manifest.name_of(p): path for p, path in fetched.items()}}
    if _stamp(file) != stamp:  # the downloads may have taken an hour
        _check_replaceable(file, since is not None)
    number = max(lockfile.format_of(lock), 1 if since is None else 2)
    archive.write(file, Manifest(recipe, micromamba, tuple(members), number, spared), contents)
    return Bundled(file, lock, file.stat().st_size, True, findings, len(spared or ()))


def _earlier_lock(since: str | Path, lock: Lock) -> Lock:
    """Locking again overwrites the earlier lock, so that file's name easily stands for the new one by mistake."""
    earlier = archive.lock_in(since)
    if earlier.cpu_cards == lock.cpu_cards and all(each in earlier.stacks for each in lock.stacks):
        message = f"{since} has these very stacks, so a bundle of what is new since then would be empty."
        hint = "After --since, name the bundle or the lock that the PCs have now. If the spec changed, lock it first."
        raise bad_input("conflicting-options", message, hint)
    return earlier


def _with_version(lock: Lock, framework: Framework, asked: str | None) -> Lock:
    if asked is None:
        return lock
    held = dict.fromkeys(filter(None, (each.stack.version_of(framework) for each in lock.stacks)))
    if not (allowed := matching(asked, held, framework.title)):
        message = f"The lock has no {framework.title} {asked}" + (f", only {', '.join(held)}." if held else ".")
        again = (
            f"A bundle holds what its lock does, so lock again:  gpuenv lock SPEC {framework.option} VERSION -o FILE"
        )
        raise bad_input("unknown-release", message, again)
    return replace(lock, stacks=tuple(each for each in lock.stacks if each.stack.version_of(framework) in allowed))


def _for_platform(lock: Lock, platform: str | None) -> Lock:
    stacks = tuple(locked for locked in lock.stacks if platform in (None, locked.stack.platform))
    if not stacks:
        has = " and ".join(sorted({locked.stack.platform for locked in lock.stacks}))
        hint = "Give one of those, or add such a machine to the spec and lock again."
        raise bad_input("other-platform", f"The lock has no stack for {platform}, only for {has}.", hint)
    return replace(lock, stacks=stacks)


def _check_replaceable(file: Path, by_partial: bool) -> str | None:
    """Refuse a file that may hold anything of the user's. For an intact bundle, return the hash of its inputs."""
    if not file.exists() or (file.is_file() and not file.stat().st_size):
        return None
    if not (file.is_file() and archive.is_bundle(file)):
        raise bad_input("file-exists", f"{file} exists, and isn't a gpuenv bundle.", "Give another file after -o.")
    state = user_changes.state_of(file)
    if state.changes:
        more = f"; and {len(state.changes) - 5} more" if len(state.changes) > 5 else ""
        raise bad_input(
            "file-exists",
            f"{file} is a bundle, but it may hold work of yours: {'; '.join(state.changes[:5])}{more}.",
            "Nothing was changed. Give another file after -o, or move or delete this one.",
        )
    if by_partial and state.recipe:
        with archive.Bundle(file) as earlier:
            if not earlier.is_partial:
                message = f"{file} is a whole bundle, which a new PC needs, and this one would hold only the new files."
                raise bad_input("file-exists", message, "Nothing was changed. Give another file after -o.")
    return state.recipe


def _stamp(file: Path) -> tuple[int, int] | None:
    return (file.stat().st_size, file.stat().st_mtime_ns) if file.exists() else None


def _whole_stacks(lock: Lock, packed: Sequence[LockedStack], since: str | Path) -> Iterator[Finding]:
    if whole := [f"{describe(each.stack)}, for {each.stack.platform}" for each in lock.stacks if each in packed]:
        message = f"These stacks can't be made from one in {since}, so the bundle holds all of their files."
        yield Finding("whole-stack", "info", message, tuple(whole))


def _source_packages(stacks: Sequence[LockedStack]) -> Iterator[Finding]:
    if names := sorted({p.filename for locked in stacks for p in locked.pip if not p.filename.endswith(".whl")}):
        message = "These packages have no wheel, so each PC builds them with what its env and the bundle hold."
        fix = "Try the bundle on one PC first. If a build lacks a tool, add it under `conda` in the spec."
        yield Finding("source-packages", "info", message, tuple(names), advice(fix))
