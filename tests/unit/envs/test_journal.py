"""A change in place is undone whole, wherever it or its undoing is killed."""

import contextlib
import itertools
import os
from dataclasses import replace
from pathlib import Path
from signal import SIGKILL

import pytest

from provisioner.envs import prefixes
from provisioner.model import LINUX, Env, Machine, Stack
from provisioner.system import child_lifetime, files
from tests.support.changing import contents
from tests.support.running import stopped_at
from tests.support.toy_env import put


@pytest.fixture
def env(tmp_path, monkeypatch):
    monkeypatch.setattr(child_lifetime, "survivor", lambda *arguments: contextlib.nullcontext())
    prefix = tmp_path / "envs/lab"
    made = Env(str(prefix), Stack(LINUX, None, None, "12.6", "9.10"), Machine(LINUX))
    prefixes.write(made)
    for name in ("old/deep/a.py", "old/b.py", "both/mine.txt", "both/theirs.py", "settings", "target/x"):
        put(prefix / name, name)
    (prefix / "old").chmod(0o750)
    (prefix / "link").symlink_to("target")
    os.link(prefix / "both/theirs.py", tmp_path / "cached")
    return made


def change(env, fail=False):
    prefix = Path(env.prefix)
    with prefixes.changing(env, replace(env, added=("new",))) as journal:
        assert not prefixes.read(prefix).ready
        journal.take_out(["old/deep/a.py", "old/b.py", "link"])
        # A folder becomes a file, and a link becomes a folder.
        journal.take_out(new := ["old", "link/x", "both/theirs.py", "new/deep/c.py"])
        journal.back_up(["settings"])
        for name in (*new, "settings"):
            files.write(prefix / name, "new")
        if fail:
            raise KeyError


def test_a_kill_at_any_step_leaves_the_env_as_before_or_as_after(env, tmp_path):
    prefix = tmp_path / "envs/lab"
    before = contents(prefix)
    for step in itertools.count():
        assert stopped_at(step, SIGKILL, lambda: change(env))
        prefixes.recover_if_interrupted(prefix)
        assert os.listdir(prefix.parent) == ["lab"] and prefixes.read(prefix).ready
        if prefixes.read(prefix).added:
            break
        assert contents(prefix) == before, step
    assert step > 30 and (prefix / "old").read_text() == (prefix / "link/x").read_text() == "new"
    assert (prefix / "both/mine.txt").exists() and (tmp_path / "cached").read_text() == "both/theirs.py"


def test_an_undoing_that_is_killed_is_finished_by_the_next(env, tmp_path, monkeypatch):
    prefix = tmp_path / "envs/lab"
    before = contents(prefix)
    for step in itertools.count():
        with monkeypatch.context() as patch, pytest.raises(KeyError):
            patch.setattr(prefixes, "recover", lambda prefix: None)
            change(env, fail=True)
        killed = stopped_at(step, SIGKILL, lambda: prefixes.recover(prefix))
        assert contents(prefix) == before or not prefixes.read(prefix).ready
        prefixes.recover_if_interrupted(prefix)
        assert contents(prefix) == before, step
        if not killed:
            break
    assert step > 10


def test_a_file_that_the_user_saves_meanwhile_outlasts_the_undoing(env, tmp_path):
    with pytest.raises(KeyError), prefixes.changing(env, env) as journal:
        journal.take_out(["new/c.py"])
        put(tmp_path / "envs/lab/new/c.py", "new")
        put(tmp_path / "envs/lab/new/notes.txt", "mine")
        raise KeyError
    assert os.listdir(tmp_path / "envs/lab/new") == ["notes.txt"]
