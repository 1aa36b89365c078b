"""What `gpuenv create --tf 2.3` needs under Wine: micromamba.exe, and stand-ins for the win-64 CUDA packages.

The stand-in DLLs have the real names and version functions and nothing else. Python and TensorFlow are the real ones.
"""

import contextlib
import hashlib
import inspect
import io
import json
import shutil
import tarfile
import tempfile
from functools import cache
from pathlib import Path

from filelock import FileLock

from provisioner.system import datafiles, files
from tests.support import wine
from tests.support.server import Server

CHANNEL = wine.DRIVE / "stand-ins"
MACHINE = "rtx2060s"

_PROPERTY = "int %sGetProperty(int which, int *value) { *value = which ? 1 : 10; return 0; }"
PACKAGES = {
    ("cudatoolkit", "10.1.243"): {
        "cudart64_101.dll": "int cudaRuntimeGetVersion(int *value) { *value = 10010; return 0; }",
        **{f"{name}64_10.dll": _PROPERTY % name for name in ("cublas", "cufft", "curand", "cusolver", "cusparse")},
    },
    ("cudnn", "7.6.5.32"): {"cudnn64_7.dll": "long long cudnnGetVersion(void) { return 7605; }"},
}


@cache
def channel():
    """A local conda channel with the stand-ins."""
    wine.boot()
    with wine.once("stand-ins", PACKAGES, inspect.getsource(_package)) as needed:
        if needed:
            build_channel(CHANNEL, PACKAGES)
    return CHANNEL


def build_channel(folder, wanted):
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    records = dict(_package(folder, name, version, sources) for (name, version), sources in wanted.items())
    for subdir, packages in (("win-64", records), ("noarch", {})):
        (folder / subdir).mkdir(exist_ok=True)
        index = {"info": {"subdir": subdir}, "packages": packages, "repodata_version": 1}
        (folder / subdir / "repodata.json").write_text(json.dumps(index))
    return folder


def dlls():
    """The stand-in DLLs themselves."""
    return sorted((channel() / "dlls").iterdir())


@contextlib.contextmanager
def micromamba_release():
    """The variable that has gpuenv fetch its pinned micromamba.exe from here. conda-forge packs the same file."""
    beside = wine.DRIVE / f"cache/micromamba/{datafiles.load('micromamba.yaml')['version']}-win-64"
    with FileLock(wine.ROOT / "runtime.lock"):  # micromamba.exe aborts on Wine's own C runtime
        for name in ("ucrtbase.dll", "msvcp140.dll", "vcruntime140.dll", "vcruntime140_1.dll"):
            files.write(beside / name, wine.python().with_name(name).read_bytes())
    with tempfile.TemporaryDirectory() as folder, Server(Path(folder)) as server:
        shutil.copy(wine.python().parent / "Library/bin/micromamba.exe", Path(folder, "micromamba-win-64"))
        yield {"GPUENV_MICROMAMBA_URL": server.url}


def create(user, *options, status=0, env=None):
    """The answer of `gpuenv create --tf 2.3` on Windows Python, on a machine with no conda."""
    arguments = ("create", "--tf", "2.3", "--channel", channel(), "--verify", "none", *options)
    with micromamba_release() as release:
        return user.answer(*arguments, machine=MACHINE, status=status, env={**release, **(env or {})})


def _package(folder, name, version, sources):
    built = (
        wine.compile_c(folder / "dlls" / file, source, "-Wl,--no-insert-timestamp") for file, source in sources.items()
    )
    content = {f"Library/bin/{dll.name}": dll.read_bytes() for dll in built}
    if name == "cudatoolkit":
        content["Library/bin/libdevice.10.bc"] = b"BC\xc0\xde"
    index = {"name": name, "version": version, "build": "standin", "build_number": 0, "subdir": "win-64", "depends": []}
    paths = [
        {"_path": path, "path_type": "hardlink", "sha256": hashlib.sha256(data).hexdigest(), "size_in_bytes": len(data)}
        for path, data in content.items()
    ]
    info = {"index.json": index, "paths.json": {"paths": paths, "paths_version": 1}}
    content |= {f"info/{file}": json.dumps(facts).encode() for file, facts in info.items()}
    target = folder / "win-64" / f"{name}-{version}-standin.tar.bz2"
    target.parent.mkdir(exist_ok=True)
    with tarfile.open(target, "w:bz2") as archive:
        for path, data in content.items():
            entry = tarfile.TarInfo(path)
            entry.size = len(data)
            archive.addfile(entry, io.BytesIO(data))
    data = target.read_bytes()
    hashes = {"sha256": hashlib.sha256(data).hexdigest(), "md5": hashlib.md5(data).hexdigest()}
    return target.name, {**index, **hashes, "size": len(data)}
