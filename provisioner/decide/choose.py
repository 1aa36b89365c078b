"""Chooses the stack for a request on a machine, or refuses with the nearest one that works."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from provisioner.catalog.schema import Build, Catalog, Cuda, Cudnn, Packages, libraries
from provisioner.decide import companions, profiles, torch_lines
from provisioner.decide.alternatives import package_refusal, refusal
from provisioner.decide.candidates import (
    Candidate,
    best_candidate,
    caps_of,
    list_candidates,
    package_conflict,
    ranked,
    with_other_pythons,
)
from provisioner.decide.compatibility import pairing_of, unsupported_platform
from provisioner.decide.reasons import package_reasons, version_reasons
from provisioner.decide.request import (
    Request,
    channel_name,
    conda_spec,
    day,
    keras_major,
    matching,
    package_name,
    pip_requirement,
    plain_version,
)
from provisioner.errors import Exit, GpuenvError, bad_input
from provisioner.frameworks import FRAMEWORKS, TORCH
from provisioner.model import (
    CPU_VARIANT,
    LINUX,
    PLATFORMS,
    USUAL_VARIANT,
    WINDOWS,
    Finding,
    Machine,
    Plan,
    Stack,
    advice,
    faults,
    in_words,
)
from provisioner.versions import minor_of, numbers

_COMMON_GLIBC = "2.28"  # what current wheels ask for; a stack is solved for less only where the machine has less
_IN_EVERY_WHEEL = ("cublas", "cudnn")  # some wheels have CUDA's other libraries built in, or under other names
_KERAS_3 = ("keras>=3",)
_KERAS_ON_TORCH = (("KERAS_BACKEND", "torch"),)
_PYTHON_MB = 60
_UNPACKED = 2.9  # disk for each MB downloaded
_UNPACKED_WHEELS = 2.1  # NVIDIA's wheels are packed less tightly than conda's packages


def choose(request: Request, machine: Machine, catalog: Catalog) -> Plan:
    """Make the plan for a request on a machine, or raise a refusal that suggests what would work."""
    check_platform(machine)
    if request.cpu and (request.cuda or request.cudnn or request.require_gpu):
        raise bad_input(
            "conflicting-options", "--cpu can't go with --cuda, --cudnn or --require-gpu.", "Leave out one of them."
        )
    typed_no_tf, request = request.no_tf, with_torch_in_front(request)
    if (typed_no_tf and request.tensorflow) or (request.no_tf and request.cpu):
        raise bad_input("conflicting-options", "--no-tf can't go with --tf or --cpu.", "Leave out one of them.")
    for option, given in (("--keras", request.keras), ("--compat", request.compat), ("--build", request.variant)):
        if request.no_tf and given:
            raise bad_input("conflicting-options", f"--no-tf can't go with {option}.", "Leave out one of them.")
    request = normalized(request, catalog)
    if request.framework is TORCH and (request.keras == "2" or request.compat):
        message = (
            f"{'--compat' if request.compat else '--keras 2'} is for TensorFlow, and --torch gives an env without it."
        )
        raise bad_input("conflicting-options", message, "Leave it out, or add --tf.")
    candidates = list_candidates(request, machine, catalog)
    state = () if request.cpu else check_machine(machine, request.require_gpu, request.force)
    return _plan_for(_first_choice(candidates, request, machine, catalog), candidates, state, request, machine, catalog)


def later_choices(request: Request, machine: Machine, catalog: Catalog) -> Iterator[Plan]:
    """Yield the other plans that the request and the machine allow, best first, for when `choose`'s doesn't solve.

    A release's other Pythons come before the next release: the older ones, nearest first, and then the newer.
    As with `choose`, the request's `constraints` are not yet in the stacks.
    """
    request = normalized(request, catalog)
    candidates = list_candidates(request, machine, catalog)
    state = () if request.cpu else check_machine(machine, request.require_gpu, request.force)
    first = _first_choice(candidates, request, machine, catalog)
    others = [each for each in ranked(candidates, request, catalog) if each is not first and each.patch]
    for release in (first, *others):
        for candidate in (release, *with_other_pythons(release, request, machine, catalog)):
            if candidate is not first and not package_conflict(candidate, request, catalog):
                yield _plan_for(candidate, [candidate], state, request, machine, catalog)


def unavoidable_conflict(request: Request, machine: Machine, catalog: Catalog) -> companions.Conflict | None:
    """Find the package for which `choose` would refuse the request, as no release that it allows takes them all."""
    request = normalized(request, catalog)
    first = _first_choice(list_candidates(request, machine, catalog), request, machine, catalog)
    return package_conflict(first, request, catalog)


def _first_choice(candidates: list[Candidate], request: Request, machine: Machine, catalog: Catalog) -> Candidate:
    """Pick the best working candidate. If there is none, refuse; or with --force, pick one that is refused."""
    if chosen := best_candidate(candidates, request, catalog):
        return chosen
    if not request.force:
        raise refusal(candidates, request, machine, catalog)
    return min(
        candidates, key=lambda each: (each.has(profiles.HOST_MISMATCH), bool(package_conflict(each, request, catalog)))
    )


def _plan_for(
    chosen: Candidate,
    candidates: list[Candidate],
    state: tuple[Finding, ...],
    request: Request,
    machine: Machine,
    catalog: Catalog,
) -> Plan:
    """Make the plan for one of the candidates. `state` holds the warnings about the machine itself."""
    chosen = replace(chosen, findings=as_forced_warnings(chosen.findings))
    stack = stack_for(chosen, request, machine, catalog)
    chosen_plan = Plan(
        stack=stack,
        machine=machine,
        findings=(*state, *chosen.findings, *_loosened_caps(chosen, request)),
        changes=request.changes,
        reasons=(
            *version_reasons(chosen, candidates, request, machine, catalog),
            *package_reasons(stack, request, catalog),
        ),
    )
    return with_size_estimate(chosen_plan, catalog)


def normalized(request: Request, catalog: Catalog) -> Request:
    """Check the request's packages, profiles, Keras and date, and spell them as a stack holds them."""
    for framework in FRAMEWORKS.values():
        matching(getattr(request, framework.name), (), framework.title)
    return replace(
        with_torch_in_front(request),
        conda=tuple(map(conda_spec, request.conda)),
        pip=tuple(map(pip_requirement, request.pip)),
        keras=None if request.keras is None else keras_major(request.keras),
        as_of=None if request.as_of is None else day(request.as_of),
        profiles=profiles.profile_names(request.profiles, catalog),
        variant=None if request.variant is None else request.variant.strip().lower(),
    )


def with_torch_in_front(request: Request) -> Request:
    """Read --no-tf beside PyTorch as a request for PyTorch, which brings the CUDA that --no-tf would give."""
    if request.no_tf and (request.torch or any(map(torch_lines.wheel_of, (*request.conda, *request.pip)))):
        return replace(request, no_tf=False, torch=request.torch or "latest")
    return request


def check_platform(machine: Machine) -> None:
    if machine.platform not in PLATFORMS:
        found = unsupported_platform(machine)
        other = 'You can plan for another computer here:  gpuenv plan --platform linux-64 --gpu "RTX 3080"'
        raise GpuenvError(found.code, found.message, in_words(advice(*found.fixes, other)), Exit.REFUSED)


def check_machine(machine: Machine, require_gpu: bool, force: bool) -> tuple[Finding, ...]:
    """Refuse a machine whose driver is broken, since no env would use its card. Otherwise return its warnings."""
    found = [finding for finding in machine.findings if finding.code != "no-gpu"]
    broken = [finding for finding in faults(found) if require_gpu or finding.code != "gpu-hidden"]
    if broken and not force:
        hint = f"{broken[0].fix}\nTo build the env first, add --force; for the CPU alone, use --cpu."
        raise GpuenvError(broken[0].code, broken[0].message, hint, Exit.REFUSED, tuple(broken))
    if not machine.gpus and not broken:
        missing = Finding(
            "no-gpu",
            "warning",
            "No NVIDIA card was found. The env will be ready for one, but here it will run on the CPU.",
            fixes=advice('To choose for a card that will be there later, name it:  --gpu "RTX 3080"'),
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
    """Turn errors into the warnings that are shown when --force overrides them."""
    return tuple(
        replace(finding, severity="warning", message=f"Going on because of --force: {finding.message}")
        if finding.severity == "error"
        else finding
        for finding in findings
    )


def stack_for(candidate: Candidate, request: Request, machine: Machine, catalog: Catalog) -> Stack:
    """Work out all that goes into an env for this candidate. The request must be `normalized`."""
    build, cuda, cudnn = candidate.pairing.build, candidate.pairing.cuda, candidate.pairing.cudnn
    conda: list[str] = []
    pip: list[str] = []
    if candidate.python:
        typed = plain_version(request.python or "") or ""
        conda += [f"python={typed if typed.count('.') == 2 else candidate.python}", "pip"]
    if machine.platform == WINDOWS:  # the frameworks and CUDA need it, and installing Microsoft's needs admin rights
        conda.append("vc14_runtime")
    if build and candidate.tensorflow:
        any_patch = ".*" if candidate.tensorflow == build.release else ""  # of a release that the catalogue lacks
        packages = build if cuda else build.cpu or Packages()
        conda += [spec.format(version=f"{candidate.tensorflow}{any_patch}") for spec in packages.conda]
        pip += [spec.format(version=f"{candidate.tensorflow}{any_patch}") for spec in packages.pip]
    ptxas = cuda.ptxas if cuda and build and "ptxas" in build.needs else None
    variables = dict(build.variables if build else ())
    own = {package_name(spec) for spec in (*request.conda, *request.pip)}
    torch_variant = _torch_variant(candidate, request, machine.platform)
    if candidate.torch:
        for_torch = _torch_packages(candidate, torch_variant, ptxas, request, machine.platform)
        conda += for_torch.conda
        pip += [spec for spec in for_torch.pip if torch_lines.wheel_of(spec) or package_name(spec) not in own]
        has_keras = request.keras == "3" or "keras" in own
        variables.update(_KERAS_ON_TORCH if has_keras and not candidate.tensorflow else ())
    elif cuda and cudnn:
        for_cuda = _cuda_packages(build, cuda, cudnn, ptxas, machine)
        conda += for_cuda.conda
        pip += for_cuda.pip
    added_by = torch_lines.without_torch_lines(request) if candidate.torch else request
    pip += () if candidate.torch else torch_lines.unchecked_line(request)
    for added in profiles.additions((catalog.profiles[name] for name in request.profiles), candidate.version_for_hosts):
        pip += [spec for spec in added.pip if package_name(spec) not in own]
        variables.update(added.variables)
    if request.keras == "3" and set(catalog.keras_2.variables) <= set(variables.items()):
        message = f"--keras 3 can't go with --for {','.join(request.profiles)}, which needs Keras 2."
        raise bad_input("conflicting-options", message, "Leave out one of them.")
    if build and candidate.tensorflow and (for_keras_2 := companions.keras_2_packages(build.release, request, catalog)):
        pip += [spec for spec in for_keras_2 if package_name(spec) not in own]
        variables.update(catalog.keras_2.variables if request.keras == "2" else ())
    if conflict := package_conflict(candidate, request, catalog):
        raise package_refusal(conflict, candidate, request, machine, catalog)
    old_system = machine.glibc is not None and numbers(machine.glibc) < numbers(_COMMON_GLIBC)
    glibc = candidate.pairing.glibc if old_system else max(_COMMON_GLIBC, candidate.pairing.glibc, key=numbers)
    named = [spec.partition("::")[0] for spec in added_by.conda if "::" in spec]
    every_library = libraries(cuda, cudnn.version, machine.platform) if cuda and cudnn else ()
    dates = catalog.of(request.framework).dates
    return Stack(
        platform=machine.platform,
        tensorflow=candidate.tensorflow,
        python=candidate.python,
        cuda=cuda.version if cuda else None,
        cudnn=cudnn.version if cudnn else None,
        libraries=tuple(
            each for each in every_library if each.name in _IN_EVERY_WHEEL or not (build and build.brings_cuda)
        ),
        ptxas=bool(ptxas),
        glibc=glibc if machine.platform == LINUX else None,
        channels=tuple(dict.fromkeys((*map(channel_name, request.channels), "conda-forge", *named))),
        conda=tuple(dict.fromkeys((*conda, *sorted(added_by.conda)))),
        pip=tuple(dict.fromkeys((*pip, *sorted(added_by.pip)))),
        caps=profiles.tightest(caps_of(candidate, request, catalog)),
        variables=tuple(sorted({**variables, **dict(request.variables)}.items())),
        profiles=request.profiles,
        as_of=request.as_of or (dates.get(candidate.version) if build and request.project else None),
        sources=request.sources,
        variant=build.variant if build and candidate.tensorflow else USUAL_VARIANT,
        serves=candidate.pairing.serves,
        overrides=build.overrides if build else (),
        torch=candidate.torch,
        torch_variant=torch_variant,
    )


def _torch_variant(candidate: Candidate, request: Request, platform: str) -> str:
    """Name the build of PyTorch to install. For the CPU on Linux, the usual one would bring gigabytes of CUDA."""
    build = candidate.pairing.beside or candidate.pairing.build
    if not (build and candidate.torch):
        return USUAL_VARIANT
    return CPU_VARIANT if request.cpu and platform == LINUX and request.variant != USUAL_VARIANT else build.variant


def _torch_packages(
    candidate: Candidate, variant: str, ptxas: Packages | None, request: Request, platform: str
) -> Packages:
    """List PyTorch's wheels, with Keras if it is to run on them, or with what TensorFlow needs beside their CUDA."""
    pairing = candidate.pairing
    build = pairing.beside or pairing.build
    assert build and candidate.torch
    pins = torch_lines.pins(build, candidate.torch, variant)
    pip = [pins.get(package_name(spec), spec) for spec in build.pip]
    pip += [pins.get(name, name) for name in torch_lines.wanted_companions(request, platform)]
    if not pairing.beside:
        return Packages(pip=(*pip, *(_KERAS_3 if request.keras == "3" else ())))
    pip += build.lacks if pairing.cuda and platform == LINUX else ()
    conda = (
        (f"{pairing.cuda.pin}={pairing.cuda.version}", *ptxas.conda) if pairing.cuda and ptxas and ptxas.conda else ()
    )
    return Packages(conda, (*pip, *(ptxas.pip if ptxas else ())))


def _cuda_packages(build: Build | None, cuda: Cuda, cudnn: Cudnn, ptxas: Packages | None, machine: Machine) -> Packages:
    """List the packages that supply CUDA and cuDNN.

    Where a build's own dependencies bring CUDA's libraries, gpuenv only fixes the versions and adds ptxas.
    """
    conda = [f"{cuda.pin}={cuda.version}"]
    listed = build is None or build.cuda_from == "gpuenv"
    conda += cuda.conda if listed else ()
    if compiler := ptxas if build else cuda.ptxas:  # an env of libraries alone gets all that conda has
        conda += compiler.conda
    conda.append(f"cudnn={cudnn.version}")
    if listed:
        conda += cudnn.windows if machine.platform == WINDOWS else cuda.several_gpus if len(machine.gpus) > 1 else ()
    return Packages(tuple(conda), ptxas.pip if ptxas else ())


def with_size_estimate(plan: Plan, catalog: Catalog) -> Plan:
    """Add to the plan an estimate of its download and its size on disk."""
    download, disk = total_size([plan], catalog)
    return replace(plan, download_mb=download, disk_mb=disk)


def total_size(plans: Sequence[Plan], catalog: Catalog) -> tuple[int, int]:
    """Estimate the megabytes that these envs download and take on disk. What they share counts once."""
    sizes: dict[tuple[str | None, ...], int] = {}
    for stack in (plan.stack for plan in plans):
        pairing = pairing_of(stack, catalog)
        sizes["python", stack.python] = _PYTHON_MB
        for build in filter(None, (pairing.build, pairing.beside)):
            without_cuda = build.download_mb // (10 if build.brings_cuda else 2)
            whole = pairing.cuda or (
                build.brings_cuda and (stack.platform, stack.torch_variant) == (LINUX, USUAL_VARIANT)
            )
            sizes[build.title, stack.python, stack.cuda] = build.download_mb if whole else without_cuda
        for name, part in () if stack.torch else (("cuda", pairing.cuda), ("cudnn", pairing.cudnn)):
            sizes |= {(name, stack.cuda, part.version): part.download_mb} if part else {}
    unpacked = _UNPACKED_WHEELS if all(plan.stack.torch for plan in plans) else _UNPACKED
    return sum(sizes.values()), int(round(sum(sizes.values()) * unpacked, -2))


def _loosened_caps(candidate: Candidate, request: Request) -> Iterator[Finding]:
    """Warn of each cap that gave way to a line of the project."""
    build, patch = candidate.pairing.build, candidate.tensorflow
    if not (build and patch):
        return
    kept = companions.build_caps(build, patch, request)
    for cap in (cap for cap in build.caps if cap not in kept):
        asked = " and ".join(line for line in companions.lines_of(request) if package_name(line) == package_name(cap))
        message = f"The env keeps {asked}, which TensorFlow {patch} allows. gpuenv would have chosen {cap}."
        yield Finding(
            "cap-loosened", "info", message, fixes=advice(f'If a part of TensorFlow fails, add --pip "{cap}".')
        )


def default_name(stack: Stack) -> str:
    """Name an env after its stack, such as tf-2.10, tf-2.10-cpu, tf-1.15-compat or torch-2.7."""
    first = f"{stack.framework.short}-{minor_of(stack.version_asked)}" if stack.version_asked else f"cuda-{stack.cuda}"
    variant = ("compat",) if stack.serves else () if stack.variant == USUAL_VARIANT else (stack.variant,)
    return "-".join((first, *variant, *stack.profiles, *(() if stack.cuda else ("cpu",))))
