"""Envs with packages that are built first: old sdists, a project's folder and git repositories."""

import base64
import shutil
import subprocess
from pathlib import Path

import pytest

from provisioner.errors import GpuenvError
from provisioner.model import Source
from tests.support import answer, codes, tiny
from tests.support.resolving import choose, commit, old_sdist, project
from tests.support.server import Server
from tests.support.toy_env import PYTHON, SITE, put

CHECKED = ("--verify", "libraries")


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def printed(prefix, code):
    return subprocess.run(
        [f"{prefix}/bin/python", "-Ic", code], check=True, capture_output=True, text=True
    ).stdout.split()


def requirements(*lines):
    put(Path("my work/requirements.txt"), "\n".join(("tensorflow==2.22.0", *lines, "")))
    return "my work/requirements.txt", "--python", PYTHON


def test_old_sdists_get_the_tools_of_their_time_also_from_a_bundle(lock, mirror, tmp_path):
    for version in ("57.0", "65.0", "69.0", "80.0"):
        tiny.wheel(mirror.root, "setuptools", version)
    tiny.wheel(mirror.root, "wheel", "0.37")
    check = "import setuptools; assert float(setuptools.__version__) < 70"
    old_sdist(mirror.root, "aged", "1", ["tqdm"], check, ["setuptools"])
    old_sdist(mirror.root, "sloppy", "1", ["modest (>=1.)"], check, ["setuptools"])
    tiny.index_wheels(mirror.root)
    made = answer("create", *requirements("aged", "sloppy"), *CHECKED)
    assert printed(made["prefix"], "import aged, sloppy, tqdm, modest; print('ok')") == ["ok"]
    assert "drift" not in codes(answer("verify", made["prefix"], "--level", "libraries", "--allow-cpu"))
    answer("bundle", Path(made["prefix"], "gpuenv/lock.yml"), "-o", "old.zip", "--no-installer")
    mirror.fail("", 503)
    again = answer(
        "create", "--bundle", "old.zip", "--name", "offline", *CHECKED, env={"GPUENV_CACHE": tmp_path / "new"}
    )
    assert printed(again["prefix"], "import aged, sloppy; print('ok')") == ["ok"]


def test_a_folder_and_a_repository_are_locked_installed_and_never_deleted(lock, mirror, tmp_path):
    work, repository = project(tmp_path / "my work", "mine", ["tqdm"]), project(tmp_path / "lib", "lib", ["modest"])
    first = commit(repository)
    wanted = requirements("-e .", f"git+{repository.as_uri()}@main")
    prefix = Path(answer("create", *wanted, "--name", "lab", *CHECKED)["prefix"])
    code = "import mine, lib, tqdm, modest; print(mine.WHERE, lib.__version__)"
    assert printed(prefix, code) == ["folder", "1.0"]
    text = Path(shutil.copy(prefix / "gpuenv/lock.yml", "lab.lock")).read_text()
    assert f"@{first}" in text and "tqdm-4.0.0" in text and "format: 2" in text
    assert not answer("create", *wanted, "--name", "lab", *CHECKED)["changed"]
    assert "drift" not in codes(answer("verify", "lab", "--level", "libraries", "--allow-cpu"))

    exported = answer("export", "lab", "--format", "requirements")
    (warning,) = (finding for finding in exported["findings"] if finding["code"] == "left-out")
    assert warning["evidence"] == [f"-e {work.as_uri()}", f"git+{repository.as_uri()}@{first}"]
    assert "left-out" in codes(answer("bundle", "lab.lock", "-o", "lab.zip", "--no-installer"))

    commit(project(repository, "lib", version="2.0"))
    for folder in ("lib", "lib-1.0.dist-info"):
        shutil.rmtree(prefix / SITE / folder)
    answer("doctor", "lab", "--fix", status=0)
    assert printed(prefix, code) == ["folder", "1.0"]
    copy = answer("create", "--lock", "lab.lock", "--name", "copy", *CHECKED)
    assert printed(copy["prefix"], code) == ["folder", "1.0"]
    rebuilt = answer("create", *wanted, "--name", "lab", "--replace", *CHECKED)
    assert printed(prefix, "import mine, lib; print(lib.__version__)") == ["2.0"]
    assert "packages-kept" not in codes(rebuilt)

    answer("remove", "lab", "--yes")
    assert (work / "mine/__init__.py").exists() and not prefix.exists()
    work.rename("moved")
    error = answer("create", "--lock", "lab.lock", "--name", "gone", status=1)["error"]
    assert error["code"] == "not-found" and str(work) in error["message"]


def test_a_private_repositorys_login_comes_from_netrc_and_is_never_kept(mirror, tmp_path, own_home):
    commit(project(tmp_path / "served/lib", "lib"))
    login = "Basic " + base64.b64encode(b"me:hush").decode()
    with Server(tmp_path / "served") as server:
        challenge = {"WWW-Authenticate": 'Basic realm="git"'}
        server.faults.append(
            lambda asked: asked.headers.get("Authorization") != login and asked.reply(401, b"", challenge)
        )
        address = f"git+{server.url.replace('//', '//me:hush@')}/lib/.git"
        wanted = ("create", *requirements(f"lib @ {address}"), *CHECKED)
        error = answer(*wanted, status=1)["error"]
        assert error["code"] == "access-denied" and ".netrc" in error["hint"] and "hush" not in str(error)
        put(own_home / ".netrc", "machine 127.0.0.1 login me password hush\n")
        made = answer(*wanted)
    assert printed(made["prefix"], "import lib; print(lib.__version__)") == ["1.0"] and "hush" not in str(made)
    stored = (file for file in own_home.rglob("*") if file.is_file() and not file.is_symlink())
    assert [file for file in stored if b"me:hush" in file.read_bytes()] == []


def test_a_source_that_cant_be_had_is_named_with_a_next_step(mirror, tmp_path):
    commit(project(tmp_path / "lib", "lib"))
    project(tmp_path / "bad", "bad", check="raise SystemExit('no README')")
    (tmp_path / "empty").mkdir()
    for address, cause, step in (
        (f"git+{tmp_path.as_uri()}/lib@nobranch", "nobranch", "branch, tag or commit"),
        (f"{tmp_path.as_uri()}/bad", "no README", "Mend what its build reports"),
        (f"{tmp_path.as_uri()}/empty", "empty", "pyproject.toml or a setup.py"),
    ):
        with pytest.raises(GpuenvError, match=cause) as caught:
            choose(sources=(Source(address),))
        assert step in caught.value.hint
