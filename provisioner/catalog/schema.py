"""The rows of the catalogue: builds of frameworks, CUDA, cuDNN, cards and hosts. A field here is a key in envspecs/."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

from provisioner.catalog.fields import Card, Platform, Pythons, Template, VariableTable, Version
from provisioner.frameworks import FRAMEWORKS, TENSORFLOW, Framework
from provisioner.model import CPU_VARIANT, USUAL_VARIANT, WINDOWS, Capability, Library, Stack
from provisioner.versions import minor_of, starts_with

Drivers = Mapping[Platform, Version]


def library_file(name: str, suffix: str, platform: str) -> Library:
    """Name a library's file on this platform, such as libcudnn.so.7 or cudnn64_7.dll."""
    file = f"{name}64_{suffix.replace('.', '')}.dll" if platform == WINDOWS else f"lib{name}.so.{suffix}"
    return Library(name, file)


@dataclass(frozen=True)
class Kernels:
    """The GPU code in a build: machine code (SASS), and PTX that the driver can compile."""

    sass: tuple[Card, ...]
    ptx: tuple[Card, ...] = ()
    ptx_exact: tuple[Card, ...] = ()  # such as sm_90a, which serves 9.0 and nothing newer
    isa: str = ""  # the version of its PTX

    def native(self, card: Capability) -> bool:
        """Whether it has machine code that this card runs."""
        return any(built.major == card.major and built.minor <= card.minor for built in self.sass)

    def compilable(self, card: Capability) -> bool:
        """Whether it has PTX that the driver can compile for this card."""
        return card in self.ptx_exact or any(target <= card for target in self.ptx)


@dataclass(frozen=True)
class FieldReport:
    """What is known of a build on a range of cards, beyond what its binaries show."""

    says: str
    oldest: Card
    newest: Card = Capability(99, 9)  # noqa: RUF009 (it is a tuple)
    fails: bool = False  # otherwise it is only unconfirmed


@dataclass(frozen=True)
class Packages:
    conda: tuple[Template, ...] = ()
    pip: tuple[Template, ...] = ()


@dataclass(frozen=True)
class CpuPackages(Packages):
    platforms: tuple[Platform, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Build:
    """A row of a framework's builds.yaml. The framework, the release and the variant together name it."""

    framework: str = TENSORFLOW.name  # the name of the file's folder
    measured: bool = True  # otherwise its facts were read in its makers' sources
    release: Version  # the minor release that gets installed: "2.18"
    variant: str  # "pypi" is the usual build, which every release has
    serves: tuple[Version, ...] = ()  # the releases whose code it runs, with --compat; unless stated, its own
    caveat: str = ""  # a sentence of warning; such a build is chosen only when its variant is asked for
    patches: Mapping[Version, Pythons]  # each patch's Pythons; both oldest first
    companions: Mapping[Version, tuple[Version, ...]] = field(
        default_factory=dict
    )  # each patch's, in the framework's order
    python: Version  # the one that the pins were tested on
    platforms: tuple[Platform, ...]  # where it can use a GPU
    conda: tuple[Template, ...] = ()  # what to install, where {version} is the patch: "tensorflow={version}=cuda118*"
    pip: tuple[Template, ...] = ()
    cpu: CpuPackages | None = None  # what --cpu installs in their place, and where that exists
    overrides: tuple[str, ...] = ()  # pip requirements that hold in place of what any package asks
    # Who lists conda's CUDA packages, whose versions gpuenv fixes. A `wheel` brings its own CUDA and cuDNN through pip.
    cuda_from: Literal["gpuenv", "dependencies", "wheel"]
    lacks: tuple[str, ...] = ()  # the wheels of CUDA's libraries that it doesn't bring on Linux
    needs: tuple[Literal["avx", "avx2", "ptxas"], ...] = ()  # ptxas is added where its CUDA has one
    glibc: Version  # the highest that its symbols ask for
    built_cuda: Version  # gives its libraries' names
    built_cudnn: Version  # the oldest that its check at start-up accepts
    built_nccl: str = ""  # the oldest that it asks for
    cuda: tuple[Version, ...] = ()  # what the env gets: the first that suits the cards; unless stated, `built_cuda`
    unused: tuple[str, ...] = ()  # the toolkit's libraries that it never opens
    extra: str = ""  # with which pip installs its CUDA
    kernels: Kernels
    generated: Kernels | None = None  # element-wise kernels, which are built apart and cover less
    later_cards: bool = False  # it may try cards of a later generation than its CUDA's, through the libraries' PTX
    reports: tuple[FieldReport, ...] = ()
    caps: tuple[str, ...] = ()  # limits on other packages, which hold for the env's whole life
    tolerates: Mapping[str, str] = field(default_factory=dict)  # how far a project may pass a cap, on which patches
    floors: tuple[str, ...] = ()  # the oldest versions of other packages that any of its patches works with
    variables: VariableTable = ()  # set in its envs
    download_mb: int

    @property
    def latest(self) -> str:
        return list(self.patches)[-1]

    @property
    def usual(self) -> bool:
        return self.variant == USUAL_VARIANT

    @property
    def stands_in(self) -> bool:
        """Whether it runs the code of other releases than its own."""
        return self.release not in self.serves

    @property
    def name(self) -> str:
        """Its name in messages: "2.14", or "2.14 (conda-forge)"."""
        return self.release if self.usual else f"{self.release} ({self.variant})"

    @property
    def title(self) -> str:
        return f"{FRAMEWORKS[self.framework].title} {self.name}"

    @property
    def brings_cuda(self) -> bool:
        return self.cuda_from == "wheel"

    @property
    def package(self) -> str:
        """The name of the package that holds its GPU code."""
        return (*self.conda, *self.pip)[0].partition("=")[0]

    @property
    def separate_gpu_package(self) -> bool:
        """Whether the package `tensorflow` of this release is for the CPU alone."""
        return self.package != "tensorflow"


@dataclass(frozen=True, kw_only=True)
class Cuda:
    """A row of `cuda` in nvidia/cuda.yaml."""

    version: Version
    oldest: Card
    newest: Card
    driver: Drivers  # the one that it came with
    floor: Drivers = field(default_factory=dict)  # below this it doesn't start; unless stated, `driver`
    glibc: Version = "2.12"
    pin: str  # the conda package whose version is CUDA's
    conda: tuple[str, ...] = ()  # the packages that hold its libraries, unless `pin` does
    several_gpus: tuple[str, ...] = ()  # added on Linux for a machine with more than one card
    ptxas: Packages | None = None
    only_in_wheels: bool = False  # an env gets it with a build that brings it, and never from conda
    download_mb: int
    libraries: Mapping[str, str]  # the version in each file's name, from nvidia/libraries.yaml


@dataclass(frozen=True)
class Cudnn:
    """A row of `cudnn` in nvidia/cuda.yaml."""

    version: Version
    cuda: tuple[Version, ...]
    oldest: Card
    newest: Card
    download_mb: int
    glibc: Version = "2.12"
    windows: tuple[str, ...] = ()  # the conda packages that it also needs there
    caps: tuple[str, ...] = ()

    def suits(self, cuda: Cuda) -> bool:
        """Whether this cuDNN is built for that CUDA."""
        return any(starts_with(cuda.version, wanted) for wanted in self.cuda)


@dataclass(frozen=True)
class CardNames:
    """The content of nvidia/gpus.yaml."""

    cards: Mapping[Version, Mapping[str, tuple[str, ...]]]  # the models, by capability and family
    other_capabilities: tuple[Version, ...]


@dataclass(frozen=True)
class ProfileAdditions:
    """What a profile adds to a stack whose TensorFlow is in this range; None is any."""

    tensorflow: str | None = None
    pip: tuple[str, ...] = ()
    caps: tuple[str, ...] = ()
    variables: VariableTable = ()
    caveat: str = ""


@dataclass(frozen=True)
class Profile:
    """A row of hosts/profiles.yaml: what a host program needs."""

    name: str
    title: str
    tensorflow: str | None = None
    python: str | None = None
    instead: str | None = None  # the profile to suggest where this one can't work
    pip: tuple[str, ...] = ()
    caps: tuple[str, ...] = ()
    variables: VariableTable = ()
    when: tuple[ProfileAdditions, ...] = ()

    @property
    def additions(self) -> tuple[ProfileAdditions, ...]:
        return ProfileAdditions(None, self.pip, self.caps, self.variables), *self.when


@dataclass(frozen=True)
class Tied:
    """A row of `tied` in frameworks/tensorflow/companions.yaml: a package that is made for certain releases."""

    tensorflow: str | None = None  # the releases that any version of it works with; None is all
    same_number: bool = False  # its version X.Y is for TensorFlow X.Y, whenever it came out
    follows_build: bool = False  # it is compiled against TensorFlow or pins it, so --compat can't keep its old version
    below: Version | None = None  # its first version that is not for TensorFlow
    caps: tuple[str, ...] = ()  # limits on what it imports and doesn't limit itself, for an env that asks for it
    needs_keras_2: bool = False  # it imports Keras 2 and doesn't ask for it
    instead: Mapping[Version, str] = field(default_factory=dict)  # for a release whose date gives the wrong version
    newest: Mapping[Version, str] = field(default_factory=dict)  # its last version for each release, from dates.yaml


@dataclass(frozen=True)
class KnimeNodes:
    """A row of hosts/knime.yaml."""

    profile: Profile
    plugin: str
    page: str
    launcher_key: str
    conda_key: str
    default_mode: str
    preferences: Mapping[str, str]
    needs: tuple[str, ...]
    trials: tuple[str, ...]
    made_for: str | None = None  # the releases of TensorFlow that are meant for these nodes; None is any, or none
    otherwise: Mapping[str, str] = field(default_factory=dict)  # what happens past some of the `needs`
    text_needs: tuple[str, ...] = ()
    extension: str | None = None  # the one of KNIME's that has these nodes, where `setup` serves them
    start_seconds: int | None = None


@dataclass(frozen=True)
class Catalog:
    """All that choosing a stack needs. Each table of versions is oldest first."""

    builds: tuple[Build, ...]  # of one framework: the usual ones, then the others in the file's order
    other_builds: tuple[Build, ...]  # of the other frameworks, which `of` brings to the front
    every_cuda: Mapping[str, Cuda]
    cudnn: Mapping[str, Cudnn]
    ptx_drivers: Mapping[str, Drivers]
    card_drivers: tuple[tuple[Capability, Drivers], ...]
    profiles: Mapping[str, Profile]
    tools: tuple[str, ...]  # the packages that no date holds back: canonical names, in which * stands for any text
    every_date: Mapping[str, Mapping[str, str]]  # by framework, each release's last day as the newest, as YYYY-MM-DD
    tied: Mapping[str, Tied]
    keras_2: ProfileAdditions  # what gives Keras 2 in the releases that come with Keras 3
    brought: tuple[str, ...]  # the packages whose versions follow from TensorFlow's
    parts: tuple[str, ...]  # the packages that are parts of some releases, and of no use to others

    def of(self, framework: Framework) -> Catalog:
        """The catalogue in which `builds`, `releases` and `dates` are this framework's."""
        if self.builds[0].framework == framework.name:
            return self
        if framework.name not in self._views:
            every = (*self.builds, *self.other_builds)
            own, others = ([each for each in every if (each.framework == framework.name) == it] for it in (True, False))
            self._views[framework.name] = replace(self, builds=tuple(own), other_builds=tuple(others))
        return self._views[framework.name]

    @cached_property
    def _views(self) -> dict[str, Catalog]:
        return {}

    @property
    def dates(self) -> Mapping[str, str]:
        return self.every_date[self.builds[0].framework]

    @cached_property
    def cuda(self) -> Mapping[str, Cuda]:
        """The releases of CUDA that an env can get from conda."""
        return {version: row for version, row in self.every_cuda.items() if not row.only_in_wheels}

    @cached_property
    def releases(self) -> Mapping[str, Build]:
        """Each release's usual build."""
        return {build.release: build for build in self.builds if build.usual}

    def build_of(self, stack: Stack, framework: Framework | None = None) -> Build | None:
        """Find the row of a stack's framework, by default the leading one. None if there is no such row."""
        framework = framework or stack.framework
        variant = stack.variant_of(framework)
        key = minor_of(stack.version_of(framework) or ""), USUAL_VARIANT if variant == CPU_VARIANT else variant
        return next((build for build in self.of(framework).builds if (build.release, build.variant) == key), None)

    def libraries(self, build: Build, platform: str) -> tuple[Library, ...]:
        """List the CUDA library files that this build asks the loader for."""
        every = libraries(self.every_cuda[build.built_cuda], build.built_cudnn, platform)
        return tuple(library for library in every if library.name not in build.unused)


def libraries(cuda: Cuda, cudnn: str, platform: str) -> tuple[Library, ...]:
    """List the library files that this CUDA and cuDNN supply on the platform."""
    suffixes = {**cuda.libraries, "cudnn": cudnn.partition(".")[0]}
    return tuple(library_file(name, suffix, platform) for name, suffix in suffixes.items())
