"""Takes an env's packages and tools from a bundle."""

from __future__ import annotations

import filecmp
import hashlib
import os
import shutil
import sys
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from provisioner.building import install
from provisioner.building.carryover import Carryover
from provisioner.building.disk_space import check_bundled_space
from provisioner.building.ensure import Options
from provisioner.building.in_place.swap import swapped
from provisioner.bundles import difference, manifest
from provisioner.bundles.archive import Bundle
from provisioner.envs.env_lock import lock_of
from provisioner.envs.prefixes import built_elsewhere
from provisioner.errors import Exit, GpuenvError
from provisioner.model import CondaPackage, LockedStack, PipPackage, Stack
from provisioner.packages.conda import package_cache
from provisioner.packages.conda.micromamba import micromamba_place
from provisioner.packages.conda.tool import Conda
from provisioner.packages.conda.vc_runtime import supply_runtime
from provisioner.packages.pypi.uv import Pip
from provisioner.packages.tools import package_tools
from provisioner.system import cache_use, files, parallel
from provisioner.system.download import sha256_of
from provisioner.system.folders import cache_folder, package_folder
from provisioner.system.log import Log, Progress


def check_bundle(bundle: Bundle, progress: Progress) -> None:
    progress(f"Checking the {len(bundle.members)} files of {bundle.path}")
    bundle.check()


def tools_from(bundle: Bundle, prefix: Path, stack: Stack, log: Log, conda_exe: str | None) -> tuple[Conda, Pip]:
    """Set up conda and uv for a bundle. Its own micromamba is used, unless the user names a tool."""
    if conda_exe or os.environ.get("GPUENV_CONDA"):
        return package_tools(log, conda_exe, (), prefix)
    cache_use.hold(log)
    folder = manifest.micromamba_name(stack.platform).rpartition("/")[0]
    program = micromamba_place(stack.platform, bundle.manifest.micromamba)
    for name in bundle.members:
        if name.rpartition("/")[0] == folder:
            bundle.extract(name, program.with_name(name.rpartition("/")[2]))
    if not os.access(program, os.X_OK):  # in a group's cache, it may be another account's
        program.chmod(0o755)
    if sys.platform == "win32":
        supply_runtime(program)
    conda = Conda(program, log)
    return conda, Pip(log, conda.settings.network)


def parts_from(
    bundle: Bundle, prefix: Path, locked: LockedStack, options: Options, log: Log, kept: Carryover
) -> install.Parts:
    """Get the files for an env. A bundle that has only the new ones changes the env in place, where it can."""
    cache_use.hold(log)
    old = _swappable(bundle, locked, kept) if bundle.is_partial and not options.replace else None
    if old is None:
        check_rest_is_cached(bundle, locked, prefix, _why_not_swapped(kept, options))
    tools = tools_from(bundle, prefix, locked.stack, log, options.conda_exe)
    parts = unpack_from(bundle, prefix, difference.needed(old, locked) if old else locked, *tools)
    return replace(parts, locked=locked, installer=partial(swapped, old) if old else None)


def check_rest_is_cached(bundle: Bundle, locked: LockedStack, prefix: Path, why: str) -> None:
    """Refuse a bundle that lacks some of the stack's files, unless the cache has those."""
    lacking = [each.filename for each in _left_out(bundle, locked) if not _is_cached(each)]
    if lacking:
        some = ", ".join(lacking[:3]) + (f" and {len(lacking) - 3} more" if lacking[3:] else "")
        raise GpuenvError(
            "lacks-old-files",
            f"{bundle.path} holds only the files that are new since an earlier lock. {why}\nThe cache lacks {some}.",
            f"{prefix.name} is as it was. Use a bundle that was made without --since."
            if prefix.exists()
            else "Nothing was changed. Use a bundle that was made without --since.",
            Exit.USAGE,
        )


def unpack_from(bundle: Bundle, prefix: Path, locked: LockedStack, conda: Conda, pip: Pip) -> install.Parts:
    """Fill the caches from the bundle. What it leaves out must be there already."""
    # uv takes any file of a folder that fits, and knows an unpacked wheel by its path. So each set has its own.
    wheels = cache_folder() / "wheels" / hashlib.sha256(repr(locked.pip).encode()).hexdigest()[:10]
    found = ((each, _cached_wheel(each)) for each in _left_out(bundle, locked) if isinstance(each, PipPackage))
    earlier = {package.filename: file for package, file in found if file}
    names = {manifest.name_of(package) for package in locked.pip} & bundle.members.keys()
    sizes = {wheels / name.removeprefix("pip/"): bundle.members[name].size for name in names}
    check_bundled_space(locked, prefix, sizes | {wheels / name: file.stat().st_size for name, file in earlier.items()})

    def unpack(package: CondaPackage) -> None:
        with package_cache.locked(package):
            if manifest.name_of(package) in bundle.members and not package_cache.is_ready(package):
                bundle.extract(manifest.name_of(package), package_folder() / package.filename)
        package_cache.fetch(package, conda.url(package), conda.settings.network, conda.log)

    conda.log.say(f"Unpacking {len(locked.conda)} conda packages and {len(locked.pip)} pip packages")
    slowest_first = sorted(locked.conda, key=lambda package: -package.size)
    jobs: list[Callable[[], None]] = [partial(unpack, package) for package in slowest_first]
    names |= {name for name in bundle.members for tool in manifest.BUILD_TOOLS if name.startswith(f"pip/{tool}-")}
    jobs += [partial(bundle.extract, name, wheels / name.removeprefix("pip/")) for name in sorted(names)]
    beside = (file.parent.glob(f"{tool}-*.whl") for file in earlier.values() for tool in manifest.BUILD_TOOLS)
    earlier = {file.name: file for tools in beside for file in tools if f"pip/{file.name}" not in names} | earlier
    jobs += [partial(_copy, file, wheels / name) for name, file in earlier.items() if file != wheels / name]
    parallel.run(jobs)
    return install.Parts(locked, conda, pip, wheels=wheels)


def _swappable(bundle: Bundle, locked: LockedStack, kept: Carryover) -> LockedStack | None:
    """The env's present lock, if the env is true to it, and the bundle has all that takes it to `locked`."""
    if not (kept.old and kept.changes.present) or _has_drifted(kept) or built_elsewhere(Path(kept.old.prefix)):
        return None
    old = lock.stacks[0] if (lock := lock_of(kept.old)) else None
    swappable = old and difference.can_swap(old, locked) and not _left_out(bundle, difference.needed(old, locked))
    return old if swappable else None


def _has_drifted(kept: Carryover) -> bool:
    return any((kept.changes.added, kept.changes.changed, kept.changes.missing, kept.changes.edited))


def _why_not_swapped(kept: Carryover, options: Options) -> str:
    if kept.old is None:
        return "This PC has no env to add them to."
    if options.replace:
        return "--replace needs the others too."
    if _has_drifted(kept):
        return f"The packages of {kept.old.name} have changed since it was installed, as `gpuenv verify` shows."
    return f"{kept.old.name} doesn't have that lock."


def _left_out(bundle: Bundle, locked: LockedStack) -> list[CondaPackage | PipPackage]:
    return [each for each in manifest.packages_of(locked) if manifest.name_of(each) not in bundle.members]


def _is_cached(package: CondaPackage | PipPackage) -> bool:
    if isinstance(package, PipPackage):
        return _cached_wheel(package) is not None
    archive = package_folder() / package.filename
    return package_cache.is_ready(package) or (archive.is_file() and sha256_of(archive) == package.sha256)


def _cached_wheel(package: PipPackage) -> Path | None:
    copies = (folder / package.filename for folder in sorted(cache_folder().glob("wheels/*")))
    return next((file for file in copies if file.is_file() and sha256_of(file) == package.sha256), None)


def _copy(file: Path, target: Path) -> None:
    if not (target.is_file() and filecmp.cmp(file, target, shallow=False)):
        with file.open("rb") as source, files.replacing(target) as copy:
            shutil.copyfileobj(source, copy)
