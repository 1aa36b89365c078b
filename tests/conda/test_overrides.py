"""An env whose stack overrides what its packages ask for, built and changed with real conda, uv and pip."""

import subprocess
import tomllib
from dataclasses import replace
from pathlib import Path

import pytest

from provisioner.building.prepare import create_planned
from provisioner.errors import GpuenvError
from provisioner.machine.detect import detect
from provisioner.model import Request
from provisioner.operations.create import Options
from provisioner.operations.plan import plan
from tests.support import answer, codes, gpuenv, tiny
from tests.support.installed import python_packages
from tests.support.toy_env import PYTHON, SITE

OVERRIDES = ("keras-nightly<0", "h5py>=3.15,<3.16")


@pytest.fixture
def create(mirror):
    needs = ["numpy", "protobuf", "h5py>=3.16", "keras-nightly"]
    tiny.wheel(mirror.root, "tensorflow", "2.22.0", needs, tiny.TENSORFLOW)
    for name, version in (("keras_nightly", "1.0"), ("h5py", "3.15.1"), ("h5py", "3.14.0"), ("h5py", "3.16.0")):
        tiny.wheel(mirror.root, name, version)
    tiny.wheel(mirror.root, "addon", "1.0", ["tensorflow"])
    tiny.wheel(mirror.root, "oldaddon", "1.0", ["tensorflow<2.22", "tensorflow-gpu<2.22"])
    tiny.index_wheels(mirror.root)

    def build(*pip):
        request, here = Request("2.22", PYTHON, pip=pip), detect()
        first = plan(request, here)
        stack = replace(first.stack, serves="2.21", overrides=OVERRIDES, caps=("numpy<3",))
        made = create_planned(replace(first, stack=stack), request, here, Options("it", verify="none"), movable=False)
        return Path(made.env.prefix)

    return build


def pip(prefix, *words):
    done = subprocess.run([prefix / "gpuenv/python.sh", "-m", "pip", *words], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_overrides_hold_in_the_build_in_later_installs_and_from_the_lock(create):
    prefix = create()
    built = python_packages(prefix)
    assert "h5py-3.15.1" in built and "keras_nightly-1.0" not in built
    pip(prefix, "check")
    answer("add", "it", "oldaddon", "--verify", "none")
    pip(prefix, "check")
    pip(prefix, "install", "addon")
    assert python_packages(prefix) - built == {"addon-1.0", "oldaddon-1.0"}

    again = answer("create", "--lock", prefix / "gpuenv/lock.yml", "--name", "copy", "--verify", "none")
    assert python_packages(again["prefix"]) - built == {"oldaddon-1.0"}
    pip(Path(again["prefix"]), "check")
    assert "drift" not in codes(answer("verify", "copy", "--level", "libraries", "--allow-cpu"))
    pixi = tomllib.loads(gpuenv("export", "copy", "--format", "pixi").stdout)["pypi-options"]["dependency-overrides"]
    assert (pixi["h5py"], pixi["tensorflow"]) == ("==3.15.1", "==2.22.0") and "env-markers" in pixi["keras-nightly"]

    cached = Path.home().glob(".gpuenv/cache/uv/archive-*/*/tensorflow-*.dist-info/METADATA")
    assert ["keras-nightly" in file.read_text() for file in cached] == [True]
    assert "keras-nightly" not in (prefix / SITE / "tensorflow-2.22.0.dist-info/METADATA").read_text()


def test_the_users_own_line_is_never_overridden(create):
    with pytest.raises(GpuenvError) as caught:
        create("h5py<3.15")
    assert caught.value.code == "unsolvable" and "h5py" in caught.value.message
    assert "h5py-3.15.0" in python_packages(create("h5py==3.15.0"))
