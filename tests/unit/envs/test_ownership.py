"""Which files of an env are the user's, on small envs that are laid out by hand."""

import json
import os
import tempfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from provisioner.envs import ownership, user_files
from tests.support.toy_env import SITE, put

FROM_CONDA = ["bin/python", "share/man/a.1", "lib/libz.so", f"{SITE}/six.py"]
FROM_PIP = ["pkg/__init__.py", "pkg/data/table.csv", "../../../bin/tool"]
PARTS = ["bin", "lib", "share", "scripts", "Library", "gpuenv", "conda-meta", "man", "pkg", "__pycache__", SITE, "a b"]
PATHS = st.lists(st.sampled_from(PARTS), max_size=3).map(lambda parts: "/".join([*parts, "mine.py"]))


def lay_out(prefix, content="installed"):
    record = {"name": "base", "version": "1", "build": "0", "files": FROM_CONDA}
    put(prefix / "conda-meta/base-1-0.json", json.dumps(record))
    put(prefix / SITE / "pkg-1.dist-info/RECORD", "".join(f"{path},,\n" for path in FROM_PIP))
    compiled = ["__pycache__/six.cpython-311.pyc", "pkg/__pycache__/__init__.cpython-311.opt-1.pyc"]
    for path in (*FROM_CONDA, "gpuenv/record.json", *(f"{SITE}/{path}" for path in (*FROM_PIP, *compiled))):
        put(Path(os.path.normpath(prefix / path)), content)
    return prefix


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_text() for path in folder.rglob("*") if path.is_file()}


@given(st.sets(PATHS, max_size=6))
def test_deleting_leaves_exactly_the_users_files(own):
    with tempfile.TemporaryDirectory() as folder:
        prefix = lay_out(Path(folder))
        for path in own:
            put(prefix / path, "mine")
        assert user_files.size_of(prefix, ownership.survey(prefix).users) == 4 * len(own)
        assert user_files.delete_installed(prefix) == []
        assert contents(prefix) == dict.fromkeys(own, "mine")
        assert all(any(each.iterdir()) for each in prefix.rglob("*") if each.is_dir())


@given(st.sets(PATHS, max_size=6), st.sets(PATHS, max_size=4))
def test_carrying_loses_nothing_and_overwrites_nothing(own, taken):
    with tempfile.TemporaryDirectory() as folder:
        old, new = lay_out(Path(folder, "old"), "old"), lay_out(Path(folder, "new"), "new")
        for place, paths, text in ((old, own, "mine"), (new, taken, "a new package's")):
            for path in paths:
                put(place / path, text)
        before = contents(new)
        assert user_files.carry(old, new, rename=False) == []
        assert contents(new) == dict.fromkeys(own, "mine") | before
        renamed = user_files.carry(old, new, rename=True)
        assert sorted(renamed) == sorted(new / f"{path}.kept" for path in own & taken)
        assert contents(new) == dict.fromkeys(own, "mine") | before | {f"{path}.kept": "mine" for path in own & taken}


def test_links_are_never_followed(tmp_path):
    prefix, outside = lay_out(tmp_path / "env"), tmp_path / "outside"
    (prefix / SITE / "pkg").rename(outside)
    (prefix / SITE / "pkg").symlink_to(outside)
    put(prefix / SITE / "escape-1.dist-info/RECORD", f"../../../../outside/__init__.py,,\n{outside}/data/table.csv,,\n")
    before = contents(outside)
    assert ownership.survey(prefix).users == [f"{SITE}/pkg"]
    user_files.delete_users(prefix)
    user_files.delete_installed(prefix)
    assert contents(outside) == before and os.listdir(prefix) == []


def test_a_users_file_is_not_carried_through_a_link_of_the_new_env(tmp_path):
    old, new = lay_out(tmp_path / "old"), lay_out(tmp_path / "new")
    put(old / "share/man/own.1", "mine")
    (new / "share/man").rename(tmp_path / "outside")
    (new / "share/man").symlink_to(tmp_path / "outside")
    assert user_files.carry(old, new, rename=True) == [new / "share/man.kept/own.1"]
    assert os.listdir(tmp_path / "outside") == ["a.1"]


@pytest.mark.parametrize("record", ["conda-meta/base-1-0.json", f"{SITE}/pkg-1.dist-info/RECORD"])
def test_files_whose_record_is_unreadable_count_as_the_users(record, tmp_path):
    (lay_out(tmp_path) / record).write_bytes(b"\0{")
    user_files.delete_installed(tmp_path)
    assert (tmp_path / ("bin/python" if "conda" in record else "bin/tool")).exists()


def test_a_folder_that_was_private_stays_private(tmp_path):
    old, new = lay_out(tmp_path / "old"), lay_out(tmp_path / "new")
    put(old / "share/secret", "mine").parent.chmod(0o700)
    user_files.carry(old, new, rename=True)
    assert (new / "share").stat().st_mode & 0o777 == 0o700
