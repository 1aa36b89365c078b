"""The remove command."""

from typing import Annotated

import typer

from provisioner.cli import options as o
from provisioner.cli import render, views
from provisioner.errors import bad_input


def remove(
    name: o.EnvName,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Don't ask first.")] = False,
    everything: Annotated[bool, o.option("--all", None, "Also delete the files that you put in it.")] = False,
    as_json: o.Json = False,
) -> None:
    """Delete an env that gpuenv made, and keep your own files in it. An adopted env only loses its launchers.

    \b
    gpuenv remove tf-2.3 --yes
    """
    from provisioner.operations import envs

    env = envs.find(name, ready=False)
    if not (yes or env.adopted):
        own, size = envs.users_files(env)
        if own:
            fate = "will be deleted too" if everything else "will be kept"
            render.progress("\n".join((f"Your own files ({views.size(size)}) {fate}:", *views.some_paths(own))))
        if not render.confirm(f"Delete {'all of' if everything else 'the packages in'} {env.prefix}?"):
            message = f"{env.name} wasn't removed, because that wasn't confirmed."
            raise bad_input("not-confirmed", message, "To remove it without being asked, add --yes.")
    removed = envs.remove(env, render.steps, everything)
    lines = [f"Removed {'the launchers and the hook from ' if env.adopted else ''}{env.name}."]
    if removed.kept and not env.adopted:
        why = "are mounted or can't be deleted" if everything else "gpuenv didn't install"
        lines += [f"Kept these, which {why} ({views.size(removed.kept_bytes)}):", *views.some_paths(removed.kept)]
    lines += [*(f"Unregistered it from {path}" for path in removed.unregistered), *render.findings(removed.findings)]
    data = {
        "prefix": removed.prefix,
        "kept": list(map(str, removed.kept)),
        "kept_bytes": removed.kept_bytes,
        "changed": True,
        "unregistered": list(map(str, removed.unregistered)),
        "findings": render.findings_json(removed.findings),
    }
    render.result(as_json, data, lines)
