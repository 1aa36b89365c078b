"""Bundles of real packages, on PCs with no network, no Python, no conda and empty caches."""

import json
import os
import shutil
import tempfile
from pathlib import Path
from types import SimpleNamespace

import pytest

from provisioner.packages.lockfile import read_lock
from tests.support import bundles
from tests.support.real import LIST_GPUS, unpacked_bundle

NO_NETWORK = ("unshare", "--net")
STUDENT = (*NO_NETWORK, "setpriv", "--reuid=65534", "--regid=65534", "--clear-groups")
as_root = pytest.mark.skipif(os.geteuid() != 0, reason="it needs a network namespace and a second account")


@pytest.fixture(
    scope="module",
    params=[
        pytest.param("tensorflow: 2.3", id="2.3"),
        pytest.param("tensorflow: 1.15\ncpu: true", marks=pytest.mark.extended, id="1.15"),
        pytest.param("tensorflow: 2.4\ncpu: true", marks=pytest.mark.extended, id="2.4"),
    ],
)
def lab(request):
    """An admin with a private home and umask has run install.sh, for a shared folder."""
    with tempfile.TemporaryDirectory(dir="/var/tmp") as name:
        top = Path(name)
        top.chmod(0o755)
        (top / "admin").mkdir(0o700)
        spec = f"{request.param}\nmachines: [{{platform: linux-64, gpu: RTX 2060 SUPER, driver: 455.45.01}}]\n"
        folder = unpacked_bundle(spec, top / "admin/bundle")
        pc = {"path": bundles.bare_path(top / "bin"), "machine": "rtx2060s"}
        admin = {"HOME": top / "admin", "GPUENV_HOME": top / "lab", "GPUENV_CACHE": top / "admin/cache"}
        command = ("sh", folder / "install.sh", "--verify", "libraries", "--json")
        done = bundles.on_bare_pc(*command, first=NO_NETWORK, umask=0o077, **pc, **admin)
        assert done.returncode == 0, done.stderr + done.stdout
        created = json.loads(done.stdout)
        yield SimpleNamespace(top=top, pc=pc, created=created, prefix=Path(created["prefix"]))


@as_root
def test_it_installs_exactly_the_lock_with_no_network(lab):
    verification, (locked,) = lab.created["verification"], read_lock(lab.top / "admin/bundle/lock.yml").stacks
    assert (verification["ok"], verification["device"]) == (True, "gpu" if locked.stack.cuda else "cpu")
    installed = {json.loads(record.read_text())["sha256"] for record in lab.prefix.glob("conda-meta/*.json")}
    assert installed == {package.sha256 for package in locked.conda}
    from_source = [package for package in locked.pip if not package.filename.endswith(".whl")]
    assert from_source or locked.stack.cuda
    for package in from_source:
        assert list(lab.prefix.glob(f"lib/*/site-packages/{package.name}-{package.version}.*-info"))


@as_root
def test_a_student_uses_it_and_cannot_change_it(lab):
    def student(*command):
        return bundles.on_bare_pc(*command, first=STUDENT, HOME=lab.top / "no-home", **lab.pc)

    assert next(lab.prefix.glob("lib/libz.so.1.*")).stat().st_nlink > 1
    for python in ("gpuenv/python.sh", "bin/python"):
        done = student(lab.prefix / python, "-c", LIST_GPUS)
        assert f"GPUS {int(bool(lab.created['cuda']))}" in done.stdout, done.stderr
    done = student(lab.top / "lab/bin/gpuenv", "verify", lab.prefix, "--level", "libraries", "--json")
    assert done.returncode == 0, done.stderr + done.stdout
    done = student(shutil.which("find"), lab.prefix, "!", "-type", "l", "(", "-writable", "-o", "!", "-readable", ")")
    assert (done.returncode, done.stdout) == (0, "")
