"""Explains a choice in the sentences that `plan` shows."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import takewhile

from provisioner.catalog.schema import Catalog
from provisioner.decide import companions
from provisioner.decide.candidates import Candidate
from provisioner.decide.compatibility import DRIVER_BEHIND, SLOW_START, driver_needed
from provisioner.decide.request import Request, package_name
from provisioner.model import Machine, Stack, faults
from provisioner.versions import minor_of


def version_reasons(
    candidate: Candidate, candidates: list[Candidate], request: Request, machine: Machine, catalog: Catalog
) -> tuple[str, ...]:
    """Explain the choice of the frameworks, Python, CUDA and cuDNN."""
    build, cuda, cudnn = candidate.pairing.build, candidate.pairing.cuda, candidate.pairing.cudnn
    title, reasons = request.framework.title, []
    before = takewhile(lambda other: other.version != candidate.version, candidates)
    newer = [other for other in before if not faults(other.findings)]
    passed_over, slow = (next((each for each in newer if each.has(code)), None) for code in (DRIVER_BEHIND, SLOW_START))
    if passed_over and not candidate.has(DRIVER_BEHIND):
        flag = request.framework.option if build else "--cuda"
        reasons.append(
            f"{passed_over.pairing.title} was made for a newer driver than yours, and some operations may fail. "
            f"To have it all the same, give {flag} {passed_over.version}."
        )
    if build and candidate.patch:
        if slow and not candidate.has(SLOW_START):
            reasons.append(f"{slow.pairing.title} has no ready GPU code for your card, and {candidate.version} has.")
        elif len(candidates) > 1:
            reasons.append(f"{candidate.version} is the newest {title} that fits the request and the machine.")
        if candidate.stands_in:
            why = "" if request.variant == build.variant else f"TensorFlow {candidate.version} can't use your card. "
            reasons.append(f"{why}{candidate.pairing.title} is installed, and runs the code of {candidate.version}.")
        elif not build.usual:
            reasons.append(f"The env gets the {build.variant} build of {title} {build.release}.")
        if not all(each.measured for each in (build, candidate.pairing.beside) if each):
            reasons.append("PyTorch comes from its own index. gpuenv knows that build from PyTorch's sources only.")
        pythons = build.patches[candidate.patch]
        tested = ", the one it is tested on" if candidate.python == build.python and candidate.tensorflow else ""
        reasons.append(
            f"{title} {candidate.patch} is built for Python {pythons[0]} to {pythons[-1]}; "
            f"the env gets {candidate.python}{tested}."
        )
    if build and candidate.patch and (caps := companions.build_caps(build, candidate.patch, request)):
        reasons.append(f"It breaks with newer packages, so these limits stay in the env: {', '.join(caps)}.")
    if build and cuda and cudnn:
        same = (build.built_cuda, build.built_cudnn) == (cuda.version, minor_of(cudnn.version))
        gets = "those" if same else f"CUDA {cuda.version} and cuDNN {cudnn.version}"
        if build.brings_cuda:
            reasons.append(f"It brings CUDA {cuda.version} and cuDNN {cudnn.version} with it.")
        else:
            reasons.append(
                f"It was built with CUDA {build.built_cuda} and cuDNN {build.built_cudnn}; the env gets {gets}."
            )
        if beside := candidate.pairing.beside:
            reasons.append(f"Those come with {beside.title}, the newest whose libraries suit both and the machine.")
        reasons += dict.fromkeys(
            f"It has GPU code for your {gpu.name} (compute capability {gpu.capability})."
            for gpu in machine.gpus
            if gpu.capability and build.kernels.native(gpu.capability)
        )
    elif cuda and cudnn:
        reasons.append(f"CUDA {cuda.version} is the newest that fits; cuDNN {cudnn.version} is built for it.")
    if cuda and machine.driver:
        reasons.append(
            f"It needs driver {driver_needed(candidate.pairing, machine, catalog)}; yours is {machine.driver}."
        )
    return tuple(reasons)


def package_reasons(stack: Stack, request: Request, catalog: Catalog) -> Iterator[str]:
    """Explain what the release means for the request's other packages."""
    release = minor_of(stack.version_asked or "")
    if stack.as_of:
        why = "" if request.as_of else f", the last day on which {stack.framework.title} {release} was the newest"
        yield f"Packages that nothing pins come from {stack.as_of}{why}."
    if request.keras == "3" and stack.torch and not stack.tensorflow:
        yield "Keras 3 runs on PyTorch here. It doesn't load Keras 2's SavedModels, and `tf.keras` isn't there."
    if stack.tensorflow and request.pip:
        named = set(map(package_name, request.pip))
        limits = companions.tied_limits(stack, companions.lines_of(request), catalog)
        if held := [limit for limit in limits if package_name(limit) in named]:
            yield f"These are held to versions that work with TensorFlow {release}: {', '.join(held)}."
    if stack.tensorflow and (packages := companions.keras_2_packages(release, request, catalog)):
        use = "`tf.keras` is then Keras 2, while `import keras` still gives 3" if request.keras == "2" else ""
        yield f"The env gets Keras 2 as {', '.join(packages)}; {use or 'a package that you asked for needs it'}."
