"""Gives micromamba the Visual C++ runtime that it needs on Windows."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

from provisioner.errors import Exit, GpuenvError
from provisioner.model import Finding, advice
from provisioner.system import datafiles, files, process
from provisioner.system.folders import envs_folder, package_folder

_CRASHED = 0xC0000000


def supply_runtime(micromamba: Path, fetch: Callable[[], None] = lambda: None) -> None:
    """Copy the Visual C++ runtime beside micromamba, unless it can start already.

    Windows comes without the runtime, and installing it needs admin rights. A copy beside the program doesn't.
    If the machine has none to copy, `fetch` may put conda-forge's in the package cache.
    """
    needs = datafiles.load("windows.yaml")["micromamba_needs"]
    system = Path(os.environ.get("SYSTEMROOT", "C:\\Windows"), "System32")

    def has_all(folder: Path) -> bool:
        return all(os.path.isfile(folder / name) for name in needs)

    # With a DLL missing, Windows would show a dialog. With one that is too old, the program crashes.
    if has_all(micromamba.parent) or (has_all(system) and process.run([micromamba, "--version"]).status < _CRASHED):
        return
    if not any(map(has_all, _places_with_a_runtime())):
        fetch()
    source = next(filter(has_all, _places_with_a_runtime()), None)
    if source is None:
        missing = Finding(
            "msvc-runtime-missing",
            "error",
            "Microsoft's Visual C++ runtime is missing or too old, and gpuenv's installer (micromamba) needs it.",
            tuple(f"{name} isn't in {system}" for name in needs if not (system / name).is_file()),
            advice(
                'Install Miniforge with "Just Me", which needs no admin rights, and run the same command again.\n'
                "Or ask an administrator to install the Visual C++ Redistributable (x64)."
            ),
        )
        raise GpuenvError(missing.code, missing.message, missing.fix, Exit.REFUSED, (missing,))
    for name in needs:
        files.write(micromamba.with_name(name), (source / name).read_bytes())


def _places_with_a_runtime() -> Iterator[Path]:
    """The folders that may hold the runtime. conda's packages and every conda env hold one."""
    yield from sorted(package_folder().glob("vc14_runtime-*"), reverse=True)
    yield Path(sys.base_prefix)
    yield from sorted(envs_folder().glob("*"))
    yield from (Path(entry.strip('"')) for entry in os.environ.get("PATH", "").split(os.pathsep) if entry)
