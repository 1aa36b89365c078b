"""The hosts that `setup` serves: which envs each needs, whether it is installed, and which Python it starts now."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from provisioner.errors import GpuenvError, bad_input
from provisioner.hosts import folders, host_named, programs, r
from provisioner.hosts.edits import transaction
from provisioner.hosts.edits.syntax import values_in
from provisioner.hosts.knime import installations
from provisioner.system.folders import user_folder

KNIME = "knime"


@dataclass(frozen=True)
class FoundHost:
    """A host that `setup` serves, and what there is of it on this machine."""

    name: str
    title: str
    folder: Path | None  # where it is installed, or else where it has kept its files; None if there is no sign of it
    workspaces: tuple[Path, ...] = ()  # KNIME's, starting with the one that it will open or propose next


@dataclass(frozen=True)
class GuidedHost:
    envs: Mapping[str, str]  # each profile that it needs an env for, with that env's usual name
    folders: Callable[[], list[Path]]
    python_now: Callable[[], str | None] = lambda: None  # for a host that has one setting for the whole account


def _jupyter_folders() -> list[Path]:
    found = programs.on_path("jupyter", "jupyter-lab", "jupyter-notebook", "jlab") + programs.folders_named(
        "jupyterlab"
    )
    for root in programs.folders_named("(ana|mini)conda|(mini|mamba)forge"):  # on Windows they stay off PATH
        found += [root for name in ("bin/jupyter", "Scripts/jupyter.exe") if os.path.isfile(root / name)]
    return found + list(
        filter(os.path.isdir, (user_folder() / ".jupyter", folders.user_kernels().with_name("runtime")))
    )


def _r_folders() -> list[Path]:
    releases = programs.subfolders(programs.folders_named("R$"), r"(R-)?\d")  # R/R-4.4.1, or /opt/R/4.4.1
    found = [each for each in (*programs.folders_named("R for Windows"), *releases) if os.path.isdir(each / "bin")]
    studios = [each for each in programs.folders_named("RStudio") if os.path.isfile(each / "rstudio.exe")]
    return [*programs.on_path("Rscript", "rstudio"), *found, *studios]


def _python_of_r() -> str | None:
    with contextlib.suppress(GpuenvError, OSError, ValueError):  # `register` says what is wrong with the file
        saved = values_in(transaction.read(folders.renviron()), r.RENVIRON)
        return saved.get("RETICULATE_PYTHON", "").strip("'\"") or None
    return None


# The Keras env comes first, so that the DL Python scripting nodes keep to it, as they do in a new workspace.
GUIDED = {
    KNIME: GuidedHost({"knime-keras": "knime-keras", "knime-tf2": "knime-tf2"}, installations.installations),
    "jupyter": GuidedHost({"jupyter": "tf-jupyter"}, _jupyter_folders),
    "r": GuidedHost({"r": "tf-r"}, _r_folders, _python_of_r),
}


def guided_name(text: str) -> str:
    """Read a host's name as the user typed it."""
    name = text.strip().lower()
    name = {"rstudio": "r", "jupyterlab": "jupyter"}.get(name, name)
    if name not in GUIDED:
        hint = f"Choose from: {', '.join(GUIDED)}. For another program, see:  gpuenv register --help"
        raise bad_input("unknown-host", f"gpuenv can't set up {text[:60]!r}.", hint)
    return name


def find_host(name: str) -> FoundHost:
    places = GUIDED[name].folders()
    workspaces = installations.workspaces(places) if name == KNIME else []
    return FoundHost(name, host_named(name).title, next(iter((*places, *workspaces)), None), tuple(workspaces))
