"""What a rebuild takes over from the old env, and when the old env may go."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support import answer, codes, gpuenv, tiny
from tests.support.doctor import finding
from tests.support.installed import conda_packages, python_packages, state
from tests.support.tiny import NAME, create
from tests.support.toy_env import SITE, put


@pytest.fixture
def prefix(mirror):
    return Path(create("--verify", "none")["prefix"])


def pip(*words, env=NAME):
    done = gpuenv("run", env, "--", "python", "-m", "pip", *words)
    assert done.returncode == 0, done.stderr


def publish(mirror, *wheel, **more):
    file = tiny.wheel(mirror.root, *wheel, **more)
    tiny.index_wheels(mirror.root)
    return file


def test_added_packages_stay_through_every_rebuild_until_fresh(prefix, mirror, tools):
    publish(mirror, "plots", "1.0", ["tqdm"])
    pip("install", "plots")
    subprocess.run([tools["micromamba"], "install", "-qy", "-p", prefix, "hello"], check=True, capture_output=True)
    publish(mirror, "plots", "2.0")
    for _ in range(2):
        made = create("--replace")
        assert finding(made, "packages-kept")["evidence"] == ["hello 1.0", "plots 1.0"] and "drift" not in codes(made)
        assert {"plots-1.0", "tqdm-4.0.0"} <= python_packages(prefix) and "hello-1.0-0" in conda_packages(prefix)
    assert create()["changed"] is False and create("--update")["changed"] is False
    assert create("--fresh", status=2)["error"]["code"] == "conflicting-options"
    gone = finding(create("--replace", "--fresh"), "packages-removed")["evidence"]
    assert gone == ["hello 1.0 0 (conda)", "plots 1.0 (pip)"] and "plots-1.0" not in python_packages(prefix)


def test_an_added_package_from_another_channel_comes_from_there_again(prefix, mirror, tools):
    tiny.conda_package(mirror.root / "private/lab", "hello", "1.0", {"bin/hello": "#!/bin/sh\necho ours\n"})
    install = [tools["micromamba"], "install", "-qy", "-p", prefix, "-c", f"{mirror.url}/private/lab", "hello"]
    subprocess.run(install, check=True, capture_output=True)
    create("--replace")
    assert gpuenv("run", NAME, "--", "hello").stdout == "ours\n"


def test_a_package_from_a_file_comes_from_that_file_and_never_from_the_index(prefix, mirror, tmp_path):
    wheel = tiny.wheel(prefix / "share", "tqdm", "4.0.0", source="ours = True\n")
    pip("install", wheel)
    create("--replace")
    assert (prefix / SITE / "tqdm/__init__.py").read_text() == "ours = True\n"
    assert finding(answer("export", NAME, "--format", "requirements"), "left-out")["evidence"] == [wheel.as_uri()]
    wheel.unlink()
    before = state(prefix)
    error = create("--replace", status=1)["error"]
    assert str(wheel) in error["message"] and "--fresh" in error["hint"] and state(prefix) == before


def test_an_added_package_that_cannot_fit_stops_the_rebuild_before_it_starts(prefix, mirror):
    publish(mirror, "dated", "1.0", ["numpy<2.1"])
    pip("install", "dated")
    before = state(prefix)
    error = create("--replace", "--pip", "numpy>=2.1", status=1)["error"]
    assert error["code"] == "added-package" and "dated==1.0" in error["message"] and "--fresh" in error["hint"]
    assert create("--replace", "--pip", "nosuchthing", status=1)["error"]["code"] == "unsolvable"
    assert state(prefix) == before
    assert create("--replace", "--pip", "numpy>=2.1", "--fresh")["ok"]


def test_settings_stay_until_fresh(prefix):
    script = put(prefix / "etc/conda/activate.d/mine.sh", "export FROM_SCRIPT=1\n")
    put(prefix / "conda-meta/state", json.dumps({"env_vars": {"FROM_CONDA": "2"}}))
    limits, pins, config = (prefix / name for name in ("gpuenv/constraints.txt", "conda-meta/pinned", "pip.conf"))
    written = [file.read_text() for file in (limits, pins, config)]
    limits.write_text("".join(line for line in written[0].splitlines(True) if "protobuf" not in line) + "numpy<2.1\n")
    pins.write_text(written[1] + "hello 1.*\n")
    put(config, written[2] + "# mine\ntimeout = 99\n", 0o600)
    edited = [file.read_text() for file in (limits, pins, config)]
    pip("install", "modest==2.0.0")  # which needs the lifted cap
    show = ("run", NAME, "--", "sh", "-c", 'echo "$FROM_SCRIPT$FROM_CONDA"')

    create("--replace")
    assert [file.read_text() for file in (limits, pins, config)] == edited and config.stat().st_mode & 0o777 == 0o600
    assert {"modest-2.0.0", "numpy-2.0.0"} <= python_packages(prefix) and gpuenv(*show).stdout == "12\n"
    create("--replace", "--fresh")
    assert [file.read_text() for file in (limits, pins, config)] == written
    assert script.exists() and gpuenv(*show).stdout == "1\n"


@pytest.mark.parametrize("first", [("--for", "jupyter"), ("--pip", "ipykernel")], ids=["profile", "package"])
def test_a_registered_kernel_keeps_what_it_needs(first, mirror):
    publish(mirror, "ipykernel", "6.0")
    prefix = create(*first, "--name", NAME)["prefix"]
    answer("register", NAME, "jupyter")
    for more in ((), ("--fresh",)):
        assert create("--replace", *more)["changed"] and "ipykernel-6.0" in python_packages(prefix)
    assert create("--update")["changed"] is False
    answer("unregister", NAME, "jupyter")
    assert create("--replace")["changed"] and "ipykernel-6.0" not in python_packages(prefix)


def test_an_env_from_a_lock_returns_to_it_and_names_what_it_takes_out(prefix, mirror, tmp_path):
    publish(mirror, "ipykernel", "6.0")
    replay = (
        "create",
        "--lock",
        shutil.copy(prefix / "gpuenv/lock.yml", tmp_path),
        "--name",
        "lab",
        "--verify",
        "none",
    )
    lab = answer(*replay)["prefix"]
    pip("install", "tqdm", "ipykernel", env="lab")
    answer("register", "lab", "jupyter")
    made = answer(*replay, "--replace")
    assert finding(made, "packages-removed")["evidence"] == ["ipykernel 6.0 (pip)", "tqdm 4.0.0 (pip)"]
    assert finding(made, "host-needs")["evidence"] == ["ipykernel"] and python_packages(lab) == python_packages(prefix)


@pytest.mark.parametrize("machine", [None, "h100"])
def test_a_new_env_that_fails_its_check_leaves_the_old_one(machine, prefix, mirror):
    put(prefix / "share/mine", "mine")
    publish(mirror, "keras", "2.0.0")
    (mirror.root / "files/tensorflow-2.22.0-py3-none-any.whl").unlink()
    broken = tiny.wheel(mirror.root, "tensorflow", "2.22.0", source="raise ImportError('broken')")
    broken.rename(broken.with_name("tensorflow-2.22.0-1-py3-none-any.whl"))
    tiny.index_wheels(mirror.root)
    before = state(prefix)
    made = create("--replace", status=4, machine=machine)
    assert (made["ok"], made["changed"], codes(made, "error")[-1]) == (False, False, "old-env-kept")
    assert state(prefix) == before and os.listdir(prefix.parent) == [NAME]


def test_a_fault_of_the_machine_that_both_envs_have_does_not_keep_the_old_one(prefix):
    hidden = {"machine": "h100", "env": {"CUDA_VISIBLE_DEVICES": "-1"}}
    made = create("--replace", "--pip", "tqdm", status=4, **hidden)
    assert (made["changed"], codes(made, "error")) == (True, ["gpu-hidden"]) and "tqdm-4.0.0" in python_packages(prefix)


def test_an_edit_reaches_no_new_env_and_is_named_where_it_shows(prefix):
    edited = [prefix / "share/cuda-nvrtc.txt", prefix / SITE / "keras/__init__.py"]
    whole = [file.read_text() for file in edited]
    for file in edited:
        assert file.stat().st_nlink > 1
        file.write_text(file.read_text().upper())  # of the same size
    (prefix / SITE / "h5py/__init__.py").touch()
    second = create("--name", "second")
    assert [Path(second["prefix"], file.relative_to(prefix)).read_text() for file in edited] == whole
    assert "drift" not in codes(second)
    for result in (answer("verify", NAME, "--level", "libraries", machine="h100"), answer("doctor", NAME), create()):
        assert finding(result, "drift")["evidence"] == sorted(map(str, edited))


@pytest.mark.parametrize(
    "how", [os.rename, lambda *paths: shutil.copytree(*paths, symlinks=True)], ids=["moved", "copied"]
)
def test_an_env_in_another_place_is_not_ready_until_it_is_rebuilt(how, prefix):
    place = prefix.with_name("other")
    how(prefix, place)
    assert {env["name"]: env["ready"] for env in answer("list")["envs"]}["other"] is False
    error = answer("verify", "other", status=4)["error"]
    assert error["code"] == "env-moved" and "doctor --fix" in error["hint"]
    assert "Building" in gpuenv("create", *tiny.STACK, "--name", "other", "--verify", "libraries").stderr
    assert gpuenv("run", "other", "--", "python", "-c", "import sys; print(sys.prefix)").stdout == f"{place}\n"
    assert str(prefix) not in (place / "pip.conf").read_text()


def test_a_gpu_env_is_not_verified_where_there_is_no_card(mirror):
    made = create()
    assert (made["ok"], made["gpu_verified"]) == (True, False)
    check = ("verify", NAME, "--level", "libraries")
    assert codes(answer(*check, status=4), "error") == ["no-gpu"]
    assert codes(answer(*check, "--allow-cpu"), "warning") == ["verified-on-cpu"]
    assert create(machine="h100")["gpu_verified"] is True


def test_an_export_is_the_env_as_it_is_now(prefix, tools):
    pip("install", "tqdm", "numpy==2.0.0")
    pip("uninstall", "--yes", "keras")
    subprocess.run([tools["micromamba"], "install", "-qy", "-p", prefix, "hello"], check=True, capture_output=True)
    text = answer("export", NAME, "--format", "requirements")["text"]
    pins = {line.split()[0].replace("==", "-") for line in text.splitlines() if "--hash=sha256:" in line}
    assert pins == python_packages(prefix) and "tqdm-4.0.0" in pins
    assert "/hello-1.0-0.tar.bz2#" in answer("export", NAME, "--format", "explicit")["text"]


def test_an_env_from_before_a_cap_was_known_is_brought_up_to_date(prefix):
    for name in ("record.json", "lock.yml", "constraints.txt"):
        file = prefix / "gpuenv" / name
        file.write_text(file.read_text().replace("numpy<2.6", "numpy<3"))
    assert [create()["changed"] for _ in range(2)] == [True, False]
    assert "numpy<3" not in (prefix / "gpuenv/constraints.txt").read_text()
