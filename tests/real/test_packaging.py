"""gpuenv itself, installed from its wheel and from git."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import uv

from tests.support import TESTS


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_it_runs_when_installed_elsewhere(source, tmp_path):
    def run(*command):
        return subprocess.run(command, cwd=tmp_path, check=True, capture_output=True, text=True).stdout

    checkout = tmp_path / "checkout"
    run("git", "clone", "-q", TESTS.parent, checkout)
    target = f"git+{checkout.as_uri()}"
    if source == "wheel":
        run(uv.find_uv_bin(), "build", "-q", "--python", sys.executable, "--out-dir", "dist", checkout)
        target = next(tmp_path.glob("dist/*.whl"))
    run(uv.find_uv_bin(), "venv", "--python", sys.executable, "venv")
    run(uv.find_uv_bin(), "pip", "install", "--python", "venv", target)
    shutil.rmtree(checkout)
    assert "protobuf==3.20" in run("venv/bin/gpuenv", "plan", "--tf", "2.3", "--gpu", "7.5")
    installed = next(tmp_path.glob("venv/lib/*/site-packages"))
    for name in run(
        "git", "-C", TESTS.parent, "ls-tree", "-r", "--name-only", "HEAD", "provisioner", "envspecs"
    ).split():
        assert Path(installed, name).exists()
