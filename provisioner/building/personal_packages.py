"""Adds packages for one account on top of an env that it can't change, and drops them again.

The env's own pip does the work, since it counts what the env holds as installed. The env's hook points it at the
account's folder, as it does for a `pip install` by hand.
"""

from __future__ import annotations

import contextlib
import os
import re
import shutil
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from provisioner.activation import env_files, hook, personal
from provisioner.building.ensure import Options
from provisioner.building.in_place.change import Applied
from provisioner.building.in_place.solving import breaks_own_packages
from provisioner.decide.request import package_name
from provisioner.diagnosis.verify import import_checks
from provisioner.diagnosis.verify.installed_packages import importable_packages
from provisioner.diagnosis.verify.installer import Installer
from provisioner.diagnosis.verify.results import Verification
from provisioner.diagnosis.verify.run_probe import package_runner, verify_env
from provisioner.envs import needs
from provisioner.errors import GpuenvError, bad_input
from provisioner.frameworks import FRAMEWORKS
from provisioner.machine.detect import detect
from provisioner.model import Env, Finding, Request, advice, faults
from provisioner.packages import inventory
from provisioner.packages.inventory import Distribution
from provisioner.packages.pypi import sources
from provisioner.packages.tool_errors import tool_failure
from provisioner.quoting import shell_join
from provisioner.system import files
from provisioner.system.log import Log

_ASKED_FOR = "REQUESTED"  # pip's mark, in a package's .dist-info


def as_env(env: Env) -> Env:
    """The account's folder as an env, for the functions that read an env's packages."""
    return replace(env, prefix=str(personal.folder(env)))


def add(env: Env, more: Request, options: Options) -> Applied:
    """Install the request's pip packages and sources. If that or the check fails, the folder is as it was."""
    prefix, log = Path(env.prefix), _log(env, options)
    if not any((prefix / site / f"{hook.FOR_PIP}.py").exists() for site in inventory.site_folders(prefix)):
        command = shell_join(env.stack.platform, "gpuenv", "doctor", "--fix", env.prefix)
        message = f"This account can't change {env.name}, and an earlier gpuenv made it, so it takes nothing on top."
        raise bad_input("not-changeable", message, f"Ask its owner to run:  {command}")
    words = list(more.pip)
    for source in more.sources:
        words += ["-e", source.address] if source.editable else [sources.requirement(source)]
    with _undone_on_failure(personal.folder(env), log) as backup:
        before, unmet = _packages(env), _unmet_needs(env)
        log.say("Installing the packages with the env's pip")
        _pip(env, log, "install the packages", "install", "--no-warn-script-location", *words)
        if broken := sorted(_unmet_needs(env) - unmet):
            raise breaks_own_packages([f"  {name} needs {need}" for name, need in broken])
        now = _packages(env)
        for each in FRAMEWORKS.values():
            if (now.keys() - before.keys()) & set(each.wheels):  # pip knows neither the card nor the driver
                message = f"That brings {each.title}, which has to be chosen with the env to use the GPU."
                raise bad_input("bad-package", message, f"Make an env of your own:  gpuenv create {each.option} latest")
        named = {name for name in now if name not in before and _is_asked_for(env, now[name])}
        named |= now.keys() & set(map(package_name, more.pip))
        for name in named:
            _mark_as_asked_for(env, now[name])
        if options.verify == "none" or _versions(now) == _versions(before):
            return Applied(None, (), log.path)
        verification = _check(env, sorted(named), options, log)
        if verification.ok:
            return Applied(verification, (), log.path)
        _swap(personal.folder(env), backup)
        if _is_no_worse(verification, _check(env, (), options, log)):
            _swap(personal.folder(env), backup)
            return Applied(verification, (), log.path)
    message = "The env failed its check with these packages, so they have been taken out again."
    fixes = advice("To add them all the same, add --verify none.")
    return Applied(verification, (Finding("old-env-kept", "error", message, fixes=fixes),), log.path)


def drop(env: Env, names: Collection[str], options: Options) -> Applied:
    """Uninstall these packages and those that only they needed. One that another needs stays."""
    log = _log(env, options)
    with _undone_on_failure(personal.folder(env), log):
        packages = _packages(env)
        candidates = _with_needs(env, packages, names)
        kept = {name for name in packages if name not in candidates or _is_asked_for(env, packages[name])} - {*names}
        if going := sorted(candidates - _with_needs(env, packages, kept)):
            log.say("Uninstalling the packages with the env's pip")
            _pip(env, log, "uninstall the packages", "uninstall", "--yes", *going)
    return Applied(None, (), log.path)


def _log(env: Env, options: Options) -> Log:
    log = Log(env.name, options.progress, options.detail)
    log.path = personal.folder(env).parents[1] / "logs" / log.path.name  # gpuenv's home may be the lab's
    return log


@contextlib.contextmanager
def _undone_on_failure(folder: Path, log: Log) -> Iterator[Path]:
    """Lock the folder for the block, and give a copy of it. pip never writes through a file, so links will do."""
    from filelock import FileLock

    backup = folder.with_name(f".{folder.name}.before-{os.urandom(3).hex()}")
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_name(f".{folder.name}.lock")):
        for earlier in folder.parent.iterdir():  # Windows keeps a copy whose DLLs a program has loaded
            if earlier.name.startswith(f".{folder.name}.before-"):
                files.discard(earlier, seconds=0)
        try:
            shutil.copytree(files.long_path(folder), files.long_path(backup), symlinks=True, copy_function=_link)
            try:
                yield backup
            except BaseException:
                log.note(f"Putting {folder} back as it was")
                _swap(folder, backup)
                raise
        finally:
            files.discard(backup)
            with contextlib.suppress(OSError):
                files.delete_folder(folder, files.Patience(0))


def _link(source: str, target: str) -> None:
    try:
        os.link(source, target)
    except OSError:
        shutil.copy2(source, target)


def _swap(folder: Path, backup: Path) -> None:
    aside = backup.with_name(f"{backup.name}-aside")
    for source, target in ((folder, aside), (backup, folder), (aside, backup)):
        files.rename(source, target)


def _pip(env: Env, log: Log, doing: str, *words: str) -> None:
    variables = {name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "PIP_TARGET")}
    variables |= {"PIP_DISABLE_PIP_VERSION_CHECK": "1", "PIP_NO_INPUT": "1", "PIP_REQUIRE_VIRTUALENV": "0"}
    result = log.run([env_files.python_program(env), "-m", "pip", *words], env=variables, cwd=log.path.parent)
    if result.ok:
        return
    output = f"{result.stdout}\n{result.stderr}"
    error = tool_failure(doing, output, result.tail(8), str(log.path))
    conflict = re.search(r"^The conflict is caused by:\n((?: +.*\n)+)", output.replace("\r", ""), re.MULTILINE)
    if error.code == "tool-failed" and conflict:
        message = f"Couldn't {doing}: they don't fit the versions in {env.name}, which stay.\n{conflict[1].rstrip()}"
        hint = "Loosen or leave out the versions, or make an env of your own:  gpuenv create"
        raise GpuenvError("unsolvable", message, hint)
    if error.code == "tool-failed" and (missing := re.search(r"No matching distribution found for (\S+)", output)):
        message = f"Couldn't {doing}: the package index has no {missing[1]} for Python {env.stack.python}."
        raise GpuenvError("unsolvable", message, f"Check its name and version.\nThe full log is {log.path}")
    raise error


def _check(env: Env, names: Sequence[str], options: Options, log: Log) -> Verification:
    """Check the env as this account sees it, and import these packages of the account's."""
    assert options.verify != "none"
    result = verify_env(env, options.verify, detect(), log.say, allow_cpu=True)
    python, prefix = env_files.python_program(env), Path(env.prefix)
    sites = [top / site for top in (prefix, personal.folder(env)) for site in inventory.site_folders(top)]
    imported = any(check.name == "import" and check.passed for check in result.checks)
    run, limit = package_runner([python], env.stack.framework if imported else None, log.say)
    found = import_checks.check_packages(
        env, names, run, limit, importable_packages(prefix, sites), Installer(str(python), env.prefix)
    )
    log.note(f"{result.log}\n{found.log}")
    findings = (*result.findings, *found.findings)
    return replace(result, checks=(*result.checks, *found.checks), findings=findings, ok=not faults(findings))


def _is_no_worse(after: Verification, before: Verification) -> bool:
    failed = [{check.name for check in each.checks if not check.passed} for each in (after, before)]
    codes = [{fault.code for fault in faults(each.findings)} for each in (after, before)]
    return failed[0] <= failed[1] and codes[0] <= codes[1]


def _packages(env: Env) -> dict[str, Distribution]:
    return {each.name: each for each in inventory.distributions(personal.folder(env))}


def _versions(packages: dict[str, Distribution]) -> dict[str, str]:
    return {name: each.version for name, each in packages.items()}


def _unmet_needs(env: Env) -> set[tuple[str, str]]:
    packages, prefix = _packages(env), Path(env.prefix)
    versions = _versions(packages)
    for site in inventory.site_folders(prefix):
        versions |= inventory.distribution_versions(prefix / site)
    wanted = ((name, need) for name, each in packages.items() for need in needs.requirements(as_env(env), each))
    return {(name, str(n)) for name, n in wanted if n.name in versions and not needs.is_met(n, versions[n.name])}


def _with_needs(env: Env, packages: dict[str, Distribution], names: Collection[str]) -> set[str]:
    """Those of the account's packages that have these names, and those that they need, even for an optional part."""
    found, waiting = set(), list(names)
    while waiting:
        if (name := waiting.pop()) in packages and name not in found:
            found.add(name)
            waiting += [need.name for need in needs.requirements(as_env(env), packages[name], extras=True)]
    return found


def _is_asked_for(env: Env, package: Distribution) -> bool:
    return (personal.folder(env) / package.info / _ASKED_FOR).exists()


def _mark_as_asked_for(env: Env, package: Distribution) -> None:
    """pip doesn't mark a package that is there already, as one that another had needed."""
    info = personal.folder(env) / package.info
    if package.listed_in.name == "RECORD" and not _is_asked_for(env, package):
        files.write(package.listed_in, package.listed_in.read_bytes() + f"{info.name}/{_ASKED_FOR},,\n".encode())
        files.write(info / _ASKED_FOR, "")
