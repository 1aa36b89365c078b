"""Writes one locked stack in the formats of other tools."""

from __future__ import annotations

import re
from collections.abc import Callable

from provisioner.activation.model import gpu_defaults
from provisioner.decide.request import canonical_name
from provisioner.model import LINUX, LockedStack, Stack, describe
from provisioner.packages import overrides
from provisioner.packages.constraints import condas_tensorflow
from provisioner.system.redact import without_credentials

Address = Callable[[str], str]  # where the channel with this name is


def explicit(locked: LockedStack, address: Address) -> str:
    """Write the conda packages as an @EXPLICIT list of addresses with hashes."""
    lines = [_title(locked), "# The conda packages only:  conda create --prefix ENV --file THIS_FILE"]
    lines += [f"# platform: {locked.stack.platform}", "@EXPLICIT"]
    # Python comes first, since conda links in this order and a noarch package needs it.
    for package in sorted(locked.conda, key=lambda package: package.name != "python"):
        url = f"{address(package.channel)}/{package.subdir}/{package.filename}"
        lines.append(f"{without_credentials(url)}#{package.sha256}")
    return "\n".join(lines) + "\n"


def requirements(locked: LockedStack) -> str:
    """Write the pip packages as a requirements.txt with hashes."""
    lines = [_title(locked), "# The pip packages only:  python -m pip install --no-deps --require-hashes -r THIS_FILE"]
    lines += [f"{package.name}=={package.version} --hash=sha256:{package.sha256}" for package in locked.pip]
    return "\n".join(lines) + "\n"


def pixi(locked: LockedStack, name: str, address: Address, index: str | None) -> str:
    """Write the stack as a pixi.toml. It holds no hashes, since pixi keeps those in a lock of its own."""
    import tomli_w

    stack = locked.stack
    channels = dict.fromkeys((*stack.channels, *(package.channel for package in locked.conda)))
    place = {channel: without_credentials(address(channel)) for channel in channels}
    workspace = {"name": name, "channels": list(place.values()), "platforms": [stack.platform], "conda-pypi-map": {}}
    manifest: dict[str, object] = {"workspace": workspace}
    notes = [_title(locked), "# conda-pypi-map is empty, or pixi would ask a server that a mirror doesn't replace."]
    system = {"libc": stack.glibc, "cuda": stack.cuda if condas_tensorflow(stack) else None}  # its build asks for it
    if any(system.values()):
        manifest["system-requirements"] = {part: version for part, version in system.items() if version}
    manifest["dependencies"] = {
        package.name: {"version": f"=={package.version}", "build": package.build}
        | ({"channel": place[package.channel]} if len(channels) > 1 else {})
        for package in locked.conda
    }
    if locked.pip:
        manifest["pypi-dependencies"] = {canonical_name(wheel.name): f"=={wheel.version}" for wheel in locked.pip}
        never = {"version": "*", "env-markers": "os_name == 'none'"}
        source = {"index-url": without_credentials(index)} if index else {}
        replaced = overrides.replacements(stack)
        held = {wheel.name: f"=={wheel.version}" for wheel in locked.pip if wheel.name in replaced}
        manifest["pypi-options"] = {**source, "dependency-overrides": dict.fromkeys(_no_wheel(locked), never) | held}
        notes.append("# The dependency-overrides keep out the wheels that would overwrite one of these packages.")
    if variables := _variables(stack):
        manifest["activation"] = {"env": variables}
    return "\n".join((*notes, tomli_w.dumps(manifest)))


def pixi_keeps(value: str) -> bool:
    """Whether a variable's value gets through pixi unchanged. pixi hands it to the shell unescaped."""
    return not re.search(r'[$`"\\%^&|<>!]', value)


def _no_wheel(locked: LockedStack) -> list[str]:
    """List the packages for which pixi must install no wheel.

    Without its server, pixi doesn't know that conda's numpy meets a wheel's need for numpy.
    """
    names: set[str] = {canonical_name(package.name) for package in locked.conda if package.name[0].isalnum()}
    names |= set(overrides.left_out(locked.stack))
    return sorted(name for name in names - {canonical_name(wheel.name) for wheel in locked.pip} if name[-1].isalnum())


def _variables(stack: Stack) -> dict[str, str]:
    """Return the variables that pixi is to set. On Windows, its own activation puts the folder with CUDA on PATH."""
    found = {"PYTHONNOUSERSITE": "1", **dict(gpu_defaults(stack))}
    if stack.cuda and stack.platform == LINUX:
        found["LD_LIBRARY_PATH"] = "$CONDA_PREFIX/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"  # may hold the driver
    return found | {name: value for name, value in stack.variables if pixi_keeps(value)}


def _title(locked: LockedStack) -> str:
    return f"# {describe(locked.stack)}, for {locked.stack.platform}. Exported from a gpuenv lock."
