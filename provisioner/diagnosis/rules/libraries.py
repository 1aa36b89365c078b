"""The rules of diagnosis for CUDA's and cuDNN's libraries: missing, of another version, or shadowed."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

from provisioner.decide.candidates import accepts_cudnn
from provisioner.diagnosis.evidence import Evidence, cudnn_version, suffix_of, supplies
from provisioner.diagnosis.hypothesis import Hypothesis
from provisioner.diagnosis.observation import STATED_CUDA, Load, Package, dependency
from provisioner.versions import numbers, starts_with

_STORE = re.compile(r"windowsapps|pythonsoftwarefoundation\.python", re.I)


def missing_libraries(case: Evidence) -> Iterator[Hypothesis]:
    for suspect in _missing(case):
        file = case.seen.value("damaged-file") or ""
        if file and suspect.code.endswith("-missing") and file.rpartition("/")[2] in "".join(suspect.evidence):
            fix = "Delete that file. Unless it hid a good copy, install the library again."
            suspect = replace(suspect, detail=f"{file} is damaged, and the loader stops at it.", fix=fix, others=())
        yield suspect


def _missing(case: Evidence) -> Iterator[Hypothesis]:
    seen = case.seen
    toolkit = [load for load in case.toolkit_loads() if not load.loaded]
    cudnn = [load for load in seen.loads if load.name.startswith("cudnn") and not load.loaded]
    store = _STORE.search(seen.python or "") or (seen.seen("store-python") and not seen.searched)
    if (toolkit or cudnn) and store and not any(load.loaded for load in case.toolkit_loads()):
        shown = seen.lines("store-python")[:1] or (seen.python or "",)
        yield Hypothesis("store-python", (*shown, *_lines(toolkit + cudnn)))
    elif toolkit and _asked_by_another_cudnn(case, toolkit):
        detail = f"This cuDNN was built for another CUDA than TensorFlow's: it asks for {toolkit[0].file}."
        fix = "Install the cuDNN that is made for TensorFlow's CUDA."
        yield Hypothesis("cudnn-version-mismatch", _lines(toolkit), detail, fix)
    elif toolkit:
        yield _toolkit(case, toolkit, cudnn)
        if cudnn and all(load.others for load in toolkit) and not (cudnn[0].others or seen.installed("cudnn")):
            yield Hypothesis("cudnn-missing", _lines(cudnn), f"There is no {cudnn[0].file}, on or off the search path.")
    elif cudnn and not seen.seen("zlib", "cudnn-dependency", "mixed-libraries", "cuda-part-missing"):
        wanted = numbers(suffix_of(cudnn[0]))[:1]
        stated = [Package("cudnn", sign.values[0], sign.line) for sign in seen.seen("cudnn-stated")]
        has = seen.installed("cudnn") or stated
        if other := _other_version(case, cudnn):
            yield Hypothesis(
                "cudnn-version-mismatch", (*_lines(cudnn), other), f"{case.title} asks for {cudnn[0].file}."
            )
        elif wanted and has and all(numbers(package.version)[:1] != wanted for package in has):
            detail = f"{case.title} needs cuDNN {wanted[0]}; this machine has {has[-1].version}."
            yield Hypothesis("cudnn-version-mismatch", (*_lines(cudnn), has[-1].line), detail)
        else:
            sure = seen.installed("cudnn") or seen.searched or cudnn[0].name != "cudnn"
            others = () if sure else ("cudnn-version-mismatch",)
            yield Hypothesis("cudnn-missing", _lines(cudnn), f"{case.title} asks for {cudnn[0].file}.", others=others)


def _asked_by_another_cudnn(case: Evidence, absent: list[Load]) -> bool:
    asked = {sign.values[0] for sign in case.seen.seen("asked-by-cudnn")}
    if any(load.file not in asked for load in absent):
        return False
    if not case.dated:
        return bool(case.seen.registered or case.seen.seen("cudnn-loaded"))
    return not any(supplies(case.catalog.cuda[release.built_cuda], absent[0]) for release in case.releases)


def _toolkit(case: Evidence, absent: list[Load], cudnn: list[Load]) -> Hypothesis:
    loaded = [load for load in case.toolkit_loads() if load.loaded]
    wanted = " or ".join(dict.fromkeys(release.built_cuda for release in case.releases)) if case.narrowed else ""
    wanted = wanted or (suffix_of(absent[0]) if case.ancient else "")
    needs = f"{case.title} was built for CUDA {wanted}" if wanted else f"{case.title} asks for {absent[0].file}"
    lines = _lines(absent + cudnn)
    installed = case.seen.installed("cuda")
    if all(lacking := [dependency(load.line) for load in absent]):
        detail = f"{absent[0].file} is there, but needs {lacking[0]}, which doesn't load."
        return Hypothesis(
            "cuda-version-mismatch" if case.seen.seen("later-cusolver") else "cuda-libs-missing", lines, detail
        )
    nowhere = [load for load in absent if not load.others]
    if not nowhere:
        return Hypothesis("cuda-libs-missing", lines, f"{needs}. The files exist, off the search path.")
    # Toolkits share some names, so a few of the files may be another one's.
    another = installed and not any(_has(case, package, nowhere) for package in installed)
    if nowhere != absent and not another:
        files = " or ".join(load.file for load in nowhere)
        return Hypothesis("cuda-libs-missing", lines, f"{needs}. There is no {files}, on or off the search path.")
    if other := _other_version(case, absent):
        return Hypothesis("cuda-version-mismatch", (other, *lines), f"{needs}.")
    # A toolkit that has each library that loaded and none that didn't has left its fingerprint.
    prints = [
        cuda.version
        for cuda in case.catalog.cuda.values()
        if loaded and all(supplies(cuda, load) for load in loaded) and not any(supplies(cuda, x) for x in absent)
    ]
    suitable = [package for package in installed if _has(case, package, absent)]
    if prints and not (suitable and len(loaded) < len(absent)):
        has = " to ".join(dict.fromkeys((prints[0], prints[-1])))
        return Hypothesis("cuda-version-mismatch", lines, f"{needs}; the libraries that load are those of CUDA {has}.")
    runtime = [load for load in absent if load.name == "cudart"]
    if runtime and len(absent) > 2 and not suitable and any(_has(case, package, runtime) for package in installed):
        detail = f"{needs}. Not even the files that CUDA {installed[-1].version} has are found."
        return Hypothesis("cuda-libs-missing", lines, detail, others=("cuda-version-mismatch",))
    if runtime and not case.seen.seen("cuda-installed"):  # a folder on the search path may well be gone
        stated = [Package("cuda", sign.values[0], sign.line) for sign in case.seen.best(*STATED_CUDA)]
        if stated and not any(_has(case, package, runtime) for package in stated):
            installed, suitable = tuple(stated), []
    if installed and not suitable and not case.seen.registered:
        detail = f"{needs}; this machine has {installed[-1].version}."
        return Hypothesis("cuda-version-mismatch", (installed[-1].line, *lines), detail)
    if installed or loaded or case.seen.searched:
        return Hypothesis("cuda-libs-missing", lines, f"{needs}.")
    if toolkits := _lacking_just(case, absent):
        detail = f"{needs}; these are just the files that CUDA {toolkits[-1]} lacks."
        return Hypothesis("cuda-version-mismatch", lines, detail, others=("cuda-libs-missing",))
    if runtime and case.seen.seen("image-path"):
        detail = f"{needs}. The search path is that of Colab or NVIDIA's images, which come with some CUDA."
        return Hypothesis("cuda-version-mismatch", lines, detail, others=("cuda-libs-missing",))
    if any(load.name == "cudnn" and load.loaded for load in case.seen.loads):
        detail = f"{needs}. cuDNN loads, so some CUDA was installed."
        return Hypothesis("cuda-version-mismatch", lines, detail, others=("cuda-libs-missing",))
    return Hypothesis("cuda-libs-missing", lines, f"{needs}.", others=("cuda-version-mismatch",))


def _lacking_just(case: Evidence, absent: list[Load]) -> list[str]:
    """The toolkits that lack these libraries and no others. From 2.5 on, a log is silent on those that load."""
    names = {load.name.removesuffix("lt") for load in absent}
    if not case.narrowed:
        return []
    release = min(reversed(case.releases), key=lambda release: len(release.unused))
    in_order = case.catalog.cuda[release.built_cuda].libraries  # as TensorFlow opens them, before it registers a GPU
    checked = tuple(name for name in in_order if name not in release.unused)
    if names == {"cudart"} or names >= set(checked):  # cudart is tried on import, before all others
        return []
    # The log's start may be cut off. If one that it passes over lies between those that fail, the rest still tells.
    rest = checked[min((checked.index(name) for name in names if name in checked), default=0) :]
    shown = checked if set(rest[: len(names)]) == names else rest
    wanted = [Load(each.file, False) for each in case.catalog.libraries(release, case.machine.platform)]
    return [
        cuda.version
        for cuda in case.catalog.cuda.values()
        if names == {load.name for load in wanted if load.name in shown and not supplies(cuda, load)}
    ]


def _has(case: Evidence, toolkit: Package, loads: list[Load]) -> bool:
    """Whether a toolkit of this version has these files."""
    bare = "." not in toolkit.version  # "CUDA 10" may be any 10.x
    family = [cuda for cuda in case.catalog.cuda.values() if bare and starts_with(cuda.version, toolkit.version)]
    if like := case.toolkit(toolkit.version):
        return any(all(supplies(cuda, load) or not suffix_of(load) for load in loads) for cuda in (like, *family))
    if bare:
        return all(starts_with(suffix_of(load) or toolkit.version, toolkit.version) for load in loads)
    return all(starts_with(toolkit.version, suffix_of(load)) for load in loads)


def _other_version(case: Evidence, absent: list[Load]) -> str | None:
    """The line of a listing that has one of these libraries, but in no version that would do."""
    tried = {load.file.lower() for load in case.seen.loads}
    listed = [Load(sign.values[0], False, sign.line) for sign in case.seen.seen("file")]
    for load in absent:
        same = [x for x in listed if x.name[:5] == load.name[:5] and x.file.lower() not in tried]
        if load.name == "cudart" and any(_has(case, Package("cuda", suffix_of(x) or "0"), [load]) for x in same):
            continue  # CUDA 11.2's libcudart.so.11.2.152 is the libcudart.so.11.0
        if same and not any(starts_with(suffix_of(x), suffix_of(load)) for x in same):
            return same[-1].line
    return None


def wrong_cudnn(case: Evidence) -> Iterator[Hypothesis]:
    seen = case.seen
    for sign in seen.seen("cudnn-refused")[-1:]:
        has, built = map(cudnn_version, sign.values)
        detail = f"TensorFlow was built with cuDNN {built} and loaded {has}."
        earlier = [Package("cudnn", cudnn_version(each.values[0]), each.line) for each in seen.seen("cudnn-loaded")]
        exact = "compatibility version" in sign.line  # these early releases refuse a later minor version too
        good = [
            package
            for package in (*earlier, *seen.installed("cudnn"))
            if numbers(package.version)[:1] == numbers(built)[:1]
            and numbers(package.version)[:2] >= numbers(built)[:2]
            and numbers(package.version)[:2] != numbers(has)[:2]
            and (not exact or numbers(package.version)[:2] == numbers(built)[:2])
        ]
        if good:
            detail += f" A suitable one, {good[-1].version}, is installed too."
            yield Hypothesis("library-shadowed", (sign.line, good[-1].line), detail)
        elif copies := seen.lines("several-cudnns"):
            yield Hypothesis("library-shadowed", (sign.line, *copies), detail, others=("cudnn-version-mismatch",))
        elif (other := seen.lines("brings-cudnn")) and not seen.installed("cudnn") and not seen.searched:
            detail += " Another library that is imported first may have loaded its own."
            yield Hypothesis("library-shadowed", (sign.line, other[0]), detail, others=("cudnn-version-mismatch",))
        else:
            only = seen.searched or any(starts_with(has, package.version) for package in seen.installed("cudnn"))
            yield Hypothesis(
                "cudnn-version-mismatch", (sign.line,), detail, others=() if only else ("library-shadowed",)
            )
    if not seen.seen("cudnn-refused") and (cut := seen.lines("cudnn-must-match")):
        yield Hypothesis("cudnn-version-mismatch", cut, others=("library-shadowed",))

    def accepted(version: str | None) -> bool:
        return not version or any(accepts_cudnn(release, version) for release in case.releases)

    listed = () if seen.searched or seen.seen("cudnn-loaded") or not case.dated else seen.installed("cudnn")
    if seen.registered and listed and all("." in each.version and not accepted(each.version) for each in listed):
        detail = f"{case.title} needs cuDNN {case.releases[0].built_cudnn}. If it loads this one, convolutions fail."
        yield Hypothesis("cudnn-version-mismatch", (listed[-1].line,), detail, severity="warning")
    for load in seen.loads:
        if load.name == "cudnn" and case.releases and load.picked and not accepted(load.picked.version):
            lines = tuple(f"{copy.path}: {copy.version or 'version unknown'}" for copy in (load.picked, *load.others))
            detail = f"{case.title} needs cuDNN {case.releases[0].built_cudnn} and loads {load.picked.version}."
            shadows = any(copy.version and accepted(copy.version) for copy in load.others)
            detail += f" The copy that is in the way is {load.picked.path}." if shadows else ""
            yield Hypothesis("library-shadowed" if shadows else "cudnn-version-mismatch", lines, detail)


def unnamed_libraries(case: Evidence) -> Iterator[Hypothesis]:
    """Recent releases don't name what is missing, but a listing beside the log may show it."""
    seen = case.seen
    lines = seen.lines("libraries-skipped", "no-runtime")
    quiet = not lines  # then only the versions speak, and any other fault counts first
    if quiet and seen.registered == 0 and not (seen.searched or case.refusals()):
        lines = seen.lines("gpu-count", "gpu-none", "empty-list")
    if not lines or seen.registered or any(not load.loaded for load in seen.loads):
        return
    if (sought := seen.lines("cudnn-sought")) and not (quiet or seen.installed("cudnn") or seen.seen("no-runtime")):
        detail = "The text shows a CUDA that has no cuDNN beside it."
        yield Hypothesis("cudnn-missing", (*lines, *sought), detail, others=("cuda-libs-missing",), weak=True)
    if not case.dated:
        return
    for name, built in (
        ("cuda", {release.built_cuda for release in case.releases}),
        ("cudnn", {release.built_cudnn for release in case.releases}),
    ):
        # Before CUDA 11, each minor version has its own file names.
        wanted = {each if name == "cuda" and numbers(each) < (11,) else each.partition(".")[0] for each in built}
        has = seen.installed(name)
        if has and not any(starts_with(package.version, each) for package in has for each in wanted):
            needs = " or ".join(sorted(wanted, key=numbers))
            title = "CUDA" if name == "cuda" else "cuDNN"
            detail = f"{case.title} needs {title} {needs}; this machine has {has[-1].version}."
            yield Hypothesis(f"{name}-version-mismatch", (*lines, has[-1].line), detail, weak=quiet)
    listed = [package for package in seen.installed("cuda") if re.match(r"(nvidia-)?cuda[t-]", package.line)]
    if listed and not seen.installed("cudnn") and not seen.seen("no-runtime") and not quiet:
        detail = "The list of packages has CUDA and no cuDNN."
        yield Hypothesis("cudnn-missing", (*lines, listed[-1].line), detail, others=("cuda-libs-missing",), weak=True)


def _lines(loads: list[Load]) -> tuple[str, ...]:
    return tuple(load.line or f"{load.file} doesn't load" for load in loads)
