"""Checks an env the way its users start it: through the launcher."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from provisioner.activation import env_files
from provisioner.activation.start_command import program_variables
from provisioner.catalog.load import load_catalog, load_knime_nodes
from provisioner.catalog.schema import KnimeNodes
from provisioner.diagnosis.explain_failure import explainer
from provisioner.diagnosis.rules.torch_build import judge_installed
from provisioner.diagnosis.verify import checks, run_imports, step_progress, tf1_layer
from provisioner.diagnosis.verify.asked_packages import asked_names
from provisioner.diagnosis.verify.device import DeviceChoice, choose_device
from provisioner.diagnosis.verify.drift_findings import drift_findings
from provisioner.diagnosis.verify.library_table import library_table
from provisioner.diagnosis.verify.results import Level, Verification
from provisioner.errors import GpuenvError, bad_input
from provisioner.frameworks import TENSORFLOW, Framework
from provisioner.hosts.knime import node_needs
from provisioner.model import WINDOWS, Env, Finding, Machine, Stack, faults
from provisioner.probe_report import ProbeReport, Step
from provisioner.system import probe

PROBES = ("verify_env", "verify_libraries", "verify_knime")
_FOLLOW_FROM_THE_BUILD = (
    "cpu-only-build",
    "gpu-not-registered",
    "kernel-failed",
    "gpu-too-old",
    "gpu-too-new",
    "driver-too-old",
)
_SECONDS = 900.0
_SECONDS_ON_GPU = 3600.0  # at a first start, the driver may compile TensorFlow's kernels for half an hour
_SECONDS_FOR_A_PACKAGE = 180.0
_MOST_SECONDS = 1_000_000


def verify_env(
    env: Env, level: Level, machine: Machine, progress: Callable[[str], None], allow_cpu: bool
) -> Verification:
    """Start the probe in the env and judge its report. Then check its packages, and what has changed in it."""
    stack = env.stack
    if not stack.frameworks:
        level = "libraries"
    where = choose_device(env, machine, allow_cpu)
    timeout = time_limit(_SECONDS_ON_GPU if (level, where.device) == ("kernels", "gpu") else _SECONDS)
    real = replace(env, prefix=os.path.realpath(env.prefix))
    if any(finding.code == "driver-hung" for finding in where.findings):  # a framework would hang in it too
        return checks.judge_verification(real, level, where, ProbeReport(()), explainer(env, machine))

    nodes = node_needs.declared_nodes(stack, load_knime_nodes()) if stack.profiles else []
    report, result = _check(real, level, where, machine, stack.framework, nodes, progress, timeout)
    for other in stack.frameworks[1:] if not _never_started(report) else ():
        result = _joined(result, _check(real, level, where, machine, other, (), progress, timeout)[1], other)
    imported = any(step.kind == "import" and not step.error for step in report.steps)
    needs_driver = any(finding.code == "import-needs-driver" for finding in result.findings)
    names = [name for name in asked_names(env) if name not in node_needs.modules(nodes)]
    if names and (imported or needs_driver or (not stack.frameworks and not _never_started(report))):
        result = _with_packages(result, env, names, imported, progress)
    changes = drift_findings(env, machine)
    repeated = {fault.code for fault in faults(changes)}  # the env's hook refuses a card by the same rules
    damaged = tf1_layer.damaged_files(env)
    repeated |= {tf1_layer.BROKEN, "import-failed"} if damaged else set()
    findings = (*damaged, *(finding for finding in result.findings if finding.code not in repeated), *changes)
    return replace(result, findings=findings, ok=not faults(findings))


def _check(
    env: Env,
    level: Level,
    where: DeviceChoice,
    machine: Machine,
    framework: Framework,
    nodes: Sequence[KnimeNodes],
    progress: Callable[[str], None],
    timeout: float,
) -> tuple[ProbeReport, Verification]:
    """Check one framework in a process of its own. Any other is imported first, so that both orders get tried."""
    stack, leads = env.stack, framework is env.stack.framework
    request = {
        "prefix": env.prefix,
        "framework": framework.name if stack.frameworks else None,
        "first": [each.name for each in stack.frameworks if each is not framework],
        "device": where.device,
        "libraries": [(library.name, library.file) for library in stack.libraries if leads],
        "known": library_table(with_parts=framework is TENSORFLOW),  # a wheel's own cuDNN finds its parts
        "ptxas": stack.ptxas and leads,
        "kernels": level == "kernels",
        "modules": node_needs.modules(nodes),
        "trials": node_needs.trials(nodes) if level == "kernels" or not stack.frameworks else [],
    }
    variables = {"TF_CPP_MIN_LOG_LEVEL": "0", **_keras_on(stack)}  # the log says why a GPU is left out
    if where.device == "cpu":
        variables["CUDA_VISIBLE_DEVICES"] = "-1"

    def of_framework(step: Step) -> Step:
        return replace(step, framework=framework)

    try:
        if stack.python is None and stack.platform == WINDOWS:
            variables = {**program_variables(env), **variables}
        with step_progress.reporting(progress, timeout) as on_step:
            probes = (*PROBES, *(name for each in stack.frameworks for name in each.probes))
            report = probe.run(
                _python_command(env),
                probes,
                request,
                timeout=timeout,
                variables=variables,
                on_step=lambda step: on_step(of_framework(step)),
            )
    except GpuenvError as error:
        if error.code != "cannot-start":
            raise
        report = ProbeReport((Step("start", error=error.message),))
    unfinished = report.unfinished and of_framework(report.unfinished)
    report = replace(report, steps=tuple(map(of_framework, report.steps)), unfinished=unfinished)
    result = checks.judge_verification(env, level, where, report, explainer(env, machine, framework), nodes)
    if built := _build_faults(report, env, machine, where):
        others = (each for each in result.findings if each.code not in _FOLLOW_FROM_THE_BUILD)
        result = replace(result, ok=False, findings=(*built, *others))
    return report, result


def _build_faults(report: ProbeReport, env: Env, machine: Machine, where: DeviceChoice) -> tuple[Finding, ...]:
    """Judge a build that lists its own cards. It shows them as usable, even those that it has no code for."""
    facts = next((step.facts for step in report.steps if step.kind == "import" and "targets" in step.facts), None)
    if not (facts and env.stack.cuda):
        return ()
    visible = tuple(gpu for gpu in machine.gpus if not gpu.hidden and where.device == "gpu")
    return judge_installed(facts, replace(machine, gpus=visible), load_catalog())


def _keras_on(stack: Stack) -> dict[str, str]:
    """Give Keras the env's own back end, whichever the user's shell or keras.json names."""
    return {"KERAS_BACKEND": "tensorflow" if stack.tensorflow else dict(stack.variables).get("KERAS_BACKEND", "")}


def _joined(first: Verification, second: Verification, framework: Framework) -> Verification:
    """Add the verification of a second framework, whose checks get its name."""
    named = (replace(check, name=f"{framework.name} {check.name}") for check in second.checks)
    return replace(
        first,
        checks=(*first.checks, *named),
        findings=tuple(dict.fromkeys((*first.findings, *second.findings))),
        log="\n".join(filter(None, (first.log, second.log))),
    )


def _never_started(report: ProbeReport) -> bool:
    return any(step and step.kind == "start" for step in (*report.steps, report.unfinished))


def _with_packages(
    result: Verification, env: Env, names: Sequence[str], imports: bool, progress: Callable[[str], None]
) -> Verification:
    """Add the checks of these packages."""
    from provisioner.diagnosis.verify import import_checks

    first = env.stack.framework if imports else None
    runner = package_runner(_python_command(env), first, progress, {**os.environ, **_keras_on(env.stack)})
    found = import_checks.check_packages(env, names, *runner)
    return replace(
        result,
        checks=(*result.checks, *found.checks),
        findings=(*result.findings, *found.findings),
        log="\n".join(filter(None, (result.log, found.log))),
    )


def package_runner(
    python: Sequence[str | os.PathLike[str]],
    first: Framework | None,
    progress: Callable[[str], None],
    inherited: Mapping[str, str] = os.environ,
) -> tuple[run_imports.Run, float]:
    """How to import packages with this Python after `first`, and the seconds for each. The GPU is hidden from them."""
    backend = {"KERAS_BACKEND": first.name} if first is TENSORFLOW else {}
    limit = time_limit(_SECONDS_FOR_A_PACKAGE)

    def run(packages: Sequence[tuple[str, str]]) -> ProbeReport:
        others = f" and {len(packages) - 1} more" if packages[1:] else ""
        progress(f"Importing {packages[0][0]}{others}")
        return probe.run(
            python,
            run_imports.PROBES,
            {"framework": first and first.name, "packages": packages, "seconds": limit},
            timeout=min(time_limit(_SECONDS) + limit * len(packages), _MOST_SECONDS),
            variables={"TF_CPP_MIN_LOG_LEVEL": "3", "CUDA_VISIBLE_DEVICES": "-1", **backend},
            inherited=inherited,
        )

    return run, limit


def _python_command(env: Env) -> list[str | os.PathLike[str]]:
    if env.stack.python is None and env.stack.platform == WINDOWS:  # no .exe, and cmd misreads some paths
        return [sys.executable, "-I"]
    if env.stack.python is None:
        return [env_files.command_launcher(env), sys.executable, "-I"]
    return [env_files.python_program(env)]


def time_limit(default: float) -> float:
    """The seconds that a probe may take: GPUENV_VERIFY_TIMEOUT if it is set, and otherwise `default`."""
    text = os.environ.get("GPUENV_VERIFY_TIMEOUT", "").strip()
    try:
        seconds = float(text or default)
    except ValueError:
        seconds = 0
    if not 0 < seconds <= _MOST_SECONDS:
        raise bad_input(
            "bad-timeout",
            f"GPUENV_VERIFY_TIMEOUT is {text!r}, which isn't a usable number of seconds.",
            "Set it to a number such as 3600, or unset it.",
        )
    return seconds
