"""A bundle as gpuenv 0.1.0 made it still installs, and counts as gpuenv's own work."""

import pytest

from provisioner.bundles.user_changes import state_of
from tests.support import answer, bundles, format_1, gpuenv, tiny
from tests.support.installed import packages
from tests.support.server import Server


@pytest.fixture
def old_bundle(tiny_bundle, tmp_path):
    return format_1.write_bundle(tmp_path / "course.zip", tiny_bundle.parent / "mirror")


def test_it_installs_without_the_network(old_bundle, monkeypatch, tmp_path_factory):
    bundles.without_settings(monkeypatch)
    with Server(tmp_path_factory.mktemp("empty")) as server:
        tiny.point_at(server.url)
        monkeypatch.setenv("GPUENV_MICROMAMBA_URL", server.url)
        made = answer("create", "--bundle", old_bundle, "--verify", "libraries", machine="h100")
    assert (made["name"], made["verification"]["device"], server.requests) == ("course", "gpu", [])
    assert [len(found) for found in packages(made["prefix"])] == [15, 7]
    assert gpuenv("run", "course", "--", "sh", "-c", 'hello; echo "$LEVEL"', machine="h100").stdout == "hello\n010\n"


def test_it_may_be_replaced(old_bundle):
    state = state_of(old_bundle)
    assert state.recipe and not state.changes
