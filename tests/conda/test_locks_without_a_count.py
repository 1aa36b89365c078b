"""A lock from the first release has no count. It still installs, and the install shows where it was cut."""

from pathlib import Path

import pytest

from provisioner.envs.env_lock import check_whole, lock_of
from provisioner.operations.envs import find
from tests.support import answer, tiny
from tests.support.cut_locks import cuts, uncounted
from tests.support.toy_env import PYTHON, put


@pytest.fixture
def old_lock(mirror, tmp_path):
    """Its last packages are there only because another needs them."""
    needs = ["wrapt", "yarl; extra == 'web'", "zarr; extra == 'big'", "zipp; python_version < '3'"]
    tiny.wheel(mirror.root, "client", "1.0", needs)
    for name in ("wrapt", "yarl"):
        tiny.wheel(mirror.root, name, "1.0")
    tiny.index_wheels(mirror.root)
    put(tmp_path / "lab.yml", f"name: lab\ntensorflow: 2.22\npython: {PYTHON}\npip: ['client[web]']\n")
    file = Path(answer("lock", tmp_path / "lab.yml", "-o", tmp_path / "lab.lock")["file"])
    return put(file, uncounted(file.read_text()))


def test_a_lock_and_an_env_without_a_count_are_up_to_date(old_lock):
    text, create = old_lock.read_text(), ("create", "--lock", old_lock, "--verify", "none")
    assert answer("lock", old_lock.with_suffix(".yml"), "-o", old_lock)["changed"] is False
    own = Path(answer(*create)["prefix"], "gpuenv/lock.yml")
    put(own, uncounted(own.read_text()))
    assert answer(*create)["changed"] is False and old_lock.read_text() == text
    env = find("lab")
    check_whole(env, lock_of(env).stacks[0])


@pytest.mark.parametrize(("lines", "lost"), [(1, "yarl"), (2, "wrapt, yarl")])
def test_without_a_count_a_lost_requirement_stops_the_build(lines, lost, old_lock):
    put(old_lock, cuts(old_lock.read_text())[-lines])
    error = answer("create", "--lock", old_lock, "--verify", "none", status=2)["error"]
    assert error["code"] == "bad-lock" and f"before {lost}, which client needs" in error["message"]
    assert not list(Path.home().glob(".conda/envs/*"))
