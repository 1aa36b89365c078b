"""A machine with no conda, which reaches only its mirrors, and an account with no home folder."""

import os
import shutil
import subprocess
import sys

import pytest

from provisioner.cli.main import COMMANDS
from provisioner.errors import GpuenvError
from provisioner.model import LINUX
from provisioner.packages.conda import condarc
from provisioner.packages.conda.micromamba import micromamba_place, pinned_micromamba
from provisioner.system import datafiles
from provisioner.system.download import sha256_of
from provisioner.system.log import Log
from tests.support import tiny, without_bug
from tests.support.conda_tools import CACHE
from tests.support.server import Server
from tests.support.toy_env import put

PINNED = datafiles.load("micromamba.yaml")
PACKAGE = f"micromamba-{PINNED['version']}-0.tar.bz2"


@pytest.mark.parametrize("named_in", [".condarc", pytest.param("--channel", marks=pytest.mark.extended)])
def test_micromamba_comes_from_the_mirror(named_in, mirror, tmp_path, monkeypatch):
    monkeypatch.delenv("GPUENV_CONDA")
    (tmp_path / "bin").mkdir()
    for name in ("sh", "bash"):
        os.symlink(shutil.which(name), tmp_path / "bin" / name)
    shutil.copy(next((CACHE / "tools/pkgs").glob(f"**/{PACKAGE}")), mirror.root / "conda/conda-forge/linux-64")
    options = []
    if named_in == "--channel":
        shutil.move(mirror.root / "conda/conda-forge", mirror.root / "conda-forge-remote")
        options = ["--channel", f"{mirror.url}/conda-forge-remote"]
    with Server(tmp_path) as outside:  # the mirror is plain http, so only a request for the internet comes here
        env = {"PATH": tmp_path / "bin", "https_proxy": outside.url}
        assert tiny.create(*options, env=env)["ok"]
    assert mirror.downloads("micromamba") == [PACKAGE] and sha256_of(micromamba_place(LINUX)) == PINNED["sha256"][LINUX]


def test_an_altered_package_is_not_used_and_the_release_is_next(mirror, tools, monkeypatch):
    data = {"micromamba.yaml": {**PINNED, "url": f"{mirror.url}/release"}}
    monkeypatch.setattr(datafiles, "load", data.__getitem__)
    settings = condarc.settings({"channel_alias": f"{mirror.url}/conda"})
    put(mirror.root / "conda/conda-forge/linux-64" / PACKAGE, "altered")
    with pytest.raises(GpuenvError) as caught:
        pinned_micromamba(LINUX, settings, Log("test"))
    assert caught.value.code == "wrong-hash" and not micromamba_place(LINUX).exists()
    assert PACKAGE in caught.value.message and "/release/micromamba-linux-64" in caught.value.message
    unpacked = (CACHE / "tools/pkgs").glob(f"**/{PACKAGE.removesuffix('.tar.bz2')}/bin/micromamba")
    shutil.copy(next(unpacked), put(mirror.root / "release/micromamba-linux-64"))
    assert sha256_of(pinned_micromamba(LINUX, settings, Log("test"))) == PINNED["sha256"][LINUX]


def test_with_no_mirror_and_no_release_conda_forge_itself_is_asked(tmp_path, monkeypatch):
    with Server(tmp_path) as empty:
        monkeypatch.setattr(datafiles, "load", {"micromamba.yaml": {**PINNED, "url": empty.url}}.__getitem__)
        with pytest.raises(GpuenvError, match="denylist_channels"):
            pinned_micromamba(LINUX, condarc.settings({"denylist_channels": ["conda-forge"]}), Log("test"))
        settings = condarc.settings({"allowlist_channels": ["conda-forge"]})
        assert sha256_of(pinned_micromamba(LINUX, settings, Log("test"))) == PINNED["sha256"][LINUX]


def test_the_installers_own_micromamba_needs_no_download(mirror, tmp_path, monkeypatch):
    monkeypatch.setenv("GPUENV_MICROMAMBA_URL", mirror.url)
    monkeypatch.setattr(sys, "prefix", str(tmp_path))
    shutil.copy(next((CACHE / "tools/pkgs").glob(f"**/{PACKAGE.removesuffix('.tar.bz2')}/bin/micromamba")), tmp_path)
    assert pinned_micromamba(LINUX, condarc.settings({}), Log("test")) == micromamba_place(LINUX)
    assert sha256_of(micromamba_place(LINUX)) == PINNED["sha256"][LINUX] and not mirror.requests


def homeless(*arguments, **variables):
    """Run gpuenv with no HOME, as a user whom the system doesn't list."""
    env = {name: value for name, value in os.environ.items() if name != "HOME"} | variables
    command = ["unshare", "--map-user=54321", sys.executable, "-m", "provisioner", *arguments]
    done = subprocess.run(command, env=env, capture_output=True, text=True, stdin=subprocess.DEVNULL, timeout=300)
    assert "Traceback" not in done.stderr
    return without_bug(done)


def test_no_home_is_said_plainly():
    done = homeless("list", "--json")
    assert done.returncode == 2 and '"no-home"' in done.stdout and "Set HOME" in done.stdout


@pytest.mark.extended
@pytest.mark.parametrize("command", [*COMMANDS, "--install-completion"])
def test_no_command_crashes_without_a_home(command, mirror, tmp_path):
    more = {"run": ["x", "--", "true"], "add": ["x", "a"], "drop": ["x", "a"], "register": ["x", "jupyter"]}
    plain = command in ("create", "plan", "versions", "detect", "doctor", "list", "setup", "--install-completion")
    assert homeless(command, *more.get(command, [] if plain else ["x"])).returncode in (0, 1, 2, 3, 4)


@pytest.mark.parametrize("kind", ["micromamba", pytest.param("conda", marks=pytest.mark.extended)])
def test_gpuenv_home_is_home_enough(kind, mirror, tools, own_home):
    tiny.wheel(mirror.root, "ipykernel", "6.0.0")
    tiny.index_wheels(mirror.root)
    variables = {"GPUENV_HOME": str(own_home), "GPUENV_CONDA": str(tools[kind])}
    commands = (
        ["create", *tiny.STACK, "--pip", "ipykernel", "--verify", "libraries"],
        ["list"],
        ["run", tiny.NAME, "--", "true"],
    )
    for command in commands:
        done = homeless(*command, **variables)
        assert done.returncode == 0, done.stderr
    assert "Set HOME" in homeless("register", tiny.NAME, "jupyter", **variables).stderr
    assert homeless("remove", tiny.NAME, "--yes", **variables).returncode == 0
