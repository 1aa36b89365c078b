"""Checks an env the way its users start it: through the launcher."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from provisioner.activation import env_files
from provisioner.activation.start_command import program_variables
from provisioner.catalog.load import load_knime_nodes
from provisioner.diagnosis.explain_failure import explainer
from provisioner.diagnosis.verify import checks, run_imports, step_progress, tf1_layer
from provisioner.diagnosis.verify.asked_packages import asked_names
from provisioner.diagnosis.verify.device import choose_device
from provisioner.diagnosis.verify.drift_findings import drift_findings
from provisioner.diagnosis.verify.library_table import library_table
from provisioner.diagnosis.verify.results import Level, Verification
from provisioner.errors import GpuenvError, bad_input
from provisioner.hosts.knime import node_needs
from provisioner.model import WINDOWS, Env, Machine, faults
from provisioner.probe_report import ProbeReport, Step
from provisioner.system import probe

PROBES = ("verify_env", "verify_libraries", "verify_kernels", "verify_knime")
_SECONDS = 900.0
_SECONDS_ON_GPU = 3600.0  # at a first start, the driver may compile TensorFlow's kernels for half an hour
_SECONDS_FOR_A_PACKAGE = 180.0
_MOST_SECONDS = 1_000_000


def verify_env(
    env: Env, level: Level, machine: Machine, progress: Callable[[str], None], allow_cpu: bool
) -> Verification:
    """Start the probe in the env and judge its report. Then check its packages, and what has changed in it."""
    stack = env.stack
    if stack.tensorflow is None:
        level = "libraries"
    where = choose_device(env, machine, allow_cpu)
    timeout = time_limit(_SECONDS_ON_GPU if (level, where.device) == ("kernels", "gpu") else _SECONDS)
    real = replace(env, prefix=os.path.realpath(env.prefix))
    if any(finding.code == "driver-hung" for finding in where.findings):  # TensorFlow would hang in it too
        return checks.judge_verification(real, level, where, ProbeReport(()), explainer(env, machine))

    nodes = node_needs.declared_nodes(stack, load_knime_nodes()) if stack.profiles else []
    request = {
        "prefix": real.prefix,
        "tensorflow": stack.tensorflow is not None,
        "device": where.device,
        "libraries": [(library.name, library.file) for library in stack.libraries],
        "known": library_table(),
        "ptxas": stack.ptxas,
        "kernels": level == "kernels",
        "modules": node_needs.modules(nodes),
        "trials": node_needs.trials(nodes) if level == "kernels" or stack.tensorflow is None else [],
    }
    variables = {"TF_CPP_MIN_LOG_LEVEL": "0", "KERAS_BACKEND": "tensorflow"}  # the log says why a GPU is left out
    if where.device == "cpu":
        variables["CUDA_VISIBLE_DEVICES"] = "-1"
    try:
        if stack.python is None and stack.platform == WINDOWS:
            variables = {**program_variables(env), **variables}
        with step_progress.reporting(progress, timeout) as on_step:
            command = _python_command(env)
            report = probe.run(command, PROBES, request, timeout=timeout, variables=variables, on_step=on_step)
    except GpuenvError as error:
        if error.code != "cannot-start":
            raise
        report = ProbeReport((Step("start", error=error.message),))
    result = checks.judge_verification(real, level, where, report, explainer(env, machine), nodes)
    imported = any(step.kind == "import" and not step.error for step in report.steps)
    needs_driver = any(finding.code == "import-needs-driver" for finding in result.findings)
    names = [name for name in asked_names(env) if name not in node_needs.modules(nodes)]
    if names and (imported or needs_driver or (stack.tensorflow is None and not _never_started(report))):
        result = _with_packages(result, env, names, imported, progress)
    changes = drift_findings(env, machine)
    repeated = {fault.code for fault in faults(changes)}  # the env's hook refuses a card by the same rules
    damaged = tf1_layer.damaged_files(env)
    repeated |= {tf1_layer.BROKEN, "import-failed"} if damaged else set()
    findings = (*damaged, *(finding for finding in result.findings if finding.code not in repeated), *changes)
    return replace(result, findings=findings, ok=not faults(findings))


def _never_started(report: ProbeReport) -> bool:
    return any(step and step.kind == "start" for step in (*report.steps, report.unfinished))


def _with_packages(
    result: Verification, env: Env, names: Sequence[str], tensorflow: bool, progress: Callable[[str], None]
) -> Verification:
    """Add the checks of these packages."""
    from provisioner.diagnosis.verify import import_checks

    found = import_checks.check_packages(env, names, *package_runner(_python_command(env), tensorflow, progress))
    return replace(
        result,
        checks=(*result.checks, *found.checks),
        findings=(*result.findings, *found.findings),
        log="\n".join(filter(None, (result.log, found.log))),
    )


def package_runner(
    python: Sequence[str | os.PathLike[str]],
    tensorflow: bool,
    progress: Callable[[str], None],
    inherited: Mapping[str, str] = os.environ,
) -> tuple[run_imports.Run, float]:
    """How to import packages with this Python, and the seconds for each. The GPU is hidden, so that none claims it."""
    limit = time_limit(_SECONDS_FOR_A_PACKAGE)

    def run(packages: Sequence[tuple[str, str]]) -> ProbeReport:
        others = f" and {len(packages) - 1} more" if packages[1:] else ""
        progress(f"Importing {packages[0][0]}{others}")
        return probe.run(
            python,
            run_imports.PROBES,
            {"tensorflow": tensorflow, "packages": packages, "seconds": limit},
            timeout=min(time_limit(_SECONDS) + limit * len(packages), _MOST_SECONDS),
            variables={"TF_CPP_MIN_LOG_LEVEL": "3", "KERAS_BACKEND": "tensorflow", "CUDA_VISIBLE_DEVICES": "-1"},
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
