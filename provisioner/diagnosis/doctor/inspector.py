"""Runs doctor's probe in one start of an interpreter, and again without whatever crashes or hangs it."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from provisioner.catalog.schema import Catalog, libraries, library_file
from provisioner.decide.request import TENSORFLOW_PACKAGES
from provisioner.diagnosis.doctor import library_search, start_modes
from provisioner.diagnosis.doctor.inspection import Inspection, LibraryFile, library_row
from provisioner.diagnosis.doctor.start_modes import StartMode
from provisioner.diagnosis.verify.library_table import library_table
from provisioner.errors import GpuenvError
from provisioner.frameworks import FRAMEWORKS, TENSORFLOW, TORCH, Framework
from provisioner.model import WINDOWS, Library, Stack
from provisioner.packages.importable import has_condas_tensorflow
from provisioner.probe_report import ProbeReport, Step
from provisioner.system import probe
from provisioner.system.log import Progress
from provisioner.versions import minor_of

PROBES = ("doctor_env", "verify_env", "verify_libraries", "check_tensorflow", "check_torch")
_FULL_LOG = {"TF_CPP_MIN_LOG_LEVEL": "0"}  # the log says why a GPU is left out


@dataclass(frozen=True)
class Inspector:
    """Inspects the starts of one interpreter, with the settings that they share."""

    catalog: Catalog
    platform: str
    prefix: str  # "" where there is no env
    own: Stack | None  # of an env that gpuenv made
    devices: bool  # whether to have the framework look for the GPU
    timeout: float
    progress: Progress

    def inspect(self, start: StartMode, imports: bool = True, loaded: Iterable[str] = ()) -> Inspection:
        """Start Python in this way, and report what it imports and loads, and which other copies the disk has.

        `loaded` are the libraries that another start has loaded, whose folders only it may have known.
        """
        inspection = Inspection(start.name, self._run(start, imports=imports))
        if not inspection.python:
            return inspection
        if inspection.python["torch"] and not inspection.python["tensorflow"]:
            inspection = _of(TORCH, inspection)
        elif inspection.python["torch"]:
            inspection = replace(inspection, beside=self.inspect_torch(start, imports))
        opened = _opened(inspection.report)
        if inspection.report.unfinished and not (opened and inspection.report.unfinished.kind != "library"):
            # On Linux TensorFlow has a search path of its own, which leads to NVIDIA's wheels.
            asks = self.platform != WINDOWS and bool(inspection.facts("import")) and not inspection.report.timed_out
            opened = self._open(start, imports=asks, version=inspection.tensorflow or "")
        folders = (Path(file).parent for file in loaded)
        found = self._with_versions(
            library_search.libraries(inspection.variables, (self.prefix, inspection.python["prefix"]), folders)
        )
        wanted = bool(opened or self.own)
        if (
            not wanted
            and inspection.framework is TENSORFLOW
            and inspection.facts("import").get("gpu_build") is not False
        ):
            names = {"cudnn", *(name for cuda in self.catalog.cuda.values() for name in cuda.libraries)}
            present = sorted({(each.name, each.file) for each in found if each.name in names})
            opened = self._open(start, libraries=present, parts=False) if present else ()
        rows = tuple(library_row(step, found, self.platform) for step in opened)
        return replace(inspection, opened=opened, rows=rows, wanted=wanted, compiler=self._compiler(inspection))

    def inspect_torch(self, start: StartMode, imports: bool = True) -> Inspection:
        """Import PyTorch in a process of its own, so that neither framework's crash hides the other."""
        report = self._run(start, framework=TORCH.name, imports=imports, libraries=[], ptxas=False)
        return _of(TORCH, Inspection(start.name, report))

    def _open(self, start: StartMode, imports: bool = False, **request: Any) -> tuple[Step, ...]:
        """Open the libraries without looking for the GPU. One that ends the probe counts as one that doesn't load."""
        fatal: dict[str, Step] = {}
        while True:
            report = self._run(start, imports=imports, devices=False, skip=list(fatal), **request)
            if not report.unfinished or report.unfinished.kind != "library":
                return (*_opened(report), *fatal.values())
            name, _, file = report.unfinished.subject.partition(" ")
            error = (
                f"opening it {'hangs' if report.timed_out else 'crashes'} Python: it, or a file that it needs, is bad"
            )
            fatal[file] = Step("library", name, {"file": file, "in_env": False, "unloadable": error})

    def _with_versions(self, found: tuple[LibraryFile, ...]) -> tuple[LibraryFile, ...]:
        """Ask each cuDNN for its version if its file's name doesn't tell, as it never does on Windows."""
        silent = [("cudnn", each.path) for each in found if each.name == "cudnn" and not each.version]
        steps = self._open(start_modes.given(None), libraries=silent, parts=False, ptxas=False) if silent else ()
        versions = {step.facts["file"]: step.facts.get("version") for step in steps}
        return tuple(replace(each, version=each.version or versions.get(each.path)) for each in found)

    def _compiler(self, inspection: Inspection) -> dict[str, str | None]:
        build = self.catalog.releases.get(minor_of(inspection.tensorflow or ""))
        if self.own or not (build and "ptxas" in build.needs and self.catalog.cuda[build.built_cuda].ptxas):
            return {}
        prefix, site = Path(inspection.python["prefix"]), Path(inspection.python["tensorflow"]).parent.parent
        toolkits = "C:/Program Files/NVIDIA GPU Computing Toolkit/CUDA/v" if os.name == "nt" else "/usr/local/cuda-"
        roots = [Path(toolkits + build.built_cuda), Path("/usr/local/cuda")]
        if build.built_cuda.partition(".")[0] != "11":  # later builds also look in NVIDIA's wheel
            roots += [site / "nvidia/cuda_nvcc", Path("/opt/cuda")]
        roots += [prefix] if has_condas_tensorflow(prefix) else []
        return library_search.compiler_files(inspection.variables, roots)

    def _run(self, start: StartMode, **changes: Any) -> ProbeReport:
        def pairs(files: Iterable[Library]) -> list[tuple[str, str]]:
            return [(library.name, library.file) for library in files]

        catalog, platform = self.catalog, self.platform
        majors = {version.partition(".")[0] for version in catalog.cudnn}
        request = {
            "prefix": self.prefix,
            "framework": "",
            "devices": self.devices,
            "libraries": pairs(self.own.libraries) if self.own else None,
            "known": library_table(),
            "ptxas": bool(self.own and self.own.ptxas),
            "parts": True,
            "skip": [],
            "version": "",
            "packages": [name.replace("-", "_") for name in TENSORFLOW_PACKAGES],
            "by_release": {
                minor: pairs(catalog.libraries(build, platform))
                for minor, build in catalog.releases.items()
                if platform in build.platforms
            },
            "unused": {minor: build.unused for minor, build in catalog.releases.items()},
            "by_cuda": {version: pairs(libraries(cuda, "", platform)[:-1]) for version, cuda in catalog.cuda.items()},
            "by_cudnn": {major: pairs([library_file("cudnn", major, platform)]) for major in majors},
            **changes,
        }
        try:
            return probe.run(
                start.command,
                PROBES,
                request,
                timeout=self.timeout,
                variables=_FULL_LOG,
                inherited=start.variables,
                on_step=self._announcer(start),
            )
        except GpuenvError as error:
            if error.code != "cannot-start":
                raise
            return ProbeReport((), error.message, Step("start"), 127)

    def _announcer(self, start: StartMode) -> Callable[[Step], None]:
        def announce(step: Step) -> None:
            if step.kind == "import":
                self.progress(f"Importing {FRAMEWORKS[step.subject].title}, with Python started {start.name}")

        return announce


def _of(framework: Framework, inspection: Inspection) -> Inspection:
    report = inspection.report
    steps = tuple(replace(step, framework=framework) for step in report.steps)
    unfinished = report.unfinished and replace(report.unfinished, framework=framework)
    return replace(inspection, report=replace(report, steps=steps, unfinished=unfinished), framework=framework)


def _opened(report: ProbeReport) -> tuple[Step, ...]:
    """The report's library steps, in the shape that `verify` gives them. This probe names each by library and file."""
    steps = []
    for step in report.steps:
        if step.kind == "library":
            name, _, file = step.subject.partition(" ")
            facts = step.facts or {"file": file, "in_env": False, "unloadable": step.error}
            steps.append(Step("library", name, facts))
    return tuple(steps)
