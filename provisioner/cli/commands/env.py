"""The env command."""

from typing import Annotated

from provisioner.cli import options as o
from provisioner.cli import render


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
