"""The rules of diagnosis for a Python that stops while it imports TensorFlow or reads a model."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from provisioner.diagnosis.evidence import Evidence
from provisioner.diagnosis.hypothesis import Hypothesis
from provisioner.model import LINUX, WINDOWS
from provisioner.versions import numbers


def import_faults(evidence: Evidence) -> Iterator[Hypothesis]:
    """Find why an import or a model's loading stopped: no AVX, a missing DLL, or an unfit numpy, h5py or protobuf."""
    observed = evidence.observed
    if (lines := observed.lines("no-decode")) and observed.signs_of("saved-model", "tensorflow"):
        yield Hypothesis("h5py-mismatch", lines)
    elif lines and not observed.signs_of("python", "traceback"):
        yield Hypothesis("h5py-mismatch", lines, "Keras says this when it reads a model with h5py 3.", weak=True)
    processor = observed.lines("old-processor")[:1]
    if (
        (lines := observed.lines("illegal-instruction"))
        and not observed.registered
        and (processor or _mentions_python(evidence))
    ):
        yield Hypothesis("cpu-no-avx", (*lines, *processor))
    elif lines and not observed.registered:
        detail = "If this program loads TensorFlow, the processor probably lacks AVX."
        yield Hypothesis(
            "cpu-no-avx", lines, detail, severity="error" if observed.signs_of("only-illegal") else "warning"
        )
    elif (
        processor
        and (lines := observed.lines("host-died"))
        and observed.signs_of("tensorflow")
        and not observed.signs_of("cpu-features")
    ):
        yield Hypothesis("cpu-no-avx", (*lines, *processor), "A notebook doesn't show why Python stopped.", weak=True)
    if (lines := observed.lines("numpy-alias")) and observed.signs_of("raised") and not observed.registered:
        yield Hypothesis("numpy-mismatch", lines, weak=True)
    for sign in observed.signs_of("conflict"):
        yield Hypothesis(f"{sign.values[0].lower()}-mismatch", (sign.line,), weak=True)
    lines = observed.lines("dll-failed") or (
        observed.lines("wrapper-missing") if evidence.machine.platform == WINDOWS else ()
    )
    if not lines and not observed.signs_of("last-words") and not observed.loads and not observed.searched:
        yield from _reason_cut_off(evidence)
    if not lines or evidence.shows(*evidence.causes.codes("import")):
        return
    module = (observed.value("dll-failed") or "_pywrap").lower()
    if module in ("defs", "_errors", "h5"):
        yield Hypothesis("h5py-mismatch", lines)
    elif module == "_multiarray_umath":
        yield Hypothesis("numpy-mismatch", lines)
    elif "pywrap" not in module and "tf" not in module:
        return
    elif observed.signs_of("dll-not-started"):
        # Recent builds crash in the same way inside an outdated msvcp140.dll.
        recent = evidence.narrowed and not any(WINDOWS in build.platforms for build in evidence.builds)
        has_avx = evidence.machine.avx or observed.signs_of("new-processor") or (recent and not processor)
        likely, other = ("msvc-runtime-missing", "cpu-no-avx")[:: 1 if has_avx else -1]
        yield Hypothesis(likely, (*lines, *processor), others=(other,))
    elif processor and not evidence.machine.avx:
        yield Hypothesis("cpu-no-avx", (*lines, *processor), others=("msvc-runtime-missing",))
    elif _links_cuda(evidence):
        yield from _other_cuda(evidence, lines)
        others: tuple[str, ...] = ("cuda-version-mismatch", "cudnn-missing", "msvc-runtime-missing")
        yield Hypothesis("cuda-libs-missing", lines, "This release can't be imported without CUDA.", "", others, True)
    else:
        others = ("cpu-no-avx",) if evidence.dated or evidence.before_catalog else ("cpu-no-avx", "cuda-libs-missing")
        yield Hypothesis("msvc-runtime-missing", lines, others=others)


def _reason_cut_off(evidence: Evidence) -> Iterator[Hypothesis]:
    """Name the possible causes of a failed import, where the line that says why wasn't pasted."""
    observed = evidence.observed
    if not (lines := observed.lines("runtime-failed")) or observed.registered:
        return
    if processor := observed.lines("old-processor")[:1]:
        yield Hypothesis("cpu-no-avx", (*lines, *processor), others=("msvc-runtime-missing",), weak=True)
    if _links_cuda(evidence):
        yield from (replace(hypothesis, weak=True) for hypothesis in _other_cuda(evidence, lines))
    others = ("msvc-runtime-missing",) * (observed.machine.platform != LINUX) + ("cpu-no-avx", "cuda-libs-missing")
    fix = "Give `gpuenv explain` the whole traceback: the reason is in the line that starts with ImportError."
    yield Hypothesis("import-failed", lines, "Importing TensorFlow failed.", fix, others, weak=True)


def _other_cuda(evidence: Evidence, lines: tuple[str, ...]) -> Iterator[Hypothesis]:
    """Find an installed CUDA of the wrong version, for a release that can't be imported without its own."""
    built = numbers(next(iter(evidence.catalog.releases.values())).built_cuda)
    installed = evidence.observed.installed("cuda")
    has = [numbers(package.version)[:2] for package in installed]
    if has and (min(has) >= built if evidence.before_catalog else evidence.dated and built not in has):
        detail = f"{evidence.title} can't be imported with this CUDA."
        yield Hypothesis("cuda-version-mismatch", (*lines, installed[-1].line), detail)


def _mentions_python(evidence: Evidence) -> bool:
    return bool(evidence.observed.tensorflow or evidence.observed.signs_of("tensorflow", "python", "r", "knime"))


def _links_cuda(evidence: Evidence) -> bool:
    if evidence.observed.value("dll-failed"):  # Python names the module from 3.8 on, and no such release runs there
        return False
    # The later releases with this traceback check for the Visual C++ runtime first, or lie in tensorflow_core.
    first = not evidence.dated or any(build.separate_gpu_package for build in evidence.builds)
    early = evidence.links_cuda or bool(
        evidence.observed.signs_of("swig") and first and not evidence.observed.signs_of("old-layout")
    )
    names = {package.name for package in evidence.observed.packages if package.name.startswith("tensorflow")}
    return early and evidence.observed.gpu_build is not False and names != {"tensorflow"}
