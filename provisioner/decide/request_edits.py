"""Changes an env's request as `add`, `drop` and `update` ask, and carries such a change over to its stack."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from typing import Any

from provisioner.catalog.schema import Catalog
from provisioner.decide import torch_lines
from provisioner.decide.choose import choose
from provisioner.decide.commands import with_release_of
from provisioner.decide.reconcile import with_constraints
from provisioner.decide.request import TENSORFLOW_PACKAGES, package_name
from provisioner.decide.source_text import source_text
from provisioner.errors import GpuenvError
from provisioner.model import Env, Plan, Request, Source, Stack

STACK_PACKAGES = (*TENSORFLOW_PACKAGES, "python", "cudatoolkit", "cuda-version", "cudnn")  # gpuenv chooses these

_VERSIONS = ("tensorflow", "torch", "python", "cuda", "cudnn", "variant", "keras", "as_of")
_WITH_TORCH = ("torch", "torch_variant", "cuda", "cudnn", "libraries")  # its wheels supply the env's CUDA
_LISTS = ("extras", "profiles")
_FLAGS = ("compat", "cpu", "force", "require_gpu", "no_tf")


def with_packages(request: Request, more: Request) -> Request:
    """Add the packages, sources and channels of `more`. Each package replaces what the request said of it."""
    more = replace(more, sources=named_as(more.sources, request.sources))
    names = asked_names(more) - {""}
    rest = _without(request, names)
    channels = [channel for channel in more.channels if channel not in request.channels]
    origin = rest.origin
    if origin.spec:
        pip = (*more.pip, *map(source_text, more.sources))
        options = (("--conda", more.conda), ("--pip", pip), ("--channel", channels))
        origin = replace(origin, added=(*origin.added, *((flag, each) for flag, some in options for each in some)))
    return replace(
        rest,
        conda=(*rest.conda, *more.conda),
        pip=(*rest.pip, *more.pip),
        sources=(*rest.sources, *more.sources),
        channels=(*channels, *rest.channels),
        dropped=tuple(name for name in request.dropped if name not in names),
        origin=origin,
    )


def without_packages(request: Request, names: Collection[str]) -> Request:
    """Take these packages out of the request. If it is from a spec, they stay out when that is read again."""
    # One that only the user had added isn't remembered, since the spec may come to ask for it.
    own = {package_name(spec) for _, spec in request.origin.added} - set(request.origin.listed)
    gone = (asked_names(request) - own) & set(names) if request.origin.spec else set()
    return replace(_without(request, names), dropped=tuple(sorted({*request.dropped, *gone})))


def asked_names(asked: Request | Stack) -> set[str]:
    """The names of the packages that a request or a stack asks for."""
    return {package_name(spec) for spec in (*asked.conda, *asked.pip)} | {each.name for each in asked.sources}


def asks_for(request: Request, more: Request) -> bool:
    """Whether the request has the packages and channels of `more` already, just as they are spelt there."""
    more = replace(more, sources=named_as(more.sources, request.sources))
    return all({*getattr(more, key)} <= {*getattr(request, key)} for key in ("conda", "pip", "sources", "channels"))


def given_beside_spec(given: Request) -> tuple[tuple[str, str], ...]:
    """List the choices that the user gave beside a spec, for `Origin.given`.

    Once the two are merged, nothing else tells them from the spec's own, which may change.
    """
    return (
        *((field, value) for field in _VERSIONS if (value := getattr(given, field))),
        *((field, value) for field in _LISTS for value in getattr(given, field)),
        *((field, "") for field in _FLAGS if getattr(given, field)),
    )


def beside_spec(request: Request) -> Request:
    """Return the part of a stored request that didn't come from its spec. Its sources are among `pip`, as text."""
    pairs = (*request.origin.given, *request.origin.added)

    def values(key: str) -> tuple[str, ...]:
        return tuple(value for each, value in pairs if each == key)

    fields: dict[str, Any] = {field: values(field)[-1] for field in _VERSIONS if values(field)}
    fields |= {field: values(field) for field in _LISTS} | {field: bool(values(field)) for field in _FLAGS}
    return Request(
        conda=values("--conda"),
        pip=values("--pip"),
        channels=values("--channel"),
        dropped=request.dropped,
        **fields,
    )


def plan_after(env: Env, before: Request, after: Request, catalog: Catalog) -> Plan:
    """Plan the env with other packages, and with the framework, Python and CUDA that it has.

    Both requests are planned, and only their difference is applied to the env's stack. So whatever else today's
    catalogue would choose differently stays as it is. The findings are those that the difference brings.
    """
    old, new = _both_plans(env, before, after, catalog)
    names = {package_name(spec) for spec in {*before.conda, *before.pip} ^ {*after.conda, *after.pip}}
    own, was, now = env.stack, old.stack, new.stack
    if own != was:
        touched = {package_name(cap) for cap in {*was.caps} ^ {*now.caps}}
        changed = {each.name for each in {*was.sources} ^ {*now.sources}}
        now = replace(
            own,
            channels=tuple(dict.fromkeys((*(c for c in now.channels if c not in own.channels), *own.channels))),
            conda=_carried_over(own.conda, was.conda, now.conda, names),
            pip=_carried_over(own.pip, was.pip, now.pip, names),
            caps=_carried_over(own.caps, was.caps, now.caps, touched),
            variables=tuple(sorted(dict((*own.variables, *({*now.variables} - {*was.variables}))).items())),
            **{key: getattr(now, key) for key in _WITH_TORCH if was.torch != now.torch},
            as_of=own.as_of if was.as_of == now.as_of else now.as_of,
            sources=(
                *(each for each in own.sources if each.name not in changed),
                *(each for each in now.sources if each not in was.sources),
            ),
        )
    findings = tuple(finding for finding in new.findings if finding not in old.findings)
    return replace(new, stack=now, findings=findings, changes=tuple(c for c in new.changes if c not in old.changes))


def with_source_names(request: Request, stack: Stack) -> Request:
    """Give the request's sources the names that the solve of its stack found."""
    sources = named_as(request.sources, stack.sources)
    texts = dict(zip(map(source_text, request.sources), map(source_text, sources), strict=True))
    added = tuple((option, texts.get(value, value)) for option, value in request.origin.added)
    return replace(request, sources=sources, origin=replace(request.origin, added=added))


def named_as(sources: Iterable[Source], known: Iterable[Source]) -> tuple[Source, ...]:
    """Give each source without a name that of a known one from the same place, at whichever revision."""

    def place(source: Source) -> tuple[str, ...]:
        address, _, fragment = source.address.partition("#")
        host, _, path = address.partition("://")[2].partition("/")
        folder = (part for part in fragment.split("&") if part.startswith("subdirectory="))
        return host, path.partition("@")[0] if address.startswith("git+") else path, *folder

    names = {place(each): each.name for each in known}
    return tuple(replace(each, name=each.name or names.get(place(each), "")) for each in sources)


def _both_plans(env: Env, before: Request, after: Request, catalog: Catalog) -> tuple[Plan, Plan]:
    """Plan both requests alike. Today's rules may refuse what the env has, which mustn't stand in the way."""
    for force in dict.fromkeys((before.force, True)):  # it may have been built for another machine
        try:
            old = _plan_in(env, before, catalog, force)
        except GpuenvError:
            continue
        return old, _plan_in(env, after, catalog, force)
    conda, pip = (tuple(sorted({*new} - {*old})) for old, new in ((before.conda, after.conda), (before.pip, after.pip)))
    bare, only_new = replace(before, conda=(), pip=()), replace(after, conda=conda, pip=pip)
    return _plan_in(env, bare, catalog, True), _plan_in(env, only_new, catalog, True)


def _plan_in(env: Env, request: Request, catalog: Catalog, force: bool) -> Plan:
    stack = env.stack
    python = request.python if f"python={request.python}" in stack.conda else stack.python
    # PyTorch's CUDA takes the place of conda's as it comes and goes, and a PyTorch that the env has stays as it is.
    has_torch = torch_lines.asks_for_torch(request, stack.platform)
    own_cuda = not (has_torch or stack.torch)
    held = (
        (f"torch=={stack.torch}",)
        if has_torch and stack.torch and not any("torch=" in each for each in request.pip)
        else ()
    )
    fixed = replace(
        with_release_of(stack, request),
        constraints=(*request.constraints, *held),
        python=python,
        cuda=stack.cuda if own_cuda else request.cuda,
        cudnn=stack.cudnn if own_cuda else request.cudnn,
        profiles=stack.profiles,
        cpu=not stack.cuda,
        require_gpu=False,
        force=force,
        origin=replace(request.origin, name=None, prefix=env.prefix, rebuild=("--update",)),  # for a refusal's command
    )
    plan = choose(fixed, env.machine, catalog)
    return replace(plan, stack=with_constraints(plan.stack, request.constraints))


def _carried_over(
    own: Sequence[str], was: Sequence[str], now: Sequence[str], names: Collection[str]
) -> tuple[str, ...]:
    """Make in `own` the change from `was` to `now`. Of the packages in `names`, only what `now` says counts."""
    differing = {*names, *(package_name(spec) for spec in {*was} ^ {*now})}
    return (*_others(own, differing), *(spec for spec in now if package_name(spec) in differing))


def _others(specs: Iterable[str], names: Collection[str]) -> tuple[str, ...]:
    return tuple(spec for spec in specs if package_name(spec) not in names)


def _without(request: Request, names: Collection[str]) -> Request:
    origin = request.origin
    added = tuple(pair for pair in origin.added if pair[0] == "--channel" or package_name(pair[1]) not in names)
    return replace(
        request,
        conda=_others(request.conda, names),
        pip=_others(request.pip, names),
        constraints=_others(request.constraints, names),
        sources=tuple(each for each in request.sources if each.name not in names),
        hashes=tuple(pair for pair in request.hashes if pair[0] not in names),
        changes=tuple(change for change in request.changes if change.package not in names),
        origin=replace(origin, added=added),
    )
