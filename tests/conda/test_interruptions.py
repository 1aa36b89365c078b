"""Real signals at each stage of a real `create`, and before each single change that other commands make to a file."""

import contextlib
import itertools
import json
import os
import shutil
import sys
import threading
from dataclasses import replace
from pathlib import Path
from signal import SIGINT, SIGKILL, SIGTERM

import psutil
import pytest

from provisioner.cli.main import main
from provisioner.envs import prefixes, registry
from provisioner.model import LINUX, Env, Machine, Stack
from provisioner.operations import envs
from provisioner.operations.register import register, unregister
from provisioner.system import files, process
from tests.support import answer, tiny
from tests.support.bundles import bundle, with_large_package
from tests.support.hosts import known_env, snapshot
from tests.support.installed import state
from tests.support.running import PATIENCE, Gates, Running, alive, stopped_at, until
from tests.support.tiny import NAME
from tests.support.toy_env import put

CREATE = ("create", *tiny.STACK, "--verify", "libraries", *Gates.OPTIONS)
SIGNALS = [pytest.param(number, id=number.name) for number in (SIGINT, SIGTERM, SIGKILL)]
IN_CI = [SIGNALS[0], SIGNALS[2], pytest.param(SIGTERM, id="SIGTERM", marks=pytest.mark.extended)]
SDIST = "/files/gated-1.0.0.tar.gz"
INSTALLED = ("bin/python", "gpuenv/python.sh", "ssl/certificates")
TOOLS = ["micromamba", pytest.param("conda", marks=pytest.mark.extended)]


@contextlib.contextmanager
def held_at(stage, gates, *options):
    gates.close(stage)
    with Running(*CREATE, *options) as running:
        running.reach(lambda: gates.reached(stage))
        yield running
    gates.open()


def listed():
    return {env.name: env.ready for env in envs.list_envs()}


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
    assert not [*cache.glob("tmp/*"), *cache.glob("uv/.tmp*"), *cache.glob("pkgs/*.part")]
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


def test_what_a_child_leaves_running_ends_with_it():
    left = int(process.run(["sh", "-c", "sleep 600 >/dev/null 2>&1 & echo $!"]).stdout)
    with contextlib.suppress(psutil.NoSuchProcess):
        grandchild = psutil.Process(left)
        until(lambda: not alive([grandchild]), patience=30)


def command(*arguments):
    def action():
        sys.argv = ["gpuenv", *map(str, arguments)]
        main()

    return action


def each_step(number, prepare, action):
    """Yields after each run of `action`, which is stopped one step later each time."""
    for step in itertools.count():
        prepare()
        if not stopped_at(step, number, action):
            assert step > 5
            return
        yield step


def small_env(prefix):
    return Env(str(prefix), Stack(LINUX, "2.3.4", "3.8", None, None), Machine(LINUX))


def build(prefix, content):
    registry.remember(prefix)
    with prefixes.held(prefix), prefixes.building(small_env(prefix), INSTALLED):
        for name in INSTALLED:
            put(prefix / name, content)
        record = {"name": "all", "version": "1", "build": "0", "files": INSTALLED}
        files.write(prefix / "conda-meta/all-1-0.json", json.dumps(record))
        prefixes.bring_user_files(prefix)


def is_whole(prefix, *contents):
    paths = [prefix / name for name in INSTALLED]
    return all(map(Path.exists, paths)) and {path.read_text() for path in paths} in [{each} for each in contents]


@pytest.mark.parametrize("number", [SIGINT, SIGKILL], ids=["SIGINT", "SIGKILL"])
@pytest.mark.parametrize("there", ["nothing", "empty folder", "env", "unfinished env"])
def test_no_step_of_a_build_loses_anything(there, number, tmp_path):
    prefix = tmp_path / "envs/env"

    def prepare():
        shutil.rmtree(prefix.parent, ignore_errors=True)
        if there == "empty folder":
            prefix.mkdir(0o750, parents=True)
        elif there != "nothing":
            build(prefix, "old")
            prefixes.write(replace(small_env(prefix), ready=there == "env"))
            put(prefix / "notes.txt", "mine")
            put(prefix / "ssl/own.pem", "mine")

    for step in each_step(number, prepare, lambda: build(prefix, "new")):
        with prefixes.held(prefix):
            ready = listed().get("env")
            assert is_whole(prefix, "old", "new") if ready else there != "env", step
        build(prefix, "next")
        mine = {"notes.txt"} if "env" in there else set()
        assert set(os.listdir(prefix)) == {"bin", "conda-meta", "gpuenv", "ssl", *mine} and is_whole(prefix, "next")
        assert set(os.listdir(prefix / "ssl")) == {"certificates", *(["own.pem"] if mine else [])}, step
        assert there != "empty folder" or ready or prefix.stat().st_mode & 0o777 == 0o750


@pytest.mark.parametrize("number", IN_CI)
@pytest.mark.parametrize("mine", [[], ["notes.txt", "data/a.csv", "bin/train.py"]], ids=["bare", "with-files"])
def test_a_stopped_remove_is_finished_by_the_next(mine, number, tmp_path, own_home, monkeypatch):
    monkeypatch.delenv("R_ENVIRON_USER", raising=False)
    prefix, renviron = tmp_path / "envs/env", put(own_home / ".Renviron", "A=1\n")

    def prepare():
        shutil.rmtree(prefix, ignore_errors=True)
        build(prefix, "old")
        register(small_env(prefix), "r")
        for name in mine:
            put(prefix / name, "mine")

    for step in each_step(number, prepare, command("remove", "env", "--yes")):
        assert not listed().get("env") or is_whole(prefix, "old"), step
        if listed():
            envs.remove(envs.find("env", ready=False))
        assert not listed() and renviron.read_text() == "A=1\n", step
        left = {path for path in prefix.parent.rglob("*") if path.is_file() and path.suffix != ".gpuenv-lock"}
        assert left == {prefix / name for name in mine} and prefix.exists() == bool(mine), step


@pytest.mark.parametrize("number", SIGNALS)
@pytest.mark.parametrize("host", ["r", pytest.param("jupyter", marks=pytest.mark.extended)])
def test_a_stopped_register_leaves_each_file_old_or_new(host, number, tmp_path, own_home, monkeypatch):
    for name in ("R_ENVIRON_USER", "JUPYTER_DATA_DIR"):
        monkeypatch.delenv(name, raising=False)
    env = known_env(tmp_path / "env", ipykernel=True)
    put(own_home / ".Renviron", "A=1\n")
    before = snapshot(own_home)
    written = register(env, host).files
    after = snapshot(own_home)

    def prepare():
        unregister(env.prefix, host)
        assert snapshot(own_home) == before

    for step in each_step(number, prepare, command("register", "env", host)):
        assert all(snapshot(own_home).get(file) in (before.get(file), after[file]) for file in written), step
        register(env, host)
        assert snapshot(own_home) == after, step
