"""Where a gpuenv that a bundle's script installed keeps its files."""

import sys
from pathlib import Path

import pytest

from provisioner.hosts.edits import transaction
from provisioner.system import folders
from tests.support.toy_env import put


@pytest.fixture
def lab(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "prefix", str(put(tmp_path / "runtime/0123456789/gpuenv-ready", "").parent))
    (tmp_path / "envs/course").mkdir(parents=True)
    forget()
    yield tmp_path
    forget()


def forget():
    folders.lab_home.cache_clear()
    folders._writable_lab_home.cache_clear()


def places():
    return folders.cache_folder().parent, folders.named_env("course").parent, folders.named_env("new").parent


def test_the_admin_works_on_the_labs_home_and_keeps_registrations_private(lab):
    assert places() == (lab, lab / "envs", lab / "envs")
    assert transaction.folder() == Path.home() / ".gpuenv/registrations"


def test_a_student_keeps_the_usual_places_but_for_the_labs_envs(lab, monkeypatch):
    monkeypatch.setattr(folders, "can_write", lambda folder: False)
    (Path.home() / ".conda/envs/course").mkdir(parents=True)
    assert places() == (Path.home() / ".gpuenv", lab / "envs", Path.home() / ".conda/envs")


def test_the_variable_moves_all_but_the_labs_envs(lab, monkeypatch):
    monkeypatch.setenv("GPUENV_HOME", str(other := lab / "other"))
    assert places() == (other, lab / "envs", other / "envs")
    (other / "envs/course").mkdir(parents=True)
    assert folders.named_env("course") == other / "envs/course"


def test_an_accounts_own_install_is_no_labs(lab):
    (lab / "envs").rename(lab / "gone")
    assert places() == (Path.home() / ".gpuenv", Path.home() / ".conda/envs", Path.home() / ".conda/envs")
