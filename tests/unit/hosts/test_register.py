"""What `register` and `unregister` promise for every host's files, shown mostly on R's."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from provisioner.errors import GpuenvError
from provisioner.hosts import Options
from provisioner.hosts.edits import ledger, transaction
from provisioner.hosts.edits.syntax import values_in
from provisioner.hosts.r import RENVIRON
from provisioner.operations import envs
from provisioner.operations.register import register, unregister
from tests.support import codes
from tests.support.hosts import known_env, snapshot
from tests.support.in_process import answer
from tests.support.toy_env import put


@pytest.fixture
def first(tmp_path):
    return known_env(tmp_path / "first")


@pytest.fixture
def second(tmp_path):
    return known_env(tmp_path / "second")


@pytest.fixture
def renviron(own_home, monkeypatch):
    monkeypatch.delenv("R_ENVIRON_USER", raising=False)
    return own_home / ".Renviron"


def line(env):
    return f"RETICULATE_PYTHON='{env.prefix}/bin/python'".encode()


def refusal(function, *arguments):
    with pytest.raises(GpuenvError) as caught:
        function(*arguments)
    return caught.value.code


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (b"", b"%s\n"),
        (b"A=1", b"A=1\n%s\n"),
        (b"# caf\xc3\xa9\r\nA=1\r\n", b"# caf\xc3\xa9\r\nA=1\r\n%s\r\n"),
        (b"A=1\r\n RETICULATE_PYTHON = ${HOME}/old\r\nB=2\n", b"A=1\r\n%s\r\nB=2\n"),
        (b"#RETICULATE_PYTHON=old\n", b"#RETICULATE_PYTHON=old\n%s\n"),
    ],
)
def test_it_merges_backs_up_and_restores_the_bytes(first, renviron, before, after):
    renviron.write_bytes(before)
    done = register(first, "r")
    assert renviron.read_bytes() == after % line(first)
    assert [backup.read_bytes() for backup in done.backups] == [before]
    stamp = renviron.stat().st_ino
    assert not register(first, "r").changed
    assert renviron.stat().st_ino == stamp
    assert unregister(first.prefix, "r").changed
    assert renviron.read_bytes() == before


def test_the_commands_leave_nothing_behind(first, own_home, tmp_path):
    target = own_home / "new/folder/.Renviron"
    done = answer("register", "first", "r", "--output", target)
    assert (done["files"], done["changed"]) == ([str(target)], True)
    assert answer("unregister", "first", "r")["files"] == [str(target)]
    assert snapshot(own_home) == {}
    assert answer("unregister", "first", "r")["changed"] is False


def test_links_and_permissions_are_kept_and_copies_are_private(first, renviron, tmp_path):
    target = put(tmp_path / "dotfiles/renviron", "TOKEN=secret\n", 0o640)
    renviron.symlink_to(target)
    for step in (lambda: register(first, "r"), lambda: unregister(first.prefix, "r")):
        assert step().changed
        assert renviron.is_symlink() and target.stat().st_mode & 0o777 == 0o640
    assert transaction.folder().stat().st_mode & 0o077 == 0


@pytest.mark.parametrize(
    ("content", "mode", "code"),
    [
        (b"A=1\n", 0o444, "settings-read-only"),
        (b"A=1\n", 0o200, "settings-unreadable"),
        ("A=1\n".encode("utf-16"), 0o644, "settings-encoding"),
        ("A=1\n".encode("utf-16-le"), 0o644, "settings-encoding"),
        ("A=1\n".encode("utf-8-sig"), 0o644, "settings-encoding"),
        ("A=café\n".encode("cp1252"), 0o644, "settings-encoding"),
    ],
)
def test_a_file_that_cant_be_changed_safely_stays(first, renviron, content, mode, code):
    renviron.write_bytes(content)
    renviron.chmod(mode)
    assert refusal(register, first, "r") == code
    renviron.chmod(0o644)
    assert renviron.read_bytes() == content
    assert unregister(first.prefix, "r").files == ()


def test_what_isnt_a_file_is_refused(first, renviron):
    os.mkfifo(renviron)
    assert refusal(register, first, "r") == "settings-unreadable"


def test_later_edits_survive(first, renviron):
    renviron.write_bytes(b"RETICULATE_PYTHON=${HOME}/old\n")
    register(first, "r")
    renviron.write_bytes(renviron.read_bytes() + b"B=2\n")
    assert not register(first, "r").changed
    unregister(first.prefix, "r")
    assert renviron.read_bytes() == b"RETICULATE_PYTHON=${HOME}/old\nB=2\n"


def test_a_key_that_the_user_changed_is_theirs(first, renviron):
    register(first, "r")
    renviron.write_text("RETICULATE_PYTHON=mine\n")
    assert codes(answer("unregister", "first", "r")) == ["settings-kept"]
    assert renviron.read_text() == "RETICULATE_PYTHON=mine\n"


@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
def test_two_envs_come_off_in_either_order(first, second, renviron, order):
    both = (first, second)
    renviron.write_bytes(b"A=1")
    register(first, "r")
    assert [finding.code for finding in register(second, "r").findings] == ["env-replaced"]
    assert renviron.read_bytes() == b"A=1\n%s\n" % line(second)
    unregister(both[order[0]].prefix, "r")
    assert renviron.read_bytes() == b"A=1\n%s\n" % line(both[order[1]])
    unregister(both[order[1]].prefix, "r")
    assert renviron.read_bytes() == b"A=1"


def test_options_choose_what_to_undo(first, tmp_path):
    for name in ("a", "b"):
        register(first, "modulefile", Options(output=tmp_path / "modules", name=name))
    unregister(first.prefix, "modulefile", Options(name="a"))
    assert [path.name for path in tmp_path.glob("modules/*/*")] == ["b.lua"]
    unregister(first.prefix, "modulefile", Options(output=tmp_path / "modules"))
    assert not (tmp_path / "modules").exists()


@pytest.mark.parametrize("content", ["-- the lab's own\n", ""])
def test_another_partys_file_is_never_overwritten(first, tmp_path, content):
    path = put(tmp_path / "tf.lua", content)
    assert refusal(register, first, "modulefile", Options(output=path)) == "file-in-use"
    assert path.read_text() == content


def test_an_edited_file_of_gpuenvs_own_is_kept(first):
    (path,) = register(first, "modulefile").files
    edited = put(path, path.read_text() + 'load("gcc")\n').read_text()
    assert refusal(register, first, "modulefile") == "file-in-use"
    assert [finding.code for finding in unregister(first.prefix, "modulefile").findings] == ["settings-kept"]
    assert path.read_text() == edited


def test_remove_undoes_what_it_can_and_names_the_rest(first, renviron):
    (module,) = register(first, "modulefile").files
    register(first, "r")
    renviron.chmod(0o444)
    removed = answer("remove", "first", "--yes")
    assert (removed["unregistered"], codes(removed)) == ([str(module)], ["still-registered"])
    assert not module.exists() and not Path(first.prefix, "gpuenv/python.sh").exists() and envs.list_envs() == ()
    renviron.chmod(0o644)
    assert answer("unregister", "first", "r")["changed"]
    assert not renviron.exists()


@pytest.mark.parametrize(("content", "code"), [("{", "damaged-ledger"), ('{"format": 2}', "newer-format")])
def test_a_ledger_that_cant_be_read_stops_all_but_remove(first, renviron, content, code):
    put(transaction.folder() / "ledger.json", content)
    assert refusal(register, first, "r") == code
    assert not renviron.exists()
    assert [finding.code for finding in envs.remove(first).findings] == ["still-registered"]


def test_bad_usage(first, tmp_path):
    libraries = known_env(tmp_path / "libraries", conda=True, python=None, tensorflow=None)
    assert refusal(register, first, "emacs") == "unknown-host"
    assert refusal(register, first, "r", Options(workspace=tmp_path)) == "usage"
    assert refusal(register, first, "modulefile", Options(name="../up")) == "bad-name"
    assert refusal(register, libraries, "r") == "no-python"


# It ends, as a kill would, or fails, as a full disk would, just before its Nth rename or removal.
STOPPED = """
import os, sys
from pathlib import Path
from provisioner.hosts.edits import transaction
folder, how, left = Path(sys.argv[1]), sys.argv[2], [int(sys.argv[3])]
def stop(event, arguments):
    if event == "os.rename" or event == "os.remove" and how == "kill":
        left[0] -= 1
        if left[0] == 0:
            if how == "kill":
                os._exit(9)
            raise OSError(28, "No space left on device")
with transaction.locked():
    sys.addaudithook(stop)
    changes = (("a", b"old", b"new"), ("deep/er/b", None, b"new"), ("c", b"old", None), ("d", b"old", b"new"))
    transaction.apply([transaction.Change(folder / name, before, after) for name, before, after in changes])
"""


@pytest.mark.parametrize("how", ["kill", "fail"])
def test_several_files_change_all_or_none(tmp_path, how):
    outcomes = []
    for step in range(1, 30):
        shutil.rmtree(folder := tmp_path / "files", ignore_errors=True)
        for name in "acd":
            put(folder / name, "old")
        before = snapshot(folder)
        done = subprocess.run([sys.executable, "-c", STOPPED, folder, how, str(step)], capture_output=True)
        if how == "kill":
            outcomes.append(snapshot(folder) != before)
            with transaction.locked():
                pass
        if done.returncode == 0:
            break
        assert snapshot(folder) == before
    assert step > 4 and (how == "fail" or any(outcomes[:-1]))
    assert [path.read_bytes() for path in sorted(folder.rglob("*")) if path.is_file()] == [b"new"] * 3


PIECES = st.sampled_from(["A=1", "K=old", " K = x ", "#K=c", "junk", "é=ü", "\n", "\n", "\r\n"])


@given(st.lists(PIECES).map("".join), st.permutations(["x", "y", "z"]))
def test_layers_come_off_in_any_order_through_the_ledger(text, order):
    base = text.encode()
    entry = ledger.Entry("file", "r", RENVIRON.name, base, base)
    for name in "xyz":
        entry = ledger.with_layers(entry, (*entry.layers, ledger.Layer(name, {"K": name, name: "1"})), RENVIRON)
    for name in order:
        (entry,) = ledger.loads(ledger.dumps([entry]), "ledger")
        assert values_in(entry.written, RENVIRON) == {**values_in(base, RENVIRON), **ledger.in_force(entry.layers)}
        entry = ledger.with_layers(entry, tuple(each for each in entry.layers if each.prefix != name), RENVIRON)
    assert entry.written == base
