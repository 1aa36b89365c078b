"""A real venv with small C libraries where CUDA's would be, for the tests of activation."""

import json
import os
import subprocess
import sys
import venv
from pathlib import Path

from provisioner.model import LINUX, Env, Library, Machine, Stack
from tests.support import TESTS

PYTHON = "{}.{}".format(*sys.version_info)
SITE = f"lib/python{PYTHON}/site-packages"
AWKWARD = 'Jürgen\'s "env" $HOME `id` & 100% \\ [a]* @@prefix@@'
DUMP = "import json, os; print(json.dumps(dict(os.environ)))"

# Like the real ones, TensorFlow opens cuDNN by name, and cuDNN opens its parts by name when first used.
TENSORFLOW = 'import ctypes\ncudnn = ctypes.CDLL("libcudnn.so.8")\nversions = cudnn.version(), cudnn.part_version()\n'
CUDNN = """#include <dlfcn.h>
int version(void) { return %d; }
int part_version(void) { return ((int (*)(void))dlsym(dlopen("libcudnn_ops.so.8", RTLD_NOW), "ops"))(); }
"""


def compile_library(path, source, *needs):
    path.parent.mkdir(parents=True, exist_ok=True)
    flags = ["-shared", "-fPIC", f"-Wl,-soname,{path.name}", "-Wl,--no-as-needed"]
    subprocess.run(["cc", *flags, "-o", path, "-xc", "-", "-xnone", *needs, "-ldl"], input=source.encode(), check=True)
    return path


def build_cudnn(folder, version):
    helper = compile_library(folder / "libhelper.so.1", f"int helper(void) {{ return {version}; }}")
    compile_library(folder / "libcudnn_ops.so.8", "int helper(void); int ops(void) { return helper(); }", helper)
    compile_library(folder / "libcudnn.so.8", CUDNN % version)
    (folder / "libcudnn.so").symlink_to("libcudnn.so.8")
    return folder


def put(path, text="", mode=0o644):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(mode)
    return path


def toy_env(prefix, *, conda=False, **changes):
    """With `conda`, it is laid out as conda's envs are, and borrows this Python."""
    if conda:
        put(prefix / "conda-meta/history")
        (prefix / "bin").mkdir()
        (prefix / "bin/python").symlink_to(os.path.realpath(sys.executable))
    else:
        venv.create(prefix, symlinks=True, system_site_packages=True)  # which lets user site-packages in
    put(prefix / SITE / "tensorflow/__init__.py", TENSORFLOW)
    put(prefix / SITE / "nvidia/cuda_nvcc/bin/ptxas", "#!/bin/sh\necho own ptxas\n", 0o755)
    put(prefix / SITE / "nvidia/cuda_nvcc/nvvm/libdevice/libdevice.10.bc", "bitcode")
    stack = {"tensorflow": "2.10.1", "python": PYTHON, "cuda": "11.2", "cudnn": "8.1"}
    stack["libraries"] = (Library("cudnn", "libcudnn.so.8"),)
    return Env(str(prefix), Stack(LINUX, **{**stack, **changes}), Machine(LINUX))


def start(*command, stdin="", **variables):
    """Run a command in a bare environment."""
    environment = {"PATH": "/usr/bin:/bin", "HOME": os.environ["HOME"], "LANG": "C.UTF-8", **variables}
    return subprocess.run(command, env=environment, input=stdin, capture_output=True, text=True, timeout=60)


def output(*command, **variables):
    result = start(*command, **variables)
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout.strip()


def seen(*command, **variables):
    """The environment of a Python that `command` starts."""
    return json.loads(output(*command, "-c", DUMP, **variables))


def tree(prefix):
    return sorted(Path(prefix).rglob("*"))


def plain_venv(prefix, *installed):
    venv.create(prefix, symlinks=True)
    for name in installed:
        put(next(prefix.glob("lib/*/site-packages")) / f"{name}.dist-info/METADATA")
    return prefix


def gpuenv_run(env):
    """The words that start a command as `gpuenv run` does, in an env that has no record."""
    code = (
        f"import sys; sys.path.insert(0, {str(TESTS.parent)!r})\n"
        "from provisioner.errors import GpuenvError\n"
        "from provisioner.model import *; from provisioner.operations.run import run\n"
        f"try: run({env!r}, sys.argv[1:])\n"
        "except GpuenvError as error: sys.exit(error.code)"
    )
    return sys.executable, "-c", code
