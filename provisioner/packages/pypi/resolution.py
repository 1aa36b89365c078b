"""Chooses every pip file of one stack."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace

from packaging.requirements import Requirement

from provisioner.decide.request import package_name
from provisioner.model import Change, PipPackage, Source
from provisioner.packages import constraints
from provisioner.packages.pypi import builds, indexes, pylock, refusals, sources
from provisioner.packages.pypi.compiler import Compiler, Terms
from provisioner.packages.pypi.dates import Dating
from provisioner.packages.pypi.fitting import Fitter
from provisioner.packages.unsolvable import Unsolvable


@dataclass(frozen=True)
class Resolution:
    """The pip part of a solved stack."""

    files: dict[PipPackage, str] = field(default_factory=dict)  # each with its address
    sources: tuple[Source, ...] = ()  # completed, and with any that those need in turn
    changes: tuple[Change, ...] = ()  # where a date or a limit gave way


def resolve(compiler: Compiler, preferred: Mapping[str, str], wheels_only: bool, afresh: bool) -> Resolution:
    """Resolve the stack. A package that the settings' own index or folder has comes from there."""
    stack = compiler.stack
    named = tuple(_completed(compiler, source) for source in stack.sources)
    narrowed: dict[str, list[str]] = {}
    own: dict[str, indexes.Files] = {}
    while True:
        try:
            found = _resolve(compiler, named, preferred, narrowed, wheels_only, afresh)
        except Unsolvable as error:
            if not narrowed:
                raise
            raise refusals.not_in_own_index(own, narrowed, error) from None
        own = own | compiler.uv.own_files(stack, {package.name for package in found.files})
        from_elsewhere = [each for each in found.files if each.name in own and each.filename not in own[each.name]]
        if not from_elsewhere:
            return replace(found, changes=(*_no_longer_editable(stack.sources, named), *found.changes))
        for each in from_elsewhere:
            first, last = min(own[each.name].values()).public, max(own[each.name].values()).public
            narrowed.setdefault(each.name, []).append(f"{each.name}>={first},<={last},!={each.version}")


def _resolve(
    compiler: Compiler,
    named: tuple[Source, ...],
    preferred: Mapping[str, str],
    narrowed: Mapping[str, list[str]],
    wheels_only: bool,
    afresh: bool,
) -> Resolution:
    stack = compiler.stack
    names = {source.name for source in named}
    tied = [
        each for each in constraints.tied_limits(stack) if each not in stack.caps and package_name(each) not in names
    ]
    to_build = frozenset(source.name for source in named if not source.address.partition("#")[0].endswith(".whl"))
    limits = (
        *stack.caps,
        *tied,
        *constraints.torch_limits(stack),
        *(line for lines in narrowed.values() for line in lines),
    )
    terms = Terms((*stack.pip, *map(sources.requirement, named)), limits, to_build)
    fitter = Fitter(compiler, preferred, tied, wheels_only)
    changes: tuple[Change, ...] = ()
    if stack.as_of:
        terms, chosen, changes = Dating(compiler, fitter, preferred, afresh).resolve(terms, narrowed)
    else:
        terms, chosen = fitter.fit(terms)
    files = dict(pylock.hashed(file, compiler.folder) for file in compiler.files(terms, chosen.versions))
    needed = (Source(address, name) for name, address in chosen.addresses.items() if name not in names)
    every = (*named, *(_completed(compiler, sources.without_login(source)) for source in needed))
    return Resolution(files, every, (*_beyond_limits(tied, chosen.versions, stack.tensorflow), *changes))


def _completed(compiler: Compiler, source: Source) -> Source:
    """Ask uv for a source's name, and its commit or hash."""
    sources.check_present(source)
    shown = sources.requirement(source, with_extras=False)
    if not source.address.partition("#")[0].endswith(".whl"):
        compiler.use_stacks_python()  # uv keeps what a build tells it, whichever Python ran it
    result = compiler.alone(shown)
    if builds.is_build_failure(compiler.uv, result):
        raise builds.build_error(compiler.uv, compiler.stack, shown, result, from_index=False)
    if not result.ok:
        error = sources.fetch_error(source, compiler.uv.failure(result, f"read {shown}"))
        raise Unsolvable(error.message, error.hint, "pip") if error.code == "unsolvable" else error
    return sources.completed(source, *pylock.identity(result.stdout))


def _no_longer_editable(asked: Iterable[Source], named: Iterable[Source]) -> Iterator[Change]:
    for before, after in zip(asked, named, strict=True):
        if before.editable and not after.editable:
            why = "Only a folder can be installed for editing. To edit it, clone it and name that folder."
            yield Change(after.name, f"-e {before.address}", after.address, why)


def _beyond_limits(tied: Iterable[str], versions: Mapping[str, str], tensorflow: str | None) -> Iterator[Change]:
    for limit in tied:
        name = package_name(limit)
        if name in versions and not Requirement(limit).specifier.contains(versions[name], prereleases=True):
            why = f"What was asked for needs it, though only {limit} is known to work with TensorFlow {tensorflow}."
            yield Change(name, "", versions[name], why)
