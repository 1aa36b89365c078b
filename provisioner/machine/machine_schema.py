"""The keys of a machine file, for pydantic to check.

It stands apart from machine_file.py, which every command imports, so that `--help` needn't load pydantic.
"""

from dataclasses import dataclass
from typing import Annotated

from pydantic import Field, StrictBool, StrictInt

from provisioner.model import Capability, Finding, Gpu, Machine, Severity

EXAMPLES = {  # shown in errors
    "platform": "linux-64",
    "driver": "440.100",
    "driver_cuda": "10.2",
    "glibc": "2.31",
    "compute_capability": "8.6",
    "severity": "warning",
}
_Dotted = Annotated[str, Field(pattern=r"^[0-9]{1,4}(\.[0-9]{1,4}){0,3}$")]


@dataclass
class _GpuJson:
    name: str
    compute_capability: Annotated[str, Field(pattern=r"^[0-9]{1,2}\.[0-9]$")] | None = None
    memory_mib: Annotated[StrictInt, Field(ge=0)] | None = None
    hidden: StrictBool | None = None

    def gpu(self) -> Gpu:
        capability = Capability(*map(int, self.compute_capability.split("."))) if self.compute_capability else None
        return Gpu(self.name, capability, self.memory_mib, bool(self.hidden))


@dataclass
class _FindingJson:
    code: str
    severity: Severity
    message: str
    evidence: tuple[str, ...] | None = None
    fix: str | None = None

    def finding(self) -> Finding:
        return Finding(self.code, self.severity, self.message, self.evidence or (), self.fix or "")


@dataclass
class MachineJson:
    """People write these by hand too, so only `platform` and `gpus` are needed."""

    platform: Annotated[str, Field(pattern=r"^[a-z]+-[a-z0-9_]+$")]
    gpus: tuple[_GpuJson, ...]
    driver: Annotated[str, Field(pattern=r"^[0-9]{3,4}(\.[0-9]{1,3}){0,2}$")] | None = None
    driver_cuda: _Dotted | None = None
    glibc: _Dotted | None = None
    avx: StrictBool | None = None
    os: str | None = None
    wsl: StrictBool | None = None
    findings: tuple[_FindingJson, ...] | None = None

    def machine(self) -> Machine:
        gpus = tuple(each.gpu() for each in self.gpus)
        findings = tuple(each.finding() for each in self.findings or ())
        return Machine(
            self.platform, gpus, self.driver, self.driver_cuda, self.glibc, self.avx, self.os, bool(self.wsl), findings
        )
