"""Real signals at each stage of a real `create` or `bundle`, and two of them at once."""

import contextlib
import os
import shutil
import threading
from pathlib import Path
from signal import SIGKILL

import pytest

from tests.support import answer, tiny
from tests.support.bundles import bundle, with_large_package
from tests.support.installed import state
from tests.support.running import IN_CI, PATIENCE, Gates, Running, command, listed, stopped_at
from tests.support.tiny import NAME
from tests.support.toy_env import put

CREATE = ("create", *tiny.STACK, "--verify", "libraries", *Gates.OPTIONS)
SDIST = "/files/gated-1.0.0.tar.gz"
TOOLS = ["micromamba", pytest.param("conda", marks=pytest.mark.extended)]


@contextlib.contextmanager
def held_at(stage, gates, *options):
    gates.close(stage)
    with Running(*CREATE, *options) as running:
        running.reach(lambda: gates.reached(stage))
        yield running
    gates.open()


def whole_downloads(server):
    asked = (each for each in server.requests if each.method == "GET" and "range" not in each.headers)
    return [each.path for each in asked if each.path.endswith((".whl", ".conda", ".bz2", ".gz"))]


@pytest.mark.parametrize("kind", TOOLS)
@pytest.mark.parametrize("number", IN_CI)
def test_a_create_that_is_stopped_at_each_stage_in_turn_gets_done(number, kind, tools, gates, mirror, own_home):
    """Each run goes on from what the last one left."""
    tool, cache = ("--conda-exe", tools[kind]), own_home / ".gpuenv/cache"
    for stage in ("solve", "pip-download", "link", "pip-install", "compile", "verify"):
        with held_at(stage, gates, *tool) as running:
            assert running.stop(number), "it had children to end"
        left = {NAME: True} if stage == "verify" else {NAME: False} if number == SIGKILL else {}
        assert listed() == ({} if stage in ("solve", "pip-download") else left), stage
        if stage == "link":
            fetched = whole_downloads(mirror)
        if stage == "pip-install":  # which fetches the one sdist
            with_sdist = whole_downloads(mirror)
        if stage == "compile" and number == SIGKILL:
            assert answer("verify", NAME, status=1)["error"]["code"] == "env-incomplete"
            put(own_home / ".conda/envs" / NAME / "notes.txt", "mine")
    made = answer(*CREATE, *tool)
    assert made["ok"] and os.listdir(own_home / ".conda/envs") == [NAME]
    assert {path for path in whole_downloads(mirror)[len(fetched) :] if path in fetched} <= {SDIST}
    assert whole_downloads(mirror)[len(with_sdist) :] == []
    scratch = set(cache.glob("tmp/*")) - set(cache.glob("tmp/use-*.lock"))  # the next to fetch deletes that empty file
    assert not [*scratch, *cache.glob("uv/.tmp*"), *cache.glob("pkgs/*.part")]
    assert Path(made["prefix"], "notes.txt").exists() == (number == SIGKILL)


@pytest.mark.parametrize("number", IN_CI)
def test_a_stopped_download_goes_on_where_it_was(number, gates, mirror, own_home):
    part = own_home / ".gpuenv/cache/pkgs/gate-1.0-0.conda.part"
    with held_at("conda-download", gates) as running:
        running.reach(lambda: part.exists() and part.stat().st_size > Gates.HALF // 2)
        running.stop(number)
    have = part.stat().st_size
    assert listed() == {} and answer(*CREATE)["ok"]
    assert [each.headers.get("range") for each in mirror.requests if "/gate-" in each.path] == [None, f"bytes={have}-"]


@pytest.mark.parametrize("number", IN_CI)
def test_a_stopped_replace_brings_the_old_env_back_by_itself(number, gates, mirror):
    prefix = Path(tiny.create()["prefix"])
    put(prefix / "notebook.ipynb", "mine")
    before = state(prefix)
    for stage in ("pip-download", "link", "pip-install", "compile", "verify"):
        if stage == "pip-download":
            shutil.rmtree(Path.home() / ".gpuenv/cache/uv")
        with held_at(stage, gates, "--replace") as running:
            running.stop(number)
        assert state(prefix) == before, stage
    assert answer(*CREATE, "--replace")["ok"] and os.listdir(prefix.parent) == [NAME]
    assert (prefix / "notebook.ipynb").read_text() == "mine" and (prefix / "gatetop").is_dir()
    assert len(mirror.downloads()) == len(set(mirror.downloads()))


@pytest.mark.parametrize("number", IN_CI)
def test_a_stopped_bundle_leaves_the_earlier_one(number, lock, mirror):
    file = Path(bundle(lock)["file"])
    before, asked, released = file.read_bytes(), threading.Event(), threading.Event()
    with_large_package(lock, mirror, 40 << 20)
    arguments = ("bundle", lock, "-o", file, "--no-installer")
    mirror.faults.append(lambda handler: "/large-" in handler.path and (asked.set() or not released.wait(PATIENCE)))
    with Running(*arguments) as running:
        running.reach(asked.is_set)
        running.stop(number)
    released.set()
    assert file.read_bytes() == before

    # Opening the new file is the moment to stop at, and so is putting it in place.
    for event in ("open", "os.rename"):
        assert stopped_at(
            0,
            number,
            command(*arguments),
            lambda name, path, event=event: name == event and "gpuenv-partial" in str(path),
        )
        assert file.read_bytes() == before
    assert bundle(lock)["changed"] and sorted(file.parent.iterdir()) == [lock, file]
    assert len(mirror.downloads("large-")) == 2  # the first got no answer


def test_two_creates_of_one_name_build_it_once(gates):
    with held_at("link", gates) as first, Running(*CREATE) as second:
        second.reach(lambda: "Waiting for another gpuenv" in second.progress)
        assert listed() == {NAME: False}
        gates.open()
        assert [(made["ok"], made["changed"]) for made in (first.answer(), second.answer())] == [(1, 1), (1, 0)]


def test_a_waiting_create_takes_over_from_a_killed_one(gates):
    with held_at("link", gates) as first, Running(*CREATE) as second:
        second.reach(lambda: "Waiting for another gpuenv" in second.progress)
        first.process.kill()
        gates.open()
        assert second.answer()["ok"] and listed() == {NAME: True}


def test_two_creates_of_two_names_share_the_downloads(gates, mirror, own_home):
    with held_at("conda-download", gates, "--name", "a") as first, Running(*CREATE, "--name", "b") as second:
        second.reach(lambda: "Fetching" in second.progress)
        gates.open()
        assert first.answer()["ok"] and second.answer()["ok"]
    fetched = whole_downloads(mirror)
    assert all(fetched.count(path) == 1 for path in fetched if "/conda/" in path)
    assert listed() == {"a": True, "b": True} and len((own_home / ".conda/environments.txt").read_text().split()) == 2
