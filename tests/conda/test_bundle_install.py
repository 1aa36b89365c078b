"""Installing from a bundle of the tiny packages. Its mirror is gone, and nothing may ask another."""

import json
import os
import shutil
import stat
import subprocess
import zipfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from provisioner.bundles import archive, manifest
from provisioner.errors import GpuenvError
from tests.support import answer, bundles, codes, gpuenv, tiny
from tests.support.installed import packages
from tests.support.server import Server
from tests.support.toy_env import SITE, put


@pytest.fixture(autouse=True)
def no_network(tiny_bundle, own_home, monkeypatch, tmp_path_factory):
    bundles.without_settings(monkeypatch)
    with Server(tmp_path_factory.mktemp("empty")) as server:
        tiny.point_at(server.url)
        monkeypatch.setenv("GPUENV_MICROMAMBA_URL", server.url)
        yield
    assert server.requests == []


def create(bundle, *options, machine="h100", **more):
    return answer("create", "--bundle", bundle, "--verify", "libraries", *options, machine=machine, **more)


def rewritten(bundle, target, changes):
    """A sound zip with other content. None leaves a file out."""
    with zipfile.ZipFile(bundle) as old, zipfile.ZipFile(target, "w") as new:
        for name, content in {**{name: old.read(name) for name in old.namelist()}, **changes}.items():
            if content is not None:
                new.writestr(name, content)
    return target


def test_each_pc_gets_its_stack_once(tiny_bundle, tmp_path):
    made = create(tiny_bundle)
    assert (made["name"], made["changed"], made["verification"]["device"]) == ("course", True, "gpu")
    assert "sourceonly-1.0.0.dist-info" in packages(made["prefix"])[1]
    assert create(tiny_bundle)["changed"] is False
    old = create(tiny_bundle, "--name", "old", machine="gtx680")
    assert old["cuda"] is None and "cpu-only" in codes(old, "warning")
    assert create(tiny_bundle, "--name", "x", machine="rtx2080s", status=3)["error"]["code"] == "driver-too-old"
    assert create(tiny_bundle, "--tf", "2.3", status=2)["error"]["code"] == "conflicting-options"
    folder = bundles.unpacked(tiny_bundle, tmp_path / "unpacked")
    copy = create(folder, "--name", "copy", env={"GPUENV_CACHE": tmp_path / "cache"})
    assert packages(copy["prefix"]) == packages(made["prefix"])


@pytest.mark.parametrize("harm", ["cut", "flipped", "swapped", "lacking", "lock", "outside", "absolute", "other"])
def test_a_bad_bundle_is_refused_before_anything_changes(tiny_bundle, tmp_path, harm):
    whole, bad = tiny_bundle.read_bytes(), tmp_path / "bad.zip"
    with zipfile.ZipFile(tiny_bundle) as opened:
        wheel = next(entry for entry in opened.infolist() if "keras" in entry.filename)
        lock = opened.read("lock.yml")
    middle = len(whole) // 2
    raw = {"cut": whole[:-100], "flipped": whole[:middle] + bytes([whole[middle] ^ 1]) + whole[middle + 1 :]}
    changes = {
        "swapped": {wheel.filename: b"x" * wheel.file_size},
        "lacking": {wheel.filename: None},
        "lock": {"lock.yml": lock.replace(b"course", b"coarse")},
        "outside": {"../outside.txt": "x"},
        "absolute": {str(tmp_path / "outside.txt"): "x"},
    }
    rewritten(tiny_bundle, bad, changes[harm]) if harm in changes else bad.write_bytes(raw.get(harm, lock))
    assert create(bad, "--prefix", tmp_path / "lab/env", status=2)["error"]["code"] == "bad-bundle"
    assert list(tmp_path.iterdir()) == [bad]
    assert {path.name for path in Path.home().glob(".gpuenv/cache/*")} <= {"data"}


def test_a_newer_format_says_so(tiny_bundle, tmp_path):
    newer = rewritten(tiny_bundle, tmp_path / "newer.zip", {manifest.MANIFEST: '{"format": 3}'})
    assert create(newer, status=2)["error"]["code"] == "newer-format"


@pytest.fixture(scope="module")
def small_bundle(tiny_bundle, tmp_path_factory):
    """With next to nothing in micromamba's place, and no installer."""
    with zipfile.ZipFile(tiny_bundle) as opened:
        names = [name for name in opened.namelist() if name.startswith(("conda/", "pip/", "lock"))]
        contents = {name: opened.read(name) for name in names} | {manifest.micromamba_name("linux-64"): b"x"}
    members = tuple(archive.member_for(*pair) for pair in contents.items())
    archive.write(file := tmp_path_factory.mktemp("small") / "it.zip", manifest.Manifest("", "2", members), contents)
    return file, file.read_bytes()


@given(st.integers(-3000, 200), st.integers(1, 255))
def test_damage_to_the_zips_own_records_is_refused_or_harmless(small_bundle, place, bits):
    file, whole = small_bundle
    damaged = bytearray(whole)
    damaged[place] ^= bits
    file.write_bytes(damaged)
    try:
        with archive.Bundle(file) as opened:
            opened.check()
    except GpuenvError as error:
        assert (error.code, error.status) == ("bad-bundle", 2)
    else:
        assert opened.lock.name == "course"


def test_doctor_restores_from_the_bundle_wherever_it_is(tiny_bundle, tmp_path):
    first = Path(shutil.copy(tiny_bundle, tmp_path))
    prefix = Path(create(first)["prefix"])
    before = packages(prefix)

    def mend(*options, status=0):
        shutil.rmtree(Path.home() / ".gpuenv/cache")
        for damaged in prefix.glob(f"{SITE}/keras*"):
            shutil.rmtree(damaged)
        return answer("doctor", "course", "--fix", *options, machine="h100", status=status)

    assert mend()["repairs"] == ["rebuild"] and packages(prefix) == before
    moved = first.rename(tmp_path / "moved.zip")
    assert mend("--bundle", first, status=2)["error"]["code"] == "unreadable-file"
    assert mend("--bundle", moved)["repairs"] == ["rebuild"] and packages(prefix) == before
    assert create(moved)["changed"] is False
    assert json.loads((prefix / "gpuenv/record.json").read_text())["source"] == str(moved)


def closed(top):
    """What another account couldn't read, or could write."""
    modes = {path: path.lstat().st_mode for path in (top, *top.rglob("*")) if not path.is_symlink()}
    wanted = {path: 0o005 if mode & stat.S_IXUSR else 0o004 for path, mode in modes.items()}
    return [path for path, mode in modes.items() if mode & 0o007 != wanted[path]]


def test_a_shared_env_is_open_whatever_the_umask_and_ones_own_stays_private(tiny_bundle, tmp_path):
    tmp_path.chmod(0o700)
    prefix = tmp_path / "lab/envs/course"
    done = gpuenv(
        "create", "--bundle", tiny_bundle, "--prefix", prefix, "--verify=none", "--shared", machine="h100", umask=0o077
    )
    assert f"Other accounts can't enter {tmp_path}." in done.stderr
    assert (prefix / "lib/libcudnn.so.9").stat().st_nlink > 1
    assert closed(tmp_path / "lab") == []
    (prefix / "gpuenv/python.sh").unlink()
    assert answer("doctor", prefix, "--fix", machine="h100", umask=0o077)["repairs"] == ["activation"]
    assert closed(tmp_path / "lab") == []
    assert create(tiny_bundle, "--prefix", prefix, "--replace", umask=0o077)["changed"]
    assert closed(tmp_path / "lab") == []
    own = Path(create(tiny_bundle, "--verify", "none", "--prefix", tmp_path / "own", umask=0o077)["prefix"])
    assert [path.stat().st_mode & 0o077 for path in (own, Path.home() / ".gpuenv/cache")] == [0, 0]


def test_only_shared_opens_an_env_and_never_the_users_files(tiny_bundle, tmp_path):
    place = ("--prefix", tmp_path / "env", "--verify", "none")
    prefix = Path(create(tiny_bundle, *place, umask=0o077)["prefix"])
    secrets = [put(prefix / name, "{}", 0o600) for name in ("kaggle.json", "etc/token", "conda-meta/state")]
    before = closed(prefix)
    assert create(tiny_bundle, *place)["changed"] is False and closed(prefix) == before and prefix in before
    assert [create(tiny_bundle, *place, "--shared")["changed"] for _ in range(2)] == [True, False]
    assert sorted(closed(prefix)) == sorted(secrets)
    create(tiny_bundle, *place, "--replace")
    assert sorted(closed(prefix)) == sorted(secrets)


def test_a_shared_env_whose_record_has_no_such_field_stays_shared(tiny_bundle, tmp_path):
    place = ("--prefix", tmp_path / "env", "--verify", "none")
    record = Path(create(tiny_bundle, *place, "--shared")["prefix"], "gpuenv/record.json")
    record.write_text(json.dumps({k: v for k, v in json.loads(record.read_text()).items() if k != "shared"}))
    assert create(tiny_bundle, *place, "--replace", umask=0o077)["changed"] and closed(tmp_path / "env") == []


def test_the_script_installs_with_no_python_and_no_gpuenv(tiny_bundle, tmp_path):
    folder = bundles.unpacked(tiny_bundle, tmp_path / "Jürgen's $(stick) 100%")
    home, path = tmp_path / "R&D tools", bundles.bare_path(tmp_path / "bin")
    pc = {"path": path, "GPUENV_HOME": home, "machine": "h100"}
    install = ("sh", folder / "install.sh", "--name", "mine", "--verify", "libraries", "--json")

    package = next(folder.glob("conda/*/*/python-*"))
    whole = package.read_bytes()
    package.write_bytes(whole[:-1])
    assert bundles.on_bare_pc(*install, **pc).returncode == 2 and not home.exists()
    package.write_bytes(whole)

    for changed in (True, False):
        done = bundles.on_bare_pc(*install, **pc)
        assert done.returncode == 0, done.stderr
        assert (json.loads(done.stdout)["changed"], "Setting up gpuenv" in done.stderr) == (changed, changed)
    assert json.loads((home / "envs/mine/gpuenv/record.json").read_text())["shared"] == (os.geteuid() == 0)
    assert bundles.on_bare_pc(*install, "--replace", **{**pc, "machine": "rtx2080s"}).returncode == 3
    shutil.rmtree(folder)
    del pc["GPUENV_HOME"]  # the installed command finds the envs beside it
    done = bundles.on_bare_pc(home / "bin/gpuenv", "verify", "mine", "--level", "libraries", "--json", **pc)
    assert json.loads(done.stdout)["device"] == "gpu", done.stderr


def test_the_script_alone_says_what_is_missing(tiny_bundle, tmp_path):
    put(tmp_path / "install.sh", zipfile.Path(tiny_bundle, "install.sh").read_text())
    done = subprocess.run(["sh", "install.sh"], cwd=tmp_path, env=os.environ, capture_output=True, text=True)
    assert done.returncode == 2 and "Unpack the whole bundle" in done.stderr
