"""The command that reads a log: explain."""

import sys
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any

import typer

from provisioner.cli import options as o
from provisioner.cli import render
from provisioner.errors import Exit
from provisioner.machine import machine_file as machine_format
from provisioner.model import LINUX, WINDOWS

if TYPE_CHECKING:
    from provisioner.diagnosis.diagnose import Diagnosis

_VERDICTS = {
    "healthy": "No fault: TensorFlow found the GPU.",
    "no-fault": "No fault shows in this text. It doesn't show whether TensorFlow found the GPU, either.",
    "nothing-recognised": "Nothing recognised: this text holds no message that gpuenv knows.",
}
_MORE = 'For a log that tells, run:  python -c "import tensorflow as tf; print(tf.test.gpu_device_name())"'


def explain(
    file: Annotated[str, typer.Argument(metavar="FILE", help="A log, a traceback or a pasted post; - is stdin.")],
    as_json: o.Json = False,
) -> None:
    """Read a TensorFlow log, and name the cause and its cure.

    \b
    gpuenv explain knime.log
    python train.py 2>&1 | gpuenv explain -
    """
    from provisioner.operations import explain as operation

    if file == "-" and sys.stdin and sys.stdin.isatty():
        end = "Ctrl-Z and Enter" if sys.platform == "win32" else "Ctrl-D"
        render.progress(f"Paste the log, then press {end} on a new line.")
    found = operation.explain(file)
    data = {
        "cause": found.cause,
        "verdict": found.verdict,
        "candidates": list(found.candidates),
        "findings": render.findings_json(found.findings),
        "facts": _facts(found),
        "harmless": [asdict(each) for each in found.harmless],
    }
    render.result(as_json, data, _lines(found), Exit.FAULT if found.cause else Exit.DONE)


def _facts(found: "Diagnosis") -> dict[str, Any]:
    seen = found.observation
    machine = machine_format.to_json(seen.machine)
    return {
        "platform": seen.machine.platform or None,
        **{key: machine[key] for key in ("wsl", "gpus", "driver", "driver_cuda")},
        "tensorflow": found.tensorflow,
        "gpus_registered": seen.registered,
        "loaded": [load.file for load in seen.loads if load.loaded],
        "not_loaded": [load.file for load in seen.loads if not load.loaded],
        "search_path": list(seen.search_path),
        "visible_devices": seen.visible_devices,
        "packages": [
            {"name": name, "version": version}
            for name, version in dict.fromkeys((package.name, package.version) for package in seen.packages)
        ],
        "hosts": list(seen.profiles),
    }


def _lines(found: "Diagnosis") -> list[str]:
    if found.cause:
        several = sum(finding.severity == "error" for finding in found.findings) > 1
        label = "Likeliest cause" if found.candidates else "Cause"
        lines = [f"{label}: {found.cause}" + (" (fix it first; the others follow)" if several else "")]
    else:
        lines = [_VERDICTS[found.verdict], *([] if found.verdict == "healthy" else [_MORE])]
    lines += render.findings(found.findings)
    if rows := _rows(_facts(found)) if found.verdict != "nothing-recognised" else []:
        lines += ["", "The text shows:", *(f"  {row}" for row in render.table(rows))]
    if found.harmless:
        lines += ["", "Harmless:"]
        for each in found.harmless:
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
        "Installed": ", ".join(f"{package['name']} {package['version']}" for package in facts["packages"]),
        "Loaded": ", ".join(facts["loaded"]),
        "Not loaded": ", ".join(facts["not_loaded"]),
        "Search path": ", ".join(facts["search_path"]),
    }
    return [(label, value) for label, value in rows.items() if value]
