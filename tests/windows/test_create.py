"""gpuenv on Windows Python under Wine: from a machine with no conda to the real TensorFlow 2.3 wheel on the GPU."""

import os
import shutil

import pytest

from tests.support import codes, wine, wine_stack
from tests.support.wine_stack import MACHINE

LIST_GPUS = "import tensorflow as tf; print([gpu.name for gpu in tf.config.list_physical_devices('GPU')])"
REGISTERED = "['/physical_device:GPU:0']\n"
LONG_PATHS = """
import sys, winreg
from pathlib import Path
from provisioner.building import path_length
# This process alone sees the scratch key as HKEY_LOCAL_MACHINE.
winreg.HKEY_LOCAL_MACHINE = winreg.CreateKey(winreg.HKEY_CURRENT_USER, "Software\\\\gpuenv-tests")
key = winreg.CreateKey(winreg.HKEY_LOCAL_MACHINE, r"SYSTEM\\CurrentControlSet\\Control\\FileSystem")
for value in (0, 1):
    winreg.SetValueEx(key, "LongPathsEnabled", 0, winreg.REG_DWORD, value)
    print(len(path_length.check_paths(Path("C:/" + "x" * 90))))
"""


@pytest.fixture(scope="module")
def pc():
    with wine.user("Jürgen 李 (R&D)") as user:
        yield user


@pytest.fixture(scope="module")
def created(pc):
    return wine_stack.create(pc)


@pytest.fixture
def prefix(created):
    return wine.local(created["prefix"])


@pytest.fixture
def without_hook(prefix):
    """So that a launcher has to do the work alone."""
    hook = prefix / "Lib/site-packages/_gpuenv_hook.pth"
    aside = hook.rename(hook.with_suffix(".off"))
    yield
    aside.rename(hook)


def test_detect(pc):
    found = pc.answer("detect", machine="mixed")
    assert (found["platform"], found["driver"]) == ("win-64", "550.144.03")
    assert [gpu["compute_capability"] for gpu in found["gpus"]] == ["6.1", "8.6"]


def test_plan(pc):
    assert pc.answer("plan", machine="rtx4090")["tensorflow"] == "2.10.1"
    assert pc.answer("plan", "--tf", "2.3", machine="rtx3080", status=3)["error"]["code"] == "gpu-too-new"


def test_a_deep_prefix_is_refused_before_anything_is_made(pc):
    deep = pc.home / ("x" * 100)
    assert wine_stack.create(pc, "--prefix", deep, status=2)["error"]["code"] == "path-too-long"
    assert not deep.exists()


def test_long_paths_lift_the_limit(pc):
    done = pc.run(wine.python(), "-c", LONG_PATHS)
    assert done.stdout.split() == ["1", "0"], done.stderr


def test_create(pc, created, prefix):
    assert prefix == pc.home / ".conda/envs/tf-2.3"
    assert (created["tensorflow"], created["cuda"], created["changed"]) == ("2.3.4", "10.1", True)
    assert wine.local(created["launcher"]) == prefix / "gpuenv/python.bat"
    assert wine.local(created["host_launcher"]) == prefix / "gpuenv/python.exe"
    assert (prefix / "msvcp140_1.dll").is_file()  # TensorFlow 2.1 and later import it
    assert list(prefix.glob("Lib/site-packages/tensorflow/__pycache__/__init__.*.pyc"))
    assert wine_stack.create(pc)["changed"] is False


def test_a_plain_env_falls_to_the_cpu(pc, prefix):
    """The same packages with nothing of gpuenv's, started as KNIME starts them."""
    plain = pc.home / "plain"
    shutil.copytree(prefix, plain, copy_function=os.link, ignore=shutil.ignore_patterns("*gpuenv*", "include"))
    done = pc.run(plain / "python.exe", "-c", LIST_GPUS, machine=MACHINE)
    assert done.stdout == "[]\n", done.stderr
    assert "Could not load dynamic library 'cudnn64_7.dll'" in done.stderr
    assert "Cannot dlopen some GPU libraries" in done.stderr


def test_the_bat_registers_the_gpu(pc, prefix, without_hook):
    done = pc.run("cmd", "/d", "/c", r".\python.bat", "-c", LIST_GPUS, cwd=prefix / "gpuenv", machine=MACHINE)
    assert done.stdout == REGISTERED, done.stderr


def test_the_exe_registers_the_gpu(pc, prefix, without_hook):
    done = pc.run(prefix / "gpuenv/python.exe", "-c", LIST_GPUS, machine=MACHINE)
    assert done.stdout == REGISTERED, done.stderr


def test_bare_python_registers_the_gpu(pc, prefix):
    done = pc.run(prefix / "python.exe", "-c", LIST_GPUS, machine=MACHINE)
    assert done.stdout == REGISTERED, done.stderr


@pytest.mark.extended
def test_verify_finds_the_envs_cudnn_before_a_stale_one(pc, created):
    stale = wine.compile_c(pc.home / "stale/cudnn64_7.dll", "long long cudnnGetVersion(void) { return 7001; }")
    variables = {"PATH": f"{wine.windows(stale.parent)};{wine.SYSTEM_PATH}"}
    result = pc.answer("verify", "tf-2.3", "--level", "libraries", machine=MACHINE, env=variables)
    assert result["ok"] and not codes(result, "error")


def test_a_libraries_only_env(pc):
    folder = pc.home / "R&D"
    options = ("--no-tf", "--cuda", "10.1", "--channel", wine_stack.channel(), "--prefix", folder)
    with wine_stack.micromamba_release() as release:
        assert pc.answer("create", *options, machine=MACHINE, env=release)["verification"]["ok"]
    source = '#include <windows.h>\nint main(void) { return LoadLibraryA("cudnn64_7.dll") ? 0 : 7; }'
    program = wine.compile_c(pc.home / "program.exe", source)
    assert pc.run(program).returncode == 7
    assert pc.gpuenv("run", folder, "--", program).returncode == 0
    pc.answer("remove", folder, "--yes")


@pytest.mark.extended
def test_run_list_and_remove(pc, created, prefix):
    done = pc.gpuenv("run", "tf-2.3", "--", "pip", "check")
    assert done.returncode == 0, done.stdout + done.stderr
    assert [env["prefix"] for env in pc.answer("list")["envs"]] == [created["prefix"]]
    assert pc.answer("remove", "TF-2.3", "--yes")["kept"] == []
    assert list(prefix.parent.iterdir()) == []
    assert pc.answer("list")["envs"] == []
