"""Reads a wheel of TensorFlow or PyTorch, and prints its catalogue row, or how it differs from the row that we have.

    python scripts/read_wheel.py tensorflow-2.22.0-cp312-cp312-manylinux_2_27_x86_64.whl

It exits with 1 if there are differences. --row prints the row in any case.
"""

from __future__ import annotations

import argparse
import collections
import contextlib
import email
import mmap
import re
import shutil
import struct
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import lz4.block
from conda_package_streaming.package_streaming import zstd
from packaging.requirements import Requirement
from packaging.utils import parse_wheel_filename

from provisioner.catalog.load import load_catalog, load_libraries
from provisioner.catalog.schema import Build, Kernels
from provisioner.decide.request import canonical_name
from provisioner.frameworks import TENSORFLOW, TORCH
from provisioner.model import LINUX, USUAL_VARIANT, WINDOWS
from provisioner.versions import minor_of, numbers, starts_with

FATBIN = struct.pack("<IHH", 0xBA55ED50, 1, 16)  # magic, version, header size
PTX, SASS = 1, 2
LZ4, ZSTD, ONE_CHIP_ONLY = 0x2000, 0x8000, 0x100000  # an entry's flags
CAPPED = ("numpy", "protobuf", "h5py", "keras")


@dataclass
class Code:
    """How many fatbins hold each kind of GPU code."""

    fatbins: int = 0
    sass: collections.Counter[str] = field(default_factory=collections.Counter)
    ptx: collections.Counter[str] = field(default_factory=collections.Counter)
    isa: collections.Counter[str] = field(default_factory=collections.Counter)

    def summary(self) -> dict[str, str]:
        """What most of them have. A few come from NVIDIA's static libraries, and hold other targets."""
        sass, ptx = (
            [target for target, count in counts.items() if count * 2 > self.fatbins] for counts in (self.sass, self.ptx)
        )
        return {
            "sass": listed(sass),
            "ptx": listed([target for target in ptx if not target.endswith("a")]),
            "ptx_exact": listed([target.removesuffix("a") for target in ptx if target.endswith("a")]),
            "isa": max(self.isa, key=self.isa.__getitem__) if ptx else "",
        }


@dataclass
class Wheel:
    package: str
    version: str
    python: str
    platform: str
    size_mb: int
    requires: dict[str, str] = field(default_factory=dict)
    libraries: dict[str, str] = field(default_factory=dict)
    cuda: str = ""
    glibc: str = ""
    kernels: Code = field(default_factory=Code)
    generated: Code = field(default_factory=Code)


def listed(targets: list[str]) -> str:
    return f"[{', '.join(sorted(targets, key=numbers))}]"


def entries(data: mmap.mmap, start: int) -> Iterator[tuple[int, str, str]]:
    """The kind, target and PTX version of each entry in the fatbin at `start`."""
    at, end = start + 16, min(start + 16 + struct.unpack_from("<Q", data, start + 8)[0], len(data))
    while at + 64 <= end:
        kind, header, size, packed, minor, major, arch, flags, unpacked = struct.unpack_from(
            "<H2xIQI4xHHI8xQ8xQ", data, at
        )
        if kind not in (PTX, SASS) or header < 48:
            return
        exact = bool(flags & ONE_CHIP_ONLY)
        if kind == PTX and arch >= 90:  # the header may say 90 where the text says sm_90a
            text = data[at + header : at + header + (packed if flags & (LZ4 | ZSTD) else size)]
            with contextlib.suppress(lz4.block.LZ4BlockError, zstd.ZstdError):
                text = lz4.block.decompress(text, unpacked) if flags & LZ4 else text
                text = zstd.decompress(text) if flags & ZSTD else text
            exact = exact or bool(re.search(rb"\.target sm_\d+a", text[:4096]))
        yield kind, f"{arch // 10}.{arch % 10}{'a' if exact and kind == PTX else ''}", f"{major}.{minor}"
        at += header + size


def fatbin_section(data: mmap.mmap) -> range:
    """Where nvcc's and clang's kernels are. The generated ones lie outside it."""
    if data[:4] == b"\x7fELF":
        table, size, count, names = struct.unpack_from("<Q10xHHH", data, 40)
        sections = [struct.unpack_from("<I20xQQ", data, table + size * index) for index in range(count)]
        for name, at, length in sections:
            start = sections[names][1] + name
            if data[start : start + 11] == b".nv_fatbin\0":
                return range(at, at + length)
    elif data[:2] == b"MZ":
        header = struct.unpack_from("<I", data, 60)[0]
        count, optional = struct.unpack_from("<H12xH", data, header + 6)
        for index in range(count):
            name, length, at = struct.unpack_from("<8s8xII", data, header + 24 + optional + 40 * index)
            if name == b".nv_fatb":
                return range(at, at + length)
    return range(0)


def read_binary(data: mmap.mmap, wheel: Wheel) -> None:
    inside, at = fatbin_section(data), -1
    while (at := data.find(FATBIN, at + 1)) >= 0:
        if found := set(entries(data, at)):
            code = wheel.kernels if at in inside else wheel.generated
            code.fatbins += 1
            code.sass.update({target for kind, target, _ in found if kind == SASS})
            code.ptx.update({target for kind, target, _ in found if kind == PTX})
            code.isa.update({isa for kind, _, isa in found if kind == PTX})
    versions = [match.decode() for match in re.findall(rb"\0GLIBC_(2\.\d+)(?=[.\0])", data)]
    wheel.glibc = max([wheel.glibc, *versions], key=numbers)


def library_suffixes(defined: dict[str, str]) -> dict[str, str]:
    """The version in each library's file name, from cuda_config.h. Older ones give cudart's as CUDA's."""
    defined = {"CUDART": defined.get("CUDA", ""), **defined}
    asked_for = [name for name, library in load_libraries().items() if library.suffixes or name == "cudnn"]
    return {name: defined[name.upper()] for name in asked_for if defined.get(name.upper())}


def read(path: Path) -> Wheel:
    name, version, _, tags = parse_wheel_filename(path.name)
    tag = next(iter(tags))
    platform = WINDOWS if "win" in tag.platform else LINUX
    wheel = Wheel(name, str(version), f"3.{tag.interpreter[3:]}", platform, path.stat().st_size // 10**6)
    with zipfile.ZipFile(path) as archive:
        for member in archive.infolist():
            if member.filename.endswith(".dist-info/METADATA"):
                lines = email.message_from_bytes(archive.read(member)).get_all("Requires-Dist", [])
                for need in map(Requirement, lines):
                    if not need.marker or need.marker.evaluate({"python_version": wheel.python, "extra": "and-cuda"}):
                        wheel.requires[canonical_name(need.name)] = str(need.specifier)
            elif member.filename.endswith("/cuda_config.h"):
                defined = dict(
                    re.findall(r'#define TF_(\w+)_VERSION "(?:64_)?([\d.]+)"', archive.read(member).decode())
                )
                wheel.libraries |= library_suffixes(defined)
            elif member.filename.endswith("/platform/build_info.py"):
                stated = re.search(r"cuda_version(?:_number)?\W+(\d+\.\d+)", archive.read(member).decode())
                wheel.cuda = stated[1] if stated else wheel.cuda
            elif member.filename == "torch/version.py":
                wheel.cuda = "".join(re.findall(r"(?m)^cuda\b.*= ['\"]([\d.]+)", archive.read(member).decode()))
            elif re.search(r"\.(so[.\d]*|pyd|dll)$", member.filename) and member.file_size > 64:
                with tempfile.TemporaryFile() as file, archive.open(member) as source:
                    shutil.copyfileobj(source, file, 1 << 20)
                    file.flush()
                    with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
                        read_binary(data, wheel)
    return wheel


def flow(fields: dict[str, str]) -> str:
    return "{" + ", ".join(f"{key}: {value}" for key, value in fields.items() if value not in ("", "[]")) + "}"


def caps(wheel: Wheel) -> dict[str, str]:
    """The wheel's own upper limits."""
    uppers = {name: re.search(r"<=?[\d.]*\d", wheel.requires.get(name, "")) for name in CAPPED}
    return {name: name + found[0] for name, found in uppers.items() if found}


def row(wheel: Wheel) -> str:
    """What the wheel doesn't state is taken from the nearest row, and marked."""
    releases = load_catalog().releases
    like = releases.get(minor_of(wheel.version)) or list(releases.values())[-1]
    cudnn = next((re.findall(r"(?:==|>=)(\d+\.\d+)", spec) for n, spec in wheel.requires.items() if "cudnn" in n), [])
    cudnn_source = "the and-cuda extra's lowest" if cudnn else f"as {like.release}"
    lines = [
        f"- release: {minor_of(wheel.version)}",
        f"  variant: {USUAL_VARIANT}",
        *([f'  pip: ["{wheel.package}=={{version}}"]'] if wheel.package != "tensorflow" else []),
        f"  patches: {{{wheel.version}: {wheel.python}-{wheel.python}}}  # widen to the Pythons that have a wheel",
        f"  python: {wheel.python}",
        f"  platforms: [{wheel.platform}]",
        f"  glibc: {wheel.glibc or like.glibc}",
        f"  built_cuda: {wheel.cuda or like.built_cuda}" + ("" if wheel.cuda else f"  # as {like.release}"),
        f"  built_cudnn: {(cudnn or [like.built_cudnn])[0]}  # {cudnn_source}",
        f"  cuda: [{', '.join(like.cuda)}]  # as {like.release}; it must have these libraries: {flow(wheel.libraries)}",
        *([f"  unused: [{', '.join(like.unused)}]  # as {like.release}"] if like.unused else []),
        *([f"  extra: {like.extra}  # as {like.release}"] if like.extra else []),
        f"  kernels: {flow(wheel.kernels.summary())}",
        *([f"  generated: {flow(wheel.generated.summary())}"] if wheel.generated.fatbins else []),
        f"  caps: [{', '.join(caps(wheel).values())}]  # it asks for "
        + ", ".join(name + wheel.requires[name] for name in CAPPED if name in wheel.requires),
        f"  download_mb: {round(wheel.size_mb, -1) + 70}",
    ]
    return "\n".join(f"  {line}" for line in lines)


def brought(wheel: Wheel) -> dict[str, str]:
    """The versions of cuDNN and NCCL that a wheel of PyTorch pins, by their keys in its row."""
    pins = ((part, spec) for part in ("cudnn", "nccl") for name, spec in wheel.requires.items() if part in name)
    return {f"built_{part}": ".".join(map(str, numbers(spec)[:3])) for part, spec in pins}


def torch_row(wheel: Wheel) -> str:
    lines = [
        f"- release: {minor_of(wheel.version)}",
        f"  variant: {USUAL_VARIANT}",
        f"  patches: {{{wheel.version}: {wheel.python}-{wheel.python}}}  # widen to the Pythons that have a wheel",
        f"  companions: {{{wheel.version}: []}}  # add the versions of {' and '.join(TORCH.companions)}",
        f"  python: {wheel.python}",
        f"  glibc: {wheel.glibc}",
        f"  built_cuda: {wheel.cuda}",
        *(f"  {key}: {version}" for key, version in brought(wheel).items()),
        f"  kernels: {flow(wheel.kernels.summary())}",
        f"  download_mb: {round(wheel.size_mb, -2) + 2400}  # with about 2,400 for NVIDIA's wheels and triton",
    ]
    return "\n".join(f"  {line}" for line in lines)


def stated(kernels: Kernels | None) -> dict[str, str]:
    kernels = kernels or Kernels(())
    targets = {key: listed(list(map(str, getattr(kernels, key)))) for key in ("sass", "ptx", "ptx_exact")}
    return {**targets, "isa": kernels.isa}


def next_major(cap: str) -> tuple[int, int]:
    """A row may round a limit up to this: h5py<3 for h5py<2.11."""
    major, minor = (*numbers(cap.partition("<")[2]), 0)[:2]
    return major + bool(minor), 0


def differences(wheel: Wheel, build: Build) -> Iterator[str]:
    if wheel.python not in build.patches.get(wheel.version, ()):
        yield f"patches: {wheel.version} for Python {wheel.python} isn't listed"
    if wheel.glibc and wheel.glibc != build.glibc:
        yield f"glibc: the wheel needs {wheel.glibc}; the row says {build.glibc}"
    if wheel.cuda and not starts_with(wheel.cuda, build.built_cuda):
        yield f"built_cuda: the wheel says {wheel.cuda}; the row says {build.built_cuda}"
    for key, version in brought(wheel).items() if build.brings_cuda else ():
        if version != getattr(build, key):
            yield f"{key}: the wheel pins {version}; the row says {getattr(build, key) or 'none'}"
    ours = {**load_catalog().every_cuda[build.built_cuda].libraries, "cudnn": build.built_cudnn.partition(".")[0]}
    for name, suffix in wheel.libraries.items():
        if suffix.replace(".", "") != ours[name].replace(".", ""):
            yield f"libraries: the wheel asks for {name} {suffix}; the row gives {ours[name]}"
    kinds = (("kernels", wheel.kernels, build.kernels), ("generated", wheel.generated, build.generated))
    for name, code, kernels in kinds[: 1 if build.brings_cuda else 2]:  # PyTorch's others are for single cards
        for key, value in code.summary().items():
            if value != stated(kernels)[key]:
                yield f"{name}.{key}: the wheel has {value or 'none'}; the row says {stated(kernels)[key] or 'none'}"
    for name, cap in caps(wheel).items():
        limit = next((each for each in build.caps if each.startswith(f"{name}<")), None)
        if limit is None or numbers(limit.partition("<")[2])[:2] > next_major(cap):
            yield f"caps: the wheel asks for {cap}; the row has {limit or 'none'}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("wheel", type=Path)
    parser.add_argument("--row", action="store_true", help="print the row even if the catalogue has one")
    arguments = parser.parse_args()
    try:
        wheel = read(arguments.wheel)
    except (OSError, ValueError, zipfile.BadZipFile) as error:
        parser.error(f"can't read {arguments.wheel} as a wheel: {error}")
    if not wheel.kernels.fatbins:
        print(f"{arguments.wheel.name} holds no GPU code.")
        return 1
    framework = TORCH if wheel.package in TORCH.distributions else TENSORFLOW
    wheel.version, _, variant = wheel.version.partition("+")
    key = minor_of(wheel.version), variant or USUAL_VARIANT
    build = next((each for each in load_catalog().of(framework).builds if (each.release, each.variant) == key), None)
    if build is None or arguments.row:
        print(torch_row(wheel) if framework is TORCH else row(wheel))
        return 0
    found = list(differences(wheel, build))
    print("\n".join(found) or f"{arguments.wheel.name} agrees with the row for {build.release}.")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
