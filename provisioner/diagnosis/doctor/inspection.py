"""What doctor's probe saw in one start of an interpreter, and the Observation that this makes."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath, PureWindowsPath
from typing import Any

from provisioner.decide.request import TENSORFLOW_PACKAGES, canonical_name
from provisioner.diagnosis.observation import Copy, Load, Observation, Package
from provisioner.frameworks import TENSORFLOW, TORCH, Framework
from provisioner.model import WINDOWS, Machine
from provisioner.probe_report import ProbeReport, Step
from provisioner.versions import numbers

ACTIVATED, BARE, GIVEN = "activated", "bare", "as given"
_DAMAGED = re.compile(r"file too short|invalid ELF header|opening it (crashes|hangs)|WinError 193")


@dataclass(frozen=True)
class LibraryFile:
    """A library file on the disk."""

    name: str  # "cudnn"
    file: str  # the name that a program would ask for
    path: str  # with links resolved
    version: str | None
    on_path: bool  # whether the loader looks in its folder


@dataclass(frozen=True)
class LibraryRow:
    """One library, the file that the loader picked, and every other copy of any version."""

    name: str
    file: str
    path: str | None
    version: str | None
    error: str
    others: tuple[LibraryFile, ...] = ()

    @property
    def namesakes(self) -> tuple[LibraryFile, ...]:
        """The other copies that have the same file name."""
        return tuple(other for other in self.others if other.file.lower() == self.file.lower())

    @property
    def damaged(self) -> bool:
        return bool(_DAMAGED.search(self.error))

    @property
    def behind_a_damaged(self) -> tuple[LibraryFile, ...]:
        """Where the first copy on the search path is damaged: that one, and those that it hides."""
        copies = tuple(other for other in self.namesakes if other.on_path)
        return copies if len(copies) > 1 and self.damaged else ()

    @property
    def unlinked(self) -> LibraryFile | None:
        """The right file, such as libcudnn.so.7.6.5, where the link that programs ask for is missing."""
        longer = (other for other in self.others if other.file.startswith(f"{self.file}."))
        # It takes three numbers: CUDA 10.0's .so.10.0 is another library than .so.10.
        whole = (other for other in longer if len(numbers(version_in_name(other.file) or "")) > 2)
        return None if self.path or self.namesakes else next(whole, None)


@dataclass(frozen=True)
class Inspection:
    """What the probe saw in one start of an interpreter."""

    start: str  # ACTIVATED, BARE or GIVEN
    report: ProbeReport  # of the run with the framework
    opened: tuple[Step, ...] = ()  # the libraries' steps; from a run without TensorFlow if it got in the way
    rows: tuple[LibraryRow, ...] = ()
    wanted: bool = True  # False where the rows are simply what the machine has
    compiler: Mapping[str, str | None] = field(default_factory=dict)  # where TensorFlow would find ptxas and libdevice
    framework: Framework = TENSORFLOW  # the one that this run imports; PyTorch leads only where it is alone
    beside: Inspection | None = None  # PyTorch's own run, where Python has both

    def facts(self, kind: str) -> Mapping[str, Any]:
        """The facts of the probe's step of this kind; empty if it failed or didn't run."""
        return next((step.facts for step in self.report.steps if step.kind == kind), {})

    @property
    def python(self) -> Mapping[str, Any]:
        """The interpreter's paths, version, packages and variables; empty if it didn't start."""
        return self.facts("python")

    @property
    def variables(self) -> Mapping[str, str]:
        return self.facts("variables") or self.python.get("variables", {})

    @property
    def packages(self) -> list[tuple[str, str, str]]:
        """Each package's name, version and folder. Of two with one name, Python takes the first."""
        return [(canonical_name(name), version, folder) for name, version, folder in self.python.get("packages", ())]

    @property
    def tensorflow(self) -> str | None:
        listed = (version for name, version, _ in self.packages if name in TENSORFLOW_PACKAGES)
        return (self.facts("import").get("version") or next(listed, None)) if self.python.get("tensorflow") else None

    @property
    def with_torch(self) -> Inspection | None:
        """The run that imports PyTorch, if Python has it."""
        return self if self.framework is TORCH else self.beside

    @property
    def torch(self) -> str | None:
        listed = (version.partition("+")[0] for name, version, _ in self.packages if name == TORCH.name)
        run = self.with_torch
        return (run.facts("import").get("version") or next(listed, None)) if run else None

    @property
    def origin(self) -> str:
        """The file that an import of the framework runs; empty if Python finds none."""
        return str(self.python.get(self.framework.name, ""))

    @property
    def registered(self) -> int | None:
        """How many GPUs the framework found; None if it wasn't asked or didn't answer."""
        return self.facts("devices").get("count")


def inside(path: str, folder: str, platform: str) -> bool:
    return bool(folder) and (PureWindowsPath if platform == WINDOWS else PurePosixPath)(path).is_relative_to(folder)


def version_in_name(path: str) -> str | None:
    """The version in a name such as libcudnn.so.7.6.5 or cudart64_101.dll. A major version alone gives None."""
    if match := re.search(r"cudart64_(\d\d?)(\d)\.dll$", path.lower()):
        return None if match[1] == "1" else f"{match[1]}.{match[2]}"
    match = re.search(r"\.so\.(\d+(?:\.\d+)+)$", path)
    return match[1] if match else None


def library_row(step: Step, found: tuple[LibraryFile, ...], platform: str) -> LibraryRow:
    """Join the probe's attempt to load a library with the other copies of it that were `found` on the disk."""
    facts, path = step.facts, step.facts.get("path")
    others = (each for each in found if each.name == step.subject and not inside(each.path, path or "", platform))
    version = facts.get("version") or version_in_name(path or "")
    return LibraryRow(step.subject, facts["file"], path, version, facts.get("unloadable", ""), tuple(others))


def observation_from(inspection: Inspection, logged: Observation, machine: Machine) -> Observation:
    """Make the Observation of one start. `logged` is what the probe's log shows, and the probe's facts outrank it."""
    asked = {load.name: load for load in logged.loads}
    loads = {} if not inspection.wanted else dict(asked)
    for each in inspection.rows if inspection.wanted else ():
        said = asked.get(each.name)
        if said and said.file.lower() != each.file.lower():  # a build for another CUDA than the catalogue's
            continue
        if inspection.registered and not each.path and not each.name.startswith("cudnn"):  # this build does without it
            loads.pop(each.name, None)
            continue
        in_wheel = any("/site-packages/nvidia/" in other.path for other in each.namesakes)
        if in_wheel and not each.path and not inspection.facts("import"):  # only TensorFlow itself would look there
            loads.pop(each.name, None)
            continue
        line = f"{each.file}: {each.path}" if each.path else each.error if each.file in each.error else ""
        picked = Copy(each.path, each.version) if each.path else None
        others = tuple(Copy(other.path, other.version) for other in each.namesakes)
        loads[each.name] = Load(each.file, bool(picked), line or f"{each.file}: {each.error}", picked, others)
    separator = ";" if machine.platform == WINDOWS else ":"
    searched = inspection.variables.get("PATH" if machine.platform == WINDOWS else "LD_LIBRARY_PATH", "")
    base, executable = inspection.python.get("base", ""), inspection.python.get("executable", "")
    return replace(
        logged,
        machine=machine,
        tensorflow=inspection.tensorflow,
        gpu_build=inspection.facts("import").get("gpu_build"),
        registered=inspection.registered,
        loads=tuple(loads.values()) if inspection.wanted or not inspection.tensorflow else logged.loads,
        packages=tuple(_installed_packages(inspection)),
        search_path=tuple(filter(None, searched.split(separator))),
        visible_devices=inspection.variables.get("CUDA_VISIBLE_DEVICES"),
        python=executable if inside(executable, base, machine.platform) else f"{executable} (from {base})",
        profiles=(),
        searched=True,
    )


def _installed_packages(inspection: Inspection) -> Iterator[Package]:
    first: dict[str, Package] = {}
    for name, version, folder in inspection.packages:
        first.setdefault(name, Package(name, version, f"{name} {version} in {folder}"))
    yield from (package for name, package in first.items() if name not in ("cuda", "cudnn"))
    prefix = inspection.python.get("prefix", "")
    for each in inspection.rows if inspection.wanted else ():
        # Where the right runtime loads, another toolkit on the machine explains nothing.
        if part := {"cudart": "" if each.path else "cuda", "cudnn": "cudnn"}.get(each.name):
            nearest = sorted(each.others, key=lambda copy: (not copy.path.startswith(prefix), not copy.on_path))
            for other in reversed(nearest):  # the rules name the last
                if version := other.version or "".join(re.findall(r"(?:\.so\.|64_)(\d+)", other.file.lower())):
                    yield Package(part, version, other.path)
