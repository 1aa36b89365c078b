"""Looks in a prefix, conda's or a venv's, for what activation needs. It loads nothing."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from pathlib import Path

from provisioner.activation import cuda_copy
from provisioner.activation.library_names import library_names
from provisioner.activation.model import CAPS_FILE, PTXAS, Contents, SharedLibrary
from provisioner.frameworks import TORCH
from provisioner.model import WINDOWS, Env
from provisioner.packages import inventory
from provisioner.packages.importable import CONDA_BUILD, conda_env_holding, python_search_path

# Every system has these, and its own programs must keep getting its own copies.
_SYSTEM = ("libstdc++.so", "libgcc_s.so", "libz.so")


def contents_of(env: Env) -> Contents:
    """Find the env's Python, site-packages, CUDA libraries and CUDA tools."""
    prefix, windows = Path(env.prefix), env.stack.platform == WINDOWS
    venv = (prefix / "pyvenv.cfg").is_file()
    python = ("Scripts/python.exe" if venv else "python.exe") if windows else "bin/python"
    has_python = env.stack.python is not None or (prefix / python).is_file()
    site = _site_packages(prefix, env) if has_python else None
    sites = python_search_path(prefix, env.stack.platform) if env.adopted else []
    sites = sites or ([prefix / site] if site else [])
    wheels = [wheel for folder in sites for wheel in sorted(folder.glob("nvidia/*"))]
    roots = list(dict.fromkeys((prefix, *filter(None, map(conda_env_holding, sites)))))  # a venv may see a conda env
    folders = [root / name for root in roots for name in (("Library/bin", "bin") if windows else ("lib",))]
    if env.adopted and env.stack.frameworks == (TORCH,) and env.stack.torch_variant != CONDA_BUILD:
        folders = []  # a wheel brings its own, and may fail with conda's
    folders += [wheel / ("bin" if windows else "lib") for wheel in wheels]
    folders += [folder / "torch/lib" for folder in sites if env.stack.torch]  # some of its wheels hold CUDA themselves
    ptxas = prefix / "bin/ptxas"
    own_ptxas = os.path.lexists(ptxas) and not (ptxas.is_symlink() and os.readlink(ptxas) == f"../{PTXAS}")
    toolkits = [root / name for root in roots for name in (("Library", "") if windows else ("",))]
    toolkits += [wheel for wheel in wheels if wheel.name == "cuda_nvcc"]
    return Contents(
        venv=venv,
        python=python if has_python else None,
        site_packages=site,
        libraries=tuple(_libraries(prefix, folders)),
        cuda_files=tuple(_cuda_files(prefix, toolkits, ".exe" if windows else "", None if own_ptxas else ptxas)),
        own_ptxas=own_ptxas,
        configured=inventory.conda_variables(prefix),
        has_caps=not env.adopted and (prefix / CAPS_FILE).is_file(),
        ascii_cuda_folder=cuda_copy.ascii_path(prefix),
    )


def _path_from(prefix: Path, path: Path) -> str:
    return (path.relative_to(prefix) if path.is_relative_to(prefix) else path).as_posix()


def _site_packages(prefix: Path, env: Env) -> str | None:
    if env.stack.platform == WINDOWS:
        return "Lib/site-packages"
    running = Path(os.path.realpath(prefix / "bin/python")).name
    recorded = "python" + ".".join((env.stack.python or "").split(".")[:2])
    found = [prefix / "lib" / name / "site-packages" for name in (running, recorded)]
    found += sorted(prefix.glob("lib/python3*/site-packages"))
    # conda's Python 3.10+ also has lib/python3.1, as a link.
    real = (folder for folder in found if folder.is_dir() and not folder.parent.is_symlink())
    return next((folder.relative_to(prefix).as_posix() for folder in real), None)


def _libraries(prefix: Path, folders: list[Path]) -> Iterator[SharedLibrary]:
    """NVIDIA's libraries in these folders, and then the libraries that they need."""
    from provisioner.catalog.load import load_libraries  # most commands that import this module don't need it

    nvidia_file = re.compile(rf"(lib)?({'|'.join(map(re.escape, load_libraries()))})[\w-]*(\.so(\.\d+)*|\.dll)")
    queue: list[Path] = []
    for folder in filter(Path.is_dir, folders):
        queue += [folder / name for name in sorted(os.listdir(folder)) if nvidia_file.fullmatch(name)]
    seen = set(queue)
    for path in queue:
        if path.is_file() and Path(os.path.realpath(path)).parent.name != "stubs":
            soname, needs = library_names(path)
            yield SharedLibrary(_path_from(prefix, path), soname, needs)
            folder = prefix / "lib" if path.is_relative_to(prefix) else path.parent
            wanted = [folder / need for need in needs if "/" not in need and not need.startswith(_SYSTEM)]
            queue += [other for other in wanted if other not in seen]
            seen.update(wanted)


def _cuda_files(prefix: Path, toolkits: list[Path], suffix: str, ours: Path | None) -> Iterator[tuple[str, str]]:
    """The files that XLA needs, each as its place in a CUDA toolkit and its path. `ours` is gpuenv's own link."""
    libdevice = "nvvm/libdevice/libdevice.10.bc"
    for place in (f"bin/ptxas{suffix}", f"bin/nvlink{suffix}", libdevice):
        found = [toolkit / place for toolkit in toolkits]
        if place == libdevice:  # cudatoolkit keeps it among the libraries
            found += [
                toolkit / folder / "libdevice.10.bc"
                for toolkit in toolkits
                for folder in ("lib", "Library/bin", "DLLs")
            ]
        if best := next((path for path in found if path != ours and path.is_file()), None):
            yield place, _path_from(prefix, best)
