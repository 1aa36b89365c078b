"""Turns a locked stack into an env. It fills the caches first, and touches the prefix only after that."""

from __future__ import annotations

import contextlib
import os
import re
import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from provisioner.activation import env_files
from provisioner.building import bytecode, windows_commands
from provisioner.building.carryover import FRESH_HINT, Carryover
from provisioner.envs import integrity, overridden_needs, ownership, package_settings, permissions, prefixes, registry
from provisioner.envs.additions import DirectPackage
from provisioner.envs.env_lock import check_whole, lock_file
from provisioner.errors import GpuenvError
from provisioner.model import HOME_FOLDER, CondaPackage, Env, Lock, LockedStack
from provisioner.packages.conda import package_cache
from provisioner.packages.conda.tool import Conda
from provisioner.packages.lockfile import write_lock
from provisioner.packages.pypi import sources
from provisioner.packages.pypi.uv import Pip, python_of
from provisioner.packages.pypi.wheel_meter import WheelMeter
from provisioner.project import environment_writer
from provisioner.system import files, parallel, process
from provisioner.system.log import Log
from provisioner.system.meters import Meter


@dataclass(frozen=True)
class Parts:
    """A locked stack whose files have been fetched, and the tools that install it."""

    locked: LockedStack
    conda: Conda
    pip: Pip
    cached: bool = True  # False if conda must still fetch something itself
    channels: tuple[str, ...] = ()  # as the user gave them, for the environment.yml
    wheels: Path | None = None  # a folder with the pip packages, in place of the index
    thorough: bool = False  # read every cached wheel, whatever its files' times say
    installer: Installer | None = None  # in place of `installed`, if only the files that differ were fetched


Installer = Callable[[Env, Parts, Carryover], contextlib.AbstractContextManager[prefixes.DisplacedFiles]]


def environment_file(env: Env) -> Path:
    return Path(env.prefix, HOME_FOLDER, "environment.yml")


def fetch(locked: LockedStack, conda: Conda, pip: Pip) -> bool:
    """Download and unpack both parts at once. Returns False if conda itself must still fetch something."""
    for source in locked.stack.sources:
        sources.check_present(source)
    log, cancelled = conda.log, threading.Event()
    missing = [package for package in locked.conda if not package_cache.is_ready(package)]
    meter = Meter("conda")
    wheels = WheelMeter(beside=meter)
    for package in missing:
        meter.expect(package.name, package.size)

    def conda_job(package: CondaPackage) -> bool:
        meter.advance(package.name, 0)
        cached = conda.cache(package, partial(meter.advance, package.name), cancelled)
        meter.finish(package.name)
        return cached

    def pip_job() -> bool:
        pip.prefetch(locked.stack, locked.pip)
        return True

    kinds = [(len(locked.conda), "conda", f" ({len(missing)} new)"), (len(locked.pip), "pip", "")]
    if counts := [f"{count} {kind} package{'s' * (count > 1)}{more}" for count, kind, more in kinds if count]:
        log.say(f"Fetching {' and '.join(counts)}")
    slowest_first = sorted(locked.conda, key=lambda p: -p.size * (10 if p.filename.endswith(".bz2") else 1))
    jobs: list[Callable[[], bool]] = [pip_job, *(partial(conda_job, package) for package in slowest_first)]
    with log.metering(meter, wheels, listener=wheels.hear) as tick:
        return all(parallel.run(jobs, cancelled, tick))


@contextlib.contextmanager
def installed(env: Env, parts: Parts, kept: Carryover) -> Iterator[prefixes.DisplacedFiles]:
    """Build the env in place of any that is there, which is put back if the block fails.

    The caller holds the prefix's lock.
    """
    prefix, locked, conda, log = Path(env.prefix), parts.locked, parts.conda, parts.conda.log
    registry.remember(prefix)
    try:
        with prefixes.building(env, package_cache.files_of(locked.conda)) as outcome:
            log.say(f"Installing the conda packages with {conda.kind}")
            conda.link(prefix, package_cache.in_link_order(locked.conda), offline=parts.cached)
            windows_commands.mend_commands(prefix)
            ownership.claim_unlisted(prefix)
            if env.stack.python:
                log.say("Installing the pip packages")
                _install_pip_part(env, parts)
                check_whole(env, locked)
            package_settings.write(env, kept.edits, parts.pip.settings)
            files.write(
                environment_file(env),
                environment_writer.solved_text(locked, env.name, parts.channels, parts.pip.settings),
            )
            write_lock(lock_file(env), Lock((locked,)))
            env_files.install(env)
            if env.stack.python:
                log.say("Byte-compiling")
                bytecode.compile_env(python_of(prefix, env.stack), log)
            prefixes.bring_user_files(prefix)
            parts.pip.install_sources(prefix, env.stack, locked.stack.sources)  # one may be among the user's files
            for path, content in overridden_needs.amended_files(prefix, env.stack).items():
                files.write(prefix / path, content)
            asked = {source.name for source in locked.stack.sources}
            _install_direct(env, [each for each in kept.packages.direct if each.name not in asked], log)
            permissions.share(env)
            yield outcome
    except BaseException:
        if not (prefix / HOME_FOLDER).exists():
            registry.forget(prefix)
        raise
    permissions.share(env)  # the finished record, and folders that the user's files have come into
    registry.tell_conda(prefix)


def _install_pip_part(env: Env, parts: Parts) -> None:
    """Install the pip packages, and fetch again any whose cached copy is damaged.

    uv trusts its cache, but an edit in any env that shares its files changes it.
    """
    prefix, pip, packages = Path(env.prefix), parts.pip, parts.locked.pip
    pip.install(prefix, env.stack, packages, parts.wheels)
    if damaged := integrity.damaged_wheels(prefix, packages, parts.thorough):
        pip.log.say(f"The cache's copy of {', '.join(damaged)} was changed; fetching it again")
        pip.forget(damaged)
        pip.install(prefix, env.stack, packages, parts.wheels, again=damaged)
        integrity.trust_wheels(prefix, [package for package in packages if package.name in damaged])


def _install_direct(env: Env, packages: Sequence[DirectPackage], log: Log) -> None:
    """Install again the packages that the user had added from a folder or an address.

    The env's own pip does it, as it did the first time. The source may be among the user's files in the env.
    """
    if packages:
        names = ", ".join(each.name for each in packages)
        log.say(f"Installing {names} again")
        words = [word for each in packages for word in each.arguments]
        command: list[str | Path] = [env_files.python_program(env), "-m", "pip", "install", "--no-input", *words]
        result = log.run(command, env=os.environ, cwd=Path(env.prefix).parent)
        if not result.ok:
            raise GpuenvError(
                "added-package",
                "\n".join((f"What you had added doesn't install in the new env: {names}.", *_pips_reason(result))),
                f"The env is as it was. The full log is {log.path}\n{FRESH_HINT}",
            )


def _pips_reason(result: process.Result) -> list[str]:
    """The lines in which pip says why it failed.

    After a conflict, pip's last lines are general advice, and the cause comes before them.
    """
    conflict = re.search(r"^The conflict is caused by:\r?\n((?: +.*\n)+)", result.stdout + result.stderr, re.MULTILINE)
    return conflict[1].splitlines() if conflict else list(result.tail(8))
