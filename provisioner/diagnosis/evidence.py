"""What an observation implies of the versions, by the catalogue's library names and the messages' dates."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace

from provisioner.catalog.causes import Causes, Message
from provisioner.catalog.schema import Build, Catalog, Cuda, library_file
from provisioner.decide.compatibility import Pairing, cudnn_like, judge_pairing
from provisioner.diagnosis.observation import Load, Observation
from provisioner.model import LINUX, WINDOWS, Finding, Machine, faults
from provisioner.versions import minor_of, numbers


@dataclass(frozen=True)
class Evidence:
    """An observation with all that the rules need to reason over it."""

    seen: Observation
    machine: Machine  # with a platform, even where none was seen
    catalog: Catalog
    causes: Causes
    releases: tuple[Build, ...]  # those that it may be, oldest first; none if the catalogue lacks it
    ancient: bool  # older than the catalogue's first release

    @property
    def dated(self) -> bool:
        """Whether something rules out the releases before the catalogue's first."""
        if not self.releases:
            return False
        named = any(suffix_of(load) for load in self.toolkit_loads())
        return bool(self.seen.tensorflow or named or self.releases[0].release != next(iter(self.catalog.releases)))

    @property
    def narrowed(self) -> bool:
        return 0 < len(self.releases) < len(self.catalog.releases)

    @property
    def links_cuda(self) -> bool:
        """Whether a GPU build of this release needs CUDA even to be imported."""
        until = numbers(self.causes.messages["links-cuda"].until or "")
        return self.ancient or (self.narrowed and numbers(self.releases[-1].release) <= until)

    @property
    def span(self) -> str | None:
        """Such as "2.1 to 2.3"."""
        if self.seen.tensorflow:
            return self.seen.tensorflow
        if not self.narrowed:
            return f"before {next(iter(self.catalog.releases))}" if self.ancient else None
        if not self.dated:
            return f"{self.releases[-1].release} or older"
        return " to ".join(dict.fromkeys((self.releases[0].release, self.releases[-1].release)))

    @property
    def title(self) -> str:
        return f"TensorFlow {self.span}" if self.span else "This TensorFlow"

    def judged(self, release: Build) -> tuple[Finding, ...]:
        """What the resolver holds against this release on this machine, with the CUDA that suits it best."""
        loaded = {load.name: load.picked.version for load in self.seen.loads if load.picked}
        cudnn = cudnn_like(loaded.get("cudnn") or release.built_cudnn, self.catalog)
        pairings = [Pairing(release, self.catalog.cuda[cuda], cudnn) for cuda in (release.built_cuda, *release.cuda)]
        if toolkit := self.toolkit(loaded.get("cudart") or ""):  # a probe saw which one it really has
            pairings = [Pairing(release, toolkit, cudnn)]
        return min((faults(judge_pairing(pairing, self.machine, self.catalog)) for pairing in pairings), key=len)

    def refusals(self) -> dict[str, Finding]:
        """The refusals that hold whichever of the releases it is, by code."""
        each = [{finding.code: finding for finding in self.judged(release)} for release in self.releases]
        doubtful = () if self.dated else ("driver-too-old", "gpu-too-old")  # an earlier release would ask for less
        shared = [code for code in each[-1] if all(code in one for one in each)] if each else []
        return {code: each[-1][code] for code in shared if code not in doubtful}

    def toolkit(self, version: str) -> Cuda | None:
        """The catalogue's row for a CUDA. One that isn't listed is like the next of its major version."""
        wanted = numbers(version)[:2]
        family = [cuda for cuda in self.catalog.cuda.values() if numbers(cuda.version)[:1] == wanted[:1]]
        return next((cuda for cuda in family if numbers(cuda.version) >= wanted), family[-1] if family else None)

    def toolkit_loads(self) -> list[Load]:
        names = {name for cuda in self.catalog.cuda.values() for name in cuda.libraries}
        return [load for load in self.seen.loads if load.name.removesuffix("lt") in names]


def evidence_from(seen: Observation, catalog: Catalog, causes: Causes) -> Evidence:
    machine = replace(seen.machine, platform=seen.machine.platform or LINUX)
    releases = list(catalog.releases.values())
    first = releases[0]
    seen = replace(seen, tensorflow=_credible(seen, catalog, causes))
    if seen.tensorflow:
        stated = catalog.releases.get(minor_of(seen.tensorflow))
        ancient = numbers(seen.tensorflow) < numbers(first.release)
        return Evidence(seen, machine, catalog, causes, (stated,) if stated else (), ancient)
    for load in seen.loads:
        asking = [release for release in releases if load.file.lower() in _files(release, catalog)]
        if not asking and load.name == "cudart" and suffix_of(load) in catalog.cuda:  # built by someone else
            return Evidence(seen, machine, catalog, causes, (), False)
        if not asking and _before(load, first, catalog):
            return Evidence(seen, machine, catalog, causes, (), True)
        releases = asking or releases
    for sign in seen.seen("cudnn-refused"):
        built = minor_of(cudnn_version(sign.values[1]))
        if numbers(built) < numbers(first.built_cudnn):
            return Evidence(seen, machine, catalog, causes, (), True)
        releases = [release for release in releases if release.built_cudnn == built] or releases
    for sign in seen.signs:
        releases = [release for release in releases if _prints(release.release, causes.messages[sign.name])] or releases
    for sign in seen.seen("python-version")[-1:]:
        python = ".".join(sign.values)
        releases = [each for each in releases if any(python in has for has in each.patches.values())] or releases
    if machine.platform == WINDOWS and seen.loads:
        releases = [release for release in releases if WINDOWS in release.platforms] or releases
    return Evidence(seen, machine, catalog, causes, tuple(releases), False)


def _credible(seen: Observation, catalog: Catalog, causes: Causes) -> str | None:
    """The stated version that the log bears out. A post may also name one that works, or one that it would like."""
    if not seen.tensorflow:
        return None
    stated = [sign.values[0] for sign in reversed(seen.best("tensorflow-version", "tensorflow-shortened"))]
    runtimes = {load.file.lower() for load in seen.loads if load.name == "cudart"}
    messages = [causes.messages[name] for name in {sign.name for sign in seen.signs}]
    # Lines that no one release prints are from several runs, and say nothing. Nor do they count against a probe.
    datable = seen.tensorflow in stated and not seen.searched
    datable = datable and any(all(_prints(minor, message) for message in messages) for minor in catalog.releases)
    for version in (seen.tensorflow, *stated):
        release = catalog.releases.get(minor_of(version))
        if release and runtimes and not runtimes & _files(release, catalog):  # or it is someone else's build
            continue
        if not datable or all(_prints(minor_of(version), message) for message in messages):
            return version
    return None


def _prints(minor: str, message: Message) -> bool:
    return numbers(message.since or "0") <= numbers(minor) <= numbers(message.until or "99")


def _files(release: Build, catalog: Catalog) -> set[str]:
    return {library.file for platform in (LINUX, WINDOWS) for library in catalog.libraries(release, platform)}


def _before(load: Load, first: Build, catalog: Catalog) -> bool:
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
