"""A spec, a lock or a bundle may hold several envs. This names them, picks one, and says when a request needs two."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from provisioner.catalog.schema import Catalog
from provisioner.decide.profiles import profile_names
from provisioner.decide.request import matching
from provisioner.errors import Exit, GpuenvError, bad_input
from provisioner.model import Lock, Request


class SeveralEnvs(GpuenvError):
    """The file holds several envs, and none was picked. `envs` are their keys."""

    def __init__(self, code: str, message: str, hint: str, envs: Sequence[str]) -> None:
        super().__init__(code, message, hint, Exit.USAGE)
        self.envs = tuple(envs)


def full_name(name: str | None, env: str) -> str:
    """The name of one of a file's envs, such as course-knime-tf2."""
    return f"{name}-{env}" if name else env


def picked(envs: Sequence[str], env: str | None, name: str | None, source: str) -> str | None:
    """Find the key that `env` stands for, which may also be an env's full name. None for a file without keys."""
    if env is None:
        if envs[1:]:
            hint = f"`create`, `plan` and `export` take one of them, as in:  --env {envs[0]}"
            raise SeveralEnvs("several-envs", f"{source} holds several envs: {', '.join(envs)}.", hint, envs)
        return envs[0] if envs else None
    for key in envs:
        if env.strip().lower() in (key.lower(), full_name(name, key).lower()):
            return key
    hint = f"Choose from: {', '.join(envs)}." if envs else "It holds only one, so leave out --env."
    raise bad_input("no-such-env", f"{source} has no env called {env[:80]!r}.", hint)


def part_of_lock(lock: Lock, env: str | None, source: str) -> Lock:
    """The lock of one of a lock's envs, as if that had been locked alone."""
    key = picked(tuple(dict.fromkeys(each.env for each in lock.stacks if each.env)), env, lock.name, source)
    if key is None:
        return lock
    stacks = tuple(replace(each, env=None) for each in lock.stacks if each.env == key)
    return replace(lock, stacks=stacks, name=full_name(lock.name, key))


def split_by_hosts(request: Request, catalog: Catalog) -> dict[str, Request]:
    """Give each of the profiles that can't share an env a request of its own, by its name. Empty if all can share.

    The versions go with the profiles that accept the requested TensorFlow, and the others get their usual ones.
    """
    names = profile_names(request.profiles, catalog)
    rivals = [name for name in names if catalog.profiles[name].instead in names]
    known = [patch for build in catalog.builds for patch in build.patches]
    asked = matching(request.tensorflow, known, "TensorFlow") if rivals else []
    suited = [name for name in rivals if matching(catalog.profiles[name].tensorflow, asked, "TensorFlow")] or rivals
    unversioned = replace(request.with_version(None), python=None, cuda=None, cudnn=None, variant=None, keras=None)
    return {
        name: replace(
            request if name in suited else unversioned,
            profiles=tuple(each for each in names if each == name or each not in rivals),
        )
        for name in rivals
    }
