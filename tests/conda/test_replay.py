"""Replaying the lock that every env holds, and drift from it."""

from pathlib import Path

from tests.support import answer, codes, gpuenv, tiny
from tests.support.installed import packages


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
