"""Sums up what a spec means, so that a lock can tell whether it is out of date."""

from __future__ import annotations

import hashlib
import json
from dataclasses import asdict, replace

from provisioner.catalog.load import load_catalog
from provisioner.decide.fleet import kind_of
from provisioner.decide.profiles import profile_names
from provisioner.decide.request import channel_name, conda_spec, pip_requirement, plain_version
from provisioner.model import Machine
from provisioner.project.lines import Line
from provisioner.project.spec_request import LoadedSpec


def digest(loaded: LoadedSpec, machine: Machine | None = None) -> str:
    """Hash what the spec asks for, and the kinds of its PCs or else of `machine`.

    Comments, order, spelling, a mirror's address and one more PC of a known kind don't change the hash.
    """
    request = loaded.spec.request
    versions = (request.tensorflow, request.python, request.cuda, request.cudnn, request.torch)
    machines = [machine] if machine else [pc.machine for pc in loaded.pcs]
    kinds = {
        json.dumps([k.platform, [gpu.capability for gpu in k.gpus], k.driver, k.driver_cuda, k.glibc, k.avx, k.wsl])
        + ("broken" if k.findings else "")
        + ("no avx2" if k.avx2 is False else "")
        for k in set(map(kind_of, machines))
    }
    request = replace(
        request,
        conda=tuple(sorted(set(map(conda_spec, request.conda)))),
        pip=tuple(sorted(set(map(pip_requirement, request.pip)))),
        channels=tuple(dict.fromkeys((*map(channel_name, request.channels), "conda-forge"))),
        profiles=profile_names(request.profiles, load_catalog()),
        pip_settings=tuple((name, str(len(value.split()))) for name, value in request.pip_settings),
        constraints=tuple(sorted(request.constraints)),
    )
    # Empty fields are left out, so that one added in a later gpuenv doesn't change the digest.
    stated = {key: value for key, value in asdict(request).items() if value and key != "origin"}
    for key, version in zip(("tensorflow", "python", "cuda", "cudnn", "torch"), versions, strict=True):
        stated |= {key: plain_version(version) or version.replace(" ", "")} if version else {}
    if loaded.spec.has_lines:
        lines = [line for line in loaded.spec.environment_lines if line.kind != "ignored"]
        channels = [_meaning(line) for line in lines if line.kind == "channel"]  # their order counts
        stated["lines"] = [sorted(map(_meaning, lines)), channels, loaded.spec.exported]
    name = None if loaded.spec.named_after_folder else loaded.spec.name
    return hashlib.sha256(json.dumps([name, stated, sorted(kinds)], sort_keys=True).encode()).hexdigest()


def _meaning(line: Line) -> tuple[str, ...]:
    if line.kind == "channel":
        text = channel_name(line.text)
    elif line.kind == "setting":
        text = line.text.partition("=")[0]
    elif line.package:
        text = json.dumps(asdict(line.package))
    else:
        text = line.text if line.kind == "variable" else line.text.replace(" ", "").lower()
    return line.kind, text, *line.selectors, *line.markers, *sorted(line.hashes), *filter(None, [line.extra])
