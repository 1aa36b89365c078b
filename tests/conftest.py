"""The fixtures that several files share. tests/support/tiers.py says which tests run, and what they need."""

import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings

from tests.support import bundles, tiny
from tests.support.conda_tools import executable
from tests.support.running import Gates
from tests.support.server import Server
from tests.support.tiers import (  # noqa: F401  (pytest finds its hooks here)
    pytest_addoption,
    pytest_collection_modifyitems,
    pytest_ignore_collect,
    pytest_runtest_setup,
)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=100)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def own_home(tmp_path_factory, monkeypatch):
    """No test sees or changes the real user's envs and settings."""
    home = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("HOME", str(home))
    for name in ("GPUENV_HOME", "GPUENV_CACHE", "CUDA_VISIBLE_DEVICES", "XDG_DATA_HOME", "XDG_CONFIG_HOME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("GPUENV_TORCH_INDEX", (home / "no-torch-index").as_uri())  # no test may ask the real one
    return home


@pytest.fixture(scope="session")
def tools():
    """The real conda, mamba and micromamba, fetched before a test's own settings apply."""
    return {kind: executable(kind) for kind in ("conda", "mamba", "micromamba")}


@pytest.fixture(scope="session")
def tiny_packages(tmp_path_factory):
    return tiny.build(tmp_path_factory.mktemp("tiny"))


@pytest.fixture
def mirror(tools, tiny_packages, own_home, tmp_path_factory, monkeypatch):
    """A Server with this test's own copy of the tiny packages. The user's settings name it, and micromamba builds."""
    for name in list(os.environ):
        if name.startswith(("PIP_", "UV_", "CONDA", "MAMBA", "XDG_")) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("GPUENV_CONDA", str(tools["micromamba"]))
    monkeypatch.setenv("MAMBA_ROOT_PREFIX", str(own_home / ".mamba"))
    root = tmp_path_factory.mktemp("mirror")
    shutil.copytree(tiny_packages, root, ignore=shutil.ignore_patterns("work"), dirs_exist_ok=True)
    with Server(root) as server:
        tiny.point_at(server.url)
        yield server


@pytest.fixture(scope="session")
def tiny_bundle(tools, tiny_packages, tmp_path_factory):
    """A bundle of the tiny packages, with its lock beside it. Tests copy it before they change it."""
    return bundles.make(tmp_path_factory.mktemp("bundle"), tiny_packages, tools["micromamba"])


@pytest.fixture(scope="session")
def week_5(tools, tiny_bundle):
    """A bundle with only what is new since the tiny bundle, and with its lock beside it."""
    return bundles.make_update(tiny_bundle, tools["micromamba"])


@pytest.fixture(params=["sh", "bash", "zsh", "fish"], scope="module")
def shell(request):
    """Each shell in turn. Only the tools tier may count on them."""
    return request.param


@pytest.fixture
def gates(mirror, tmp_path):
    """Holds a `create` from the mirror still at a chosen stage."""
    gates = Gates(mirror, tmp_path / "gates")
    yield gates
    gates.open()


@pytest.fixture
def lock(tiny_bundle, mirror, monkeypatch, tmp_path):
    """A copy of the tiny bundle's lock. The mirror has all that a bundle of it needs."""
    shutil.copytree(tiny_bundle.parent / "mirror", mirror.root, dirs_exist_ok=True)
    monkeypatch.setenv("GPUENV_MICROMAMBA_URL", f"{mirror.url}/release")
    return Path(shutil.copy(tiny_bundle.with_suffix(".lock"), tmp_path))
