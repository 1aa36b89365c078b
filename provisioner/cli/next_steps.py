"""Says how to go on with new envs: how to point their hosts at them, and which command to type."""

import contextlib
import os
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

from provisioner.errors import GpuenvError
from provisioner.model import Env, Fix


def to_register(envs: Sequence[Env]) -> list[Fix]:
    """The `register` commands that are still to be run. Each works as it stands."""
    if not any(env.stack.profiles for env in envs):
        return []
    from provisioner.hosts import host_named
    from provisioner.hosts.discovery import KNIME, find_host
    from provisioner.hosts.knime.workspaces import share_no_nodes

    waiting: dict[str, list[Env]] = {}
    for env in envs:
        for host in sorted({profile.partition("-")[0] for profile in env.stack.profiles} - _hosts_of(env)):
            waiting.setdefault(host, []).append(env)
    steps = []
    for host, group in waiting.items():
        text, options = f"To make {host_named(host).title} use", []
        if host == KNIME and (found := find_host(KNIME).workspaces):
            text, options = "Close KNIME. To make it use", ["--workspace", str(found[0])]
        for some in [group] if host == KNIME and share_no_nodes(group) else [[env] for env in group]:
            argv = ("gpuenv", "register", *map(_word_for, some), host, *options)
            steps.append(Fix("run", f"{text} {'the envs' if some[1:] else 'the env'}", argv, some[0].stack.platform))
    return steps


def command_off_path() -> Path | None:
    """The command that a bundle's script installed, if this is that gpuenv and typing `gpuenv` wouldn't start it."""
    if not Path(sys.prefix, "gpuenv-ready").exists():
        return None
    command = Path(sys.prefix).parent.parent / "bin" / ("gpuenv.exe" if sys.platform == "win32" else "gpuenv")
    found = shutil.which("gpuenv")
    return command if command.exists() and not (found and os.path.samefile(found, command)) else None


def _hosts_of(env: Env) -> set[str]:
    from provisioner.hosts.registrations import hosts_of

    with contextlib.suppress(GpuenvError):  # `register` reports a damaged list of registrations
        return hosts_of(env.prefix)
    return set()


def _word_for(env: Env) -> str:
    """The env's name, or its folder where the name wouldn't find it."""
    from provisioner.operations.envs import find

    with contextlib.suppress(GpuenvError):
        if find(env.name).prefix == env.prefix and not env.name.startswith("-"):
            return env.name
    return env.prefix
