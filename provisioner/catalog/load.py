"""Loads and validates envspecs/."""

from __future__ import annotations

from functools import cache
from typing import Any

from provisioner.catalog.causes import Causes, build_causes
from provisioner.catalog.schema import (
    Build,
    Catalog,
    Cuda,
    Cudnn,
    FieldReport,
    Kernels,
    KnimeNodes,
    Profile,
    ProfileAdditions,
)
from provisioner.errors import GpuenvError
from provisioner.model import Capability, Stack
from provisioner.system import datafiles
from provisioner.versions import minor_of, numbers


@cache
def load_catalog() -> Catalog:
    return build_catalog(
        datafiles.load("tensorflow.yaml"), datafiles.load("cuda.yaml"), datafiles.load("profiles.yaml")
    )


@cache
def load_causes() -> Causes:
    return build_causes(datafiles.load("causes.yaml"), datafiles.load("messages.yaml"))


@cache
def load_knime_nodes() -> tuple[KnimeNodes, ...]:
    return tuple(
        KnimeNodes(
            profile=load_catalog().profiles[name],
            plugin=row["plugin"],
            page=row["page"],
            launcher_key=row["launcher_key"],
            conda_key=row["conda_key"],
            default_mode=row["default_mode"],
            preferences=row["preferences"],
            needs=tuple(row["needs"]),
            text_needs=tuple(row.get("text_needs", ())),
            trials=tuple(row["trials"]),
            start_seconds=int(row["start_seconds"]) if "start_seconds" in row else None,
        )
        for name, row in datafiles.load("knime.yaml")["nodes"].items()
    )


def build_catalog(tensorflow: Any, nvidia: Any, hosts: Any) -> Catalog:
    try:
        catalog = Catalog(
            releases={minor: _release(minor, row) for minor, row in _oldest_first(tensorflow["releases"])},
            cuda={
                version: _cuda(version, {**nvidia["cuda_majors"][version.partition(".")[0]], **row})
                for version, row in _oldest_first(nvidia["cuda"])
            },
            cudnn={version: _cudnn(version, row) for version, row in _oldest_first(nvidia["cudnn"])},
            ptx_drivers=nvidia["ptx_drivers"],
            card_drivers={_capability(card): drivers for card, drivers in nvidia["card_drivers"].items()},
            profiles={name: _profile(name, row) for name, row in hosts["profiles"].items()},
        )
        for release in catalog.releases.values():
            _check(release, catalog)
    except (KeyError, ValueError, TypeError) as error:
        problem = f"{error} is missing" if isinstance(error, KeyError) else str(error)
        raise GpuenvError(
            "bad-catalogue", f"The catalogue in envspecs/ is wrong: {problem}.", "Mend that row, or reinstall gpuenv."
        ) from error
    return catalog


def tested_pins(stack: Stack) -> tuple[str, ...]:
    """The versions that this release was tested with. A resolve keeps each one that still fits."""
    if stack.tensorflow is None:
        return ()
    file = datafiles.ENVSPECS / "pins" / stack.platform / f"{minor_of(stack.tensorflow)}.txt"
    lines = file.read_text(encoding="utf-8").splitlines() if file.exists() else []
    return tuple(line for line in lines if line and not line.startswith("#"))


def _oldest_first(table: Any) -> list[tuple[str, Any]]:
    return sorted(table.items(), key=lambda item: numbers(item[0]))


def _capability(text: str) -> Capability:
    return Capability(*numbers(text))


def _pythons(span: str) -> tuple[str, ...]:
    _, first, _, last = numbers(span)
    return tuple(f"3.{minor}" for minor in range(first, last + 1))


def _kernels(row: Any) -> Kernels:
    ptx = row.get("ptx", ())
    return Kernels(
        sass=tuple(map(_capability, row["sass"])),
        ptx=tuple(_capability(target) for target in ptx if not target.endswith("a")),
        ptx_exact=tuple(_capability(target) for target in ptx if target.endswith("a")),
        isa=row["isa"] if ptx else "",
    )


def _release(minor: str, row: Any) -> Build:
    return Build(
        minor=minor,
        package=row.get("package", "tensorflow"),
        cpu_package=row.get("cpu_package", "tensorflow-cpu"),
        patches={patch: _pythons(span) for patch, span in _oldest_first(row["patches"])},
        python=row["python"],
        platforms=tuple(row["platforms"]),
        glibc=row["glibc"],
        built_cuda=row["built_with"]["cuda"],
        built_cudnn=row["built_with"]["cudnn"],
        cuda=tuple(row["cuda"]),
        kernels=_kernels(row["kernels"]),
        generated=_kernels(row["generated"]) if "generated" in row else None,
        caps=tuple(row["caps"]),
        download_mb=int(row["download_mb"]),
        reports=tuple(
            FieldReport(
                _capability(each["from"]), _capability(each.get("to", "99.9")), each["works"] == "no", each["says"]
            )
            for each in row.get("reports", ())
        ),
        unused=tuple(row.get("unused", ())),
        extra=row.get("extra", ""),
    )


def _cuda(version: str, row: Any) -> Cuda:
    return Cuda(
        version=version,
        oldest=_capability(row["oldest"]),
        newest=_capability(row["newest"]),
        floor=row.get("floor", row["driver"]),
        driver=row["driver"],
        glibc=row.get("glibc", "2.12"),
        conda=tuple(spec.format(version=version) for spec in row["conda"]),
        several_gpus=tuple(row.get("several_gpus", ())),
        pip=tuple(row.get("pip", ())),
        ptxas=row.get("ptxas") == "yes",
        libraries=row["libraries"],
        download_mb=int(row["download_mb"]),
    )


def _cudnn(version: str, row: Any) -> Cudnn:
    return Cudnn(
        version=version,
        cuda=tuple(row["cuda"]),
        oldest=_capability(row["oldest"]),
        newest=_capability(row["newest"]),
        glibc=row.get("glibc", "2.12"),
        download_mb=int(row["download_mb"]),
        windows=tuple(row.get("windows", ())),
        caps=tuple(row.get("caps", ())),
    )


def _profile(name: str, row: Any) -> Profile:
    entries: list[Any] = [{**row, "tensorflow": None}, *row.get("when", ())]
    additions = tuple(
        ProfileAdditions(
            each.get("tensorflow"),
            tuple(each.get("pip", ())),
            tuple(each.get("caps", ())),
            tuple(each.get("variables", {}).items()),
            each.get("caveat", ""),
        )
        for each in entries
    )
    return Profile(name, row["title"], row.get("tensorflow"), row.get("python"), row.get("instead"), additions)


def _check(release: Build, catalog: Catalog) -> None:
    name = f"TensorFlow {release.minor}"
    if release.python not in release.patches[release.latest]:
        raise ValueError(f"{name} has no wheel for its own Python, {release.python}")
    if any(minor_of(patch) != release.minor for patch in release.patches):
        raise ValueError(f"{name} lists a patch of another release")
    for version in release.cuda:
        if catalog.cuda[version].libraries != catalog.cuda[release.built_cuda].libraries:
            raise ValueError(f"CUDA {version} doesn't have the library names that {name} asks for")
    for kernels in (release.kernels, release.generated):
        if kernels and kernels.isa and kernels.isa not in catalog.ptx_drivers:
            raise ValueError(f"no driver is listed for PTX {kernels.isa}, which {name} uses")
