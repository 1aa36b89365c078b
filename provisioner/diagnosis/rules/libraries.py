"""The rules of diagnosis for CUDA's and cuDNN's libraries: missing, of another version, or shadowed."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

from provisioner.decide.compatibility import accepts_cudnn
from provisioner.diagnosis.evidence import Evidence, cudnn_version, suffix_of, supplies
from provisioner.diagnosis.hypothesis import Hypothesis
from provisioner.diagnosis.observation import STATED_CUDA, Load, Package, missing_dependency
from provisioner.versions import numbers, starts_with

_STORE = re.compile(r"windowsapps|pythonsoftwarefoundation\.python", re.I)


def missing_libraries(evidence: Evidence) -> Iterator[Hypothesis]:
    """Find why libraries that TensorFlow names don't load: absent, damaged, off the path or of another version."""
    for hypothesis in _missing(evidence):
        file = evidence.observed.value("damaged-file") or ""
        if file and hypothesis.code.endswith("-missing") and file.rpartition("/")[2] in "".join(hypothesis.evidence):
            fix = "Delete that file. Unless it hid a good copy, install the library again."
            hypothesis = replace(
                hypothesis, detail=f"{file} is damaged, and the loader stops at it.", fix=fix, others=()
            )
        yield hypothesis


def _missing(evidence: Evidence) -> Iterator[Hypothesis]:
    observed = evidence.observed
    toolkit = [load for load in evidence.toolkit_loads() if not load.loaded]
    cudnn = [load for load in observed.loads if load.name.startswith("cudnn") and not load.loaded]
    store = _STORE.search(observed.python or "") or (observed.signs_of("store-python") and not observed.searched)
    if (toolkit or cudnn) and store and not any(load.loaded for load in evidence.toolkit_loads()):
        shown = observed.lines("store-python")[:1] or (observed.python or "",)
        yield Hypothesis("store-python", (*shown, *_lines(toolkit + cudnn)))
    elif toolkit and _asked_by_another_cudnn(evidence, toolkit):
        detail = f"This cuDNN was built for another CUDA than TensorFlow's: it asks for {toolkit[0].file}."
        fix = "Install the cuDNN that is made for TensorFlow's CUDA."
        yield Hypothesis("cudnn-version-mismatch", _lines(toolkit), detail, fix)
    elif toolkit:
        yield _missing_toolkit(evidence, toolkit, cudnn)
        if cudnn and all(load.others for load in toolkit) and not (cudnn[0].others or observed.installed("cudnn")):
            yield Hypothesis("cudnn-missing", _lines(cudnn), f"There is no {cudnn[0].file}, on or off the search path.")
    elif cudnn and not observed.signs_of("zlib", "cudnn-dependency", "mixed-libraries", "cuda-part-missing"):
        wanted = numbers(suffix_of(cudnn[0]))[:1]
        has = observed.installed("cudnn")
        if other := _other_version(evidence, cudnn):
            yield Hypothesis(
                "cudnn-version-mismatch", (*_lines(cudnn), other), f"{evidence.title} asks for {cudnn[0].file}."
            )
        elif wanted and has and all(numbers(package.version)[:1] != wanted for package in has):
            detail = f"{evidence.title} needs cuDNN {wanted[0]}; this machine has {has[-1].version}."
            yield Hypothesis("cudnn-version-mismatch", (*_lines(cudnn), has[-1].line), detail)
        else:
            sure = observed.installed("cudnn") or observed.searched or cudnn[0].name != "cudnn"
            others = () if sure else ("cudnn-version-mismatch",)
            yield Hypothesis(
                "cudnn-missing", _lines(cudnn), f"{evidence.title} asks for {cudnn[0].file}.", others=others
            )


def _asked_by_another_cudnn(evidence: Evidence, absent: list[Load]) -> bool:
    asked = {sign.values[0] for sign in evidence.observed.signs_of("asked-by-cudnn")}
    if any(load.file not in asked for load in absent):
        return False
    if not evidence.dated:
        return bool(evidence.observed.registered or evidence.observed.signs_of("cudnn-loaded"))
    return not any(supplies(evidence.catalog.cuda[build.built_cuda], absent[0]) for build in evidence.builds)


def _missing_toolkit(evidence: Evidence, absent: list[Load], cudnn: list[Load]) -> Hypothesis:
    loaded = [load for load in evidence.toolkit_loads() if load.loaded]
    wanted = " or ".join(dict.fromkeys(build.built_cuda for build in evidence.builds)) if evidence.narrowed else ""
    wanted = wanted or (suffix_of(absent[0]) if evidence.before_catalog else "")
    needs = f"{evidence.title} was built for CUDA {wanted}" if wanted else f"{evidence.title} asks for {absent[0].file}"
    lines = _lines(absent + cudnn)
    installed = evidence.observed.installed("cuda")
    if all(lacking := [missing_dependency(load.line) for load in absent]):
        detail = f"{absent[0].file} is there, but needs {lacking[0]}, which doesn't load."
        return Hypothesis(
            "cuda-version-mismatch" if evidence.observed.signs_of("later-cusolver") else "cuda-libs-missing",
            lines,
            detail,
        )
    nowhere = [load for load in absent if not load.others]
    if not nowhere:
        return Hypothesis("cuda-libs-missing", lines, f"{needs}. The files exist, off the search path.")
    # Toolkits share some names, so a few of the files may be another one's.
    another = installed and not any(_toolkit_has(evidence, package, nowhere) for package in installed)
    if nowhere != absent and not another:
        files = " or ".join(load.file for load in nowhere)
        return Hypothesis("cuda-libs-missing", lines, f"{needs}. There is no {files}, on or off the search path.")
    if other := _other_version(evidence, absent):
        return Hypothesis("cuda-version-mismatch", (other, *lines), f"{needs}.")
    # A toolkit that has each library that loaded and none that didn't has left its fingerprint.
    matching = [
        cuda.version
        for cuda in evidence.catalog.cuda.values()
        if loaded and all(supplies(cuda, load) for load in loaded) and not any(supplies(cuda, x) for x in absent)
    ]
    suitable = [package for package in installed if _toolkit_has(evidence, package, absent)]
    if matching and not (suitable and len(loaded) < len(absent)):
        has = " to ".join(dict.fromkeys((matching[0], matching[-1])))
        return Hypothesis("cuda-version-mismatch", lines, f"{needs}; the libraries that load are those of CUDA {has}.")
    runtime = [load for load in absent if load.name == "cudart"]
    if (
        runtime
        and len(absent) > 2
        and not suitable
        and any(_toolkit_has(evidence, package, runtime) for package in installed)
    ):
        detail = f"{needs}. Not even the files that CUDA {installed[-1].version} has are found."
        return Hypothesis("cuda-libs-missing", lines, detail, others=("cuda-version-mismatch",))
    if runtime and not evidence.observed.signs_of("cuda-installed"):  # a folder on the search path may well be gone
        stated = [Package("cuda", sign.values[0], sign.line) for sign in evidence.observed.best_signs(*STATED_CUDA)]
        if stated and not any(_toolkit_has(evidence, package, runtime) for package in stated):
            installed, suitable = tuple(stated), []
    if installed and not suitable and not evidence.observed.registered:
        detail = f"{needs}; this machine has {installed[-1].version}."
        return Hypothesis("cuda-version-mismatch", (installed[-1].line, *lines), detail)
    if installed or loaded or evidence.observed.searched:
        return Hypothesis("cuda-libs-missing", lines, f"{needs}.")
    if toolkits := _lacking_just(evidence, absent):
        detail = f"{needs}; these are just the files that CUDA {toolkits[-1]} lacks."
        return Hypothesis("cuda-version-mismatch", lines, detail, others=("cuda-libs-missing",))
    if any(load.name == "cudnn" and load.loaded for load in evidence.observed.loads):
        detail = f"{needs}. cuDNN loads, so some CUDA was installed."
        return Hypothesis("cuda-version-mismatch", lines, detail, others=("cuda-libs-missing",))
    return Hypothesis("cuda-libs-missing", lines, f"{needs}.", others=("cuda-version-mismatch",))


def _lacking_just(evidence: Evidence, absent: list[Load]) -> list[str]:
    """The toolkits that lack these libraries and no others. From 2.5 on, a log is silent on those that load."""
    names = {load.name.removesuffix("lt") for load in absent}
    if not evidence.narrowed:
        return []
    build = min(reversed(evidence.builds), key=lambda build: len(build.unused))
    in_order = evidence.catalog.cuda[build.built_cuda].libraries  # as TensorFlow opens them, before it registers a GPU
    checked = tuple(name for name in in_order if name not in build.unused)
    if names == {"cudart"} or names >= set(checked):  # cudart is tried on import, before all others
        return []
    # The log's start may be cut off. If one that it passes over lies between those that fail, the rest still tells.
    rest = checked[min((checked.index(name) for name in names if name in checked), default=0) :]
    shown = checked if set(rest[: len(names)]) == names else rest
    wanted = [Load(each.file, False) for each in evidence.catalog.libraries(build, evidence.machine.platform)]
    return [
        cuda.version
        for cuda in evidence.catalog.cuda.values()
        if names == {load.name for load in wanted if load.name in shown and not supplies(cuda, load)}
    ]


def _toolkit_has(evidence: Evidence, toolkit: Package, loads: list[Load]) -> bool:
    """Whether a toolkit of this version has these files."""
    bare = "." not in toolkit.version  # "CUDA 10" may be any 10.x
    family = [cuda for cuda in evidence.catalog.cuda.values() if bare and starts_with(cuda.version, toolkit.version)]
    if like := evidence.toolkit(toolkit.version):
        return any(all(supplies(cuda, load) or not suffix_of(load) for load in loads) for cuda in (like, *family))
    if bare:
        return all(starts_with(suffix_of(load) or toolkit.version, toolkit.version) for load in loads)
    return all(starts_with(toolkit.version, suffix_of(load)) for load in loads)


def _other_version(evidence: Evidence, absent: list[Load]) -> str | None:
    """The line of a listing that has one of these libraries, but in no version that would do."""
    tried = {load.file.lower() for load in evidence.observed.loads}
    listed = [Load(sign.values[0], False, sign.line) for sign in evidence.observed.signs_of("file")]
    for load in absent:
        same = [x for x in listed if x.name[:5] == load.name[:5] and x.file.lower() not in tried]
        if load.name == "cudart" and any(
            _toolkit_has(evidence, Package("cuda", suffix_of(x) or "0"), [load]) for x in same
        ):
            continue  # CUDA 11.2's libcudart.so.11.2.152 is the libcudart.so.11.0
        if same and not any(starts_with(suffix_of(x), suffix_of(load)) for x in same):
            return same[-1].line
    return None


def wrong_cudnn(evidence: Evidence) -> Iterator[Hypothesis]:
    """Find a cuDNN that loads and has the wrong version, and tell whether it hides a suitable one."""
    observed = evidence.observed
    for sign in observed.signs_of("cudnn-refused")[-1:]:
        has, built = map(cudnn_version, sign.values)
        detail = f"TensorFlow was built with cuDNN {built} and loaded {has}."
        earlier = [
            Package("cudnn", cudnn_version(each.values[0]), each.line) for each in observed.signs_of("cudnn-loaded")
        ]
        exact = "compatibility version" in sign.line  # these early releases refuse a later minor version too
        good = [
            package
            for package in (*earlier, *observed.installed("cudnn"))
            if numbers(package.version)[:1] == numbers(built)[:1]
            and numbers(package.version)[:2] >= numbers(built)[:2]
            and numbers(package.version)[:2] != numbers(has)[:2]
            and (not exact or numbers(package.version)[:2] == numbers(built)[:2])
        ]
        if good:
            detail += f" A suitable one, {good[-1].version}, is installed too."
            yield Hypothesis("library-shadowed", (sign.line, good[-1].line), detail)
        elif (other := observed.lines("brings-cudnn")) and not observed.installed("cudnn") and not observed.searched:
            detail += " Another library that is imported first may have loaded its own."
            yield Hypothesis("library-shadowed", (sign.line, other[0]), detail, others=("cudnn-version-mismatch",))
        else:
            only = observed.searched or any(
                starts_with(has, package.version) for package in observed.installed("cudnn")
            )
            yield Hypothesis(
                "cudnn-version-mismatch", (sign.line,), detail, others=() if only else ("library-shadowed",)
            )
    if not observed.signs_of("cudnn-refused") and (cut := observed.lines("cudnn-must-match")):
        yield Hypothesis("cudnn-version-mismatch", cut, others=("library-shadowed",))

    def accepted(version: str | None) -> bool:
        return not version or any(accepts_cudnn(build, version) for build in evidence.builds)

    listed = (
        ()
        if observed.searched or observed.signs_of("cudnn-loaded") or not evidence.dated
        else observed.installed("cudnn")
    )
    if observed.registered and listed and all("." in each.version and not accepted(each.version) for each in listed):
        detail = (
            f"{evidence.title} needs cuDNN {evidence.builds[0].built_cudnn}. If it loads this one, convolutions fail."
        )
        yield Hypothesis("cudnn-version-mismatch", (listed[-1].line,), detail, severity="warning")
    for load in observed.loads:
        if load.name == "cudnn" and evidence.builds and load.picked and not accepted(load.picked.version):
            lines = tuple(f"{copy.path}: {copy.version or 'version unknown'}" for copy in (load.picked, *load.others))
            detail = f"{evidence.title} needs cuDNN {evidence.builds[0].built_cudnn} and loads {load.picked.version}."
            shadows = any(copy.version and accepted(copy.version) for copy in load.others)
            detail += f" The copy that is in the way is {load.picked.path}." if shadows else ""
            yield Hypothesis("library-shadowed" if shadows else "cudnn-version-mismatch", lines, detail)


def unnamed_libraries(evidence: Evidence) -> Iterator[Hypothesis]:
    """Infer what is missing from a package listing beside the log, since recent releases don't name the library."""
    observed = evidence.observed
    lines = observed.lines("libraries-skipped", "no-runtime")
    quiet = not lines  # then only the versions speak, and any other fault counts first
    if quiet and observed.registered == 0 and not (observed.searched or evidence.refusals()):
        lines = observed.lines("gpu-count", "gpu-none", "empty-list")
    if not lines or observed.registered or any(not load.loaded for load in observed.loads):
        return
    if not evidence.dated or observed.signs_of("cuda-wheels"):  # with pip's own CUDA, the system's doesn't count
        return
    for name, built in (
        ("cuda", {build.built_cuda for build in evidence.builds}),
        ("cudnn", {build.built_cudnn for build in evidence.builds}),
    ):
        # Before CUDA 11, each minor version has its own file names.
        wanted = {each if name == "cuda" and numbers(each) < (11,) else each.partition(".")[0] for each in built}
        has = observed.installed(name)
        if has and not any(starts_with(package.version, each) for package in has for each in wanted):
            needs = " or ".join(sorted(wanted, key=numbers))
            title = "CUDA" if name == "cuda" else "cuDNN"
            detail = f"{evidence.title} needs {title} {needs}; this machine has {has[-1].version}."
            yield Hypothesis(f"{name}-version-mismatch", (*lines, has[-1].line), detail, weak=quiet)
    listed = [package for package in observed.installed("cuda") if re.match(r"(nvidia-)?cuda[t-]", package.line)]
    if listed and not observed.installed("cudnn") and not observed.signs_of("no-runtime") and not quiet:
        detail = "The list of packages has CUDA and no cuDNN."
        yield Hypothesis("cudnn-missing", (*lines, listed[-1].line), detail, others=("cuda-libs-missing",), weak=True)


def _lines(loads: list[Load]) -> tuple[str, ...]:
    return tuple(load.line or f"{load.file} doesn't load" for load in loads)
