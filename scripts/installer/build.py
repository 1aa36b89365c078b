"""Builds gpuenv-setup.exe and gpuenv-windows.zip from this checkout. Start it with `scripts/dev.py installer`."""

from __future__ import annotations

import argparse
import fnmatch
import shutil
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from io import BytesIO
from pathlib import Path

from provisioner import __version__
from provisioner.bundles import gpuenv_wheel, launchers
from provisioner.bundles.fetch import fetch_all
from provisioner.bundles.runtime import runtime_packages
from provisioner.errors import GpuenvError
from provisioner.model import WINDOWS, CondaPackage
from provisioner.packages.conda.unpack import unpack
from provisioner.packages.tools import package_tools
from provisioner.system import datafiles, files
from provisioner.system.log import Log

HERE = Path(__file__).resolve().parent
SETUP, PORTABLE = "gpuenv-setup.exe", "gpuenv-windows.zip"
SIZE_LIMIT = 80 * 10**6
_LIST = "gpuenv-files.txt"  # gpuenv.nsi deletes what this names, and nothing else
_SITE = "Lib/site-packages"
_UNUSED_PACKAGES = ("pip", "setuptools", "wheel", "tk", "tzdata")
_UNUSED_FILES = (
    *("*.pdb", "*.lib", "*.pyc", "*.h", "DLLs/_test*", "DLLs/_tkinter.pyd", "Library/bin/*.exe", "Scripts/*"),
    *(f"Lib/{name}/*" for name in ("test", "idlelib", "tkinter", "turtledemo", "ensurepip", "lib2to3")),
    *(f"{name}/*" for name in ("info", "include", "Tools", "python-scripts", "Library/lib", "Library/share")),
)


def runtime_files(work: Path, log: Log) -> dict[str, bytes]:
    """A Windows Python with gpuenv and micromamba in it, by path. It works from any folder."""
    conda, pip = package_tools(log, None, ())
    locked = runtime_packages(WINDOWS, conda, pip)
    locked = replace(locked, conda=(*locked.conda, _micromamba()))
    fetched = fetch_all([locked], conda, pip)
    content = {"licenses/gpuenv/LICENSE": (HERE.parents[1] / "LICENSE").read_bytes()}
    for package in locked.conda:
        if package.name not in _UNUSED_PACKAGES:
            unpack(fetched[package], work / package.name)
            content.update(_from_conda_package(work / package.name))
    for wheel in (*(fetched[package].read_bytes() for package in locked.pip), gpuenv_wheel.wheel()):
        content.update(_from_wheel(wheel))
    # Beside python.exe, it has the Visual C++ runtime.
    content["micromamba.exe"] = (work / "micromamba/Library/bin/micromamba.exe").read_bytes()
    return content


def _micromamba() -> CondaPackage:
    """conda-forge's package of the pinned micromamba, which also has the licences of all that is linked into it."""
    pinned = datafiles.load("micromamba.yaml")
    version, sha256 = pinned["version"], pinned["package"][WINDOWS]
    file = f"micromamba-{version}-0.tar.bz2"
    return CondaPackage("micromamba", version, "0", "conda-forge", WINDOWS, file, sha256, 0)


def _from_conda_package(folder: Path) -> Iterator[tuple[str, bytes]]:
    for file in filter(Path.is_file, sorted(folder.rglob("*"))):
        name = file.relative_to(folder).as_posix()
        if name.startswith("info/licenses/"):
            yield f"licenses/{folder.name}/{name.removeprefix('info/licenses/')}", file.read_bytes()
        elif not any(fnmatch.fnmatchcase(name, pattern) for pattern in _UNUSED_FILES):
            yield f"Lib/{name}" if name.startswith("site-packages/") else name, file.read_bytes()


def _from_wheel(wheel: bytes) -> Iterator[tuple[str, bytes]]:
    places = {"scripts": "Scripts/", "purelib": f"{_SITE}/", "platlib": f"{_SITE}/", "data": "", "headers": "include/"}
    with zipfile.ZipFile(BytesIO(wheel)) as archive:
        for name in (entry.filename for entry in archive.infolist() if not entry.is_dir()):
            if name.partition("/")[0].endswith(".data"):
                _, kind, rest = name.split("/", 2)
                yield places[kind] + rest, archive.read(name)
            else:
                yield f"{_SITE}/{name}", archive.read(name)


def write_portable(target: Path, runtime: Mapping[str, bytes]) -> None:
    content = {f"bin/{name}": program for name, program in launchers.programs("runtime").items()}
    content |= {f"runtime/{name}": data for name, data in runtime.items()}
    content["README.txt"] = (HERE / "portable-readme.txt").read_text(encoding="utf-8").replace("\n", "\r\n").encode()
    with zipfile.ZipFile(target, "w") as archive:
        for name, data in sorted(content.items()):
            entry = zipfile.ZipInfo(f"gpuenv/{name}")
            entry.external_attr = 0o100644 << 16
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED)


def write_setup(target: Path, runtime: Mapping[str, bytes], work: Path) -> None:
    content = {**runtime, "account.py": (HERE / "account.py").read_bytes()}
    for name, data in content.items():
        (work / "runtime" / name).parent.mkdir(parents=True, exist_ok=True)
        (work / "runtime" / name).write_bytes(data)
    # Each folder ends in a backslash, and comes after what it holds.
    folders = {f"{parent.as_posix()}/" for name in content for parent in Path(name).parents[:-1]}
    lines = "".join(f"{name}\r\n" for name in (*sorted(content), *sorted(folders, reverse=True)))
    (work / _LIST).write_bytes(lines.replace("/", "\\").encode("utf-16-le"))
    values = {
        "VERSION": __version__,
        "TARGET": target,
        "LIST": _LIST,
        "COMMAND": launchers.COMMAND,
        "GUIDE": launchers.GUIDE,
        "KILOBYTES": sum(map(len, content.values())) // 1024,
    }
    options = ["-V2", "-WX", "-NOCD", *(f"-D{name}={value}" for name, value in values.items())]
    if subprocess.run(["makensis", *options, HERE / "gpuenv.nsi"], cwd=work, check=False).returncode:
        sys.exit("makensis failed. Check its message above.")


def build(output: Path, log: Log) -> None:
    """Write both files, each whole or not at all."""
    output.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as temporary:
        work = Path(temporary)
        runtime = runtime_files(work / "packages", log)
        log.say(f"Packing {len(runtime)} files")
        write_portable(work / PORTABLE, runtime)
        write_setup(work / SETUP, runtime, work)
        sizes = {name: (work / name).stat().st_size for name in (SETUP, PORTABLE)}
        if max(sizes.values()) >= SIZE_LIMIT:
            sys.exit(f"The files must stay under {SIZE_LIMIT // 10**6} MB, but one has {max(sizes.values())} bytes.")
        for name, size in sizes.items():
            files.write(output / name, (work / name).read_bytes())
            print(f"{output / name} ({size // 10**6} MB)")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python scripts/dev.py installer", description=__doc__)
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="DIR", help="the folder for both files")
    output = parser.parse_args().output.expanduser()
    if not shutil.which("makensis"):
        sys.exit("The installer is built with NSIS. On Debian or Ubuntu:  apt-get install nsis")
    try:
        build(output, Log("installer", partial(print, file=sys.stderr)))
    except GpuenvError as error:
        sys.exit(f"{error.message}\n{error.hint}")
    except OSError as error:
        sys.exit(f"{error}\nCheck that path, its permissions and the free space, then try again.")


if __name__ == "__main__":
    main()
