"""Disks that are full or read-only, on a small tmpfs in the test's own mount namespace, and places that aren't free."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support import bundles, tiny
from tests.support.hosts import snapshot
from tests.support.installed import state
from tests.support.running import Gates, Running
from tests.support.toy_env import put

CREATE = ("create", *tiny.STACK, "--verify", "libraries")


class Disk:
    """Commands see it at `path`, and the test at `seen`."""

    def __init__(self, path, pid):
        self.path, self.seen = path, Path(f"/proc/{pid}/root{path}")
        self._enter = ["nsenter", f"--target={pid}", "--user", "--mount", "--preserve-credentials"]

    def remount(self, options):
        subprocess.run([*self._enter, "mount", "-o", f"remount,{options}", "none", self.path], check=True)

    def fill(self):
        with pytest.raises(OSError, match="No space"), open(self.seen / "filler", "ab", buffering=0) as file:
            while True:
                file.write(bytes(1 << 16))

    def start(self, *arguments, home=True):
        return Running(*arguments, before=self._enter, env={"GPUENV_HOME": self.path} if home else {})

    def answer(self, *arguments, status=0, home=True):
        with self.start(*arguments, home=home) as running:
            return running.answer(status)


@pytest.fixture
def disk(tmp_path):
    (path := tmp_path / "disk").mkdir()
    script = 'mount -t tmpfs -o size=30m none "$0" && echo mounted && read line'
    command = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        if not holder.stdout.readline():
            pytest.skip("this system doesn't allow a mount namespace")
        yield Disk(path, holder.pid)


def test_what_cannot_fit_is_refused_before_any_download_and_what_can_is_built(disk, mirror):
    tiny.conda_package(mirror.root / "conda/conda-forge", "bulky", "1.0", {"share/bulk": os.urandom(12 << 20)})
    tiny.wheel(mirror.root, "bulky", "1.0", source="#" * (12 << 20))
    tiny.index_wheels(mirror.root)
    error = disk.answer(*CREATE, "--conda", "bulky", status=1)["error"]
    assert error["code"] == "disk-full" and str(disk.path) in error["message"] and not mirror.downloads()

    assert disk.answer(*CREATE)["ok"]
    # Now that the conda part is cached, the pip part still counts.
    error = disk.answer(*CREATE, "--name", "b", "--pip", "bulky", status=1)["error"]
    assert error["code"] == "disk-full" and "needs about" in error["message"]

    # With the cache on another disk, the env is a copy.
    error = disk.answer(*CREATE, "--prefix", disk.path / "c", "--pip", "bulky", status=1, home=False)["error"]
    assert error["code"] == "disk-full" and "needs about" in error["message"]
    assert disk.answer(*CREATE, "--name", "d")["ok"]


def test_a_bundle_needs_only_the_room_that_its_own_files_take(disk, tiny_bundle, monkeypatch):
    bundles.without_settings(monkeypatch)
    disk.remount("size=100m")  # micromamba goes there too; the real stack would take gigabytes
    assert disk.answer("create", "--bundle", tiny_bundle, "--verify", "libraries")["ok"]


def test_a_repair_that_cannot_fit_is_refused_before_any_download(disk, mirror):
    tiny.conda_package(mirror.root / "conda/conda-forge", "bulky", "1.0", {"share/bulk": os.urandom(3 << 20)})
    disk.answer(*CREATE, "--conda", "bulky")
    prefix = disk.seen / "envs" / tiny.NAME
    (prefix / "lib/libcudnn.so.9").unlink()
    for cached in disk.seen.glob("**/pkgs/bulky-*"):
        shutil.rmtree(cached) if cached.is_dir() else cached.unlink()
    (disk.seen / "filler").write_bytes(bytes(shutil.disk_usage(disk.seen).free - (4 << 20)))
    before, fetched = state(prefix), mirror.downloads()
    error = disk.answer("doctor", tiny.NAME, "--fix", status=1)["error"]
    assert error["code"] == "disk-full" and "needs about" in error["message"]
    assert (state(prefix), mirror.downloads()) == (before, fetched)


@pytest.mark.parametrize(
    "stage",
    [
        "conda-download",
        "link",
        *(pytest.param(stage, marks=pytest.mark.extended) for stage in ("solve", "pip-install", "compile")),
    ],
)
def test_a_disk_that_fills_up_midway_costs_no_env(stage, disk, gates):
    disk.answer(*CREATE)
    prefix = disk.seen / "envs" / tiny.NAME
    put(prefix / "notes.txt", "mine")
    before = state(prefix)
    shutil.rmtree(disk.seen / "cache/solve")  # so that the index is asked for
    gates.close(stage)
    with disk.start(*CREATE, *Gates.OPTIONS, "--replace") as running:
        running.reach(lambda: gates.reached(stage))
        disk.fill()
        gates.open()
        error = running.answer(1)["error"]
    assert error["code"] == "disk-full", error
    assert state(prefix) == before and os.listdir(prefix.parent) == [tiny.NAME]
    (disk.seen / "filler").unlink()
    assert disk.answer(*CREATE, *Gates.OPTIONS, "--replace")["ok"]

    disk.fill()
    disk.answer("remove", tiny.NAME, "--yes")
    assert os.listdir(prefix) == ["notes.txt"]


def test_a_read_only_env_serves_and_is_not_changed(disk, mirror):
    place = ("--prefix", disk.path / "env")
    disk.answer(*CREATE, *place, home=False)
    disk.remount("ro")
    asked = len(mirror.requests)
    assert disk.answer(*CREATE, *place, home=False)["ok"]
    for command in (
        (*CREATE, *place, "--replace"),
        (*CREATE, "--prefix", disk.path / "new/env"),
        ("remove", "env", "--yes"),
    ):
        error = disk.answer(*command, status=1, home=False)["error"]
        assert error["code"] == "not-writable" and str(disk.path) in error["message"]
    assert disk.answer(*CREATE, "--prefix", disk.path, status=2, home=False)["error"]["code"] == "prefix-in-use"
    assert len(mirror.requests) == asked


def test_an_env_on_a_disk_that_runs_no_programs_is_not_rebuilt_in_vain(disk, mirror):
    disk.answer(*CREATE)
    disk.remount("noexec")
    result = disk.answer("doctor", tiny.NAME, "--fix", status=4)
    assert (result["cause"], result["changed"]) == ("execution-forbidden", False)
    assert "--prefix" in result["findings"][0]["fix"]


@pytest.mark.parametrize("closed", ["parent", "parent/env"])
def test_a_folder_that_the_user_may_not_write_is_refused_at_once(closed, mirror, tmp_path):
    (tmp_path / closed).mkdir(0o555, parents=True)
    powerless = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] if os.geteuid() == 0 else []
    with Running(*CREATE, "--prefix", tmp_path / "parent/env", before=powerless) as running:
        assert running.answer(1)["error"]["code"] == "not-writable" and not mirror.requests


@pytest.mark.parametrize("place", ["link", "dangling", "file", "home", "above home", "home by a link"])
def test_a_place_that_is_not_free_is_left_alone(place, mirror, own_home, tmp_path):
    (tmp_path / "empty").mkdir()
    for name, target in (("link", tmp_path / "empty"), ("dangling", tmp_path / "gone"), ("up", own_home.parent)):
        (tmp_path / name).symlink_to(target)
    put(tmp_path / "file", "mine")
    homes = {"home": "~", "above home": own_home.parent, "home by a link": tmp_path / "up" / own_home.name}
    before = snapshot(own_home), sorted(os.listdir(tmp_path))
    error = tiny.create("--replace", "--prefix", homes.get(place, tmp_path / place), status=2)["error"]
    assert error["code"] == "prefix-in-use" and ("home folder" in error["message"]) == (place in homes)
    assert (snapshot(own_home), sorted(os.listdir(tmp_path))) == before and not os.listdir(tmp_path / "empty")
