"""The list command."""

from provisioner.cli import options as o
from provisioner.cli import render, views
from provisioner.model import describe


def list_envs(as_json: o.Json = False) -> None:
    """Show the envs that gpuenv looks after.

    \b
    gpuenv list
    gpuenv list --json
    """
    from provisioner.activation.env_files import launcher_of
    from provisioner.operations import envs

    found = envs.list_envs()
    data = [
        {
            "name": env.name,
            "prefix": env.prefix,
            "launcher": str(launcher_of(env)),
            "ready": env.ready,
            "adopted": env.adopted,
        }
        | views.stack_json(env.stack)
        for env in found
    ]
    rows = [(env.name, describe(env.stack) if env.ready else "unfinished or moved", env.prefix) for env in found]
    render.result(as_json, {"envs": data}, render.table(rows) or ["There are no envs yet. Make one:  gpuenv create"])
