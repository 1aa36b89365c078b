"""Reads the files of envspecs/ into their rows, and checks them. It is imported only when the cache misses."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, TypeVar

from provisioner.catalog.causes import Cause, Causes, diagnosis_modules
from provisioner.catalog.fields import Card, Day, Version
from provisioner.catalog.libraries import CudaLibrary
from provisioner.catalog.messages import check_asked_names, read_messages
from provisioner.catalog.rows import DataFile, Table, checked_row, read_rows, read_table
from provisioner.catalog.schema import (
    Build,
    CardNames,
    Catalog,
    Cuda,
    Cudnn,
    Drivers,
    KnimeNodes,
    Profile,
    ProfileAdditions,
    Tied,
)
from provisioner.frameworks import FRAMEWORKS, TENSORFLOW, TORCH
from provisioner.model import PLATFORMS, USUAL_VARIANT
from provisioner.system.datafiles import bad_catalogue, parse
from provisioner.versions import minor_of, numbers

T = TypeVar("T")


class _BuildsFile(DataFile):
    variants: Table
    builds: list[dict[str, Any]]
    dates: dict[Version, Day] | None = None


class _CudaFile(DataFile):
    ptx_drivers: dict[Version, Drivers]
    card_drivers: dict[Card, Drivers]
    cuda_majors: Table
    cuda: Table
    cudnn: Table


class _CompanionsFile(DataFile):
    tools: tuple[str, ...]
    keras_2: dict[str, Any]
    tied: Table
    brought: tuple[str, ...]
    parts: tuple[str, ...]


class _DatesFile(DataFile):
    dates: dict[Version, Day]
    newest: Table


def read_catalog(
    builds_file: str,
    cuda_file: str,
    libraries_file: str,
    profiles_file: str,
    companions_file: str,
    dates_file: str,
    torch_file: str,
) -> Catalog:
    files = {TENSORFLOW.name: builds_file, TORCH.name: torch_file}
    content = {name: checked_row(_BuildsFile, parse(file), file) for name, file in files.items()}
    builds = {name: _builds(name, content[name], file) for name, file in files.items()}
    companions = checked_row(_CompanionsFile, parse(companions_file), companions_file)
    dated = checked_row(_DatesFile, parse(dates_file), dates_file)
    nvidia = checked_row(_CudaFile, parse(cuda_file), cuda_file)
    libraries = read_libraries(libraries_file)
    toolkits = {
        version: _cuda(version, row, nvidia.cuda_majors, libraries, f"{cuda_file}, CUDA {version}")
        for version, row in nvidia.cuda.items()
    }
    cudnn = {
        version: checked_row(Cudnn, {**row, "version": version}, f"{cuda_file}, cuDNN {version}")
        for version, row in nvidia.cudnn.items()
    }
    catalog = Catalog(
        builds=builds[TENSORFLOW.name],
        other_builds=builds[TORCH.name],
        every_cuda=_oldest_first(toolkits),
        cudnn=_oldest_first(cudnn),
        ptx_drivers=nvidia.ptx_drivers,
        card_drivers=tuple(nvidia.card_drivers.items()),
        profiles=read_rows(Profile, profiles_file, "profiles"),
        tools=companions.tools,
        every_date={TENSORFLOW.name: dated.dates, TORCH.name: content[TORCH.name].dates or {}},
        tied={
            name: checked_row(Tied, {**row, "newest": dated.newest.get(name, {})}, f"{companions_file}, row {name}")
            for name, row in companions.tied.items()
        },
        keras_2=checked_row(ProfileAdditions, companions.keras_2, f"{companions_file}, `keras_2`"),
        brought=companions.brought,
        parts=companions.parts,
    )
    drivers = {
        **{f"PTX {isa}": each for isa, each in catalog.ptx_drivers.items()},
        **{f"capability {card}": each for card, each in catalog.card_drivers},
        **{f"CUDA {version}": cuda.driver for version, cuda in toolkits.items()},
        **{f"the floor of CUDA {version}": cuda.floor for version, cuda in toolkits.items()},
    }
    for row, each in drivers.items():
        if len(each) < len(PLATFORMS):
            raise bad_catalogue(f"{cuda_file}, {row}", f"it needs a driver for {' and '.join(PLATFORMS)}")
    for profile in catalog.profiles.values():
        if profile.instead not in (None, *catalog.profiles):
            raise bad_catalogue(f"{profiles_file}, row {profile.name}", f"there is no profile {profile.instead}")
    for build in (*catalog.builds, *catalog.other_builds):
        if problem := next(_contradictions(build, catalog.of(FRAMEWORKS[build.framework])), None):
            raise bad_catalogue(f"{files[build.framework]}, row {build.release} {build.variant}", problem)
    return catalog


def read_libraries(file: str) -> Mapping[str, CudaLibrary]:
    return read_rows(CudaLibrary, file, "libraries")


def read_card_names(file: str) -> CardNames:
    content = checked_row(dict[str, Any], parse(file), file)
    checked_row(DataFile, {"format": content.pop("format", None)}, file)
    return checked_row(CardNames, content, file)


def read_causes(causes_file: str, *message_files: str) -> Causes:
    causes = read_rows(Cause, causes_file, "causes", key="code")
    messages = read_messages(message_files, causes)
    check_asked_names(diagnosis_modules(), messages)
    return Causes(causes, messages)


def read_knime_nodes(file: str, profiles_file: str) -> tuple[KnimeNodes, ...]:
    profiles, table = read_rows(Profile, profiles_file, "profiles"), read_table(file, "nodes")
    if unknown := [name for name in table if name not in profiles]:
        raise bad_catalogue(f"{file}, row {unknown[0]}", f"{profiles_file} has no profile of that name")
    return tuple(
        checked_row(KnimeNodes, {**row, "profile": profiles[name]}, f"{file}, row {name}")
        for name, row in table.items()
    )


def _builds(framework: str, content: _BuildsFile, file: str) -> tuple[Build, ...]:
    builds: dict[tuple[str, str], Build] = {}
    written: dict[tuple[str, str], dict[str, Any]] = {}
    for number, row in enumerate(content.builds, 1):
        place = f"{file}, row {row.get('release', f'number {number}')} {row.get('variant', '')}".rstrip()
        row, base = {**content.variants.get(str(row.get("variant")), {}), **row, "framework": framework}, {}
        if like := row.pop("like", None):
            if (key := (str(row.get("release")), str(like))) not in written:
                raise bad_catalogue(place, f"`like` names {like}, and no earlier row of its release has that variant")
            base = written[key]
        build = checked_row(Build, {**base, **row}, place)
        written[build.release, build.variant] = {**base, **row}
        if (build.release, build.variant) in builds:
            raise bad_catalogue(place, "an earlier row has the same release and variant")
        builds[build.release, build.variant] = replace(
            build,
            serves=build.serves or (build.release,),
            cuda=build.cuda or (build.built_cuda,),
            patches=_oldest_first(build.patches),
        )
    usual = sorted((build for build in builds.values() if build.usual), key=lambda build: numbers(build.release))
    return (*usual, *(build for build in builds.values() if not build.usual))


def _cuda(version: str, row: dict[str, Any], majors: Table, libraries: Mapping[str, CudaLibrary], place: str) -> Cuda:
    major = version.partition(".")[0]
    suffixes = {
        name: library.suffixes.get(version) or library.suffixes.get(major)
        for name, library in libraries.items()
        if library.suffixes
    }
    if lacking := [name for name, suffix in suffixes.items() if suffix is None]:
        raise bad_catalogue(place, f"the row {lacking[0]} of libraries.yaml has no suffix for it")
    cuda = checked_row(Cuda, {**majors.get(major, {}), **row, "version": version, "libraries": suffixes}, place)
    return replace(cuda, floor=cuda.floor or cuda.driver)


def _contradictions(build: Build, catalog: Catalog) -> Iterator[str]:
    """Yield what is wrong with a row whose fields all have the right types. Each check relies on the earlier ones."""
    if not build.patches:
        yield "`patches` is empty"
    companions = FRAMEWORKS[build.framework].companions
    if any(len(build.companions.get(patch, ())) != len(companions) for patch in build.patches):
        yield f"`companions` must give each patch a version of {' and '.join(companions) or 'nothing'}"
    if not (build.conda or build.pip) or (build.cpu and not (build.cpu.conda or build.cpu.pip)):
        yield "it names no `conda` or `pip` package to install"
    if build.usual and (build.caveat or build.serves != (build.release,) or not build.cpu):
        yield f"a {USUAL_VARIANT} row needs `cpu`, and can't have `caveat` or `serves`"
    if build.release in build.serves and build.serves[1:]:
        yield "a row serves either its own release or others"
    if build.later_cards and not build.caveat:
        yield "a row with `later_cards` needs a `caveat`"
    for release in (build.release, *build.serves):
        if release not in catalog.releases:
            yield f"the release {release} has no {USUAL_VARIANT} row"
    if any(minor_of(patch) != build.release for patch in build.patches):
        yield "it lists a patch of another release"
    if build.python not in build.patches[build.latest] or not all(build.patches.values()):
        yield f"every patch needs a Python, and the last needs the row's own, {build.python}"
    for version in (build.built_cuda, *build.cuda):
        if version not in (catalog.every_cuda if build.brings_cuda else catalog.cuda):
            yield f"cuda.yaml has no CUDA {version}"
        if catalog.every_cuda[version].libraries != catalog.every_cuda[build.built_cuda].libraries:
            yield f"CUDA {version} doesn't have the library names of CUDA {build.built_cuda}"
    for name in build.unused:
        if name not in catalog.every_cuda[build.built_cuda].libraries:
            yield f"CUDA has no library {name}"
    for limit in build.tolerates:
        if not any(re.split("[<=]", cap)[0] == limit.partition("<")[0] for cap in build.caps):
            yield f"it tolerates {limit}, and has no cap on that package"
    for kernels in filter(None, (build.kernels, build.generated)):
        if not kernels.sass:
            yield "`sass` is empty"
        if (kernels.ptx or kernels.ptx_exact) and kernels.isa not in catalog.ptx_drivers:
            yield f"cuda.yaml lists no driver for its `isa`, {kernels.isa!r}"


def _oldest_first(table: Mapping[str, T]) -> dict[str, T]:
    return dict(sorted(table.items(), key=lambda item: numbers(item[0])))
