"""Runs uv with the user's settings."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path

from provisioner.catalog.load import all_tested_pins
from provisioner.decide import torch_lines
from provisioner.decide.request import package_name
from provisioner.errors import GpuenvError
from provisioner.model import WINDOWS, Stack, Variables
from provisioner.packages.pypi import indexes, pip_config, torch_index
from provisioner.packages.tool_errors import tool_failure
from provisioner.system import cache_use, process
from provisioner.system.download import Network
from provisioner.system.folders import private_cache
from provisioner.system.log import Log
from provisioner.system.redact import with_escaped_login, without_credentials
from provisioner.versions import numbers


class Uv:
    """The uv program, with the indexes, proxies and certificates that it is to use."""

    def __init__(self, log: Log, network: Network, settings: Variables, stack: Stack | None = None) -> None:
        import uv

        cache_use.hold(log)
        self.log = log
        self._arguments = network, settings
        settings, mirror = torch_index.mirror_in(settings, os.environ) if stack and stack.torch else (settings, "")
        self.program = uv.find_uv_bin()
        self.environment = pip_config.uv_environment(os.environ, network, settings)
        self.environment |= torch_index.variables(stack, mirror, self.environment) if stack else {}
        if any(without_credentials(value) != value for key, value in self.environment.items() if key[:3] == "UV_"):
            private_cache("uv")  # uv notes each file's address there, with any token
        self._settings = settings
        self._network = network
        self._index = pip_config.index_options(os.environ, settings)

    def for_stack(self, stack: Stack) -> Uv:
        """The uv that also finds the stack's build of PyTorch."""
        return Uv(self.log, *self._arguments, stack) if stack.torch else self

    def pip(self, arguments: Sequence[str | Path], folder: Path, quiet: bool = False) -> process.Result:
        return self.run(["pip", *arguments], folder, quiet)

    def run(self, arguments: Sequence[str | Path], folder: Path, quiet: bool = False) -> process.Result:
        """Run uv in a scratch folder. With `quiet`, its standard output is logged only on failure."""
        index = [option for option in self._index if option not in arguments]
        as_named = "--offline" in arguments or self._order == pip_config.index_order(self.environment)
        ordered = {} if as_named else {"UV_INDEX": " ".join(self._order)}
        command = [self.program, *arguments, *index]
        return self.log.run(command, env=self.environment | ordered, cwd=folder, quiet=quiet)

    @property
    def for_exact_pins(self) -> list[str]:
        """Options under which a version's wheel comes from a later index, if the first has it for other Pythons only.

        They are for exact pins alone: for a range, they would let a higher version beat a private index's.
        """
        falls_through = self.environment.get("UV_INDEX_STRATEGY") == "unsafe-first-match"
        return ["--index-strategy=unsafe-best-match"] if falls_through else []

    def failure(self, result: process.Result, doing: str) -> GpuenvError:
        """The error for a run that failed."""
        return tool_failure(doing, result.stderr, result.tail(12), str(self.log.path))

    def check(self, result: process.Result, doing: str) -> None:
        if not result.ok:
            raise self.failure(result, doing)

    def network(self, url: str) -> Network:
        """How to fetch that address as uv would."""
        return pip_config.network_for(url, self.environment, self._network)

    def own_files(self, stack: Stack, names: set[str]) -> dict[str, indexes.Files]:
        """What the settings' private indexes and folders have of these packages.

        TensorFlow's own needs are known to be public, and many an index holds an old copy of some.
        """
        given = {name: list(map(with_escaped_login, value.split())) for name, value in self._settings}
        has_default = self.environment.keys() & {"UV_DEFAULT_INDEX", "UV_INDEX_URL"}
        before_public = self._order[:-1] if has_default else self._order
        named = () if self._index else (*given.get("extra-index-url", ()), *given.get("index-url", ()))
        private, links = [index for index in named if index in before_public], given.get("find-links", [])
        if not private and not links:
            return {}
        public = set(map(package_name, all_tested_pins(stack.platform)))
        public |= set(torch_lines.WHEELS if stack.torch else ())
        return indexes.offered(names - public, private, links, self.network)

    @cached_property
    def _order(self) -> list[str]:
        """The indexes, private ones first: people name theirs as the main index as often as they name it an extra."""
        named = pip_config.index_order(self.environment)
        if self._index or sum(index.startswith(("http://", "https://")) for index in named) < 2:
            return named
        usual = pip_config.index_order(pip_config.uv_environment(os.environ, self._network))
        return indexes.private_first(named, usual[-1] if usual else None, self.network)


def target_options(stack: Stack, python: str | Path = sys.executable) -> list[str]:
    """uv's options for the stack's Python and platform. `python` is the program that runs any build."""
    glibc = "2_17" if numbers(stack.glibc or "2.17") < (2, 27) else "2_28"
    platform = "x86_64-pc-windows-msvc" if stack.platform == WINDOWS else f"x86_64-manylinux_{glibc}"
    # With no patch number, uv would take a package for "3.8.1 or later" to be too new.
    return ["--python", str(python), "--python-version", f"{stack.python}.99", "--python-platform", platform]


def exact_pin(name: str, version: str) -> str:
    """Ask for this very version. With ==, torch 2.13.0 would give way to a 2.13.0+cpu that lies in some folder."""
    return f"{name}{'===' if name in torch_lines.WHEELS else '=='}{version}"


def write_lines(file: Path, lines: Iterable[str]) -> str:
    """Write a requirements file, and return its name."""
    file.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    return file.name
