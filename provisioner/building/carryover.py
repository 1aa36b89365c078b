"""What a rebuild takes over from the env that it replaces: added packages, edited settings, and its hosts' needs."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from provisioner.catalog.load import load_catalog, tested_pins
from provisioner.decide.request import Request, canonical_name, package_name
from provisioner.decide.request_edits import named_as
from provisioner.envs import package_settings
from provisioner.envs.additions import AddedPackages, added_packages
from provisioner.envs.drift import Drift, compare_with_lock, normal_version, package_label, versions_in
from provisioner.envs.env_lock import lock_of
from provisioner.envs.package_settings import EditedSettings
from provisioner.errors import GpuenvError
from provisioner.hosts.registrations import hosts_of
from provisioner.model import Env, Finding, LockedStack, Stack, Variables, advice
from provisioner.packages.conda.tool import Conda
from provisioner.packages.inventory import CondaRecord
from provisioner.packages.pypi.uv import Pip
from provisioner.packages.solve import solve
from provisioner.packages.tools import package_tools
from provisioner.packages.unsolvable import Unsolvable
from provisioner.quoting import shell_join
from provisioner.system.log import Log
from provisioner.system.redact import without_credentials

FRESH_HINT = "To rebuild without the packages and settings that were added to the env, add --fresh. Your files stay."
_OF_ANACONDA = re.compile(r".*/(pkgs/\w+|anaconda)")  # conda-forge takes the place of these channels
_UNCHANGED = Drift({}, (), (), (), ())


@dataclass(frozen=True)
class Carryover:
    """What a rebuild takes over from the old env. The default is that of a first build, which takes over nothing."""

    old: Env | None = None
    changes: Drift = _UNCHANGED  # since the old env was built
    packages: AddedPackages = field(default_factory=AddedPackages)
    for_hosts: tuple[tuple[str, str], ...] = ()  # a registered host, and a pip requirement of it
    edits: EditedSettings = field(default_factory=EditedSettings)
    pip_settings: Variables = ()  # where the added packages may have come from
    asked_again: tuple[str, ...] = ()  # added packages that the new request names, and that a later one may not

    @property
    def names(self) -> tuple[str, ...]:
        """The packages that go into the new env's lock though its stack doesn't ask for them."""
        return tuple(sorted(self.packages.versions))


def carryover(old: Env | None, new: Env, fresh: bool) -> Carryover:
    """Work out what the `new` env takes over from the `old` one.

    An env from a lock takes over no package. A package whose source is gone is refused here.
    """
    if old is None or not old.ready:
        return Carryover()
    changes = _UNCHANGED
    with contextlib.suppress(FileNotFoundError, GpuenvError):
        if lock := lock_of(old):
            changes = compare_with_lock(old, lock.stacks[0])
    if changes is _UNCHANGED and not (fresh or new.source):
        message = f"The lock in {old.prefix} is missing or damaged, so gpuenv can't tell which packages you added."
        raise GpuenvError("no-lock", message, FRESH_HINT)
    asked = {package_name(spec) for spec in (*new.stack.conda, *new.stack.pip)}
    asked |= {each.name for each in named_as(new.stack.sources, old.stack.sources)}
    packages = AddedPackages() if fresh or new.source else added_packages(old, changes, asked)
    for each in packages.direct:
        if each.path and not each.path.exists():
            message = f"{each.name} was added to the env from {each.path}, which is gone. Nothing was changed."
            raise GpuenvError("added-package", message, f"Put that back, or uninstall {each.name}.\n{FRESH_HINT}")
    if not new.stack.python and (packages.pip or packages.direct):
        raise GpuenvError("added-package", "The new env has no Python for the packages that you added.", FRESH_HINT)
    needs = tuple(pair for pair in _needs_of_hosts(old, changes) if package_name(pair[1]) not in asked)
    if fresh:
        return Carryover(old, changes, for_hosts=needs)
    settings = package_settings.pip_settings(old) if packages else ()
    again = () if new.source else tuple(name for name in old.added if name in asked)
    return Carryover(old, changes, packages, needs, package_settings.edited_settings(old), settings, again)


def channel_addresses(kept: Carryover, stack: Stack, conda: Conda) -> tuple[str, ...]:
    """The channels of added conda packages that neither the request nor the user's conda settings locate."""
    places = {_address(record) for record in kept.packages.conda if _channel(record, stack, conda)}
    known = conda.settings
    return tuple(sorted(a for a in places if without_credentials(known.address(known.name_of(a, ()))) != a))


def solve_with(
    kept: Carryover,
    stack: Stack,
    conda: Conda,
    pip: Pip,
    earlier: LockedStack | None = None,
    wheels_only: bool = False,
) -> LockedStack:
    """Solve the stack together with what is taken over. `earlier`'s versions stay wherever they fit.

    An added package keeps its version, unless Python's changes.
    """
    exact = kept.old is not None and kept.old.stack.python == stack.python
    channels = [name for record in kept.packages.conda if (name := _channel(record, stack, conda))]
    first = [name for name in channels if not name.startswith("nvidia")]  # it mustn't outrank the tested CUDA
    from_conda = [each.name + (f"=={each.version}" if exact else "") for each in kept.packages.conda]
    from_pip = [each.name + (f"=={each.version}" if exact else "") for each in kept.packages.pip]
    needs = [spec for _, spec in kept.for_hosts if stack.python and package_name(spec) not in kept.names]
    whole = replace(
        stack,
        channels=tuple(dict.fromkeys((*first, *stack.channels, *channels))),
        conda=(*stack.conda, *from_conda),
        pip=(*stack.pip, *from_pip, *needs),
        caps=kept.edits.caps(stack),
    )
    preferred = {package_name(pin): pin.partition("==")[2] for pin in tested_pins(stack)}
    preferred |= {each.name: each.version for each in (earlier.pip if earlier else ())}
    added = (*kept.changes.added, *kept.packages.pip) if kept.packages else ()
    preferred |= {each.name: normal_version(each.version) for each in added if not isinstance(each, CondaRecord)}
    try:
        locked = solve(whole, conda, pip, preferred, earlier.conda if earlier else (), wheels_only=wheels_only)
    except GpuenvError as error:
        if whole == stack or error.code not in ("unsolvable", "package-conflict"):
            raise
        if wheels_only and isinstance(error, Unsolvable) and set(error.without_wheel) & set(kept.names):
            return solve_with(kept, stack, conda, pip, earlier)  # an added package has no say in the Python
        solve(stack, conda, pip, wheels_only=wheels_only)  # if this fails too, the request itself is at fault
        what = ", ".join((*from_conda, *from_pip, *needs, *(cap for cap in whole.caps if cap not in stack.caps)))
        message = f"What was added to the env doesn't fit the new one: {what}. Nothing was changed.\n{error.message}"
        hint = "Uninstall the package, or name it with --pip or --conda to let `create` choose its version."
        raise GpuenvError("added-package", message, f"{hint}\n{FRESH_HINT}") from None
    changes = tuple(dict.fromkeys((*(earlier.changes if earlier else ()), *locked.changes)))
    return replace(locked, stack=replace(stack, sources=locked.stack.sources), changes=changes)


def findings(kept: Carryover, new: Env, locked: LockedStack) -> Iterator[Finding]:
    """Tell the user what the rebuild does with the things that they had changed."""
    now = versions_in(locked)
    now |= {each.name: "" for each in kept.packages.direct}
    earlier = set(kept.old.added if kept.old else ())
    if kept.old and (request := kept.old.request):  # those from options, as against a project's own
        beside = (spec for option, spec in request.origin.added if option != "--channel")
        earlier |= set(map(package_name, beside if request.origin.spec else (*request.conda, *request.pip)))
    added = [each for each in kept.changes.present.values() if canonical_name(each.name) in earlier]
    added += [each for each in kept.changes.added if canonical_name(each.name) not in earlier]
    if gone := tuple(package_label(each) for each in added if canonical_name(each.name) not in now):
        message = "The rebuild took out these packages, which had been added to the env."
        yield Finding("packages-removed", "warning", message, gone)
    if kept.packages:
        lines = [f"{name} {now.get(name, '')}".strip() for name in kept.names]
        lines += [f"{each.name} from {each.address}" for each in kept.packages.direct]
        yield Finding("packages-kept", "info", "The packages that you had added are installed again.", tuple(lines))
    undone = [f"{name} {wanted} had become {found}" for name, wanted, found in kept.changes.changed]
    undone += [f"{file} had been edited" for file in kept.changes.edited]
    if undone:
        yield Finding("packages-reset", "info", "The rebuild undid these changes to the env's packages.", tuple(undone))
    for host in sorted({host for host, spec in kept.for_hosts if package_name(spec) not in now}):
        lacking = tuple(spec for each, spec in kept.for_hosts if each == host and package_name(spec) not in now)
        command = shell_join(new.stack.platform, "gpuenv", "unregister", new.prefix, host)
        fix = f"Add them to the spec, and lock again. Or undo the registration:  {command}"
        yield Finding(
            "host-needs",
            "warning",
            f"The env is registered with {host}, which needs these packages.",
            lacking,
            advice(fix),
        )


def _needs_of_hosts(old: Env, changes: Drift) -> Iterator[tuple[str, str]]:
    """The packages of the registered hosts' profiles that the old env had."""
    had = {canonical_name(name) for _, name in changes.present}
    for host in sorted(hosts_of(old.prefix)):
        profiles = [each for name, each in load_catalog().profiles.items() if name.partition("-")[0] == host]
        names = {package_name(spec) for each in profiles for added in each.additions for spec in added.pip}
        # Which Keras fits depends on the release, so only a profile brings it.
        yield from ((host, name) for name in sorted(names & had) if "keras" not in name)


def _address(record: CondaRecord) -> str:
    return without_credentials(record.url).rsplit("/", 2)[0]


def _channel(record: CondaRecord, stack: Stack, conda: Conda) -> str | None:
    """The name of the package's channel, or None if conda-forge can supply it."""
    if "://" not in record.url or _OF_ANACONDA.fullmatch(_address(record)):
        return None
    name = conda.settings.name_of(_address(record), stack.channels)
    return None if name == "conda-forge" else name


def tools_for_rebuild(
    log: Log, kept: Carryover, stack: Stack, request: Request, conda_exe: str | None, prefix: Path | None
) -> tuple[Conda, Pip]:
    """Find conda and uv, and tell them also where the packages that were added to the old env came from."""
    settings = tuple((dict(kept.pip_settings) | dict(request.pip_settings)).items())
    conda, pip = package_tools(log, conda_exe, request.channels, prefix, settings)
    if more := channel_addresses(kept, stack, conda):
        return package_tools(log, conda_exe, (*request.channels, *more), prefix, settings)
    return conda, pip
