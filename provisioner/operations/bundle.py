"""Put a lock and every file that it names into one archive."""

from __future__ import annotations

import hashlib
import os
import sys
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from provisioner.bundles import archive, downloads, gpuenv_wheel, user_changes
from provisioner.bundles import manifest as layout
from provisioner.bundles.manifest import Manifest, Member
from provisioner.errors import GpuenvError, bad_input
from provisioner.model import WINDOWS, CondaPackage, Finding, Lock, LockedStack, PipPackage, Stack
from provisioner.packages import lockfile as lock_format
from provisioner.packages.conda.tool import Conda
from provisioner.packages.lockfile import read_lock
from provisioner.packages.pypi.uv import Pip
from provisioner.packages.solve import solve
from provisioner.packages.tools import package_tools
from provisioner.system import datafiles, parallel
from provisioner.system.log import Log, Progress, silent
from provisioner.versions import numbers

Package = CondaPackage | PipPackage
_SECONDS_BETWEEN_REPORTS = 5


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
    """With `installer`, it also holds a Python and this gpuenv for each platform, and scripts that set those up."""
    lock, file = _for_platform(read_lock(lock_file), platform), Path(os.path.realpath(os.path.expanduser(output)))
    text, wheel = lock_format.dumps(lock).encode(), gpuenv_wheel.wheel() if installer else b""
    micromamba = datafiles.load("micromamba.yaml")["version"]
    recipe = hashlib.sha256(text + micromamba.encode() + wheel).hexdigest()
    findings = tuple(_source_packages(lock))
    stamp = _stamp(file)
    if _replaceable(file) == recipe:
        return Bundled(file, lock, file.stat().st_size, False, findings)
    file.parent.mkdir(parents=True, exist_ok=True)
    if not os.access(file.parent, os.W_OK):
        raise GpuenvError("not-writable", f"Can't write in {file.parent}.", "Give another file after -o.")

    log = Log("bundle", progress, detail)
    conda, pip = package_tools(log, conda_exe, channels)
    platforms = sorted({locked.stack.platform for locked in lock.stacks})
    runtimes = [_runtime(each, lock, conda, pip) for each in platforms if installer]
    stacks = (*runtimes, *lock.stacks)
    fetched = _fetch(stacks, conda, pip)

    made = {layout.LOCK: text, "README.txt": layout.template("bundle-readme.txt")}
    programs = {each: _micromamba(each, stacks, fetched, conda) for each in platforms}
    for files in programs.values():
        made |= files
    for runtime in runtimes:
        made |= _installer(runtime, wheel, programs[runtime.stack.platform])
    members = [archive.member_for(name, content) for name, content in made.items()]
    members += sorted(
        {Member(layout.name_of(package), package.sha256, path.stat().st_size) for package, path in fetched.items()},
        key=lambda member: member.name,
    )
    layout.check_names((member.name for member in members), str(file))
    log.say(f"Writing {file} ({sum(member.size for member in members) // 10**6} MB)")
    contents: dict[str, bytes | Path] = {**made, **{layout.name_of(p): path for p, path in fetched.items()}}
    if _stamp(file) != stamp:  # the downloads may have taken an hour
        _replaceable(file)
    archive.write(file, Manifest(recipe, micromamba, tuple(members)), contents)
    return Bundled(file, lock, file.stat().st_size, True, findings)


def _for_platform(lock: Lock, platform: str | None) -> Lock:
    stacks = tuple(locked for locked in lock.stacks if platform in (None, locked.stack.platform))
    if not stacks:
        has = " and ".join(sorted({locked.stack.platform for locked in lock.stacks}))
        hint = "Give one of those, or add such a machine to the spec and lock again."
        raise bad_input("other-platform", f"The lock has no stack for {platform}, only for {has}.", hint)
    return replace(lock, stacks=stacks)


def _replaceable(file: Path) -> str | None:
    """Refuse a file that may hold anything of the user's. Returns the recipe of a whole bundle."""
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
        message = "These packages have no wheel, so each PC builds them with what its env holds."
        fix = "Try the bundle on one PC first. If a build lacks a tool, add it under `conda` in the spec."
        yield Finding("source-packages", "info", message, tuple(names), fix)


def _runtime(platform: str, lock: Lock, conda: Conda, pip: Pip) -> LockedStack:
    """The Python and the libraries that this gpuenv runs on, as far as they exist for that platform."""
    python = "{}.{}".format(*sys.version_info)
    glibc = min((each.stack.glibc for each in lock.stacks if each.stack.glibc), key=numbers, default=None)
    stack = Stack(platform, None, python, None, None, conda=(f"python={python}",), pip=gpuenv_wheel.requirements())
    conda.log.say(f"Choosing the installer's own packages for {platform}")
    try:
        locked = solve(
            replace(stack, glibc=None if platform == WINDOWS else glibc), conda, pip, gpuenv_wheel.installed_versions()
        )
        if lacking := [package.name for package in locked.pip if not package.filename.endswith(".whl")]:
            raise GpuenvError("unsolvable", f"There is no wheel of {', '.join(lacking)}.", "")
    except GpuenvError as error:
        hint = f"If the PCs have gpuenv, leave the installer out with --no-installer.\n{error.hint}"
        raise GpuenvError(error.code, f"The installer for {platform}:\n{error.message}", hint, error.status) from None
    return locked


def _fetch(stacks: Sequence[LockedStack], conda: Conda, pip: Pip) -> dict[Package, Path]:
    packages = list(dict.fromkeys(package for locked in stacks for package in layout.packages_of(locked)))
    found = parallel.run([partial(downloads.cached, package) for package in packages])
    have = {package: path for package, path in zip(packages, found, strict=True) if path}
    missing = [package for package in packages if package not in have]
    conda.log.say(f"Fetching {len(packages)} packages ({len(missing)} not cached)")
    places: dict[Package, str] = {p: conda.url(p) for p in missing if isinstance(p, CondaPackage)}
    for locked in stacks:
        wanted = [package for package in locked.pip if package not in have and package not in places]
        places.update(pip.locate(locked.stack, wanted).items())
    cancelled, sizes, last = threading.Event(), dict.fromkeys(missing, 0), time.monotonic()

    def job(package: Package) -> None:
        network = conda.settings.network if isinstance(package, CondaPackage) else pip.network(places[package])
        have[package] = downloads.fetch(
            package, places[package], network, partial(sizes.__setitem__, package), cancelled
        )

    def report() -> None:
        nonlocal last
        if time.monotonic() - last >= _SECONDS_BETWEEN_REPORTS:
            last = time.monotonic()
            conda.log.say(f"  {len(have)} of {len(packages)} packages; {sum(sizes.values()) // 10**6} MB downloaded")

    # A lock has no size for a wheel, and TensorFlow's is the largest.
    missing.sort(key=lambda p: (not p.name.startswith("tensorflow"), -p.size if isinstance(p, CondaPackage) else 0))
    parallel.run([partial(job, package) for package in missing], cancelled, report)
    return have


def _micromamba(
    platform: str, stacks: Sequence[LockedStack], fetched: Mapping[Package, Path], conda: Conda
) -> dict[str, bytes]:
    """A fresh Windows has no Visual C++ runtime, so a copy goes beside micromamba.exe."""
    name = layout.micromamba_name(platform)
    files = {name: downloads.micromamba(platform, conda).read_bytes()}
    runtimes = [package for locked in stacks for package in locked.conda if package.name == "vc14_runtime"]
    if platform == WINDOWS and runtimes:
        newest = max(runtimes, key=lambda package: numbers(package.version))
        libraries = downloads.read_from(fetched[newest], datafiles.load("windows.yaml")["micromamba_needs"])
        files |= {f"{name.rpartition('/')[0]}/{library}": content for library, content in libraries.items()}
    return files


def _installer(runtime: LockedStack, wheel: bytes, programs: Mapping[str, bytes]) -> dict[str, bytes]:
    own = archive.member_for(f"runtime/{gpuenv_wheel.WHEEL}", wheel)
    parts = [own.sha256, *(package.sha256 for package in layout.packages_of(runtime))]
    identity = hashlib.sha256("".join(parts).encode()).hexdigest()[:10]
    started = {**programs, "runtime/finish.py": layout.template("finish.py.in")}
    hashes = {name: hashlib.sha256(content).hexdigest() for name, content in started.items()}
    return {**layout.installer(runtime, own, hashes, identity), own.name: wheel}
