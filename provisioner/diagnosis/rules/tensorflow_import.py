"""The rules of diagnosis for a Python that stops while it imports TensorFlow or reads a model."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from provisioner.decide.request import package_name
from provisioner.diagnosis.evidence import Evidence
from provisioner.diagnosis.hypothesis import Hypothesis
from provisioner.model import LINUX, WINDOWS
from provisioner.versions import numbers


def import_faults(case: Evidence) -> Iterator[Hypothesis]:
    seen = case.seen
    if (lines := seen.lines("no-decode")) and seen.seen("saved-model", "tensorflow"):
        yield Hypothesis("h5py-mismatch", lines)
    elif lines and not seen.seen("python", "traceback"):
        yield Hypothesis("h5py-mismatch", lines, "Keras says this when it reads a model with h5py 3.", weak=True)
    processor = seen.lines("old-processor", "lacks-avx")[:1]
    if (lines := seen.lines("illegal-instruction")) and not seen.registered and (processor or _of_python(case)):
        yield Hypothesis("cpu-no-avx", (*lines, *processor))
    elif lines and not seen.registered:
        detail = "If this program loads TensorFlow, the processor probably lacks AVX."
        yield Hypothesis("cpu-no-avx", lines, detail, severity="error" if seen.seen("only-illegal") else "warning")
    elif processor and (lines := seen.lines("host-died")) and seen.seen("tensorflow") and not seen.seen("cpu-features"):
        yield Hypothesis("cpu-no-avx", (*lines, *processor), "A notebook doesn't show why Python stopped.", weak=True)
    if (lines := seen.lines("numpy-symbolic")) and _may_exceed(case, case.causes.messages["numpy-symbolic"].cap):
        detail = "The program's own code can cause this too, by giving a tensor to NumPy."
        yield Hypothesis("numpy-mismatch", lines, detail, weak=True)
    if (lines := seen.lines("numpy-alias")) and seen.seen("raised") and not seen.registered:
        yield Hypothesis("numpy-mismatch", lines, weak=True)
    for sign in seen.seen("conflict"):
        yield Hypothesis(f"{sign.values[0].lower()}-mismatch", (sign.line,), weak=True)
    lines = seen.lines("dll-failed") or (seen.lines("wrapper-missing") if case.machine.platform == WINDOWS else ())
    if not lines and not seen.seen("last-words") and not seen.loads and not seen.searched:
        yield from _reason_cut_off(case)
    if not lines or seen.seen("protobuf", "protobuf-4", "numpy", "numpy-2", "h5py", "msvc", "no-avx"):
        return
    module = (seen.value("dll-failed") or "_pywrap").lower()
    if module in ("defs", "_errors", "h5"):
        yield Hypothesis("h5py-mismatch", lines)
    elif module == "_multiarray_umath":
        yield Hypothesis("numpy-mismatch", lines)
    elif "pywrap" not in module and "tf" not in module:
        return
    elif seen.seen("dll-not-started"):
        # Recent builds crash in the same way inside an outdated msvcp140.dll.
        recent = case.narrowed and not any(WINDOWS in release.platforms for release in case.releases)
        has_avx = case.machine.avx or seen.seen("new-processor") or (recent and not processor)
        likely, other = ("msvc-runtime-missing", "cpu-no-avx")[:: 1 if has_avx else -1]
        yield Hypothesis(likely, (*lines, *processor), others=(other,))
    elif processor and not case.machine.avx:
        yield Hypothesis("cpu-no-avx", (*lines, *processor), others=("msvc-runtime-missing",))
    elif _links_cuda(case):
        yield from _other_cuda(case, lines)
        others: tuple[str, ...] = ("cuda-version-mismatch", "cudnn-missing", "msvc-runtime-missing")
        yield Hypothesis("cuda-libs-missing", lines, "This release can't be imported without CUDA.", "", others, True)
    else:
        others = ("cpu-no-avx",) if case.dated or case.ancient else ("cpu-no-avx", "cuda-libs-missing")
        yield Hypothesis("msvc-runtime-missing", lines, others=others)


def _reason_cut_off(case: Evidence) -> Iterator[Hypothesis]:
    """The import failed, and the line that says why wasn't pasted."""
    seen = case.seen
    if not (lines := seen.lines("runtime-failed")) or seen.registered:
        return
    if processor := seen.lines("old-processor", "lacks-avx")[:1]:
        yield Hypothesis("cpu-no-avx", (*lines, *processor), others=("msvc-runtime-missing",), weak=True)
    if _links_cuda(case):
        yield from (replace(suspect, weak=True) for suspect in _other_cuda(case, lines))
    others = ("msvc-runtime-missing",) * (seen.machine.platform != LINUX) + ("cpu-no-avx", "cuda-libs-missing")
    fix = "Explain the whole traceback: the reason is in the line that starts with ImportError."
    yield Hypothesis("import-failed", lines, "Importing TensorFlow failed.", fix, others, weak=True)


def _other_cuda(case: Evidence, lines: tuple[str, ...]) -> Iterator[Hypothesis]:
    """For a release that links CUDA, and so can't be imported without its own."""
    built = numbers(next(iter(case.catalog.releases.values())).built_cuda)
    installed = case.seen.installed("cuda")
    has = [numbers(package.version)[:2] for package in installed]
    if has and (min(has) >= built if case.ancient else case.dated and built not in has):
        detail = f"{case.title} can't be imported with this CUDA."
        yield Hypothesis("cuda-version-mismatch", (*lines, installed[-1].line), detail)


def _may_exceed(case: Evidence, cap: str) -> bool:
    """Whether the release may need this cap, and the package may be beyond it."""
    from packaging.requirements import Requirement

    name, _, limit = cap.partition("<")
    own = [Requirement(each) for release in case.releases[:1] for each in release.caps if package_name(each) == name]
    within = any(numbers(package.version) < numbers(limit) for package in case.seen.installed(name))
    return not within and (case.ancient or any(limit not in each.specifier for each in own))


def _of_python(case: Evidence) -> bool:
    return bool(case.seen.tensorflow or case.seen.seen("tensorflow", "python", "r", "knime"))


def _links_cuda(case: Evidence) -> bool:
    if case.seen.value("dll-failed"):  # Python names the module from 3.8 on, and no such release runs there
        return False
    # The later releases with this traceback check for the Visual C++ runtime first, or lie in tensorflow_core.
    first = not case.dated or any(release.separate_gpu_package for release in case.releases)
    early = case.links_cuda or bool(case.seen.seen("swig") and first and not case.seen.seen("old-layout"))
    names = {package.name for package in case.seen.packages if package.name.startswith("tensorflow")}
    return early and case.seen.gpu_build is not False and names != {"tensorflow"}
