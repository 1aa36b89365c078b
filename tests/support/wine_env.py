"""A small Windows env with gpuenv's launchers, under Wine."""

import json
import os
import shutil

from tests.support import wine
from tests.support.toy_env import put

INSTALL = """
import sys
from provisioner.model import *
from provisioner.activation import env_files
from provisioner.envs import prefixes
stack = Stack(WINDOWS, "2.3.4", "3.8", "10.1", "7.6.5", variables=(("GREETING", sys.argv[2]),))
env = Env(sys.argv[1], stack, Machine(WINDOWS))
prefixes.write(env)
env_files.install(env)
"""


def make(pc, name):
    """Python 3.8 with gpuenv's launchers, a package's activation script, caps, and an empty TensorFlow."""
    with wine.once("python-3.8") as needed:
        if needed:
            wine.conda_env(wine.DRIVE / "python-3.8", "python=3.8")
    prefix = pc.home / name
    unused = shutil.ignore_patterns("tcl*", "tk*", "test", "site-packages", "include", "idlelib", "lib2to3", "share")
    shutil.copytree(wine.DRIVE / "python-3.8", prefix, ignore=unused, copy_function=os.link)
    (prefix / "Library/bin/libdevice.10.bc").write_text("bitcode")
    (prefix / "etc/conda/activate.d").mkdir(parents=True, exist_ok=True)
    put(prefix / "gpuenv/constraints.txt", "numpy<3\n")
    put(prefix / "Lib/site-packages/tensorflow/__init__.py")
    script = b"echo noise\r\nif defined CONDA_PREFIX set FROM_PACKAGE=yes\r\n"
    (prefix / "etc/conda/activate.d/package.bat").write_bytes(script)
    done = pc.run(wine.python(), "-c", INSTALL, prefix, "50% & more!")
    assert done.returncode == 0, done.stderr
    return prefix


def run_as_reticulate(pc, prefix, code, **options):
    """Register the env with R, and run code as reticulate would with that setting. There is no R for Wine here."""
    pc.answer("register", prefix, "r", "--output", pc.home / ".Renviron")
    python = wine.local((pc.home / ".Renviron").read_text().split("'")[1])
    assert not (python.parent / "conda-meta").exists()  # or else reticulate wants conda.exe
    path = {"PATH": f"{wine.windows(python.parent)};{wine.SYSTEM_PATH}"}
    home = pc.run(python, "-c", "import json, sys; print(json.dumps(sys.prefix))", env=path).stdout
    [dll] = wine.local(json.loads(home)).glob("python3?*.dll")
    r = wine.compile_c(pc.home / "r/r.exe", (wine.PARTS / "embed.c").read_text(), "-municode")
    return pc.run(r, dll, python, dll.parent, code, env=path, **options)
