"""A change to a cached package is found, even by a process that has just found the package sound."""

import hashlib
import json
import os

import pytest

from provisioner.model import LINUX, CondaPackage
from provisioner.packages.conda import package_cache

PACKAGE = CondaPackage("hello", "1.0", "0", "conda-forge", LINUX, "hello-1.0-0.conda", "0a", 1)


def edit_in_place(folder):
    (folder / "hello.py").write_bytes(b"edits")
    os.utime(folder / "hello.py", (0, 0))


@pytest.mark.parametrize(
    "damage",
    [
        edit_in_place,
        lambda folder: (folder / "hello.py").unlink(),
        lambda folder: (folder / "info/paths.json").write_text("{"),
    ],
)
def test_damage_between_two_calls_is_found(damage, tmp_path, monkeypatch):
    monkeypatch.setenv("CONDA_PKGS_DIRS", str(tmp_path))
    folder = package_cache.folder_of(PACKAGE)
    (folder / "info").mkdir(parents=True)
    (folder / "hello.py").write_bytes(b"hello")
    sha256 = hashlib.sha256(b"hello").hexdigest()
    entry = {"_path": "hello.py", "path_type": "hardlink", "size_in_bytes": 5, "sha256": sha256}
    (folder / "info/paths.json").write_text(json.dumps({"paths": [entry]}))
    (folder / "info/repodata_record.json").write_text(json.dumps({"sha256": PACKAGE.sha256}))
    assert package_cache.is_ready(PACKAGE) and package_cache.is_ready(PACKAGE)
    damage(folder)
    assert not package_cache.is_ready(PACKAGE)
