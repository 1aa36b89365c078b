"""`clean` and the sizes in `list`, on envs that the real create made, and beside one that it is making."""

import os
import subprocess
from pathlib import Path

import pytest

from provisioner.system import cache_use
from provisioner.system.folders import cache_folder, home_folder
from tests.support import answer, bundles, gpuenv, tiny
from tests.support.running import Gates, Running
from tests.support.tiny import NAME, STACK, create

MB = 10**6


def du(*paths):
    return int(subprocess.check_output(["du", "-scB1", *paths], text=True).split()[-2])


def imports(prefix, *modules):
    subprocess.run([Path(prefix, "bin/python"), "-c", f"import {', '.join(modules)}"], check=True)


def test_clean_frees_what_it_says_and_keeps_what_an_env_was_built_from(mirror, own_home):
    tiny.conda_package(mirror.root / "conda/conda-forge", "bulky", "1.0", {"share/noise": os.urandom(3 * MB)})
    tiny.wheel(mirror.root, "heavy", "1.0.0", source=f"# {'x' * 2 * MB}\n")
    tiny.index_wheels(mirror.root)
    kept = create("--verify", "none")["prefix"]
    large = ("--name", "large", "--conda", "bulky", "--pip", "heavy", "--verify", "none")
    gone = create(*large)["prefix"]

    listed = answer("list")
    assert [env["disk_mb"] for env in listed["envs"]] == [round(du(gone) / MB), round(du(kept) / MB)]
    assert listed["cache"]["disk_mb"] == pytest.approx(du(cache_folder()) / MB, abs=0.7)
    assert listed["disk_mb"] == pytest.approx(du(cache_folder(), gone, kept) / MB, abs=0.7)
    assert listed["disk_mb"] <= listed["cache"]["disk_mb"] + listed["envs"][0]["disk_mb"] - 4

    answer("remove", "large", "--yes")
    before = du(own_home)
    assert answer("clean", status=2)["error"]["code"] == "not-confirmed" and du(own_home) == before
    done = answer("clean", "--yes")
    assert done["freed_bytes"] > 8 * MB and done["freed_bytes"] == pytest.approx(before - du(own_home), abs=20_000)
    assert gpuenv("clean").stdout.startswith("There is nothing to delete.")

    assert len(list(cache_folder().glob("uv/archive-*/*"))) == 5
    mirror.requests.clear()
    create("--replace", "--verify", "none")
    assert not [path for _, path, _ in mirror.requests if path.endswith((".conda", ".tar.bz2"))]
    imports(create(*large)["prefix"], "heavy")  # uv's notes still name the wheel that was deleted

    before = du(own_home)
    done = answer("clean", "--all", "--yes")
    assert done["freed_bytes"] == pytest.approx(before - du(own_home), abs=20_000)
    assert answer("list")["cache"]["disk_mb"] == 0 and du(cache_folder()) < 100_000
    assert not list(home_folder().glob("logs/*"))
    assert answer("verify", NAME, "--level", "libraries", "--allow-cpu")["ok"]


def test_an_env_without_hard_links_keeps_its_wheels(mirror):
    prefix = create("--verify", "none", env={"UV_LINK_MODE": "copy"})["prefix"]
    answer("clean", "--yes")
    assert list(cache_folder().glob("uv/archive-*/*/numpy"))
    imports(prefix, "numpy")


def test_nothing_large_stays_of_a_bundles_env_once_it_is_removed(tiny_bundle, monkeypatch):
    bundles.without_settings(monkeypatch)
    answer("create", "--bundle", tiny_bundle, "--verify", "none", machine="h100")
    wheels = list(cache_folder().glob("wheels/*/*"))
    answer("clean", "--yes")
    assert any(file.name.endswith(".tar.gz") for file in wheels)
    assert all(file.exists() for file in wheels if not file.name.startswith(("setuptools", "wheel")))
    answer("remove", "course", "--yes")
    answer("clean", "--yes")
    assert not list(cache_folder().glob("wheels/*"))
    answer("clean", "--all", "--yes")
    assert [file for file in home_folder().rglob("*") if file.is_file() and file.stat().st_size > 200] == []


def test_clean_and_a_running_create_keep_out_of_each_others_way(mirror, gates):
    stages = ("solve", "conda-download", "link", "pip-install", "compile")
    for stage in stages:
        gates.close(stage)
    with cache_use.alone(print), Running("create", *STACK, *Gates.OPTIONS, "--verify", "none") as waiting:
        waiting.reach(lambda: "cleaning the cache" in waiting.progress)
        assert not mirror.requests

    with Running("create", *STACK, *Gates.OPTIONS, "--verify", "libraries") as running:
        for stage in stages:
            running.reach(lambda stage=stage: gates.reached(stage))
            assert answer("clean", "--all", "--yes", status=1)["error"]["code"] == "busy"
            gates.pass_on(stage)
        assert running.answer()["ok"]
    assert answer("clean", "--all", "--yes")["changed"]
