"""The frozen values that flow from a Machine, through a Plan and a Lock, to an Env."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple

from provisioner.frameworks import FRAMEWORKS, TENSORFLOW, TORCH, Framework
from provisioner.quoting import shell_join

LINUX = "linux-64"
WINDOWS = "win-64"
PLATFORMS = (LINUX, WINDOWS)

USUAL_VARIANT = "pypi"  # the build that a plain `pip install` gives
CPU_VARIANT = "cpu"  # PyTorch's build without CUDA, from its own index
HOME_FOLDER = "gpuenv"  # inside a prefix; holds the record, the launchers and the logs

Severity = Literal["error", "warning", "info"]
Variables = tuple[tuple[str, str], ...]


class Capability(NamedTuple):
    """A card's compute capability."""

    major: int
    minor: int

    def __str__(self) -> str:
        return f"{self.major}.{self.minor}"


@dataclass(frozen=True)
class Source:
    """A pip package that comes from a folder, a file or a repository, and not from an index."""

    address: str  # file:///PATH, https://.../FILE or git+URL[@REV][#subdirectory=DIR]; once solved, REV is a commit
    name: str = ""  # empty until it is known
    editable: bool = False
    extras: tuple[str, ...] = ()


@dataclass(frozen=True)
class Change:
    """One way in which an env differs from what the project's file asks for."""

    package: str
    asked: str  # as the file has it: "numpy==1.17.4"
    got: str  # what is asked for in its place, or the version that was chosen; empty if it is left out
    why: str  # a sentence


@dataclass(frozen=True)
class Origin:
    """The rest of the command that a request came from, which a suggested command must keep."""

    spec: str | None = None  # the file
    env: str | None = None  # which of its envs, if it has several
    stated: tuple[tuple[str, str], ...] = ()  # the options that the spec stands for: ("--python", "3.8")
    added: tuple[tuple[str, str], ...] = ()  # the packages and channels given beside the spec: ("--pip", "pandas")
    given: tuple[tuple[str, str], ...] = ()  # all else that was given beside the spec: ("tensorflow", "2.10")
    listed: tuple[str, ...] = ()  # the names of the spec's own packages
    name: str | None = None
    prefix: str | None = None
    rebuild: tuple[str, ...] = ()  # such as --replace, which is meant for that very env
    others: tuple[tuple[str, ...], ...] = ()  # any other option with its value: ("--driver", "536.23")
    command: tuple[str, ...] = ()  # the start of a command other than `create`: ("lock", "course.yml", "-o", "a.lock")
    shell: str | None = None  # the platform that `command` is typed on, which needn't be the one that it is for


@dataclass(frozen=True)
class Request:
    """What the user asks an env to be.

    Versions are as typed: "2.3", "2.3.1" or a PEP 440 range. None leaves the choice to gpuenv.
    """

    tensorflow: str | None = None
    python: str | None = None
    cuda: str | None = None
    cudnn: str | None = None
    conda: tuple[str, ...] = ()
    pip: tuple[str, ...] = ()
    channels: tuple[str, ...] = ()  # names, or addresses; conda-forge follows them
    variables: Variables = ()
    cpu: bool = False
    force: bool = False
    require_gpu: bool = False
    profiles: tuple[str, ...] = ()  # the host programs that it is for, as named with --for
    no_tf: bool = False  # CUDA and cuDNN alone, unless it asks for PyTorch
    pip_settings: Variables = ()  # where pip packages come from, by pip.conf's names: ("index-url", ADDRESS)
    constraints: tuple[str, ...] = ()  # limits on packages, should anything need them
    compat: bool = False  # where the cards can't run that release, a newer build may run its code
    variant: str | None = None  # one build by name, which is the only way to get one that has a caveat
    keras: str | None = None  # "2" or "3"
    as_of: str | None = None  # YYYY-MM-DD: packages that nothing pins come from this day
    extras: tuple[str, ...] = ()  # the project's optional groups of packages
    sources: tuple[Source, ...] = ()
    project: bool = False  # it is from a project's file, whose unpinned packages come from its TensorFlow's time
    frozen: bool = False  # that file is an export or a freeze, whose exact pins give way where they can't be had
    hashes: Variables = ()  # a pip package and a sha256, for each file that the project allows of it
    dropped: tuple[str, ...] = ()  # packages of the project's file that the user has taken out of the env
    fallbacks: tuple[str, ...] = ()  # the project's later ranges of TensorFlow, for when `tensorflow` doesn't solve
    changes: tuple[Change, ...] = field(default=(), compare=False)  # from the project's file, so far
    origin: Origin = field(default=Origin(), compare=False, repr=False)
    torch: str | None = None  # it comes in TensorFlow's place, unless that is asked for too

    @property
    def framework(self) -> Framework:
        """The framework that leads the choice, and whose build `variant` names."""
        return TORCH if self.torch and not self.tensorflow else TENSORFLOW

    @property
    def version(self) -> str | None:
        """What it asks of the leading framework's version."""
        return self.tensorflow or self.torch

    def with_version(self, version: str | None) -> Request:
        """Ask for another version of the leading framework. None is any."""
        change: dict[str, Any] = {self.framework.name: version or (self.torch and "latest")}
        return replace(self, **change)


FixKind = Literal[
    "manual",  # advice in words
    "outside",  # the fault lies outside the env, so no rebuild cures it
    "first",  # a step to take before a rebuild or a repair, which it may make needless
    "create",  # build `request`
    "repair",  # doctor --fix
    "adopt",
    "pip",  # `argv` starts with the word python, for the Python at fault
    "run",  # any other command
]


@dataclass(frozen=True)
class Fix:
    """One thing that the user can do about a finding. Decisions read `kind` and `request`, never the words."""

    kind: FixKind
    text: str  # a sentence, or the words that lead to the command
    argv: tuple[str, ...] = ()
    platform: str = LINUX  # whose shell the command is for
    request: Request | None = None
    alternative: bool = False  # it stands in place of the fixes before it

    def __str__(self) -> str:
        text = f"Or {self.text[0].lower()}{self.text[1:]}" if self.alternative else self.text
        return f"{text}:  {shell_join(self.platform, *self.argv)}" if self.argv else text


def advice(*parts: str | Fix | None) -> tuple[Fix, ...]:
    """Make a finding's fixes. A text becomes manual advice, and an empty part is left out."""
    return tuple(Fix("manual", part) if isinstance(part, str) else part for part in parts if part)


def in_words(fixes: Iterable[Fix]) -> str:
    """Write fixes as the user reads them, each on a line."""
    return "\n".join(map(str, fixes))


@dataclass(frozen=True)
class Finding:
    """Something the user should know. An error is a fault or a refusal; a warning is a caveat."""

    code: str
    severity: Severity
    message: str
    evidence: tuple[str, ...] = ()
    fixes: tuple[Fix, ...] = ()

    @property
    def fix(self) -> str:
        """The fixes as the user reads them, each on a line."""
        return in_words(self.fixes)


def faults(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    """Keep only the findings that are errors."""
    return tuple(finding for finding in findings if finding.severity == "error")


@dataclass(frozen=True)
class Gpu:
    name: str
    capability: Capability | None  # None where the name doesn't settle it
    memory_mib: int | None = None
    hidden: bool = False  # by CUDA_VISIBLE_DEVICES


@dataclass(frozen=True)
class Machine:
    """A computer's system, cards and driver. None means unknown, and an unknown never causes a refusal."""

    platform: str  # a conda subdir; only PLATFORMS can have envs
    gpus: tuple[Gpu, ...] = ()
    driver: str | None = None  # its release, such as "440.100"
    driver_cuda: str | None = None  # the newest CUDA that the driver runs, such as "10.2"
    glibc: str | None = None
    avx: bool | None = None
    os: str | None = None  # for people: "Debian 12", "Windows 10"
    wsl: bool = False
    findings: tuple[Finding, ...] = ()  # the state of the driver, as detection saw it
    avx2: bool | None = None  # asked only on Linux, since no Windows build needs it


@dataclass(frozen=True)
class Library:
    """A CUDA library that the env must supply."""

    name: str  # "cudnn"
    file: str  # as TensorFlow asks for it: "libcudnn.so.7", "cudnn64_7.dll"


@dataclass(frozen=True)
class Stack:
    """The versions and packages that go into an env. Unless it has sources, it holds no path."""

    platform: str
    tensorflow: str | None  # "2.3.4"; None in an env without it
    python: str | None  # "3.8"
    cuda: str | None  # "10.1"; None in a CPU env
    cudnn: str | None  # "7.6.5"
    libraries: tuple[Library, ...] = ()
    ptxas: bool = False  # whether the env holds its own ptxas
    glibc: str | None = None  # the oldest that its packages are chosen for; None on Windows
    channels: tuple[str, ...] = ("conda-forge",)
    conda: tuple[str, ...] = ()
    pip: tuple[str, ...] = ()
    caps: tuple[str, ...] = ()  # PEP 508 limits that hold for the env's whole life
    variables: Variables = ()
    profiles: tuple[str, ...] = ()  # the hosts it was made for
    variant: str = USUAL_VARIANT  # which of TensorFlow's builds
    serves: str | None = None  # the other release whose code it runs, such as "1.15"; None if it is simply itself
    overrides: tuple[str, ...] = ()  # pip requirements that hold in place of what any package asks of these packages
    as_of: str | None = None  # YYYY-MM-DD: the day that its unpinned packages come from
    sources: tuple[Source, ...] = ()
    torch: str | None = None  # "2.10.0"; its wheels bring the env's CUDA and cuDNN
    torch_variant: str = USUAL_VARIANT  # or a part of PyTorch's own index, such as "cu126"

    @property
    def frameworks(self) -> tuple[Framework, ...]:
        """The frameworks that it holds, the leading one first. An env of libraries alone has none."""
        return tuple(each for each in FRAMEWORKS.values() if self.version_of(each))

    @property
    def framework(self) -> Framework:
        """The framework that led the choice."""
        return TORCH if self.torch and not self.tensorflow else TENSORFLOW

    def version_of(self, framework: Framework) -> str | None:
        return self.torch if framework is TORCH else self.tensorflow

    def variant_of(self, framework: Framework) -> str:
        return self.torch_variant if framework is TORCH else self.variant

    @property
    def version(self) -> str | None:
        """The leading framework's patch."""
        return self.tensorflow or self.torch

    @property
    def version_asked(self) -> str | None:
        """The version of the leading framework that a request gives to get this stack."""
        return self.serves or self.version

    @property
    def version_for_code(self) -> str | None:
        """The version of TensorFlow whose code it runs, which hosts and tied packages go by."""
        return self.serves or self.tensorflow


@dataclass(frozen=True)
class Plan:
    """The stack chosen for a machine, with the warnings, the reasons for the choice and its estimated size."""

    stack: Stack
    machine: Machine
    findings: tuple[Finding, ...] = ()
    reasons: tuple[str, ...] = ()
    download_mb: int = 0
    disk_mb: int = 0
    changes: tuple[Change, ...] = ()


@dataclass(frozen=True)
class CondaPackage:
    name: str
    version: str
    build: str
    channel: str  # a name, never a host
    subdir: str
    filename: str
    sha256: str
    size: int


@dataclass(frozen=True)
class PipPackage:
    name: str
    version: str
    filename: str  # a wheel, or an sdist where there is none
    sha256: str


@dataclass(frozen=True)
class LockedStack:
    """A stack with every file chosen."""

    stack: Stack
    conda: tuple[CondaPackage, ...]
    pip: tuple[PipPackage, ...]
    changes: tuple[Change, ...] = ()
    env: str | None = None  # the key of the env that it is for, in a lock of several


@dataclass(frozen=True)
class Lock:
    """The content of a lock file: the solved stacks for one machine or a room of them, best first."""

    stacks: tuple[LockedStack, ...]
    name: str | None = None
    spec: str | None = None  # a digest of the spec that it was made from
    cpu_cards: tuple[str, ...] = ()  # compute capabilities in the room that no GPU stack can serve


@dataclass(frozen=True)
class Env:
    """An env that gpuenv looks after, as its record describes it."""

    prefix: str
    stack: Stack
    machine: Machine  # the machine it was made for
    ready: bool = True  # False while it is being built or removed
    adopted: bool = False  # someone else made it, so gpuenv never changes its packages or deletes it
    source: str | None = None  # the lock or bundle that it was installed from
    forced: bool | None = False  # built with --force, so it starts on any card; None if its record doesn't say
    shared: bool = False  # its installed files are open to every account
    added: tuple[str, ...] = ()  # the lock's packages that the user added after the first build; a rebuild keeps them
    request: Request | None = None  # what was asked for; None if it came from a lock, or its record doesn't say

    @property
    def name(self) -> str:
        return re.split(r"[\\/]" if self.stack.platform == WINDOWS else "/", self.prefix)[-1]


def describe(stack: Stack) -> str:
    """Name a stack's versions in one line, such as "TensorFlow 2.3.4, Python 3.8, CUDA 10.1, cuDNN 7.6.5"."""

    def build(framework: Framework) -> str:
        variant = stack.variant_of(framework)
        which = f" ({variant})" * (variant != USUAL_VARIANT)
        served = stack.serves and framework is stack.framework
        return f"{stack.version_of(framework)}{f' for {stack.serves} code' if served else which}"

    parts: list[tuple[str, str | None]] = [(each.title, build(each)) for each in stack.frameworks]
    parts += [("Python", stack.python), ("CUDA", stack.cuda), ("cuDNN", stack.cudnn)]
    return ", ".join(f"{name} {version}" for name, version in parts if version) + ("" if stack.cuda else ", CPU only")


@dataclass(frozen=True)
class Pc:
    """A machine with a name, as one of a room."""

    name: str
    machine: Machine
    file: str | None = None  # where it was read from
    part: str | None = None  # which of that file's PCs it is, where the file names or numbers them


ACTIVE = "GPUENV_ACTIVE"  # the prefix that has been activated
