"""Windows programs, and gpuenv on Windows Python, under Wine with the simulated driver.

    with wine.user("Jürgen") as pc:
        pc.answer("detect", machine="rtx2060s")
        pc.run(wine.python(), "-c", "print(1)")

Wine's prefix and the Windows Python are made once, in the tests' cache, and several test processes may share them.
A Path among a command's words or variables is given its Windows spelling; `local` turns one back.
"""

import contextlib
import hashlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
import threading
import tomllib
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import uv
from filelock import FileLock

from provisioner.packages.pypi import pip_config
from provisioner.system import files
from provisioner.system.download import Network
from tests.support import TESTS
from tests.support.conda_tools import CACHE, UV_CACHE, executable

ROOT = CACHE / "wine"
DRIVE = ROOT / "prefix" / "drive_c"
SYSTEM_PATH = r"C:\windows\system32;C:\windows"
PARTS = TESTS / "support/windows_parts"

_OUTSIDE = dict(os.environ)  # read at import, before a test moves HOME
_CERTIFICATES = Path(_OUTSIDE.get("SSL_CERT_FILE") or "/etc/ssl/certs/ca-certificates.crt")
_RUNTIME = "msvcp140,msvcp140_1,msvcp140_2,msvcp140_atomic_wait,vcruntime140,vcruntime140_1"
_WINE = {
    **{name: _OUTSIDE[name] for name in _OUTSIDE if name in ("PATH", "HOME") or name.lower().endswith("_proxy")},
    "WINEPREFIX": str(DRIVE.parent),
    "WINEARCH": "win64",
    "WINEDEBUG": "-all",
    "LC_ALL": "C.UTF-8",
    # No offers to install Mono or Gecko, no crash dialog, and no WMI, in which Python's platform module crashes.
    "WINEDLLOVERRIDES": f"mscoree,mshtml,winedbg.exe,winemenubuilder.exe,wbemprox=;ucrtbase,{_RUNTIME}=n,b",
}


def windows(path):
    """How Windows programs spell a path of this machine."""
    inside = Path(path).is_relative_to(DRIVE)
    return (f"C:/{Path(path).relative_to(DRIVE)}" if inside else f"Z:{path}").replace("/", "\\")


def local(text):
    """The Path for a Windows path."""
    return {"C": DRIVE, "Z": Path("/")}[text[0].upper()] / text[3:].replace("\\", "/")


def compile_c(target, source, *flags):
    """Build an .exe or a .dll from C text."""
    target.parent.mkdir(parents=True, exist_ok=True)
    command = ["x86_64-w64-mingw32-gcc", "-s", *(["-shared"] if target.suffix == ".dll" else []), "-o", target]
    subprocess.run([*command, "-xc", "-", *flags], input=source.encode(), env=_WINE, check=True)
    return target


@contextlib.contextmanager
def once(name, *recipe):
    """Yields whether the cached thing `name` must be made, because it isn't there or its recipe has changed."""
    ROOT.mkdir(parents=True, exist_ok=True)
    stamp, digest = ROOT / f"{name}.made", hashlib.sha256(repr(recipe).encode()).hexdigest()
    with FileLock(ROOT / f"{name}.lock"):
        needed = not stamp.exists() or stamp.read_text() != digest
        if needed:
            stamp.unlink(missing_ok=True)
        yield needed
        stamp.write_text(digest)


def conda_env(prefix, *specs):
    """A plain Windows conda env, put together by Linux's micromamba."""
    shutil.rmtree(prefix, ignore_errors=True)
    command = [executable("micromamba"), "create", "-qy", "-p", prefix, "--platform", "win-64", "--no-pyc"]
    variables = {"CONDA_PKGS_DIRS": str(ROOT / "pkgs"), "CONDA_OVERRIDE_WIN": "10"}
    command += ["--override-channels", "-c", "conda-forge", *specs]
    subprocess.run(command, env={**_OUTSIDE, **variables}, check=True, timeout=900)
    for misplaced in prefix.glob("lib/python3*/site-packages"):  # where Linux keeps noarch packages
        shutil.copytree(misplaced, prefix / "Lib/site-packages", dirs_exist_ok=True)
    for folder in ("lib", "bin"):
        shutil.rmtree(prefix / folder, ignore_errors=True)
    return prefix


def pip_install(prefix, python_version, *requirements):
    """Add Windows wheels to a `conda_env`, with Linux's uv."""
    command = [uv.find_uv_bin(), "pip", "install", "-q", "--python", sys.executable, "--only-binary", ":all:"]
    command += ["--python-platform", "x86_64-pc-windows-msvc", "--python-version", python_version]
    variables = pip_config.uv_environment({"UV_CACHE_DIR": str(UV_CACHE), **_OUTSIDE}, Network())
    subprocess.run([*command, "--target", prefix / "Lib/site-packages", *requirements], env=variables, check=True)


@cache
def boot():
    """Make Wine's prefix: Windows 10, with the functions that Rust programs miss and the simulated driver."""
    system = DRIVE / "windows/system32"
    sources = {
        DRIVE / "start.exe": PARTS / "start.c",
        system / "bcryptprimitives.dll": TESTS / "support/simgpu/bcryptprimitives.c",
        system / "nvcuda.dll": TESTS / "support/simgpu/driver.c",
        system / "nvml.dll": TESTS / "support/simgpu/driver.c",
    }
    with once("prefix", *(source.read_text() for source in sources.values())) as needed:
        if needed:
            _serve()
            _quietly("wine", "winecfg", "-v", "win10").check_returncode()
            (system / "DriverStore/FileRepository").mkdir(parents=True, exist_ok=True)  # micromamba.exe lists it
            for target, source in sources.items():
                compile_c(target, source.read_text(), "-ladvapi32")


@cache
def python():
    """Windows Python 3.11, which imports this checkout and gpuenv's dependencies."""
    boot()
    prefix = DRIVE / "python"
    needs = tomllib.loads((TESTS.parent / "pyproject.toml").read_text())["project"]["dependencies"]
    with once("python") as needed:
        if needed:
            conda_env(prefix, "python=3.11", "micromamba=2.3.3")
            (ROOT / "dependencies.made").unlink(missing_ok=True)
    with once("dependencies", needs, str(TESTS.parent)) as needed:
        if needed:
            pip_install(prefix, "3.11", *needs)
            (prefix / "Lib/site-packages/checkout.pth").write_text(windows(TESTS.parent))
            (prefix / "Scripts").mkdir(exist_ok=True)
            shutil.copy(prefix / "Lib/site-packages/bin/uv.exe", prefix / "Scripts")
    # Checkouts that are tested at the same time share this Python, so each names itself to it.
    own = "import os, sys; sys.path[:0] = filter(None, [os.environ.get('TESTED_CHECKOUT')])"
    files.write(prefix / "Lib/site-packages/tested-checkout.pth", own)
    return prefix / "python.exe"


def run(*command, machine=None, env=None, input=b"", cwd=None, timeout=900, binary=False):
    """Run a Windows program on one of simgpu's machines. `env` adds variables; an empty one is unset."""
    boot()
    with FileLock(ROOT / "server.lock"):
        _serve()
    words = [_spelled(word) for word in command]
    variables = {"PATH": SYSTEM_PATH, "TESTED_CHECKOUT": TESTS.parent, **_driver(machine), **(env or {})}
    settings = {f"START_SET_{name}": _spelled(value) for name, value in variables.items()}
    if "USERNAME" in variables:  # Wine finds the Start menu and the other known folders by the Linux user's name
        settings["USER"] = variables["USERNAME"]
    settings["START_COMMAND"] = subprocess.list2cmdline(words)
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)  # Python can't write to a Linux file
    child = subprocess.Popen(["wine", r"C:\start.exe"], env=_WINE | settings, cwd=cwd or DRIVE, bufsize=0, **pipes)
    out, err = bytearray(), bytearray()
    jobs = [(_feed, child.stdin, input), (_drain, child.stdout, out), (_drain, child.stderr, err)]
    threads = [threading.Thread(target=job, args=arguments, daemon=True) for job, *arguments in jobs]
    for thread in threads:
        thread.start()
    try:
        child.wait(timeout)
    except subprocess.TimeoutExpired:
        raise AssertionError(f"{words} didn't end:\n{(out + err).decode(errors='replace')}") from None
    finally:
        child.kill()
    for thread in threads:
        thread.join(2)  # one of Wine's own services may have inherited a pipe
    stdout = bytes(out) if binary else _text(out)
    return subprocess.CompletedProcess(words, child.returncode, stdout, _text(err))


@dataclass
class User:
    """A Windows account with a home folder of its own."""

    home: Path
    env: dict = field(default_factory=dict)

    def run(self, *command, env=None, **options):
        return run(*command, env={**self.env, **(env or {})}, **{"cwd": self.home, **options})

    def gpuenv(self, *arguments, **options):
        done = self.run(python(), "-m", "provisioner", *arguments, **options)
        assert "internal-error" not in str(done.stdout) and "gpuenv hit a bug" not in done.stderr, done.stderr
        return done

    def answer(self, *arguments, status=0, **options):
        """The JSON that a command prints, which must end with this exit status."""
        done = self.gpuenv(*arguments, "--json", **options)
        assert done.returncode == status, done.stderr + done.stdout
        return json.loads(done.stdout)


@contextlib.contextmanager
def user(name="ann"):
    """A new account, deleted afterwards. All accounts share one download cache."""
    boot()
    parent = Path(tempfile.mkdtemp(prefix="", dir=DRIVE / "users"))
    home = parent / name
    folders = {"APPDATA": "AppData/Roaming", "LOCALAPPDATA": "AppData/Local", "TEMP": "Temp", "TMP": "Temp"}
    variables = {variable: home / folder for variable, folder in folders.items()}
    for folder in variables.values():
        folder.mkdir(parents=True, exist_ok=True)
    # uv.exe can't check a certificate through Wine's store. Given as pip's setting, the file reaches uv alone:
    # micromamba.exe is the other way round.
    variables |= {"PIP_CERT": _CERTIFICATES, "PIP_INDEX_URL": pip_config.pip_settings(_OUTSIDE).get("index-url", "")}
    try:
        yield User(home, {**variables, "USERPROFILE": home, "HOME": "", "GPUENV_CACHE": DRIVE / "cache"})
    finally:
        shutil.rmtree(parent, ignore_errors=True)


def _serve():
    """Start Wine's server and services with no pipe to hold open. They end by themselves after an idle minute."""
    DRIVE.parent.mkdir(parents=True, exist_ok=True)
    if _quietly("wineserver", "-p60").returncode == 0:
        _quietly("wine", "wineboot").check_returncode()


def _quietly(*command):
    nowhere = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    return subprocess.run(command, env=_WINE, timeout=600, start_new_session=True, **nowhere)


def _driver(machine):
    if machine is None:
        return {}
    facts = json.loads((TESTS / "support/simgpu/machines.json").read_text())[machine]
    return {f"SIMGPU_{key.upper()}": ";".join(value) if key == "gpus" else value for key, value in facts.items()}


def _spelled(value):
    return windows(value) if isinstance(value, Path) else str(value)


def _text(data):
    return data.decode("utf-8", "replace").replace("\r\n", "\n")


def _feed(pipe, data):
    with contextlib.suppress(BrokenPipeError), pipe:
        while data:
            data = data[pipe.write(data) :]


def _drain(pipe, into):
    with pipe:
        while chunk := pipe.read(65536):
            into += chunk
