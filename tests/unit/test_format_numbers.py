"""A file gets format 2 only for a variant that an older gpuenv would skip, and a newer format is refused."""

import json
import re
from dataclasses import replace

import pytest

from provisioner.bundles import manifest
from provisioner.envs import record
from provisioner.errors import GpuenvError
from provisioner.hosts.edits import ledger
from provisioner.machine import machine_file
from provisioner.model import LINUX, Env, Lock, Machine, Request
from provisioner.packages import lockfile
from tests.support.format_1 import FORMAT_1
from tests.support.locks import locked

USUAL = locked("2.10")
OTHER = replace(USUAL, stack=replace(USUAL.stack, variant="conda-forge"))


@pytest.mark.parametrize(("stacks", "number"), [((USUAL, USUAL), 1), ((OTHER,), 2), ((USUAL, OTHER), 2)])
def test_a_lock_has_the_oldest_format_that_holds_it(stacks, number):
    text = lockfile.dumps(Lock(stacks))
    assert f"\nformat: {number}\n" in text and ("variant" in text) == (number == 2)
    assert lockfile.loads(text, "it") == Lock(stacks)


@pytest.mark.parametrize(("stack", "number"), [(USUAL.stack, 1), (OTHER.stack, 2)])
def test_a_record_has_the_oldest_format_that_holds_it(stack, number):
    env = Env("/opt/lab/course", stack, Machine(LINUX))
    text = record.dumps(env)
    assert json.loads(text)["format"] == number and ("variant" in text) == (number == 2)
    assert record.loads(text.encode(), env.prefix) == env


@pytest.mark.parametrize("field", [{"serves": "1.15"}, {"overrides": ("h5py==2.10.0", "keras-nightly<0")}])
def test_a_stack_that_stands_in_has_format_2(field):
    lock = Lock((replace(USUAL, stack=replace(USUAL.stack, **field)),))
    text = lockfile.dumps(lock)
    assert "\nformat: 2\n" in text and lockfile.loads(text, "it") == lock


@pytest.mark.parametrize("field", [{"serves": "../1"}, {"overrides": ("-r other.txt",)}])
def test_a_lock_with_odd_overrides_is_damaged(field):
    with pytest.raises(GpuenvError, match="isn't a valid value"):
        lockfile.loads(lockfile.dumps(Lock((replace(USUAL, stack=replace(USUAL.stack, **field)),))), "it")


@pytest.mark.parametrize(("asked", "number"), [({}, 1), ({"compat": True}, 2), ({"variant": "pypi"}, 2)])
def test_a_record_has_the_oldest_format_that_holds_its_request(asked, number):
    env = Env("/opt/lab/course", USUAL.stack, Machine(LINUX), request=Request(**asked))
    text = record.dumps(env)
    assert json.loads(text)["format"] == number and record.loads(text.encode(), env.prefix) == env


def test_a_manifest_keeps_format_2():
    written = manifest.dumps(manifest.Manifest("recipe", "2.3.3", (), format=2))
    assert json.loads(written)["format"] == manifest.loads(written, "it").format == 2


@pytest.mark.parametrize("changed", ["", "      variant: ../up\n"], ids=["lost", "invalid"])
def test_a_lock_whose_variant_is_spoilt_is_damaged(changed):
    with pytest.raises(GpuenvError, match="is damaged"):
        lockfile.loads(re.sub(" +variant: .*\n", changed, lockfile.dumps(Lock((OTHER,)))), "it")


def test_the_usual_variant_is_not_counted():
    """Locks with a count are older than the field."""
    lock = lockfile.read_lock(FORMAT_1 / "course.lock")
    counted = (FORMAT_1 / "course.lock").read_text().replace("format: 1\n", "format: 1\ncount: 333\n")
    assert lockfile.loads(counted, "it") == lock and "\ncount: 333 " in lockfile.dumps(lock)


@pytest.mark.parametrize(
    ("read", "content"),
    [
        (lockfile.loads, "format: 3\nstacks: changed"),
        (record.loads, b'{"format": 3}'),
        (manifest.loads, b'{"format": 3}'),
        (ledger.loads, b'{"format": 2}'),
        (machine_file.from_json, {"schema": 2}),
    ],
    ids=["lock", "record", "manifest", "ledger", "machine"],
)
def test_a_newer_format_is_refused_before_its_fields_are_read(read, content):
    with pytest.raises(GpuenvError, match=r"FILE has format \d, from a newer gpuenv") as caught:
        read(content, "FILE")
    assert (caught.value.code, caught.value.status) == ("newer-format", 2) and "Upgrade gpuenv" in caught.value.hint
