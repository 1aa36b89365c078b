"""Add packages to an env, drop some, or update it."""

from __future__ import annotations

import contextlib
import os
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from provisioner.activation import personal
from provisioner.building import personal_packages
from provisioner.building.ensure import Created, Options, with_build_options
from provisioner.building.in_place.change import Applied, TorchIsNeeded, apply
from provisioner.catalog.load import load_catalog
from provisioner.decide import request_edits
from provisioner.decide.commands import create_fix, rebuild_fix, with_release_of
from provisioner.decide.request import channel_name, conda_spec, package_name, pip_requirement
from provisioner.decide.request_edits import STACK_PACKAGES
from provisioner.decide.torch_lines import with_any_torch
from provisioner.diagnosis.verify.results import Verification
from provisioner.envs import needs, permissions, prefixes
from provisioner.envs.drift import normal_version, versions_in
from provisioner.envs.env_lock import lock_of
from provisioner.envs.inferred_request import inferred_request
from provisioner.envs.stored_request import for_the_record
from provisioner.errors import GpuenvError, bad_input
from provisioner.frameworks import TORCH
from provisioner.model import Env, Finding, Fix, LockedStack, Origin, Request, advice
from provisioner.operations.create import create
from provisioner.operations.detect import detect
from provisioner.operations.envs import find
from provisioner.operations.plan import plan
from provisioner.operations.spec import create_from_spec, plan_from_spec, read_spec
from provisioner.packages import inventory
from provisioner.packages.unsolvable import Unsolvable
from provisioner.project.typed_sources import with_typed_sources
from provisioner.quoting import shell_join
from provisioner.system.folders import can_write

__all__ = ["Changed", "PackageChange", "add", "drop", "update"]

_QUICK_CHECK = Options(verify="libraries")
_Installed = dict[str, tuple[str, str, str]]  # by name: the version, "conda" or "pip", and conda's build


@dataclass(frozen=True)
class PackageChange:
    """A package that came into an env, left it, or got another version or build."""

    name: str
    tool: str  # "conda" or "pip"; for a package that moved, the one that supplies it now
    before: str | None
    after: str | None


@dataclass(frozen=True)
class Changed:
    """The result of `add`, `drop` or `update`."""

    env: Env
    changed: bool  # its packages or its request
    added: tuple[PackageChange, ...] = ()
    moved: tuple[PackageChange, ...] = ()
    removed: tuple[PackageChange, ...] = ()
    verification: Verification | None = None
    findings: tuple[Finding, ...] = ()
    log: Path | None = None
    personal_folder: Path | None = None  # which was changed in the env's place, since this account can't change that

    @property
    def ok(self) -> bool:
        """Whether the check passed, if there was one. A change that made it fail has been undone."""
        return self.verification is None or self.verification.ok


def add(
    env: Env,
    pip: Sequence[str] = (),
    conda: Sequence[str] = (),
    channels: Sequence[str] = (),
    options: Options = _QUICK_CHECK,
) -> Changed:
    """Add packages to the env's request, and install them in place. As few other packages move as can.

    A pip package is a requirement, a path or a `git+` address. Of the options, only `verify`, `conda_exe`, `progress`
    and `detail` count. If anything fails, the env stays as it was. On an env that this account can't change, pip's
    packages go into the account's own folder for that env.
    """
    if not pip and not conda:
        raise bad_input("usage", "No package was named.", "Name at least one, such as pandas.")
    more = with_typed_sources(Request(pip=tuple(pip)))
    for name in {package_name(text.strip()) for text in (*more.pip, *conda)} & set(STACK_PACKAGES):
        command = shell_join(env.stack.platform, "gpuenv", "update", env.prefix, "--tf", "VERSION")
        message = f"The env is built on {name}, so `add` leaves that as it is."
        raise bad_input("bad-package", message, f"To move to another TensorFlow, with its CUDA:  {command}")
    for channel in channels:
        channel_name(channel)
    more = replace(
        more,
        conda=tuple(dict.fromkeys(map(conda_spec, conda))),
        pip=tuple(dict.fromkeys(map(pip_requirement, more.pip))),
        channels=tuple(channels),
    )
    if _is_read_only(env):
        if conda:
            message = f"This account can't change {env.name}, and only pip's packages can go on top of it."
            raise bad_input("not-changeable", message, "Leave out --conda, or ask the env's owner to add the package.")
        return _change_personal(env, lambda env: personal_packages.add(env, more, options))
    more = for_the_record(more, Path(env.prefix))
    named = {package_name(spec) for spec in (*more.conda, *more.pip)}
    with _held(env, options) as (env, request, locked):
        if not env.stack.python and pip:
            wanted = with_build_options(request_edits.with_packages(request, more), _rebuilding(env, Options()))
            hint = str(create_fix("To rebuild it with one", wanted, env.stack.platform))
            raise bad_input("no-python", f"{env.name} has no Python for pip's packages.", hint)
        if request_edits.asks_for(request, more) and not _lacking(env, locked, named):
            return Changed(env, False)
        wanted = request_edits.with_packages(request, more)
        with _saying_how_to_update(env, named):
            return _change(env, request, wanted, locked, named, tuple(channels), options)


def drop(env: Env, packages: Sequence[str], options: Options = _QUICK_CHECK) -> Changed:
    """Take packages out of the env's request and out of the env, with those that only they needed.

    A finding names each that isn't there, or that stays because another needs it. The options count as in `add`.
    """
    names = list(dict.fromkeys(map(_name_to_drop, packages)))
    if _is_read_only(env):
        return _drop_personal(env, names, options)
    with _held(env, options) as (env, request, locked):
        installed, wanted = _installed(env), request_edits.without_packages(request, names)
        in_lock = {package_name(each.name) for each in locked.conda} | {each.name for each in locked.pip}
        unasked = {name for name in names if name in env.added or (name in installed and name not in in_lock)}
        named = unasked | (request_edits.asked_names(request) & set(names))
        done = _change(env, request, wanted, locked, named, (), options) if named else Changed(env, False)
        if not done.ok and not done.changed:
            return done
        left = _installed(env)
        found = [_still_there(done.env, name) for name in names if name in left]
        found += [_not_there(env, name, installed) for name in names if name not in {*installed, *named}]
        return replace(done, findings=(*done.findings, *found))


def update(
    env: Env,
    tensorflow: str | None = None,
    python: str | None = None,
    options: Options | None = None,
    *,
    compat: bool = False,
    variant: str | None = None,
    torch: str | None = None,
) -> Changed:
    """Read the env's project again, or move the env to another TensorFlow, PyTorch, build or Python.

    The rest of its request stays. The env is rebuilt only if that changes what it should hold. The options count as in
    `add`.
    """
    options = _rebuilding(env, options or Options())
    with _held(env, options) as (env, request, _):
        before = _installed(env)
    spec = request.origin.spec
    given = with_typed_sources(request_edits.beside_spec(request)) if spec else replace(request, origin=Origin())
    given = replace(given, tensorflow=tensorflow or given.tensorflow, python=python or given.python)
    if torch:  # an env with TensorFlow keeps it
        given = replace(with_any_torch(given), torch=torch, tensorflow=given.tensorflow or env.stack.version_for_code)
    compat = compat or bool(tensorflow and env.stack.serves)  # the env may have taken the mode by itself
    given = replace(given, compat=compat or given.compat, variant=variant or given.variant)
    if spec:
        if not os.path.exists(spec):
            again = shell_join(env.stack.platform, "gpuenv", "create", "--spec", "FILE", "--update", "--prefix")
            hint = f"Put it back, or name its new place:  {again} {shell_join(env.stack.platform, env.prefix)}"
            raise bad_input("project-gone", f"{env.name} was made from {spec}, which is gone.", hint)
        loaded = read_spec(spec, given.force).only(request.origin.env)
        wanted = plan_from_spec(loaded, with_build_options(given, options), detect())[1]
        # A spec's machines and a source's content can change while the request stays the same.
        if for_the_record(wanted, Path(env.prefix)) == request and not (loaded.pcs or wanted.sources):
            return Changed(_remember(env, wanted, options), False)
        created = create_from_spec(spec, given, options=options, env=loaded.env)
    elif not (tensorflow or torch or python or compat or variant):
        message = f"{env.name} has no project's file on record, so there is nothing to read again."
        fix = Fix("manual", f"To move it to another release, add {env.stack.framework.option} VERSION.")
        return Changed(env, False, findings=(Finding("no-project", "info", message, fixes=(fix,)),))
    else:
        if not given.version:
            same = with_release_of(env.stack, given)
            given = replace(same, variant=variant or same.variant)
        given = given if env.request else _without_inferred_versions(given, keep_python=bool(python))
        wanted, created = with_build_options(given, options), create(given, options=options)
    return _after_rebuild(created, wanted, before, options)


def _is_read_only(env: Env) -> bool:
    """Whether this account can only put packages on top of the env."""
    sites = inventory.site_folders(Path(env.prefix)) if personal.place(env) else ()
    return any(not can_write(Path(env.prefix, site)) for site in sites)


def _change_personal(env: Env, change: Callable[[Env], Applied]) -> Changed:
    env = find(env.prefix)
    own = personal_packages.as_env(env)
    before, applied = _installed(own), change(env)
    done = _with_differences(Changed(own, False, verification=applied.verification, log=applied.log), before)
    return replace(done, env=env, findings=applied.findings, personal_folder=Path(own.prefix))


def _drop_personal(env: Env, names: Sequence[str], options: Options) -> Changed:
    own = personal_packages.as_env(env)
    installed = _installed(own)
    if theirs := [name for name in names if name not in installed and name in _installed(env)]:
        message = f"{theirs[0]} belongs to the env {env.name}, which this account can't change."
        raise bad_input("not-changeable", message, "You can drop only what you added. Ask the env's owner.")
    done = _change_personal(env, lambda env: personal_packages.drop(env, names, options))
    found = [_still_there(own, name) for name in names if name in _installed(own)]
    found += [_not_there(env, name, installed) for name in names if name not in installed]
    return replace(done, findings=tuple(found))


@contextlib.contextmanager
def _held(env: Env, options: Options) -> Iterator[tuple[Env, Request, LockedStack]]:
    """Lock the env for the block, and give it as it is then, with its request and its locked stack."""
    if env.adopted:
        pip = shell_join(env.stack.platform, "gpuenv", "run", env.prefix, "--", "python", "-m", "pip", "install")
        hint = f"Use its own pip or conda:  {pip} PACKAGE\nOr make an env that gpuenv can change:  gpuenv create"
        raise bad_input("not-changeable", f"gpuenv didn't make {env.name}, so it doesn't change its packages.", hint)
    if env.source:
        option = "--bundle" if env.source.lower().endswith(".zip") else "--lock"
        again = shell_join(
            env.stack.platform, "gpuenv", "create", option, env.source, "--update", "--prefix", env.prefix
        )
        message = f"{env.name} was installed from {env.source}, and has to stay the same as that."
        raise bad_input("not-changeable", message, f"Change the spec, make that file again, and then run:  {again}")
    with prefixes.locked_prefix(Path(env.prefix), options.progress):
        env = find(env.prefix)
        prefixes.check_writable(Path(env.prefix))
        if (lock := lock_of(env)) is None:
            message = f"The lock in {env.prefix} is missing, so gpuenv can't tell which packages are its own."
            raise bad_input("no-lock", message, str(rebuild_fix(env, fresh=True)))
        yield env, request_edits.with_source_names(env.request or inferred_request(env), env.stack), lock.stacks[0]


def _change(
    env: Env,
    request: Request,
    wanted: Request,
    locked: LockedStack,
    named: Collection[str],
    channels: tuple[str, ...],
    options: Options,
) -> Changed:
    """Give the env the request `wanted` in place of `request`."""
    chosen = request_edits.plan_after(env, request, wanted, load_catalog())
    added = {*env.added} - {*named} | {*named} & request_edits.asked_names(wanted)
    new = replace(env, stack=chosen.stack, request=wanted, added=tuple(sorted(added)))
    before = _installed(env)
    try:
        applied = apply(env, new, locked, named, chosen.changes, channels, options)
    except TorchIsNeeded as needed:
        options.progress("One of the packages needs PyTorch. Choosing a build of it that suits the machine.")
        with_torch = request_edits.with_packages(wanted, Request(pip=(needed.line,)))
        return _change(env, request, with_torch, locked, {*named, TORCH.name}, channels, options)
    now = find(env.prefix)
    done = Changed(now, now != env, verification=applied.verification, log=applied.log)
    return _with_differences(replace(done, findings=(*chosen.findings, *applied.findings)), before)


@contextlib.contextmanager
def _saying_how_to_update(env: Env, named: Collection[str]) -> Iterator[None]:
    """Add to a failed solve the next step that `add` has besides, another release, if the env is in the way."""
    try:
        yield
    except Unsolvable as error:
        limited = {*map(package_name, env.stack.caps), *STACK_PACKAGES, *env.stack.framework.wheels}
        in_the_way = any(name in limited or name not in named for name in error.packages)
        if env.stack.frameworks and (in_the_way or error.without_wheel):
            lead = env.stack.framework
            command = shell_join(env.stack.platform, "gpuenv", "update", env.prefix, lead.option, "VERSION")
            error.hint += f"\nThe env is as it was. To move it to another {lead.title} first:  {command}"
        raise


def _rebuilding(env: Env, options: Options) -> Options:
    return replace(options, name=None, prefix=env.prefix, replace=False, update=True, fresh=False)


def _without_inferred_versions(request: Request, keep_python: bool) -> Request:
    """Leave out the versions that were only guessed to be the user's wish, if the new release can't have them."""
    python = request.python if keep_python else None
    trials = (request, replace(request, cuda=None, cudnn=None), replace(request, python=python))
    machine = detect()
    for trial in trials:
        with contextlib.suppress(GpuenvError):
            plan(trial, machine)
            return trial
    return replace(request, python=python, cuda=None, cudnn=None)


def _after_rebuild(created: Created, wanted: Request, before: _Installed, options: Options) -> Changed:
    env = created.env if created.log else _remember(created.env, wanted, options)
    findings = (*created.plan.findings, *created.findings)
    done = Changed(env, created.changed, verification=created.verification, findings=findings, log=created.log)
    return _with_differences(done, before)


def _remember(env: Env, request: Request, options: Options) -> Env:
    """Store the request of an env that it needn't be rebuilt for."""
    with prefixes.locked_prefix(Path(env.prefix), options.progress):
        if (current := prefixes.read(Path(env.prefix))) and current.ready and current.stack == env.stack:
            env = replace(current, request=for_the_record(request, Path(env.prefix)))
            prefixes.write(env)
            permissions.share(env)
    return env


def _name_to_drop(text: str) -> str:
    if not re.fullmatch(r"\w[\w.-]*", text.strip(), re.ASCII):
        raise bad_input("bad-package", f"{text!r} is not a package's name.", "Give the name alone, such as pandas.")
    if (name := package_name(text.strip())) in STACK_PACKAGES:
        hint = "To change its version, use `gpuenv update`. To delete the whole env, use `gpuenv remove`."
        raise bad_input("bad-package", f"The env is built on {name}, so that can't be dropped.", hint)
    return name


def _lacking(env: Env, locked: LockedStack, names: Collection[str]) -> bool:
    """Whether one of these packages has been uninstalled or replaced since the lock was written."""
    installed = {name: version for name, (version, _, _) in _installed(env).items()}
    return any(installed.get(name) != version for name, version in versions_in(locked).items() if name in names)


def _still_there(env: Env, name: str) -> Finding:
    users = needs.needed_by(env, name) or needs.needed_by(env, name, extras=True)
    if name in request_edits.asked_names(env.stack) or not users:
        hosts = f", or for {' and '.join(env.stack.profiles)}" if env.stack.profiles else ""
        return Finding(
            "still-needed", "warning", f"{name} stays, because gpuenv installs it for the env itself{hosts}."
        )
    message = f"{name} stays, because {', '.join(users)} {'need' if users[1:] else 'needs'} it."
    return Finding("still-needed", "warning", message)


def _not_there(env: Env, name: str, installed: Collection[str]) -> Finding:
    from difflib import get_close_matches

    fixes = advice(*(f"Did you mean {near}?" for near in get_close_matches(name, installed, 1, 0.8)))
    return Finding("not-installed", "warning", f"{env.name} has no package {name}.", fixes=fixes)


def _installed(env: Env) -> _Installed:
    """What the env holds. Where pip has replaced a conda package, pip's counts."""
    prefix, found = Path(env.prefix), _Installed()
    records = inventory.conda_records(prefix)
    of_conda = {info for record in records for info in record.infos}
    found |= {package_name(each.name): (normal_version(each.version), "conda", each.build) for each in records}
    distributions = (each for each in inventory.distributions(prefix) if each.info not in of_conda)
    return found | {each.name: (normal_version(each.version), "pip", "") for each in distributions}


def _with_differences(done: Changed, before: _Installed) -> Changed:
    after = _installed(done.env)
    added = (PackageChange(name, after[name][1], None, after[name][0]) for name in sorted(after.keys() - before.keys()))
    gone = (
        PackageChange(name, before[name][1], before[name][0], None) for name in sorted(before.keys() - after.keys())
    )
    moved = (
        PackageChange(name, after[name][1], before[name][0], after[name][0])
        for name in sorted(before.keys() & after.keys())
        if before[name] != after[name]
    )
    changed = done.changed or before != after
    return replace(done, changed=changed, added=tuple(added), moved=tuple(moved), removed=tuple(gone))
