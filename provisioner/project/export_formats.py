"""One locked stack in the formats of other tools."""

from __future__ import annotations

import json
import re
from collections.abc import Callable

from packaging.utils import canonicalize_name

from provisioner.activation.model import GPU_DEFAULTS
from provisioner.model import LINUX, LockedStack, Stack, describe
from provisioner.packages.constraints import other_tensorflows
from provisioner.system.redact import without_credentials

Address = Callable[[str], str]  # where the channel with this name is


def explicit(locked: LockedStack, address: Address) -> str:
    lines = [_title(locked), "# The conda packages only:  conda create --prefix ENV --file THIS_FILE"]
    lines += [f"# platform: {locked.stack.platform}", "@EXPLICIT"]
    # Python comes first, since conda links in this order and a noarch package needs it.
    for package in sorted(locked.conda, key=lambda package: package.name != "python"):
        url = f"{address(package.channel)}/{package.subdir}/{package.filename}"
        lines.append(f"{without_credentials(url)}#{package.sha256}")
    return "\n".join(lines) + "\n"


def requirements(locked: LockedStack) -> str:
    lines = [_title(locked), "# The pip packages only:  python -m pip install --no-deps --require-hashes -r THIS_FILE"]
    lines += [f"{package.name}=={package.version} --hash=sha256:{package.sha256}" for package in locked.pip]
    return "\n".join(lines) + "\n"


def pixi(locked: LockedStack, name: str, address: Address, index: str | None) -> str:
    """A manifest holds no hashes; pixi keeps those in a lock of its own."""
    stack = locked.stack
    names = dict.fromkeys((*stack.channels, *(package.channel for package in locked.conda)))
    place = {channel: _quoted(without_credentials(address(channel))) for channel in names}
    lines = [_title(locked), "[workspace]", f"name = {_quoted(name)}", f"channels = [{', '.join(place.values())}]"]
    lines.append(f"platforms = [{_quoted(stack.platform)}]")
    lines.append("conda-pypi-map = {}  # or else pixi asks a server of its own, which a mirror doesn't replace")
    lines += ["", "[system-requirements]", f"libc = {_quoted(stack.glibc)}"] if stack.glibc else []
    lines += ["", "[dependencies]"]
    for package in locked.conda:
        channel = f", channel = {place[package.channel]}" if len(names) > 1 else ""
        pin = f"version = {_quoted('==' + package.version)}, build = {_quoted(package.build)}{channel}"
        lines.append(f"{_quoted(package.name)} = {{ {pin} }}")
    if locked.pip:
        lines += ["", "[pypi-dependencies]"]
        lines += [f"{_quoted(canonicalize_name(wheel.name))} = {_quoted('==' + wheel.version)}" for wheel in locked.pip]
        lines += ["", "[pypi-options]", f"index-url = {_quoted(without_credentials(index))}"] if index else []
        lines += ["", "# A wheel of one of these would overwrite a package above."]
        lines.append("[pypi-options.dependency-overrides]")
        lines += [f'{name} = {{ version = "*", env-markers = "os_name == \'none\'" }}' for name in _no_wheel(locked)]
    if variables := _variables(stack):
        lines += ["", "[activation.env]", *(f"{_quoted(key)} = {_quoted(value)}" for key, value in variables.items())]
    return "\n".join(lines) + "\n"


def pixi_keeps(value: str) -> bool:
    """pixi hands a variable's value to the shell, which would act on these."""
    return not re.search(r'[$`"\\%^&|<>!]', value)


def _no_wheel(locked: LockedStack) -> list[str]:
    """Without its server, pixi doesn't know that conda's numpy meets a wheel's need for numpy."""
    names: set[str] = {canonicalize_name(package.name) for package in locked.conda if package.name[0].isalnum()}
    names |= set(other_tensorflows(locked.stack) if locked.stack.tensorflow else ())
    return sorted(
        name for name in names - {canonicalize_name(wheel.name) for wheel in locked.pip} if name[-1].isalnum()
    )


def _variables(stack: Stack) -> dict[str, str]:
    """On Windows, pixi's own activation puts the folder with CUDA on PATH."""
    found = {"PYTHONNOUSERSITE": "1", **dict(GPU_DEFAULTS if stack.cuda else ())}
    if stack.cuda and stack.platform == LINUX:
        found["LD_LIBRARY_PATH"] = "$CONDA_PREFIX/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"  # may hold the driver
    return found | {name: value for name, value in stack.variables if pixi_keeps(value)}


def _title(locked: LockedStack) -> str:
    return f"# {describe(locked.stack)}, for {locked.stack.platform}. Exported from a gpuenv lock."


def _quoted(text: str) -> str:
    """JSON's strings are TOML's too, as long as no letter is escaped as a pair of halves."""
    return json.dumps(text, ensure_ascii=False)
