"""Every rename and delete waits for a file that another program holds. tests/windows has a really held file."""

import ast
import os
from pathlib import Path

import pytest

from provisioner.system import files
from tests.support.toy_env import put

SOURCE = Path(files.__file__).parents[1]


def bare_calls(text):
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, ast.Attribute):
            owner = ast.unparse(node.value)
            of_a_module = (owner, node.attr) in (("os", "remove"), ("os", "replace"), ("shutil", "move"))
            if of_a_module or (owner != "files" and node.attr in ("rename", "unlink", "rmdir", "rmtree", "removedirs")):
                yield node.lineno
        elif isinstance(node, ast.Call) and getattr(node.func, "attr", "") == "replace":
            yield from [node.lineno] if (len(node.args), node.keywords) == (1, []) else []  # as only a path's does


def test_no_module_renames_or_deletes_by_itself():
    assert sorted(bare_calls("a.replace(b)\nos.remove(a)\nf = os.rmdir\na.replace(b, c)\nfiles.rename(a)")) == [1, 2, 3]
    in_an_env = ("probes", "tf1")  # where gpuenv can't be imported
    modules = [each for each in SOURCE.rglob("*.py") if each.relative_to(SOURCE).parts[0] not in in_an_env]
    found = [
        f"{each}:{line}" for each in modules if each != Path(files.__file__) for line in bare_calls(each.read_text())
    ]
    assert not found, "Use rename, move_over, delete_file, delete_folder or delete_tree of provisioner/system/files.py."


@pytest.fixture
def pauses(monkeypatch):
    monkeypatch.setattr(files.time, "sleep", (taken := []).append)
    return taken


def refuse(monkeypatch, name, times, winerror=32):
    real, left = getattr(os, name), [times]

    def refusing(*arguments, **options):
        left[0] -= 1
        if left[0] < 0:
            return real(*arguments, **options)
        error = PermissionError(13, "in use")
        error.winerror = winerror
        raise error

    monkeypatch.setattr(os, name, refusing)


def test_a_write_waits_for_the_old_file(tmp_path, monkeypatch, pauses):
    refuse(monkeypatch, "replace", 3)
    files.write(put(tmp_path / "a", "old"), "new")
    assert (tmp_path / "a").read_text() == "new" and pauses == [0.01, 0.02, 0.04]


def test_many_held_files_share_one_wait(tmp_path, monkeypatch, pauses):
    patience = files.Patience()
    with monkeypatch.context() as patched:
        refuse(patched, "unlink", 10**6)
        for _ in range(50):
            with pytest.raises(PermissionError):
                files.delete_file(put(tmp_path / "a"), patience)
    assert 10 <= sum(pauses) <= 10.5


def test_another_error_is_not_waited_for(tmp_path, monkeypatch, pauses):
    refuse(monkeypatch, "rename", 1, winerror=None)
    with pytest.raises(PermissionError):
        files.rename(put(tmp_path / "a"), tmp_path / "b")
    assert not pauses
