"""doctor and --fix on gpuenv's own envs, built from the tiny packages."""

import os
import subprocess
import zipfile
from dataclasses import replace
from pathlib import Path

import pytest

from provisioner.envs import prefixes
from tests.support import answer, codes, gpuenv, tiny
from tests.support.doctor import arguments, distribution, finding, printed, row, search_path, snapshot
from tests.support.toy_env import SITE, compile_library, put

CARD = "h100"


@pytest.fixture
def prefix(mirror):
    return Path(tiny.create("--verify", "none", machine=CARD)["prefix"])


def doctor(*words, status=0, **options):
    return answer("doctor", tiny.NAME, *words, status=status, **{"machine": CARD, **options})


def follow(result):
    """Run the cause's command, which must leave a healthy env."""
    fixed = answer(*arguments(*printed(result)), machine=CARD)
    assert (fixed["cause"], [start["gpus_registered"] for start in fixed["starts"]]) == (None, [1, 1])
    return fixed


def test_a_healthy_env_is_left_alone_whatever_is_on_the_path(prefix, tmp_path):
    stale = compile_library(tmp_path / "libcudnn.so.9", "long cudnnGetVersion(void) { return 90000; }")
    before = snapshot(prefix)
    result = doctor("--fix", env=search_path(tmp_path))
    assert (codes(result, "error"), result["repairs"], snapshot(prefix)) == ([], [], before)
    assert row(result, "cudnn")["path"] == str(prefix / "lib/libcudnn.so.9")
    assert (str(stale), "9.0.0") in [(other["path"], other["version"]) for other in row(result, "cudnn")["others"]]

    result = doctor("--fix", status=4, env={"LD_PRELOAD": stale})
    assert (result["cause"], result["repairs"]) == ("library-shadowed", [])
    assert doctor("--fix", status=4, env={"CUDA_VISIBLE_DEVICES": "-1"})["repairs"] == []


def test_lost_activation_files_need_no_rebuild(prefix):
    for file in (prefix / SITE / "_gpuenv_hook.pth", prefix / "gpuenv/python.sh"):
        file.unlink()
    assert follow(doctor(status=4))["repairs"] == ["activation"]


def test_damage_is_repaired_though_it_reached_the_caches(prefix):
    library, module = prefix / "lib/libcudnn.so.9", prefix / SITE / "tensorflow/__init__.py"
    whole = library.read_bytes(), module.read_bytes()
    library.write_bytes(bytes(len(whole[0])))
    module.write_text("syntax error")
    result = doctor(status=4)
    assert result["cause"] == "cudnn-missing"
    assert follow(result)["repairs"] == ["rebuild"]
    assert (library.read_bytes(), module.read_bytes()) == whole
    assert prefixes.read(prefix).source is None

    os.truncate(prefix / "lib/libcublas.so.12", 5000)  # the loader dies of this
    result = doctor(status=4)
    assert codes(result, "error") == ["cuda-libs-missing", "files-damaged"]
    follow(result)


def test_a_rebuild_keeps_the_users_files_and_packages(prefix):
    install = ("run", tiny.NAME, "--", "python", "-m", "pip", "install")
    assert gpuenv(*install, "tqdm").returncode == 0
    assert doctor("--fix")["repairs"] == []
    own = [put(prefix / name, "# mine\n") for name in ("notes.txt", "etc/conda/activate.d/mine.sh", "share/data/a")]
    for _ in range(2):  # the second time, the lock has the package
        (prefix / "lib/libcudnn.so.9").unlink()
        fixed = follow(doctor(status=4))
        assert [file.read_text() for file in own] == ["# mine\n"] * 3
        assert finding(fixed, "packages-kept")["evidence"] == ["tqdm 4.0.0"] and (prefix / SITE / "tqdm").exists()
    (prefix / "lib/libcudnn.so.9").unlink()
    assert finding(doctor("--fix", "--fresh"), "packages-removed")["evidence"] == ["tqdm 4.0.0 (pip)"]
    assert all(map(Path.exists, own)) and not (prefix / SITE / "tqdm").exists()


def test_a_package_on_pythonpath_causes_no_rebuild(prefix, tmp_path):
    distribution(tmp_path, "numpy", "99.0")
    result = doctor("--fix", status=4, env={"PYTHONPATH": tmp_path})
    assert (result["cause"], result["repairs"]) == ("numpy-mismatch", [])


def test_a_moved_env_is_rebuilt_in_its_new_place(prefix):
    moved = prefix.rename(prefix.with_name("moved"))
    assert "files-damaged" in codes(answer("doctor", moved, status=4, machine=CARD), "error")
    assert answer("doctor", moved, "--fix", machine=CARD)["repairs"] == ["rebuild"]
    assert answer("doctor", moved, machine=CARD)["cause"] is None


def test_verifys_advice_mends_a_deleted_library(prefix):
    (prefix / "lib/libcudnn.so.9").unlink()
    result = answer("verify", prefix, "--level", "libraries", status=4, machine=CARD)
    assert answer(*arguments(*printed(result, "cudnn-missing")), machine=CARD)["repairs"] == ["rebuild"]


def test_an_env_that_conda_emptied_is_not_ready_and_is_built_again(prefix, tools):
    subprocess.run([tools["micromamba"], "remove", "-y", "--all", "-p", prefix], check=True, capture_output=True)
    assert [env["ready"] for env in answer("list")["envs"]] == [False]
    assert tiny.create(machine=CARD)["ok"]


def test_a_damaged_record_is_not_taken_for_no_env(prefix):
    (prefix / "gpuenv/record.json").write_text("{")
    assert answer("verify", tiny.NAME, status=2)["error"]["code"] == "damaged-record"


def test_drift_from_a_replayed_lock(prefix, tmp_path):
    lock = put(tmp_path / "room.lock", (prefix / "gpuenv/lock.yml").read_text())
    answer("create", "--lock", lock, "--name", tiny.NAME, "--replace", "--verify", "none", machine=CARD)
    lock.unlink()
    assert gpuenv("run", tiny.NAME, "--", "python", "-m", "pip", "install", "tqdm").returncode == 0
    result = doctor(status=4)
    assert result["cause"] == "drift"
    assert finding(follow(result), "packages-removed")["evidence"] == ["tqdm 4.0.0 (pip)"]
    assert prefixes.read(prefix).source == str(lock)


def test_an_env_for_another_machine_or_for_the_cpu_has_no_fault(mirror):
    tiny.create("--verify", "none")
    assert "no-gpu" in codes(doctor(machine=None), "warning")
    assert doctor("--fix", status=4, machine="rtx2060s")["cause"] == "driver-too-old"
    root = Path(mirror.root)
    with zipfile.ZipFile(tiny.wheel(root, "tensorflow_cpu", "2.22.0"), "a") as wheel:
        wheel.writestr("tensorflow/__init__.py", '__version__ = "2.22.0"')
    tiny.index_wheels(root)
    tiny.create("--verify", "none", "--cpu", "--name", "plain")
    assert answer("doctor", "plain", machine=CARD)["cause"] is None


def test_a_package_that_has_lost_a_file_is_a_fault_and_is_restored(prefix):
    (lost := prefix / SITE / "h5py/__init__.py").unlink()
    assert follow(doctor(status=4))["repairs"] == ["rebuild"] and lost.exists()


def test_a_failed_import_is_a_fault_in_an_env_for_the_cpu(prefix):
    (module := prefix / SITE / "tensorflow/__init__.py").unlink()
    put(module, "raise ImportError('libcudart.so.12: cannot open shared object file: No such file or directory')")
    env = prefixes.read(prefix)
    prefixes.write(replace(env, stack=replace(env.stack, cuda=None, cudnn=None, libraries=(), ptxas=False)))
    assert "import-failed" in codes(doctor(status=4), "error")
