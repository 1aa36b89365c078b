"""`bundle` replaces its own work, whole or damaged, and never the user's."""

import zipfile

import pytest

from provisioner.bundles import archive
from provisioner.bundles.manifest import MANIFEST, Manifest
from provisioner.bundles.user_changes import BundleState, state_of
from provisioner.errors import GpuenvError
from provisioner.operations.bundle import bundle
from tests.support.format_1 import FORMAT_1

CONTENTS = {"README.txt": b"Read me.", "pip/a.whl": b"PK\5\6" + bytes(18), "pip/b.whl": b"wheel" * 9}


def add(file, name="notes/week 1.txt"):
    with zipfile.ZipFile(file, "a") as opened:
        opened.writestr(name, "")


def rezip(file, changed, method=zipfile.ZIP_STORED):
    with zipfile.ZipFile(file) as opened:
        contents = {name: opened.read(name) for name in opened.namelist()} | changed
    with zipfile.ZipFile(file, "w", method) as opened:
        for name, content in contents.items():
            if content is not None:
                opened.writestr(name, content)


def comment(file):
    with zipfile.ZipFile(file, "a") as opened:
        opened.comment = b"For room 12"


def cut(file, by=30):
    file.write_bytes(file.read_bytes()[:-by])


def decay(file):
    file.write_bytes(file.read_bytes().replace(b"wheelwheel", b"wheelwhee!", 1))


CHANGES = {
    "added": (add, "'notes/week 1.txt' was added"),
    "folder": (lambda file: add(file, "data/"), "'data/' was added"),
    "edited": (lambda file: rezip(file, {"README.txt": b"Ask Ann first."}), "README.txt was changed"),
    "same-size": (lambda file: rezip(file, {"README.txt": b"Read it."}), "README.txt was changed"),
    "manifest": (lambda file: rezip(file, {MANIFEST: b"mine"}), f"{MANIFEST} was changed"),
    "removed": (lambda file: rezip(file, {"pip/b.whl": None}), "pip/b.whl was taken out"),
    "comment": (comment, "added at its end"),
    "appended": (lambda file: file.write_bytes(file.read_bytes() + b"my notes"), "added at its end"),
    "added-and-cut": (lambda file: (add(file), cut(file)), "too damaged"),
    "edited-and-cut": (lambda file: (rezip(file, {"README.txt": b"Read it."}), cut(file)), "too damaged"),
    "added-and-decayed": (lambda file: (add(file), decay(file)), "was added"),
}


@pytest.fixture
def file(tmp_path):
    members = tuple(archive.member_for(name, content) for name, content in CONTENTS.items())
    archive.write(tmp_path / "small.zip", Manifest("recipe", "2.3.3", members), CONTENTS)
    return tmp_path / "small.zip"


@pytest.mark.parametrize("how", CHANGES)
def test_a_changed_bundle_is_kept(how, file):
    change, cause = CHANGES[how]
    change(file)
    before = file.read_bytes()
    with pytest.raises(GpuenvError, match=cause) as caught:
        bundle(FORMAT_1 / "course.lock", file, installer=False, conda_exe="no-such-conda")
    assert caught.value.code == "file-exists" and "-o" in caught.value.hint and file.read_bytes() == before


def test_damage_alone_is_no_change(file):
    whole = file.read_bytes()
    decay(file)
    assert state_of(file) == BundleState()
    for length in range(30 + len(MANIFEST), len(whole)):
        file.write_bytes(whole[:length])
        assert state_of(file) == BundleState(), length


def test_zipping_it_again_is_no_change(file):
    rezip(file, {"pip/": b""}, zipfile.ZIP_DEFLATED)
    assert state_of(file) == BundleState("recipe")
