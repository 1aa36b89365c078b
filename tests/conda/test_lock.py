"""`lock`, `create --spec` and the exports, with the real tools on the tiny mirror."""

import json
import shutil
import subprocess

import pytest

from provisioner.packages.lockfile import read_lock
from tests.support import answer, codes, gpuenv, simulated, tiny
from tests.support.conda_tools import tool_env
from tests.support.installed import packages
from tests.support.server import Server
from tests.support.toy_env import PYTHON, put

SPEC = f"""name: lab
tensorflow: 2.22
python: {PYTHON}
conda: [hello]
pip: [tqdm]
variables: {{COURSE: one two, ODD: "$(echo hi)"}}
machines:
  - {{platform: linux-64, gpu: H100, driver: 580.65.06}}
  - {{platform: linux-64, gpu: none}}
"""
LOCK = ("lock", "lab.yml", "-o", "lab.lock")


@pytest.fixture
def lab(mirror, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    put(tmp_path / "lab.yml", SPEC)
    return tmp_path


@pytest.fixture(scope="session")
def pixi():
    return tool_env("pixi", "pixi") / "bin/pixi"


def versions():
    (locked,) = read_lock("lab.lock").stacks
    return {package.name: package.version for package in (*locked.conda, *locked.pip)}


def run(*command):
    done = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_a_lock_moves_only_as_far_as_asked(lab, mirror):
    assert answer(*LOCK)["changed"]
    text, before = (lab / "lab.lock").read_text(), versions()
    assert "127.0.0.1" not in text
    channel = mirror.root / "conda/conda-forge"
    for name, version in (("hello", "2.0"), ("cuda-nvrtc", "12.6.99")):
        tiny.conda_package(channel, name, version)
    tiny.wheel(mirror.root, "tqdm", "5.0.0")
    tiny.index_wheels(mirror.root)
    fresh = {"env": {"GPUENV_CACHE": lab / "empty", "MAMBA_ROOT_PREFIX": lab / "root"}}

    mirror.requests.clear()
    put(lab / "lab.yml", f"# The same.\n{SPEC}  - {{platform: linux-64, gpu: none}}\n")
    assert answer(*LOCK, **fresh)["changed"] is False
    assert (lab / "lab.lock").read_text() == text and not mirror.requests

    put(lab / "lab.yml", SPEC.replace("[tqdm]", "[tqdm, modest]").replace("[hello]", "[hello>=2]"))
    assert answer(*LOCK, **fresh)["changed"]
    assert versions() == before | {"modest": "1.0.0", "hello": "2.0"}
    assert answer(*LOCK, "--upgrade", **fresh)["changed"]
    assert (versions()["tqdm"], versions()["cuda-nvrtc"]) == ("5.0.0", "12.6.99")


def test_a_failure_or_a_slip_overwrites_nothing(lab):
    assert answer("lock", "lab.yml", "-o", "lab.yml", "--upgrade", status=2)["error"]["code"] == "file-exists"
    assert (lab / "lab.yml").read_text() == SPEC
    put(lab / "lab.yml", SPEC.replace("tqdm", "futuristic"))
    assert answer(*LOCK, status=1)["error"]["code"] == "unsolvable"
    assert not (lab / "lab.lock").exists()


def test_a_lock_replays_against_another_mirror_and_equals_the_spec(lab, mirror):
    answer(*LOCK)
    direct = answer("create", "--spec", "lab.yml", "--verify", "libraries", machine="h100")
    assert direct["name"] == "lab"
    shutil.copytree(mirror.root, lab / "other")
    with Server(lab / "other") as other:
        tiny.point_at(other.url)
        mirror.requests.clear()
        words = ("create", "--lock", "lab.lock", "--name", "copy", "--verify", "libraries")
        copy = answer(*words, machine="h100", env={"GPUENV_CACHE": lab / "empty"})
    assert other.downloads() and not mirror.requests
    assert packages(copy["prefix"]) == packages(direct["prefix"])

    own = answer("plan", "--spec", direct["environment_file"], machine="h100")
    assert (own["tensorflow"], own["cuda"]) == ("2.22.0", "12.6")
    assert [change["asked"] for change in own["changes"]] == ["keras==3.0.0"]  # the real 2.22 needs a later one
    assert "tqdm==4.0.0 --hash" in gpuenv("export", "copy", "--format", "requirements").stdout


def test_windows_is_locked_from_linux(lab, mirror):
    channel = mirror.root / "conda/conda-forge"
    tiny.conda_package(channel, "vc14_runtime", "14.0")
    put(
        channel / "win-64/repodata.json", (channel / "linux-64/repodata.json").read_text().replace("linux-64", "win-64")
    )
    tiny.wheel(mirror.root, "tensorflow_cpu", "2.22.0", ["colorama; os_name == 'nt'"])
    tiny.wheel(mirror.root, "colorama", "1.0")
    tiny.index_wheels(mirror.root)
    put(lab / "lab.yml", SPEC + "  - {platform: win-64, gpu: RTX 3080}\n")
    assert "cpu-only" in codes(answer(*LOCK), "warning")
    lock = read_lock("lab.lock")
    linux, windows = lock.stacks
    assert ({package.subdir for package in windows.conda}, lock.cpu_cards) == ({"win-64"}, ("8.6",))
    assert [any(wheel.name == "colorama" for wheel in each.pip) for each in (linux, windows)] == [False, True]

    export = ("export", "lab.lock", "--format", "requirements")
    for choice in (("--stack", "2"), ("--platform", "win-64", "--gpu", "RTX 3080")):
        assert "colorama" in answer(*export, *choice)["text"]
    assert "--stack 2" in answer(*export, "--stack", "3", status=2)["error"]["hint"]


def test_conda_and_pip_install_the_exports(lab, mirror, tools):
    put(lab / "lab.yml", SPEC.partition("machines")[0])
    answer(*LOCK, machine="h100")
    tiny.point_at(mirror.url.replace("//", "//me:secret@"))
    for form in ("explicit", "requirements", "pixi"):
        answer("export", "lab.lock", "--format", form, "-o", form)
        assert "secret" not in (lab / form).read_text()
    tiny.point_at(mirror.url)
    (locked,) = read_lock("lab.lock").stacks
    for kind in ("conda", "micromamba"):
        run(tools[kind], "create", "-qy", "-p", lab / kind, "--file", "explicit")
        assert [name for name, _ in packages(lab / kind)[0]] == sorted(package.filename for package in locked.conda)
    run(lab / "conda/bin/python", "-m", "pip", "install", "--no-deps", "--require-hashes", "-r", "requirements")
    assert packages(lab / "conda")[1] == sorted(f"{wheel.name}-{wheel.version}.dist-info" for wheel in locked.pip)


def test_pixi_installs_the_export(pixi, lab, mirror, monkeypatch):
    put(lab / "lab.yml", SPEC.replace("[hello]", "[pandas]"))  # conda's numpy must stay, though the index has newer
    answer(*LOCK)
    locked = versions()
    tiny.wheel(mirror.root, "tqdm", "5.0.0")
    tiny.index_wheels(mirror.root)
    assert codes(answer("export", "lab.lock", "--format", "pixi", "-o", "pixi.toml"), "warning") == ["left-out"]
    monkeypatch.setenv("HTTPS_PROXY", mirror.url)  # which forwards nothing, so pixi must do with the mirror
    code = "import os, tensorflow, tqdm; print(tensorflow._devices('GPU'), tqdm.__version__, os.environ['COURSE'])"
    assert run(*simulated("h100"), pixi, "run", "python", "-c", code) == "['GPU:0'] 4.0.0 one two\n"
    assert {each["name"]: each["version"] for each in json.loads(run(pixi, "list", "--json"))} == locked
    assert [name for name in packages(lab / ".pixi/envs/default")[1] if "numpy" in name] == ["numpy-2.1.0.dist-info"]
