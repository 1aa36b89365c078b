"""The command that reads a log: explain."""

import sys
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any

import typer

from provisioner.cli import options as o
from provisioner.cli import render
from provisioner.errors import Exit
from provisioner.machine import machine_file
from provisioner.model import LINUX, WINDOWS

if TYPE_CHECKING:
    from provisioner.diagnosis.diagnose import Diagnosis

_VERDICTS = {
    "healthy": "No fault: {} found the GPU.",
    "no-fault": "No fault shows in this text. It doesn't show whether {} found the GPU, either.",
    "nothing-recognised": "Nothing recognised: this text holds no message that gpuenv knows.",
}
_FULLER_LOG = {
    "tensorflow": 'python -c "import tensorflow as tf; print(tf.test.gpu_device_name())"',
    "torch": """python -c "import torch; print(torch.ones(1, device='cuda'))\"""",
}


def explain(
    file: Annotated[str, typer.Argument(metavar="FILE", help="A log, a traceback or a pasted post; - is stdin.")],
    as_json: o.Json = False,
) -> None:
    """Read a log, and name the cause of its fault and the cure.

    \b
    gpuenv explain knime.log
    python train.py 2>&1 | gpuenv explain -
    """
    from provisioner.operations import explain as operation

    if file == "-" and sys.stdin and sys.stdin.isatty():
        end = "Ctrl-Z and Enter" if sys.platform == "win32" else "Ctrl-D"
        render.progress(f"Paste the log, then press {end} on a new line.")
    diagnosis = operation.explain(file)
    data = {
        "cause": diagnosis.cause,
        "verdict": diagnosis.verdict,
        "candidates": list(diagnosis.candidates),
        "findings": render.findings_json(diagnosis.findings),
        "facts": _facts(diagnosis),
        "harmless": [asdict(each) for each in diagnosis.harmless],
    }
    render.result(as_json, data, _lines(diagnosis), Exit.FAULT if diagnosis.cause else Exit.DONE)


def _facts(diagnosis: "Diagnosis") -> dict[str, Any]:
    observed = diagnosis.observation
    machine = machine_file.to_json(observed.machine)
    return {
        "platform": observed.machine.platform or None,
        **{key: machine[key] for key in ("wsl", "gpus", "driver", "driver_cuda")},
        "tensorflow": diagnosis.tensorflow,
        "torch": observed.torch,
        "gpus_registered": observed.registered,
        "loaded": [load.file for load in observed.loads if load.loaded],
        "not_loaded": [load.file for load in observed.loads if not load.loaded],
        "search_path": list(observed.search_path),
        "visible_devices": observed.visible_devices,
        "packages": [
            {"name": name, "version": version}
            for name, version in dict.fromkeys((package.name, package.version) for package in observed.packages)
        ],
        "hosts": list(observed.profiles),
    }


def _lines(diagnosis: "Diagnosis") -> list[str]:
    if diagnosis.cause:
        several = sum(finding.severity == "error" for finding in diagnosis.findings) > 1
        label = "Likeliest cause" if diagnosis.candidates else "Cause"
        lines = [f"{label}: {diagnosis.cause}" + (" (fix it first; the others follow)" if several else "")]
    else:
        framework = diagnosis.observation.framework
        lines = [_VERDICTS[diagnosis.verdict].format(framework.title)]
        if diagnosis.verdict != "healthy":
            lines.append(f"To get a log that says more, run:  {_FULLER_LOG[framework.name]}")
    lines += render.findings(diagnosis.findings)
    if rows := _rows(_facts(diagnosis)) if diagnosis.verdict != "nothing-recognised" else []:
        lines += ["", "The text shows:", *(f"  {row}" for row in render.table(rows))]
    if diagnosis.harmless:
        lines += ["", "Harmless:"]
        for each in diagnosis.harmless:
            lines += [f"    | {each.line}", f"  {each.why}"]
    return lines


def _rows(facts: dict[str, Any]) -> list[tuple[str, str]]:
    cards = [
        gpu["name"] + (f" ({gpu['compute_capability']})" if gpu["compute_capability"] else "") for gpu in facts["gpus"]
    ]
    rows = {
        "System": "WSL" if facts["wsl"] else {LINUX: "Linux", WINDOWS: "Windows"}.get(facts["platform"]),
        "Card": ", ".join(cards),
        "Driver": facts["driver"],
        "TensorFlow": facts["tensorflow"],
        "PyTorch": facts["torch"],
        "Installed": ", ".join(f"{package['name']} {package['version']}" for package in facts["packages"]),
        "Loaded": ", ".join(facts["loaded"]),
        "Not loaded": ", ".join(facts["not_loaded"]),
        "Search path": ", ".join(facts["search_path"]),
    }
    return [(label, value) for label, value in rows.items() if value]
