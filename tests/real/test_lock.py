"""A lock of real packages gives the same files each time."""

from pathlib import Path

import pytest

from provisioner.packages.lockfile import read_lock
from tests.support import answer, real
from tests.support.installed import packages
from tests.support.toy_env import put


@pytest.mark.extended
def test_a_real_lock_replayed_twice_gives_the_same_files():
    with real.workspace() as home:
        put(home / "lab.yml", "tensorflow: 2.3\nmachines: [{platform: linux-64, gpu: RTX 2080, driver: 440.44}]")
        here = {"env": real.environment(home), "cwd": home}
        answer("lock", "lab.yml", "-o", "lab.lock", **here)
        replay = ("create", "--lock", "lab.lock", "--verify", "none", "--name")
        first, second = (Path(answer(*replay, name, machine="rtx2080s", **here)["prefix"]) for name in "ab")
        (locked,) = read_lock(home / "lab.lock").stacks
        assert packages(first) == packages(second)
        assert packages(first)[0] == sorted((package.filename, package.sha256) for package in locked.conda)

        def wheel_hashes(prefix):
            """Scripts hold the env's own path, and are left out."""
            records = prefix.glob("lib/python3.8/site-packages/*.dist-info/RECORD")
            lines = (line for file in records for line in file.read_text().splitlines())
            return sorted(line for line in lines if not line.startswith("../") and "uv_cache" not in line)

        assert len(wheel_hashes(first)) > 1000 and wheel_hashes(first) == wheel_hashes(second)
