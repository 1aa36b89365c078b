"""The real `gpuenv create`, with each real tool, on the tiny channel."""

import json
import os
from pathlib import Path

import pytest

from tests.support import answer, codes, gpuenv, tiny
from tests.support.conda_tools import run
from tests.support.installed import conda_packages, python_packages, state
from tests.support.tiny import NAME, create
from tests.support.toy_env import SITE, put

KINDS = ("conda", "mamba", "micromamba")


@pytest.mark.parametrize("kind", KINDS)
def test_each_tool_builds_an_env_that_keeps_its_caps(kind, tools, mirror):
    made = create("--conda-exe", tools[kind])
    prefix = made["prefix"]
    assert made["ok"] and made["changed"] and "verified-on-cpu" in codes(made)
    assert python_packages(prefix) == {
        "tensorflow-2.22.0",
        "numpy-2.2.0",
        "protobuf-7.0.0",
        "h5py-3.15.0",
        "keras-3.0.0",
    }
    assert sorted(name.removesuffix(".conda").removesuffix(".tar.bz2") for name in mirror.downloads()) == sorted(
        conda_packages(prefix)
    )
    assert list(Path(prefix, SITE, "tensorflow/__pycache__").glob("*.pyc"))
    assert prefix in json.loads(run(tools[kind], "env", "list", "--json"))["envs"]

    before = conda_packages(prefix)
    install = (tools[kind], "install", "--yes", "--prefix", prefix)
    run(*install, "hello", "pandas")
    assert conda_packages(prefix) == before | {"hello-1.0-0", "pandas-2.0.0-0", "numpy-2.1.0-0"}
    for spec in ("cudnn=9.20", "tensorflow"):
        assert spec.partition("=")[0] in run(*install, spec, ok=False)


@pytest.mark.parametrize("kind", KINDS)
def test_a_package_that_does_not_exist_is_named(kind, tools, mirror, own_home):
    error = create("--conda-exe", tools[kind], "--conda", "certificate-maker", status=1)["error"]
    assert error["code"] == "unsolvable" and "certificate-maker" in error["message"]
    assert not mirror.downloads() and not list(own_home.glob(".conda/envs/*"))


@pytest.mark.parametrize(("package", "named"), [("nosuchthing", "nosuchthing"), ("futuristic", "numpy<2.6")])
def test_a_pip_package_that_cannot_fit_is_explained(package, named, mirror):
    error = create("--pip", package, status=1)["error"]
    assert error["code"] == "unsolvable" and named in error["message"]


def test_it_is_an_ordinary_conda_env(tools, mirror, own_home, tmp_path):
    profiles = [put(own_home / name, "# mine\n") for name in (".bashrc", ".profile", ".zshrc")]
    before, settings = set(own_home.iterdir()), state(own_home)
    made = create("--pip", "tqdm", "--conda", "hello")
    prefix = made["prefix"]
    assert {path.name for path in set(own_home.iterdir()) - before} <= {".conda", ".gpuenv", ".cache", ".mamba"}
    assert settings.items() <= state(own_home).items() and set(profiles) <= set(settings)
    log = Path(made["log"]).read_text()
    assert all(words in log for words in ("MB to download", "--dry-run", "+ tqdm==4.0.0", "Importing TensorFlow"))

    show = "python -c \"import os, sys, tensorflow; print(sys.prefix, os.environ['TF_FORCE_GPU_ALLOW_GROWTH'])\""
    each = f'conda activate "$env"; {show}; conda deactivate; echo "${{TF_FORCE_GPU_ALLOW_GROWTH-unset}}"'
    script = f'set -e; . "$0/etc/profile.d/conda.sh"; for env; do {each}; done'
    assert run("bash", "-c", script, tools["conda"].parents[1], NAME, prefix) == f"{prefix} true\nunset\n" * 2

    for kind in ("conda", "micromamba"):
        run(tools[kind], "env", "create", "--yes", "--file", made["environment_file"], "--prefix", tmp_path / kind)
        assert conda_packages(tmp_path / kind) == conda_packages(prefix)
        assert python_packages(tmp_path / kind) == python_packages(prefix)


def test_a_later_pip_install_keeps_the_caps(mirror, tmp_path):
    prefix = create("--prefix", tmp_path / "Jürgen's 100% env")["prefix"]
    install = (f"{prefix}/bin/python", "-m", "pip", "install")
    run(*install, "--upgrade", "numpy", "modest")
    assert {"numpy-2.2.0", "modest-1.0.0", "protobuf-7.0.0"} <= python_packages(prefix)
    assert "numpy<2.6" in run(*install, "futuristic", ok=False)


def test_a_package_that_both_sides_have_is_installed_once(mirror):
    prefix = create("--conda", "pandas", "--pip", "modest", "--pip", "sourceonly")["prefix"]
    assert {name for name in python_packages(prefix) if name.startswith("numpy")} == {"numpy-2.1.0"}
    assert "numpy-2.1.0-0" in conda_packages(prefix)
    code = "import modest, pandas, sourceonly, numpy; print(numpy.__version__, modest.__version__)"
    assert run(f"{prefix}/bin/python", "-c", code) == "2.1.0 1.0.0\n"


def test_conda_follows_the_version_that_pip_needs(mirror):
    tiny.wheel(mirror.root, "dated", "1.0.0", ["numpy<2.1"])
    tiny.index_wheels(mirror.root)
    prefix = create("--conda", "pandas", "--pip", "dated")["prefix"]
    assert "numpy-2.0.0-0" in conda_packages(prefix) and "numpy-2.0.0" in python_packages(prefix)


def test_where_conda_lacks_that_version_pips_is_the_only_one(mirror):
    prefix = create("--conda", "pandas", "--pip", "numpy==2.2.0")["prefix"]
    assert {name for name in python_packages(prefix) if name.startswith("numpy")} == {"numpy-2.2.0"}
    cached = Path.home() / ".gpuenv/cache/pkgs/numpy-2.1.0-0" / SITE / "numpy/__init__.py"
    assert "2.1.0" in cached.read_text()


def test_creating_again_and_replacing(mirror, own_home):
    prefix = create()["prefix"]
    put(Path(prefix, "notebook.ipynb"), "mine")
    before, built, asked = state(own_home), state(prefix), len(mirror.requests)
    assert create()["changed"] is False
    assert (state(own_home), len(mirror.requests)) == (before, asked)

    error = create("--pip", "tqdm", status=2)["error"]
    assert error["code"] == "env-exists" and "--replace" in error["hint"]

    # An sdist that fails to build stops the rebuild only after the old env was set aside.
    tiny.sdist(mirror.root, "unbuildable", "1.0.0", backend="")
    tiny.index_wheels(mirror.root)
    assert "unbuildable" in create("--replace", "--pip", "unbuildable", status=1)["error"]["message"]
    assert state(prefix) == built and os.listdir(Path(prefix).parent) == [NAME]

    assert create("--replace", "--pip", "tqdm")["ok"] and "tqdm-4.0.0" in python_packages(prefix)
    assert Path(prefix, "notebook.ipynb").read_text() == "mine" and os.listdir(Path(prefix).parent) == [NAME]
    assert len(mirror.downloads()) == len(set(mirror.downloads()))


@pytest.mark.parametrize("file", ["conda-meta/history", "thesis.txt"])
def test_replace_leaves_what_gpuenv_did_not_make(file, mirror, tmp_path):
    put(tmp_path / "theirs" / file, "mine")
    before = state(tmp_path)
    assert create("--replace", "--prefix", tmp_path / "theirs", status=2)["error"]["code"] == "prefix-in-use"
    assert answer("remove", tmp_path / "theirs", "--yes", status=2)["error"]["code"] == "not-an-env"
    assert state(tmp_path) == before and not mirror.requests


def test_a_failed_verification_keeps_the_env(mirror):
    tiny.wheel(mirror.root, "tensorflow", "2.22.0", source="import os; os.abort()")
    tiny.index_wheels(mirror.root)
    made = create(status=4)
    assert codes(made, "error") == ["probe-crashed"] and not made["ok"]
    assert gpuenv("run", NAME, "--", "python", "-c", "print(1)").stdout == "1\n"
