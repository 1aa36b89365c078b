"""Works out the request of an env whose record has none, as those from gpuenv 0.1.0."""

from __future__ import annotations

import contextlib
from dataclasses import replace
from pathlib import Path

from provisioner.activation.card_guard import was_forced
from provisioner.catalog.load import load_catalog
from provisioner.decide.choose import choose
from provisioner.decide.commands import bare_request, with_release_of
from provisioner.decide.request import package_name
from provisioner.decide.request_edits import STACK_PACKAGES
from provisioner.envs import package_settings
from provisioner.envs.stored_request import for_the_record
from provisioner.errors import GpuenvError
from provisioner.model import HOME_FOLDER, Env, Origin, Request
from provisioner.system import files, yaml_file


def inferred_request(env: Env) -> Request:
    """Return a request that gives the env's stack: its release, and whatever it has that the release doesn't bring.

    A Python or a CUDA counts as asked for only if the release would have got another.
    """
    stack, catalog = env.stack, load_catalog()
    if stack.torch:  # only a lock gives such an env without a request
        return with_release_of(stack, replace(bare_request(stack), python=stack.python))
    bare = Request(
        tensorflow=stack.version_for_code,
        cuda=None if stack.tensorflow else stack.cuda,
        cpu=not stack.cuda,
        no_tf=not stack.tensorflow,
        profiles=stack.profiles,
        force=True,
    )
    same = replace(bare, variant=stack.variant if stack.tensorflow else None)
    usual = choose(same, env.machine, catalog).stack
    own = choose(replace(same, python=stack.python, cuda=stack.cuda, cudnn=stack.cudnn), env.machine, catalog)
    python = next((spec.partition("=")[2] for spec in stack.conda if package_name(spec) == "python"), None)
    several_gpus = catalog.cuda[stack.cuda].several_gpus if stack.cuda and stack.cuda in catalog.cuda else ()
    brought = {*own.stack.conda, *own.stack.pip, *several_gpus}

    def added(specs: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(spec for spec in specs if spec not in brought and package_name(spec) not in STACK_PACKAGES)

    capped = {package_name(cap) for cap in own.stack.caps}
    request = replace(
        with_release_of(stack, bare),
        python=None if python == usual.python else python,
        cuda=bare.cuda if stack.cuda == usual.cuda else stack.cuda,
        cudnn=None if stack.cudnn == usual.cudnn else stack.cudnn,
        conda=added(stack.conda),
        pip=added(stack.pip),
        channels=tuple(channel for channel in _channels(env) if channel not in own.stack.channels),
        variables=tuple(pair for pair in stack.variables if pair not in own.stack.variables),
        constraints=tuple(cap for cap in stack.caps if package_name(cap) not in capped),
        pip_settings=package_settings.pip_settings(env),
        force=was_forced(env),
        origin=Origin(prefix=env.prefix),
    )
    return for_the_record(request, Path(env.prefix))


def _channels(env: Env) -> tuple[str, ...]:
    """The env's channels as `create` was given them. Its stack has only their names; its environment.yml, addresses."""
    file = Path(env.prefix, HOME_FOLDER, "environment.yml")
    with contextlib.suppress(GpuenvError, LookupError, TypeError):
        return tuple(
            map(str, yaml_file.typed(yaml_file.load(files.read_text(file), str(file), "bad-spec"))["channels"])
        )
    return env.stack.channels
