"""The lock that every env holds: its format, replaying it, and drift from it."""

import time
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from provisioner.catalog.load import load_catalog
from provisioner.decide.from_lock import choose_from_lock
from provisioner.decide.request import Request
from provisioner.errors import GpuenvError
from provisioner.model import WINDOWS, Lock
from provisioner.packages import lockfile as lock_format
from provisioner.system import yaml_file
from tests.support import answer, codes, gpuenv, tiny
from tests.support.installed import packages
from tests.support.locks import locked
from tests.support.machines import machine

ROOM = Lock((locked("2.10"), locked("2.3"), locked("2.10", cpu=True)), "course", None, ("3.0",))


@given(st.text(st.characters(codec="utf-8", exclude_categories=["Cc"])))
def test_a_lock_survives_saving(value):
    first = ROOM.stacks[0]
    lock = replace(ROOM, stacks=(replace(first, stack=replace(first.stack, variables=(("A", value),))),))
    assert lock_format.loads(lock_format.dumps(lock), "it") == lock


@pytest.mark.parametrize(
    ("old", "new", "code"),
    [
        ("format: 1", "format: 2", "newer-format"),
        ("format: 1", "", "bad-lock"),
        ("python-3.10-0.conda", '"../python-3.10-0.conda"', "bad-lock"),
        ("name: tensorflow,", 'name: "--index-url=x",', "bad-lock"),
        ("1" * 64, "1" * 63, "bad-lock"),
        ("size: 1", "size: big", "bad-lock"),
    ],
)
def test_a_damaged_lock_is_refused(old, new, code):
    with pytest.raises(GpuenvError) as caught:
        lock_format.loads(lock_format.dumps(ROOM).replace(old, new), "it")
    assert caught.value.code == code


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 60))


@pytest.mark.parametrize("text", [BOMB, "[" * 500_000, "- " * 100_000, "a: &a [*a]"], ids=range(4))
def test_yaml_past_the_limits_is_refused_at_once(text):
    started = time.process_time()
    with pytest.raises(GpuenvError, match=r"it, line \d+"):
        yaml_file.load(text, "it", "bad")
    assert time.process_time() - started < 5


@pytest.mark.parametrize(
    ("on", "expected"),
    [
        (machine("8.6"), ("2.10.1", "11.2")),
        (machine("7.5", driver="440.44"), ("2.3.4", "10.1")),
        (machine(driver=None), ("2.10.1", None)),
        (machine("3.0"), ("2.10.1", None)),
        (machine("12.0"), "gpu-too-new"),
        (machine("8.6", driver="440.44"), "driver-too-old"),
        (machine("7.5", glibc="2.17"), "glibc-too-old"),
        (machine("7.5", platform=WINDOWS), "other-platform"),
    ],
)
def test_each_machine_gets_its_stack_and_never_the_cpu_by_surprise(on, expected):
    try:
        chosen, findings = choose_from_lock(ROOM, on, load_catalog(), Request())
    except GpuenvError as error:
        assert (error.code, error.status) == (expected, 3)
    else:
        assert (chosen.stack.tensorflow, chosen.stack.cuda) == expected
        assert chosen.stack.cuda or findings[0].code == "cpu-only"


def test_an_env_is_copied_by_its_lock_with_no_solve(mirror, tmp_path):
    first = tiny.create("--pip", "tqdm")["prefix"]
    lock = Path(first, "gpuenv/lock.yml")
    assert "127.0.0.1" not in lock.read_text()
    tiny.wheel(mirror.root, "tqdm", "5.0.0")
    tiny.index_wheels(mirror.root)
    mirror.fail("repodata", 404)
    replay = ("create", "--lock", lock, "--name", "copy", "--verify", "libraries")
    other_pc = {"machine": "h100", "env": {"GPUENV_CACHE": tmp_path / "empty"}}
    copy = answer(*replay, **other_pc)
    assert copy["changed"] and packages(copy["prefix"]) == packages(first)
    assert answer(*replay, "--update", **other_pc)["changed"] is False
    assert answer(*replay, machine="rtx2080s", status=3)["error"]["code"] == "driver-too-old"
    assert answer(*replay, "--tf", "2.3", status=2)["error"]["code"] == "conflicting-options"


def test_verify_reports_drift(mirror):
    own = tiny.create(machine="h100")["prefix"]
    copy = answer("create", "--lock", Path(own, "gpuenv/lock.yml"), "--name", "lab", "--verify", "none")["prefix"]

    def verify(prefix, status, machine="h100"):
        return answer("verify", prefix, "--level", "libraries", machine=machine, status=status)

    def pip(prefix, *words):
        assert gpuenv("run", prefix, "--", "python", "-m", "pip", *words).returncode == 0

    assert codes(verify(copy, 0)) == []
    code = next(Path(copy).glob("lib/python3*/site-packages/h5py"))
    aside = code.rename(Path(copy, "aside"))
    assert [finding["evidence"][0].split()[0] for finding in verify(copy, 4)["findings"]] == ["h5py"]
    aside.rename(code)
    for prefix in (own, copy):
        pip(prefix, "install", "tqdm", "numpy==2.0.0")
    assert codes(verify(own, 0), "warning") == ["drift", "drift"]
    pip(copy, "uninstall", "--yes", "keras")
    Path(copy, "conda-meta", next(Path(copy, "conda-meta").glob("libcurand*")).name).unlink()
    evidence = [line for finding in verify(copy, 4)["findings"] for line in finding["evidence"]]
    assert [line.split()[0] for line in evidence] == ["libcurand", "keras", "numpy", "tqdm"]
    assert "driver-changed" in codes(verify(own, 0, "rtx4090"), "warning")
    assert "driver-too-old" in codes(verify(own, 4, "rtx3080"), "error")
