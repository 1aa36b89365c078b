"""Bundles of the tiny packages, and PCs to install them on."""

import json
import os
import shutil
import subprocess
import sysconfig
import zipfile
from dataclasses import replace
from pathlib import Path

import pytest
import uv
from packaging.requirements import Requirement

from provisioner.bundles import gpuenv_wheel
from provisioner.decide.request import canonical_name
from provisioner.packages.lockfile import read_lock, write_lock
from provisioner.system.download import sha256_of
from tests.support import answer, simulated, tiny
from tests.support.server import Server
from tests.support.toy_env import PYTHON, put

SPEC = f"""name: course
tensorflow: 2.22
python: {PYTHON}
pip: [sourceonly]
machines:
  - {{platform: linux-64, gpu: H100, driver: 580.65.06}}
  - {{platform: linux-64, gpu: GTX 680, driver: 470.256.02}}
"""
# All that install.sh may count on.
BASICS = ("sh", "uname", "sha256sum", "mkdir", "rm", "cp", "chmod", "flock", "dirname", "readlink", "realpath", "env")


def stock(root, micromamba):
    """Add micromamba's release to a tiny mirror, and wheels that borrow gpuenv's libraries from the running Python."""
    (root / "release").mkdir()
    # The installed copy has its prefix written in, so the one that the package holds is served.
    record = json.loads(next(micromamba.parents[1].glob("conda-meta/micromamba-*.json")).read_text())
    shutil.copy(Path(record["link"]["source"], "bin/micromamba"), root / "release/micromamba-linux-64")
    cpu = tiny._distribution("tensorflow_cpu", "2.22.0", ["numpy", "keras"], tiny.TENSORFLOW)
    cpu = {path.replace("_cpu/", "/"): text.replace("_cpu/", "/") for path, text in cpu.items()}
    (root / "files/tensorflow_cpu-2.22.0-py3-none-any.whl").write_bytes(tiny._zip(cpu))
    versions = gpuenv_wheel.installed_versions()
    for name in {canonical_name(Requirement(line).name) for line in gpuenv_wheel.requirements()} & set(versions):
        stem = f"{name.replace('-', '_')}-{versions[name]}"
        content = tiny._distribution(name.replace("-", "_"), versions[name])
        content = {path: text for path, text in content.items() if not path.endswith(".py")}
        content[f"{stem}.pth"] = sysconfig.get_path("purelib") + "\n"
        if name == "uv":
            content[f"{stem}.data/scripts/uv"] = f'#!/bin/sh\nexec "{uv.find_uv_bin()}" "$@"\n'
        record = f"{stem}.dist-info/RECORD"
        content[record] = "".join(f"{path},,\n" for path in content)
        (root / "files" / f"{stem}-py3-none-any.whl").write_bytes(tiny._zip(content))
    tiny.index_wheels(root)


def without_settings(patch):
    for name in list(os.environ):
        if name.startswith(("PIP_", "UV_", "CONDA", "MAMBA", "XDG_", "GPUENV_")) or name.lower().endswith("_proxy"):
            patch.delenv(name)


def make(folder, packages, micromamba):
    """course.lock and course.zip in `folder`: a GPU stack and a CPU stack, from a mirror that is then gone."""
    root = shutil.copytree(packages, folder / "mirror", ignore=shutil.ignore_patterns("work"))
    stock(root, micromamba)
    with pytest.MonkeyPatch.context() as patch, Server(root) as server:
        _as_admin(patch, folder, micromamba, server)
        put(folder / "course.yml", SPEC)
        answer("lock", folder / "course.yml", "-o", folder / "course.lock")
        answer("bundle", folder / "course.lock", "-o", folder / "course.zip")
    return folder / "course.zip"


def make_update(first, micromamba):
    """week-5.lock and week-5.zip beside the bundle `first`. They add two packages, change one and drop one."""
    folder = first.parent
    with pytest.MonkeyPatch.context() as patch, Server(folder / "mirror") as server:
        _as_admin(patch, folder, micromamba, server)
        spec = put(folder / "week-5.yml", SPEC.replace("[sourceonly]", "[tqdm, numpy<2.2]\nconda: [hello]"))
        lock = shutil.copy(first.with_suffix(".lock"), folder / "week-5.lock")
        answer("lock", spec, "-o", lock)
        answer("bundle", lock, "--since", first.with_suffix(".lock"), "-o", folder / "week-5.zip")
    return folder / "week-5.zip"


def _as_admin(patch, folder, micromamba, server):
    without_settings(patch)
    patch.setenv("HOME", str(folder / "admin"))
    patch.setenv("GPUENV_CONDA", str(micromamba))
    patch.setenv("GPUENV_MICROMAMBA_URL", f"{server.url}/release")
    tiny.point_at(server.url)


def unpacked(bundle, folder):
    """As Explorer does it: no file stays executable."""
    with zipfile.ZipFile(bundle) as archive:
        archive.extractall(folder)
    return folder


def bare_path(folder):
    """A PATH with no Python, no conda and no compiler."""
    folder.mkdir()
    for name in BASICS:
        (folder / name).symlink_to(shutil.which(name))
    return folder


def on_bare_pc(*command, path, machine=None, first=(), umask=-1, **variables):
    """Run a command with no variables but these and the driver's. `first` is a command that runs it."""
    keep = 'for name in "${!SIMGPU_@}"; do kept+=("$name=${!name}"); done'
    start = f'{keep}; exec env -i "${{kept[@]}}" LD_LIBRARY_PATH="$LD_LIBRARY_PATH" "$@"'
    settings = [f"{name}={value}" for name, value in {"HOME": Path.home(), "PATH": path, **variables}.items()]
    words = [*simulated(machine), *first, "bash", "-c", start, "-", *settings, *command]
    return subprocess.run(words, capture_output=True, text=True, stdin=subprocess.DEVNULL, umask=umask, cwd="/")


def bundle(lock, *options, status=0):
    return answer("bundle", lock, "-o", lock.with_suffix(".zip"), "--no-installer", *options, status=status)


def with_large_package(lock, mirror, size):
    """Add a package of zeros to the lock, and to the mirror as a sparse file."""
    file = mirror.root / "conda/conda-forge/linux-64/large-1-0.conda"
    with file.open("wb") as stream:
        stream.truncate(size)
    old = read_lock(lock)
    first = old.stacks[0]
    large = replace(first.conda[0], name="large", filename=file.name, sha256=sha256_of(file), size=size)
    write_lock(lock, replace(old, stacks=(replace(first, conda=(*first.conda, large)),)))
