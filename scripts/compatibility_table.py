"""Writes docs/compatibility.md from the catalogue and from the results of build_stacks.py."""

from __future__ import annotations

import itertools
import json
from typing import Any

from provisioner.catalog.load import TENSORFLOW, load_catalog
from provisioner.catalog.schema import Build
from provisioner.decide.alternatives import working
from provisioner.decide.compatibility import Pairing, driver_needed
from provisioner.frameworks import TORCH
from provisioner.model import LINUX, WINDOWS, Capability, Gpu, Machine, Request
from provisioner.operations.plan import Version, versions
from provisioner.system.datafiles import ENVSPECS
from provisioner.versions import numbers

PAGE = ENVSPECS.parent / "docs" / "compatibility.md"
CARDS = [
    (3, 5),
    (3, 7),
    (5, 0),
    (5, 2),
    (6, 0),
    (6, 1),
    (7, 0),
    (7, 5),
    (8, 0),
    (8, 6),
    (8, 9),
    (9, 0),
    (10, 0),
    (12, 0),
]
INTRODUCTION = """# Compatibility

`gpuenv versions` gives this for your own machine. `scripts/compatibility_table.py` writes this page.

Cards are compute capabilities: 6.1 is GTX 10, 7.5 is RTX 20, 8.6 is RTX 30, 8.9 is RTX 40 and 12.0 is RTX 50.
The driver is CUDA's floor on Linux and on Windows; a new card can need a later one. Cards and drivers follow from the
wheels' contents and NVIDIA's documents, by the [rules](catalogue.md).

`scripts/build_stacks.py` made the last three columns. It built each Linux stack from real packages, ran
`verify --level libraries` under a simulated Tesla T4, and ran the kernels on the CPU. For Windows it resolved only the
pip packages; [Tests and measurements](testing.md#windows) says what else has run there.
"""
OTHER_BUILDS = """
## Other builds

An H100 gets CUDA 11.8 and cuDNN 8.9 for every build whose first CUDA is 11.2. The builds below are chosen
[where the usual one can't use the card](catalogue.md#other-builds), or with `--build`.
"""
TORCH_BUILDS = """
## PyTorch

The `pypi` builds were measured from their Linux wheels. The others are in [PyTorch's own index](pytorch.md), for Linux
and Windows. Their rows were read in PyTorch's sources, and not measured.
"""
TORCH_COLUMNS = ("PyTorch", "torchvision", "torchaudio", "Build", "CUDA", "cuDNN", "Cards", "Driver")
OTHER_COLUMNS = ("Build", "TensorFlow", "Runs the code of", "Python", "CUDA", "Systems", "Cards")
COLUMNS = ("TensorFlow", "Python", "CUDA", "cuDNN", "Native cards", "With a caveat", "Driver")
RUN = ("Libraries", "Kernels on the CPU", "Windows: pip")


def spans(hits: dict[Capability, bool]) -> str:
    runs = [list(run) for hit, run in itertools.groupby(hits, hits.get) if hit]
    return ", ".join(str(run[0]) if len(run) == 1 else f"{run[0]}-{run[-1]}" for run in runs)


def cells(build: Build, verdicts: dict[Capability, Version], results: Any) -> list[str]:
    known, usual = load_catalog(), verdicts[Capability(7, 5)]
    pairing = Pairing(build, known.cuda[usual.cuda or ""], None)
    drivers = [driver_needed(pairing, Machine(platform), known) or "" for platform in build.platforms]
    linux, windows = (results[platform].get(build.release, {}) for platform in (LINUX, WINDOWS))
    stack = {"tensorflow": build.latest, "python": usual.python, "cuda": usual.cuda, "cudnn": usual.cudnn}
    if any(linux.get(key, value) != value for key, value in stack.items()):  # the row has changed since
        linux = windows = {}
    ran = [linux.get(key, linux.get("build", "not run")) for key in ("libraries", "kernels_on_cpu")]
    ran.append(windows.get("pip_resolve", "not run") if WINDOWS in build.platforms else "no GPU build")
    return [
        *(value or "" for value in stack.values()),
        *(
            spans({card: (each.verdict, each.build) == (wanted, build.variant) for card, each in verdicts.items()})
            for wanted in ("native", "caveat")
        ),
        " / ".join(drivers),
        *(text.partition(":")[0] for text in ran),
    ]


def other_cells(build: Build) -> list[str]:
    request = Request(build.serves[-1], variant=build.variant)
    machines = {Capability(*card): Machine(build.platforms[0], (Gpu("", Capability(*card)),)) for card in CARDS}
    return [
        f"`{build.variant}`",
        build.latest,
        " to ".join(dict.fromkeys((build.serves[0], build.serves[-1]))),
        build.python,
        " or ".join(build.cuda),
        ", ".join(build.platforms),
        spans({card: bool(working(request, machine, load_catalog())) for card, machine in machines.items()}),
    ]


def torch_cells(build: Build) -> list[str]:
    known, request = load_catalog(), Request(torch=build.release, variant=build.variant)
    machines = {Capability(*card): Machine(LINUX, (Gpu("", Capability(*card)),)) for card in CARDS}
    pairing = Pairing(build, known.every_cuda[build.built_cuda], None)
    return [
        *((build.latest, *build.companions[build.latest]) if build.usual else ("", "", "")),
        f"`{build.variant}`",
        build.built_cuda,
        build.built_cudnn,
        spans({card: bool(working(request, machine, known)) for card, machine in machines.items()}),
        " / ".join(driver_needed(pairing, Machine(platform), known) or "" for platform in build.platforms),
    ]


def table(headings: tuple[str, ...], rows: list[list[str]]) -> list[str]:
    return [f"| {' | '.join(row)} |" for row in (headings, ["---"] * len(headings), *rows)]


def page() -> str:
    results = json.loads((ENVSPECS / TENSORFLOW / "results.json").read_bytes())
    by_card = {Capability(*card): versions(Machine(LINUX, (Gpu("", Capability(*card)),))) for card in CARDS}
    rows = []
    for index, build in enumerate(load_catalog().releases.values()):
        rows.append(cells(build, {card: found[index] for card, found in by_card.items()}, results))
    others = [other_cells(build) for build in load_catalog().builds if not build.usual]
    torch = sorted(load_catalog().of(TORCH).builds, key=lambda build: numbers(build.release))
    parts = [INTRODUCTION, *table(COLUMNS + RUN, rows), OTHER_BUILDS, *table(OTHER_COLUMNS, others)]
    return "\n".join([*parts, TORCH_BUILDS, *table(TORCH_COLUMNS, list(map(torch_cells, torch))), ""])


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
