"""Judges what the probe saw against what the env should be."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from provisioner.catalog.schema import KnimeNodes
from provisioner.decide.commands import rebuild_fix
from provisioner.diagnosis.diagnose import Diagnosis
from provisioner.diagnosis.verify import tf1_layer
from provisioner.diagnosis.verify.device import DeviceChoice
from provisioner.diagnosis.verify.library_checks import WANTS_DRIVER, inside, judge_library
from provisioner.diagnosis.verify.results import Check, Level, LoadedLibrary, Verification
from provisioner.frameworks import TENSORFLOW, TORCH
from provisioner.hosts.knime import node_needs
from provisioner.model import WINDOWS, Env, Finding, Fix, Stack, advice, faults
from provisioner.probe_report import KERNELS, ProbeReport, Step
from provisioner.quoting import shell_join
from provisioner.versions import starts_with

TOLERANCE = 0.01  # of the largest value; TF32, the default from Ampere on, keeps about three digits

_ILLEGAL_INSTRUCTION = (-4, 128 + 4, 0xC000001D)
_OTHER_RELEASE = "Run `gpuenv versions` to see which releases suit this card, and create an env with one of them."
_OTHER_VERSION = {TENSORFLOW: "tensorflow-version-mismatch", TORCH: "torch-version-mismatch"}
_BEYOND_A_REBUILD = ("driver-", "gpu-", "cpu-", "msvc-", "glibc-")  # how the codes of the machine's faults start

Explain = Callable[[str], Diagnosis]  # what `explain` makes of some text from this env


def judge_verification(
    env: Env, level: Level, where: DeviceChoice, report: ProbeReport, explain: Explain, nodes: Sequence[KnimeNodes] = ()
) -> Verification:
    """Turn a probe's report into checks and findings.

    `env.prefix` must be a real path, since the probe reports real paths.
    """
    checks: list[Check] = []
    found: list[tuple[Step, Finding]] = []
    log = report.log if where.device == "gpu" else ""  # with the GPU hidden on purpose, the log complains of that
    for step in report.steps:
        for_knime = step.kind in ("module", "knime")
        detail, finding = (
            _judge_knime_step(step, env, where, nodes) if for_knime else _judge_step(step, env, where, report.log)
        )
        finding = finding and _with_cause(finding, step, env, log, explain)
        finding = finding and _as_caveat(finding, step, env, nodes)
        passed = finding is None or finding.code == "gpu-skipped"
        checks.append(Check(step.name, passed, detail, step.seconds))
        if finding:
            found.append((step, finding))
    if report.unfinished:
        finding = _with_cause(_unfinished_finding(report.unfinished, report, env), report.unfinished, env, log, explain)
        checks.append(Check(report.unfinished.name, False, finding.message, report.unfinished.seconds))
        found.append((report.unfinished, finding))
    if any(step.kind == "matmul" for step, _ in found):  # then XLA's failure says nothing of XLA
        found = [pair for pair in found if pair[1].code != "xla-unavailable"]
    found.sort(key=lambda pair: pair[0].kind != "library")  # a bad library is the cause of what fails after it
    findings = _merged(
        [*where.findings, *(finding for _, finding in found), *node_needs.slow_start(report.steps, nodes)]
    )
    return Verification(
        level=level,
        device=where.device,
        ok=not faults(findings),
        checks=tuple(checks),
        libraries=tuple(
            LoadedLibrary(step.subject, step.facts.get("path"), step.facts.get("version"))
            for step in report.steps
            if step.kind == "library"
        ),
        findings=findings,
        log=report.log,
        import_seconds=next((step.seconds for step in report.steps if step.kind == "import" and not step.error), None),
    )


def _judge_step(step: Step, env: Env, where: DeviceChoice, log: str) -> tuple[str, Finding | None]:
    if step.error:
        return step.error.splitlines()[0], _exception_finding(step, env, where)
    facts = step.facts
    title, version = step.framework.title, env.stack.version_of(step.framework)
    if step.kind == "import":
        detail = f"{title} {facts['version']}" + (f", acting as {facts['claims']}" if "claims" in facts else "")
        if starts_with(facts["version"], ".".join((version or "").partition("+")[0].split(".")[:3])):
            return detail, tf1_layer.judge_import(facts, env) if step.framework is TENSORFLOW else None
        message = f"The env should have {title} {version}, and imports {facts['version']}."
        fix = (
            rebuild_fix(env)
            if inside(facts["path"], env)
            else Fix("outside", f"Take that other {title} off PYTHONPATH.")
        )
        return detail, Finding(_OTHER_VERSION[step.framework], "error", message, (facts["path"],), advice(fix))
    if step.kind == "devices":
        return f"{facts['count']} of {where.gpus} registered", _judge_gpu_count(step, where.gpus, log, env)
    if step.kind == "library":
        if env.adopted and facts.get("by_hook") and not inside(facts["path"], env):  # from a site that it sees
            env = replace(env, prefix=facts["path"])
        return judge_library(step, env, where)
    if step.kind in KERNELS:
        return _judge_kernel(step, env)
    return f"{facts.get('version', '')} {facts['path']}".strip(), None


def card_refusal(facts: Mapping[str, Any]) -> tuple[Finding, ...]:
    """The finding of an import that the env's hook stopped because of the card."""
    if not (refusal := facts.get("refusal")):
        return ()
    evidence = ("The import stops with this message.",)
    return (Finding(refusal["code"], "error", refusal["message"], evidence, advice(refusal["fix"])),)


def _exception_finding(step: Step, env: Env, where: DeviceChoice) -> Finding:
    if found := card_refusal(step.facts):
        return found[0]
    evidence = _last_lines(step.error)
    if step.kind == "import" and where.device == "cpu" and WANTS_DRIVER.search(step.error):
        name = f"{step.framework.title} {env.stack.version_of(step.framework)}"
        message = f"{name} can't start without an NVIDIA driver, so it wasn't checked."
        fix = f"On a machine with the driver, run: gpuenv verify {shell_join(env.stack.platform, env.prefix)}"
        return Finding("import-needs-driver", "warning", message, evidence, advice(fix))
    if step.kind in ("ptxas", "libdevice"):
        message = f"TensorFlow needs {step.kind} to compile for the GPU, and it isn't where XLA_FLAGS points."
        fixes = (Fix("first", "Unset XLA_FLAGS if you set it."), replace(rebuild_fix(env), alternative=True))
        return Finding(f"{step.kind}-missing", "error", message, evidence, fixes=fixes)
    if _xla_is_optional(step, env.stack):
        return _no_xla(evidence)
    message = f"The check failed while {step.doing}."
    if step.kind in KERNELS:
        message, evidence = (
            f"{step.framework.title} failed to compute on {step.subject}.",
            (f"While {step.doing}:", *evidence),
        )
    code = "kernel-failed" if step.kind in KERNELS else f"{'import' if step.kind == 'first' else step.kind}-failed"
    return Finding(code, "error", message, evidence, fixes=_next_step(step, env))


def _with_cause(finding: Finding, step: Step, env: Env, log: str, explain: Explain) -> Finding:
    """Give a failure that has no named cause yet the one that the rules of diagnosis find."""
    if finding.code not in (f"{step.kind}-failed", "kernel-failed", "probe-crashed", "gpu-not-registered"):
        return finding
    found = explain(step.error or log)
    if step.error and found.candidates:  # a symptom, whose cause the log may hold
        found = explain(f"{log}\n{step.error}")
    named = [
        each
        for each in faults(found.findings)
        if each.code != "gpu-not-registered" and (env.stack.ptxas or each.code != "ptxas-missing")
    ]
    if not named:
        return finding
    cause = named[0]
    fixes = cause.fixes if cause.code.startswith(_BEYOND_A_REBUILD) else (rebuild_fix(env),)
    if not env.adopted:  # the new env that they offer as an alternative would be this one
        fixes = tuple(fix for fix in fixes if not (fix.kind == "create" and fix.alternative))
    shown = [line for line in cause.evidence if not any(line in other for other in finding.evidence)]
    return Finding(cause.code, "error", f"{finding.message}\n{cause.message}", (*shown, *finding.evidence), fixes=fixes)


def _unfinished_finding(step: Step, report: ProbeReport, env: Env) -> Finding:
    evidence = _last_lines(report.log)
    if report.timed_out:
        message = f"The check ran out of time, after {step.seconds:.0f} s of {step.doing}."
        fix = "A first start can be slow: set GPUENV_VERIFY_TIMEOUT to more seconds. If it still hangs, reboot."
        return Finding("probe-hung", "error", message, evidence, advice(fix))
    if _xla_is_optional(step, env.stack):
        return _no_xla(evidence)
    if step.kind == "import" and report.status in _ILLEGAL_INSTRUCTION:
        message = f"Python crashed while {step.doing}, on an instruction that this processor lacks."
        return Finding(
            "cpu-no-avx", "error", message, evidence, advice("Use a machine (or virtual machine) that has AVX.")
        )
    how = f"signal {-report.status}" if report.status < 0 else f"exit status {report.status}"
    message = f"Python stopped ({how}) while {step.doing}."
    return Finding("probe-crashed", "error", message, evidence, fixes=_next_step(step, env))


def _next_step(step: Step, env: Env) -> tuple[Fix, ...]:
    if step.kind == "devices" or step.subject.startswith("GPU"):
        return advice("Check that nvidia-smi works and that the GPU has free memory.", rebuild_fix(env))
    return (rebuild_fix(env),)


def _xla_is_optional(step: Step, stack: Stack) -> bool:
    """Whether XLA may fail. A stack without ptxas doesn't promise it on a GPU, and older Windows builds lack it."""
    return step.kind == "xla" and not stack.ptxas and (step.subject != "CPU:0" or stack.platform == WINDOWS)


def _no_xla(evidence: tuple[str, ...]) -> Finding:
    message = "XLA, TensorFlow's optional compiler, doesn't work in this env. This release uses it only on request."
    return Finding("xla-unavailable", "warning", message, evidence, advice("If you need XLA, use a newer TensorFlow."))


def _judge_gpu_count(step: Step, expected: int, log: str, env: Env) -> Finding | None:
    count, title = step.facts["count"], step.framework.title
    if count >= expected:
        return None
    ignored = tuple(line for line in log.splitlines() if "Ignoring visible gpu device" in line)
    message = f"{title} uses {count} of the {expected} GPUs." if count else f"{title} finds no GPU to use."
    if any("compute capability" in line and "minimum required Cuda" in line for line in ignored):
        return Finding("gpu-too-old", "error", f"{message} A card is too old for it.", ignored, advice(_OTHER_RELEASE))
    small = {line.partition("Ignoring")[2] for line in ignored if "TF_MIN_GPU_MULTIPROCESSOR_COUNT" in line}
    if count and count + len(small) >= expected:
        fix = "To use them all, set TF_MIN_GPU_MULTIPROCESSOR_COUNT=1."
        return Finding(
            "gpu-skipped", "warning", f"{message} It skips a small card beside a larger one.", ignored, advice(fix)
        )
    return Finding("gpu-not-registered", "error", message, _last_lines(log), fixes=_next_step(Step("devices"), env))


def _judge_kernel(step: Step, env: Env) -> tuple[str, Finding | None]:
    what, deviation = KERNELS[step.kind], step.facts["deviation"]
    devices = {device.removeprefix("XLA_") for device in step.facts["devices"]}
    if devices != {step.subject}:
        detail = f"ran on {', '.join(sorted(devices)) or 'no known device'}"
        message = f"{step.framework.title} was asked to run {what} on {step.subject}, and didn't."
        return detail, Finding("kernel-misplaced", "error", message, (detail,), fixes=_next_step(step, env))
    detail = f"differs from numpy by {deviation:.1e}"
    if deviation <= TOLERANCE:  # false for NaN
        return detail, None
    message = f"{step.framework.title} gives wrong results for {what} on {step.subject}. Don't use this env."
    other = _OTHER_RELEASE.replace("versions", "versions --torch latest", step.framework is TORCH)
    return detail, Finding("wrong-results", "error", message, (f"{detail}; the limit is {TOLERANCE}",), advice(other))


def _judge_knime_step(
    step: Step, env: Env, where: DeviceChoice, nodes: Sequence[KnimeNodes]
) -> tuple[str, Finding | None]:
    if step.error:
        return step.error.splitlines()[0], _exception_finding(step, env, where)
    if step.kind == "module":
        return step.facts["version"], node_needs.wrong_version(env, step, nodes)
    if "deviation" not in step.facts:
        return "comes back unchanged", None
    detail = f"differs from numpy by {step.facts['deviation']:.1e}"
    finding = Finding(
        "wrong-results", "error", f"Results were wrong while {step.doing}.", (detail,), advice(_OTHER_RELEASE)
    )
    return detail, None if step.facts["deviation"] <= TOLERANCE else finding


def _as_caveat(finding: Finding, step: Step, env: Env, nodes: Sequence[KnimeNodes]) -> Finding:
    if (
        step.subject == "strings"
        and finding.code == "numpy-mismatch"
        and node_needs.text_tensors_ruled_out(env.stack, nodes)
    ):
        message = f"KNIME's nodes fail on text tensors with TensorFlow {env.stack.tensorflow}."
        return Finding("host-caveat", "warning", message, fixes=advice("For text, use an older TensorFlow."))
    return finding


def _last_lines(text: str, lines: int = 12) -> tuple[str, ...]:
    said = [line.rstrip()[:500] for line in text.splitlines() if line.strip()]
    return tuple(said[-lines:])


def _merged(findings: list[Finding]) -> tuple[Finding, ...]:
    """Merge findings of one code and message, so that seven missing libraries are one with seven lines of evidence."""
    merged: dict[tuple[str, str], Finding] = {}
    for finding in findings:
        earlier = merged.get(key := (finding.code, finding.message))
        merged[key] = replace(earlier, evidence=earlier.evidence + finding.evidence) if earlier else finding
    return tuple(merged.values())
