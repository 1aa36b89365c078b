"""The commands for envs that exist: verify, list, remove, run and env."""

from typing import Annotated, Literal

import typer

from provisioner.cli import options as o
from provisioner.cli import render, views
from provisioner.errors import Exit, bad_input
from provisioner.formats.environment import describe


def verify(
    name: o.EnvName,
    level: Annotated[
        Literal["libraries", "kernels"], o.option("--level", None, "kernels, the default, also computes on the GPU.")
    ] = "kernels",
    allow_cpu: Annotated[bool, o.option("--allow-cpu", None, "Pass a GPU env on a machine with no card.")] = False,
    verbose: o.Verbose = False,
    as_json: o.Json = False,
) -> None:
    """Check, through its launcher, that an env uses the GPU.

    \b
    gpuenv verify tf-2.3
    """
    from provisioner.operations import envs
    from provisioner.operations import verify as operation

    env = envs.find(name)
    verification = operation.verify(env, level, progress=render.progress, allow_cpu=allow_cpu)
    if verbose:
        render.progress(verification.log)
    data = {"prefix": env.prefix, **views.verification_json(verification)}
    render.result(as_json, data, views.verification_lines(verification), Exit.DONE if verification.ok else Exit.FAULT)


def list_envs(as_json: o.Json = False) -> None:
    """Show the envs that gpuenv looks after.

    \b
    gpuenv list
    gpuenv list --json
    """
    from provisioner.operations import envs

    found = envs.list_envs()
    data = [
        {
            "name": env.name,
            "prefix": env.prefix,
            "launcher": str(envs.launcher_of(env)),
            "ready": env.ready,
            "adopted": env.adopted,
        }
        | views.stack_json(env.stack)
        for env in found
    ]
    rows = [(env.name, describe(env.stack) if env.ready else "unfinished or moved", env.prefix) for env in found]
    render.result(as_json, {"envs": data}, render.table(rows) or ["There are no envs yet. Make one:  gpuenv create"])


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
    removed = envs.remove(env, render.progress, everything)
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


def adopt(
    name: Annotated[str, typer.Argument(metavar="ENV", help="A conda env's name, or any env's folder.")],
    undo: Annotated[bool, o.option("--undo", None, "Take the launchers and the hook away again.")] = False,
    as_json: o.Json = False,
) -> None:
    """Give an existing conda env or venv the launchers and the hook. Its packages stay as they are.

    \b
    gpuenv adopt py3_knime_tf2
    gpuenv adopt ./venv --undo
    """
    from provisioner.operations import adopt as operation
    from provisioner.operations import envs

    if undo:
        found = envs.find(str(operation.locate(name)))
        if not found.adopted:
            raise bad_input(
                "not-adopted", f"gpuenv made {found.name}; it wasn't adopted.", "`gpuenv remove` deletes it."
            )
        return remove(found.prefix, as_json=as_json)
    adopted = operation.adopt(name)
    env, launcher = adopted.env, str(envs.launcher_of(adopted.env))
    data = {"name": env.name, "prefix": env.prefix, "launcher": launcher, "changed": adopted.changed}
    data |= {**views.stack_json(env.stack), "findings": render.findings_json(adopted.findings)}
    rows = [("Launcher", launcher), ("Check it", views.command("verify", env.name))]
    rows += [("Undo", views.command("remove", env.name))]
    lines = [f"Adopted {env.prefix}.", *(f"  {row}" for row in render.table(rows)), *render.findings(adopted.findings)]
    render.result(as_json, data, lines)


def run(
    name: o.EnvName,
    command: Annotated[list[str] | None, typer.Argument(metavar="-- COMMAND", help="What to start.")] = None,
) -> None:
    """Start a program with an env's Python and CUDA.

    \b
    gpuenv run tf-2.3 -- python train.py
    """
    from provisioner.operations import envs
    from provisioner.operations import run as operation

    words = command or []
    raise typer.Exit(operation.run(envs.find(name), words[1:] if words[:1] == ["--"] else words))


def env(
    name: o.EnvName,
    shell: Annotated[str | None, o.option("--shell", "SHELL", "bash, zsh, fish, cmd or powershell.")] = None,
    as_json: o.Json = False,
) -> None:
    """Print the code that activates an env in a shell.

    \b
    eval "$(gpuenv env tf-2.3)"
    gpuenv env tf-2.3 --shell powershell | Out-String | Invoke-Expression
    """
    from provisioner.operations import envs
    from provisioner.operations import run as operation

    found = envs.find(name)
    code = operation.shell_code(found, shell)
    data = {"prefix": found.prefix, "variables": operation.variables(found), "code": code} if as_json else {}
    render.result(as_json, data, [code.replace("\r\n", "\n").rstrip("\n")])
