"""The adopt command."""

from typing import Annotated

import typer

from provisioner.cli import options as o
from provisioner.cli import render, views
from provisioner.cli.commands.remove import remove
from provisioner.errors import bad_input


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
    from provisioner.activation.env_files import launcher_of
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
    env, launcher = adopted.env, str(launcher_of(adopted.env))
    data = {"name": env.name, "prefix": env.prefix, "launcher": launcher, "changed": adopted.changed}
    data |= {**views.stack_json(env.stack), "findings": render.findings_json(adopted.findings)}
    rows = [("Launcher", launcher), ("Check it", views.command("verify", env.name))]
    rows += [("Undo", views.command("remove", env.name))]
    lines = [f"Adopted {env.prefix}.", *render.table(rows, indent=2), *render.findings(adopted.findings)]
    render.result(as_json, data, lines)
