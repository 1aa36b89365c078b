"""Spells the commands that change the packages of a Python which gpuenv doesn't look after."""

from __future__ import annotations

from dataclasses import dataclass

from provisioner.decide.request import package_name


@dataclass(frozen=True)
class Installer:
    python: str
    prefix: str
    held: tuple[str, ...] = ()  # the framework's pins, without which pip may replace it to suit another package
    uv: bool = False  # uv made the env, and it has no pip

    def install(self, *specs: str, conda: bool = False) -> tuple[str, ...]:
        if conda:
            return ("conda", "install", "--prefix", self.prefix, "--channel", "conda-forge", *specs)
        named = set(map(package_name, specs))
        return self._pip("install", *specs, *(pin for pin in self.held if package_name(pin) not in named))

    def reinstall(self, *pins: str) -> tuple[str, ...]:
        return self._pip("install", "--force-reinstall", "--no-deps", *pins)

    def remove(self, *names: str, conda: bool = False) -> tuple[str, ...]:
        if conda:
            return ("conda", "remove", "--prefix", self.prefix, *names)
        return self._pip("uninstall", *(() if self.uv else ("-y",)), *names)

    def _pip(self, command: str, *words: str) -> tuple[str, ...]:
        if self.uv:
            return ("uv", "pip", command, "--python", self.python, *words)
        return (self.python, "-m", "pip", command, *words)
