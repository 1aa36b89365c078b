"""Tells which format a file has, and reads it into a `Spec`."""

from __future__ import annotations

import os
import re
from dataclasses import replace
from pathlib import Path

from provisioner.decide.request import Request, canonical_name
from provisioner.errors import bad_input
from provisioner.model import Source
from provisioner.project import environment_yml, source_lines, spec
from provisioner.project.discovery import SUBFOLDERS, format_by_name
from provisioner.project.freezes import is_frozen
from provisioner.project.lines import CODE, Line
from provisioner.project.local_packages import PACKAGE_FILES, read_metadata, read_package, with_their_needs
from provisioner.project.requirements_txt import Includes
from provisioner.project.spec import Spec
from provisioner.system import files, yaml_file

_SIGNS = {
    "Dockerfile": r"^FROM\s+\S",
    "Pipfile": r"^\[packages\]",
    "pyproject.toml": r"^\[(project|tool\.poetry)[\].]",
    "setup.cfg": r"^\[options[\].]",
    "environment.yml": r"""^\s*(\{|["']?[\w-]+["']?\s*:(\s|$))|^["']\w+["']:""",
}


def source_name(path: str | Path) -> str:
    """Name a file for messages."""
    return "standard input" if str(path) == "-" else str(path)


def project_folder(file: Path) -> Path:
    """Return the folder of the project that a file belongs to, which for requirements/gpu.txt is the one above."""
    inner = Path(os.path.abspath(file)).parent.name.lower() in SUBFOLDERS and file.name not in PACKAGE_FILES
    return Path(os.path.normpath(file.parent / "..")) if inner else file.parent


def read_file(path: str | Path, root: Path | None = None) -> Spec:
    """Read a spec or any of a project's files. `root` is the project's folder, if that is known."""
    file, source, text = Path(path), source_name(path), files.read_text(path)
    root = root or project_folder(file)
    includes, kind = Includes(files.read_text, os.environ, root), _format(file.name, text)
    if kind == "environment.yml":
        text = spec.with_plain_spaces(text)
        top = yaml_file.load(text, source, CODE)
        if not environment_yml.is_environment(top):
            return spec.parse(top, source, file.parent, includes)
        found = environment_yml.parse(top, text, source, file.parent, includes)
    elif kind == "requirements.txt":
        found = _project(includes.lines_of(text, source, file.parent, (os.path.realpath(file),)))
    elif kind == "Dockerfile":
        from provisioner.project import dockerfile

        found = _project(dockerfile.read(text, source, file.parent, includes))
    else:
        found = _from_metadata(kind, text, file, source, includes)
    if kind != "environment.yml" and not found.environment_lines:
        hint = "Give the file that lists the project's packages, or choose with options:  gpuenv create --tf 2.10"
        raise bad_input("no-packages", f"{source} names no packages.", hint)
    lines = with_their_needs(found.environment_lines, includes, (found.own_package,))
    frozen = found.is_project and (found.exported or (kind not in PACKAGE_FILES and is_frozen(lines)))
    found = replace(found, environment_lines=tuple(lines), frozen=frozen)
    if found.name or not found.is_project or str(path) == "-":
        return found
    return replace(found, name=spec.as_name(Path(os.path.abspath(root)).name), named_after_folder=True)


def _format(name: str, text: str) -> str:
    """Tell a file's format by its name or else its content. Notepad saves any file as NAME.txt, so that says little."""
    kind = format_by_name(name)
    if kind and kind != "requirements.txt":
        return kind
    plain = spec.with_plain_spaces(text)
    if not kind and not re.search(r"(?m)^[ \t]*[^#\s]", plain):
        return "environment.yml"  # whose reader says that it is empty
    return next((kind for kind, sign in _SIGNS.items() if re.search(sign, plain, re.M)), "requirements.txt")


def _project(lines: list[Line]) -> Spec:
    return Spec(None, Request(), has_lines=True, is_project=True, environment_lines=tuple(lines))


def _from_metadata(kind: str, text: str, file: Path, source: str, includes: Includes) -> Spec:
    """Read a file that describes the project itself. If that is a package, it is installed as by `pip install -e`."""
    in_place = file.name in PACKAGE_FILES
    found = (
        read_package(file.parent, includes) if in_place else read_metadata(kind, text, source, file.parent, includes)
    )
    lines, address = [*found.lines_for([""]), *found.optional_lines()], source_lines.address_of(file.parent)
    if in_place and found.installable:
        lines.append(Line(source, 1, "source", "-e .", package=Source(address, canonical_name(found.name), True)))
    return replace(
        _project(lines),
        name=spec.as_name(found.name),
        extras=tuple(found.extras),
        more_extras=found.more_extras and in_place and found.installable,
        own_package=address if in_place else "",
    )
