"""An env outlives the cache, whatever conda's settings say of symbolic links."""

import shutil
import tempfile
from pathlib import Path

import pytest

from provisioner.model import LINUX, Stack
from provisioner.packages.conda.tool import Conda
from provisioner.system.folders import cache_folder
from provisioner.system.log import Log
from tests.support import tiny
from tests.support.tiers import some

WAYS = {
    "condarc": ("always_softlink: true", ()),
    "final": ("always_softlink: true #!final", ()),
    "variables": ("", ("CONDA_ALWAYS_SOFTLINK", "MAMBA_ALWAYS_SOFTLINK")),
    "short-variable": ("", ("CONDA_SOFTLINK",)),
    "other-disk": ("allow_softlinks: true", ()),
    "other-disk-variables": ("", ("CONDA_ALLOW_SOFTLINKS", "MAMBA_ALLOW_SOFTLINKS")),
}


@pytest.fixture
def other_disk(tmp_path):
    if not Path("/dev/shm").is_dir() or Path("/dev/shm").stat().st_dev == tmp_path.stat().st_dev:
        pytest.skip("there is no second disk")
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        yield folder


@pytest.mark.parametrize("kind", some(["micromamba", "mamba", "conda"], ["micromamba", "conda"]))
@pytest.mark.parametrize("way", WAYS)
def test_an_env_works_without_the_cache(way, kind, tools, mirror, tmp_path, monkeypatch, request):
    setting, variables = WAYS[way]
    tiny.point_at(mirror.url, setting)
    for name in variables:
        monkeypatch.setenv(name, "true")
    if way.startswith("other-disk"):
        monkeypatch.setenv("GPUENV_CACHE", request.getfixturevalue("other_disk") + "/cache")
    content = {"share/greet": "hello", "share/hi": Path("greet")}  # conda copies a program in any case
    tiny.conda_package(mirror.root / "conda/conda-forge", "greet", "1.0", content)
    packages = Conda(tools["micromamba"], Log("test")).solve(Stack(LINUX, *[None] * 4, conda=("greet",))).packages
    Conda(tools[kind], Log("test")).link(tmp_path / "env", packages)
    shutil.rmtree(cache_folder())
    assert (tmp_path / "env/share/hi").read_text() == "hello"
    assert (tmp_path / "env/share/hi").readlink() == Path("greet")
