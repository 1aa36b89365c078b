"""What was seen of one setup, whether in a log or by a probe. It holds facts and no conclusions."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace

from provisioner.frameworks import TENSORFLOW, Framework
from provisioner.model import Machine, Stack

STATED_CUDA = ("cuda-field", "cuda-stated")  # in a post; the more reliable first


@dataclass(frozen=True)
class Sign:
    """One of the catalogue's known messages, as it was found in a text."""

    name: str
    line: str  # safe to print
    values: tuple[str, ...] = ()  # the groups of its pattern
    at: int = 0  # greater for a later one


@dataclass(frozen=True)
class Copy:
    """A library file on the disk."""

    path: str
    version: str | None = None


@dataclass(frozen=True)
class Load:
    """TensorFlow's latest attempt to load one library."""

    file: str  # as it was asked for: "libcudnn.so.7", "cudnn64_7.dll"
    loaded: bool
    line: str = ""
    picked: Copy | None = None  # the file that the loader took
    others: tuple[Copy, ...] = ()  # files of the same name that it passed over, or that are off its path

    @property
    def name(self) -> str:
        """The library's name, such as "cudnn". The driver's own library is "cuda"."""
        name = re.sub(r"^lib|(64_\d+)?\.dll$|\.so[.\d]*$", "", self.file.lower())
        return "cuda" if name == "nvcuda" else name


def missing_dependency(error: str) -> str | None:
    """The file that a loader's error says a library needs and lacks, unless that is one of CUDA's own."""
    match = re.search(r"(?<![\w/])(lib(?!cu)[\w+-]+\.so[.\d]*): cannot open", error)
    return match[1] if match else None


@dataclass(frozen=True)
class Package:
    """Something installed. Whatever its source, a CUDA toolkit is named "cuda" and a cuDNN "cudnn"."""

    name: str
    version: str
    line: str = ""
    build: str = ""  # conda's build string


@dataclass(frozen=True)
class Observation:
    """The facts about one setup. Empty or None means not seen, and that is never held against the setup."""

    machine: Machine  # its platform is "" where nothing shows it
    tensorflow: str | None = None  # the exact version
    gpu_build: bool | None = None  # whether that TensorFlow was built with CUDA
    registered: int | None = None  # how many GPUs it last said it has
    loads: tuple[Load, ...] = ()
    packages: tuple[Package, ...] = ()
    search_path: tuple[str, ...] = ()
    visible_devices: str | None = None  # CUDA_VISIBLE_DEVICES
    python: str | None = None  # the interpreter's path, or a folder of it
    profiles: tuple[str, ...] = ()  # the hosts that run it
    signs: tuple[Sign, ...] = ()  # oldest first
    searched: bool = False  # a probe has looked at the machine, so no CUDA that is installed went unseen
    stack: Stack | None = None  # of an env that gpuenv built, which says which build and which CUDA this is
    framework: Framework = TENSORFLOW  # the one that it is about; TensorFlow where it shows both
    torch: str | None = None  # PyTorch's version

    def signs_of(self, *names: str) -> tuple[Sign, ...]:
        """The signs of the messages with these names, oldest first."""
        return tuple(sign for sign in self.signs if sign.name in names)

    def best_signs(self, *names: str) -> tuple[Sign, ...]:
        """The signs of the first of these names that has any."""
        return next(filter(None, map(self.signs_of, names)), ())

    def lines(self, *names: str) -> tuple[str, ...]:
        """The distinct lines in which the messages with these names were found."""
        return tuple(dict.fromkeys(sign.line for sign in self.signs_of(*names)))

    def value(self, name: str) -> str | None:
        """The first group of the latest sign of this name."""
        return next((sign.values[0] for sign in reversed(self.signs_of(name)) if sign.values), None)

    def last(self, *names: str) -> int:
        """The position of the latest sign of these names; -1 if there is none."""
        return max((sign.at for sign in self.signs_of(*names)), default=-1)

    def dropping(self, *names: str, up_to: int) -> Observation:
        """The same observation without the signs of these names at this position or before it."""
        return replace(self, signs=tuple(sign for sign in self.signs if sign.at > up_to or sign.name not in names))

    def installed(self, *names: str) -> tuple[Package, ...]:
        return tuple(package for package in self.packages if package.name in names)
