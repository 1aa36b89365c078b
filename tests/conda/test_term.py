"""An admin's term with the tiny channel: install from a bundle, send only new files, audit, and clean up."""

import json
import os
import shutil
import zipfile
from dataclasses import replace
from pathlib import Path

import pytest

from provisioner.packages.lockfile import read_lock, write_lock
from tests.support import answer, bundles, codes, gpuenv, json_of, tiny
from tests.support.installed import packages
from tests.support.server import Server
from tests.support.toy_env import SITE, put

POWERLESS = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] if os.geteuid() == 0 else []
QUICK = ("--verify", "libraries")


@pytest.fixture(autouse=True)
def no_network(week_5, own_home, monkeypatch, tmp_path_factory):
    bundles.without_settings(monkeypatch)
    with Server(tmp_path_factory.mktemp("empty")) as server:
        tiny.point_at(server.url)
        monkeypatch.setenv("GPUENV_MICROMAMBA_URL", server.url)
        yield server
    assert server.requests == []


def install(bundle, *options, **more):
    return answer("create", "--bundle", bundle, *QUICK, *options, machine="h100", **more)


def audit(lock, **more):
    return answer("verify", "course", "--level", "libraries", "--lock", lock, machine="h100", **more)


def as_admin(week_5):
    """The variables with which `bundle` finds all that it needs in the admin's cache."""
    micromamba = next(Path.home().glob(".gpuenv/cache/micromamba/*/micromamba"))
    return {"GPUENV_CACHE": week_5.parent / "admin/.gpuenv/cache", "GPUENV_CONDA": micromamba}


def snapshot(folder):
    return {path: (path.lstat().st_size, path.lstat().st_mtime_ns) for path in Path(folder).rglob("*")}


def test_a_whole_term(tiny_bundle, week_5, tmp_path):
    home, old_lock, new_lock = tmp_path / "lab tools", tiny_bundle.with_suffix(".lock"), week_5.with_suffix(".lock")
    pc = {"path": bundles.bare_path(tmp_path / "bin"), "machine": "h100", "umask": 0o077}
    env = home / "envs/course"

    def lab(*words, status=0, **more):
        return json_of(bundles.on_bare_pc(home / "bin/gpuenv", *words, "--json", **pc, **more), status)

    def check(lock, status=0):
        return lab("verify", "course", "--level", "libraries", "--lock", lock, status=status)

    first, fifth = (bundles.unpacked(each, tmp_path / each.stem) / "install.sh" for each in (tiny_bundle, week_5))
    early = bundles.on_bare_pc("sh", fifth, "--update", GPUENV_HOME=home, **pc)
    assert early.returncode == 2 and "without --since" in early.stderr and not home.exists()
    json_of(bundles.on_bare_pc("sh", first, "--shared", "--verify=none", "--json", GPUENV_HOME=home, **pc), 0)
    notes = put(env / "notes.txt", "week 1")
    shutil.rmtree(first.parent)
    lab("clean", "--all", "--yes")
    assert not list(home.glob("cache/pkgs/*.conda")) and not list(home.glob("cache/wheels/*/*"))

    before = snapshot(env)
    behind = check(new_lock, status=4)
    assert codes(behind, "error") == ["other-lock"] and "tqdm 4.0.0 is missing" in behind["findings"][0]["evidence"]
    assert check(old_lock)["lock"] == behind["lock"] and snapshot(env) == before

    for folder in (home, home / "envs"):  # as for an admin who forgets sudo
        folder.chmod(0o555)
    refused = lab("create", "--bundle", week_5, "--update", status=1, first=POWERLESS)
    assert refused["error"]["code"] == "not-writable" and snapshot(env) == before
    for folder in (home, home / "envs"):
        folder.chmod(0o755)

    assert "Add --update" in lab("create", "--bundle", week_5, status=2)["error"]["hint"]
    updated = lab("create", "--bundle", week_5, "--update", *QUICK)
    assert (updated["prefix"], updated["changed"], updated["gpu_verified"]) == (str(env), True, True)
    conda, pip = packages(env)
    assert "hello-1.0-0.tar.bz2" in dict(conda) and {"tqdm-4.0.0.dist-info", "numpy-2.1.0.dist-info"} <= set(pip)
    assert not {"numpy-2.2.0.dist-info", "sourceonly-1.0.0.dist-info"} & set(pip)
    assert all(path.stat().st_mode & 0o004 for path in (env / "bin/hello", *(env / SITE / "tqdm").rglob("*")))
    again = bundles.on_bare_pc("sh", fifth, "--update", "--verify=none", "--json", GPUENV_HOME=home, **pc)
    assert json_of(again, 0)["changed"] is False

    same = (home / "bin/gpuenv", "create", "--bundle", week_5, "--verify=none")
    assert f"as in:  '{home}/bin/gpuenv' list" in bundles.on_bare_pc(*same, **pc).stdout
    (pc["path"] / "gpuenv").symlink_to(home / "bin/gpuenv")
    on_path = bundles.on_bare_pc(*same, **pc).stdout
    assert "nothing changed" in on_path and "PATH" not in on_path

    held = check(week_5)["lock"]
    assert held["source"] == str(week_5) and held["id"] != behind["lock"]["id"]
    assert [each["lock"] for each in lab("list")["envs"]] == [held]
    assert not (Path.home() / ".conda/envs").exists()

    lab("remove", "course", "--yes")
    lab("clean", "--all", "--yes")
    assert list(env.iterdir()) == [notes] and lab("list")["envs"] == []
    assert sum(path.stat().st_size for path in (home / "cache").rglob("*") if path.is_file()) < 10**6


def test_it_holds_only_the_new_files_and_never_replaces_a_whole_bundle(tiny_bundle, week_5, tmp_path):
    with zipfile.ZipFile(week_5) as opened:
        assert json.loads(opened.read("gpuenv-bundle.json"))["format"] == 2
        held = {name.rpartition("/")[2] for name in opened.namelist() if name.startswith(("conda/", "pip/", "runtime"))}
    assert held == {"hello-1.0-0.tar.bz2", "numpy-2.1.0-py3-none-any.whl", "tqdm-4.0.0-py3-none-any.whl"}
    start, whole = ("bundle", week_5.with_suffix(".lock"), "--since"), Path(shutil.copy(tiny_bundle, tmp_path))
    assert answer(*start, whole, "-o", whole, status=2)["error"]["code"] == "file-exists"
    assert whole.read_bytes() == tiny_bundle.read_bytes()
    assert answer(*start, whole, "-o", shutil.copy(week_5, tmp_path))["changed"] is False


def test_since_the_same_lock_is_refused(week_5, tmp_path):
    lock = week_5.with_suffix(".lock")
    error = answer("bundle", lock, "--since", lock, "-o", tmp_path / "new.zip", status=2)["error"]
    assert "would be empty" in error["message"] and not (tmp_path / "new.zip").exists()


def test_a_pc_without_the_old_files_is_refused_and_keeps_its_env(tiny_bundle, week_5):
    assert install(week_5, status=2)["error"]["code"] == "lacks-old-files"
    assert answer("list")["envs"] == []
    env = Path(install(tiny_bundle, "--verify=none")["prefix"])
    shutil.rmtree(Path.home() / ".gpuenv/cache")
    shutil.rmtree(env / SITE / "keras")
    before = snapshot(env)
    error = install(week_5, "--update", status=2)["error"]
    assert error["code"] == "lacks-old-files" and "have changed" in error["message"] and snapshot(env) == before
    assert not {each["name"]: each["passed"] for each in audit(tiny_bundle, status=4)["checks"]}["lock"]


def test_the_cache_supplies_the_old_files_to_a_damaged_env_and_to_a_repair(tiny_bundle, week_5):
    env = Path(install(tiny_bundle, "--verify=none")["prefix"])
    assert install(week_5, "--update", "--verify=none")["changed"]
    swapped = packages(env)
    answer("clean", "--yes")
    shutil.rmtree(env / SITE / "keras")
    assert answer("doctor", "course", "--fix", machine="h100")["repairs"] == ["rebuild"]
    assert packages(env) == swapped and audit(week_5)["ok"]
    assert f"lock {audit(week_5)['lock']['id']}" in gpuenv("list").stdout


def test_a_change_that_fails_its_check_is_undone(tiny_bundle, week_5, tmp_path):
    env = Path(install(tiny_bundle, "--verify=none")["prefix"])
    before, lock = packages(env), read_lock(tiny_bundle.with_suffix(".lock"))
    without = tuple(each for each in lock.stacks[0].conda if each.name != "cudnn")
    write_lock(file := tmp_path / "bad.lock", replace(lock, stacks=(replace(lock.stacks[0], conda=without),)))
    answer("bundle", file, "--since", tiny_bundle, "-o", tmp_path / "bad.zip", env=as_admin(week_5))
    assert "old-env-kept" in codes(install(tmp_path / "bad.zip", "--update", status=4))
    assert packages(env) == before and audit(tiny_bundle)["ok"]


@pytest.mark.extended
def test_going_back_builds_an_sdist_and_takes_a_conda_package_out(tiny_bundle, week_5, no_network, tmp_path):
    env = Path(install(tiny_bundle, "--verify=none")["prefix"])
    before, back = packages(env), tmp_path / "back.zip"
    answer("bundle", tiny_bundle.with_suffix(".lock"), "--since", week_5, "-o", back, env=as_admin(week_5))
    no_network.requests.clear()  # the admin's PC looks for build tools
    install(week_5, "--update", "--verify=none")
    answer("clean", "--all", "--yes")
    assert install(back, "--update")["changed"] and packages(env) == before and not (env / "bin/hello").exists()
