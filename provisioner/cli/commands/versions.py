"""The versions command."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import TYPE_CHECKING, Annotated, Any

from provisioner.cli import options as o
from provisioner.cli import render, views
from provisioner.frameworks import TENSORFLOW, TORCH
from provisioner.machine import machine_file

if TYPE_CHECKING:
    from provisioner.operations.plan import Route, Version

_COLORS = {"native": "green", "caveat": "yellow", "refused": "red"}


def versions(
    target: o.Target,
    torch: Annotated[
        str | None, o.option("--torch", "VERSION", "Show PyTorch's releases: latest for all, or a range.")
    ] = None,
    as_json: o.Json = False,
) -> None:
    """Show how every release fares on a machine.

    \b
    gpuenv versions
    gpuenv versions --gpu "RTX 3080" --platform win-64
    gpuenv versions --torch latest
    """
    from provisioner.operations import plan as operation

    machine = target.machine()
    found = operation.versions(machine, torch)
    first = (TORCH.title, "Build") if torch else (TENSORFLOW.title,)
    rows = [(*first, "Python", "CUDA", "cuDNN", "Verdict"), *map(_row, found)]
    data = {
        "machine": machine_file.to_json(machine),
        "versions": [{**_json(each), "route": each.route and _json(each.route)} for each in found],
        "findings": render.findings_json(machine.findings),
    }
    lines = [*views.machine_lines(machine), "", *render.table(rows), *render.once(_remarks(found))]
    render.result(as_json, data, [*lines, *render.findings(machine.findings)])


def _json(judged: "Version | Route") -> dict[str, Any]:
    return {**vars(judged), "findings": render.findings_json(judged.findings)}


def _row(release: "Version") -> tuple[str, ...]:
    """Make a release's line. For one that is refused as it is, it shows the route to the GPU if there is one."""
    shown = release.route or release
    verdict = f"with {' '.join(release.route.options)}" if release.route else str(shown.verdict)
    colored = render.colored(verdict, _COLORS[shown.verdict])
    first = (release.release, release.build) if release.torch else (release.release,)
    return *first, shown.python or "", shown.cuda or "", shown.cudnn or "", colored


def _remarks(releases: Sequence["Version"]) -> Iterator[tuple[str, str]]:
    """Each run of releases that have the same remark, with that remark."""
    for remark, same in groupby(releases, _remark):
        first, *rest = (release.release for release in same)
        yield f"{first} to {rest[-1]}" if rest[1:] else ", ".join((first, *rest)), remark


def _remark(release: "Version") -> str:
    if route := release.route:
        caveats = f" `gpuenv plan --tf VERSION {' '.join(route.options)}` gives its caveats."
        stands_in = not route.tensorflow.startswith(f"{release.release}.")
        how = f"TensorFlow {route.tensorflow} runs its code." if stands_in else "Another build of it may use this card."
        return how + caveats * (route.verdict == "caveat")
    first = next((finding.message for finding in release.findings if finding.severity != "info"), "")
    why, title = first.rpartition("\n")[2], f"{(TORCH if release.torch else TENSORFLOW).title} {release.release} "
    why = why.replace(f"{title}({release.build}) ", title)
    return why.replace(f"{title}was", "It was").replace(title, "This release ", why.startswith(title))
