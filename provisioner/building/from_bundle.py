"""Takes an env's packages and tools from a bundle."""

from __future__ import annotations

import hashlib
import os
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

from provisioner.building import install
from provisioner.building.disk_space import check_bundled_space
from provisioner.bundles import manifest
from provisioner.bundles.archive import Bundle
from provisioner.model import CondaPackage, LockedStack, Stack
from provisioner.packages.conda import package_cache
from provisioner.packages.conda.micromamba import micromamba_place
from provisioner.packages.conda.tool import Conda
from provisioner.packages.conda.vc_runtime import supply_runtime
from provisioner.packages.pypi.uv import Pip
from provisioner.packages.tools import package_tools
from provisioner.system import cache_use, parallel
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


def unpack_from(bundle: Bundle, prefix: Path, locked: LockedStack, conda: Conda, pip: Pip) -> install.Parts:
    """Fill the caches from the bundle."""
    # uv takes any file of a folder that fits, and knows an unpacked wheel by its path. So each set has its own.
    wheels = cache_folder() / "wheels" / hashlib.sha256(repr(locked.pip).encode()).hexdigest()[:10]
    sizes = {wheels / package.filename: bundle.members[manifest.name_of(package)].size for package in locked.pip}
    check_bundled_space(locked, prefix, sizes)

    def unpack(package: CondaPackage) -> None:
        with package_cache.locked(package):
            if not package_cache.is_ready(package):
                bundle.extract(manifest.name_of(package), package_folder() / package.filename)
        package_cache.fetch(package, conda.url(package), conda.settings.network, conda.log)

    conda.log.say(f"Unpacking {len(locked.conda)} conda packages and {len(locked.pip)} pip packages")
    slowest_first = sorted(locked.conda, key=lambda package: -package.size)
    jobs: list[Callable[[], None]] = [partial(unpack, package) for package in slowest_first]
    jobs += [partial(bundle.extract, manifest.name_of(package), wheels / package.filename) for package in locked.pip]
    tools = {name for name in bundle.members for tool in manifest.BUILD_TOOLS if name.startswith(f"pip/{tool}-")}
    tools -= set(map(manifest.name_of, locked.pip))
    jobs += [partial(bundle.extract, name, wheels / name.removeprefix("pip/")) for name in sorted(tools)]
    parallel.run(jobs)
    return install.Parts(locked, conda, pip, wheels=wheels)
