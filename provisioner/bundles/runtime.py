"""Makes the Python, the gpuenv and the micromamba for a PC that has none: in a bundle, or in the Windows installer."""

from __future__ import annotations

import hashlib
import sys
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from provisioner.bundles import archive, downloads, gpuenv_wheel, manifest
from provisioner.bundles.fetch import Package
from provisioner.errors import GpuenvError
from provisioner.model import WINDOWS, Lock, LockedStack, Stack
from provisioner.packages.conda.tool import Conda
from provisioner.packages.pypi.uv import Pip
from provisioner.packages.solve import solve
from provisioner.system import datafiles
from provisioner.versions import numbers


def runtime_packages(platform: str, conda: Conda, pip: Pip, glibc: str | None = None) -> LockedStack:
    """Lock the Python and the libraries that this gpuenv runs on, as far as they exist for that platform."""
    python = "{}.{}".format(*sys.version_info)
    stack = Stack(platform, None, python, None, None, conda=(f"python={python}",), pip=gpuenv_wheel.requirements())
    conda.log.say(f"Choosing the installer's own packages for {platform}")
    locked = solve(replace(stack, glibc=glibc), conda, pip, gpuenv_wheel.installed_versions())
    if lacking := [package.name for package in locked.pip if not package.filename.endswith(".whl")]:
        raise GpuenvError("unsolvable", f"There is no wheel of {', '.join(lacking)}.", "")
    return locked


def solve_runtime(platform: str, lock: Lock, conda: Conda, pip: Pip) -> LockedStack:
    """The runtime for a bundle of this lock, which must start on the oldest system that the lock is for."""
    glibc = min((each.stack.glibc for each in lock.stacks if each.stack.glibc), key=numbers, default=None)
    try:
        return runtime_packages(platform, conda, pip, None if platform == WINDOWS else glibc)
    except GpuenvError as error:
        hint = f"If the PCs have gpuenv, leave the installer out with --no-installer.\n{error.hint}"
        raise GpuenvError(error.code, f"The installer for {platform}:\n{error.message}", hint, error.status) from None


def for_micromamba(locked: LockedStack) -> LockedStack:
    """The part of a stack from which micromamba gets its libraries."""
    return replace(locked, conda=tuple(each for each in locked.conda if each.name == "vc14_runtime"), pip=())


def micromamba_files(
    platform: str, stacks: Sequence[LockedStack], fetched: Mapping[Package, Path], conda: Conda
) -> dict[str, bytes]:
    """micromamba's files, by their paths in a bundle.

    A fresh Windows has no Visual C++ runtime, so a copy goes beside micromamba.exe.
    """
    name = manifest.micromamba_name(platform)
    files = {name: downloads.micromamba(platform, conda).read_bytes()}
    runtimes = [package for locked in stacks for package in for_micromamba(locked).conda]
    if platform == WINDOWS and runtimes:
        newest = max(runtimes, key=lambda package: numbers(package.version))
        libraries = downloads.read_from(fetched[newest], datafiles.load("windows.yaml")["micromamba_needs"])
        files |= {f"{name.rpartition('/')[0]}/{library}": content for library, content in libraries.items()}
    return files


def installer_files(runtime: LockedStack, wheel: bytes, programs: Mapping[str, bytes]) -> dict[str, bytes]:
    """The install script, the files that it reads and gpuenv's wheel, by their paths in a bundle."""
    own = archive.member_for(f"runtime/{gpuenv_wheel.WHEEL}", wheel)
    parts = [own.sha256, *(package.sha256 for package in manifest.packages_of(runtime))]
    identity = hashlib.sha256("".join(parts).encode()).hexdigest()[:10]
    started = {**programs, "runtime/finish.py": manifest.template("finish.py.in")}
    hashes = {name: hashlib.sha256(content).hexdigest() for name, content in started.items()}
    return {**manifest.installer(runtime, own, hashes, identity), own.name: wheel}
