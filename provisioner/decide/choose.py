"""Chooses the stack for a request on a machine, or refuses with the nearest one that works."""

from __future__ import annotations

from dataclasses import replace
from itertools import takewhile

from provisioner.catalog.schema import Catalog, libraries
from provisioner.decide import profiles
from provisioner.decide.alternatives import refusal
from provisioner.decide.candidates import Candidate, best_candidate, caps_of, list_candidates, past_cap
from provisioner.decide.compatibility import DRIVER_BEHIND, driver_needed, pairing_of
from provisioner.decide.request import (
    Request,
    channel_name,
    conda_spec,
    package_name,
    pip_requirement,
    plain_version,
)
from provisioner.errors import Exit, GpuenvError, bad_input
from provisioner.model import LINUX, PLATFORMS, WINDOWS, Finding, Machine, Plan, Stack, faults
from provisioner.versions import minor_of, numbers

_COMMON_GLIBC = "2.28"  # what current wheels ask for; a stack is solved for less only where the machine has less
_PYTHON_MB = 60
_UNPACKED = 2.9  # disk for each MB downloaded


def choose(request: Request, machine: Machine, catalog: Catalog) -> Plan:
    check_platform(machine)
    if request.cpu and (request.cuda or request.cudnn or request.require_gpu):
        raise bad_input(
            "conflicting-options", "--cpu can't go with --cuda, --cudnn or --require-gpu.", "Leave out one of them."
        )
    if request.no_tf and (request.tensorflow or request.cpu):
        raise bad_input("conflicting-options", "--no-tf can't go with --tf or --cpu.", "Leave out one of them.")
    request = replace(
        request,
        conda=tuple(map(conda_spec, request.conda)),
        pip=tuple(map(pip_requirement, request.pip)),
        profiles=profiles.profile_names(request.profiles, catalog),
    )
    candidates = list_candidates(request, machine, catalog)
    state = () if request.cpu else check_machine(machine, request.require_gpu, request.force)
    chosen = best_candidate(candidates, request, catalog)
    if chosen is None:
        if not request.force:
            raise refusal(candidates, request, machine, catalog)
        chosen = min(candidates, key=lambda option: option.has(profiles.HOST_MISMATCH))
        chosen = replace(chosen, findings=as_forced_warnings(chosen.findings))
    chosen_plan = Plan(
        stack=_stack(chosen, request, machine, catalog),
        machine=machine,
        findings=(*state, *chosen.findings),
        reasons=_reasons(chosen, candidates, machine, catalog),
    )
    return with_size_estimate(chosen_plan, catalog)


def check_platform(machine: Machine) -> None:
    if machine.platform not in PLATFORMS:
        why = "macOS has no CUDA" if machine.platform.startswith("osx") else "they are built only for x86-64 processors"
        raise GpuenvError(
            "unsupported-platform",
            f"TensorFlow's NVIDIA builds don't run on {machine.platform}: {why}.",
            'You can plan for another computer here:  gpuenv plan --platform linux-64 --gpu "RTX 3080"',
            Exit.REFUSED,
        )


def check_machine(machine: Machine, require_gpu: bool, force: bool) -> tuple[Finding, ...]:
    """Refuse a machine whose driver is broken, since no env would use its card. Returns what to say otherwise."""
    found = [finding for finding in machine.findings if finding.code != "no-gpu"]
    broken = [finding for finding in faults(found) if require_gpu or finding.code != "gpu-hidden"]
    if broken and not force:
        hint = f"{broken[0].fix}\nTo build the env first, add --force; for the CPU alone, use --cpu."
        raise GpuenvError(broken[0].code, broken[0].message, hint, Exit.REFUSED, tuple(broken))
    if not machine.gpus and not broken:
        missing = Finding(
            "no-gpu",
            "warning",
            "No NVIDIA card was found. The env will be ready for one, but here TensorFlow will run on the CPU.",
            fix='To choose for a card that will be there later, name it:  --gpu "RTX 3080"',
        )
        if require_gpu:
            raise GpuenvError(
                "no-gpu",
                "No NVIDIA card was found, and --require-gpu was given.",
                "Run `gpuenv detect` to see what was found, or leave out --require-gpu.",
                Exit.REFUSED,
            )
        found.append(missing)
    return tuple(replace(finding, severity="warning") if finding.severity == "error" else finding for finding in found)


def as_forced_warnings(findings: tuple[Finding, ...]) -> tuple[Finding, ...]:
    """Refusals, turned into the warnings that --force leaves."""
    return tuple(
        replace(finding, severity="warning", message=f"Going on because of --force: {finding.message}")
        if finding.severity == "error"
        else finding
        for finding in findings
    )


def _stack(option: Candidate, request: Request, machine: Machine, catalog: Catalog) -> Stack:
    release, cuda, cudnn = option.pairing.release, option.pairing.cuda, option.pairing.cudnn
    conda: list[str] = []
    pip: list[str] = []
    if option.python:
        typed = plain_version(request.python or "") or ""
        conda += [f"python={typed if typed.count('.') == 2 else option.python}", "pip"]
    if machine.platform == WINDOWS:  # TensorFlow and CUDA need it, and installing Microsoft's needs admin rights
        conda.append("vc14_runtime")
    if release:
        any_patch = ".*" if option.tensorflow == release.minor else ""  # of a release that the catalogue lacks
        pip.append(f"{release.package if cuda else release.cpu_package}=={option.tensorflow}{any_patch}")
    if cuda and cudnn:
        conda += [*cuda.conda, f"cudnn={cudnn.version}"]
        conda += cudnn.windows if machine.platform == WINDOWS else cuda.several_gpus if len(machine.gpus) > 1 else ()
        pip += cuda.pip if release else ()
    variables: dict[str, str] = {}
    own = {package_name(spec) for spec in (*request.conda, *request.pip)}
    for added in profiles.additions((catalog.profiles[name] for name in request.profiles), option.tensorflow):
        pip += [spec for spec in added.pip if package_name(spec) not in own]
        variables.update(added.variables)
    if conflict := past_cap(option, request, catalog):
        spec, cap = conflict
        hint = f"Ask for {package_name(spec)} with no version, or choose a newer TensorFlow."
        message = f"{option.pairing.title} breaks with {spec}; it needs {cap}."
        raise GpuenvError("package-conflict", message, hint, Exit.REFUSED)
    old_system = machine.glibc is not None and numbers(machine.glibc) < numbers(_COMMON_GLIBC)
    glibc = option.pairing.glibc if old_system else max(_COMMON_GLIBC, option.pairing.glibc, key=numbers)
    named = [spec.partition("::")[0] for spec in request.conda if "::" in spec]
    return Stack(
        platform=machine.platform,
        tensorflow=option.tensorflow,
        python=option.python,
        cuda=cuda.version if cuda else None,
        cudnn=cudnn.version if cudnn else None,
        libraries=libraries(cuda, cudnn.version, machine.platform) if cuda and cudnn else (),
        ptxas=bool(release and cuda and cuda.ptxas),
        glibc=glibc if machine.platform == LINUX else None,
        channels=tuple(dict.fromkeys((*map(channel_name, request.channels), "conda-forge", *named))),
        conda=tuple(dict.fromkeys((*conda, *sorted(request.conda)))),
        pip=tuple(dict.fromkeys((*pip, *sorted(request.pip)))),
        caps=profiles.tightest(caps_of(option, request, catalog)),
        variables=tuple(sorted({**variables, **dict(request.variables)}.items())),
        profiles=request.profiles,
    )


def with_size_estimate(plan: Plan, catalog: Catalog) -> Plan:
    """The plan with an estimate of its download and its size on disk."""
    pairing = pairing_of(plan.stack, catalog)
    release, cuda, cudnn = pairing.release, pairing.cuda, pairing.cudnn
    tensorflow = (release.download_mb if cuda else release.download_mb // 2) if release else 0
    download = _PYTHON_MB + tensorflow + sum(part.download_mb for part in (cuda, cudnn) if part)
    return replace(plan, download_mb=download, disk_mb=int(round(download * _UNPACKED, -2)))


def _reasons(option: Candidate, candidates: list[Candidate], machine: Machine, catalog: Catalog) -> tuple[str, ...]:
    release, cuda, cudnn = option.pairing.release, option.pairing.cuda, option.pairing.cudnn
    reasons = []
    newer = takewhile(lambda other: other.version != option.version, candidates)
    passed_over = next((other for other in newer if not faults(other.findings) and other.has(DRIVER_BEHIND)), None)
    if passed_over and not option.has(DRIVER_BEHIND):
        flag = "--tf" if release else "--cuda"
        reasons.append(
            f"{passed_over.pairing.title} was made for a newer driver than yours, and some operations may fail. "
            f"To have it all the same, give {flag} {passed_over.version}."
        )
    if release and option.tensorflow:
        if len(candidates) > 1:
            reasons.append(f"{release.minor} is the newest TensorFlow that fits the request and the machine.")
        pythons = release.patches[option.tensorflow]
        tested = ", the one it is tested on" if option.python == release.python else ""
        reasons.append(
            f"TensorFlow {option.tensorflow} is built for Python {pythons[0]} to {pythons[-1]}; "
            f"the env gets {option.python}{tested}."
        )
    if release and release.caps:
        reasons.append(f"It breaks with newer packages, so these limits stay in the env: {', '.join(release.caps)}.")
    if release and cuda and cudnn:
        same = (release.built_cuda, release.built_cudnn) == (cuda.version, minor_of(cudnn.version))
        gets = "those" if same else f"CUDA {cuda.version} and cuDNN {cudnn.version}"
        reasons.append(
            f"It was built with CUDA {release.built_cuda} and cuDNN {release.built_cudnn}; the env gets {gets}."
        )
        reasons += dict.fromkeys(
            f"It has GPU code for your {gpu.name} (compute capability {gpu.capability})."
            for gpu in machine.gpus
            if gpu.capability and release.kernels.native(gpu.capability)
        )
    elif cuda and cudnn:
        reasons.append(f"CUDA {cuda.version} is the newest that fits; cuDNN {cudnn.version} is built for it.")
    if cuda and machine.driver:
        reasons.append(f"It needs driver {driver_needed(option.pairing, machine, catalog)}; yours is {machine.driver}.")
    return tuple(reasons)


def default_name(stack: Stack) -> str:
    first = f"tf-{minor_of(stack.tensorflow)}" if stack.tensorflow else f"cuda-{stack.cuda}"
    return "-".join((first, *stack.profiles, *(() if stack.cuda else ("cpu",))))
