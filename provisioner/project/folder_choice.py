"""Chooses the file to read in a project's folder."""

from __future__ import annotations

import contextlib
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from provisioner.decide.request import TENSORFLOW_PACKAGES
from provisioner.errors import GpuenvError, bad_input
from provisioner.frameworks import TORCH
from provisioner.model import Finding, advice
from provisioner.project.discovery import FORMATS, SUBFOLDERS, candidates, words_in
from provisioner.project.formats import read_file
from provisioner.project.lines import Line
from provisioner.project.local_packages import PACKAGE_FILES, read_package
from provisioner.project.requirements_txt import Includes
from provisioner.project.source_lines import address_of
from provisioner.project.spec import Spec
from provisioner.system import files

_FOR_GPU = re.compile(r"(gpu|cuda|nvidia)\d*|cu\d+")


@dataclass(frozen=True)
class _Candidate:
    """A file with what reading it gave."""

    kind: str
    file: Path
    content: Spec | GpuenvError

    @property
    def lines(self) -> list[Line]:
        return (
            [line for line in self.content.environment_lines if not line.extra]
            if isinstance(self.content, Spec)
            else []
        )

    @property
    def names(self) -> set[str]:
        """Its packages, apart from Python and TensorFlow."""
        return {line.name for line in self.lines} - {"", "python", *TENSORFLOW_PACKAGES}

    @property
    def may_name_tensorflow(self) -> bool:
        return isinstance(self.content, GpuenvError) or any(line.name in TENSORFLOW_PACKAGES for line in self.lines)

    @property
    def names_torch(self) -> bool:
        return any(line.name in TORCH.distributions for line in self.lines)

    @property
    def for_gpu(self) -> bool:
        return any(map(_FOR_GPU.fullmatch, words_in(self.file))) and "no" not in words_in(self.file)

    @property
    def has_usual_name(self) -> bool:
        return self.file.stem.lower() == Path(self.kind).stem.lower() and (
            self.kind != "Dockerfile" or not self.file.suffix
        )

    def includes(self, other: _Candidate) -> bool:
        return self is not other and any(
            os.path.realpath(s) == os.path.realpath(other.file) for s in {e.source for e in self.lines}
        )


def read_folder(folder: Path) -> Spec:
    """Read the file that says best what a folder's project needs. A finding says which one that is."""
    top = candidates(folder)
    inner = [each for name in _subfolders(folder) for each in candidates(folder / name)]
    groups = (group for listed in (top, inner) for group in _by_format(listed, folder))
    group = next(groups, None)
    if group is None:
        message = f"{folder} has no file that lists a project's packages."
        hint = f"gpuenv looks for {', '.join(FORMATS)}. Give such a file, or choose a version:  gpuenv create --tf 2.10"
        raise bad_input("no-project", message, hint)
    if not any(each.may_name_tensorflow for each in group):
        first, rest = group, list(groups)
        better = (later for later in rest if any(_says_more(each, first[0]) for each in later))
        with_torch = (later for later in rest if any(_adds_torch(each, first) for each in later))
        group = next(better, None) or next(with_torch, first)
    chosen = _best(group, folder)
    if isinstance(chosen.content, GpuenvError):
        raise chosen.content
    found, taken = chosen.content, [chosen.file]
    plain = next((each for each in group if each.has_usual_name and each is not chosen), None)
    if plain and chosen.for_gpu and plain.names and not plain.names & chosen.names and chosen.kind != "Dockerfile":
        replaced = TENSORFLOW_PACKAGES if chosen.may_name_tensorflow else ()  # the GPU file only adds to the plain one
        lines = (*(line for line in plain.lines if line.name not in replaced), *found.environment_lines)
        found, taken = replace(found, environment_lines=lines), [plain.file, chosen.file]
    if chosen.kind not in PACKAGE_FILES and not found.extras:
        found = _with_extras(found, folder)
    read = {*map(str, taken), *(line.source for line in found.environment_lines if not line.extra)}
    read = set(map(os.path.realpath, read))
    others = [str(file) for _, file in (*top, *inner) if os.path.realpath(file) not in read]
    fix = f"To use another file, give it to `create` in place of the folder: {', '.join(others[:8])}." if others else ""
    note = Finding("project-file", "info", f"gpuenv read {' and '.join(map(str, taken))}.", fixes=advice(fix))
    return replace(found, findings=(note, *found.findings))


def _subfolders(folder: Path) -> list[str]:
    try:
        return sorted(name for name in os.listdir(folder) if name.lower() in SUBFOLDERS)
    except OSError as error:
        raise bad_input(
            "unreadable-file", f"Can't read {folder}: {error.strerror}.", "Check its permissions."
        ) from None


def _by_format(listed: list[tuple[str, Path]], folder: Path) -> Iterator[list[_Candidate]]:
    """Read the files of one format after another, and leave out those that turn out to ask for nothing."""
    for kind in FORMATS:
        group = []
        for file in (file for each, file in listed if each == kind):
            try:
                group.append(_Candidate(kind, file, read_file(file, folder)))
            except GpuenvError as error:
                another_tools = kind == "environment.yml" and not re.search(
                    "env|conda", str(file.relative_to(folder)), re.I
                )
                if error.code != "no-packages" and not another_tools:
                    group.append(_Candidate(kind, file, error))
        if group:
            yield group


def _says_more(later: _Candidate, first: _Candidate) -> bool:
    """Whether a file of a later format is better than the preferred one, which doesn't name TensorFlow.

    It is if it names TensorFlow and has most of that one's packages too, or if that one lists none.
    """
    listed = {line.name for line in first.lines if not line.package} & first.names
    names_tensorflow = bool(later.lines) and later.may_name_tensorflow
    if not listed:
        return names_tensorflow or bool(later.names - first.names)
    return names_tensorflow and 2 * len(listed & later.names) >= len(listed)


def _adds_torch(later: _Candidate, first: list[_Candidate]) -> bool:
    """Whether a later file names PyTorch, which the preferred ones don't, and has most of their packages too."""
    listed = {line.name for line in first[0].lines if not line.package} & first[0].names
    is_new = later.names_torch and not any(each.names_torch for each in first)
    return is_new and 2 * len(listed & later.names) >= len(listed)


def _best(group: list[_Candidate], folder: Path) -> _Candidate:
    """Pick one of several files of a format, or refuse if nothing tells them apart."""
    left = group
    for is_better in (
        lambda each: each.for_gpu and not any(other.has_usual_name and other.includes(each) for other in group),
        lambda each: each.has_usual_name,
        lambda each: not any(other.includes(each) for other in group),
        lambda each: "cpu" not in words_in(each.file),
        lambda each: each.may_name_tensorflow,
        lambda each: each.for_gpu and all(o.file.stem.startswith(each.file.stem) for o in group if o.for_gpu),
    ):
        left = list(filter(is_better, left)) or left
    if len(left) > 1:
        message = "\n".join(
            (f"{folder} has several files that could be the project's.", *(str(e.file) for e in left[:20]))
        )
        raise bad_input(
            "ambiguous-project", message, f"Give one of them in place of the folder, such as {left[0].file}."
        )
    return left[0]


def _with_extras(found: Spec, folder: Path) -> Spec:
    """Offer the optional groups of the folder's own package too, if that can be read."""
    with contextlib.suppress(GpuenvError):
        package = read_package(folder, Includes(files.read_text, os.environ, folder))
        lines = (*found.environment_lines, *package.optional_lines())
        return replace(found, environment_lines=lines, extras=tuple(package.extras), own_package=address_of(folder))
    return found
