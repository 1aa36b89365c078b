"""Downloads every package of a bundle, side by side."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from provisioner.bundles import downloads, manifest
from provisioner.model import CondaPackage, LockedStack, PipPackage
from provisioner.packages.conda.tool import Conda
from provisioner.packages.pypi.uv import Pip
from provisioner.system import parallel
from provisioner.system.meters import Meter

Package = CondaPackage | PipPackage


def fetch_all(stacks: Sequence[LockedStack], conda: Conda, pip: Pip) -> dict[Package, Path]:
    """Return the file of each package in these stacks, downloading those that aren't cached."""
    packages = list(dict.fromkeys(package for locked in stacks for package in manifest.packages_of(locked)))
    found = parallel.run([partial(downloads.cached, package) for package in packages])
    have = {package: path for package, path in zip(packages, found, strict=True) if path}
    missing = [package for package in packages if package not in have]
    conda.log.say(f"Fetching {len(packages)} package{'s' * (len(packages) != 1)} ({len(missing)} not cached)")
    places: dict[Package, str] = {p: conda.source(p) for p in missing if isinstance(p, CondaPackage)}
    for locked in stacks:
        wanted = [package for package in locked.pip if package not in have and package not in places]
        places.update(pip.locate(locked.stack, wanted).items())
    cancelled, meter = threading.Event(), Meter("files")
    for package in missing:
        if isinstance(package, CondaPackage):
            meter.expect(package.filename, package.size)

    def job(package: Package) -> None:
        network = conda.settings.network if isinstance(package, CondaPackage) else pip.network(places[package])
        on_size, on_total = partial(meter.advance, package.filename), partial(meter.expect, package.filename)
        have[package] = downloads.fetch(package, places[package], network, on_size, cancelled, on_total)
        meter.finish(package.filename)

    # A lock has no size for a wheel, and TensorFlow's is the largest.
    missing.sort(key=lambda p: (not p.name.startswith("tensorflow"), -p.size if isinstance(p, CondaPackage) else 0))
    with conda.log.metering(meter) as tick:
        parallel.run([partial(job, package) for package in missing], cancelled, tick)
    return have
