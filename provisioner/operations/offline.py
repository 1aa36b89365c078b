"""Install an env from a bundle, with no network and no conda."""

from __future__ import annotations

import contextlib
from dataclasses import replace
from functools import partial
from pathlib import Path

from provisioner.building.ensure import Created, Options, ensure_env, env_folder, machine_to_build_on
from provisioner.building.from_bundle import check_bundle, parts_from
from provisioner.building.in_place.linking import StagingLog
from provisioner.building.prepare import plan_from_lock, with_name_of_lock
from provisioner.bundles.archive import Bundle
from provisioner.decide.request import Request
from provisioner.decide.several_envs import part_of_lock
from provisioner.envs import permissions, prefixes
from provisioner.model import Machine
from provisioner.system.files import absolute

__all__ = ["create_from_bundle"]


def create_from_bundle(
    path: str | Path,
    request: Request | None = None,
    machine: Machine | None = None,
    options: Options | None = None,
    env: str | None = None,
) -> Created:
    """Install this machine's stack from a bundle, or from the folder that one was unpacked to.

    Of the request, only `cpu`, `force` and `require_gpu` count. Of several envs, it takes that with the key `env`.
    """
    request = request or Request()
    with Bundle(absolute(path)) as bundle:
        lock = part_of_lock(bundle.lock, env, str(path))
        here = machine_to_build_on(request, machine)
        locked, chosen = plan_from_lock(lock, machine or here, request)
        named, source = with_name_of_lock(lock, options or Options()), str(bundle.path)

        prefix = env_folder(named.name, named.prefix, chosen.stack)
        prepare = partial(parts_from, bundle, prefix, locked, named)
        before = partial(check_bundle, bundle, named.progress)
        log = StagingLog(prefix.name, named.progress, named.detail)
        created = ensure_env(
            replace(chosen, download_mb=0), here, named, prepare, locked, source, before, request.force, log=log
        )
    # The same files may come from a new place, which is where a repair should look.
    if created.env.source != source and not (created.put_back or bundle.is_partial):
        with contextlib.suppress(OSError):
            prefixes.write(moved := replace(created.env, source=source))
            permissions.share(moved)
            return replace(created, env=moved)
    return created
