"""Downloads every package of a bundle, side by side."""

from __future__ import annotations

import threading
import time
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from provisioner.bundles import downloads, manifest
from provisioner.model import CondaPackage, LockedStack, PipPackage
from provisioner.packages.conda.tool import Conda
from provisioner.packages.pypi.uv import Pip
from provisioner.system import parallel

Package = CondaPackage | PipPackage
_SECONDS_BETWEEN_REPORTS = 5


def fetch_all(stacks: Sequence[LockedStack], conda: Conda, pip: Pip) -> dict[Package, Path]:
    """Return the file of each package in these stacks, downloading those that aren't cached."""
    packages = list(dict.fromkeys(package for locked in stacks for package in manifest.packages_of(locked)))
    found = parallel.run([partial(downloads.cached, package) for package in packages])
    have = {package: path for package, path in zip(packages, found, strict=True) if path}
    missing = [package for package in packages if package not in have]
    conda.log.say(f"Fetching {len(packages)} packages ({len(missing)} not cached)")
    places: dict[Package, str] = {p: conda.source(p) for p in missing if isinstance(p, CondaPackage)}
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
