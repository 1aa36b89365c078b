"""The real conda, mamba and micromamba that tests run, installed once into the tests' cache."""

import os
import shutil
import subprocess
from functools import cache
from pathlib import Path

from filelock import FileLock

from provisioner.packages.conda import locate
from provisioner.system.log import Log

# Read at import, before a test moves HOME. It holds downloads and tools, and may be deleted at any time.
CACHE = Path(os.environ.get("GPUENV_TEST_CACHE") or Path.home() / ".cache" / "gpuenv-tests")
# For a uv that a test starts itself. In gpuenv's cache, another test's gpuenv would delete its half-unpacked wheels.
UV_CACHE = CACHE / "tools" / "uv"


def tool_env(name, *specs):
    """The folder of a conda-forge env with these packages."""
    prefix = CACHE / "tools" / name
    done = prefix / ".complete"
    prefix.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(prefix.with_name(f"{name}.lock")):
        if not done.exists() or done.read_text() != " ".join(specs):
            shutil.rmtree(prefix, ignore_errors=True)
            command = [locate.find(Log("tests")), "create", "-qy", "-p", prefix, "--override-channels"]
            environment = {**os.environ, "CONDA_PKGS_DIRS": str(CACHE / "tools" / "pkgs")}
            subprocess.run([*command, "-c", "conda-forge", *specs], env=environment, check=True, timeout=900)
            done.write_text(" ".join(specs))
    return prefix


@cache
def executable(kind):
    """conda, mamba, or the micromamba that gpuenv pins."""
    if kind == "micromamba":
        return tool_env("micromamba", "micromamba=2.3.3") / "bin" / "micromamba"
    return tool_env("conda", "conda", "mamba") / "bin" / kind


def run(*command, ok=True):
    done = subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL, timeout=300)
    assert (done.returncode == 0) == ok, done.stdout + done.stderr
    return done.stdout if ok else done.stdout + done.stderr
