"""What `setup` needs to know and say of KNIME's workspaces."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path

from provisioner.catalog.load import load_knime_nodes
from provisioner.catalog.schema import KnimeNodes
from provisioner.errors import GpuenvError
from provisioner.hosts.edits import transaction
from provisioner.hosts.edits.syntax import values_in
from provisioner.hosts.knime import node_needs, preference_values, settings
from provisioner.hosts.knime.installations import default_workspace, is_workspace
from provisioner.model import Env, Finding, advice


def chosen(given: Sequence[str | Path], found: Sequence[Path]) -> tuple[Path, ...]:
    """The workspaces to set up: those that are given, or else the first that was found, or else KNIME's default.

    Only that default may be new. Any other folder that is no workspace is more likely a slip.
    """
    folders = tuple(dict.fromkeys(Path(os.path.abspath(os.path.expanduser(each))) for each in given))
    for folder in folders:
        if not is_workspace(folder) and folder != default_workspace():
            raise settings.not_a_workspace(folder)
    return folders or (found[0] if found else default_workspace(),)


def findings(places: Sequence[Path], found: Sequence[Path]) -> list[Finding]:
    """Say which of the workspaces are new, and which of those that were found are left alone."""
    notes = [
        Finding("workspace-new", "info", f"gpuenv will prepare the new workspace {place}, which KNIME proposes.")
        for place in places
        if not is_workspace(place)
    ]
    if others := tuple(str(each) for each in found if each not in places):
        fix = advice("To set up one of them, run the setup again and choose it, or give it with --workspace.")
        notes.append(Finding("other-workspaces", "info", "These workspaces stay as they are.", others, fix))
    return notes


def python_now(workspace: Path, profile: str) -> str | None:
    """The Python or the conda env that the profile's nodes start in this workspace."""
    nodes = _nodes(profile)
    setting = preference_values.setting_of(
        nodes, settings.saved_in(workspace, {preference_values.LEGACY, nodes.plugin})
    )
    return setting.path if setting and settings.may_work(setting, needs_tensorflow=True) else None


def check_changeable(workspace: Path) -> None:
    """Raise the error that registering in this workspace would end in, if it can be foreseen."""
    for plugin in dict.fromkeys(nodes.plugin for nodes in load_knime_nodes() if nodes.extension):
        file = settings.prefs_file(workspace, plugin)
        settings.guard(file)
        with transaction.file_errors(file):
            values_in(transaction.read(file), settings.PREFS)
        nearest = next(each for each in (file, *file.parents) if os.path.exists(each))
        if not os.access(nearest, os.W_OK):
            hint = "Nothing was changed. Make it writable, or choose another workspace."
            raise GpuenvError("settings-read-only", f"Can't change {nearest}: it is read-only.", hint)


def prepare(workspace: Path) -> None:
    """Make a workspace ahead of KNIME's first start. KNIME accepts one whose .metadata has no version file yet."""
    (workspace / ".metadata").mkdir(parents=True, exist_ok=True)


def next_steps(places: Sequence[Path], profiles: Sequence[str]) -> list[str]:
    """Say what to click in KNIME, once these profiles' nodes are set up."""
    if not profiles:
        return []
    families = [_nodes(profile) for profile in profiles]
    return [
        f"Start KNIME. If it asks for a workspace, choose {' or '.join(map(str, places))}",
        "If KNIME lacks the nodes, choose Install extensions in its menu, and add:",
        *(f"  {nodes.extension}" for nodes in families),
        f"To see the settings, open Preferences > KNIME > {families[0].page}.",
    ]


def share_no_nodes(envs: Sequence[Env]) -> bool:
    """Whether one workspace can use all of these envs, because each is for other nodes."""
    known = load_knime_nodes()
    served = [
        nodes.profile.name
        for env in envs
        for nodes in node_needs.declared_nodes(env.stack, known) or [node_needs.inferred_nodes(env.stack, known)]
    ]
    return len(served) == len(set(served))


def _nodes(profile: str) -> KnimeNodes:
    return next(nodes for nodes in load_knime_nodes() if nodes.profile.name == profile)
