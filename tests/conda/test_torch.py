"""PyTorch from the usual index and a loopback copy of its own, with real conda and uv and stand-in wheels."""

import os
import subprocess
from pathlib import Path
from urllib.parse import quote

import pytest

from provisioner.catalog.load import load_catalog
from provisioner.frameworks import TORCH
from provisioner.packages.lockfile import read_lock
from tests.support import answer, codes, environment_on, tiny
from tests.support.toy_env import PYTHON, put

SOURCE = """from types import SimpleNamespace as Names
__version__ = {version!r}
version = Names(cuda={cuda!r})
_C = Names(_cuda_getArchFlags=lambda: {targets!r})
cuda = Names(is_available=lambda: True, device_count=lambda: 1)
"""
OLD_CARD = ("--gpu", "GTX 1070", "--driver", "570.86")
WINDOWS_PC = ("--platform", "win-64", "--gpu", "RTX 5090", "--driver", "581.15")


def add_wheels(root, patch, variant="pypi", cuda="12.6", targets="sm_60 sm_75"):
    build = load_catalog().of(TORCH).releases[patch.rpartition(".")[0]]
    local = "" if variant == "pypi" else f"+{variant}"
    made = [tiny.wheel(root, "torch", patch + local, source=SOURCE.format(version=patch, cuda=cuda, targets=targets))]
    for name, version in zip(TORCH.companions, build.companions[patch], strict=True):
        made.append(tiny.wheel(root, name, version + local, ["torch"]))
    return made


@pytest.fixture
def index(mirror, monkeypatch):
    """Adds a build to the usual index, or to PyTorch's, whose links are absolute and escape the plus sign."""
    monkeypatch.setenv("GPUENV_TORCH_INDEX", f"{mirror.url}/pytorch/whl")

    def add(patch, variant="pypi", **facts):
        if variant == "pypi":
            add_wheels(mirror.root, patch, **facts)
            return tiny.index_wheels(mirror.root)
        part = mirror.root / "pytorch/whl" / variant
        for file in add_wheels(part, patch, variant, **facts):
            page = part / file.name.partition("-")[0] / "index.html"
            link = f"/pytorch/whl/{variant}/files/{quote(file.name)}#sha256={tiny.sha256(file.read_bytes())}"
            put(page, (page.read_text() if page.exists() else "") + f'<a href="{link}">{file.name}</a><br/>\n')

    return add


def create(*options, status=0, **more):
    return answer("create", "--python", PYTHON, "--verify", "none", *options, status=status, **more)


def installed(made, name="torch"):
    return next((each.version for each in lock_of(made).pip if each.name == name), None)


def lock_of(made):
    return read_lock(Path(made["prefix"], "gpuenv/lock.yml")).stacks[0]


def test_an_old_card_gets_its_build_from_the_mirror_and_a_lock_and_a_bundle_repeat_it(index, mirror, lock, tmp_path):
    index("2.14.1"), index("2.14.1", "cu126")
    made = create("--torch", "latest", *OLD_CARD)
    assert (made["name"], made["tensorflow"], made["torch"], made["build"]) == ("torch-2.14", None, "2.14.1", "cu126")
    assert [installed(made, name) for name in ("torch", "torchvision")] == ["2.14.1+cu126", "0.29.1+cu126"]
    assert not create("--torch", "latest", *OLD_CARD)["changed"]
    own_lock = Path(made["prefix"], "gpuenv/lock.yml")
    assert "format: 2" in own_lock.read_text() and "127.0.0.1" not in own_lock.read_text()
    copy = answer("create", "--lock", own_lock, "--name", "copy", "--verify", "none")
    assert lock_of(copy).pip == lock_of(made).pip

    assert answer("bundle", own_lock, "--torch", "2.7", "-o", tmp_path / "no.zip", status=2)["error"]["hint"]
    answer("bundle", own_lock, "--torch", "2.14", "-o", tmp_path / "it.zip", "--no-installer")
    mirror.fail(".", 503)
    offline = {"GPUENV_CACHE": tmp_path / "empty", "GPUENV_TORCH_INDEX": ""}
    made = answer("create", "--bundle", tmp_path / "it.zip", "--name", "offline", "--verify", "none", env=offline)
    assert list(Path(made["prefix"]).glob("lib/*/site-packages/torch-2.14.1+cu126.dist-info"))


def test_a_mirror_that_lacks_the_build_gives_the_next_that_it_has(index):
    index("2.13.0", "cu126")
    made = create("--torch", "latest", *OLD_CARD)
    assert installed(made) == "2.13.0+cu126" and "build-lacking" in codes(made, "warning")
    assert not create("--torch", "latest", *OLD_CARD)["changed"]


@pytest.mark.parametrize("options", [OLD_CARD, ("--cpu",)])
def test_without_that_index_linux_takes_the_usual_build(index, mirror, options):
    index("2.7.1"), index("2.16.0")
    mirror.fail("/pytorch/", 403)
    made = create("--torch", "latest", *options)
    assert installed(made) == ("2.16.0" if "--cpu" in options else "2.7.1") and "build-lacking" in codes(made)
    assert not create("--torch", "latest", *options)["changed"]


def test_a_mirrors_password_is_in_no_answer_log_or_env(index, mirror, own_home):
    index("2.7.1"), index("2.9.1", "cu126")
    secret = {"GPUENV_TORCH_INDEX": f"{mirror.url.replace('//', '//me:hunter22@')}/pytorch/whl"}
    answers = [create("--torch", "2.9", *OLD_CARD, env=secret)]
    mirror.fail("/pytorch/", 403)
    answers.append(create("--torch", "latest", *OLD_CARD, env=secret | {"UV_NO_CACHE": "1"}))
    assert [installed(each) for each in answers] == ["2.9.1+cu126", "2.7.1"] and "hunter22" not in str(answers)
    kept = [*own_home.glob(".gpuenv/logs/*"), *(file for each in answers for file in Path(each["prefix"]).rglob("*"))]
    assert [file for file in kept if file.is_file() and b"hunter22" in file.read_bytes()] == []


def test_windows_is_locked_with_cuda_or_not_at_all(index, mirror, tmp_path):
    channel = mirror.root / "conda/conda-forge"
    tiny.conda_package(channel, "vc14_runtime", "14.44")
    listing = (channel / "linux-64/repodata.json").read_text().replace("linux-64", "win-64")
    put(channel / "win-64/repodata.json", listing)
    spec = tmp_path / "course.yml"
    put(spec, f"torch: latest\nkeras: 3\npython: '{PYTHON}'\n")
    index("2.16.0", cuda=None)
    error = answer("lock", spec, "-o", tmp_path / "it.lock", *WINDOWS_PC, status=1)["error"]
    assert error["code"] == "build-lacking" and "GPUENV_TORCH_INDEX" in error["hint"]
    index("2.16.0", "cu132")
    answer("lock", spec, "-o", tmp_path / "it.lock", *WINDOWS_PC)
    (locked,) = read_lock(tmp_path / "it.lock").stacks
    assert {each.name: each.version for each in locked.pip}["torch"] == "2.16.0+cu132"


def test_without_a_mirror_uv_is_asked_for_pytorchs_own_index(index, tmp_path):
    offline = {"GPUENV_TORCH_INDEX": "", "UV_OFFLINE": "1"}
    error = create("--torch", "2.14", "--build", "cu126", status=1, env=offline)["error"]
    assert "torch" in error["message"] and not (Path.home() / ".conda/envs/torch-2.14").exists()


def test_a_projects_own_line_names_the_mirror_and_the_card_names_the_build(index, mirror, tmp_path, monkeypatch):
    index("2.9.1", "cu126"), index("2.9.1", "cu128")
    monkeypatch.delenv("GPUENV_TORCH_INDEX")
    put(tmp_path / "requirements.txt", f"--extra-index-url {mirror.url}/pytorch/whl/cu128\ntorch==2.9.1+cu128\ntqdm\n")
    made = create(tmp_path / "requirements.txt", *OLD_CARD, env={"UV_TORCH_BACKEND": "cpu"})
    assert (installed(made), installed(made, "torchvision"), made["tensorflow"]) == ("2.9.1+cu126", None, None)


def test_a_cpu_wheel_of_the_same_version_is_never_taken(index, mirror):
    add_wheels(mirror.root, "2.13.0", "cpu", cuda=None)
    index("2.13.0")
    assert installed(create("--torch", "2.13")) == "2.13.0"


@pytest.mark.parametrize(
    ("facts", "code"), [({"cuda": None}, "cpu-only-build"), ({"targets": "sm_80 sm_90"}, "gpu-too-old")]
)
def test_the_check_believes_the_wheel_and_not_its_row(index, facts, code):
    index("2.7.1", **facts)
    made = create("--torch", "2.7", "--verify", "libraries", machine="t4", status=4)
    assert codes(made, "error")[0] == code and not made["gpu_verified"]


def test_a_package_that_needs_it_gets_a_chosen_one_in_create_and_in_add(index, mirror, tmp_path):
    tiny.wheel(mirror.root, "learner", "1.0", ["torch"])
    index("2.7.1"), index("2.16.0")
    put(tmp_path / "requirements.txt", "learner\n")
    made = create(tmp_path, *OLD_CARD)
    assert (made["tensorflow"], made["torch"], installed(made)) == (None, "2.7.1", "2.7.1")
    assert not create(tmp_path, *OLD_CARD)["changed"]

    error = tiny.create("--pip", "learner", status=3)["error"]
    assert error["code"] == "frameworks-conflict" and "--torch 2.16" in error["hint"]
    tiny.create("--verify", "none")
    assert answer("add", tiny.NAME, "learner", status=3)["error"]["code"] == "frameworks-conflict"
    assert installed(tiny.create("--verify", "none")) is None


def test_a_package_that_needs_tensorflow_brings_no_unchecked_one(index, mirror):
    tiny.wheel(mirror.root, "faces", "1.0", ["tensorflow"])
    index("2.16.0")
    assert create("--torch", "2.16", "--pip", "faces", status=3)["error"]["code"] == "frameworks-conflict"
    made = create("--torch", "2.16")
    assert "--tf latest" in answer("add", "torch-2.16", "faces", status=3)["error"]["hint"]
    assert installed(made, "tensorflow") is None


def test_a_conda_package_brings_condas_pytorch_only_with_force(mirror):
    channel = mirror.root / "conda/conda-forge"
    tiny.conda_package(channel, "pytorch", "2.5.1", depends=["python"])
    tiny.conda_package(channel, "trainer", "1.0", depends=["pytorch"])
    assert tiny.create("--conda", "trainer", status=3)["error"]["code"] == "package-conflict"
    tiny.create("--verify", "none")
    assert answer("add", tiny.NAME, "--conda", "trainer", status=3)["error"]["code"] == "package-conflict"
    forced = tiny.create("--conda", "trainer", "--force", "--name", "forced", "--verify", "none")
    assert "pytorch" in [each.name for each in lock_of(forced).conda]


def test_add_and_update_keep_to_the_envs_build(index, mirror):
    for patch in ("2.9.1", "2.10.0"):
        index(patch), index(patch, "cu126")
    made = create("--torch", "2.9", "--without", "torchvision", "--name", "mine", *OLD_CARD)
    assert installed(made, "torchvision") is None
    answer("add", "mine", "torchvision", "tqdm", "--verify", "none")
    assert installed(made, "torchvision") == "0.24.1+cu126"
    assert answer("add", "mine", "torch==2.10.0", status=3)["error"]["code"] == "package-conflict"
    answer("update", "mine", "--torch", "2.10", "--verify", "none")
    assert installed(made).startswith("2.10.0") and installed(made, "tqdm")


def test_keras_finds_its_back_end_and_a_wrong_card_is_stopped_however_python_starts(index, mirror):
    tiny.wheel(mirror.root, "keras", "3.1.0", source="import os\nprint(os.environ['KERAS_BACKEND'])\nimport torch\n")
    index("2.7.1")
    python = Path(create("--torch", "2.7", "--keras", "3", machine="t4")["prefix"], "bin/python")

    def start(machine):
        return subprocess.run(
            [python, "-c", "import keras"], env=environment_on(machine, {}), capture_output=True, text=True
        )

    assert "KERAS_BACKEND" not in os.environ and start("t4").stdout == "torch\n"
    assert "PyTorch 2.7 can't use your" in start("rtx5090").stderr
    assert "gpuenv create --torch latest" in start("rtx5090").stderr
