"""Works out which TensorFlow builds an observation may come from, by its library names and its messages."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace

from provisioner.catalog.causes import Cause, Causes, Message
from provisioner.catalog.schema import Build, Catalog, Cuda, library_file
from provisioner.decide.compatibility import Pairing, accepts_cudnn, cudnn_like, judge_pairing, judge_stack
from provisioner.diagnosis.observation import Load, Observation
from provisioner.frameworks import TENSORFLOW
from provisioner.model import LINUX, WINDOWS, Finding, Machine, faults
from provisioner.versions import minor_of, numbers

FAILURES = ("no-kernels", "handle-failed", "operation-failed", "no-dnn", "handle-invalid")  # of an operation on the GPU
CUDA_MESSAGES = ("init-failed", "libraries-skipped", "no-runtime", "card", "numa", "registered-twice", "ptxas")


@dataclass(frozen=True)
class Evidence:
    """An observation with all that the rules need to reason over it."""

    observed: Observation
    machine: Machine  # with a platform, even where none was seen
    catalog: Catalog
    causes: Causes
    builds: tuple[Build, ...]  # those that this TensorFlow may be, oldest first; none if the catalogue lacks it
    before_catalog: bool  # older than the catalogue's first release

    @property
    def dated(self) -> bool:
        """Whether something rules out the releases before the catalogue's first."""
        if not self.builds:
            return False
        named = any(suffix_of(load) for load in self.toolkit_loads())
        return bool(self.observed.tensorflow or named or self.builds[0].release != next(iter(self.catalog.releases)))

    @property
    def narrowed(self) -> bool:
        """Whether the observation rules out some of the catalogue's builds, but not all."""
        return 0 < len(self.builds) < len(self.catalog.releases)

    @property
    def links_cuda(self) -> bool:
        """Whether a GPU build of this release needs CUDA even to be imported."""
        until = numbers(self.causes.messages["links-cuda"].until or "")
        return self.before_catalog or (self.narrowed and numbers(self.builds[-1].release) <= until)

    @property
    def uses_cuda(self) -> bool:
        """Whether the observation shows that this TensorFlow has GPU code."""
        observed = self.observed
        return bool(observed.gpu_build or observed.loads or observed.signs_of(*CUDA_MESSAGES, *FAILURES))

    @property
    def span(self) -> str | None:
        """The version, or the range that it may be in, such as "2.1 to 2.3"."""
        if self.observed.tensorflow:
            return self.observed.tensorflow
        if not self.narrowed:
            return f"before {next(iter(self.catalog.releases))}" if self.before_catalog else None
        if not self.dated:
            return f"{self.builds[-1].release} or older"
        return " to ".join(dict.fromkeys((self.builds[0].release, self.builds[-1].release)))

    @property
    def title(self) -> str:
        """What messages call this TensorFlow, such as "TensorFlow 2.1 to 2.3"."""
        return f"TensorFlow {self.span}" if self.span else "This TensorFlow"

    def faults_of(self, build: Build) -> tuple[Finding, ...]:
        """What the compatibility rules hold against this build on this machine, with the CUDA that suits it best."""
        if (stack := self.observed.stack) and build is self.catalog.build_of(stack):
            return faults(judge_stack(stack, self.machine, self.catalog))
        loaded = {load.name: load.picked.version for load in self.observed.loads if load.picked}
        cudnn = cudnn_like(loaded.get("cudnn") or build.built_cudnn, self.catalog)
        toolkit = self.toolkit(loaded.get("cudart") or "")  # a probe saw which one it really has
        toolkits = [toolkit] if toolkit else [self.catalog.cuda[each] for each in (build.built_cuda, *build.cuda)]
        pairings = [Pairing(build, cuda, cudnn) for cuda in toolkits]
        if not loaded.get("cudnn"):  # a later one may know a card that the build's own doesn't
            later = (row for row in self.catalog.cudnn.values() if row.suits(toolkits[-1]))
            pairings += [Pairing(build, toolkits[-1], row) for row in later if accepts_cudnn(build, row.version)][-1:]
        return min((faults(judge_pairing(pairing, self.machine, self.catalog)) for pairing in pairings), key=len)

    def refusals(self) -> dict[str, Finding]:
        """The compatibility faults that all the possible builds share, by code."""
        each = [{finding.code: finding for finding in self.faults_of(build)} for build in self.builds]
        doubtful = () if self.dated else ("driver-too-old", "gpu-too-old")  # an earlier release would ask for less
        shared = [code for code in each[-1] if all(code in one for one in each)] if each else []
        return {code: each[-1][code] for code in shared if code not in doubtful}

    def another_build_suits(self) -> bool:
        """Whether another build of a release that it may be, such as conda-forge's, works on this machine."""
        releases = {build.release for build in self.builds}
        others = (build for build in self.catalog.builds if not (build.usual or build.stands_in))
        return any(build.release in releases and not self.faults_of(build) for build in others)

    def shows(self, *codes: str) -> bool:
        """Whether a message was found that means one of these causes and no other."""
        meant = {self.causes.messages[sign.name].means for sign in self.observed.signs}
        return any((code,) in meant for code in codes)

    def toolkit(self, version: str) -> Cuda | None:
        """The catalogue's row for a CUDA. One that isn't listed is like the next of its major version."""
        wanted = numbers(version)[:2]
        family = [cuda for cuda in self.catalog.cuda.values() if numbers(cuda.version)[:1] == wanted[:1]]
        return next((cuda for cuda in family if numbers(cuda.version) >= wanted), family[-1] if family else None)

    def toolkit_loads(self) -> list[Load]:
        """The attempts to load the CUDA toolkit's libraries, which don't include cuDNN's or the driver's."""
        names = {name for cuda in self.catalog.cuda.values() for name in cuda.libraries}
        return [load for load in self.observed.loads if load.name.removesuffix("lt") in names]


def evidence_from(observed: Observation, catalog: Catalog, causes: Causes) -> Evidence:
    """Narrow the catalogue's builds to those that fit the observation. A stated version counts before any clue."""
    machine = replace(observed.machine, platform=observed.machine.platform or LINUX)
    if observed.framework is not TENSORFLOW:
        return Evidence(observed, machine, catalog, _worded_for(observed.framework.title, causes), (), False)
    builds = list(catalog.releases.values())
    first = builds[0]
    observed = replace(observed, tensorflow=_credible_version(observed, catalog, causes))
    if observed.tensorflow:
        stated = catalog.releases.get(minor_of(observed.tensorflow))
        if observed.stack and observed.stack.tensorflow == observed.tensorflow:
            stated = catalog.build_of(observed.stack)
        before_catalog = numbers(observed.tensorflow) < numbers(first.release)
        return Evidence(observed, machine, catalog, causes, (stated,) if stated else (), before_catalog)
    for load in observed.loads:
        asking = [build for build in builds if load.file.lower() in _library_files(build, catalog)]
        if not asking and load.name == "cudart" and suffix_of(load) in catalog.cuda:  # built by someone else
            return Evidence(observed, machine, catalog, causes, (), False)
        if not asking and _predates(load, first, catalog):
            return Evidence(observed, machine, catalog, causes, (), True)
        builds = asking or builds
    for sign in observed.signs_of("cudnn-refused"):
        built = minor_of(cudnn_version(sign.values[1]))
        if numbers(built) < numbers(first.built_cudnn):
            return Evidence(observed, machine, catalog, causes, (), True)
        builds = [build for build in builds if build.built_cudnn == built] or builds
    for sign in observed.signs:
        builds = [build for build in builds if _can_print(build.release, causes.messages[sign.name])] or builds
    for sign in observed.signs_of("python-version")[-1:]:
        python = ".".join(sign.values)
        builds = [each for each in builds if any(python in has for has in each.patches.values())] or builds
    if machine.platform == WINDOWS and observed.loads:
        builds = [build for build in builds if WINDOWS in build.platforms] or builds
    return Evidence(observed, machine, catalog, causes, tuple(builds), False)


def _worded_for(title: str, causes: Causes) -> Causes:
    """The causes with another framework's name in their words."""

    def worded(cause: Cause) -> Cause:
        what, cure, check = (text.replace(TENSORFLOW.title, title) for text in (cause.cause, cause.cure, cause.check))
        return replace(cause, cause=what, cure=cure, check=check)

    return replace(causes, by_code={code: worded(cause) for code, cause in causes.by_code.items()})


def _credible_version(observed: Observation, catalog: Catalog, causes: Causes) -> str | None:
    """The stated version that the log bears out. A post may also name one that works, or one that it would like."""
    if not observed.tensorflow:
        return None
    stated = [sign.values[0] for sign in reversed(observed.signs_of("tensorflow-version"))]
    runtimes = {load.file.lower() for load in observed.loads if load.name == "cudart"}
    messages = [causes.messages[name] for name in {sign.name for sign in observed.signs}]
    # Lines that no one release prints are from several runs, and say nothing. Nor do they count against a probe.
    datable = observed.tensorflow in stated and not observed.searched
    datable = datable and any(all(_can_print(minor, message) for message in messages) for minor in catalog.releases)
    for version in (observed.tensorflow, *stated):
        build = catalog.releases.get(minor_of(version))
        if build and runtimes and not runtimes & _library_files(build, catalog):  # or it is someone else's build
            continue
        if not datable or all(_can_print(minor_of(version), message) for message in messages):
            return version
    return None


def _can_print(minor: str, message: Message) -> bool:
    if not (message.since or message.until):
        return True
    return numbers(message.since or "0") <= numbers(minor) <= numbers(message.until or "99")


def _library_files(build: Build, catalog: Catalog) -> set[str]:
    return {library.file for platform in (LINUX, WINDOWS) for library in catalog.libraries(build, platform)}


def _predates(load: Load, first: Build, catalog: Catalog) -> bool:
    if load.name == "cudnn":
        return () < numbers(suffix_of(load))[:1] < numbers(first.built_cudnn)[:1]
    known = load.name in catalog.cuda[first.built_cuda].libraries
    return known and () < numbers(suffix_of(load))[:1] < numbers(first.built_cuda)[:1]


def suffix_of(load: Load) -> str:
    """The version in a library's file name: 10.1 in cudart64_101.dll, 9.0 in cublas64_90.dll, 11 in cublas64_11.dll."""
    match = re.search(r"\.so\.([\d.]+)$|64_(\d+)\.dll$", load.file.lower())
    if not match or match[1]:
        return match[1] if match else ""
    digits = match[2]
    return f"{digits[:-1]}.{digits[-1]}" if len(digits) > 2 or (len(digits) == 2 and digits[0] != "1") else digits


def supplies(cuda: Cuda, load: Load) -> bool:
    """Whether this toolkit has a file of that name."""
    name = load.name.removesuffix("lt")
    files = (library_file(load.name, cuda.libraries[name], platform).file for platform in (LINUX, WINDOWS))
    return load.file.lower() in files


def cudnn_version(text: str) -> str:
    """cuDNN writes 7.1.2 as 7102, and from version 9 on, 9.3.0 as 90300."""
    if not text.isdecimal() or len(text) < 4:
        return text
    major, rest = divmod(int(text), 1000 if len(text) == 4 else 10000)
    return f"{major}.{rest // 100}.{rest % 100}"
