"""`explain` on what the real installers print today, when they can't install a stand-in for TensorFlow."""

import json
import os
import subprocess
import sys
import zipfile

import pytest
from uv import find_uv_bin

from provisioner.operations.explain import explain_text


def explained(*command, **variables):
    """The first finding in a command's output. The command must fail."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("PIP_", "UV_", "CONDA"))}
    done = subprocess.run(command, capture_output=True, text=True, env=environment | variables, timeout=120)
    assert done.returncode, done.stdout
    found = explain_text(done.stdout + done.stderr)
    assert found.cause and not found.observation.packages, done.stdout + done.stderr
    return found.findings[0]


@pytest.mark.parametrize("tool", ["pip", "uv"])
def test_a_wheel_for_another_python(tool, tmp_path):
    with zipfile.ZipFile(tmp_path / "tensorflow-2.3.4-cp36-cp36m-manylinux2010_x86_64.whl", "w") as wheel:
        wheel.writestr(
            "tensorflow-2.3.4.dist-info/METADATA", "Metadata-Version: 2.1\nName: tensorflow\nVersion: 2.3.4\n"
        )
    start = (
        [sys.executable, "-m", "pip", "install"]
        if tool == "pip"
        else [find_uv_bin(), "pip", "install", "-p", sys.executable]
    )
    finding = explained(*start, "--dry-run", "--no-index", "--find-links", tmp_path, "tensorflow==2.3.4")
    assert (finding.code, finding.fixes[-1].request.tensorflow) == ("python-unsupported", "2.3.4")


@pytest.mark.parametrize("tool", ["conda", "micromamba"])
@pytest.mark.parametrize(
    ("needs", "code"), [("__cuda", "install-failed"), ("python >=3.7,<3.8.0a0", "python-unsupported")]
)
def test_a_conda_package_that_needs_a_driver_or_another_python(tool, needs, code, tools, tmp_path):
    rows = [("tensorflow", "2.7.0", [needs]), ("python", "3.7.12", []), ("python", "3.12.1", [])]
    packages = {
        f"{name}-{version}-0.tar.bz2": {
            "name": name,
            "version": version,
            "build": "0",
            "build_number": 0,
            "depends": depends,
        }
        for name, version, depends in rows
    }
    for folder, listed in (("linux-64", packages), ("noarch", {})):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "repodata.json").write_text(json.dumps({"info": {"subdir": folder}, "packages": listed}))
    options = ("-y", "--dry-run", "-p", tmp_path / "env", "--override-channels", "-c", tmp_path.as_uri())
    finding = explained(
        *(tools[tool], "create", *options, "tensorflow=2.7", "python=3.12"),
        CONDA_OVERRIDE_CUDA="",
        CONDA_ADD_PIP_AS_PYTHON_DEPENDENCY="false",
        MAMBA_ADD_PIP_AS_PYTHON_DEPENDENCY="false",
        CONDA_PKGS_DIRS=str(tmp_path / "pkgs"),
    )
    assert (finding.code, finding.fixes[-1].request.tensorflow) == (code, "2.7")
    assert ("no NVIDIA driver" in finding.message) == (needs == "__cuda")
