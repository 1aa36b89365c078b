"""Gives an env another request where it stands: solves, swaps the packages that differ, and checks the result."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from provisioner.activation import env_files
from provisioner.building import install
from provisioner.building.carryover import Carryover, carryover
from provisioner.building.ensure import Options
from provisioner.building.in_place.linking import Linker, StagingLog
from provisioner.building.in_place.solving import breaks_own_packages, solve_near
from provisioner.decide.request import canonical_name, package_name
from provisioner.decide.request_edits import asked_names, with_source_names
from provisioner.decide.shared_cuda import CONFLICT
from provisioner.decide.torch_lines import asks_for_torch, brought_tensorflow, brought_torch, refuse_condas_torch
from provisioner.diagnosis.verify.results import Verification
from provisioner.diagnosis.verify.run_probe import verify_env
from provisioner.envs import needs, package_settings, prefixes
from provisioner.envs.drift import normal_version
from provisioner.envs.env_lock import lock_file
from provisioner.envs.journal import Journal
from provisioner.errors import Exit, GpuenvError
from provisioner.machine.detect import detect
from provisioner.model import Change, Env, Finding, Lock, LockedStack, Variables, advice, faults
from provisioner.packages import inventory
from provisioner.packages.conda import package_cache
from provisioner.packages.conda.tool import Conda
from provisioner.packages.inventory import Distribution
from provisioner.packages.lockfile import write_lock
from provisioner.packages.pypi.uv import Pip
from provisioner.packages.tools import package_tools
from provisioner.project import environment_writer
from provisioner.quoting import shell_join
from provisioner.system import files
from provisioner.system.folders import scratch
from provisioner.versions import minor_of


@dataclass(frozen=True)
class Applied:
    """The outcome of a change in place."""

    verification: Verification | None  # if the change made it fail, the env is as it was
    findings: tuple[Finding, ...]
    log: Path


class TorchIsNeeded(Exception):
    """The change would bring a PyTorch that gpuenv hasn't chosen. Nothing has been changed."""

    def __init__(self, line: str) -> None:
        self.line = line  # asks for it


class _Failed(Exception):
    """Undoes a change whose check failed."""


def apply(
    old: Env,
    new: Env,
    locked: LockedStack,
    named: Collection[str],
    changes: tuple[Change, ...],
    channels: tuple[str, ...],
    options: Options,
) -> Applied:
    """Turn the env `old`, whose lock has `locked`, into `new`. The caller holds the prefix's lock.

    `named` are the packages that the command names, and `channels` the addresses that it gives, with any login.
    `changes` are added to those in the lock.
    """
    assert new.request
    prefix, log = Path(old.prefix), StagingLog(old.name, options.progress, options.detail)
    kept = replace(carryover(old, old, fresh=True), edits=package_settings.edited_settings(old))
    settings = tuple((dict(new.request.pip_settings) | dict(package_settings.pip_settings(old))).items())
    conda, pip = package_tools(log, options.conda_exe, (*new.request.channels, *channels), prefix, settings)
    log.say("Choosing the packages")
    solved = solve_near(new, locked, kept, conda, pip, named)
    unasked = not (new.request.force or asks_for_torch(new.request, new.stack.platform) or brought_torch(locked))
    if unasked and (line := brought_torch(solved)):
        raise TorchIsNeeded(line)
    if brought_tensorflow(solved) and not (new.request.force or brought_tensorflow(locked)):
        command = shell_join(new.stack.platform, "gpuenv", "update", new.prefix, "--tf", "latest")
        message = "That brings TensorFlow, which has to be chosen with the env to use the GPU."
        raise GpuenvError(CONFLICT, message, f"The env is as it was. To add it first:  {command}", Exit.REFUSED)
    refuse_condas_torch(solved, new.request, locked)
    earlier = (change for change in locked.changes if change.package not in named)
    solved = replace(solved, changes=tuple(dict.fromkeys((*earlier, *changes, *solved.changes))))
    added = {*new.added, *(asked_names(solved.stack) - asked_names(old.stack)) & {s.name for s in solved.stack.sources}}
    request = with_source_names(new.request, solved.stack)  # only the solve finds a source's name
    new = replace(new, stack=solved.stack, request=request, added=tuple(sorted(added)))
    _fetch(locked, solved, named, conda, pip)

    python = next((minor_of(each.version) for each in solved.conda if each.name == "python"), "")

    @contextlib.contextmanager
    def changed() -> Iterator[Linker]:
        with prefixes.changing(old, new) as journal:
            linker = Linker(new, journal, log, python)
            _swap_packages(linker, new, locked, solved, kept, named, conda, pip)
            write_own_files(journal, new, solved, kept, settings)
            yield linker

    def check(env: Env) -> Verification:
        assert options.verify != "none"
        result = verify_env(env, options.verify, detect(), log.say, allow_cpu=True)
        log.note(result.log)
        return result

    verification = None
    try:
        with changed() as linker:
            if options.verify != "none" and not (verification := check(new)).ok:
                raise _Failed
    except _Failed:
        assert verification
        if not _had_these_faults(verification, named, lambda: check(old)):
            message = "The env failed its check after the change, so the change has been undone."
            fixes = advice("To make the change all the same, add --verify none.")
            return Applied(verification, (Finding("old-env-kept", "error", message, fixes=fixes),), log.path)
        log.say("The env had these faults before, so the change stays")
        with changed() as linker:
            pass
    message = "The new packages have files with the same names as some of yours. Yours were renamed to these."
    renamed = Finding("files-renamed", "warning", message, tuple(map(str, linker.renamed)))
    return Applied(verification, (renamed,) if linker.renamed else (), log.path)


def _had_these_faults(after: Verification, named: Collection[str], check_before: Callable[[], Verification]) -> bool:
    """Whether the change isn't to blame. Otherwise an env with two faults could never be mended one at a time."""
    failed = {check.name for check in after.checks if not check.passed}
    if failed & {"import", *(f"package {name}" for name in named)}:
        return False
    before = check_before()
    codes = [{fault.code for fault in faults(each.findings)} for each in (after, before)]
    return codes[0] <= codes[1] and failed <= {check.name for check in before.checks if not check.passed}


def _fetch(locked: LockedStack, solved: LockedStack, named: Collection[str], conda: Conda, pip: Pip) -> None:
    """Download the packages that are new to the lock, before the env is touched."""
    again = {each.name for each in locked.pip} - {each.name for each in solved.pip} | set(named)
    wanted = replace(
        solved,
        conda=tuple(each for each in solved.conda if each not in locked.conda or canonical_name(each.name) in again),
        pip=tuple(each for each in solved.pip if each not in locked.pip),
    )
    if (wanted.conda or wanted.pip) and not install.fetch(wanted, conda, pip):
        # Only conda itself can download some, which it does as it links them. Their files must be known before that.
        with scratch() as folder:
            conda.link(folder / "env", [each for each in wanted.conda if not package_cache.is_ready(each)])


def _swap_packages(
    linker: Linker,
    env: Env,
    locked: LockedStack,
    solved: LockedStack,
    kept: Carryover,
    named: Collection[str],
    conda: Conda,
    pip: Pip,
) -> None:
    """Make the env differ as the two locks do. Any other package stays as the user left it, unless it is `named`."""
    prefix, unmet = Path(env.prefix), needs.unmet_needs(env)
    by_hand = {each.name for each in kept.changes.added if isinstance(each, Distribution)} - set(named)
    present = kept.changes.present
    in_conda = {canonical_name(each.name) for each in solved.conda}
    in_pip = {each.name for each in solved.pip} | {each.name for each in solved.stack.sources}
    had = {each.name for each in locked.pip} | {each.name for each in locked.stack.sources}
    still_used = {name for name in named if name not in asked_names(env.stack) and _is_used(env, name, kept, named)}
    unwanted = set(named) - still_used
    from_pip = {name for name in (had | unwanted) - in_pip if ("pip", name) in present}
    for_conda = [
        each
        for each in solved.conda
        if canonical_name(each.name) in from_pip  # pip's version had replaced it
        or (
            (each not in locked.conda or canonical_name(each.name) in named)
            and not inventory.has_conda_record(prefix, each.name, each.version, each.build)
        )
    ]
    from_conda = ({canonical_name(each.name) for each in locked.conda} | unwanted) - in_conda
    conda.log.say("Changing the packages")
    linker.take_out(from_conda | {canonical_name(each.name) for each in for_conda}, from_pip)
    linker.link_conda(conda, for_conda)

    def link_lacking(names: Collection[str]) -> None:
        there = {(each.name, normal_version(each.version)) for each in inventory.distributions(prefix)}
        wheels = [each for each in solved.pip if each.name in names]
        linker.link_pip(pip, [each for each in wheels if (each.name, normal_version(each.version)) not in there])

    relinked = from_conda | {canonical_name(each.name) for each in for_conda}
    link_lacking({each.name for each in solved.pip if each not in locked.pip} | set(named) | relinked)
    linker.link_sources(pip, [each for each in solved.stack.sources if each not in locked.stack.sources])
    # A new package may need the lock's version of one that the user had replaced or uninstalled.
    link_lacking({package_name(need) for _, need in needs.unmet_needs(env) - unmet})
    if broken := sorted(pair for pair in needs.unmet_needs(env) - unmet if pair[0] in by_hand):
        raise breaks_own_packages([f"  {name} needs {need}" for name, need in broken])
    linker.override_needs()
    linker.compile()


def _is_used(env: Env, name: str, kept: Carryover, named: Collection[str]) -> bool:
    """Whether this package was installed by hand, and another such package that stays needs it."""
    by_hand = {canonical_name(each.name) for each in kept.changes.added}
    return name in by_hand and bool(set(needs.needed_by(env, name)) & by_hand - set(named))


def write_own_files(journal: Journal, env: Env, solved: LockedStack, kept: Carryover, settings: Variables) -> None:
    """Bring the env's lock, environment.yml, settings, launchers and hook up to date."""
    own = (lock_file(env), install.environment_file(env), *env_files.outdated(env))
    journal.back_up(path.relative_to(env.prefix).as_posix() for path in (*own, *_cached_hooks(own)))
    journal.back_up((package_settings.CONSTRAINTS, package_settings.PINS, package_settings.pip_file(env.stack)))
    package_settings.write(env, kept.edits)
    text = environment_writer.solved_text(solved, env.name, env.request.channels if env.request else (), settings)
    files.write(install.environment_file(env), text)
    built = lock_file(env).stat()
    write_lock(lock_file(env), Lock((solved,)))
    # `verify` looks for edits only in files that are newer than the lock.
    os.utime(lock_file(env), ns=(built.st_atime_ns, built.st_mtime_ns))
    env_files.install(env)


def _cached_hooks(paths: Collection[Path]) -> Iterator[Path]:
    for path in paths:
        yield from path.parent.glob(f"__pycache__/{path.stem}.*.pyc") if path.suffix == ".py" else ()
