"""Finds this computer's cards and the state of its driver. Only a child with a time limit touches the driver."""

from __future__ import annotations

import contextlib
import functools
import json
import os
import shutil
import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from provisioner.errors import GpuenvError, bad_input
from provisioner.machine import cards, driver_findings, hardware, nvidia_smi
from provisioner.machine.hardware import this_platform
from provisioner.model import LINUX, PLATFORMS, Capability, Finding, Gpu, Machine
from provisioner.system import datafiles, process

__all__ = ["card_table", "detect", "smi_program", "this_platform", "usual_platform", "with_capabilities"]

DEFAULT_TIMEOUT = 20.0
_VISIBLE = "CUDA_VISIBLE_DEVICES"
_NVML_NOT_LOADED, _NVML_MISMATCH = 9, 18
_CUDA_STUB, _CUDA_INSUFFICIENT_DRIVER, _CUDA_NO_DEVICE = 34, 35, 100
_CUDA_MISMATCHES = (803, 804)


@dataclass(frozen=True)
class _Answer:
    """What one of the driver's libraries said."""

    status: int | None = None  # of its start-up call; None if it didn't load or never answered
    gpus: tuple[Gpu, ...] = ()
    uuids: tuple[str, ...] = ()
    driver: str | None = None
    cuda: str | None = None
    evidence: tuple[str, ...] = ()
    mig: bool = False  # whether a card is split into instances, of which CUDA gives a program only some


@functools.cache
def card_table() -> cards.CardTable:
    from provisioner.catalog.load import load_card_names  # a working driver names the capability itself

    return cards.build_card_table(load_card_names())


def with_capabilities(gpus: Iterable[Gpu]) -> tuple[Gpu, ...]:
    """Fills in the capabilities that the cards' names settle."""
    return tuple(
        gpu if gpu.capability else replace(gpu, capability=cards.capability_of(gpu.name, card_table())) for gpu in gpus
    )


def detect(root: Path = hardware.ROOT, environ: Mapping[str, str] = os.environ) -> Machine:
    """Detect this computer's system, cards and driver.

    `root` holds /proc, /sys and /etc, and the driver is asked under `environ`.
    """
    machine = hardware.describe(root)
    if machine.platform.startswith("osx"):
        return replace(machine, findings=(driver_findings.no_gpu(),))
    seconds = _timeout(environ)
    nvml, cuda, stopped = _ask_libraries(environ, seconds)
    hung = stopped is not None and stopped.code == "driver-hung"
    report = nvidia_smi.SmiOutput()
    if not (hung or nvml.status == _NVML_MISMATCH or (nvml.status == 0 and nvml.driver)):
        if answer := _ask_smi(environ, seconds):
            report = answer
        elif not cuda.gpus:
            stopped = driver_findings.hung(seconds, ("no answer from nvidia-smi",))

    gpus = nvml.gpus or report.gpus
    can_hide = _VISIBLE in environ and cuda.status in (0, _CUDA_NO_DEVICE)
    if can_hide and not gpus:
        gpus = _ask_libraries({key: value for key, value in environ.items() if key != _VISIBLE}, seconds)[1].gpus
    mig = (nvml.mig or cuda.mig) and bool(cuda.gpus)
    gpus = _merge(gpus, nvml.uuids, cuda, can_hide or mig)
    listed = bool(gpus)
    gpus = with_capabilities(gpus or [Gpu(name, None) for name in hardware.pci_cards(root)])

    loaded = hardware.kernel_driver(root)
    fault = stopped or _fault(machine, nvml, cuda, report, loaded, gpus, listed)
    findings = [fault] if fault else []
    if count := sum(gpu.hidden for gpu in gpus):
        findings.append(
            driver_findings.split_by_mig(len(gpus) - count, len(gpus))
            if mig
            else driver_findings.hidden(count, len(gpus), environ[_VISIBLE], machine.platform)
        )
    machine = replace(machine, gpus=gpus, findings=tuple(findings))
    if fault and fault.code == "driver-library-mismatch":
        return machine  # the running driver is not the one that will run after the reboot
    driver = nvml.driver or report.driver or loaded
    newest_cuda = (cuda.cuda if cuda.status != _CUDA_STUB else None) or nvml.cuda or report.cuda
    return replace(machine, driver=driver, driver_cuda=newest_cuda if driver or listed else None)


def _timeout(environ: Mapping[str, str]) -> float:
    given = environ.get("GPUENV_DRIVER_TIMEOUT", "").strip()
    with contextlib.suppress(ValueError):
        seconds = float(given.replace(",", ".").removesuffix("s")) if given else DEFAULT_TIMEOUT
        if 0 < seconds <= 86400:
            return seconds
    raise bad_input(
        "bad-setting", f"GPUENV_DRIVER_TIMEOUT is {given!r}, which is no time limit.", "Set it to seconds, such as 60."
    )


def _ask_libraries(environ: Mapping[str, str], seconds: float) -> tuple[_Answer, _Answer, Finding | None]:
    """Return NVML's and CUDA's answers, and a finding if the child hung or crashed before it gave both."""
    result = process.run([sys.executable, "-I", "-S", datafiles.probe("driver")], env=environ, timeout=seconds)
    answers = {}
    for line in result.stdout.splitlines():
        with contextlib.suppress(ValueError, KeyError, TypeError):  # a library may print lines of its own
            data = json.loads(line)
            name, status, cuda = data["library"], data.get("status"), data.get("cuda")
            driver = data.get("driver") or ""
            call = {"nvml": "nvmlInit", "cuda": "cuInit"}[name]
            answers[name] = _Answer(
                status,
                tuple(
                    Gpu(
                        gpu["name"] or "NVIDIA card",
                        Capability(*gpu["capability"]) if gpu["capability"][0] else None,
                        gpu["bytes"] >> 20 or None,
                    )
                    for gpu in data["gpus"]
                ),
                tuple(gpu["uuid"] for gpu in data["gpus"]),
                driver if driver[:1].isdecimal() else None,  # a Jetson's may be "N/A"
                f"{cuda // 1000}.{cuda % 1000 // 10}" if cuda else None,
                (data["load_error"],) if status is None else (f"{call} returned {status}",) if status else (),
                bool(data.get("mig")) or any(" MIG " in (gpu["name"] or "") for gpu in data["gpus"]),
            )
    stopped = None
    if "cuda" not in answers:
        asked = f"the driver's {'CUDA' if answers else 'management'} library"
        if result.timed_out:
            stopped = driver_findings.hung(seconds, (f"no answer from {asked}",))
        else:
            last_words = result.stderr.strip().splitlines()[-1:]
            stopped = driver_findings.failed((f"asking {asked} ended with status {result.status}", *last_words))
    return answers.get("nvml", _Answer()), answers.get("cuda", _Answer()), stopped


def smi_program(environ: Mapping[str, str]) -> str | None:
    """Find nvidia-smi, on PATH or in its usual folder."""
    usual = "/usr/lib/wsl/lib"
    if sys.platform == "win32":
        usual = os.path.join(environ.get("PROGRAMW6432", r"C:\Program Files"), "NVIDIA Corporation", "NVSMI")
    return shutil.which("nvidia-smi", path=os.pathsep.join([environ.get("PATH", os.defpath), usual]))


def _ask_smi(environ: Mapping[str, str], seconds: float) -> nvidia_smi.SmiOutput | None:
    """Ask nvidia-smi for the cards and the driver. Returns None if it hangs."""
    program = smi_program(environ)
    if program is None:
        return nvidia_smi.SmiOutput()
    fields = "index,name,driver_version,memory.total"
    with contextlib.suppress(GpuenvError):
        for query in (f"{fields},compute_cap", fields):  # drivers before 510 lack compute_cap
            result = process.run([program, f"--query-gpu={query}", "--format=csv"], env=environ, timeout=seconds)
            if result.timed_out:
                return None
            if report := nvidia_smi.parse(f"{result.stdout}\n{result.stderr}"):
                return report
    return nvidia_smi.SmiOutput()


def _merge(installed: tuple[Gpu, ...], uuids: tuple[str, ...], cuda: _Answer, can_hide: bool) -> tuple[Gpu, ...]:
    """Add what CUDA reports to the installed cards. Those that CUDA doesn't list are the hidden ones."""
    if not installed:
        return cuda.gpus
    merged = [replace(gpu, hidden=can_hide) for gpu in installed]
    unmatched = list(range(len(installed)))
    for seen, uuid in zip(cuda.gpus, cuda.uuids, strict=True):
        if not unmatched:
            break
        # CUDA has an order of its own, and gives a MIG slice its own UUID and a longer name.
        index = max(
            unmatched,
            key=lambda n: (
                uuids[n : n + 1] == (uuid,),
                seen.name == installed[n].name,
                seen.name.startswith(installed[n].name),
                seen.capability == installed[n].capability,
            ),
        )
        unmatched.remove(index)
        gpu = installed[index]
        merged[index] = Gpu(gpu.name, gpu.capability or seen.capability, gpu.memory_mib or seen.memory_mib)
    return tuple(merged)


def _fault(
    machine: Machine,
    nvml: _Answer,
    cuda: _Answer,
    report: nvidia_smi.SmiOutput,
    loaded: str | None,
    gpus: tuple[Gpu, ...],
    listed: bool,
) -> Finding | None:
    """Find why CUDA has no card to offer. `listed` says that the cards came from the driver, not from the PCI bus."""
    platform, wsl = machine.platform, machine.wsl
    evidence = (*cuda.evidence, *nvml.evidence, *report.evidence)
    if loaded:
        evidence += (f"the running driver is {loaded}",)
    if cuda.gpus:
        return None
    if nvml.status == _NVML_MISMATCH or report.complaint == "mismatch" or cuda.status in _CUDA_MISMATCHES:
        return driver_findings.mismatch(evidence)
    if cuda.status == _CUDA_INSUFFICIENT_DRIVER:
        return driver_findings.too_old(platform, wsl, evidence)
    if not gpus:
        if cuda.status in (None, 0, _CUDA_STUB, _CUDA_NO_DEVICE) or nvml.status == _NVML_NOT_LOADED:
            return driver_findings.no_gpu(wsl=wsl)
        return driver_findings.failed(evidence)
    if all(gpu.hidden for gpu in gpus):
        return None
    if nvml.mig and cuda.status == _CUDA_NO_DEVICE:
        return driver_findings.no_mig_instance(evidence)
    running = listed or bool(loaded) or nvml.status == 0
    if not running and (cuda.status in (None, _CUDA_STUB, _CUDA_NO_DEVICE) or nvml.status == _NVML_NOT_LOADED):
        return driver_findings.missing(platform, wsl, (*(f"on the PCI bus: {gpu.name}" for gpu in gpus), *evidence))
    if cuda.status is None:
        return driver_findings.cuda_library_missing(platform, wsl, evidence)
    return driver_findings.stub(evidence) if cuda.status == _CUDA_STUB else driver_findings.failed(evidence)


def usual_platform() -> str:
    """Return the platform to assume where none is given: this computer's, or Linux if that can't have envs."""
    here = this_platform()
    return here if here in PLATFORMS else LINUX
