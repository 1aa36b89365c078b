"""The playbook under real Ansible. Each host is this machine with another simulated card and a folder of its own."""

import json
import os
import re
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from provisioner.packages.lockfile import read_lock, write_lock
from provisioner.system.datafiles import ENVSPECS
from tests.support import answer, bundles, driver_variables
from tests.support.toy_env import SITE, put

ROOM = {"new": "h100", "old-card": "gtx680", "old-driver": "rtx2080s"}


def driver_of(machine):
    bare = {"PATH": os.defpath}
    return driver_variables(machine, bare) if machine else bare


@pytest.fixture
def play(tmp_path, monkeypatch):
    """Runs the playbook on a room that also has a PC with no card, one with a broken driver, and one that is off."""
    bundles.without_settings(monkeypatch)
    hosts = {
        name: {"gpuenv_home": str(tmp_path / f"{name} pc"), "gpuenv_environment": driver_of(machine)}
        for name, machine in {**ROOM, "no-card": None, "broken": "needs-reboot"}.items()
    }
    put(tmp_path / "ssh", "#!/bin/sh\necho No route to host >&2\nexit 255\n")
    (tmp_path / "ssh").chmod(0o755)
    hosts["off"] = {"ansible_connection": "ssh", "ansible_ssh_executable": str(tmp_path / "ssh")}
    common = {"ansible_connection": "local", "ansible_python_interpreter": sys.executable, "gpuenv_level": "libraries"}
    put(tmp_path / "room.json", json.dumps({"all": {"hosts": hosts, "vars": {**common, "ansible_pipelining": True}}}))

    def run(*options, status):
        program = Path(sys.executable).with_name("ansible-playbook")
        command = [program, "-i", "room.json", ENVSPECS / "ansible/lab.yml", *options]
        variables = {**os.environ, "PWD": str(tmp_path), "LC_ALL": "C.UTF-8"}
        done = subprocess.run(command, cwd=tmp_path, env=variables, input="", capture_output=True, text=True)
        assert done.returncode == status and (tmp_path / "gpuenv-results.json").exists(), done.stdout + done.stderr
        rows = json.loads((tmp_path / "gpuenv-results.json").read_text())["pcs"]
        changes = dict(re.findall(r"^(\S+) +: ok=\d+ +changed=(\d+)", done.stdout, re.MULTILINE))
        return {row["pc"]: {**row, "tasks_changed": int(changes[row["pc"]])} for row in rows}

    return run


def test_it_collects_from_pcs_that_have_no_gpuenv(play, tmp_path):
    rows = play(status=2)
    assert rows.pop("off")["result"] == "unreachable"
    assert {row["result"] for row in rows.values()} == {"collected"}
    assert (rows["new"]["cards"], rows["new"]["driver"]) == (["NVIDIA H100 80GB HBM3"], "580.65.06")
    assert "version mismatch" in rows["broken"]["note"]
    room = answer("fleet", tmp_path / "machines", "--tf", "2.22")
    assert {pc["name"]: pc["verdict"] for pc in room["machines"]} == {
        "broken": "update-driver",
        "new": "gpu",
        "no-card": "cpu-only",
        "old-card": "cpu-only",
        "old-driver": "update-driver",
    }


def test_a_dry_run_is_refused(play):
    with pytest.raises(AssertionError, match="has no --check"):
        play("--check", status=2)


def test_it_deploys_once_reports_drift_and_repairs(play, tiny_bundle, week_5, tmp_path):
    shutil.copy(tiny_bundle, tmp_path)
    deploy = ("-e", "gpuenv_bundle=course.zip", "--limit")
    rows = play(*deploy, ",".join(ROOM), status=2)
    assert {name: (row["result"], row["changed"]) for name, row in rows.items()} == {
        "new": ("GPU", True),
        "old-card": ("CPU only", True),
        "old-driver": ("refused", False),
    }, rows
    assert rows["old-driver"]["codes"][0] == "driver-too-old"
    assert "| new | NVIDIA H100 80GB HBM3 | 580.65.06 | 2.22.0 |" in (tmp_path / "gpuenv-results.md").read_text()

    rows = play("-e", f"gpuenv_check={week_5}", "--limit", "new,old-driver,no-card", status=2)
    assert {name: (row["result"], row["tasks_changed"]) for name, row in rows.items()} == {
        "new": ("other lock", 0),
        "no-card": ("missing", 0),
        "old-driver": ("missing", 0),
    }, rows
    assert "tqdm 4.0.0 is missing" in rows["new"]["note"] and rows["new"]["tensorflow"] == "2.22.0"

    for folder in tmp_path.glob(f"new pc/envs/course/{SITE}/keras*"):
        shutil.rmtree(folder)
    rows = play(*deploy, "new,old-card", status=2)
    assert [(row["result"], row["tasks_changed"]) for row in rows.values()] == [("fault", 0), ("CPU only", 0)]
    assert "keras" in rows["new"]["note"]
    row = play(*deploy, "new", "-e", "gpuenv_repair=true gpuenv_options=[--require-gpu]", status=0)["new"]
    assert (row["result"], row["changed"]) == ("GPU", True)


@pytest.mark.extended
def test_it_deploys_only_the_new_files(play, tiny_bundle, week_5):
    def run(variable, file, status=0):
        return play("-e", f"{variable}={file}", "--limit", "new", status=status)["new"]

    assert "without --since" in run("gpuenv_bundle", week_5, status=2)["note"]
    first, fifth = run("gpuenv_bundle", tiny_bundle), run("gpuenv_bundle", week_5)
    assert fifth["changed"] and fifth["lock"] != first["lock"]
    assert run("gpuenv_check", week_5.with_suffix(".lock")) == {**fifth, "changed": False, "tasks_changed": 0}


@pytest.fixture
def bundle_of_two(lock):
    one = read_lock(lock)
    write_lock(lock, replace(one, stacks=tuple(replace(each, env=key) for key in "ab" for each in one.stacks)))
    return answer("bundle", lock, "-o", lock.with_suffix(".zip"))["file"]


@pytest.mark.extended
def test_it_verifies_each_env_of_a_bundle(bundle_of_two, play, tmp_path):
    deploy = ("-e", f"gpuenv_bundle={bundle_of_two}", "--limit", "new")
    row = play(*deploy, status=0)["new"]
    assert (row["result"], row["tensorflow"]) == ("GPU", "2.22.0")
    shutil.rmtree(tmp_path / f"new pc/envs/course-b/{SITE}/keras")
    assert play(*deploy, status=2)["new"]["result"] == "fault"
    assert play("-e", f"gpuenv_check={bundle_of_two}", "--limit", "new", status=2)["new"]["result"] == "fault"
