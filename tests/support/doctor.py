"""What the tests of doctor share: its printed commands, and setups that gpuenv didn't make."""

import os
import re
import shlex
import venv

from provisioner.catalog.load import load_catalog
from provisioner.model import LINUX
from tests.support.toy_env import SITE, compile_library, put

# Like the real one, it opens its libraries by name, and lists no GPU unless all of them load.
TENSORFLOW = """import ctypes
from types import SimpleNamespace as Names
__version__ = {version!r}
errors, load_op_library = Names(NotFoundError=OSError), ctypes.CDLL
test = Names(is_built_with_cuda=lambda: {gpu})
def _devices(kind):
    try:
        handles = [ctypes.CDLL(file) for file in {files}]
    except OSError:
        return []
    return ["GPU:0"] if {gpu} and not handles[0].cuInit(0) else []
config = Names(experimental=Names(list_physical_devices=_devices))
"""


def finding(result, code):
    return next(each for each in result["findings"] if each["code"] == code)


def printed(result, code=None):
    """The commands in a finding's cure, by default the cause's, as text."""
    return re.findall(r":  (\S.*)", finding(result, code or result["cause"])["fix"])


def arguments(command):
    program, *rest = shlex.split(command)
    assert program == "gpuenv"
    return rest


def row(result, name):
    return next(each for each in result["libraries"] if each["name"] == name)


def snapshot(folder):
    paths = (os.path.join(parent, name) for parent, dirs, files in os.walk(folder) for name in dirs + files)
    return {path: os.lstat(path).st_mtime_ns for path in paths}


def distribution(site, name, version):
    put(site / f"{name}-{version}.dist-info/METADATA", f"Name: {name}\nVersion: {version}\n")


def foreign_env(prefix, version="2.3.4", gpu=True, source=None):
    """A venv with a stand-in TensorFlow and no CUDA."""
    venv.create(prefix, symlinks=True, system_site_packages=False)
    known = load_catalog()
    files = [library.file for library in known.libraries(known.releases[version.rpartition(".")[0]], LINUX)]
    text = source or TENSORFLOW.format(version=version, gpu=gpu, files=["libcuda.so.1", *files])
    put(prefix / SITE / "tensorflow/__init__.py", text)
    distribution(prefix / SITE, "tensorflow", version)
    return prefix


def toolkit(folder, version):
    """Small libraries with the names of this CUDA's."""
    major, minor = map(int, version.split("."))
    for name, suffix in load_catalog().cuda[version].libraries.items():
        source = f"int {name}GetProperty(int which, int *v) {{ *v = which ? 0 : {int(float(suffix))}; return 0; }}"
        source += f"int cudaRuntimeGetVersion(int *v) {{ *v = {major * 1000 + minor * 10}; return 0; }}"
        compile_library(folder / f"lib{name}.so.{suffix}", source)
    return folder


def cudnn(folder, number):
    compile_library(folder / f"libcudnn.so.{number // 1000}", f"long cudnnGetVersion(void) {{ return {number}; }}")
    return folder


def search_path(*folders):
    return {"LD_LIBRARY_PATH": ":".join(map(str, folders))}
