"""The clean command."""

from typing import TYPE_CHECKING, Annotated

import typer

from provisioner.cli import options as o
from provisioner.cli import render, views
from provisioner.errors import bad_input

if TYPE_CHECKING:
    from provisioner.operations.clean import Cleaned


def clean(
    everything: Annotated[bool, o.option("--all", None, "Delete the whole cache, old bundles and the logs.")] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Don't ask first.")] = False,
    as_json: o.Json = False,
) -> None:
    """Free disk space: delete the downloads that no env needs.

    \b
    gpuenv clean
    gpuenv clean --all --yes
    """
    from provisioner.operations import clean as operation

    done = None if yes else operation.preview(everything)
    if done and done.freed:
        amount = views.size(done.freed_bytes)
        render.aside([f"Cleaning {done.cache_folder} frees {amount}:", *_kinds(done)])
        if not render.confirm("Delete these?"):
            message = f"Nothing was deleted, because that wasn't confirmed. It would free {amount}."
            raise bad_input("not-confirmed", message, "To clean without being asked, add --yes.")
    if done is None or done.freed:
        done = operation.clean(everything, render.steps)
    lines = [f"Freed {views.size(done.freed_bytes)}." if done.freed else "There is nothing to delete."]
    lines += _kinds(done) if yes else []
    if done.kept >= 10**6:
        more = f"{views.size(done.kept)} more stays, so that envs can be repaired and rebuilt without downloads."
        lines.append(render.sentence(f"{more} To free that too:  gpuenv clean --all"))
    data = {
        "cache": str(done.cache_folder),
        "changed": bool(done.freed),
        "freed_bytes": done.freed_bytes,
        "kept_bytes": done.kept,
        "findings": render.findings_json(done.findings),
    }
    render.result(as_json, data, [*lines, *render.findings(done.findings)])


def _kinds(done: "Cleaned") -> list[str]:
    largest_first = sorted(done.freed.items(), key=lambda pair: -pair[1])
    return render.table([(views.size(size).rjust(9), kind) for kind, size in largest_first if size], indent=2)
