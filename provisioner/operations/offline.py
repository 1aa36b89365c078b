"""Install an env from a bundle, with no network and no conda."""

from __future__ import annotations

import contextlib
import hashlib
import os
import sys
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from provisioner.decide.request import Request
from provisioner.formats import bundle as layout
from provisioner.model import CondaPackage, LockedStack, Machine, Stack
from provisioner.operations import install
from provisioner.operations.carryover import Carryover
from provisioner.operations.create import named_after, plan_from_lock, tools
from provisioner.operations.envs import absolute
from provisioner.operations.settle import Created, Options, place, settle, this_machine
from provisioner.operations.space import check_bundled_space
from provisioner.system import findconda, packagecache, prefixes, sharing, together, windows
from provisioner.system.archive import Bundle
from provisioner.system.conda import Conda
from provisioner.system.folders import cache_folder, package_folder
from provisioner.system.log import Log, Progress
from provisioner.system.pip import Pip


def create_from_bundle(
    path: str | Path, request: Request | None = None, machine: Machine | None = None, options: Options | None = None
) -> Created:
    """Install this machine's stack from a bundle, or from the folder that one was unpacked to.

    Of the request, only `cpu`, `force` and `require_gpu` count.
    """
    request = request or Request()
    with Bundle(absolute(path)) as bundle:
        here = this_machine(request, machine)
        locked, chosen = plan_from_lock(bundle.lock, machine or here, request)
        named, source = named_after(bundle.lock, options or Options()), str(bundle.path)

        prefix = place(named.name, named.prefix, chosen.stack)

        def prepare(log: Log, kept: Carryover) -> install.Parts:
            return unpack_from(bundle, prefix, locked, *tools_from(bundle, prefix, locked.stack, log, named.conda_exe))

        before = partial(check, bundle, named.progress)
        created = settle(replace(chosen, download_mb=0), here, named, prepare, locked, source, before, request.force)
    if (
        created.env.source != source and not created.put_back
    ):  # the same files from a new place, where a repair should look
        with contextlib.suppress(OSError):
            prefixes.write(moved := replace(created.env, source=source))
            sharing.share(moved)
            return replace(created, env=moved)
    return created


def check(bundle: Bundle, progress: Progress) -> None:
    progress(f"Checking the {len(bundle.members)} files of {bundle.path}")
    bundle.check()


def tools_from(bundle: Bundle, prefix: Path, stack: Stack, log: Log, conda_exe: str | None) -> tuple[Conda, Pip]:
    """The bundle's own micromamba, unless the user names a tool."""
    if conda_exe or os.environ.get("GPUENV_CONDA"):
        return tools(log, conda_exe, (), prefix)
    folder = layout.micromamba_name(stack.platform).rpartition("/")[0]
    program = findconda.micromamba_place(stack.platform, bundle.manifest.micromamba)
    for name in bundle.members:
        if name.rpartition("/")[0] == folder:
            bundle.extract(name, program.with_name(name.rpartition("/")[2]))
    program.chmod(0o755)
    if sys.platform == "win32":
        windows.supply_runtime(program)
    conda = Conda(program, log)
    return conda, Pip(log, conda.settings.network)


def unpack_from(bundle: Bundle, prefix: Path, locked: LockedStack, conda: Conda, pip: Pip) -> install.Parts:
    """Fill the caches from the bundle."""
    # uv takes any file of a folder that fits, and knows an unpacked wheel by its path. So each set has its own.
    wheels = cache_folder() / "wheels" / hashlib.sha256(repr(locked.pip).encode()).hexdigest()[:10]
    sizes = {wheels / package.filename: bundle.members[layout.name_of(package)].size for package in locked.pip}
    check_bundled_space(locked, prefix, sizes)

    def unpack(package: CondaPackage) -> None:
        with packagecache.locked(package):
            if not packagecache.is_ready(package):
                bundle.extract(layout.name_of(package), package_folder() / package.filename)
        packagecache.fetch(package, conda.url(package), conda.settings.network, conda.log)

    conda.log.say(f"Unpacking {len(locked.conda)} conda packages and {len(locked.pip)} pip packages")
    slowest_first = sorted(locked.conda, key=lambda package: -package.size)
    jobs: list[Callable[[], None]] = [partial(unpack, package) for package in slowest_first]
    jobs += [partial(bundle.extract, layout.name_of(package), wheels / package.filename) for package in locked.pip]
    together.run(jobs)
    return install.Parts(locked, conda, pip, wheels=wheels)
