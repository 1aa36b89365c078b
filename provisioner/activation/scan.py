"""Looks in a prefix, conda's or a venv's, for what activation needs. It loads nothing."""

from __future__ import annotations

import contextlib
import json
import mmap
import os
import re
import struct
from collections.abc import Iterator
from pathlib import Path

from provisioner.activation.model import CAPS_FILE, PTXAS, Contents, SharedLibrary
from provisioner.model import WINDOWS, Env, Variables
from provisioner.packages.importable import conda_env_holding, site_folders

_CUDA = re.compile(
    r"(lib)?(cudart|cublas|cufft|curand|cusolver|cusparse|cudnn|cupti|cufile|cutensor|nccl|npp"
    r"|nvrtc|nvJitLink|nvvm|nvToolsExt|nvjpeg|nvblas|nvperf|nvshmem|nvinfer)[\w-]*(\.so(\.\d+)*|\.dll)"
)
# Every system has these, and its own programs must keep getting its own copies.
_SYSTEM = ("libstdc++.so", "libgcc_s.so", "libz.so")
_LOAD, _DYNAMIC = 1, 2  # ELF segment types
_NEEDED, _STRTAB, _SONAME = 1, 5, 14  # ELF dynamic tags


def contents_of(env: Env) -> Contents:
    prefix, windows = Path(env.prefix), env.stack.platform == WINDOWS
    venv = (prefix / "pyvenv.cfg").is_file()
    python = ("Scripts/python.exe" if venv else "python.exe") if windows else "bin/python"
    has_python = env.stack.python is not None or (prefix / python).is_file()
    site = _site_packages(prefix, env) if has_python else None
    sites = (site_folders(prefix, env.stack.platform) if env.adopted else []) or ([prefix / site] if site else [])
    wheels = [wheel for folder in sites for wheel in sorted(folder.glob("nvidia/*"))]
    roots = list(dict.fromkeys((prefix, *filter(None, map(conda_env_holding, sites)))))  # a venv may see a conda env
    folders = [root / name for root in roots for name in (("Library/bin", "bin") if windows else ("lib",))]
    folders += [wheel / ("bin" if windows else "lib") for wheel in wheels]
    ptxas = prefix / "bin/ptxas"
    own_ptxas = os.path.lexists(ptxas) and not (ptxas.is_symlink() and os.readlink(ptxas) == f"../{PTXAS}")
    toolkits = [root / name for root in roots for name in (("Library", "") if windows else ("",))]
    toolkits += [wheel for wheel in wheels if wheel.name == "cuda_nvcc"]
    return Contents(
        venv=venv,
        python=python if has_python else None,
        site_packages=site,
        libraries=tuple(_libraries(prefix, folders)),
        cuda_files=tuple(_cuda_files(prefix, toolkits, ".exe" if windows else "", None if own_ptxas else ptxas)),
        own_ptxas=own_ptxas,
        configured=_configured(prefix),
        has_caps=not env.adopted and (prefix / CAPS_FILE).is_file(),
    )


def _from(prefix: Path, path: Path) -> str:
    return (path.relative_to(prefix) if path.is_relative_to(prefix) else path).as_posix()


def _site_packages(prefix: Path, env: Env) -> str | None:
    if env.stack.platform == WINDOWS:
        return "Lib/site-packages"
    running = Path(os.path.realpath(prefix / "bin/python")).name
    recorded = "python" + ".".join((env.stack.python or "").split(".")[:2])
    found = [prefix / "lib" / name / "site-packages" for name in (running, recorded)]
    found += sorted(prefix.glob("lib/python3*/site-packages"))
    # conda's Python 3.10+ also has lib/python3.1, as a link.
    real = (folder for folder in found if folder.is_dir() and not folder.parent.is_symlink())
    return next((folder.relative_to(prefix).as_posix() for folder in real), None)


def _libraries(prefix: Path, folders: list[Path]) -> Iterator[SharedLibrary]:
    queue: list[Path] = []
    for folder in filter(Path.is_dir, folders):
        queue += [folder / name for name in sorted(os.listdir(folder)) if _CUDA.fullmatch(name)]
    for path in queue:
        if path.is_file() and Path(os.path.realpath(path)).parent.name != "stubs":
            soname, needs = _dynamic_section(path)
            yield SharedLibrary(_from(prefix, path), soname, needs)
            folder = prefix / "lib" if path.is_relative_to(prefix) else path.parent
            wanted = [folder / need for need in needs if "/" not in need and not need.startswith(_SYSTEM)]
            queue += [other for other in wanted if other not in queue]


def _dynamic_section(path: Path) -> tuple[str, tuple[str, ...]]:
    """A 64-bit ELF library's own name and the names that it needs; nothing for any other file."""
    with (
        contextlib.suppress(OSError, ValueError, OverflowError, struct.error, StopIteration),
        open(path, "rb") as file,
        mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data,
    ):
        if data[:6] == b"\x7fELF\x02\x01":
            table, size, count = struct.unpack_from("<Q14xHH", data, 32)
            segments = [struct.unpack_from("<I4xQQ8xQ", data, table + size * index) for index in range(count)]
            dynamic = next(data[at : at + length] for kind, at, _, length in segments if kind == _DYNAMIC)
            tags = list(struct.iter_unpack("<qQ", dynamic))
            address = next(value for tag, value in tags if tag == _STRTAB)
            strings = next(
                at + address - start
                for kind, at, start, length in segments
                if kind == _LOAD and start <= address < start + length
            )

            def names(wanted: int) -> tuple[str, ...]:
                starts = [strings + value for tag, value in tags if tag == wanted]
                return tuple(os.fsdecode(data[start : data.find(b"\0", start)]) for start in starts)

            return "".join(names(_SONAME)[:1]), names(_NEEDED)
    return "", ()


def _cuda_files(prefix: Path, toolkits: list[Path], suffix: str, ours: Path | None) -> Iterator[tuple[str, str]]:
    libdevice = "nvvm/libdevice/libdevice.10.bc"
    for place in (f"bin/ptxas{suffix}", f"bin/nvlink{suffix}", libdevice):
        found = [toolkit / place for toolkit in toolkits]
        if place == libdevice:  # cudatoolkit keeps it among the libraries
            found += [
                toolkit / folder / "libdevice.10.bc"
                for toolkit in toolkits
                for folder in ("lib", "Library/bin", "DLLs")
            ]
        if best := next((path for path in found if path != ours and path.is_file()), None):
            yield place, _from(prefix, best)


def _configured(prefix: Path) -> Variables:
    with contextlib.suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
        pairs = json.loads((prefix / "conda-meta/state").read_bytes())["env_vars"].items()
        return tuple((name, str(value)) for name, value in pairs if value != "***unset***")
    return ()
