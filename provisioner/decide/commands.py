"""Makes the commands that gpuenv suggests. Each is the user's own request with one thing changed."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import Any

from provisioner.decide.source_text import source_text
from provisioner.frameworks import FRAMEWORKS
from provisioner.model import CPU_VARIANT, USUAL_VARIANT, Env, Fix, Request, Stack
from provisioner.system.redact import without_credentials

VERSION_OPTIONS = {
    **{each.name: each.option for each in FRAMEWORKS.values()},
    "python": "--python",
    "cuda": "--cuda",
    "cudnn": "--cudnn",
}
COMPAT_STATED = ("--compat", "")  # in `Origin.stated`


def create_fix(text: str, request: Request, platform: str) -> Fix:
    """Suggest the command for `request`: `create`, unless the user gave another. `text` leads up to it."""
    origin = request.origin
    if not origin.command or request.force:  # only `create` can try what the catalogue doesn't vouch for
        return Fix("create", text, ("gpuenv", "create", *create_arguments(request)), platform, request)
    options = [word for option in _stack_options(request) for word in option]
    if origin.env:  # an option would hold for all of the spec's envs
        return Fix("manual", f"{text}. In the spec, give the env {origin.env} the keys for:  {' '.join(options)}")
    others = (word for option in origin.others for word in option)
    return Fix("run", text, ("gpuenv", *origin.command, *options, *others), origin.shell or platform, request)


def create_arguments(request: Request) -> list[str]:
    """Spell a request as `create` takes it. What its spec says is not said again."""
    origin = request.origin
    given: list[tuple[str, ...]] = [("--spec", origin.spec)] if origin.spec else []
    given += [("--env", origin.env)] if origin.env else []
    given += [("--no-tf",)] if request.no_tf else []
    given += _stack_options(request)
    given += [("--without", name) for name in request.dropped]
    given += [("--name", origin.name)] if origin.name and ("--name", origin.name) not in origin.stated else []
    given += [("--prefix", origin.prefix)] if origin.prefix else []
    rebuild = origin.rebuild if origin.name or origin.prefix else ()  # a default name changes with the version
    return [word for option in (rebuild, *given, *origin.others) for word in option]


def _stack_options(request: Request) -> list[tuple[str, ...]]:
    """List the options that say what to install, less those that the request's spec states."""
    origin = request.origin
    given: list[tuple[str, ...]] = [option for option in choice_options(request) if option not in origin.stated]
    given += [("--compat",)] if request.compat and COMPAT_STATED not in origin.stated else []
    flags = {"--cpu": request.cpu, "--force": request.force, "--require-gpu": request.require_gpu}
    given += [(flag,) for flag, is_set in flags.items() if is_set]
    given += origin.added if origin.spec else package_options(request)
    return given


def choice_options(request: Request) -> tuple[tuple[str, str], ...]:
    """List the options that give a request's versions and hosts."""
    versions = ((option, version) for field, option in VERSION_OPTIONS.items() if (version := getattr(request, field)))
    choices = ("--build", request.variant), ("--keras", request.keras), ("--as-of", request.as_of)
    others = ((option, value) for option, value in choices if value)
    return (
        *versions,
        *others,
        *(("--extra", name) for name in request.extras),
        *(("--for", name) for name in request.profiles),
    )


def package_options(request: Request) -> tuple[tuple[str, str], ...]:
    """List the options that give a request's packages and channels, without any login."""
    return (
        *(("--conda", spec) for spec in request.conda),
        *(("--pip", spec) for spec in request.pip),
        *(("--pip", without_credentials(source_text(source))) for source in request.sources),
        *(("--channel", without_credentials(channel)) for channel in request.channels),
    )


def without_version(request: Request, field: str, instead: str, platform: str) -> Fix:
    """Suggest leaving out one version. If the spec states it, only giving `instead` on the command line does that."""
    option = VERSION_OPTIONS[field]
    in_spec = any(stated == option for stated, _ in request.origin.stated)
    text = f"Change `{field}` in the spec, or override it" if in_spec else f"Leave out {option}"
    return create_fix(text, with_version(request, field, instead if in_spec else None), platform)


def with_version(request: Request, field: str, version: str | None) -> Request:
    change: dict[str, Any] = {field: version}
    return replace(request, **change)


def with_profile(request: Request, old: str, new: str) -> Request:
    """Ask for the profile `new` in place of `old`, in an env that isn't named after the old one."""
    changed = replace(request, profiles=tuple(sorted({*request.profiles, new} - {old})))
    origin = request.origin
    old_word, new_word = old.rpartition("-")[2], new.rpartition("-")[2]
    in_last_part = re.compile(rf"{re.escape(old_word)}(?![^/\\]*[/\\][^/\\])", re.IGNORECASE)
    name, prefix = (text and in_last_part.sub(new_word, text) for text in (origin.name, origin.prefix))
    if (name, prefix) == (origin.name, origin.prefix):
        return changed
    return replace(changed, origin=replace(origin, name=name, prefix=prefix, rebuild=()))


def as_further_env(request: Request, suffix: str) -> Request:
    """Put the request's env beside the one that the user named, not in its place."""
    origin = request.origin
    name, prefix = (text and "-".join((text.rstrip("/\\"), suffix)) for text in (origin.name, origin.prefix))
    return replace(request, origin=replace(origin, name=name, prefix=prefix, rebuild=()))


def with_card(request: Request, card: str) -> Request:
    """Make the request name this one card with --gpu, in place of any that the user named."""
    others = tuple(option for option in request.origin.others if option[0] != "--gpu")
    return replace(request, origin=replace(request.origin, others=(*others, ("--gpu", card))))


def request_of(env: Env) -> Request:
    """Return the request that the env was built from. If none is stored, guess the little that its stack tells."""
    stack = env.stack
    return env.request or bare_request(stack)


def bare_request(stack: Stack) -> Request:
    """Make the request for a stack's frameworks, device and hosts, at any version."""
    torch = stack.torch and "latest"
    tensorflow = stack.tensorflow and torch
    return Request(tensorflow, torch=torch, profiles=stack.profiles, no_tf=not stack.frameworks, cpu=not stack.cuda)


def rebuild_fix(env: Env, fresh: bool = False) -> Fix:
    """Suggest building the env again with the versions that it has."""
    stack, request = env.stack, _with_versions_of(env.stack, request_of(env))
    if env.adopted:
        text = "gpuenv doesn't change an adopted env's packages. Build one that works"
        variant = None if stack.torch else request.variant  # its build may be one that gpuenv doesn't make
        return create_fix(text, replace(request, python=None, variant=variant), stack.platform)
    if env.source:
        return Fix("manual", f"Install it again from {env.source}, with --replace.")
    unlisted = (stack.version or "").count(".") == 1  # a release that the catalogue lacks
    flags = ("--replace", "--fresh") if fresh else ("--replace",)
    origin = replace(request.origin, name=None, prefix=env.prefix, rebuild=flags)
    return create_fix("Rebuild it", replace(request, force=request.force or unlisted, origin=origin), stack.platform)


def repair_fix(env: Env) -> Fix:
    """Suggest `doctor --fix`, which repairs the env from its lock. Use this only for damage that `doctor` detects."""
    return Fix("repair", "To repair the env", ("gpuenv", "doctor", "--fix", env.prefix), env.stack.platform)


def adopt_fix(text: str, prefix: str, platform: str) -> Fix:
    return Fix("adopt", text, ("gpuenv", "adopt", prefix), platform)


def with_release_of(stack: Stack, request: Request) -> Request:
    """Make the request ask for the stack's leading framework: the same patch and build, or the same release's code."""
    if stack.torch and not stack.tensorflow:
        variant = request.variant or (None if stack.torch_variant == CPU_VARIANT else stack.torch_variant)
        variant = None if variant == USUAL_VARIANT and stack.cuda and not request.variant else variant
        return replace(request, tensorflow=None, torch=stack.torch, variant=variant)
    request = replace(request, torch=request.torch and stack.torch)
    mode = bool(stack.serves) and request.variant != stack.variant
    variant = request.variant if mode or not stack.tensorflow else stack.variant
    variant = None if variant == USUAL_VARIANT and not request.variant else variant
    return replace(request, tensorflow=stack.version_for_code, compat=request.compat or mode, variant=variant)


def _with_versions_of(stack: Stack, request: Request) -> Request:
    cuda = request.cuda if stack.frameworks else stack.cuda
    return replace(with_release_of(stack, request), python=stack.python, cuda=cuda)
