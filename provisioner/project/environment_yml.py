"""Reads a conda environment.yml as a spec: its GPU stack becomes versions to ask for, and the rest is kept."""

from __future__ import annotations

import re
from dataclasses import dataclass, field, replace
from pathlib import Path

from provisioner.decide.request import (
    TENSORFLOW_PACKAGES,
    Request,
    canonical_name,
    channel_name,
    conda_spec,
    constraint,
    package_name,
    pip_requirement,
)
from provisioner.decide.version_limits import EnvironmentRequest, VersionLimit
from provisioner.errors import GpuenvError, bad_input
from provisioner.model import Finding, Severity, advice
from provisioner.project import conditions, match_spec, requirements_txt
from provisioner.project.conditions import ConditionTarget
from provisioner.project.requirements_txt import Includes, Line
from provisioner.project.spec import CODE, KEYS, NodeReader, Spec, as_name, items, located, nearest_key
from provisioner.system.yaml_file import Node, Table, Text

_KEYS = ("name", "channels", "dependencies", "variables", "prefix")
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
_ANACONDA = re.compile(r"defaults|anaconda|main|pkgs/\w+")
_CUDA_PARTS = re.compile(
    r"cuda-(?!python).*|cudatoolkit-dev|cupti|nccl|lib(cu(blas|fft|rand|solver|sparse|dnn)|nvjitlink)(-dev)?"
    r"|nvidia-(cu|nccl|nvjitlink).*-cu\d+"
)
# conda's builds of these belong to conda's own TensorFlow. The wheel brings those that it needs.
_COMPANIONS = re.compile(
    r"-tflow-.*|tensorflow-(gpu-)?estimator|tensorboard(-plugin-wit|-data-server)?|keras-(base|applications|preprocessing)"
)
_NEED_TENSORFLOW = re.compile(r"keras(-gpu)?|tf-keras|tensorflow-.*")
# An export lists these too. They differ between systems and channels, and come with whatever needs them.
_SYSTEM = re.compile(
    r"-.*|ld-impl-.*|(vc|vs|vcomp)\d*(-runtime)?|ucrt|m2w64-.*|msys2-.*|win(certstore|pty|-inet-pton)"
    r"|mkl(-.*)?|blas|(intel|llvm)-openmp|icc-rt|ca-certificates|certifi|openssl|ncurses|readline|sqlite|tk|xz(-.*)?|zlib"
    r"|zstd|bzip2|tzdata|icu|c-ares|hdf5|krb5|python-abi|setuptools|wheel|pyreadline|pywin32"
)
# Other packages that start with lib, such as libvips and librosa, are there because someone wants them.
_SYSTEM_LIBRARY = re.compile(
    r"lib(gcc|stdcxx|cxx|gfortran|gomp|sanitizer|winpthread|llvm|clang|ffi|edit|uuid|nsl|xcrypt|zlib|lzma|sqlite|expat"
    r"|mpdec|iconv|intl|gettext(po)?|asprintf|c?blas|lapacke?|openblas|flang|hwloc|protobuf|grpc|abseil|re2|curl|ssh2?"
    r"|nghttp2|ev|event|uv|sodium|png|tiff|jpeg|webp|deflate|avif|freetype|brotli(common|dec|enc)|aec|xml2|xslt|xcb"
    r"|xkb(common|file)|glib|gcrypt|gpg-error|cap|systemd|udev|cups|pq|ogg|opus|vorbis|flac|drm|pciaccess|e?gl|glx"
    r"|glvnd|opengl|ntlm|utf8proc|crc32c|idn2|unistring|tasn1|python)\d*(-.*)?"
)
_NOTES: dict[str, tuple[Severity, str, str]] = {
    "channel-replaced": ("info", "Packages come from conda-forge, in place of Anaconda's channels.", ""),
    "builds-dropped": ("info", "Build strings hold for one system only, so only the versions are kept.", ""),
    "chosen-anew": ("info", "These come with the stack, at the versions that fit it.", ""),
    "moved-to-pip": ("info", "These come from pip, since conda's builds would bring a second TensorFlow.", ""),
    "cpu-only-build": ("warning", "The GPU build replaces this TensorFlow for the CPU.", "To keep to it, add --cpu."),
    "final-release": ("warning", "gpuenv builds final releases only, so this gets its release's last patch.", ""),
}


def is_environment(root: Node) -> bool:
    return isinstance(root, Table) and "dependencies" in root


def parse(root: Node, text: str, source: str, folder: Path, includes: Includes) -> Spec:
    """Read an environment.yml into a spec that keeps each line with its conditions.

    What the lines come to depends on the platform and the Python: see `request_of`.
    """
    assert isinstance(root, Table)
    read, rows = NodeReader(source), text.split("\n")
    top: dict[str, Node] = dict(root.items())
    ignored = []
    for key in root:
        if key in KEYS and key not in _KEYS:
            hint = "In a spec, list the packages under `conda` and `pip`, not under `dependencies`."
            raise read.problem(key, f"`{key}` belongs in a spec, and `dependencies` in an environment.yml.", hint)
        if key not in _KEYS:
            message = f"Line {key.line} is ignored: an environment.yml has no key `{key[:60]}`."
            ignored.append(Finding("unknown-key", "warning", message, fixes=advice(nearest_key(key, _KEYS))))

    def selectors(*nodes: Node) -> tuple[str, ...]:
        return tuple(filter(None, (conditions.selector_in("".join(rows[n.line - 1 : n.line])) for n in nodes)))

    lines: list[Line] = []
    for item in items(top["dependencies"]):
        entries: dict[Text, Node] = item if isinstance(item, Table) else {Text(): item}
        for key, value in entries.items():
            chosen = re.fullmatch(r"sel\((.*)\)", key)  # mamba's form of a selector
            if key and key != "pip" and not chosen:
                raise read.problem(key, f"there is no key `{key[:60]}`.", "Write a package as pandas or pandas=1.1.")
            for each in items(value):
                line = Line(source, each.line, "conda", read.text(each, key or "dependencies").strip())
                line = replace(line, selectors=(*selectors(item, each), *(chosen.groups() if chosen else ())))
                lines += includes.expand(replace(line, kind="pip"), folder) if key == "pip" else [line]
    read.texts(top.get("channels"), "channels", channel_name)
    for each in items(top.get("channels")):
        lines.append(Line(source, each.line, "channel", located(str(each).strip(), folder), selectors(each)))
    variables = dict(read.variables(top.get("variables")))
    for key in table if isinstance(table := top.get("variables"), Table) else ():
        lines.append(Line(source, key.line, "variable", f"{key}={variables[key]}", selectors(key)))
    own = re.match(r"# (TensorFlow)?.*?(, CPU only)?, for \S+\. Written by gpuenv\.", text)
    request = Request(cpu=bool(own and own[2]), no_tf=bool(own and not own[1]))
    name = next((as_name(re.split(r"[/\\]", read.text(each, "name"))[-1]) for each in items(top.get("name"))), None)
    return Spec(
        name,
        request,
        findings=tuple(ignored),
        is_environment_yml=True,
        environment_lines=tuple(lines),
        exported="prefix" in top,
    )


def request_of(spec: Spec, target: ConditionTarget) -> EnvironmentRequest:
    """Work out what the lines that apply to the target ask for. Refuses those that can't be honoured."""
    found, faulty = _LineSorter(spec), []
    for line in spec.environment_lines:
        try:
            if all(conditions.selects(selector, target) for selector in line.selectors):
                found.take(line, target)
        except GpuenvError as fault:
            faulty.append((line, fault))
    if faulty:
        raise requirements_txt.refusal(faulty, CODE)
    nvidia = [channel for channel in found.channels if channel.startswith("nvidia")]  # it mustn't outrank tested CUDA
    first = [channel for channel in found.channels if channel not in nvidia]
    request = replace(
        spec.request,
        conda=tuple(found.conda),
        pip=tuple(dict.fromkeys(found.pip)),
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
    return EnvironmentRequest(request, tuple(found.limits), (*spec.findings, *notes))


def _shortened(lines: list[str], severity: Severity) -> tuple[str, ...]:
    return (*lines[:5], f"and {len(lines) - 5} more") if severity == "info" and len(lines) > 6 else tuple(lines)


@dataclass
class _LineSorter:
    """Sorts lines into what they ask for."""

    spec: Spec
    limits: list[VersionLimit] = field(default_factory=list)
    conda: list[str] = field(default_factory=list)
    pip: list[str] = field(default_factory=list)
    constraints: list[str] = field(default_factory=list)
    channels: list[str] = field(default_factory=list)
    settings: list[Line] = field(default_factory=list)
    variables: dict[str, str] = field(default_factory=dict)
    notes: dict[str, list[str]] = field(default_factory=dict)

    def take(self, line: Line, target: ConditionTarget) -> None:
        if line.kind in ("pip", "constraint"):
            text, *marker = re.split(r";\s" if "://" in line.text else ";", line.text, maxsplit=1)
            if not marker or conditions.holds(marker[0].partition(" -")[0].strip(), target):
                self._pip(text.strip(), line)
        elif line.kind == "conda":
            self._conda(line)
        elif line.kind == "setting":
            self.settings.append(line)
        elif line.kind == "variable":
            name, _, value = line.text.partition("=")
            self.variables[name] = value
        elif _ANACONDA.fullmatch(line.text) or re.search(r"/pkgs/(main|free|r|msys2)/?$", line.text):
            self._note("channel-replaced", line)
        elif line.text != "nodefaults":
            self.channels.append(line.text)

    def _note(self, code: str, line: Line) -> None:
        self.notes.setdefault(code, []).append(line.quoted)

    def _conda(self, line: Line) -> None:
        match = match_spec.parse(line.text)
        name = _buildable(match.name)
        generated = match.build or (self.spec.exported and match.version)
        if name == "pip":
            return
        if name in _VERSION_OF:
            self._limit(name, match.specifiers, line)
        elif (
            _CUDA_PARTS.fullmatch(name)
            or _COMPANIONS.fullmatch(name)
            or (generated and _SYSTEM_LIBRARY.fullmatch(name))
            or ((match.build or self.spec.exported) and _SYSTEM.fullmatch(name))
        ):
            self._note("chosen-anew", line)
        elif _NEED_TENSORFLOW.fullmatch(name):
            if len(match.choices) > 1:
                hint = 'Give one version, or a range such as ">=2.3,<2.5".'
                raise bad_input("bad-package", f"{name} comes from pip, which has no `|`.", hint)
            self._note("moved-to-pip", line)
            self.pip.append(pip_requirement(name.removesuffix("-gpu") + match.specifiers[0]))
        else:
            if match.build:
                self._note("builds-dropped", line)
            prefix = f"{match.channel}::" if match.channel and not _ANACONDA.fullmatch(match.channel) else ""
            self.conda.append(conda_spec(prefix + match.name + match.version))

    def _pip(self, text: str, line: Line) -> None:
        from packaging.requirements import InvalidRequirement, Requirement

        if line.fault:
            raise line.fault
        if re.search(r"[@/\\]|^\.|\.(whl|zip|tar\.gz)$", text):
            hint = "Give its name, and put its wheel in a folder that a line `--find-links FOLDER` names."
            message = "a package that is given as a path or an address can't be locked."
            raise bad_input("bad-package", message, f"{hint}\nOr: {requirements_txt.AFTERWARDS}")
        if len(text) > 300:
            raise bad_input("bad-package", "this is too long for a package.", "Give each package a line.")
        name = package_name(text)
        if name in _VERSION_OF:
            try:
                choices: tuple[str, ...] = (str(Requirement(text).specifier),)
            except InvalidRequirement:  # such as >=2.3.*, which pip once took
                choices = match_spec.parse(text).specifiers
            self._limit(name, choices, line)
        elif _CUDA_PARTS.fullmatch(name):
            self._note("chosen-anew", line)
        elif line.kind == "pip":
            _buildable(name)
            self.pip.append(pip_requirement(text))
        elif Requirement(pip_requirement(text)).specifier:
            self.constraints.append(constraint(text))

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


def _buildable(package: str) -> str:
    """Return the package's canonical name, and refuse a build of TensorFlow that gpuenv doesn't make."""
    name = canonical_name(package)
    if _OTHER_BUILDS.fullmatch(name):
        message = f"{name} is another build of TensorFlow, which gpuenv doesn't make."
        raise bad_input("bad-package", message, "Ask for tensorflow, with the version that you need.")
    return name
