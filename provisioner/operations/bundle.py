"""Put a lock and every file that it names into one archive."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from provisioner.bundles import archive, gpuenv_wheel, manifest, user_changes
from provisioner.bundles.build_tools import with_build_tools
from provisioner.bundles.fetch import fetch_all
from provisioner.bundles.manifest import Manifest, Member
from provisioner.bundles.runtime import installer_files, micromamba_files, solve_runtime
from provisioner.errors import GpuenvError, bad_input
from provisioner.model import Finding, Lock, advice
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


def bundle(
    lock_file: str | Path,
    output: str | Path,
    *,
    platform: str | None = None,
    installer: bool = True,
    channels: tuple[str, ...] = (),
    conda_exe: str | None = None,
    progress: Progress = silent,
    detail: Progress = silent,
) -> Bundled:
    """Write a lock and its packages to one zip file.

    With `installer`, it also holds a Python and this gpuenv for each platform, and scripts that set those up.
    """
    lock, file = (
        _for_platform(lockfile.read_lock(lock_file), platform),
        Path(os.path.realpath(os.path.expanduser(output))),
    )
    left_out = sources.left_out((locked.stack for locked in lock.stacks), "A bundle")
    lock = replace(lock, stacks=tuple(replace(each, stack=replace(each.stack, sources=())) for each in lock.stacks))
    text, wheel = lockfile.dumps(lock).encode(), gpuenv_wheel.wheel() if installer else b""
    micromamba = datafiles.load("micromamba.yaml")["version"]
    recipe = hashlib.sha256(text + micromamba.encode() + wheel).hexdigest()
    findings = (*left_out, *_source_packages(lock))
    stamp = _stamp(file)
    if _check_replaceable(file) == recipe:
        return Bundled(file, lock, file.stat().st_size, False, findings)
    file.parent.mkdir(parents=True, exist_ok=True)
    if not os.access(file.parent, os.W_OK):
        raise GpuenvError("not-writable", f"Can't write in {file.parent}.", "Give another file after -o.")

    log = Log("bundle", progress, detail)
    conda, pip = package_tools(log, conda_exe, channels)
    platforms = sorted({locked.stack.platform for locked in lock.stacks})
    runtimes = [solve_runtime(each, lock, conda, pip) for each in platforms if installer]
    stacks = (*runtimes, *lock.stacks)
    fetched = fetch_all(with_build_tools(stacks, pip), conda, pip)

    made = {manifest.LOCK: text, "README.txt": manifest.template("bundle-readme.txt")}
    programs = {each: micromamba_files(each, stacks, fetched, conda) for each in platforms}
    for files in programs.values():
        made |= files
    for runtime in runtimes:
        made |= installer_files(runtime, wheel, programs[runtime.stack.platform])
    members = [archive.member_for(name, content) for name, content in made.items()]
    members += sorted(
        {Member(manifest.name_of(package), package.sha256, path.stat().st_size) for package, path in fetched.items()},
        key=lambda member: member.name,
    )
    manifest.check_names((member.name for member in members), str(file))
    log.say(f"Writing {file} ({sum(member.size for member in members) // 10**6} MB)")
    contents: dict[str, bytes | Path] = {**made, **{manifest.name_of(p): path for p, path in fetched.items()}}
    if _stamp(file) != stamp:  # the downloads may have taken an hour
        _check_replaceable(file)
    number = lockfile.format_of(lock)
    archive.write(file, Manifest(recipe, micromamba, tuple(members), number), contents)
    return Bundled(file, lock, file.stat().st_size, True, findings)


def _for_platform(lock: Lock, platform: str | None) -> Lock:
    stacks = tuple(locked for locked in lock.stacks if platform in (None, locked.stack.platform))
    if not stacks:
        has = " and ".join(sorted({locked.stack.platform for locked in lock.stacks}))
        hint = "Give one of those, or add such a machine to the spec and lock again."
        raise bad_input("other-platform", f"The lock has no stack for {platform}, only for {has}.", hint)
    return replace(lock, stacks=stacks)


def _check_replaceable(file: Path) -> str | None:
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
    return state.recipe


def _stamp(file: Path) -> tuple[int, int] | None:
    return (file.stat().st_size, file.stat().st_mtime_ns) if file.exists() else None


def _source_packages(lock: Lock) -> Iterator[Finding]:
    if names := sorted({p.filename for locked in lock.stacks for p in locked.pip if not p.filename.endswith(".whl")}):
        message = "These packages have no wheel, so each PC builds them with what its env and the bundle hold."
        fix = "Try the bundle on one PC first. If a build lacks a tool, add it under `conda` in the spec."
        yield Finding("source-packages", "info", message, tuple(names), advice(fix))
