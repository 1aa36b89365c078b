"""gpuenv-setup.exe and gpuenv-windows.zip, built from this checkout and used under Wine."""

import json
import os
import subprocess
import sys

import pytest

from provisioner import __version__
from tests.support import TESTS, bundles, jvm, wine, wine_stack
from tests.support.conda_tools import CACHE
from tests.support.installer import EXPAND_SZ, account, files_in, registry, silently, uninstall, use_own_cache
from tests.support.knime import new_workspace, prefs
from tests.support.toy_env import put

VERSION = f"gpuenv {__version__}\n"
USUAL = "AppData/Local/Programs/gpuenv"
LONG_PATH = ";".join(rf"%USERPROFILE%\Prögram 李 {number}\bin" for number in range(300)) + ";"
WHILE_RUNNING = """
import subprocess, sys
with subprocess.Popen([sys.argv[1], "--help"], stdin=-1, stdout=-1) as guide:
    assert any(b"Press Enter" in line for line in guide.stdout)
    print(subprocess.call([sys.argv[2], "/S"]), subprocess.call(sys.argv[3]), guide.poll())
"""
OWN_CHILD = """
from provisioner.system import process
command, variables = process.own_python("-c", "import provisioner, typer")
raise SystemExit(process.run(command, env=variables).status)
"""
_OUTSIDE = dict(os.environ)  # read at import, before a test moves HOME


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installer")
    command = [sys.executable, TESTS.parent / "scripts/dev.py", "installer", "-o", "new folder"]
    variables = {**_OUTSIDE, "GPUENV_HOME": str(folder / "home"), "GPUENV_CACHE": str(CACHE)}
    subprocess.run(command, cwd=folder, env=variables, check=True)
    return folder / "new folder"


@pytest.fixture(scope="module")
def setup(built):
    return built / "gpuenv-setup.exe"


@pytest.fixture(scope="module")
def portable(built):
    with wine.user() as pc:
        yield bundles.unpacked(built / "gpuenv-windows.zip", pc.home / "Jürgen 李 (R&D)") / "gpuenv"


@pytest.fixture(scope="module")
def python(portable):
    return portable / "runtime/python.exe"


def test_the_portable_copy_sees_the_card_whatever_other_python_is_set_up(built, portable):
    assert [file.stat().st_size < 80e6 for file in built.iterdir()] == [True, True]
    with wine.user() as pc:
        put(pc.home / "other/typer.py", "raise SystemExit('the wrong typer')")
        other = dict.fromkeys(("PYTHONHOME", "PYTHONPATH"), pc.home / "other")
        done = pc.run(portable / "bin/gpuenv.exe", "detect", machine="rtx4060", env=other)
        assert pc.run(portable / "runtime/python.exe", "-I", "-c", OWN_CHILD, env=other).returncode == 0
    assert done.returncode == 0 and "RTX 4060" in done.stdout, done.stderr


def test_its_own_micromamba_builds_in_a_home_folder_beyond_ascii(portable, python):
    with wine.user("Jürgen 李") as pc:
        use_own_cache(pc, python)
        options = ("--no-tf", "--cuda", "10.1", "--channel", wine_stack.channel(), "--json")
        done = pc.run(portable / "bin/gpuenv.exe", "create", *options, machine=wine_stack.MACHINE)
        assert done.returncode == 0 and json.loads(done.stdout)["verification"]["ok"], done.stderr + done.stdout
        assert "Fetching micromamba" not in done.stderr and list(pc.home.glob("gpuenv/cache/*/*/micromamba.exe"))


def test_installing_upgrading_and_removing(setup, python):
    with account("Jürgen Müller", python, LONG_PATH) as pc:
        folder = pc.home / USUAL
        commands = folder / "gpuenv-bin"
        assert silently(pc, setup) == 0
        path, app = registry(python)
        assert path == [f"{wine.windows(commands)};{LONG_PATH}", EXPAND_SZ]
        assert (app["DisplayName"], app["DisplayVersion"]) == ("gpuenv", __version__)
        assert wine.local(app["UninstallString"].strip('"')).is_file()
        (shortcut,) = pc.home.glob("AppData/Roaming/**/Start Menu/Programs/*.lnk")
        assert rb"gpuenv-bin\gpuenv-guide.exe" in shortcut.read_bytes()

        # An older copy has a module that the new one lacks.
        put(folder / "gpuenv-runtime-1/Lib/stale.py")
        listed = folder / "gpuenv-runtime-1/gpuenv-files.txt"
        listed.write_bytes("Lib\\stale.py\r\n".encode("utf-16-le") + listed.read_bytes())

        def installed():
            return {name for name in files_in(folder) if "__pycache__" not in name}

        before = installed()
        remove = f"{app['QuietUninstallString']} _?={wine.windows(folder)}"
        done = pc.run(python, "-c", WHILE_RUNNING, commands / "gpuenv-guide.exe", setup, remove)
        assert done.stdout.split() == ["3", "3", "None"], done.stderr
        assert installed() == before

        assert silently(pc, setup) == 0
        assert installed() == {name.replace("runtime-1", "runtime-2") for name in before if "stale.py" not in name}
        assert not (folder / "gpuenv-runtime-1").exists() and registry(python)[0] == path
        assert pc.run("cmd", "/c", "gpuenv", "--version", env={"PATH": commands}).stdout == VERSION
        done = pc.run(commands / "gpuenv-guide.exe", "--help", input=b"\n")
        assert "Usage: gpuenv setup" in done.stdout, done.stderr

        assert uninstall(pc, folder) == 0
        assert registry(python) == [[LONG_PATH, EXPAND_SZ], {}]
        assert not folder.exists() and not shortcut.exists()


def test_a_chosen_folder_keeps_the_users_files(setup, python):
    with account("O'Neill 李", python) as pc:
        folder = pc.home / "My R&D tools"
        theirs = {"thesis.docx", "uninstall.exe", "bin/gpuenv.exe", "gpuenv-runtime-1/Lib/os.py"}
        for name in theirs:
            put(folder / name, "mine")
        assert silently(pc, setup, f"/D={wine.windows(folder)}") == 0
        theirs |= {"gpuenv-bin/own.bat", "gpuenv-runtime-2/Lib/site-packages/own.py"}
        for name in theirs:
            if not (folder / name).exists():
                put(folder / name, "mine")

        assert registry(python)[0] == [wine.windows(folder / "gpuenv-bin"), EXPAND_SZ]
        assert uninstall(pc, folder) == 0 and registry(python) == [None, {}]
        assert files_in(folder) == theirs and {(folder / name).read_text() for name in theirs} == {"mine"}


@pytest.mark.extended
def test_an_upgrade_finds_the_chosen_folder_and_can_move_from_it(setup, python):
    with account("ann", python) as pc:
        first, second = pc.home / "first", pc.home / "second"
        assert silently(pc, setup, f"/D={wine.windows(first)}") == silently(pc, setup) == 0
        assert [path.name for path in first.glob("*runtime*")] == ["gpuenv-runtime-2"]
        assert silently(pc, setup, f"/D={wine.windows(second)}") == 0 and not first.exists()
        assert registry(python)[0] == [wine.windows(second / "gpuenv-bin"), EXPAND_SZ]
        assert pc.run(second / "gpuenv-bin/gpuenv.exe", "--version").stdout == VERSION


@pytest.mark.extended
def test_a_failed_upgrade_leaves_the_earlier_copy_and_a_damaged_one_can_be_removed(setup, python):
    with account("ann", python) as pc:
        folder = pc.home / USUAL
        assert silently(pc, setup) == 0
        before = files_in(folder), registry(python)
        assert silently(pc, setup, "/D=relative") == 2
        for place in (put(pc.home / "a file") / "below", pc.home / "a;b"):
            assert silently(pc, setup, f"/D={wine.windows(place)}") == 2
            assert (files_in(folder), registry(python)) == before and not place.exists()

        guide = folder / "gpuenv-bin/gpuenv-guide.exe"
        guide.unlink()
        guide.mkdir()  # so the second launcher can't be written, after the first was
        assert silently(pc, setup) == 2 and not (folder / "gpuenv-runtime-2").exists()
        assert pc.run(folder / "gpuenv-bin/gpuenv.exe", "--version").stdout == VERSION

        guide.rmdir()
        (folder / "gpuenv-runtime-1/python.exe").unlink()  # as an antivirus program may
        assert uninstall(pc, folder) == 0 and not folder.exists() and registry(python)[1] == {}


_PROPERTY = "int %sGetProperty(int which, int *value) { *value = which ? 2 : %d; return 0; }"
_MAJORS = {"cublas": 11, "cublasLt": 11, "cufft": 10, "curand": 10, "cusolver": 11, "cusparse": 11}
CUDA_11 = {
    ("cudatoolkit", "11.2.2"): {
        "cudart64_110.dll": "int cudaRuntimeGetVersion(int *value) { *value = 11020; return 0; }",
        **{f"{name}64_{major}.dll": _PROPERTY % (name, major) for name, major in _MAJORS.items()},
    },
    ("cudnn", "8.1.0.77"): {
        "cudnn64_8.dll": "long long cudnnGetVersion(void) { return 8100; }",
        **{
            f"cudnn_{part.lower()}_{use.lower()}64_8.dll": f"int cudnn{part}{use}VersionCheck(void) {{ return 0; }}"
            for part in ("Ops", "Cnn", "Adv")
            for use in ("Infer", "Train")
        },
    },
}
SHOW = "import tensorflow as tf; print(tf.__version__, len(tf.config.experimental.list_physical_devices('GPU')))"


@pytest.mark.extended
@pytest.mark.timeout(3600)
def test_from_a_bare_pc_to_knime_on_the_gpu(setup, python):
    with wine.once("java") as needed:
        if needed:
            wine.conda_env(wine.DRIVE / "java", "openjdk=17")
    java = [wine.DRIVE / "java/Library/lib/jvm/bin/java.exe", "-Xint", "-cp", jvm.classes(), "Host"]
    with account("Jürgen Müller", python) as pc, wine.user() as company:
        channel = wine_stack.build_channel(company.home / "stand-ins", CUDA_11)
        workspace = new_workspace(pc.home / "knime-workspace")
        assert pc.run("cmd", "/c", "python", "-V").returncode != 0
        assert silently(pc, setup) == 0

        use_own_cache(pc, python)
        pc.env["PATH"] = f"{wine.SYSTEM_PATH};{registry(python)[0][0]}"
        # The simulated driver runs no kernel.
        words = ("cmd", "/c", "gpuenv", "setup", "knime", "--yes", "--verify", "libraries", "--json")
        done = pc.run(*words, "--channel", channel, machine="rtx4060", timeout=3000)
        assert done.returncode == 0, done.stderr + done.stdout
        assert [env["state"] for env in json.loads(done.stdout)["envs"]] == ["gpu-seen", "gpu-seen"]

        assert uninstall(pc, pc.home / USUAL) == 0 and not (pc.home / USUAL).exists()
        script = put(pc.home / "show.py", SHOW)
        for key, version in (("manualConfig", "1.15.5"), ("tf2ManualConfig", "2.10.1")):
            done = pc.run(*java, "test", prefs(workspace), key, script, machine="rtx4060")
            assert done.stdout.split() == [version, "1"], done.stderr
