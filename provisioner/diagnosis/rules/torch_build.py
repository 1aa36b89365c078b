"""Judges an installed PyTorch by what it says of its own build, with the rules that choose one."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from provisioner.catalog.schema import Catalog, Kernels
from provisioner.decide.compatibility import Pairing, judge_pairing
from provisioner.diagnosis.torch_cures import torch_cures
from provisioner.frameworks import TORCH
from provisioner.model import USUAL_VARIANT, Capability, Finding, Machine, faults
from provisioner.versions import minor_of, numbers


def judge_installed(facts: Mapping[str, Any], machine: Machine, catalog: Catalog) -> tuple[Finding, ...]:
    """List the faults of the PyTorch that probes/check_torch.py describes, on this machine.

    It may be any build, so its own CUDA and its own list of cards count, and not those of a row.
    """
    seen = replace(machine, gpus=tuple(gpu for gpu in machine.gpus if not gpu.hidden), findings=())
    if not facts["cuda"]:
        found = [Finding("cpu-only-build", "error", f"This {TORCH.title} {facts['version']} is a build without CUDA.")]
    else:
        found = list(faults(judge_pairing(_pairing(facts, machine, catalog), seen, catalog)))
        built = numbers(facts["cuda"])  # from CUDA 11 on, the major version is enough
        if numbers(machine.driver_cuda or "0") >= built[: 1 if built[0] >= 11 else 2]:  # as NVIDIA's cuda-compat allows
            found = [each for each in found if each.code != "driver-too-old"]
    others = torch_cures(minor_of(facts["version"]), machine, catalog) if found else ()
    shown = f"torch {facts['version']}{'+' * bool(facts['local'])}{facts['local']} {' '.join(facts['targets'])}".strip()
    return tuple(replace(each, evidence=(shown,), fixes=(*each.fixes, *others)) for each in found)


def _pairing(facts: Mapping[str, Any], machine: Machine, catalog: Catalog) -> Pairing:
    stated, rows = numbers(facts["cuda"])[:2], list(catalog.every_cuda.values())
    cuda = next((row for row in reversed(rows) if numbers(row.version) <= stated), rows[0])
    like = catalog.of(TORCH).builds[0]
    build = replace(
        like,
        release=minor_of(facts["version"]),
        variant=facts["local"] if re.fullmatch(r"cu\d+", facts["local"]) else USUAL_VARIANT,
        platforms=(machine.platform,),
        built_cuda=cuda.version,
        kernels=_kernels(facts["targets"], catalog) or Kernels((cuda.oldest,), (cuda.oldest,), isa=_any_isa(catalog)),
        reports=(),
        # Its own list of cards outranks what its CUDA's row says, which may be that of an earlier CUDA.
        later_cards=any(card.major > cuda.newest.major for card in _cards(facts["targets"], "sm")),
    )
    return Pairing(build, replace(cuda, version=minor_of(facts["cuda"]), glibc="2.12"), None)


def _kernels(targets: list[str], catalog: Catalog) -> Kernels | None:
    sass = _cards(targets, "sm")
    return Kernels(sass, _cards(targets, "compute"), isa=_any_isa(catalog)) if sass else None


def _any_isa(catalog: Catalog) -> str:
    """The oldest version of PTX, since PyTorch doesn't say which it holds, and what isn't known refuses nothing."""
    return min(catalog.ptx_drivers, key=numbers)


def _cards(targets: list[str], kind: str) -> tuple[Capability, ...]:
    found = (re.fullmatch(rf"{kind}_(\d+)(\d)[a-z]?", target) for target in targets)
    return tuple(Capability(int(each[1]), int(each[2])) for each in found if each)
