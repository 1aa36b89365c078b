"""Turns the versions in a project's file into a request that can be built.

The file's TensorFlow is kept. Any other version that doesn't fit it is replaced, with a warning and a `Change`.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any

from provisioner.catalog.schema import Catalog
from provisioner.decide import companions, torch_lines
from provisioner.decide.alternatives import nearest_working
from provisioner.decide.choose import choose, unavoidable_conflict
from provisioner.decide.commands import create_fix, with_release_of, with_version
from provisioner.decide.project_torch import with_projects_torch
from provisioner.decide.request import TENSORFLOW_PACKAGES, Request, matching, package_name, unpinned
from provisioner.decide.version_limits import (
    EnvironmentRequest,
    VersionLimit,
    allowed_versions,
    as_range,
    closest_release,
)
from provisioner.errors import GpuenvError, bad_input
from provisioner.model import LINUX, Change, Finding, Machine, Stack, advice
from provisioner.versions import minor_of, numbers

_PARTS = (
    ("python", "Python", "python-mismatch"),
    ("cuda", "CUDA", "cuda-version-mismatch"),
    ("cudnn", "cuDNN", "cudnn-version-mismatch"),
)
_KINDS = ("conda", "pip", "constraints")  # the fields of a request that hold lines about packages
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
            warning, change = _overridden(asked.about("python"), "Python", "python-mismatch", stack)
            request, found = _changed(request, change), (warning, *found)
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
    tensorflow = fixed.tensorflow or _tensorflow_version(asked, machine, catalog, fixed)
    found: list[Finding] = []
    if tensorflow is None and not from_file.no_tf:
        tensorflow, found = _for_keras((*from_file.conda, *from_file.pip), catalog)
    request = replace(from_file, tensorflow=tensorflow, python=fixed.python, cuda=fixed.cuda, cudnn=fixed.cudnn)
    request = with_projects_torch(request, asked.names_tensorflow, machine, catalog)
    if from_file.project and not fixed.tensorflow:
        request, found_for_floor = _within_floor(asked, request, machine, catalog)
        found += found_for_floor
    whole, request = request, torch_lines.only_torch_lines(request)
    try:
        stack = choose(request, machine, catalog).stack
    except GpuenvError:
        choose(whole, machine, catalog)  # its refusal suggests a release that suits the packages too
        raise
    dropped = []
    for key, title, code in _PARTS:
        if getattr(fixed, key) or (request.cpu and key != "python") or not (limits := asked.about(key)):
            continue
        version = _common_version(limits, title, catalog) or limits[-1].exact
        trial = with_version(request, key, version)
        tested = key != "cudnn" or request.no_tf or request.torch or matching(version, catalog.cudnn, title)
        try:
            if version and tested:
                stack = choose(replace(trial, force=False), machine, catalog).stack
                request = trial
                continue
        except GpuenvError:
            pass
        dropped.append((limits, title, code))
    request = replace(request, conda=whole.conda, pip=whole.pip, constraints=whole.constraints)
    if stack.serves or (stack.tensorflow and _has_moved(asked, minor_of(stack.tensorflow), catalog)):
        request, found_for_move = _without_old_companions(asked, request, fixed, stack, catalog)
        found += found_for_move
    request, given_up = _without_conflicts(request, fixed, machine, catalog)

    stack = choose(request, machine, catalog).stack
    for warning, change in (
        *(_overridden(*each, stack) for each in dropped),
        *(_given_up(conflict, stack) for conflict in given_up),
    ):
        request = _changed(request, change)
        found.append(warning)
    notes = (
        note
        for note in asked.findings
        if not (request.cpu and note.code == "cpu-only-build")
        and not (fixed.tensorflow and note.code == "final-release")
    )
    return request, (*found, *notes)


def _changed(request: Request, *changes: Change) -> Request:
    return replace(request, changes=(*request.changes, *changes))


def _subject(stack: Stack) -> str:
    return f"{stack.framework.title} {minor_of(stack.version)}" if stack.version else "this machine"


def _as_asked(limits: Sequence[VersionLimit]) -> str:
    """Write what the lines about TensorFlow, Python, CUDA or cuDNN ask for as one requirement."""
    return limits[0].part + ",".join(dict.fromkeys("|".join(limit.choices) for limit in limits))


def _overridden(limits: Sequence[VersionLimit], title: str, code: str, stack: Stack) -> tuple[Finding, Change]:
    """Report that the env has another Python, CUDA or cuDNN than these lines ask for."""
    part = limits[0].part
    wanted = " and ".join(dict.fromkeys(limit.exact or " or ".join(limit.choices) for limit in limits))
    message = f"The file asks for {title} {wanted}; for {_subject(stack)}, the env gets {getattr(stack, part)}."
    why = f"gpuenv can't build an env for {_subject(stack)} with {title} {wanted}."
    warning = Finding(code, "warning", message, tuple(limit.line for limit in limits))
    return warning, Change(part, _as_asked(limits), getattr(stack, part) or "", why)


def _given_up(conflict: companions.Conflict, stack: Stack) -> tuple[Finding, Change]:
    """Report that a line of the file gave way to TensorFlow."""
    spec, name, subject = conflict.spec, package_name(conflict.spec), _subject(stack)
    if conflict.limit:
        message = f"The file asks for {spec}, which breaks {subject}; the env gets {conflict.limit}."
        change = Change(name, spec, conflict.limit, f"It breaks {subject}.")
    else:
        message = f"The file asks for {spec}, of which no version works with {subject}; it is left out."
        change = Change(name, spec, "", f"No version of it works with {subject}.")
    return Finding(_CAP_CODES.get(name, "package-conflict"), "warning", message), change


def _with_line(request: Request, old: str, new: str | None) -> Request:
    """Put `new` in place of one of the request's lines. A constraint is only taken out, as it has to have a version."""

    def swapped(lines: tuple[str, ...], by: str | None) -> tuple[str, ...]:
        return tuple(dict.fromkeys(filter(None, (by if line == old else line for line in lines))))

    conda, pip = swapped(request.conda, new), swapped(request.pip, new)
    hashes = tuple(pair for pair in request.hashes if pair[0] != package_name(old))  # they are of the old version
    return replace(request, conda=conda, pip=pip, constraints=swapped(request.constraints, None), hashes=hashes)


def _without_conflicts(
    request: Request, fixed: Request, machine: Machine, catalog: Catalog
) -> tuple[Request, list[companions.Conflict]]:
    """Unpin the file's lines that no allowed release takes together with the command line's and the earlier ones.

    A package of which no version will do is left out of a freeze, or where --tf chose the release. Else it is refused.
    """
    if not unavoidable_conflict(request, machine, catalog):
        return request, []
    kept = replace(request, conda=fixed.conda, pip=fixed.pip, constraints=fixed.constraints)
    if unavoidable_conflict(kept, machine, catalog):
        return request, []
    given_up = []
    lines = [(kind, spec) for kind in _KINDS for spec in getattr(request, kind)]
    for kind, spec in lines:
        if not companions.is_limited(package_name(spec), catalog):
            continue
        added: dict[str, Any] = {kind: (*getattr(kept, kind), spec)}
        if not (conflict := unavoidable_conflict(replace(kept, **added), machine, catalog)):
            kept = replace(kept, **added)
            continue
        so_far = with_release_of(choose(kept, machine, catalog).stack, kept)  # the conflict to report is with this
        conflict = unavoidable_conflict(replace(so_far, **added), machine, catalog) or conflict
        if conflict.limit or request.frozen or fixed.tensorflow:
            request = _with_line(request, spec, unpinned(spec) if conflict.limit else None)
            given_up.append(conflict)
    return request, given_up


def _has_moved(asked: EnvironmentRequest, release: str, catalog: Catalog) -> bool:
    """Whether the file's lines about TensorFlow rule out this release."""
    limits = asked.about("tensorflow")
    patches = [*(catalog.releases[release].patches if release in catalog.releases else ()), f"{release}.0"]
    named = [version for limit in limits if (version := limit.exact) and minor_of(version) == release]
    return not allowed_versions(limits, [*patches, *named])


def _without_old_companions(
    asked: EnvironmentRequest, request: Request, fixed: Request, stack: Stack, catalog: Catalog
) -> Reconciled:
    """Drop the versions that went with the file's own TensorFlow, now that the env gets another."""
    release, served = minor_of(stack.tensorflow or ""), minor_of(stack.version_for_code or "")
    moved = []
    if limits := asked.about("tensorflow"):
        reason = f"It runs the code of {served} on this card." if stack.serves else "--tf asks for another release."
        moved = [Change("tensorflow", _as_asked(limits), release, reason)]
    request = replace(request, hashes=tuple(pair for pair in request.hashes if pair[0] not in TENSORFLOW_PACKAGES))
    why = f"It went with the file's TensorFlow, and the env gets {release}."
    changes = []
    for spec in dict.fromkeys(companions.lines_of(request)):
        name, made_for = package_name(spec), companions.releases_for(spec, catalog)
        goes_by = release if name in catalog.tied and catalog.tied[name].follows_build else served
        out_of_step = name in catalog.tied and made_for and goes_by not in made_for
        out_of_step = out_of_step and _has_moved(asked, goes_by, catalog)
        if spec in companions.lines_of(fixed) or not (name in (*catalog.brought, *catalog.parts) or out_of_step):
            continue
        if (new := None if name in catalog.parts else unpinned(spec)) != spec:
            request = _with_line(request, spec, new)
            changes.append(Change(name, spec, new or "", why))
    message = f"These went with the file's TensorFlow, so the env gets what suits {release} in their place."
    note = Finding("companions-unpinned", "info", message, tuple(change.asked for change in changes))
    return _changed(request, *moved, *changes), (note,) if changes else ()


def _within_floor(asked: EnvironmentRequest, request: Request, machine: Machine, catalog: Catalog) -> Reconciled:
    """Keep an open range of TensorFlow to the releases that the code was most likely written for, by its floor.

    A floor of 1.x means TensorFlow 1 on any card. One from before Keras 3 means Keras 2, if the machine runs such a
    release. The range stays whole if the rest of the request rules those releases out.
    """
    limits, listed = asked.about("tensorflow"), _known_versions("tensorflow", catalog)
    allowed = allowed_versions(limits, listed)
    if not allowed or allowed_versions(limits, ["0"]):  # no floor
        return request, ()
    major = numbers(allowed[0])[0]
    likely = [version for version in allowed if numbers(version)[0] == major]
    if likely != allowed:
        message = f"The file's lowest TensorFlow is a {major}.x, so its code is taken to be for TensorFlow {major}."
        machine = Machine(LINUX)
    else:
        likely = [version for version in allowed if not companions.has_keras_3(minor_of(version), catalog)]
        message = "The file's lowest TensorFlow is from before Keras 3, so its code is taken to be for Keras 2."
    if likely in ([], allowed):
        return request, ()
    narrowed = replace(request, tensorflow=as_range(likely, listed))
    stated: dict[str, Any] = {
        key: getattr(request, key) or _common_version(asked.about(key), title, catalog)
        for key, title, _ in _PARTS[: 1 if request.cpu else 2]
        if asked.about(key)
    }
    try:
        choose(replace(narrowed, force=False, require_gpu=False, **stated), machine, catalog)
    except GpuenvError:
        return request, ()
    later = groupby((v for v in allowed if v not in likely), lambda v: companions.has_keras_3(minor_of(v), catalog))
    narrowed = replace(narrowed, fallbacks=tuple(as_range(list(versions), listed) for _, versions in later))
    lines = tuple(limit.line for limit in limits)
    return narrowed, (Finding("implied-by-floor", "info", message, lines, advice("For a later one, give --tf.")),)


def _for_keras(specs: tuple[str, ...], catalog: Catalog) -> tuple[str | None, list[Finding]]:
    """Infer a range of TensorFlow from a pinned Keras 2."""
    for spec in specs:
        if package_name(spec) == "keras" and (minors := companions.releases_for(spec, catalog)):
            span = " to ".join(dict.fromkeys((minors[0], minors[-1])))
            keras = ".".join(map(str, numbers(spec)[:2]))
            message = f"The file names no version of TensorFlow. Its Keras {keras} needs {span}."
            note = Finding("implied-by-keras", "info", message)
            return f">={minors[0]},<={catalog.releases[minors[-1]].latest}", [note]
    return None, []


def _known_versions(part: str, catalog: Catalog) -> list[str]:
    builds = [build for build in catalog.builds if not build.caveat]
    patches = {patch for build in builds if not build.stands_in for patch in build.patches}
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


def _tensorflow_version(asked: EnvironmentRequest, machine: Machine, catalog: Catalog, fixed: Request) -> str | None:
    """Return the TensorFlow that the file asks for, if any. One that gpuenv has no build of is refused."""
    limits, listed = asked.about("tensorflow"), _known_versions("tensorflow", catalog)
    if not limits:
        return None
    if version := _common_version(limits, "TensorFlow", catalog):
        return version
    unmet = [limit for limit in limits if not allowed_versions([limit], listed)]
    minor, exact = closest_release(unmet, list(catalog.releases)), unmet[0].exact
    newer = exact and numbers(exact) > numbers(catalog.releases[minor].latest) and allowed_versions(limits, [exact])
    if newer and fixed.force:
        return exact

    def offer(text: str, release: str, compat: bool = False) -> str:
        if not fixed.origin.spec:
            return f"{text}. Put that in the file, or add to your command:  --tf {release}{' --compat' * compat}"
        return str(
            create_fix(text, replace(fixed, tensorflow=release, compat=fixed.compat or compat), machine.platform)
        )

    working = nearest_working(minor, Request(cpu=asked.request.cpu, compat=True), machine, catalog)
    nearest = working.version if working else minor
    text = f"The nearest {'' if nearest == minor else 'that works on this machine '}is {nearest}"
    hints = [offer(text, nearest, bool(working and working.stands_in))]
    if newer:
        hints.append("If it came out after this gpuenv, upgrade gpuenv, or try it with --force.")
    message = "\n".join(
        ("gpuenv has no build of the TensorFlow that the file asks for.", *(limit.line for limit in unmet[:10]))
    )
    raise bad_input("unknown-release", message, "\n".join(hints))
