"""A private package comes from the private index, with real uv and a public namesake of a higher version."""

import base64
import shutil
from pathlib import Path

import pytest

from provisioner.errors import GpuenvError
from provisioner.model import LINUX, Stack
from provisioner.packages.pypi.uv import Pip
from provisioner.system.download import Network
from provisioner.system.log import Log
from tests.support import answer, codes, tiny
from tests.support.server import Server
from tests.support.toy_env import PYTHON, SITE, put

LOGIN = "Basic " + base64.b64encode(b"me:hush").decode()


@pytest.fixture
def private(mirror, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    root = tmp_path / "private"
    tiny.wheel(root, "labtool", "1.0", ["labcore"], "OURS = True")
    tiny.wheel(root, "labcore", "1.0", source="OURS = True")
    tiny.wheel(root, "numpy", "1.0.0")
    tiny.index_wheels(root)
    for name in ("labtool", "labcore"):
        tiny.wheel(mirror.root, name, "9.0")
    tiny.index_wheels(mirror.root)
    with Server(root) as server:
        yield server


def stack(*pip):
    return Stack(LINUX, None, PYTHON, None, None, pip=pip)


def resolved(*pip, preferred=None, **settings):
    pairs = tuple((name.replace("_", "-"), value) for name, value in settings.items())
    found = Pip(Log("test"), Network(), pairs).resolve(stack(*pip), preferred or {})
    return {package.name: package.version for package in found}


def environment(*pip):
    put(Path("env.yml"), f"name: lab\ndependencies:\n- python={PYTHON}\n- pip:\n" + "".join(f"  - {e}\n" for e in pip))


def test_the_private_package_wins_however_its_index_is_named(private, mirror, monkeypatch):
    ours, public = f"{private.url}/simple", f"{mirror.url}/simple"
    monkeypatch.setenv("UV_INDEX_STRATEGY", "unsafe-best-match")
    monkeypatch.setenv("UV_INDEX", public)
    for settings in (
        {"extra_index_url": ours},
        {"index_url": public, "extra_index_url": ours},
        {"index_url": ours, "extra_index_url": public},
        {"extra_index_url": f"{public} {ours}"},
        {"extra_index_url": (private.root / "simple").as_uri()},
        {"find_links": (private.root / "files").as_uri()},
    ):
        found = resolved("labtool", "numpy>=2,<3", preferred={"labcore": "9.0"}, **settings)
        assert found == {"labtool": "1.0", "labcore": "1.0", "numpy": "2.2.0"}, settings


def test_a_main_index_or_no_index_keeps_the_users_own_out(private, mirror, monkeypatch):
    monkeypatch.setenv("UV_EXTRA_INDEX_URL", f"{mirror.url}/simple")
    assert resolved("labtool", index_url=f"{private.url}/simple")["labtool"] == "1.0"
    assert resolved("labtool", no_index="true", find_links=(private.root / "files").as_uri())["labtool"] == "1.0"
    assert not mirror.requests


def test_a_version_that_only_the_public_index_has_is_refused(private):
    with pytest.raises(GpuenvError, match=r"It has labtool 1\.0"):
        resolved("labtool>=2", extra_index_url=f"{private.url}/simple")


@pytest.mark.parametrize("status", [401, 403])
def test_an_index_that_refuses_access_is_not_passed_over(private, status):
    private.fail("", status)
    with pytest.raises(GpuenvError) as caught:
        resolved("labtool", extra_index_url=f"{private.url}/simple")
    assert caught.value.code == "access-denied"


@pytest.mark.parametrize("as_main", [False, True])
def test_the_private_index_in_the_users_pip_conf_comes_first(private, mirror, as_main):
    main, extra = (private, mirror) if as_main else (mirror, private)
    tiny.point_at(mirror.url, pip_conf=f"index-url = {main.url}/simple\nextra-index-url = {extra.url}/simple")
    assert resolved("labtool", "numpy>=2,<3") == {"labtool": "1.0", "labcore": "1.0", "numpy": "2.2.0"}


def test_create_installs_from_an_index_with_a_login_and_keeps_it_secret(private, own_home):
    private.faults.append(lambda handler: handler.headers.get("Authorization") != LOGIN and handler.reply(401))
    environment(f"--extra-index-url {private.url.replace('//', '//me:hush@')}/simple", "labtool", "numpy>=2")
    plan = answer("plan", "--spec", "env.yml")
    assert f"--extra-index-url {private.url}/simple" in plan["environment"] and "hush" not in str(plan)
    made = answer("create", "--spec", "env.yml", "--verify", "libraries")
    prefix = Path(made["prefix"])
    assert all("OURS" in (prefix / SITE / name / "__init__.py").read_text() for name in ("labtool", "labcore"))
    logs = list(own_home.rglob("*.log"))
    assert logs and "hush" not in str(made) and not [log for log in logs if "hush" in log.read_text()]


def test_a_lock_takes_the_private_file_and_says_where_to_find_it(private, mirror):
    lock = ("lock", "env.yml", "-o", "env.lock")
    put(Path("limits.txt"), "numpy~=2.1.0\n")
    environment("labtool", "-c limits.txt")
    answer(*lock)
    assert "labtool-9.0" in Path("env.lock").read_text() and "numpy-2.1.0" in Path("env.lock").read_text()
    environment("labtool", "-c limits.txt", f"--extra-index-url {private.url}/simple")
    assert "own-index" in codes(answer(*lock))
    assert "labtool-1.0" in Path("env.lock").read_text() and "127.0.0.1" not in Path("env.lock").read_text()

    create = ("create", "--lock", "env.lock", "--verify", "libraries")
    fresh = {"GPUENV_CACHE": Path("cache").absolute()}
    for command in (create, ("bundle", "env.lock", "-o", "env.zip", "--no-installer")):
        error = answer(*command, status=1, env=fresh)["error"]
        assert error["code"] == "not-found" and "lab" in error["message"] and "PIP_EXTRA_INDEX_URL" in error["hint"]
    assert answer(*create, env=fresh | {"PIP_EXTRA_INDEX_URL": f"{private.url}/simple"})["ok"]


@pytest.mark.parametrize("where", ["variable", "uv.toml"])
def test_an_env_outlives_the_cache_where_uv_is_told_to_make_symbolic_links(mirror, tmp_path, where):
    put(Path.home() / ".config/uv/uv.toml", 'link-mode = "symlink"\n[pip]\nlink-mode = "symlink"\n')
    env = {"GPUENV_CACHE": tmp_path / "cache", **({"UV_LINK_MODE": "symlink"} if where == "variable" else {})}
    prefix = Path(tiny.create(env=env)["prefix"])
    shutil.rmtree(tmp_path / "cache")
    assert "2.22.0" in (prefix / SITE / "tensorflow/__init__.py").read_text()
