"""What every kind of create shares: where the env goes, whether it must be built, and the check at the end."""

from __future__ import annotations

import contextlib
import os
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from provisioner.activation import env_files
from provisioner.activation.env_files import launcher_of
from provisioner.activation.model import check_prefix
from provisioner.building import experiment
from provisioner.building.path_length import check_paths
from provisioner.catalog.load import load_catalog
from provisioner.decide.choose import check_machine, check_platform, default_name
from provisioner.decide.request import Request, package_name
from provisioner.decide.variables import check_variables
from provisioner.envs import permissions, prefixes, registry
from provisioner.errors import GpuenvError, bad_input
from provisioner.machine.detect import detect
from provisioner.model import HOME_FOLDER, WINDOWS, Env, Finding, LockedStack, Machine, Origin, Plan, Stack, describe
from provisioner.quoting import shell_join
from provisioner.system.files import absolute
from provisioner.system.folders import envs_folder, named_env
from provisioner.system.log import Log, Notice, Progress, silent

if TYPE_CHECKING:
    from provisioner.building.rebuild import Prepare
    from provisioner.diagnosis.verify.results import Verification


@dataclass(frozen=True)
class Options:
    """Where an env goes, and how it is built and checked. What it holds is in the Request."""

    name: str | None = None
    prefix: str | Path | None = None
    replace: bool = False  # rebuild in any case
    update: bool = False  # rebuild if what is there differs
    fresh: bool = False  # in a rebuild, drop the packages and settings that the user added
    shared: bool = False  # open the installed files to every account
    verify: Literal["none", "libraries", "kernels"] = "kernels"
    conda_exe: str | None = None
    bundle: str | Path | None = None  # for a repair: where the env's files are
    on_plan: Callable[[Plan], None] = lambda plan: None
    progress: Progress = silent
    detail: Progress = silent


@dataclass(frozen=True)
class Created:
    """The result of `create`: the env, how to start it, and how its check went."""

    plan: Plan
    env: Env
    launcher: Path
    environment_file: Path
    changed: bool
    verification: Verification | None
    log: Path | None  # of the build, if there was one
    findings: tuple[Finding, ...] = ()  # what a rebuild did with the user's packages and files
    put_back: bool = False  # the new env failed its check, and the old one is as it was

    @property
    def ok(self) -> bool:
        return self.verification is None or self.verification.ok

    @property
    def gpu_verified(self) -> bool:
        """Whether the check passed on a GPU. On a machine with no card, an env is `ok` without that."""
        return self.verification is not None and self.verification.ok and self.verification.device == "gpu"


def with_build_options(request: Request, options: Options) -> Request:
    """Note in the request where and how its env is built, so that a suggested command does the same."""
    flags = {"--replace": options.replace, "--update": options.update, "--fresh": options.fresh}
    others: list[tuple[str, ...]] = [("--shared",)] if options.shared else []
    others += [("--verify", options.verify)] if options.verify != Options.verify else []
    others += [("--conda-exe", options.conda_exe)] if options.conda_exe else []
    origin = replace(
        request.origin,
        name=options.name,
        prefix=None if options.prefix is None else str(options.prefix),
        rebuild=tuple(flag for flag, is_set in flags.items() if is_set),
        others=(*request.origin.others, *others),
    )
    return replace(request, origin=origin)


def machine_to_build_on(request: Request, target: Machine | None) -> Machine:
    """Detect this machine, and refuse if an env for `target` can't be built on it."""
    here = detect()
    check_platform(here)
    if target and target.platform != here.platform:
        raise bad_input(
            "other-platform",
            f"This is a {here.platform} machine, so it can't build an env for {target.platform}.",
            "Run `gpuenv create` there. `gpuenv plan` and `gpuenv lock` work from here.",
        )
    if request.require_gpu:
        check_machine(here, require_gpu=True, force=request.force)
    return here


def check_options(options: Options) -> None:
    if options.fresh and not (options.replace or options.update):
        raise bad_input("conflicting-options", "--fresh says how an env is rebuilt.", "Add --replace or --update.")


def ensure_env(
    chosen: Plan,
    here: Machine,
    options: Options,
    prepare: Prepare,
    locked: LockedStack | None = None,
    source: str | None = None,
    before: Callable[[], None] = lambda: None,
    forced: bool = False,
    request: Request | None = None,
    repairing: bool = False,
    log: Log | None = None,
) -> Created:
    """Build what `prepare` gives, unless the env is there already: with this stack, and with `locked`'s files if given.

    `request` goes into the env's record. `before` may refuse a build while nothing has been written yet.
    `log` is that of a solve which came first.
    """
    check_options(options)
    target = env_folder(options.name, options.prefix, chosen.stack)
    check_variables(chosen.stack.variables, here.platform)
    chosen = replace(chosen, findings=(*chosen.findings, *check_paths(target)))
    options.on_plan(chosen)

    prefixes.recover_if_interrupted(target)
    shared = options.shared or bool((existing := prefixes.read(target)) and existing.shared)
    env = Env(str(target), chosen.stack, here, source=source, forced=forced, shared=shared, request=request)
    log, built = log or Log(env.name, options.progress, options.detail), None

    def check(each: Env) -> Verification:
        from provisioner.diagnosis.verify.run_probe import verify_env

        assert options.verify != "none"
        result = verify_env(each, options.verify, here, log.say if needed else options.progress, not on_trial)
        if needed:
            log.note(result.log)
        return result

    needed = must_build(env, locked, options)
    if on_trial := needed and not repairing and experiment.must_prove_itself(env):
        experiment.check_card_is_usable(env)
        options = replace(options, verify="kernels")
        log.say(Notice(experiment.NOTICE))
    if needed:
        before()
        permissions.make_parent_folders(env)
    with prefixes.locked_prefix(target, options.progress) if needed else contextlib.nullcontext():
        if needed := needed and must_build(env, locked, options):  # another gpuenv may have done it meanwhile
            from provisioner.building.rebuild import build

            prefixes.check_removable(target)
            log.note(f"{target}\n{chosen.stack}\n{here}")
            fetch = f"up to {chosen.download_mb} MB to download, " if chosen.download_mb else ""
            log.say(f"Building {env.name}: {fetch}about {chosen.disk_mb} MB on disk")
            check_before_replacing = None if options.verify == "none" else check
            built = build(
                env, prepare, check_before_replacing, log, fresh=options.fresh, repairing=repairing, on_trial=on_trial
            )
        if built:
            env, changed = prefixes.read(target) or env, built.replaced
        else:
            env, changed = _bring_up_to_date(env, options)
    if changed and (closed := permissions.closed_parent(env)):
        cure = "If they are to use this env, run chmod go+x on that folder."
        log.say(Notice(f"Other accounts can't enter {closed}. {cure}"))
    registry.remember(target)

    verification = built.verification if built else None
    if verification is None and options.verify != "none":
        verification = check(env)
    created = Created(
        chosen, env, launcher_of(env), target / HOME_FOLDER / "environment.yml", changed, verification, None
    )
    return replace(created, log=log.path, findings=built.findings, put_back=not built.replaced) if built else created


def _bring_up_to_date(wanted: Env, options: Options) -> tuple[Env, bool]:
    """Update the record, launchers and permissions of an env that needs no rebuild. Says whether any changed."""
    found = prefixes.read(Path(wanted.prefix)) or wanted
    env = replace(found, forced=True if wanted.forced else found.forced, shared=wanted.shared)
    changed = env != found
    env = replace(env, request=(wanted.request if options.update else None) or found.request or wanted.request)
    if changed or (env != found and os.access(Path(env.prefix, HOME_FOLDER), os.W_OK)):
        prefixes.write(env)
    changed = bool(env_files.install(env)) or changed
    return env, ((options.shared or changed) and permissions.share(env)) or changed


def env_place(name: str | None, prefix: str | Path | None, stack: Stack) -> Path:
    """The folder that a name or a prefix stands for. With neither, it is named after the stack."""
    if name is not None and prefix is not None:
        raise bad_input("conflicting-options", "--name and --prefix both say where the env goes.", "Give one.")
    if prefix is not None and (not str(prefix).strip() or not str(prefix).isprintable()):
        raise bad_input("bad-prefix", f"{str(prefix)!r} can't be an env's folder.", "Give an ordinary path.")
    if name is not None and (not re.fullmatch(r"\w([\w.+-]{0,62}\w)?", name) or name in ("base", "root")):
        raise bad_input(
            "bad-name",
            f"{name!r} can't be an env's name.",
            "Use up to 64 letters, digits, dots and dashes, other than base. For a folder, use --prefix.",
        )
    return absolute(named_env(name or default_name(stack)) if prefix is None else prefix)


def env_folder(name: str | None, prefix: str | Path | None, stack: Stack) -> Path:
    """Where the env goes. A place that isn't free is refused."""
    target = env_place(name, prefix, stack)
    check_prefix(os.fspath(target), stack.platform)
    if stack.platform != WINDOWS and (code := re.search(r"`|\$[({\[]", str(target))):
        # mamba puts the path between double quotes in the script that runs a package's own steps.
        message = f"An env can't live in {str(target)!r}: mamba would run what follows {code[0]} as a command."
        raise bad_input("bad-prefix", message, "Choose another folder with --prefix.")
    prefixes.check_free(target)
    return target


def must_build(env: Env, locked: LockedStack | None, options: Options) -> bool:
    """Whether the env has to be built.

    Another env in this one's place is an error, unless the options say to rebuild.
    """
    existing = prefixes.read(Path(env.prefix))
    if options.replace or existing is None or not existing.ready or prefixes.is_emptied(existing):
        return True
    same_hashes = not (existing.request and env.request) or existing.request.hashes == env.request.hashes
    same = existing.stack == env.stack and same_hashes
    if same and locked:
        from provisioner.envs.env_lock import lock_of

        lock = lock_of(existing)
        same = lock is not None and lock.stacks == (locked,)
    renewed = locked is None and same_hashes and _only_caps_are_newer(existing.stack, env.stack)
    if not (same or options.update or renewed):
        raise _in_the_way(existing, env, locked)
    return not same or prefixes.built_elsewhere(Path(env.prefix)) is not None


def _in_the_way(existing: Env, wanted: Env, locked: LockedStack | None) -> GpuenvError:
    """The error for another env in the wanted one's place. One that is of the same project can be updated."""
    alike = describe(existing.stack) == describe(wanted.stack)
    holds = "other packages or settings" if alike else describe(existing.stack)
    # A bundle that holds only new files can update an env, but not replace it.
    hint = f"Add {'--update' if locked else '--replace'} to rebuild it, or choose another --name."
    old, new = (each.request.origin if each.request else Origin() for each in (existing, wanted))
    if old.spec and old.spec == new.spec and set(new.added) <= set(old.added):
        word = existing.name if Path(existing.prefix).parent == envs_folder().resolve() else existing.prefix
        command = shell_join(existing.stack.platform, "gpuenv", "update", word)
        hint = f"If {old.spec} has changed, bring the env up to date:  {command}\n{hint}"
    return bad_input("env-exists", f"{wanted.prefix} exists already, with {holds}.", hint)


def _only_caps_are_newer(old: Stack, new: Stack) -> bool:
    """Whether the request is the same, and gpuenv has since learnt of a package version that breaks the release."""
    build = load_catalog().build_of(new)
    known = {package_name(cap) for cap in build.caps} if build else set()
    return replace(old, caps=new.caps) == new and set(map(package_name, {*old.caps} ^ {*new.caps})) <= known
