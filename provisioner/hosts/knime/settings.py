"""KNIME: a workspace's preferences, a file to import, or a profile for a whole lab."""

from __future__ import annotations

import contextlib
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from provisioner.catalog.load import load_knime_nodes
from provisioner.catalog.schema import KnimeNodes
from provisioner.errors import Exit, GpuenvError, bad_input
from provisioner.hosts import Edit, Host, Options, Wiring, interpreter_of, own_file
from provisioner.hosts.edits import transaction
from provisioner.hosts.edits.syntax import Syntax, values_in
from provisioner.hosts.knime import node_needs, preference_values, properties, workspace_lock
from provisioner.hosts.knime.installations import default_workspace, is_workspace
from provisioner.hosts.knime.preference_values import Preferences, PythonSetting
from provisioner.model import WINDOWS, Env, Finding, advice

SETTINGS = Path(".metadata/.plugins/org.eclipse.core.runtime/.settings")
PROFILE = "gpuenv"


class _Family(NamedTuple):
    """Nodes that the env is registered for."""

    nodes: KnimeNodes
    lacks: Finding | None  # why they won't work with it
    others: list[KnimeNodes]  # the families on the same page that it isn't for


def _syntax(name: str, blank: str) -> Syntax:
    return Syntax(
        name,
        properties.parse,
        lambda text, key, value: properties.merge(text, {key: value}),
        properties.ENCODING,
        blank,
    )


PREFS = _syntax("eclipse-prefs", "eclipse.preferences.version=1\n")
EPF = _syntax("eclipse-epf", "file_export_version=3.0\n")


def wire(env: Env, launcher: Path, options: Options) -> Wiring:
    """Ask for KNIME's preferences to name the env: in a workspace, in a lab's profile or in a file to import."""
    families, findings = _families(env)
    parts = []
    if options.workspace:
        parts.append(_workspace(options.workspace, env, launcher, families))
    if options.profile_dir or options.output or not parts:
        parts += _for_any_workspace(env, launcher, options, families)
    return Wiring(
        tuple(edit for part in parts for edit in part.edits),
        tuple(dict.fromkeys(step for part in parts for step in part.steps)),
        (*findings, *dict.fromkeys(finding for part in parts for finding in part.findings)),
        next((part.interpreter for part in parts if part.interpreter), None),
    )


def guard(path: Path) -> None:
    """Refuse to change a workspace that KNIME has open. It keeps preferences in memory, and would overwrite ours."""
    if path.parent.parts[-len(SETTINGS.parts) :] != SETTINGS.parts:
        return
    workspace = path.parents[len(SETTINGS.parts)]
    lock = workspace / ".metadata" / ".lock"
    try:
        held = workspace_lock.is_held(lock)
    except OSError as error:
        message = f"Can't tell whether KNIME has {workspace} open: {lock}: {error.strerror}."
        hint = "Nothing was changed. Check that the workspace is yours, or change the preferences in KNIME itself."
        raise GpuenvError("workspace-lock-unreadable", message, hint) from error
    if held:
        message = f"KNIME has the workspace {workspace} open, and would undo the change."
        raise GpuenvError("workspace-open", message, "Nothing was changed. Close KNIME and try again.")


def _families(env: Env) -> tuple[list[_Family], list[Finding]]:
    served, findings = node_needs.declared_nodes(env.stack, load_knime_nodes()), []
    if not served:
        served = [node_needs.inferred_nodes(env.stack, load_knime_nodes())]
        release = env.stack.version_for_code
        has = f"TensorFlow {release}" if release else "no TensorFlow"
        message = f"{env.name} wasn't made for KNIME. It has {has}, so it is set up for {served[0].profile.title}."
        findings.append(Finding("knime-nodes-inferred", "info", message))
    families = []
    for nodes in served:
        shortfalls = node_needs.shortfalls(env, nodes)
        lacks = next((each for each in shortfalls if each.code == node_needs.LACKS), None)
        families.append(_Family(nodes, lacks, preference_values.neighbours(nodes, served, load_knime_nodes())))
        findings += shortfalls
    return families, findings


def _workspace(folder: Path, env: Env, launcher: Path, families: list[_Family]) -> Wiring:
    """Set up one workspace. What works there is changed only if this env can take its place."""
    if not is_workspace(folder):
        raise not_a_workspace(folder)
    guard(
        prefs_file(folder, preference_values.LEGACY)
    )  # even if the files are right: what an open KNIME holds may not be
    saved = saved_in(folder, {preference_values.LEGACY, *(family.nodes.plugin for family in families)})
    edits, steps, findings, interpreter = [], ["Start KNIME with this workspace."], [], None
    for nodes, lacks, others in families:
        now = preference_values.setting_of(nodes, saved)
        if (
            lacks
            and now
            and now.path not in (str(launcher), env.prefix)
            and may_work(now, bool(nodes.profile.tensorflow))
        ):
            raise _refusal(lacks, f"They keep what they use now: {now.path or 'the env that comes with KNIME'}")
        kept = preference_values.working(others, saved, lambda setting: may_work(setting, needs_tensorflow=True))
        values = preference_values.values_for(nodes, str(launcher), env.prefix, kept, saved)
        edits.append(Edit(prefs_file(folder, nodes.plugin), PREFS, values))
        if values[preference_values.MODE] == preference_values.CONDA:
            interpreter = _conda_python(env, kept[0])
            message = f"KNIME's preferences stay set to Conda, so that {kept[0].profile.title} keep their env."
            findings.append(Finding("knime-conda-kept", "info", message))
        steps.append(_where_to_see(nodes, values.get(nodes.conda_key, str(launcher))))
        findings += [_needs_its_own(other, "") for other in others if other not in kept]
    return Wiring(tuple(edits), tuple(steps), tuple(findings), interpreter)


def saved_in(workspace: Path, plugins: set[str]) -> Preferences:
    saved = {}
    for plugin in plugins:
        with contextlib.suppress(ValueError):  # register reports a damaged file that it must change
            saved[plugin] = values_in(transaction.read(prefs_file(workspace, plugin)), PREFS)
    return saved


def may_work(setting: PythonSetting, needs_tensorflow: bool) -> bool:
    """Whether a saved Python may work, which is false only if the disk shows otherwise.

    KNIME fills an unused family's Conda box with any env, such as base.
    """
    path = Path(setting.path)
    if not path.is_absolute() or not os.path.exists(path.anchor):  # a command, or on a drive that is away just now
        return True
    if needs_tensorflow and setting.mode == preference_values.CONDA and os.path.isdir(path / "conda-meta"):
        return any(any(path.glob(f"{site}/site-packages/tensorflow*")) for site in ("Lib", "lib/python*"))
    return os.path.exists(path)


def _conda_python(env: Env, other: KnimeNodes) -> Path:
    """The Python that KNIME starts on Conda, with no launcher. The env's hook then loads CUDA."""
    python = interpreter_of(env)
    if python != Path(env.prefix, "python.exe" if env.stack.platform == WINDOWS else "bin/python"):
        raise GpuenvError(
            "knime-in-use",
            f"{other.profile.title} use a Conda env, and KNIME can start {env.name} only with their page on Manual.",
            "Nothing was changed. Make an env with `gpuenv create`, or register this one in another workspace.",
            Exit.REFUSED,
        )
    return python


def _refusal(lacks: Finding, why: str) -> GpuenvError:
    hint = f"Nothing was changed. {lacks.fix}\nOr add what it lacks, and register it again."
    return GpuenvError(lacks.code, f"{lacks.message}\n{why}", hint, Exit.REFUSED)


def _for_any_workspace(env: Env, launcher: Path, options: Options, families: list[_Family]) -> Iterator[Wiring]:
    """Make a profile or a file to import. These meet settings that gpuenv can't see, so the env must lack nothing."""
    preferences = {}
    for nodes, lacks, _ in families:
        if lacks:
            raise _refusal(lacks, "These preferences could take the place of some that work.")
        preferences[nodes.plugin] = preference_values.values_for(nodes, str(launcher), env.prefix, (), {})
    if options.profile_dir:
        yield _profile(options.profile_dir, preferences)
    if options.output or not options.profile_dir:
        yield _importable(env, options.output, preferences)
    instead = " If they use a Conda env, register with --workspace instead, which keeps it."
    yield Wiring(
        steps=tuple(_where_to_see(family.nodes, str(launcher)) for family in families),
        findings=tuple(_needs_its_own(other, instead) for family in families for other in family.others),
    )


def _where_to_see(nodes: KnimeNodes, path: str) -> str:
    return f"{nodes.profile.title} then show {path} under Preferences > KNIME > {nodes.page}."


def _needs_its_own(other: KnimeNodes, more: str) -> Finding:
    message = f"This also sets {other.profile.title} to Manual in the preferences, so they need their own env.{more}"
    fix = f"If you use them, make an env with `gpuenv create --for {other.profile.name}` and register it too."
    return Finding("knime-other-nodes", "info", message, fixes=advice(fix))


def prefs_file(workspace: Path, plugin: str) -> Path:
    return workspace / SETTINGS / f"{plugin}.prefs"


def not_a_workspace(folder: Path) -> GpuenvError:
    why = "it has no .metadata folder" if os.path.isdir(folder) else "there is no such folder"
    near = (*folder.parents, folder / "knime-workspace", default_workspace())
    if found := next((each for each in near if is_workspace(each)), None):
        hint = f"Did you mean {found}?"
    else:
        hint = "Give the folder that KNIME asks for when it starts. Open a new workspace in KNIME once, then close it."
    return bad_input("not-a-workspace", f"{folder} isn't a KNIME workspace: {why}.", hint)


def _importable(env: Env, output: Path | None, preferences: Preferences) -> Wiring:
    path = output or Path.cwd()
    if os.path.isdir(path):
        path /= f"{env.name}-knime.epf"
    elif path.suffix.lower() != ".epf":
        raise bad_input("usage", f"KNIME imports only .epf files, and {path} isn't one.", "End its name in .epf.")
    steps = (
        "In KNIME:",
        "  1. If there is no File menu (KNIME 5), choose Menu > Switch to classic user interface.",
        "  2. Choose File > Import Preferences...",
        f"  3. Pick {path}",
        "  4. Restart KNIME.",
        "Or close KNIME, and let gpuenv do it: add --workspace DIR.",
    )
    return Wiring((own_file(path, properties.merge(EPF.blank, _exported(preferences))),), steps)


def _profile(folder: Path, preferences: Preferences) -> Wiring:
    # KNIME expands ${kind:name} in a profile, and reads $${kind:name} as the text itself.
    values = {key: re.sub(r"\$\{[^:}]+:[^}]+\}", r"$\g<0>", text) for key, text in _exported(preferences).items()}
    steps = (
        "On each PC, put these four lines in knime.ini, above the line -vmargs:",
        "-profileLocation",
        _location(folder),
        "-profileList",
        PROFILE,
        "The env must be at the same path on each PC. A choice that is saved in a workspace wins over the profile.",
    )
    return Wiring((Edit(folder / PROFILE / "python.epf", EPF, values),), steps)


def _location(folder: Path) -> str:
    """Write a profile's folder for knime.ini.

    KNIME tries it as a URI first, so C:/x would be a scheme. A path with a backslash is never a valid URI.
    """
    return str(folder) if os.name == "nt" else folder.as_uri()


def _exported(preferences: Preferences) -> dict[str, str]:
    return {f"/instance/{plugin}/{key}": text for plugin, pairs in preferences.items() for key, text in pairs.items()}


HOST = Host("KNIME", wire, ("workspace", "profile_dir", "output"), (PREFS, EPF), guard, output_is_file=True)
