"""The list command."""

from dataclasses import asdict

from provisioner.cli import options as o
from provisioner.cli import render, views
from provisioner.cli.layout import Whole
from provisioner.model import describe


def list_envs(as_json: o.Json = False) -> None:
    """Show the envs, and what they take on the disk.

    \b
    gpuenv list
    gpuenv list --json
    """
    from provisioner.activation.env_files import launcher_of
    from provisioner.envs.lock_id import held_by
    from provisioner.operations import clean, envs, register

    found = envs.list_envs()
    use = clean.disk_use(found)
    locks = {env.prefix: held for env in found if env.ready and (held := held_by(env))}
    labels = {prefix: Whole(f"lock {held.id}") for prefix, held in locks.items() if held.source}
    data = [
        {
            "name": env.name,
            "prefix": env.prefix,
            "launcher": str(launcher_of(env)),
            "ready": env.ready,
            "adopted": env.adopted,
            "disk_mb": _mb(use.envs[env.prefix]),
            "lock": asdict(locks[env.prefix]) if env.prefix in locks else None,
        }
        | views.stack_json(env.stack)
        for env in found
    ]
    rows = [
        (
            env.name,
            describe(env.stack) if env.ready else "unfinished or moved",
            *([labels.get(env.prefix, "")] if labels else []),
            Whole(views.size(use.envs[env.prefix])),
            env.prefix,
        )
        for env in found
    ]
    lines = render.table(rows) or ["There are no envs yet. Make one:  gpuenv create"]
    if use.cache >= 10**6:
        together = f" It shares files with the envs, so all together take {views.size(use.total)}." if found else ""
        words = f"The cache takes {views.size(use.cache)}.{together} To free what no env needs:  gpuenv clean"
        lines += ["", render.sentence(words)]
    cache = {"path": str(use.cache_folder), "disk_mb": _mb(use.cache)}
    findings = register.left_behind()
    whole = {"envs": data, "cache": cache, "disk_mb": _mb(use.total), "findings": render.findings_json(findings)}
    render.result(as_json, whole, [*lines, *render.findings(findings)])


def _mb(size: int) -> int:
    return round(size / 10**6)
