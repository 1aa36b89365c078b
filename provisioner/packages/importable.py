"""Finds the packages that an env which gpuenv didn't make can import, wherever its Python looks for them."""

from __future__ import annotations

import contextlib
import json
import os
import re
from dataclasses import dataclass
from pathlib import Path

from provisioner.decide.request import TENSORFLOW_PACKAGES
from provisioner.errors import GpuenvError
from provisioner.model import ACTIVE, WINDOWS
from provisioner.packages import inventory
from provisioner.system import process
from provisioner.system.folders import settings_folder

CONDA_BUILD = "conda"  # in place of a variant, for an adopted env's PyTorch

# It keeps gpuenv's hook from running, since one that was written earlier may hide the user's site.
_ASK_FOR_SITES = (
    "import sys; sys.path.remove(''); sys.modules['_gpuenv_hook'] = sys; standard = list(sys.path); "
    "import json, site; site.main(); print(); print(json.dumps([each for each in sys.path if each not in standard]))"
)


@dataclass(frozen=True)
class InstalledTorch:
    """What torch/version.py says."""

    version: str
    local: str  # "cu130", "cpu" or empty
    cuda: str  # empty in a build without it


@dataclass(frozen=True)
class ImportablePackages:
    """The version of an env's Python, and the packages that it can import."""

    python: str | None  # "3.8"
    conda: dict[str, str]  # versions by name
    pip: dict[str, str]  # all that Python sees as installed, conda's included
    torch: InstalledTorch | None = None


def is_env(folder: Path) -> bool:
    return (folder / "conda-meta").is_dir() or (folder / "pyvenv.cfg").is_file()


def has_condas_tensorflow(prefix: Path) -> bool:
    """Whether the env has conda's TensorFlow, which has the env's folder built in as a place to look for CUDA."""
    return "tensorflow-base" in inventory.conda_versions(prefix)


def env_holding(path: Path) -> Path | None:
    """The env that `path` is, or whose interpreter it is."""
    places = path.parents[:2] if path.is_file() else (path,)
    return next((place for place in places if is_env(place)), None)


def conda_envs_called(name: str) -> list[Path]:
    """The conda envs and virtualenvs with this name, in the usual folders and in conda's list."""
    home = settings_folder()
    folders = [home / ".conda/envs", home / ".virtualenvs"]
    folders += [Path(root, "envs") for root in (os.environ.get("MAMBA_ROOT_PREFIX"),) if root]
    folders += [Path(program).parent.parent / "envs" for program in (os.environ.get("CONDA_EXE"),) if program]
    found = [folder / name for folder in folders]
    with contextlib.suppress(OSError):
        found += map(Path, (home / ".conda/environments.txt").read_text("utf-8", "surrogateescape").splitlines())
    return sorted({place.resolve() for place in found if place.name == name and is_env(place)})


def conda_env_holding(site: Path) -> Path | None:
    """The conda env whose site-packages this is."""
    roots = site.parents[1:3] if site.name == "site-packages" else ()
    return next((root for root in roots if (root / "conda-meta").is_dir()), None)


def python_search_path(prefix: Path, platform: str) -> list[Path]:
    """Where the env's Python looks for packages, in its own order, PYTHONPATH aside. Empty if it doesn't start."""
    python = prefix / "bin/python"
    if platform == WINDOWS:
        python = prefix / ("Scripts/python.exe" if (prefix / "pyvenv.cfg").is_file() else "python.exe")
    # Another gpuenv env that is active here has set PYTHONNOUSERSITE for itself.
    without_user = os.environ.get("PYTHONNOUSERSITE") and not os.environ.get(ACTIVE)
    with contextlib.suppress(GpuenvError, OSError, ValueError, IndexError, TypeError):
        command = [str(python), "-B", "-E", "-S", *(["-s"] if without_user else []), "-c", _ASK_FOR_SITES]
        folders = json.loads(process.run(command, cwd=prefix, timeout=60).stdout.splitlines()[-1])
        own = prefix.resolve()
        real = (Path(folder).resolve() for folder in folders if os.path.isdir(folder))
        return list(
            dict.fromkeys(prefix / each.relative_to(own) if each.is_relative_to(own) else each for each in real)
        )
    return []


def importable_packages(prefix: Path, platform: str) -> ImportablePackages:
    """List what the env's Python can import. Of two packages of one name, the one that Python finds first counts."""
    conda = inventory.conda_versions(prefix)
    python = conda.get("python", "")
    with contextlib.suppress(OSError):
        config = (prefix / "pyvenv.cfg").read_text("utf-8", "replace")
        python = python or "".join(re.findall(r"^version(?:_info)? *= *(\S+)", config, re.MULTILINE)[:1])
    python = ".".join(python.split(".")[:2])
    own = prefix / ("Lib" if platform == WINDOWS else f"lib/python{python}") / "site-packages"
    pip: dict[str, str] = {}
    torch = None
    for site in reversed(python_search_path(prefix, platform) or [own]):
        torch = _torch_in(site) or torch
        found = inventory.distribution_versions(site)
        if found.keys() & TENSORFLOW_PACKAGES:  # it hides any later TensorFlow, under whichever name
            pip = {name: version for name, version in pip.items() if name not in TENSORFLOW_PACKAGES}
            conda.pop("tensorflow", None)
        root = conda_env_holding(site)
        conda |= inventory.conda_versions(root) if root else {}
        pip |= found
    return ImportablePackages(python or None, conda, pip, torch)


def _torch_in(site: Path) -> InstalledTorch | None:
    with contextlib.suppress(OSError):
        text = (site / "torch/version.py").read_text("utf-8", "replace")
        said = dict(re.findall(r"""^(__version__|cuda)\b[^=\n]*= *['"](\d+\.\d[\w.+-]*)['"]""", text, re.MULTILINE))
        version, _, local = said.get("__version__", "").partition("+")
        return InstalledTorch(version, local, said.get("cuda", "")) if version else None
    return None
