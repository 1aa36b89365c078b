"""Installs the packages that must be built first: sdists, folders and repositories."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from provisioner.model import Source, Stack
from provisioner.packages import inventory
from provisioner.packages.pypi import builds, malformed, sources, uv_output
from provisioner.packages.pypi.runner import Uv, write_lines
from provisioner.system.process import Result

Install = Callable[[Sequence[str]], Result]  # runs the install with these further options


def build(uv: Uv, prefix: Path, stack: Stack, install: Install, folder: Path, isolated_first: bool) -> Result:
    """Install one package with each set of build tools in turn, and return the first success or the telling failure.

    One set is the env's own, which needs no network, and has the packages that many an old setup.py imports.
    """
    installed = (inventory.distribution_versions(prefix / site) for site in inventory.site_folders(prefix))
    # What is compiled against a newer numpy 1 than the env's doesn't import.
    numpy = [f"numpy<={versions['numpy']}" for versions in installed if "numpy" in versions]
    sets = dict.fromkeys((*((*limits, *numpy) for limits in builds.tool_limits(stack)), ()))
    attempts = [
        [f"--build-constraints={write_lines(folder / f'tools-{number}.txt', limits)}"] if limits else []
        for number, limits in enumerate(sets)
    ]
    attempts.insert(1 if isolated_first else 0, ["--no-build-isolation"])
    failures = []
    for options in attempts:
        result = install(options)
        if uv_output.built_malformed(result.stderr) or not builds.other_tools_may_help(uv, result):
            return result
        failures.append(result)
    # An attempt that couldn't get its tools says nothing about the package.
    return next((each for each in failures if "Failed to resolve requirements" not in each.stderr), failures[0])


def install_malformed(
    uv: Uv, python: Path, prefix: Path, stack: Stack, sdist: Path, options: Sequence[str], folder: Path
) -> Result:
    """Install an sdist whose requirements uv can't parse. `options` say where its build tools come from."""
    target = folder / f"built-{sdist.name}"
    attempt = partial(malformed.build_wheel, uv, sdist, python, target)
    result = build(uv, prefix, stack, lambda more: attempt([*options, *more]), folder, isolated_first=False)
    if not result.ok:
        return result
    # By its name and not its path, or the env would take it for a package that the user added from a file.
    name = next(target.glob("*.whl")).name.partition("-")[0]
    from_target = ["--no-index", "--offline", "--find-links", str(target), "--only-binary=:all:"]
    return uv.pip(["install", "--no-deps", "--reinstall", f"--python={python}", *from_target, name], folder)


def install_source(uv: Uv, python: Path, prefix: Path, stack: Stack, source: Source, folder: Path) -> None:
    """Install a completed source without what it needs."""
    line = sources.requirement(source, with_extras=False)
    wanted = write_lines(folder / "source.txt", [f"-e {source.address}" if source.editable else line])
    command = ["install", "--no-deps", "--no-sources", f"--python={python}", f"--reinstall-package={source.name}"]
    result = build(uv, prefix, stack, lambda more: uv.pip([*command, "-r", wanted, *more], folder), folder, True)
    if source.editable and "build_editable" in result.stderr and not result.ok:
        # uv needs setuptools 64 for this, which Python 3.6 can't have. pip knows the earlier way.
        words = ["-m", "pip", "install", "--no-input", "--no-deps", "--no-index", "--no-build-isolation", "-e"]
        variables = {**os.environ, "PYTHONNOUSERSITE": "1"}
        if uv.log.run([python, *words, sources.path_of(source) or ""], env=variables, cwd=folder).ok:
            return
    if builds.is_build_failure(uv, result):
        raise builds.build_error(uv, stack, line, result, from_index=False)
    if not result.ok:
        raise sources.fetch_error(source, uv.failure(result, f"install {line}"))
