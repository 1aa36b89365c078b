"""Judges whether a build, its CUDA and its cuDNN work on a machine. Choosing and diagnosing share these rules."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Literal

from provisioner.catalog.schema import Build, Catalog, Cuda, Cudnn, Kernels
from provisioner.frameworks import FRAMEWORKS, TORCH
from provisioner.model import (
    LINUX,
    PLATFORMS,
    WINDOWS,
    Capability,
    Finding,
    Gpu,
    Machine,
    Severity,
    Stack,
    advice,
    faults,
)
from provisioner.versions import minor_of, numbers

Verdict = Literal["native", "caveat", "refused"]
SLOW_START = "slow-first-start"
DRIVER_BEHIND = "driver-behind"
COMPAT = "compat-mode"
_NO_GPU_BUILD = ("unsupported-platform", "cpu-only-build")


@dataclass(frozen=True)
class Pairing:
    """A build with a CUDA and a cuDNN. With no build it is libraries alone; with no CUDA, a CPU env."""

    build: Build | None
    cuda: Cuda | None
    cudnn: Cudnn | None
    solved_for: str = "2.17"  # the glibc that the other packages need
    serves: str | None = None  # the other release whose code the build runs
    beside: Build | None = None  # a second framework in the env, which brings the CUDA and cuDNN that both use

    @property
    def parts(self) -> tuple[Pairing, ...]:
        """The pairing of each build that it holds."""
        if not self.beside:
            return (self,)
        return replace(self, beside=None), Pairing(self.beside, self.cuda, self.cudnn, self.solved_for)

    @property
    def title(self) -> str:
        if self.build:
            return self.build.title
        return f"CUDA {self.cuda.version}" if self.cuda else "This env"

    @property
    def glibc(self) -> str:
        parts = (self.build, self.beside, self.cuda, self.cudnn)
        return max((self.solved_for, *(part.glibc for part in parts if part)), key=numbers)


def judge_pairing(pairing: Pairing, machine: Machine, catalog: Catalog) -> tuple[Finding, ...]:
    """List all that speaks against this pairing on this machine. Errors come first, the most basic one leading."""
    found = (finding for part in pairing.parts for finding in _judge_build(part, machine, catalog))
    return tuple(sorted(found, key=lambda finding: ("error", "warning", "info").index(finding.severity)))


def _judge_build(pairing: Pairing, machine: Machine, catalog: Catalog) -> list[Finding]:
    found = list(_system_findings(pairing, machine))
    if pairing.cuda and not any(finding.code in _NO_GPU_BUILD for finding in found):
        for gpu in dict.fromkeys(Gpu(gpu.name, gpu.capability) for gpu in machine.gpus):
            found += _card_findings(pairing, pairing.cuda, gpu)
        if not any(finding.code.startswith("gpu-too") for finding in found):
            found += _driver_findings(pairing, pairing.cuda, machine, catalog)
    if pairing.build and pairing.build.caveat:
        found.append(Finding("build-caveat", "warning", f"{pairing.title}: {pairing.build.caveat}"))
    if pairing.build and pairing.serves:
        message = (
            f"This is the compatibility mode: TensorFlow {pairing.build.release} is installed, "
            f"and runs the code of {pairing.serves}."
        )
        found.append(Finding(COMPAT, "info", message))
    return found


def judge_stack(stack: Stack, machine: Machine, catalog: Catalog) -> tuple[Finding, ...]:
    """List all that speaks against a stack on this machine. It may have been chosen for another one."""
    return judge_pairing(replace(pairing_of(stack, catalog), solved_for=stack.glibc or "2.17"), machine, catalog)


def verdict(findings: tuple[Finding, ...]) -> Verdict:
    """Sum findings up: "refused" with any error, "caveat" with any warning, and otherwise "native"."""
    if faults(findings):
        return "refused"
    return "caveat" if any(finding.severity == "warning" for finding in findings) else "native"


def drawbacks(findings: Iterable[Finding]) -> tuple[bool, bool, bool]:
    """Sort key for what another stack may avoid, the worst first: standing in, no machine code, an old driver."""
    codes = {finding.code for finding in findings}
    return COMPAT in codes, SLOW_START in codes, DRIVER_BEHIND in codes


def is_outgrown(build: Build, machine: Machine, catalog: Catalog) -> bool:
    """Whether one of the machine's cards is too new for the build, even with the last of its CUDAs."""
    cuda = catalog.every_cuda[build.cuda[-1]]
    cards = {gpu.capability for gpu in machine.gpus if gpu.capability}
    return any(
        code == "gpu-too-new" for card in cards for code, _ in _obstacles(Pairing(build, cuda, None), cuda, card)
    )


def pairing_of(stack: Stack, catalog: Catalog) -> Pairing:
    """Look up the catalogue's rows for a stack that was chosen earlier, so that it can be judged again."""
    cuda, torch = catalog.every_cuda.get(minor_of(stack.cuda or "")), catalog.build_of(stack, TORCH)
    cudnn = cudnn_like(stack.cudnn, catalog) if stack.cudnn and not stack.torch else None
    return Pairing(
        catalog.build_of(stack),
        cuda,
        brought_cudnn(torch, cuda) if torch and cuda else cudnn,
        serves=stack.serves,
        beside=torch if stack.tensorflow else None,
    )


def brought_cudnn(build: Build, cuda: Cuda) -> Cudnn:
    """Describe the cuDNN that comes with a wheel. Its makers chose it for the wheel's cards, so it sets no limit."""
    return Cudnn(build.built_cudnn, (cuda.version,), cuda.oldest, cuda.newest, download_mb=0)


def accepts_cudnn(build: Build, version: str) -> bool:
    """Whether this cuDNN passes TensorFlow's check at start-up: the same major version, and at least its minor."""
    has, built = numbers(version), numbers(build.built_cudnn)
    return has[0] == built[0] and has[:2] >= built[:2]


def can_replace(cuda: Cuda, built: Cuda) -> bool:
    """Whether `cuda` can stand in for the CUDA that a build was made with."""
    return cuda.libraries == built.libraries and numbers(cuda.version) >= numbers(built.version)


def cudnn_like(version: str, catalog: Catalog) -> Cudnn | None:
    """Find the row whose limits hold for this cuDNN: the next one up in its major version, or else the last."""
    family = [row for row in catalog.cudnn.values() if numbers(row.version)[:1] == numbers(version)[:1]]
    later = [row for row in family if numbers(row.version)[:2] >= numbers(version)[:2]]
    return later[0] if later else family[-1] if family else None


def driver_needed(pairing: Pairing, machine: Machine, catalog: Catalog) -> str | None:
    """Return the oldest driver that runs this pairing on the machine's cards, or None if it has no CUDA."""
    if pairing.cuda is None:
        return None
    system = _driver_system(machine)
    needs = [pairing.cuda.floor[system]]
    for card in (gpu.capability for gpu in machine.gpus if gpu.capability):
        needs += [drivers[system] for since, drivers in catalog.card_drivers if card >= since]
        needs += [
            catalog.ptx_drivers[kernels.isa][system]
            for kernels in (*_all_kernels(pairing.build), *_all_kernels(pairing.beside))
            if not kernels.native(card) and kernels.compilable(card)
        ]
    return max(needs, key=numbers)


def driver_made_for(pairing: Pairing, machine: Machine, catalog: Catalog) -> str | None:
    """Return the oldest driver that runs this pairing with no caveat about the driver, or None if it has no CUDA."""
    if not (pairing.cuda and (needed := driver_needed(pairing, machine, catalog))):
        return None
    if pairing.build and not FRAMEWORKS[pairing.build.framework].uses_xla:
        return needed
    built = catalog.every_cuda[pairing.build.built_cuda] if pairing.build else pairing.cuda
    return max(needed, built.driver[_driver_system(machine)], key=numbers)


def unsupported_platform(machine: Machine) -> Finding:
    """Say why a machine whose platform is none of PLATFORMS gets no env."""
    message = f"The NVIDIA builds of TensorFlow and PyTorch that gpuenv knows don't run on {machine.platform}: "
    if machine.platform.startswith("osx"):
        return Finding("unsupported-platform", "error", f"{message}macOS has no CUDA.")
    message += "they are built only for x86-64 processors."
    if not machine.platform.endswith(("aarch64", "arm64")):
        return Finding("unsupported-platform", "error", message)
    message += "\ngpuenv doesn't cover Arm machines, such as Jetson boards and those with a GB10 or a GH200."
    fix = "Use NVIDIA's own TensorFlow for it: JetPack's wheel on a Jetson, and otherwise its container."
    return Finding("unsupported-platform", "error", message, fixes=advice(fix))


def _driver_system(machine: Machine) -> str:
    """Return the platform whose driver numbers apply. WSL2 runs on Windows' driver."""
    return WINDOWS if machine.wsl or machine.platform == WINDOWS else LINUX


def _all_kernels(build: Build | None) -> tuple[Kernels, ...]:
    return tuple(kernels for kernels in (build.kernels, build.generated) if kernels) if build else ()


def _exists_for(pairing: Pairing, platform: str) -> bool:
    """Whether the platform has the build's packages, even if only ones without GPU code."""
    build = pairing.build
    if build is None or platform not in PLATFORMS:  # `check_platform` refuses the others
        return True
    return bool((build.cpu and platform in build.cpu.platforms) or (pairing.cuda and platform in build.platforms))


def _system_findings(pairing: Pairing, machine: Machine) -> Iterator[Finding]:
    build = pairing.build
    if not _exists_for(pairing, machine.platform):
        yield Finding("unsupported-platform", "error", f"{pairing.title} isn't built for {machine.platform}.")
    elif build and pairing.cuda and machine.platform == LINUX and LINUX not in build.platforms:
        yield Finding("cpu-only-build", "error", f"{pairing.title} can't use a GPU on Linux.")
    elif build and pairing.cuda and machine.platform not in build.platforms:
        yield Finding(
            "cpu-only-build",
            "error",
            f"{pairing.title} can't use a GPU on Windows itself.\nIts Windows build has no GPU code.",
            fixes=advice("Under WSL2 it can: install gpuenv there and run the same command."),
        )
    if build and "avx" in build.needs and machine.avx is False:
        yield Finding(
            "cpu-no-avx",
            "error",
            f"{pairing.title} can't run on this processor.\nEvery official build needs AVX instructions.",
            fixes=advice(
                "In a virtual machine, pass the host's processor type through. Otherwise use another computer."
            ),
        )
    elif build and "avx2" in build.needs and machine.avx2 is False:
        yield Finding(
            "cpu-no-avx",
            "error",
            f"{pairing.title} can't run on this processor.\nThis build needs AVX2 instructions.",
            fixes=advice("In a virtual machine, pass the host's processor type through. Otherwise use the build pypi."),
        )
    if machine.platform == LINUX and machine.glibc and numbers(machine.glibc) < numbers(pairing.glibc):
        yield Finding(
            "glibc-too-old",
            "error",
            f"{pairing.title} needs a newer Linux.\n"
            f"It and its libraries need glibc {pairing.glibc}; this system has {machine.glibc}.",
            fixes=advice("Upgrade the distribution, or run gpuenv in a container of a newer one."),
        )


def _card_findings(pairing: Pairing, cuda: Cuda, gpu: Gpu) -> Iterator[Finding]:
    card = gpu.capability
    if card is None:
        yield Finding(
            "gpu-unknown",
            "warning",
            f"The compute capability of {gpu.name} isn't known, so {pairing.title} can't be checked against it.",
            fixes=advice("Give its full name or its capability, such as --gpu 8.6."),
        )
        return
    if obstacle := next(_obstacles(pairing, cuda, card), None):
        code, why = obstacle
        yield Finding(code, "error", f"{pairing.title} can't use your {gpu.name}.\n{why}")
        return

    def note(code: str, severity: Severity, why: str) -> Finding:
        return Finding(code, severity, f"{pairing.title} on your {gpu.name}: {why}")

    if card > cuda.newest and not (pairing.build and pairing.build.later_cards):
        yield note(
            "unconfirmed",
            "warning",
            f"CUDA {cuda.version} is older than this card. It should work, but no run has been confirmed.",
        )
    if build := pairing.build:
        for report in build.reports:
            if report.oldest <= card <= report.newest:
                yield note("unconfirmed", "warning", report.says[0].lower() + report.says[1:])
        if not build.kernels.native(card):
            yield note(
                SLOW_START,
                "warning",
                "the driver must compile its GPU code, so the first start can take half an hour. Later ones are quick.",
            )
        elif build.generated and not build.generated.native(card):
            yield note("compiled-on-first-use", "info", "the driver compiles a few small kernels on first use.")


def _obstacles(pairing: Pairing, cuda: Cuda, card: Capability) -> Iterator[tuple[str, str]]:
    """Yield a code and a sentence for each reason why the card can't work, the plainest first."""
    this = f"this card is {card}"
    for kernels in _all_kernels(pairing.build):
        if kernels.native(card) or kernels.compilable(card):
            continue
        if card < min(kernels.sass):
            yield "gpu-too-old", f"Its GPU code starts at compute capability {min(kernels.sass)}; {this}."
        elif card < max(kernels.sass):
            yield "gpu-too-old", f"It has no GPU code for compute capability {card}, which is this card's."
        else:
            last = max((*kernels.sass, *kernels.ptx_exact))
            yield "gpu-too-new", f"Some of its GPU code stops at compute capability {last}; {this}."
    subject = "It is built on {}, which" if pairing.build else "{}"
    for name, part in (("CUDA", cuda), ("cuDNN", pairing.cudnn)):
        if part is None:
            continue
        it = subject.format(f"{name} {part.version}")
        if card < part.oldest:
            yield "gpu-too-old", f"{it} starts at compute capability {part.oldest}; {this}."
        if card.major > part.newest.major and not (pairing.build and pairing.build.later_cards):
            yield "gpu-too-new", f"{it} stops at compute capability {part.newest}; {this}."
    for report in pairing.build.reports if pairing.build else ():
        if report.fails and report.oldest <= card <= report.newest:
            yield "gpu-too-new", report.says


def _driver_findings(pairing: Pairing, cuda: Cuda, machine: Machine, catalog: Catalog) -> Iterator[Finding]:
    system = _driver_system(machine)
    needed = driver_needed(pairing, machine, catalog) or cuda.floor[system]
    built = catalog.every_cuda[pairing.build.built_cuda] if pairing.build else cuda
    safe = driver_made_for(pairing, machine, catalog) or needed
    if machine.driver:
        has = f"yours is {machine.driver}"
        too_old = numbers(machine.driver) < numbers(needed)[: len(numbers(machine.driver))]  # "450" is a branch
        # A driver of the toolkit's own branch knows all of its PTX.
        behind = numbers(machine.driver)[0] < numbers(safe)[0]
    elif machine.driver_cuda:
        has = f"yours stops at CUDA {machine.driver_cuda}"
        rows = catalog.every_cuda.values()
        serves = [row.version for row in rows if numbers(row.driver[system]) <= numbers(needed)]
        too_old = numbers(machine.driver_cuda) < max(numbers(cuda.version)[:1], numbers(serves[-1]))
        compiles = not pairing.build or FRAMEWORKS[pairing.build.framework].uses_xla
        behind = compiles and numbers(machine.driver_cuda) < numbers(built.version)
    else:
        if machine.gpus:
            yield Finding("driver-unknown", "info", f"{pairing.title} needs NVIDIA driver {needed} or newer.")
        return
    update = f"Update the NVIDIA driver to {safe} or newer; that takes admin rights."
    if too_old:
        yield Finding(
            "driver-too-old",
            "error",
            f"{pairing.title} can't run on your NVIDIA driver.\n"
            f"With CUDA {cuda.version} it needs driver {needed} or newer here; {has}.",
            fixes=advice(update),
        )
    elif behind:
        yield Finding(
            DRIVER_BEHIND,
            "warning",
            f"{pairing.title} was made for driver {safe}; {has}. NVIDIA supports that, "
            "but an operation that needs the driver to compile code may fail.",
            fixes=advice(update),
        )
