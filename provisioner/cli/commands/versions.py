"""The versions command."""

from provisioner.cli import options as o
from provisioner.cli import render, views
from provisioner.machine import machine_file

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
    rows = [("TensorFlow", "Python", "CUDA", "cuDNN", "Verdict", "")]
    for each in found:
        first = next((finding.message for finding in each.findings if finding.severity != "info"), "")
        why = first.rpartition("\n")[2].replace(f"TensorFlow {each.tensorflow} was", "It was")
        why = why.removeprefix(f"TensorFlow {each.tensorflow} ")
        verdict = render.colored(each.verdict, _COLORS[each.verdict])
        rows.append((each.tensorflow, each.python or "", each.cuda or "", each.cudnn or "", verdict, why))
    data = {
        "machine": machine_file.to_json(machine),
        "versions": [{**vars(each), "findings": render.findings_json(each.findings)} for each in found],
        "findings": render.findings_json(machine.findings),
    }
    render.result(
        as_json, data, [*views.machine_lines(machine), "", *render.table(rows), *render.findings(machine.findings)]
    )
