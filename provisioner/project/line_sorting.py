"""Sorts a project's lines: those about the GPU stack become versions to ask for, and the rest become packages."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from provisioner.catalog.load import load_catalog
from provisioner.decide.request import (
    TENSORFLOW_PACKAGES,
    canonical_name,
    conda_spec,
    constraint,
    package_name,
    pip_requirement,
)
from provisioner.decide.torch_lines import is_older, wheel_of
from provisioner.decide.version_limits import EnvironmentRequest, VersionLimit
from provisioner.errors import GpuenvError, bad_input
from provisioner.frameworks import TORCH
from provisioner.model import WINDOWS, Change, Finding, Severity, Source, advice
from provisioner.project import conditions, match_spec, requirements_txt
from provisioner.project.conditions import ConditionTarget
from provisioner.project.known_packages import is_in, only_system
from provisioner.project.lines import Line, refusal, split_marker
from provisioner.project.spec import Spec

_FOR_CPU = ("tensorflow-cpu", "tensorflow-mkl", "tensorflow-eigen", "tensorflow-intel", "intel-tensorflow")
_VERSION_OF = {
    **dict.fromkeys((*TENSORFLOW_PACKAGES, *_FOR_CPU), "tensorflow"),
    **dict.fromkeys(("cudatoolkit", "cuda-version", "cuda-toolkit", "cuda"), "cuda"),
    "python": "python",
    "cudnn": "cudnn",
}
# Each holds TensorFlow's own files, and would be installed over the chosen one.
_OTHER_BUILDS = re.compile(
    r"tf-nightly(-[\w.-]+)?|nvidia-tensorflow|intel-tensorflow-avx512|tensorflow-(macos|rocm|directml|aarch64|cpu-aws)"
)
_ANACONDA = re.compile(r"defaults?|anaconda|main|pkgs/\w+")
_CUDA_PARTS = re.compile(
    r"cuda-(?!python).*|cudatoolkit-dev|cupti|nccl|lib(cu(blas|fft|rand|solver|sparse|dnn)|nvjitlink)(-dev)?"
    r"|nvidia-(cu|nccl|nvjitlink|nvshmem|nvtx).*-cu\d+|nvidia-(cu(blas|da-\w+|fft|file|rand|solver|sparse)|nvjitlink|nvtx)"
    r"|pytorch-(cuda|mutex)|cpuonly|libtorch|torchtriton"
)
# conda's builds of these belong to conda's own TensorFlow. The wheel brings those that it needs.
_COMPANIONS = re.compile(
    r"-tflow-.*|tensorflow-(gpu-)?estimator|tensorboard(-plugin-wit|-data-server)?|keras-(base|applications|preprocessing)"
)
_NEED_TENSORFLOW = re.compile(r"keras(-gpu)?|tf-keras|tensorflow-.*")
_WITH_STACK = "It comes with the framework or CUDA, at the version that fits."
_NOTES: dict[str, tuple[Severity, str, str]] = {
    "channel-replaced": ("info", "Packages come from conda-forge, in place of Anaconda's channels.", ""),
    "builds-dropped": ("info", "Build strings hold for one system only, so only the versions are kept.", ""),
    "chosen-anew": ("info", "These come with the stack, at the versions that fit it.", ""),
    "moved-to-pip": (
        "info",
        "These come from pip, since conda's builds would bring a second TensorFlow or PyTorch.",
        "",
    ),
    "cpu-only-build": ("warning", "The GPU build replaces this TensorFlow for the CPU.", "To keep to it, add --cpu."),
    "other-system": ("info", "These belong to another system, so they are left out.", ""),
    "line-changed": ("info", "These can't be used as they stand.", ""),
    "line-ignored": ("warning", "gpuenv passes over these.", "If the project needs one, add it with --pip."),
    "final-release": ("warning", "gpuenv builds final releases only, so this gets its release's last patch.", ""),
}


def request_of(spec: Spec, target: ConditionTarget, extras: Sequence[str] = ()) -> EnvironmentRequest:
    """Work out what the lines that apply to the target and these extras ask for. Refuses any that is faulty."""
    groups = ("", *map(canonical_name, extras))
    found, faulty = _LineSorter(spec, target), []
    for line in spec.environment_lines:
        try:
            if line.extra in groups and _applies(line, target):
                found.take(line)
        except GpuenvError as fault:
            faulty.append((line, fault))
    if faulty:
        raise refusal(faulty)
    if any(is_in("need_torch", package_name(each)) for each in found.pip) and not any(map(wheel_of, found.pip)):
        found.pip.append("torch")
    if spec.frozen:
        found.keep_to_gpu_build()
    if own := found.sources.get(spec.own_package):
        found.sources[own.address] = replace(own, extras=tuple(dict.fromkeys((*own.extras, *groups[1:]))))
    from_source = {source.name for source in found.sources.values()}
    nvidia = [channel for channel in found.channels if channel.startswith("nvidia")]  # it mustn't outrank tested CUDA
    first = [channel for channel in found.channels if channel not in nvidia]
    request = replace(
        spec.request,
        conda=tuple(dict.fromkeys(found.conda)),
        pip=tuple(each for each in dict.fromkeys(found.pip) if package_name(each) not in from_source),
        sources=tuple(found.sources.values()),
        hashes=tuple(dict.fromkeys(found.hashes)),
        project=spec.is_project,
        frozen=spec.frozen and not found.hashes,  # a hash allows no other version
        changes=tuple(dict.fromkeys(found.changes)) if spec.is_project else (),
        constraints=tuple(dict.fromkeys(found.constraints)),
        channels=tuple(dict.fromkeys([*first, "conda-forge", *nvidia] if nvidia else first)),
        variables=tuple(sorted(found.variables.items())),
        pip_settings=requirements_txt.settings(found.settings),
        no_tf=spec.request.no_tf and not any(limit.part == "tensorflow" for limit in found.limits),
    )
    notes = [
        Finding(code, severity, message, _shortened(found.notes[code], severity), advice(fix))
        for code, (severity, message, fix) in _NOTES.items()
        if code in found.notes
    ]
    return EnvironmentRequest(request, tuple(found.limits), (*spec.findings, *notes), found.names_tensorflow)


def _applies(line: Line, target: ConditionTarget) -> bool:
    written = split_marker(line.text)[1].partition(" -")[0] if line.kind in ("pip", "constraint") else ""
    return all(conditions.selects(selector, target) for selector in line.selectors) and all(
        conditions.holds(marker, target) for marker in (*line.markers, written) if marker
    )


def _shortened(lines: list[str], severity: Severity) -> tuple[str, ...]:
    return (*lines[:5], f"and {len(lines) - 5} more") if severity == "info" and len(lines) > 6 else tuple(lines)


@dataclass
class _LineSorter:
    """Sorts lines into what they ask for."""

    spec: Spec
    target: ConditionTarget
    limits: list[VersionLimit] = field(default_factory=list)
    conda: list[str] = field(default_factory=list)
    pip: list[str] = field(default_factory=list)
    constraints: list[str] = field(default_factory=list)
    channels: list[str] = field(default_factory=list)
    settings: list[Line] = field(default_factory=list)
    variables: dict[str, str] = field(default_factory=dict)
    notes: dict[str, list[str]] = field(default_factory=dict)
    sources: dict[str, Source] = field(default_factory=dict)  # by address
    hashes: list[tuple[str, str]] = field(default_factory=list)
    changes: list[Change] = field(default_factory=list)
    builds: list[tuple[Line, VersionLimit]] = field(default_factory=list)  # the lines that limit TensorFlow
    names_tensorflow: bool = False

    def take(self, line: Line) -> None:
        if line.fault:
            raise line.fault
        if line.kind in ("conda", "pip") and (why := self._why_foreign(line)):
            self._leave_out("other-system", line, why)
            return
        if line.change:
            self.changes.append(line.change)
            code = "line-ignored" if line.kind == "ignored" else "line-changed"
            self.notes.setdefault(code, []).append(f"{line.quoted}  ({line.change.why})")
        if line.hashes and not line.name:
            raise bad_input("bad-package", "a hash needs its package's name.", "Write it as NAME @ ADDRESS.")
        self.hashes += [(line.name, each) for each in line.hashes]
        self.names_tensorflow |= line.name in _VERSION_OF and _VERSION_OF[line.name] == "tensorflow"
        if line.kind == "ignored":
            return
        if line.package:
            self._source(line.package)
        elif line.kind in ("pip", "constraint"):
            self._pip(split_marker(line.text)[0], line)
        elif line.kind == "conda":
            self._conda(line)
        elif line.kind == "setting":
            self.settings.append(line)
        elif line.kind == "variable":
            name, _, value = line.text.partition("=")
            self.variables[name] = value
        elif _ANACONDA.fullmatch(line.text) or re.search(r"/pkgs/(main|free|r|msys2)/?$", line.text):
            self._note("channel-replaced", line)
        elif line.text == "pytorch":  # its makers have closed that channel, and the env gets their wheels
            self._note("chosen-anew", line)
        elif line.text != "nodefaults":
            self.channels.append(line.text)

    def _note(self, code: str, line: Line) -> None:
        self.notes.setdefault(code, []).append(line.quoted)

    def _leave_out(self, code: str, line: Line, why: str) -> None:
        self._note(code, line)
        self.changes.append(Change(line.name, line.shown, "", why))

    def _why_foreign(self, line: Line) -> str | None:
        """Say why the line's package belongs to another system than the target, if it does."""
        name, here = line.name, "Windows" if self.target.platform == WINDOWS else "Linux"
        if (system := only_system(name)) and system != here:
            return f"It exists only for {system}."
        if is_in("phantoms", name):
            return "No index has it. Some systems list it in `pip freeze` by mistake."
        if self.spec.frozen and line.kind == "pip" and is_in("distribution", name):
            return "It came with the system on which the file was written."
        if self.spec.frozen and is_in("python_2", name):
            return "It is a part of Python 3, packaged for Python 2."
        return None

    def _source(self, source: Source) -> None:
        _buildable(source.name)
        if earlier := self.sources.get(source.address):
            extras = tuple(dict.fromkeys((*earlier.extras, *source.extras)))
            source = Source(source.address, earlier.name or source.name, earlier.editable or source.editable, extras)
        self.sources[source.address] = source

    def keep_to_gpu_build(self) -> None:
        """Drop the limits of any other TensorFlow that was installed beside tensorflow-gpu at another version."""
        gpu = next((limit for line, limit in self.builds if line.name == "tensorflow-gpu" and limit.exact), None)
        for line, limit in self.builds:
            if gpu and line.name != "tensorflow-gpu" and limit.exact not in (None, gpu.exact):
                self.limits.remove(limit)
                self._leave_out("chosen-anew", line, f"The file also has tensorflow-gpu {gpu.exact}, which counts.")

    def _conda(self, line: Line) -> None:
        match = match_spec.parse(line.text)
        name = _buildable(match.name)
        exported = self.spec.exported or self.spec.frozen
        if name == "pip":
            return
        if name in _VERSION_OF:
            self._limit(name, match.specifiers, line)
        elif _CUDA_PARTS.fullmatch(name) or _COMPANIONS.fullmatch(name):
            self._leave_out("chosen-anew", line, _WITH_STACK)
        elif (match.build or exported) and (
            is_in("conda_base", name) or ((match.build or match.version) and is_in("conda_libraries", name))
        ):
            self._leave_out("chosen-anew", line, "It differs between systems, and comes with whatever needs it.")
        elif _NEED_TENSORFLOW.fullmatch(name) or is_in("need_torch", name):
            if len(match.choices) > 1:
                hint = 'Give one version, or a range such as ">=2.3,<2.5".'
                raise bad_input("bad-package", f"{name} comes from pip, which has no `|`.", hint)
            self._note("moved-to-pip", line)
            self.pip.append(pip_requirement((wheel_of(name) or name.removesuffix("-gpu")) + match.specifiers[0]))
        else:
            if match.build:
                self._note("builds-dropped", line)
            prefix = f"{match.channel}::" if match.channel and not _ANACONDA.fullmatch(match.channel) else ""
            self.conda.append(conda_spec(prefix + match.name + match.version))

    def _pip(self, text: str, line: Line) -> None:
        from packaging.requirements import InvalidRequirement, Requirement

        if len(text) > 300:
            raise bad_input("bad-package", "this is too long for a package.", "Give each package a line.")
        name = package_name(text)
        if self.spec.frozen and name == "tensorflow-macos":
            name, text = "tensorflow", "tensorflow" + text[len(name) :]
            self.changes.append(Change(line.name, line.shown, text, "That build exists only for macOS."))
        if wheel_of(name) and (plain := re.sub(r"(?<=\d)\+[\w.]+", "", text)) != text and not self._keeps_build(text):
            self.changes.append(Change(name, line.shown, plain, "gpuenv chooses the build that suits the card."))
            self.hashes = [pair for pair in self.hashes if pair[0] != name]
            text = plain
        if name in _VERSION_OF:
            try:
                choices: tuple[str, ...] = (str(Requirement(text).specifier),)
            except InvalidRequirement:  # such as >=2.3.*, which pip once took
                choices = match_spec.parse(text).specifiers
            self._limit(name, choices, line)
        elif _CUDA_PARTS.fullmatch(name):
            self._leave_out("chosen-anew", line, _WITH_STACK)
        elif line.kind == "pip":
            _buildable(name)
            self.pip.append(pip_requirement(text))
        elif Requirement(pip_requirement(text)).specifier:
            self.constraints.append(constraint(text))

    def _keeps_build(self, pin: str) -> bool:
        """Whether gpuenv has no build to choose for this pin of PyTorch's, and the file says where its own is."""
        first = next(iter(load_catalog().of(TORCH).releases.values()))
        return is_older(pin, first) and any(line.kind == "setting" for line in self.spec.environment_lines)

    def _limit(self, name: str, choices: tuple[str, ...], line: Line) -> None:
        from packaging.specifiers import InvalidSpecifier, SpecifierSet

        part = _VERSION_OF[name]
        if name in _FOR_CPU and line.kind != "constraint":
            self._note("cpu-only-build", line)
        choices = tuple(choice.replace("===", "==") for choice in choices)
        try:
            for choice in choices:
                SpecifierSet(choice)
        except InvalidSpecifier:
            hint = 'Write it as 2.3, 2.3.1 or ">=2.4,<2.11".'
            raise bad_input("bad-version", f"this is not a version of {name}.", hint) from None
        # A pre-release, a post-release and a local build each stand for their release.
        final = tuple(re.sub(r"==v?(\d+\.\d+)[\d.]*[-_+a-z][^,]*", r"==\1.*", each, flags=re.I) for each in choices)
        if part != "tensorflow":  # Python and CUDA are chosen by their minor version, and cuDNN by three numbers
            kept = r"\d+(?:\.\d+){0,2}" if part == "cudnn" else r"\d+(?:\.\d+)?"
            final = tuple(re.sub(rf"==({kept})[\d.*]*", r"==\1.*", each) for each in final)
        elif final != choices:
            self._note("final-release", line)
        if all(final):
            self.limits.append(VersionLimit(part, final, line.quoted))
            self.builds += [(line, self.limits[-1])] if part == "tensorflow" else []


def _buildable(package: str) -> str:
    """Return the package's canonical name, and refuse a build of TensorFlow that gpuenv doesn't make."""
    name = canonical_name(package)
    if _OTHER_BUILDS.fullmatch(name):
        message = f"{name} is another build of TensorFlow, which gpuenv doesn't make."
        raise bad_input("bad-package", message, "Ask for tensorflow, with the version that you need.")
    return name
