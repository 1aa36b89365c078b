"""Solves a stack, or a part of one, for a search that tries several."""

from __future__ import annotations

import io
import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Protocol

from provisioner.building.carryover import Carryover, solve_with
from provisioner.catalog.load import tested_pins
from provisioner.decide.request import package_name
from provisioner.model import LockedStack, Stack
from provisioner.packages.conda.build_python import build_python
from provisioner.packages.conda.tool import Conda
from provisioner.packages.pypi.uv import Pip
from provisioner.packages.solve import solve
from provisioner.packages.unsolvable import Tool, Unsolvable
from provisioner.system.folders import scratch
from provisioner.versions import numbers

Versions = Mapping[str, str]  # by canonical name


class Solver(Protocol):
    """The questions that a search asks. Each raises Unsolvable if it has no answer."""

    def whole(self, stack: Stack, wheels_only: bool) -> LockedStack:
        """Choose every file of the stack."""

    def part(self, tool: Tool, stack: Stack) -> Versions:
        """Choose the versions of one tool's part, compiling nothing that has wheels for another Python."""

    def beside_any(self, versions: Sequence[str], stack: Stack, specs: Sequence[str]) -> Versions:
        """Choose versions for pip's `specs` as if the framework had each of these versions, and needed nothing."""


@dataclass(frozen=True)
class ToolSolver:
    """The Solver that asks conda and uv. A whole stack also gets what a rebuild takes over, or an earlier lock had."""

    conda: Conda
    pip: Pip
    kept: Carryover = field(default_factory=Carryover)
    earlier: Sequence[LockedStack] = ()
    _failed: dict[tuple[Tool, Stack], Unsolvable] = field(default_factory=dict, init=False)  # with only wheels

    def whole(self, stack: Stack, wheels_only: bool) -> LockedStack:
        try:
            return self._whole(stack, wheels_only)
        except Unsolvable as error:
            if wheels_only:
                self._failed[error.tool, _only(error.tool, stack)] = error
            raise

    def _whole(self, stack: Stack, wheels_only: bool) -> LockedStack:
        if not self.earlier:
            return solve_with(self.kept, stack, self.conda, self.pip, wheels_only=wheels_only)
        old = nearest(self.earlier, stack)
        kept = old.conda if (old.stack.platform, old.stack.python) == (stack.platform, stack.python) else ()
        return solve(stack, self.conda, self.pip, self._preferred(stack), kept, wheels_only=wheels_only)

    def part(self, tool: Tool, stack: Stack) -> Versions:
        if error := self._failed.get((tool, _only(tool, stack))):
            raise error
        stack = replace(stack, caps=self.kept.edits.caps(stack))
        if tool == "pip":
            return _resolve(self.pip, stack, self._preferred(stack))
        locked = solve(_only(tool, stack), self.conda, self.pip)
        return {package_name(package.name): package.version for package in locked.conda}

    def beside_any(self, versions: Sequence[str], stack: Stack, specs: Sequence[str]) -> Versions:
        """uv tells no package's requirements, so it is given empty wheels in the framework's place, and picks one."""
        names = stack.framework.wheels
        span = f">={min(versions, key=numbers)},<={max(versions, key=numbers)}"
        caps = (*self.kept.edits.caps(stack), *(name + span for name in names))
        preferred = {name: version for name, version in self._preferred(stack).items() if name not in names}
        with scratch() as folder:
            for name in names:
                for version in versions:
                    _write_empty_wheel(folder, name, f"{version}+empty")
            settings = dict(self.pip.settings)
            settings["find-links"] = f"{folder.as_uri()} {settings.get('find-links', '')}".strip()
            pip = Pip(
                self.pip.log, self.conda.settings.network, tuple(settings.items()), partial(build_python, self.conda)
            )
            found = _resolve(pip, replace(stack, tensorflow=None, torch=None, pip=tuple(specs), caps=caps), preferred)
        return {name: version.removesuffix("+empty") for name, version in found.items()}

    def _preferred(self, stack: Stack) -> dict[str, str]:
        tested = {package_name(pin): pin.partition("==")[2] for pin in tested_pins(stack)}
        if not self.earlier:
            return tested
        old = nearest(self.earlier, stack)
        had = {package.name: package.version for package in old.pip}
        return tested | had if old.stack.version == stack.version else had | tested


def nearest(earlier: Sequence[LockedStack], new: Stack) -> LockedStack:
    """Pick the locked stack that is most like `new`."""
    parts = ("tensorflow", "variant", "torch", "torch_variant", "platform", "cuda", "python")
    return max(earlier, key=lambda old: [getattr(old.stack, part) == getattr(new, part) for part in parts])


def _only(tool: Tool, stack: Stack) -> Stack:
    """The stack without what only the other tool reads."""
    return replace(stack, conda=()) if tool == "pip" else replace(stack, pip=(), sources=(), as_of=None)


def _resolve(pip: Pip, stack: Stack, preferred: Versions) -> Versions:
    return {package.name: package.version for package in pip.choose(stack, preferred, wheels_only=True).files}


def _write_empty_wheel(folder: Path, name: str, version: str) -> None:
    stem, content = f"{name.replace('-', '_')}-{version}", io.BytesIO()
    with zipfile.ZipFile(content, "w") as wheel:
        metadata = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\nProvides-Extra: and-cuda\n"
        wheel.writestr(f"{stem}.dist-info/METADATA", metadata)
        wheel.writestr(f"{stem}.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
    (folder / f"{stem}-py3-none-any.whl").write_bytes(content.getvalue())
