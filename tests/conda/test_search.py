"""What `create`, `create --dry-run` and `lock` do when the first choice doesn't solve."""

from dataclasses import replace
from pathlib import Path

from provisioner.model import Lock, Request
from provisioner.operations import create as operation
from provisioner.operations.lock import lock
from provisioner.packages.lockfile import read_lock, write_lock
from tests.support import answer, tiny
from tests.support.toy_env import PYTHON

QUICK = ("--python", PYTHON, "--verify", "none")


def test_a_limit_on_another_name_of_tensorflow_moves_the_env_and_is_remembered(mirror, own_home):
    tiny.wheel(mirror.root, "tensorflow", "2.21.0")
    tiny.wheel(mirror.root, "picky", "1.0.0")
    tiny.wheel(mirror.root, "picky", "1.1.0", ["tensorflow-gpu<2.22"])
    tiny.index_wheels(mirror.root)
    shown = answer("create", "--pip", "picky", "--dry-run", *QUICK)
    assert ("picky", "1.1.0") in [(each["name"], each["version"]) for each in shown["packages"]["pip"]]
    assert not Path(shown["prefix"]).exists() and answer("list")["envs"] == []

    made = answer("create", "--pip", "picky", *QUICK)
    assert (made["name"], made["tensorflow"], made["prefix"]) == ("tf-2.21", "2.21.0", shown["prefix"])
    assert "passed over" in made["reasons"][0] and [each["got"] for each in made["changes"]] == ["2.21.0"]
    asked = len(mirror.requests)
    for more in ((), ("--update",)):
        again = answer("create", "--pip", "picky", *QUICK, *more)
        assert (again["changed"], again["prefix"], again["changes"]) == (False, made["prefix"], made["changes"])
    from_lock = answer("create", "--lock", Path(made["prefix"], "gpuenv/lock.yml"), "--dry-run")
    assert (from_lock["packages"], from_lock["changes"]) == (shown["packages"], made["changes"])
    assert len(mirror.requests) == asked


def test_a_frozen_request_is_loosened_in_both_parts(mirror):
    request = Request("2.22", PYTHON, conda=("hello=0.9", "absent=1.0"), pip=("tqdm==4.0.1",), frozen=True)
    options = operation.Options(verify="none")
    made = operation.create(request, options=options)
    assert {each.package: each.got for each in made.plan.changes} == {"hello": "1.0", "absent": "", "tqdm": "4.0.0"}
    assert read_lock(Path(made.env.prefix, "gpuenv/lock.yml")).stacks[0].changes == made.plan.changes
    asked = len(mirror.requests)
    again = operation.create(replace(request, conda=request.conda[::-1]), options=options)
    assert (again.changed, again.plan.changes, len(mirror.requests)) == (False, made.plan.changes, asked)


def test_a_changed_file_is_offered_an_update_and_a_lock_takes_options(mirror, tmp_path):
    spec = tmp_path / "lab.yml"
    spec.write_text("name: lab\ntensorflow: 2.22\n")
    answer("create", spec, *QUICK)
    spec.write_text("name: lab\ntensorflow: 2.22\npip: [tqdm]\n")
    assert "gpuenv update lab" in answer("create", spec, *QUICK, status=2)["error"]["hint"]

    command = ("lock", spec, "-o", tmp_path / "lab.lock", "--python", PYTHON)
    assert answer(*command)["changed"] and not answer(*command)["changed"]
    assert answer(*command, "--pip", "modest")["changed"]
    assert {"tqdm", "modest"} <= {each.name for each in read_lock(tmp_path / "lab.lock").stacks[0].pip}


def test_a_lock_from_before_dates_were_chosen_is_up_to_date(mirror, tmp_path):
    project, file = tmp_path / "environment.yml", tmp_path / "old.lock"
    project.write_text(f"dependencies: [python={PYTHON}, tensorflow=2.21]\n")
    tiny.wheel(mirror.root, "tensorflow", "2.21.0")
    tiny.index_wheels(mirror.root)
    locked = lock(project, file).lock.stacks[0]
    assert locked.stack.as_of
    write_lock(file, Lock((replace(locked, stack=replace(locked.stack, as_of=None)),), spec="0" * 64))
    before, asked = file.read_text(), len(mirror.requests)
    assert not lock(project, file).changed and (file.read_text(), len(mirror.requests)) == (before, asked)
