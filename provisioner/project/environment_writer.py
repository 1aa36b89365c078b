"""Writes the commented environment.yml. It is for people and for plain conda; gpuenv installs from its lock."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from provisioner.decide.request import channel_name, package_name
from provisioner.model import USUAL_VARIANT, LockedStack, Stack, Variables, describe
from provisioner.packages.constraints import condas_tensorflow, tied_limits
from provisioner.packages.pypi.torch_index import for_plain_pip
from provisioner.system.redact import without_credentials
from provisioner.system.yaml_file import scalar

_Section = tuple[str, Sequence[str]]  # a comment, and the packages below it
_FOR_CONDA = (
    "# `conda env create -f environment.yml` installs the same packages. The launchers and the hook, which make",
    "# the env find CUDA however Python is started, come only with gpuenv.",
)
_FOR_READING = (
    "# `conda env create` can't install this file, since some of these versions aren't those that TensorFlow asks for.",
    "# To get the same env elsewhere, give gpuenv the lock.yml in the env's gpuenv folder:  gpuenv create --lock FILE",
)


def planned_text(
    stack: Stack, name: str, pins: Sequence[str] = (), addresses: Iterable[str] = (), pip_settings: Variables = ()
) -> str:
    """Write the file for a stack that isn't solved yet: its packages, with its tested pins or else its caps."""
    own = {package_name(spec) for spec in stack.pip}
    rest: _Section = (
        ("The versions that it was tested with.", [pin for pin in pins if package_name(pin) not in own])
        if pins
        else ("Newer versions of these break it.", [cap for cap in stack.caps if not cap.startswith("nvidia-")])
    )
    asked = {package_name(spec) for spec in stack.pip if ";" not in spec}  # a line here would install any other
    tied = [limit for limit in tied_limits(stack) if package_name(limit) in asked]
    from_pip = [
        ("", option_lines(for_plain_pip(pip_settings, stack))),
        ("", stack.pip),
        _sources(stack),
        rest,
        ("Newer ones aren't made for it.", tied),
    ]
    return _document(stack, name, addresses, [("", stack.conda)], from_pip)


def solved_text(locked: LockedStack, name: str, addresses: Iterable[str] = (), pip_settings: Variables = ()) -> str:
    """Write the file for a solved stack: every package, at the version that was installed."""
    stack = locked.stack
    asked = {package_name(spec) for spec in stack.conda}
    conda = [f"{package.name}={package.version}={package.build}" for package in locked.conda]
    own = {package_name(spec) for spec in stack.pip}
    pip = [f"{package.name}=={package.version}" for package in locked.pip]

    def split(specs: list[str], first: set[str], comment: str) -> list[_Section]:
        return [
            ("", [spec for spec in specs if package_name(spec) in first]),
            (comment, [spec for spec in specs if package_name(spec) not in first]),
        ]

    limits = f"What those need. Keep to these limits: {', '.join(stack.caps)}." if stack.caps else "What those need."
    from_pip = [("", option_lines(for_plain_pip(pip_settings, stack))), *split(pip, own, limits), _sources(stack)]
    return _document(stack, name, addresses, split(conda, asked, "What those need."), from_pip)


def option_lines(pip_settings: Variables) -> list[str]:
    """Write pip's settings as the lines of a requirements file, without credentials."""
    return [
        "--no-index" if name == "no-index" else f"--{name} {without_credentials(value)}"
        for name, values in pip_settings
        for value in values.split()
    ]


def _sources(stack: Stack) -> _Section:
    lines = ["-e " * source.editable + without_credentials(source.address) for source in stack.sources]
    return "These come from a folder, a file or a repository.", lines


def _document(stack: Stack, name: str, addresses: Iterable[str], conda: list[_Section], pip: list[_Section]) -> str:
    where = {channel_name(address): without_credentials(address) for address in addresses}
    lines = [
        f"# {describe(stack)}, for {stack.platform}. Written by gpuenv.",
        *(_FOR_READING if stack.overrides else _FOR_CONDA),
        f"name: {scalar(name)}",
        "channels:",
        *(f"  - {scalar(where.get(channel, channel))}" for channel in stack.channels),
        "dependencies:",
        *_sections(conda, "  "),
    ]
    if stack.pip:
        if stack.torch_variant != USUAL_VARIANT:
            lines.append(
                f"  # pip needs --extra-index-url with the folder {stack.torch_variant} of PyTorch's own index."
            )
        elif stack.tensorflow and not condas_tensorflow(stack):
            lines.append("  # TensorFlow is its makers' own wheel, which holds the GPU code but not CUDA.")
        lines += ["  - pip:", *_sections(pip, "      ")]
    if stack.variables:
        lines += ["variables:", *(f"  {scalar(key)}: {scalar(value)}" for key, value in stack.variables)]
    return "\n".join(lines) + "\n"


def _sections(sections: list[_Section], indent: str) -> list[str]:
    lines = []
    for comment, specs in sections:
        lines += [f"{indent}# {comment}"] if comment and specs else []
        lines += [f"{indent}- {scalar(spec)}" for spec in specs]
    return lines
