"""Writes a spec as YAML, without credentials."""

from __future__ import annotations

from provisioner.model import Request
from provisioner.project.environment_writer import option_lines
from provisioner.project.spec import CHOICES, MACHINE_KEYS, Spec
from provisioner.system.redact import without_credentials
from provisioner.system.yaml_file import one_line


def dumps(spec: Spec) -> str:
    """Write the spec. A key that all of its envs agree on stands once, above them."""
    envs = {key: _keys(each.request) for key, each in spec.envs.items()}
    first, *others = envs.values() or [_keys(spec.request)]
    shared = {key: lines for key, lines in first.items() if all(other.get(key) == lines for other in others)}
    lines = [
        f"format: {2 if envs or spec.request.torch else 1}",
        *([f"name: {one_line(spec.name)}"] if spec.name else []),
    ]
    lines += [line for each in shared.values() for line in each]
    lines += ["envs:"] if envs else []
    for name, own in envs.items():
        lines += [f"  {one_line(name)}:", *(f"    {line}" for key in own if key not in shared for line in own[key])]
    lines += ["machines:"] if spec.machines else []
    for entry in spec.machines:
        stated = {key: value for key in MACHINE_KEYS if (value := getattr(entry, key)) is not None}
        if entry.gpu is not None and len(entry.gpu) < 2:
            stated["gpu"] = entry.gpu[0] if entry.gpu else "none"
        lines.append(f"  - {one_line(stated)}")
    return "\n".join(lines) + "\n"


def _keys(request: Request) -> dict[str, list[str]]:
    """The lines of each key that says something."""
    values = {
        **{key: getattr(request, key) for key in CHOICES},
        "compat": request.compat,
        "build": request.variant,
        "cpu": request.cpu,
        "for": request.profiles,
        "conda": request.conda,
        "pip": (*option_lines(request.pip_settings), *request.pip),
        "constraints": request.constraints,
        "channels": tuple(map(without_credentials, request.channels)),
    }
    keys = {key: [f"{key}: {one_line(value)}"] for key, value in values.items() if value}
    variables = [f"  {one_line(key)}: {one_line(value)}" for key, value in request.variables]
    return keys | ({"variables": ["variables:", *variables]} if variables else {})
