"""Judges one start of an interpreter: by `diagnose`, and by the facts that no log holds."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from provisioner.catalog.causes import Causes, Group
from provisioner.catalog.schema import Catalog
from provisioner.decide.request import package_name
from provisioner.diagnosis.diagnose import diagnose
from provisioner.diagnosis.doctor.gpu_memory import CardMemory
from provisioner.diagnosis.doctor.inspection import Inspection, LibraryRow, inside
from provisioner.diagnosis.evidence import Evidence, evidence_from
from provisioner.diagnosis.hypothesis import Hypothesis
from provisioner.diagnosis.observation import Observation
from provisioner.diagnosis.verify import checks
from provisioner.diagnosis.verify.device import choose_device
from provisioner.model import Env, Finding, Machine, Severity, advice, faults
from provisioner.probe_report import ProbeReport
from provisioner.versions import minor_of, numbers

ABSENT = ("cuda-libs-missing", "cudnn-missing")  # a library doesn't load, and no other version explains that

_ABOUT_THE_GPU: tuple[Group, ...] = ("build", "driver", "hardware", "library", "memory")
_ILLEGAL_INSTRUCTION = (-4, 128 + 4, 0xC000001D)
_KERAS_USES_XLA = (2, 11)  # from here on, a plain `fit` needs ptxas and libdevice
_TOO_LITTLE_MIB = 700  # a context, with cuDNN's and cuBLAS's handles, takes about this much


def judge_start(
    inspection: Inspection, observed: Observation, own: Env | None, catalog: Catalog, causes: Causes
) -> list[Finding]:
    """Find the faults of one start. `own` is the env if gpuenv made it; its prefix must be a real path."""
    found = _findings_of_start(inspection, observed, own, catalog, causes)
    cardless = not observed.machine.gpus and not faults(observed.machine.findings)
    failure = next((each for each in probe_failures(inspection, cardless) if each.code == "import-failed"), None)
    refused = any(step.facts.get("refusal") for step in inspection.report.steps)
    if failure and not (faults(found) or refused):  # the cause that hid this symptom was left out as being the card's
        cause = causes.by_code[failure.code]
        found.append(Finding(cause.code, "error", cause.cause, failure.evidence, advice(cause.cure)))
    return found


def _findings_of_start(
    inspection: Inspection, observed: Observation, own: Env | None, catalog: Catalog, causes: Causes
) -> list[Finding]:
    machine, observed = observed.machine, replace(observed, stack=own.stack if own else None)
    cardless = not machine.gpus and not faults(machine.findings)
    certain = against_stack(inspection, observed, own, catalog, causes) if own else []
    if not inspection.python.get("tensorflow"):
        return certain if own else [*_not_activated(observed, causes), *_shadowing_cudnn(inspection)]
    for_cpu = own is not None and own.stack.cuda is None
    if cardless or for_cpu:  # TensorFlow's complaints about the driver are then no news
        observed = replace(observed, loads=tuple(load for load in observed.loads if load.name != "cuda"))
    evidence = evidence_from(observed, catalog, causes)
    more = [
        *_packages_past_caps(evidence, own),
        *probe_failures(inspection, cardless),
        *_mixed_cudnn_parts(inspection),
        *_missing_compiler_files(inspection),
    ]
    found = list(diagnose(observed, catalog, causes, more).findings)
    if blocked := list(_shadowing_damaged_file(inspection)):
        explained = (*ABSENT, *causes.codes("symptom"))
        found = [*blocked, *(finding for finding in found if finding.code not in explained)]
    if own:  # its stack says more than the catalogue can: which files are its own, and which CUDA was chosen
        known = causes.codes("hardware", "library", "symptom") if certain else causes.codes("hardware")
        found = [*certain, *(finding for finding in found if finding.code not in known)]
    if not (cardless or for_cpu):
        return found
    about_gpu = [finding for finding in found if finding.code in (*causes.codes(*_ABOUT_THE_GPU), "gpu-not-registered")]
    rest = [finding for finding in found if finding not in about_gpu]
    if own:
        return rest + [finding for finding in about_gpu if finding.code in causes.codes("library") and not for_cpu]
    later = (finding for finding in about_gpu if finding.code in causes.codes("library", "build"))
    imported = bool(inspection.facts("import"))
    return rest + [replace(finding, severity="warning") if imported else finding for finding in later]


def lost_frameworks(inspection: Inspection, own: Env | None) -> Iterator[Finding]:
    for each in own.stack.frameworks if own else ():
        if not inspection.python.get(each.name):
            yield Finding("import-failed", "error", f"The env's {each.title} is gone.")


def against_stack(
    inspection: Inspection, observed: Observation, env: Env, catalog: Catalog, causes: Causes
) -> list[Finding]:
    """Judge the start against the env's recorded stack, by the rules of `verify`."""
    steps = [step for step in inspection.report.steps if step.kind == "import" and not step.error]
    steps += [*inspection.opened, *(step for step in inspection.report.steps if step.kind in ("ptxas", "libdevice"))]
    where = replace(choose_device(env, observed.machine), findings=())
    result = checks.judge_verification(
        env, "libraries", where, ProbeReport(tuple(steps)), lambda text: diagnose(observed, catalog, causes)
    )
    return list(faults(result.findings))


def _not_activated(observed: Observation, causes: Causes) -> Iterator[Finding]:
    if lines := observed.lines("activation-failed"):
        known = causes.by_code["activation-failed"]
        yield Finding(known.code, "error", known.cause, lines, advice(known.cure))


def _shadowing_cudnn(inspection: Inspection) -> Iterator[Finding]:
    """Find an old cuDNN that hides a newer one. It is the only fault to tell without a TensorFlow's needs."""
    for row in inspection.rows:
        has = numbers(row.version or "")[:2]
        newer = [other for other in row.namesakes if other.on_path and numbers(other.version or "")[:2] > has]
        if row.name == "cudnn" and has and newer:
            best = max(newer, key=lambda other: numbers(other.version or ""))
            message = f"Programs that ask for {row.file} get cuDNN {row.version}, which hides {best.version}."
            yield Finding("library-shadowed", "error", message, _copies(row))


def _shadowing_damaged_file(inspection: Inspection) -> Iterator[Finding]:
    for row in inspection.rows if not inspection.registered else ():
        if copies := row.behind_a_damaged:
            message = f"A damaged {row.file} comes first on the search path, and hides another."
            fix = f"Delete {copies[0].path}, or take its folder off the search path."
            yield Finding(
                "library-shadowed", "error", message, (row.error, *(copy.path for copy in copies)), advice(fix)
            )


def _copies(row: LibraryRow) -> tuple[str, ...]:
    others = (f"{other.path}: {other.version or 'version unknown'}" for other in row.namesakes)
    return (f"{row.path}: {row.version} (loaded)", *others)


def _packages_past_caps(evidence: Evidence, own: Env | None) -> Iterator[Hypothesis]:
    """Find packages beyond their caps. In others' envs, only one that is a whole major version beyond counts."""
    from packaging.requirements import Requirement

    build = evidence.catalog.releases.get(minor_of(evidence.observed.tensorflow or ""))
    for cap in own.stack.caps if own else build.caps if build else ():
        name, allowed = package_name(cap), Requirement(cap).specifier
        code = next((each.code for each in evidence.causes.by_code.values() if each.package == name), "")
        for package in evidence.observed.installed(name) if code else ():
            version = numbers(package.version)[:3]
            limits = [numbers(each.version) for each in allowed if each.operator == "<"]
            if not allowed.contains(".".join(map(str, version))) and (own or any(version[:1] >= x for x in limits)):
                yield Hypothesis(code, (package.line,), f"{evidence.title} needs {cap}.")


def probe_failures(inspection: Inspection, cardless: bool) -> Iterator[Hypothesis]:
    report = inspection.report
    last = tuple(line.rstrip()[:500] for line in report.log.splitlines()[-6:])
    for step in report.steps:
        if step.kind == "import" and step.error and not (cardless and "libcuda.so" in step.error):
            yield Hypothesis("import-failed", tuple(step.error.strip().splitlines()[:6]), weak=True)
        elif step.kind == "devices" and step.error:
            yield Hypothesis("gpu-not-registered", tuple(step.error.strip().splitlines()[:6]), weak=True)
    if step_left := report.unfinished:
        detail = f"It was {step_left.doing}."
        if report.timed_out:
            yield Hypothesis("probe-hung", last, detail)
        elif report.status in _ILLEGAL_INSTRUCTION:
            yield Hypothesis("cpu-no-avx", last, detail)
        else:
            yield Hypothesis("probe-crashed", (f"exit status {report.status}", *last), detail, weak=True)


def _mixed_cudnn_parts(inspection: Inspection) -> Iterator[Hypothesis]:
    for step in inspection.opened if inspection.wanted else ():
        if step.subject.startswith("cudnn_") and step.facts.get("status"):
            detail = "cuDNN's parts come from different versions."
            paths = (row.path for row in inspection.rows if row.path and row.name in ("cudnn", step.subject))
            yield Hypothesis("library-shadowed", tuple(paths), detail)


def _missing_compiler_files(inspection: Inspection) -> Iterator[Hypothesis]:
    needed = numbers(inspection.tensorflow or "")[:2] >= _KERAS_USES_XLA
    severity: Severity = "error" if needed else "warning"
    for name, path in inspection.compiler.items():
        if path is None and inspection.registered:
            detail = "Training a Keras model needs it." if needed else f"TensorFlow finds no {name}; XLA needs it."
            yield Hypothesis(f"{name}-missing", (f"no {name} where TensorFlow looks",), detail, severity=severity)


def user_site_packages(inspection: Inspection, prefix: str, platform: str) -> tuple[str, ...]:
    """The packages that Python takes from the user's folder: the frameworks' chief ones, and any that the env has."""
    user = inspection.python.get("user_site", "")
    own = {name for name, _, folder in inspection.packages if inside(folder, prefix, platform)}
    first = {name: (version, folder) for name, version, folder in reversed(inspection.packages)}
    return tuple(
        f"{name} {version} in {folder}"
        for name, (version, folder) in sorted(first.items())
        if inside(folder, user, platform)
        and (name in own or name.startswith(("tensorflow", "torch", "keras", "numpy", "protobuf", "h5py", "nvidia-")))
    )


def memory_findings(cards: tuple[CardMemory, ...], machine: Machine) -> Iterator[Finding]:
    """Report cards whose memory other programs hold. A full first card is a fault, since TensorFlow starts there."""
    visible = [(gpu, card) for gpu, card in zip(machine.gpus, cards, strict=False) if not gpu.hidden]
    for number, (gpu, card) in enumerate(visible):
        if card.free < card.total // 2:
            full = number == 0 and card.free < _TOO_LITTLE_MIB
            yield Finding(
                "gpu-memory",
                "error" if full else "warning",
                f"Other programs hold the {gpu.name}'s memory: {card.free} of {card.total} MiB are free.",
                card.programs,
                advice(
                    "Close them, or shut down idle notebooks.",
                    "If they are TensorFlow, which takes nearly all by default, "
                    "start them with TF_FORCE_GPU_ALLOW_GROWTH=true.",
                ),
            )
