"""An admin's env and cache, as a student with a real account of their own meets them."""

import os
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.support import answer, codes, tiny
from tests.support.second_account import ID, SecondAccount
from tests.support.tiny import STACK, create
from tests.support.toy_env import SITE, put, start

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="only root can become another account")

CUDNN = "import ctypes, tensorflow; ctypes.CDLL('libcudnn.so.9')"  # by its bare name, so the hook has loaded it


@pytest.fixture
def lab(mirror, own_home, tools, tiny_packages, tmp_path):
    # The tiny Python is a venv, in which pip would uninstall nothing that lies outside. A conda env's isn't.
    files = {f"{SITE}/a-plain-python.pth": "import sys; sys.base_prefix = sys.prefix\n"}
    tiny.conda_package(mirror.root / "conda/conda-forge", "plain", "1.0", files, ["python"])
    (tmp_path / "lab").mkdir()
    student = SecondAccount(tmp_path / "student", tmp_path / "lab", tiny_packages, tools["micromamba"].parent)
    for name in (".condarc", ".config/pip/pip.conf"):
        put(student.home / name, (own_home / name).read_text().replace(str(own_home), str(student.home)))
    for path in student.home.rglob("*"):
        os.chown(path, ID, ID)
    return SimpleNamespace(home=tmp_path / "lab", student=student, prefix=tmp_path / "lab/envs/course")


@pytest.fixture
def course(lab):
    create("--name", "course", "--shared", "--conda", "plain", "--verify", "none", env={"GPUENV_HOME": lab.home})
    return lab


def names(packages):
    return [each["name"] for each in packages]


def test_a_student_adds_and_drops_packages_on_top_of_a_shared_env(course, mirror):
    tiny.wheel(mirror.root, "plots", "1.0.0", ["numpy", "tqdm"])
    tiny.wheel(mirror.root, "broken", "1.0.0", ["modest"], "raise RuntimeError('no')")
    tiny.index_wheels(mirror.root)
    student, prefix = course.student, course.prefix
    files = {path: path.lstat().st_mtime_ns for path in course.home.rglob("*")}

    done = student.answer("add", "course", "plots", GPUENV_HOME=course.home)
    assert names(done["added"]) == ["plots", "tqdm"] and done["ok"] and Path(done["log"]).exists()
    own = Path(done["personal_folder"])
    assert own.is_relative_to(student.home)
    for python in ("gpuenv/python.sh", "bin/python"):
        started = student.run(prefix / python, "-c", f"{CUDNN}; import plots, numpy; print(numpy.__file__)")
        assert started.stdout.startswith(str(prefix)), started.stderr
    assert "No module named 'plots'" in start(prefix / "bin/python", "-c", "import plots").stderr
    put(own / "bin/plot", "#!/bin/sh\necho plotted\n", 0o755)
    assert student.run(sys.executable, "-m", "provisioner", "run", prefix, "plot").stdout == "plotted\n"

    held = sorted(own.glob(f"{SITE}/*"))
    assert codes(student.answer("add", prefix, "broken", status=4), "error")[-1] == "old-env-kept"
    error = student.answer("add", prefix, "numpy==2.0.0", status=1)["error"]
    assert error["code"] == "unsolvable" and "==2.2.0" in error["message"]
    assert "has no plotz" in student.answer("add", prefix, "plotz", status=1)["error"]["message"]
    for words in (("add", prefix, "--conda", "hello"), ("drop", prefix, "numpy")):
        assert student.answer(*words, status=2)["error"]["code"] == "not-changeable"
    assert sorted(own.glob(f"{SITE}/*")) == held

    assert codes(student.answer("drop", prefix, "tqdm")) == ["still-needed"]
    assert names(student.answer("drop", prefix, "plots")["removed"]) == ["plots", "tqdm"]
    assert {path: path.lstat().st_mtime_ns for path in course.home.rglob("*")} == files


def test_what_pip_installs_imports_whoever_asks_for_user(course):
    python = course.prefix / "gpuenv/python.sh"
    for words in (("--user", "tqdm"), ("modest",)):
        done = course.student.run(python, "-m", "pip", "install", *words)
        assert done.returncode == 0, done.stderr
    assert course.student.run(python, "-c", "import tqdm, modest; print(modest.__version__)").stdout == "1.0.0\n"

    assert start(python, "-m", "pip", "install", "--user", "tqdm").returncode == 0
    assert start(python, "-c", "import tqdm; print(tqdm.__file__)").stdout.startswith(str(course.prefix))


def test_a_student_finds_and_undoes_the_registration_of_an_env_that_the_admin_removed(course):
    student = course.student
    renviron = Path(student.answer("register", course.prefix, "r")["files"][0])
    assert student.answer("list")["findings"] == []
    assert codes(answer("remove", course.prefix, "--yes")) == ["registered-by-others"]
    (finding,) = student.answer("list")["findings"]
    assert finding["fix"].endswith(f"gpuenv unregister {course.prefix} r")
    assert student.answer("unregister", course.prefix, "r")["changed"]
    assert not renviron.exists() and student.answer("list")["findings"] == []


def test_another_accounts_cache_is_refused_with_the_reason_and_left_whole(course, mirror):
    student, cache = course.student, course.home / "cache"
    mirror.requests.clear()
    for words in (("create", *STACK), ("clean", "--all", "--yes")):
        error = student.answer(*words, status=1, GPUENV_CACHE=cache)["error"]
        assert error["code"] == "cache-not-yours" and "the account root" in error["message"]
    for folder in (cache, cache / "tmp"):  # as after a chmod that was meant to share it
        folder.chmod(0o777)
    error = student.answer("create", *STACK, status=1, GPUENV_CACHE=cache)["error"]
    assert error["code"] == "cache-not-yours" and str(cache / "pkgs") in error["message"]
    assert not mirror.requests


def test_accounts_that_open_a_cache_to_their_group_share_its_downloads(lab, mirror):
    cache = lab.home / "cache"
    cache.mkdir()
    os.chown(cache, 0, ID)
    cache.chmod(0o2775)
    create("--verify", "none", env={"GPUENV_CACHE": cache}, umask=0o002)
    mirror.requests.clear()
    assert lab.student.answer("create", *STACK, "--pip", "tqdm", "--verify", "libraries", GPUENV_CACHE=cache)["ok"]
    assert not [path for _, path, _ in mirror.requests if path.endswith((".conda", ".tar.bz2"))]
    assert lab.student.answer("clean", "--all", "--yes", GPUENV_CACHE=cache)["findings"] == []
