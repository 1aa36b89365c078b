"""Making a bundle, from the tiny mirror."""

import base64
import json
import shutil
import subprocess
import sys
import time
import zipfile
from dataclasses import replace
from pathlib import Path

import pytest

from provisioner.bundles import archive
from provisioner.bundles.manifest import Manifest
from provisioner.errors import GpuenvError
from provisioner.operations import bundle as operation
from provisioner.packages.lockfile import read_lock, write_lock
from provisioner.system.download import sha256_of
from tests.support import answer, codes, tiny
from tests.support.bundles import bundle, with_large_package

PEAK = """import re, sys
from provisioner.operations.bundle import bundle
bundle(sys.argv[1], sys.argv[2], installer=False)
print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
"""


def test_it_holds_every_file_of_the_lock_and_no_host(tiny_bundle):
    with zipfile.ZipFile(tiny_bundle) as opened:
        hashes = {name.rpartition("/")[2]: tiny.sha256(opened.read(name)) for name in opened.namelist()}
        assert json.loads(opened.read("gpuenv-bundle.json"))["format"] == 1
        assert not any(b"127.0.0.1" in opened.read(name) for name in opened.namelist() if "micromamba" not in name)
    stacks = read_lock(tiny_bundle.with_suffix(".lock")).stacks
    wanted = {package.filename: package.sha256 for each in stacks for package in (*each.conda, *each.pip)}
    assert len(stacks) == 2 and "sourceonly-1.0.0.tar.gz" in wanted
    assert wanted.items() <= hashes.items() and {"micromamba", "install.sh", "lock.yml"} <= set(hashes)


def test_again_it_changes_nothing_and_mends_damage_from_the_cache(lock, mirror):
    first = bundle(lock)
    file = Path(first["file"])
    assert first["changed"] and codes(first) == ["source-packages"]
    whole = file.read_bytes()
    mirror.requests.clear()
    assert bundle(lock)["changed"] is False
    file.write_bytes(whole[:5000])
    assert bundle(lock)["changed"] and file.read_bytes() == whole
    assert mirror.requests == []


def test_logins_are_used_and_left_out(lock, mirror):
    login = "Basic " + base64.b64encode(b"ann:s3cret").decode()
    mirror.faults.append(
        lambda asked: "release" not in asked.path and asked.headers.get("Authorization") != login and asked.reply(401)
    )
    tiny.point_at(mirror.url.replace("://", "://ann:s3cret@"))
    assert b"s3cret" not in Path(bundle(lock)["file"]).read_bytes()
    assert not any(b"s3cret" in log.read_bytes() for log in Path.home().glob(".gpuenv/logs/*"))


def test_a_dropped_download_resumes(lock, mirror):
    def drop(asked):
        first = "large" in asked.path and "Range" not in asked.headers
        return first and asked.send_file(asked.file.read_bytes(), cut_at=1 << 20)

    with_large_package(lock, mirror, 2 << 20)
    mirror.faults.append(drop)
    bundle(lock)
    assert [asked.headers.get("range") for asked in mirror.requests if "large" in asked.path] == [
        None,
        "bytes=1048576-",
    ]


def test_a_wrong_or_missing_file_leaves_no_bundle(lock, mirror):
    wheel = next(mirror.root.glob("files/keras-*"))
    package = next(mirror.root.glob("conda/*/*/libcurand-*"))
    package.write_bytes(package.read_bytes() + b"!")
    assert bundle(lock, status=1)["error"]["code"] == "wrong-hash"
    shutil.rmtree(Path.home() / ".gpuenv/cache")
    wheel.rename(wheel.with_name(wheel.name.replace("py3-", "py2.py3-")))
    tiny.index_wheels(mirror.root)
    assert wheel.name in bundle(lock, status=1)["error"]["message"]
    assert list(lock.parent.iterdir()) == [lock]


def test_refusals_come_before_any_download(lock, mirror):
    assert bundle(lock, "--platform", "win-64", status=2)["error"]["code"] == "other-platform"
    with zipfile.ZipFile(lock.with_suffix(".zip"), "w") as own:
        own.writestr("thesis.txt", "years of work")
    for target in (lock.with_suffix(".zip"), lock, lock.parent):
        assert answer("bundle", lock, "-o", target, status=2)["error"]["code"] == "file-exists"
    assert zipfile.Path(lock.with_suffix(".zip"), "thesis.txt").exists() and mirror.requests == []


def test_one_platform_of_two(lock):
    old = read_lock(lock)
    other = replace(old.stacks[0], stack=replace(old.stacks[0].stack, platform="win-64"))
    write_lock(lock, replace(old, stacks=(other, *old.stacks)))
    with archive.Bundle(Path(bundle(lock, "--platform", "linux-64")["file"])) as made:
        assert made.lock == old


def test_another_variant_makes_it_format_2(lock):
    old = read_lock(lock)
    other = replace(old.stacks[1], stack=replace(old.stacks[1].stack, variant="conda-forge"))
    write_lock(lock, replace(old, stacks=(old.stacks[0], other)))
    with archive.Bundle(Path(bundle(lock)["file"])) as made:
        assert (made.manifest.format, made.lock.stacks[1]) == (2, other)


def test_an_older_bundle_is_replaced_unless_it_changes_meanwhile(lock, tmp_path):
    def add_notes(message):
        if message.startswith("Fetching"):
            with zipfile.ZipFile(file, "a") as opened:
                opened.writestr("notes/week 1.txt", "")

    file, members = tmp_path / "small.zip", (archive.member_for("README.txt", b"Read me."),)
    archive.write(file, Manifest("recipe", "2.3.3", members), {"README.txt": b"Read me."})
    assert operation.bundle(lock, file, installer=False).changed
    write_lock(lock, replace(read_lock(lock), name="next"))
    with pytest.raises(GpuenvError, match="was added"):
        operation.bundle(lock, file, installer=False, progress=add_notes)
    assert zipfile.Path(file, "notes/week 1.txt").exists()


def test_an_index_without_gpuenvs_libraries_is_explained(lock, mirror):
    mirror.fail("simple/typer", 404)
    assert "--no-installer" in answer("bundle", lock, "-o", lock.with_suffix(".zip"), status=1)["error"]["hint"]


def test_a_kill_leaves_the_old_bundle_and_memory_stays_small(lock, mirror):
    file = Path(bundle(lock)["file"])
    before = sha256_of(file)
    with_large_package(lock, mirror, 300 << 20)
    command = [sys.executable, "-c", PEAK, lock, file]
    with subprocess.Popen(command) as child:
        while not list(file.parent.glob(".*partial")):
            assert child.poll() is None
            time.sleep(0.005)
        child.kill()
    assert sha256_of(file) == before
    shutil.rmtree(Path.home() / ".gpuenv/cache/files")
    assert int(subprocess.run(command, capture_output=True, check=True).stdout) < 150_000
    assert file.stat().st_size > 300 << 20 and sorted(file.parent.iterdir()) == [lock, file]
    file.unlink()
    shutil.rmtree(Path.home() / ".gpuenv/cache/files")
