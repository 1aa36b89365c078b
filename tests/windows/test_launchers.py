"""The .bat and .exe launchers around a real Windows Python, under Wine."""

import json
import os
import re
import shutil
import sys

import pytest

from provisioner.activation.env_files import install
from tests.support import wine
from tests.support.powershell import powershell
from tests.support.toy_env import put, toy_env
from tests.support.wine_env import INSTALL, make

# Wine's cmd expands a variable's value a second time, so a .bat file gets % and other alphabets in separate folders.
AWKWARD = "Jürgen 李 (x86) R&D a!b! ^c.exe d"
AWKWARD_ASCII = "My envs (x86) R&D 100% %OS% a!b! ^c"
SAFE_IN_CMD = ["two words", "", 'q"r', "end\\", "!OS!", "Jürgen 李"]
UNSAFE_IN_CMD = ["a&b", "a^b", "%OS%", "50%", "a|b>c", "line\nbreak", "*.py", "x" * 9000]
REPORT = "import json, os, sys; print(json.dumps([sys.argv[1:], dict(os.environ), sys.prefix, sys.path]))"
ECHO = "import sys; sys.stdout.buffer.write(sys.stdin.buffer.read()); sys.exit(42)"
KILL = """
import psutil, subprocess, sys
child = subprocess.Popen([sys.argv[1], "-uc", "import os, time; print(os.getpid()); time.sleep(600)"], stdout=-1)
python = psutil.Process(int(child.stdout.readline()))
assert python.pid != child.pid
child.kill()
python.wait(60)
"""
WHILE_RUNNING = """
import subprocess, sys
child = subprocess.Popen([sys.argv[1] + "/gpuenv/python.exe", "-uc", "print(); input()"], stdin=-1, stdout=-1)
child.stdout.readline()
"""


@pytest.fixture(scope="module")
def pc():
    with wine.user() as user:
        yield user


@pytest.fixture(scope="module")
def prefix(pc):
    return make(pc, AWKWARD)


@pytest.fixture(scope="module")
def ascii_prefix(pc):
    return make(pc, AWKWARD_ASCII)


def bat(pc, prefix, *arguments, **options):
    """By its name alone, since cmd misreads the path of a .bat file in such a folder."""
    return pc.run("cmd", "/d", "/c", r".\python.bat", *arguments, cwd=prefix / "gpuenv", **options)


def check_activated(done, prefix):
    assert (done.returncode, done.stderr) == (0, "")
    arguments, variables, running, _ = json.loads(done.stdout)
    whole = wine.windows(prefix)
    assert running == variables["CONDA_PREFIX"] == whole
    assert variables["FROM_PACKAGE"] == "yes"
    path = variables["PATH"].split(";")
    assert path[0] == whole and path.index(rf"{whole}\Library\bin") < path.index(r"C:\windows")
    assert variables["GREETING"] == "50% & more!"
    assert variables["TF_FORCE_GPU_ALLOW_GROWTH"] == "true"
    folder = re.fullmatch("--xla_gpu_cuda_data_dir='(.*)/gpuenv/cuda'", variables["XLA_FLAGS"])[1]
    assert folder == whole.replace("\\", "/") if whole.isascii() else folder.isascii()
    return arguments, variables


@pytest.mark.parametrize("which", ["prefix", "ascii_prefix"])
def test_bat_in_an_awkward_folder(pc, which, request):
    prefix = request.getfixturevalue(which)
    path = rf'C:\Program Files (x86)\A&B;"C:\quoted";{wine.SYSTEM_PATH}'
    done = bat(pc, prefix, "-c", REPORT, *SAFE_IN_CMD, env={"PATH": path, "PYTHONHOME": r"C:\gone"})
    arguments, variables = check_activated(done, prefix)
    assert arguments == SAFE_IN_CMD
    assert r"C:\Program Files (x86)\A&B" in variables["PATH"].split(";")


def test_exe_passes_what_cmd_corrupts(pc, prefix):
    long_path = ";".join(rf"C:\some\folder\number\{number}" for number in range(400))
    variables = {"PATH": f"{wine.SYSTEM_PATH};{long_path}", "TWO_LINES": "a\nb=c", "QUOTED": 'a"&b'}
    done = pc.run(prefix / "gpuenv/python.exe", "-c", REPORT, *SAFE_IN_CMD, *UNSAFE_IN_CMD, env=variables)
    arguments, seen = check_activated(done, prefix)
    assert arguments == SAFE_IN_CMD + UNSAFE_IN_CMD
    assert seen["PATH"].endswith(long_path)
    assert (seen["TWO_LINES"], seen["QUOTED"]) == ("a\nb=c", 'a"&b')


def test_exe_keeps_pythonpath_and_is_not_confused_by_it(pc, prefix):
    (pc.home / "modules").mkdir()
    (pc.home / "modules/subprocess.py").write_text("raise SystemExit('the go-between imported this')")
    user_site = pc.home / "AppData/Roaming/Python/Python38/site-packages"
    user_site.mkdir(parents=True)
    (user_site / "mine.pth").write_text("import os; os._exit(9)")
    variables = {"PYTHONPATH": pc.home / "modules", "PYTHONHOME": r"C:\gone"}
    done = pc.run(prefix / "gpuenv/python.exe", "-c", REPORT, env=variables)
    shutil.rmtree(user_site)
    assert "PYTHONHOME" not in check_activated(done, prefix)[1]
    assert wine.windows(pc.home / "modules") in json.loads(done.stdout)[3]


def test_input_output_and_exit_status(pc, prefix):
    data = bytes(range(256)) * 40
    for done in (
        pc.run(prefix / "gpuenv/python.exe", "-c", ECHO, input=data, binary=True),
        bat(pc, prefix, "-c", ECHO, input=data, binary=True),
    ):
        assert (done.returncode, done.stdout, done.stderr) == (42, data, "")


def test_exe_passes_on_a_crash_status(pc, prefix):
    crash = "import ctypes; ctypes.windll.kernel32.ExitProcess(0xC0000005)"
    call = "import subprocess, sys; print(hex(subprocess.call(sys.argv[1:])))"
    assert pc.run(wine.python(), "-c", call, prefix / "gpuenv/python.exe", "-c", crash).stdout == "0xc0000005\n"


def test_killing_the_exe_ends_python(pc, prefix):
    done = pc.run(wine.python(), "-c", KILL, prefix / "gpuenv/python.exe")
    assert done.returncode == 0, done.stderr


def test_run_exe_takes_any_command(pc, prefix):
    launcher = prefix / "gpuenv/run.exe"
    assert check_activated(pc.run(launcher, "python", "-c", REPORT, "a&b"), prefix)[0] == ["a&b"]
    missing = pc.run(launcher, "no-such-program")
    assert missing.returncode == 127 and "can't start no-such-program" in missing.stderr
    assert pc.run(launcher).returncode == 2


def test_a_running_exe_can_be_replaced(pc):
    prefix = make(pc, "李 100% %OS%")
    done = pc.run(wine.python(), "-c", WHILE_RUNNING + INSTALL, prefix, "new")
    assert done.returncode == 0, done.stderr
    assert pc.run(prefix / "gpuenv/python.exe", "-c", "import os; print(os.getenv('GREETING'))").stdout == "new\n"


def test_gpuenv_run(pc, prefix):
    done = pc.gpuenv("run", prefix, "--", "python", "-c", REPORT, *UNSAFE_IN_CMD)
    assert check_activated(done, prefix)[0] == UNSAFE_IN_CMD


def test_env_for_cmd(pc, ascii_prefix, prefix):
    (pc.home / "start-env.bat").write_bytes(pc.gpuenv("env", ascii_prefix, "--shell", "cmd", binary=True).stdout)
    (pc.home / "work.bat").write_bytes(f'@call start-env.bat\r\n@python -c "{REPORT}"\r\n'.encode())
    check_activated(pc.run("cmd", "/d", "/c", "work.bat"), ascii_prefix)
    refused = pc.answer("env", prefix, "--shell", "cmd", status=2)["error"]
    assert "gpuenv run" in refused["hint"]


def test_env_for_powershell(pc, prefix):
    """Wine runs no PowerShell, so Linux's reads the code that gpuenv printed on Windows Python."""
    code = pc.gpuenv("env", prefix, "--shell", "powershell", binary=True).stdout.decode("ascii")
    done = powershell(pc.home, f"{code}\n& '{sys.executable}' -c '{REPORT}'")
    assert (done.returncode, done.stderr) == (0, b"")
    seen = json.loads(done.stdout)[1]
    assert seen["CONDA_PREFIX"] == seen["PATH"].split(";")[0] == wine.windows(prefix)
    assert (seen["GREETING"], seen["FROM_PACKAGE"]) == ("50% & more!", "yes")


def test_condas_powershell_script_binds_the_caps_and_stops_in_a_copy(tmp_path):
    prefix, other = tmp_path / "Jürgen's env", "file:///other/gpuenv/constraints.txt"
    env = toy_env(prefix, conda=True)
    caps = put(prefix / "gpuenv/constraints.txt").as_uri()
    install(env)
    shutil.copytree(prefix, tmp_path / "copy", symlinks=True)
    (tmp_path / "alias").symlink_to(prefix)
    show = '"$env:UV_CONSTRAINT|$env:PIP_CONSTRAINT"'
    code = "".join(f". '{tmp_path / name}/etc/conda/activate.d/zz-gpuenv.ps1'; {show}\n" for name in ("copy", "alias"))
    done = powershell(tmp_path, code, PIP_CONSTRAINT=f"/mine {other}")
    assert done.stdout.decode().splitlines() == [f"|/mine {other}", f"{caps}|{caps} /mine"]
    assert done.stderr.count(b"doctor --fix") == 1 and f"--fix '{tmp_path / 'copy'}'" in done.stderr.decode()


@pytest.fixture(scope="module")
def plain_prefix(pc):
    """Wine's cmd would expand the %20 of a space in the caps' address."""
    return make(pc, "plain")


@pytest.mark.parametrize("own", ["", r"C:\mine.txt", r"file:///C:/other/gpuenv/constraints.txt C:\mine.txt"])
def test_launchers_bind_the_caps(pc, plain_prefix, own):
    caps = "file:///" + wine.windows(plain_prefix / "gpuenv/constraints.txt").replace("\\", "/")
    variables = {"UV_CONSTRAINT": own, "PIP_CONSTRAINT": own}
    for done in (  # with -S, since the hook would cover for them
        bat(pc, plain_prefix, "-S", "-c", REPORT, env=variables),
        pc.run(plain_prefix / "gpuenv/python.exe", "-S", "-c", REPORT, env=variables),
    ):
        seen = check_activated(done, plain_prefix)[1]
        assert [seen.get(name) for name in variables] == ([rf"{caps} C:\mine.txt"] * 2 if own else [caps, None])


def test_uv_reads_the_caps_in_an_awkward_folder(pc, prefix):
    put(pc.home / "wanted.txt", "numpy>=3\n")
    uv = wine.python().parent / "Scripts/uv.exe"
    done = pc.run(
        prefix / "gpuenv/run.exe", uv, "pip", "compile", "--no-index", "--python", wine.python(), "wanted.txt"
    )
    assert done.returncode == 1 and "numpy<3" in done.stderr, done.stderr


@pytest.mark.parametrize("which", ["prefix", "plain_prefix"])
def test_a_copy_stops_and_another_path_to_the_env_works(pc, which, request):
    prefix = request.getfixturevalue(which)
    copy = shutil.copytree(prefix, pc.home / f"copy of {which}", copy_function=os.link)
    script = ("cmd", "/d", "/c", r".\zz-gpuenv.bat")
    for done in (
        bat(pc, copy, "-c", "print(1)"),
        pc.run(copy / "gpuenv/python.exe", "-c", "print(1)"),
        pc.run(copy / "python.exe", "-c", "import tensorflow; print(1)"),
        pc.run(*script, cwd=copy / "etc/conda/activate.d"),
    ):
        assert done.returncode and not done.stdout
        assert f'gpuenv doctor --fix "{wine.windows(copy)}"' in done.stderr
    (alias := pc.home / f"alias of {which}").symlink_to(prefix)
    put(pc.home / "by-alias.bat", f'@"{wine.windows(alias)}\\gpuenv\\python.bat" -c "import tensorflow; print(1)"')
    for done in (
        pc.run("cmd", "/d", "/c", "by-alias.bat"),
        pc.run(alias / "gpuenv/python.exe", "-c", "import tensorflow; print(1)"),
    ):
        assert (done.returncode, done.stdout) == (0, "1\n"), done.stderr


def test_a_copy_of_an_env_without_python_stops(pc):
    (prefix := pc.home / "cuda").mkdir()
    done = pc.run(wine.python(), "-c", INSTALL.replace('"2.3.4", "3.8"', "None, None"), prefix, "hello")
    assert done.returncode == 0, done.stderr
    shutil.copytree(prefix, pc.home / "cuda-copy")
    (pc.home / "cuda-alias").symlink_to(prefix)
    copy, alias = (pc.run("cmd", "/d", "/c", rf"cuda-{name}\gpuenv\run.bat", "echo", "1") for name in ("copy", "alias"))
    assert (copy.returncode, copy.stdout) == (125, "") and "doctor --fix" in copy.stderr
    assert (alias.returncode, alias.stdout, alias.stderr) == (0, "1\n", "")
    assert not list(pc.home.glob("cuda*/gpuenv/*.tmp"))


def test_the_hook_stops_on_a_refused_card(pc, plain_prefix):
    def imported(machine, **variables):
        return pc.run(plain_prefix / "python.exe", "-c", "import tensorflow", machine=machine, env=variables)

    assert "can't use your GeForce RTX 3080" in imported("rtx3080").stderr
    assert "can't use your NVIDIA GeForce RTX 3090" in imported("mixed", CUDA_VISIBLE_DEVICES="1").stderr
    for done in (imported("rtx2060s"), imported("rtx3080", CUDA_VISIBLE_DEVICES="-1")):
        assert (done.returncode, done.stderr) == (0, "")
