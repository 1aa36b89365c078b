"""Envs of real TensorFlow and CUDA packages. They share one cache, and each is deleted after its tests."""

import contextlib
import os
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from tests.support import answer, bundles, simulated
from tests.support.conda_tools import CACHE
from tests.support.toy_env import put

LIST_GPUS = """
import tensorflow as tf
print("GPUS", len(tf.config.experimental.list_physical_devices("GPU")))
print(*{line.split()[-1] for line in open("/proc/self/maps") if "libcudnn" in line}, sep="\\n")
"""


@dataclass
class Real:
    home: Path
    machine: str | None
    created: dict

    @property
    def prefix(self):
        return Path(self.created["prefix"])

    @property
    def env(self):
        """What a gpuenv command needs in order to see this env and the shared cache."""
        return environment(self.home)


def environment(home):
    return {"HOME": str(home), "GPUENV_CACHE": str(CACHE)}


@contextlib.contextmanager
def workspace():
    """A folder on the cache's disk, so that envs in it are hard links."""
    (CACHE / "work").mkdir(parents=True, exist_ok=True)
    folder = Path(tempfile.mkdtemp(dir=CACHE / "work"))
    try:
        yield folder
    finally:
        shutil.rmtree(folder)


@contextlib.contextmanager
def real_env(machine, *options, verify="none"):
    with workspace() as home:
        yield Real(
            home, machine, answer("create", *options, "--verify", verify, machine=machine, env=environment(home))
        )


def stale_cudnn(folder, major):
    """A folder with a libcudnn that loads and is useless, as a forgotten old one is."""
    folder.mkdir(exist_ok=True)
    source = "unsigned long cudnnGetVersion(void) { return 7001; }"
    for name in (f"libcudnn.so.{major}", "libcudnn.so"):
        command = ["cc", "-shared", "-fPIC", f"-Wl,-soname,libcudnn.so.{major}", "-o", folder / name, "-xc", "-"]
        subprocess.run(command, input=source, text=True, check=True)
    return folder


def gpus_seen(python, machine, **variables):
    """How many GPUs TensorFlow registers when started with `python`, and which cuDNN files it has loaded."""
    command = [*simulated(machine), python, "-c", LIST_GPUS]
    environment = {**os.environ, **{key: str(value) for key, value in variables.items()}}
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    count, *files = done.stdout.partition("GPUS")[2].split()
    return int(count), [Path(file) for file in files]


def unpacked_bundle(spec, folder, *options):
    with workspace() as home:
        put(home / "spec.yml", f"name: course\n{spec}")
        answer("lock", home / "spec.yml", "-o", home / "it.lock", env=environment(home))
        answer("bundle", home / "it.lock", "-o", home / "it.zip", *options, env=environment(home))
        return bundles.unpacked(home / "it.zip", folder)
