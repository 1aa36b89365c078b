"""A tiny conda-forge and a tiny pip index, from which the real `gpuenv create` builds an env in seconds.

Its Python borrows the running one. Its CUDA is small C libraries with the real names and version functions, and its
TensorFlow is just enough for `--verify libraries`. The `mirror` fixture serves it and points the user's settings at it.
"""

import base64
import ensurepip
import hashlib
import io
import json
import os
import re
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

from provisioner.catalog.load import load_libraries
from tests.support import answer
from tests.support.toy_env import PYTHON, SITE, compile_library, put

try:
    from compression import zstd
except ImportError:
    from backports import zstd

STACK = ("--tf", "2.22", "--python", PYTHON)
NAME = "tf-2.22"

TENSORFLOW = """import ctypes
from types import SimpleNamespace as Names
__version__ = "2.22.0"
errors = Names(NotFoundError=OSError)
load_op_library = ctypes.CDLL
def _devices(kind):
    try:
        ctypes.CDLL("libcuda.so.1"), ctypes.CDLL("libcudnn.so.9")
    except OSError:
        return []
    return ["GPU:0"]
config = Names(experimental=Names(list_physical_devices=_devices))
"""
KERAS = """from types import SimpleNamespace as Names
__version__ = '3.0.0'
layers = Names(Input=lambda shape: shape, Dense=lambda units: repr)
"""
# Builds the wheel that the sdist holds, and needs nothing for it.
BACKEND = """import glob, shutil
def build_wheel(folder, *more, **options):
    shutil.copy(glob.glob("*.whl")[0], folder)
    return glob.glob("*.whl")[0]
"""


def create(*options, status=0, **more):
    """The answer of `gpuenv create` for the tiny stack. Later options outrank the stack's."""
    return answer("create", *STACK, "--verify", "libraries", *options, status=status, **more)


def build(root):
    """Fill `root` with conda/conda-forge/, simple/ and files/."""
    _build_channel(root / "conda/conda-forge", root / "work")
    wheel(root, "tensorflow", "2.22.0", ["numpy", "protobuf", "h5py", "keras"], TENSORFLOW)
    versions = {"numpy": "2.0.0 2.1.0 2.2.0 3.0.0", "protobuf": "7.0.0 8.0.0", "h5py": "3.15.0"}
    for name, listed in versions.items():
        for version in listed.split():
            wheel(root, name, version)
    wheel(root, "keras", "3.0.0", source=KERAS)
    wheel(root, "tqdm", "4.0.0")
    wheel(root, "futuristic", "1.0.0", ["numpy>=3"])
    wheel(root, "modest", "1.0.0", ["protobuf"])
    wheel(root, "modest", "2.0.0", ["protobuf>=8"])
    sdist(root, "sourceonly", "1.0.0")
    index_wheels(root)
    return root


def conda_package(channel, name, version, files=None, depends=(), suffix=".conda"):
    """Add a package to a channel. A file is text, bytes, or a Path to link to. Those in bin/ are executable."""
    files = {path: data.encode() if isinstance(data, str) else data for path, data in (files or {}).items()}
    index = {"name": name, "version": version, "build": "0", "build_number": 0, "subdir": "linux-64"}
    index |= {"depends": list(depends), "license": "MIT", "timestamp": 1700000000000}
    paths = [
        {"_path": path, "path_type": "softlink", "size_in_bytes": 0}
        if isinstance(data, Path)
        else {"_path": path, "path_type": "hardlink", "sha256": sha256(data), "size_in_bytes": len(data)}
        for path, data in files.items()
    ]
    info = {"info/index.json": json.dumps(index), "info/paths.json": json.dumps({"paths": paths, "paths_version": 1})}
    info["info/files"] = "".join(f"{path}\n" for path in files)
    stem = f"{name}-{version}-0"
    if suffix == ".conda":
        parts = {f"{part}-{stem}.tar.zst": zstd.compress(_tar(of)) for part, of in (("pkg", files), ("info", info))}
        data = _zip({"metadata.json": '{"conda_pkg_format_version": 2}', **parts})
    else:
        data = _tar({**info, **files}, "w:bz2")
    for subdir in ("linux-64", "noarch"):
        if not (channel / subdir).exists():
            empty = {"info": {"subdir": subdir}, "packages": {}, "packages.conda": {}, "repodata_version": 1}
            put(channel / subdir / "repodata.json", json.dumps(empty))
    (channel / "linux-64" / f"{stem}{suffix}").write_bytes(data)
    repodata = json.loads((channel / "linux-64/repodata.json").read_text())
    facts = {"sha256": sha256(data), "md5": hashlib.md5(data).hexdigest(), "size": len(data)}
    repodata["packages.conda" if suffix == ".conda" else "packages"][f"{stem}{suffix}"] = index | facts
    put(channel / "linux-64/repodata.json", json.dumps(repodata))


def wheel(root, name, version, requires=(), source=None):
    """Add a wheel; `index_wheels` then lists it."""
    (root / "files").mkdir(parents=True, exist_ok=True)
    file = root / "files" / f"{name}-{version}-py3-none-any.whl"
    file.write_bytes(_zip(_distribution(name, version, requires, source)))
    return file


def sdist(root, name, version, backend=BACKEND):
    built = wheel(root, name, version)
    files = {built.name: built.read_bytes(), "backend.py": backend, "PKG-INFO": _metadata(name, version)}
    files["pyproject.toml"] = '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n'
    built.unlink()
    data = _tar({f"{name}-{version}/{path}": data for path, data in files.items()}, "w:gz")
    (root / "files" / f"{name}-{version}.tar.gz").write_bytes(data)


def index_wheels(root, hashes=True):
    """Write the index as plain pages, which have no upload dates, as on many mirrors."""
    pages = {}
    for file in sorted((root / "files").iterdir()):
        fragment = f"#sha256={sha256(file.read_bytes())}" if hashes else ""
        link = f'<a href="../../files/{file.name}{fragment}">{file.name}</a>'
        pages.setdefault(file.name.partition("-")[0].replace("_", "-"), []).append(link)
    for name, links in pages.items():
        put(root / "simple" / name / "index.html", "<!DOCTYPE html>\n" + "\n".join(links))


def point_at(url, condarc="", pip_conf=""):
    """Write the settings of a user whose mirror is at `url`, and any further lines for each file."""
    cache = f"pkgs_dirs: [{Path.home() / '.conda/pkgs'}]"  # or else the tools would share one between tests
    put(Path.home() / ".condarc", f"channel_alias: {url}/conda\nchannels: [conda-forge]\n{cache}\n{condarc}\n")
    # The empty values outrank any in the machine's own pip.conf.
    own = f"index-url = {url}/simple\nextra-index-url =\nfind-links =\ndisable-pip-version-check = true\n"
    put(Path.home() / ".config/pip/pip.conf", f"[global]\n{own}{pip_conf}\n")


def sha256(data):
    return hashlib.sha256(data).hexdigest()


def _build_channel(channel, work):
    def library(file, source):
        return {f"lib/{file}": compile_library(work / file, source).read_bytes()}

    # Python before 3.14 also finds pyvenv.cfg in bin/, where gpuenv doesn't take the env for a venv.
    base = Path(os.path.realpath(sys.executable))
    config = "bin/pyvenv.cfg" if sys.version_info < (3, 14) else "pyvenv.cfg"
    python = {f"bin/python{PYTHON}": base, "bin/python": Path(f"python{PYTHON}"), f"{SITE}/README.txt": "packages"}
    python[config] = f"home = {base.parent}\ninclude-system-site-packages = false\nversion = {PYTHON}.0\n"
    conda_package(channel, "python", f"{PYTHON}.0", python, suffix=".tar.bz2")

    # The real pip lies outside the envs, so that it is copied and compiled only once.
    with zipfile.ZipFile(next(Path(ensurepip.__file__).parent.glob("_bundled/pip-*.whl"))) as bundled:
        bundled.extractall(work / "pip")
    subprocess.run([sys.executable, "-m", "pip", "--version"], cwd=work / "pip", capture_output=True, check=True)
    pip = {f"{SITE}/pip.pth": f"{work / 'pip'}\n", "bin/pip": '#!/bin/sh\nexec "${0%/*}/python" -m pip "$@"\n'}
    conda_package(channel, "pip", "25.0", pip, ["python"])

    for version in ("12.6", "13.0"):
        conda_package(channel, "cuda-version", version)
    cuda = ["cuda-version >=12.6,<12.7"]
    runtime = library("libcudart.so.12", "int cudaRuntimeGetVersion(int *v) { *v = 12060; return 0; }")
    conda_package(channel, "cuda-cudart", "12.6.77", runtime, cuda, ".tar.bz2")
    for name, major in (("cublas", 12), ("cufft", 11), ("curand", 10), ("cusolver", 11), ("cusparse", 12)):
        source = f"int {name}GetProperty(int which, int *v) {{ *v = which ? 6 : {major}; return 0; }}"
        files = library(f"lib{name}.so.{major}", source)
        if name == "cublas":
            files |= library(f"libcublasLt.so.{major}", source.replace("cublas", "cublasLt"))
        conda_package(channel, f"lib{name}", f"{major}.6.6", files, cuda)
    for name in ("cuda-cupti", "cuda-nvrtc", "libnvjitlink"):
        conda_package(channel, name, "12.6.85", {f"share/{name}.txt": name}, cuda)
    tools = {"bin/ptxas": "#!/bin/sh\necho 'Cuda compilation tools, release 12.6, V12.6.85'\n"}
    tools["nvvm/libdevice/libdevice.10.bc"] = b"BC\xc0\xde"
    conda_package(channel, "cuda-nvcc-tools", "12.6.85", tools, cuda)
    parts = {}
    for part, check in load_libraries()["cudnn"].parts["9"].items():
        parts |= library(f"lib{part}.so.9", f"int {check or 'unused'}(void) {{ return 0; }}")
    for version, number in (("9.10.2.21", 91002), ("9.20.0.1", 92000)):
        cudnn = library("libcudnn.so.9", f"long cudnnGetVersion(void) {{ return {number}; }}")
        conda_package(channel, "cudnn", version, cudnn | parts, cuda)

    # For users to add.
    conda_package(channel, "hello", "1.0", {"bin/hello": "#!/bin/sh\necho hello\n"}, suffix=".tar.bz2")
    for name, version, needs in (
        *(("numpy", version, []) for version in ("2.0.0", "2.1.0", "3.0.0")),
        ("pandas", "2.0.0", ["numpy"]),
        ("tensorflow", "2.19.0", []),
    ):
        files = {f"{SITE}/{path}": text for path, text in _distribution(name, version, needs).items()}
        conda_package(channel, name, version, files, ["python", *needs])


def _metadata(name, version, requires=()):
    extras = dict.fromkeys(re.findall(r"extra == .(\w+)", " ".join(requires)))
    lines = [*(f"Provides-Extra: {each}\n" for each in extras), *(f"Requires-Dist: {each}\n" for each in requires)]
    return f"Metadata-Version: 2.2\nName: {name}\nVersion: {version}\n" + "".join(lines)


def _distribution(name, version, requires=(), source=None):
    info = f"{name}-{version}.dist-info"
    files = {f"{name}/__init__.py": source or f"__version__ = {version!r}\n"}
    files[f"{info}/METADATA"] = _metadata(name, version, requires)
    files[f"{info}/WHEEL"] = "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
    digests = {path: base64.urlsafe_b64encode(hashlib.sha256(text.encode()).digest()) for path, text in files.items()}
    rows = (
        f"{path},sha256={digests[path].decode().rstrip('=')},{len(text.encode())}\n" for path, text in files.items()
    )
    return files | {f"{info}/RECORD": "".join(rows) + f"{info}/RECORD,,\n"}


def _zip(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for path, data in files.items():
            entry = zipfile.ZipInfo(path)
            entry.external_attr = 0o100644 << 16
            archive.writestr(entry, data)
    return buffer.getvalue()


def _tar(files, mode="w"):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode=mode) as archive:
        for path, data in files.items():
            entry = tarfile.TarInfo(path)
            entry.mode, entry.mtime = 0o755 if path.startswith("bin/") else 0o644, 1700000000
            if isinstance(data, Path):
                entry.type, entry.linkname, data = tarfile.SYMTYPE, str(data), b""
            data = data.encode() if isinstance(data, str) else data
            entry.size = len(data)
            archive.addfile(entry, io.BytesIO(data))
    return buffer.getvalue()
