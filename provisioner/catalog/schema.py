"""What is known about each release of TensorFlow, CUDA and cuDNN: the values that catalog.py loads."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from provisioner.model import WINDOWS, Capability, Library, Variables
from provisioner.versions import starts_with

Drivers = Mapping[str, str]  # by platform


def library_file(name: str, suffix: str, platform: str) -> Library:
    file = f"{name}64_{suffix.replace('.', '')}.dll" if platform == WINDOWS else f"lib{name}.so.{suffix}"
    return Library(name, file)


@dataclass(frozen=True)
class Kernels:
    """The GPU code in a wheel: machine code (SASS), and PTX that the driver can compile."""

    sass: tuple[Capability, ...]
    ptx: tuple[Capability, ...] = ()
    ptx_exact: tuple[Capability, ...] = ()  # such as sm_90a, which serves 9.0 and nothing newer
    isa: str = ""

    def native(self, card: Capability) -> bool:
        return any(built.major == card.major and built.minor <= card.minor for built in self.sass)

    def compilable(self, card: Capability) -> bool:
        return card in self.ptx_exact or any(target <= card for target in self.ptx)


@dataclass(frozen=True)
class FieldReport:
    """What is known of a release on a range of cards, beyond what its binaries show."""

    oldest: Capability
    newest: Capability
    fails: bool
    says: str


@dataclass(frozen=True)
class Build:
    """One minor release of TensorFlow."""

    minor: str
    package: str
    cpu_package: str
    patches: Mapping[str, tuple[str, ...]]  # each patch's Pythons; both oldest first
    python: str  # the one that the pins were tested on
    platforms: tuple[str, ...]  # where it has a GPU build
    glibc: str
    built_cuda: str
    built_cudnn: str
    cuda: tuple[str, ...]  # what gpuenv installs: the first that suits the cards
    kernels: Kernels
    generated: Kernels | None  # element-wise kernels, which are built apart and cover less
    caps: tuple[str, ...]
    download_mb: int
    reports: tuple[FieldReport, ...] = ()
    unused: tuple[str, ...] = ()  # the toolkit's libraries that it never opens
    extra: str = ""  # with which pip installs its CUDA

    @property
    def latest(self) -> str:
        return list(self.patches)[-1]


@dataclass(frozen=True)
class Cuda:
    version: str
    oldest: Capability
    newest: Capability
    floor: Drivers  # below this it doesn't start
    driver: Drivers  # the one that it came with
    glibc: str
    conda: tuple[str, ...]
    several_gpus: tuple[str, ...]
    pip: tuple[str, ...]
    ptxas: bool
    libraries: Mapping[str, str]  # the version in each file's name
    download_mb: int


@dataclass(frozen=True)
class Cudnn:
    version: str
    cuda: tuple[str, ...]
    oldest: Capability
    newest: Capability
    glibc: str
    download_mb: int
    windows: tuple[str, ...] = ()
    caps: tuple[str, ...] = ()

    def suits(self, cuda: Cuda) -> bool:
        return any(starts_with(cuda.version, wanted) for wanted in self.cuda)


@dataclass(frozen=True)
class ProfileAdditions:
    """What a profile adds to a stack whose TensorFlow is in this range; None is any."""

    tensorflow: str | None
    pip: tuple[str, ...]
    caps: tuple[str, ...]
    variables: Variables
    caveat: str


@dataclass(frozen=True)
class Profile:
    """What a host program needs."""

    name: str
    title: str
    tensorflow: str | None
    python: str | None
    instead: str | None  # the profile to suggest where this one can't work
    additions: tuple[ProfileAdditions, ...]


@dataclass(frozen=True)
class Catalog:
    """Each table is oldest first."""

    releases: Mapping[str, Build]
    cuda: Mapping[str, Cuda]
    cudnn: Mapping[str, Cudnn]
    ptx_drivers: Mapping[str, Drivers]
    card_drivers: Mapping[Capability, Drivers]
    profiles: Mapping[str, Profile]

    def libraries(self, release: Build, platform: str) -> tuple[Library, ...]:
        """The files that this TensorFlow asks the loader for."""
        every = libraries(self.cuda[release.built_cuda], release.built_cudnn, platform)
        return tuple(library for library in every if library.name not in release.unused)


def libraries(cuda: Cuda, cudnn: str, platform: str) -> tuple[Library, ...]:
    suffixes = {**cuda.libraries, "cudnn": cudnn.partition(".")[0]}
    return tuple(library_file(name, suffix, platform) for name, suffix in suffixes.items())


@dataclass(frozen=True)
class KnimeNodes:
    """A row of envspecs/knime.yaml."""

    profile: Profile
    plugin: str
    page: str
    launcher_key: str
    conda_key: str
    default_mode: str
    preferences: Mapping[str, str]
    needs: tuple[str, ...]
    text_needs: tuple[str, ...]
    trials: tuple[str, ...]
    start_seconds: int | None
