"""Turns an environment.yml's versions into a request that can be built.

The file's TensorFlow is kept. Any other version that doesn't fit it is replaced, with a warning.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from provisioner.catalog.schema import Catalog
from provisioner.decide.alternatives import nearest_working
from provisioner.decide.choose import choose
from provisioner.decide.request import Request, matching, package_name
from provisioner.decide.version_limits import (
    EnvironmentRequest,
    VersionLimit,
    allowed_versions,
    as_range,
    closest_release,
)
from provisioner.errors import GpuenvError, bad_input
from provisioner.model import Finding, Machine, Stack
from provisioner.versions import minor_of, numbers

_PARTS = (
    ("python", "Python", "python-mismatch"),
    ("cuda", "CUDA", "cuda-version-mismatch"),
    ("cudnn", "cuDNN", "cudnn-version-mismatch"),
)
_CAP_CODES = {name: f"{name}-mismatch" for name in ("numpy", "protobuf", "h5py")}


Reconciled = tuple[Request, tuple[Finding, ...]]


def reconcile(
    read: Callable[[str], EnvironmentRequest], machine: Machine, catalog: Catalog, fixed: Request
) -> Reconciled:
    """Return a request that can be built, and findings that say what was changed. What `fixed` states is kept.

    `read` gives what the file asks for with a Python. Where that varies, the env gets a Python for which it is true.
    """
    known = _known_versions("python", catalog)
    pythons_for: dict[EnvironmentRequest, list[str]] = {}
    unreadable = []
    for python in reversed(matching(fixed.python, known, "Python") or known[-1:]):
        try:
            pythons_for.setdefault(read(python), []).append(python)
        except GpuenvError as error:
            unreadable.append(error)
    if len(pythons_for) == 1 and not unreadable:
        return _complete(next(iter(pythons_for)), machine, catalog, fixed)

    def rank(asked: EnvironmentRequest) -> tuple[bool, bool]:
        return not allowed_versions(asked.about("python"), pythons_for[asked]), not asked.about("tensorflow")

    refused: list[tuple[tuple[bool, bool], GpuenvError]] = []
    for asked in sorted(pythons_for, key=rank):
        if (refused and refused[0][0] < rank(asked)) or (unreadable and rank(asked)[0]):
            break
        pythons = allowed_versions(asked.about("python"), pythons_for[asked]) or pythons_for[asked]
        try:
            request, found = _complete(asked, machine, catalog, replace(fixed, python=as_range(pythons, known)))
        except GpuenvError as error:
            if error.code != "python-mismatch":
                refused.append((rank(asked), error))
            continue
        if rank(asked)[0] and not fixed.python:
            stack = choose(request, machine, catalog).stack
            found = (_override_warning(asked.about("python"), "Python", "python-mismatch", stack), *found)
        return replace(request, python=fixed.python or request.python), found
    if errors := [*(error for _, error in refused), *unreadable]:
        raise errors[0]
    lines = dict.fromkeys(limit.line for asked in pythons_for for limit in asked.about("tensorflow"))
    message = "\n".join(("The file's TensorFlow isn't built for the Python that it is asked for with.", *lines))
    raise bad_input("python-mismatch", message, "Mend the condition on that line, or choose a version with --tf.")


def with_constraints(stack: Stack, constraints: Sequence[str]) -> Stack:
    """Add these limits to the stack's caps, which hold one line for each package."""
    caps = {package_name(cap): cap for cap in stack.caps}
    for limit in constraints:
        name = package_name(limit)
        caps[name] = f"{caps[name]},{limit[len(name) :]}" if name in caps else limit
    return replace(stack, caps=tuple(caps.values()))


def _complete(asked: EnvironmentRequest, machine: Machine, catalog: Catalog, fixed: Request) -> Reconciled:
    """Reconcile what the file asks for with one Python: settle TensorFlow, then keep whatever else fits it."""
    from_file = asked.request
    tensorflow = fixed.tensorflow or _tensorflow_version(asked, machine, catalog, fixed.force)
    found: list[Finding] = []
    if tensorflow is None and not from_file.no_tf:
        tensorflow, found = _for_keras((*from_file.conda, *from_file.pip), catalog)
    request = replace(
        from_file, tensorflow=tensorflow, python=fixed.python, cuda=fixed.cuda, cudnn=fixed.cudnn, conda=(), pip=()
    )
    stack = choose(request, machine, catalog).stack
    dropped = []
    for key, title, code in _PARTS:
        if getattr(fixed, key) or (request.cpu and key != "python") or not (limits := asked.about(key)):
            continue
        version = _common_version(limits, title, catalog) or limits[-1].exact
        change: dict[str, Any] = {key: version}
        trial = replace(request, **change)
        tested = key != "cudnn" or request.no_tf or matching(version, catalog.cudnn, title)
        try:
            if version and tested:
                stack = choose(replace(trial, force=False), machine, catalog).stack
                request = trial
                continue
        except GpuenvError:
            pass
        dropped.append((limits, title, code))
    found += [_override_warning(*each, stack) for each in dropped]
    subject = _subject(stack)

    packages: dict[str, list[str]] = {"conda": [], "pip": [], "constraints": []}
    caps = {package_name(cap): cap for cap in stack.caps}
    for kind, kept in packages.items():
        for spec in getattr(from_file, kind):
            name = package_name(spec)
            if name in caps and spec not in getattr(fixed, kind) and _conflicts(request, kind, spec, machine, catalog):
                message = f"The file asks for {spec}, which breaks {subject}; the env gets {caps[name]}."
                found.append(Finding(_CAP_CODES.get(name, "package-conflict"), "warning", message))
                kept += [] if kind == "constraints" else [name]
            else:
                kept.append(spec)
    conda, pip, constraints = map(tuple, packages.values())
    notes = (
        note
        for note in asked.findings
        if not (request.cpu and note.code == "cpu-only-build")
        and not (fixed.tensorflow and note.code == "final-release")
    )
    return replace(request, conda=conda, pip=pip, constraints=constraints), (*found, *notes)


def _subject(stack: Stack) -> str:
    return f"TensorFlow {minor_of(stack.tensorflow)}" if stack.tensorflow else "this machine"


def _override_warning(limits: Sequence[VersionLimit], title: str, code: str, stack: Stack) -> Finding:
    wanted = " and ".join(dict.fromkeys(limit.exact or " or ".join(limit.choices) for limit in limits))
    message = (
        f"The file asks for {title} {wanted}; for {_subject(stack)}, the env gets {getattr(stack, limits[0].part)}."
    )
    return Finding(code, "warning", message, tuple(limit.line for limit in limits))


def _conflicts(request: Request, kind: str, spec: str, machine: Machine, catalog: Catalog) -> bool:
    try:
        choose(replace(request, conda=(spec,)) if kind == "conda" else replace(request, pip=(spec,)), machine, catalog)
    except GpuenvError as error:
        return error.code == "package-conflict"
    return False


def _for_keras(specs: tuple[str, ...], catalog: Catalog) -> tuple[str | None, list[Finding]]:
    """Infer a range of TensorFlow from a pinned Keras 2: the releases with the lowest cap that still allows it."""
    pin = next(filter(None, (re.fullmatch(r"keras ?==?(2\.\d+)[\d.*]*", spec, re.I) for spec in specs)), None)
    if pin is None:
        return None, []
    limits = {
        minor: numbers(cap)
        for minor, build in catalog.releases.items()
        for cap in build.caps
        if package_name(cap) == "keras" and numbers(pin[1]) < numbers(cap)
    }
    minors = [minor for minor, limit in limits.items() if limit == min(limits.values())]
    if not minors:
        return None, []
    span = " to ".join(dict.fromkeys((minors[0], minors[-1])))
    message = f"The file names no version of TensorFlow. Its Keras {pin[1]} needs {span}."
    return f">={minors[0]},<={catalog.releases[minors[-1]].latest}", [Finding("implied-by-keras", "info", message)]


def _known_versions(part: str, catalog: Catalog) -> list[str]:
    builds = [build for build in catalog.builds if not build.caveat]
    patches = {patch for build in builds if build.release in build.serves for patch in build.patches}
    pythons = {python for build in builds for each in build.patches.values() for python in each}
    return sorted(
        {"tensorflow": patches, "python": pythons, "cuda": catalog.cuda, "cudnn": catalog.cudnn}[part], key=numbers
    )


def _common_version(limits: Sequence[VersionLimit], title: str, catalog: Catalog) -> str | None:
    """Return the version or range that meets every line, or None if a line asks for one that gpuenv lacks."""
    listed = _known_versions(limits[0].part, catalog)
    if fitting := allowed_versions(limits, listed):
        return as_range(fitting, listed)
    if all(allowed_versions([limit], listed) for limit in limits):
        message = "\n".join((f"No {title} meets all of these lines.", *(limit.line for limit in limits[:10])))
        option = "--tf" if limits[0].part == "tensorflow" else f"--{limits[0].part}"
        raise bad_input("conflicting-versions", message, f"Keep the line that you mean, or choose with {option}.")
    return None


def _tensorflow_version(asked: EnvironmentRequest, machine: Machine, catalog: Catalog, force: bool) -> str | None:
    """Return the TensorFlow that the file asks for, if any. One that gpuenv has no build of is refused."""
    limits, listed = asked.about("tensorflow"), _known_versions("tensorflow", catalog)
    if not limits:
        return None
    if version := _common_version(limits, "TensorFlow", catalog):
        return version
    unmet = [limit for limit in limits if not allowed_versions([limit], listed)]
    minor, exact = closest_release(unmet, list(catalog.releases)), unmet[0].exact
    newer = exact and numbers(exact) > numbers(catalog.releases[minor].latest) and allowed_versions(limits, [exact])
    if newer and force:
        return exact
    hints = [f"The nearest is {minor}. Put that in the file, or add to your command:  --tf {minor}"]
    working = nearest_working(minor, Request(cpu=asked.request.cpu), machine, catalog)
    if working and working.version != minor:
        hints.append(f"The nearest that works on this machine is {working.version}:  --tf {working.version}")
    if newer:
        hints.append("If it came out after this gpuenv, upgrade gpuenv, or try it with --force.")
    message = "\n".join(
        ("gpuenv has no build of the TensorFlow that the file asks for.", *(limit.line for limit in unmet[:10]))
    )
    raise bad_input("unknown-release", message, "\n".join(hints))
