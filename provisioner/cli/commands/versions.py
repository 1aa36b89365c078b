"""The versions command."""

from typing import TYPE_CHECKING, Any

from provisioner.cli import options as o
from provisioner.cli import render, views
from provisioner.machine import machine_file

if TYPE_CHECKING:
    from provisioner.operations.plan import Route, Version

_COLORS = {"native": "green", "caveat": "yellow", "refused": "red"}


def versions(
    target: o.Target,
    as_json: o.Json = False,
) -> None:
    """Show how every TensorFlow release fares on a machine.

    \b
    gpuenv versions
    gpuenv versions --gpu "RTX 3080" --platform win-64
    """
    from provisioner.operations import plan as operation

    machine = target.machine()
    found = operation.versions(machine)
    rows = [("TensorFlow", "Python", "CUDA", "cuDNN", "Verdict", ""), *map(_row, found)]
    data = {
        "machine": machine_file.to_json(machine),
        "versions": [{**_json(each), "route": each.route and _json(each.route)} for each in found],
        "findings": render.findings_json(machine.findings),
    }
    render.result(
        as_json, data, [*views.machine_lines(machine), "", *render.table(rows), *render.findings(machine.findings)]
    )


def _json(judged: "Version | Route") -> dict[str, Any]:
    return {**vars(judged), "findings": render.findings_json(judged.findings)}


def _row(release: "Version") -> tuple[str, ...]:
    """Make a release's line. For one that is refused as it is, it shows the route to the GPU if there is one."""
    shown = release.route or release
    first = next((finding.message for finding in shown.findings if finding.severity != "info"), "")
    why = first.rpartition("\n")[2].replace(f"TensorFlow {release.tensorflow} was", "It was")
    why, verdict = why.removeprefix(f"TensorFlow {release.tensorflow} "), str(shown.verdict)
    if route := release.route:
        verdict, why = f"with {' '.join(route.options)}", f"TensorFlow {route.tensorflow} runs its code."
        why += " `plan` gives its caveats." * (route.verdict == "caveat")
    colored = render.colored(verdict, _COLORS[shown.verdict])
    return release.tensorflow, shown.python or "", shown.cuda or "", shown.cudnn or "", colored, why
