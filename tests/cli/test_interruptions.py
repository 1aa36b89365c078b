"""Real signals before each single change that a build, `remove` or `register` makes to a file."""

import itertools
import json
import os
import shutil
from dataclasses import replace
from pathlib import Path
from signal import SIGINT, SIGKILL

import pytest

from provisioner.envs import prefixes, registry
from provisioner.model import LINUX, Env, Machine, Stack
from provisioner.operations import envs
from provisioner.operations.register import register, unregister
from provisioner.system import files
from tests.support.hosts import known_env, snapshot
from tests.support.running import IN_CI, SIGNALS, command, listed, stopped_at
from tests.support.toy_env import put

INSTALLED = ("bin/python", "gpuenv/python.sh", "ssl/certificates")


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
    with prefixes.locked_prefix(prefix), prefixes.building(small_env(prefix), INSTALLED):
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
        with prefixes.locked_prefix(prefix):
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
