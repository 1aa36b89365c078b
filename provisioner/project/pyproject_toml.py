"""Reads a pyproject.toml: the standard `project` table, and Poetry's own tables."""

from __future__ import annotations

import os
import re
from dataclasses import replace

from provisioner.decide.request import TENSORFLOW_PACKAGES, canonical_name, package_name
from provisioner.model import Change
from provisioner.project import toml_file
from provisioner.project.lines import Line, problem, split_marker
from provisioner.project.metadata import Metadata
from provisioner.project.toml_file import Section


def read(found: Metadata) -> None:
    """Fill in what a pyproject.toml says. Groups that are only for developing the project are left out."""
    top = toml_file.load(found.text, found.source)
    project, tool = top.section("project"), top.section("tool")
    poetry = tool.section("poetry")
    found.name = project.get("name", "") or poetry.get("name", "")
    found.add_python(project.get("requires-python", ""), project.number("requires-python"))
    _standard(found, project, tool)
    if "dependencies" not in project.values:
        _poetry(found, poetry)
    for index in poetry.sections("source"):
        if (address := index.get("url", "")) and not toml_file.is_public_index(address):
            found.add(f"--extra-index-url {address}", found.number(address))
    found.complete = "dependencies" in project.values or "dependencies" in poetry.values
    built = "build-system" in top.values or os.path.isfile(found.folder / "setup.py")
    found.installable = built and tool.section("uv").get("package", True) and _has_code(found, poetry)


def _standard(found: Metadata, project: Section, tool: Section) -> None:
    places = tool.section("uv").section("sources")
    placed = {canonical_name(key): key for key in places.values}
    optional = project.section("optional-dependencies")
    for group, table, key in [("", project, "dependencies"), *((key, optional, key) for key in optional.values)]:
        found.group(group)
        for text in table.texts(key):
            number = found.number(re.split("""[;"']""", text)[0], table.number(key))
            entries = places.sections(placed.get(package_name(text), ""))
            entries = [entry for entry in entries if {"git", "path", "url"} & set(entry.values)]
            for entry in entries:
                named = re.split(r"(?<=\])|[\s<>=!~;](?![^\[]*\])", text)[0]
                markers = (*filter(None, [split_marker(text)[1]]), *entry.texts("marker"))
                found.add(toml_file.pip_line(named, entry, "", entry.get("editable", False)), number, group, markers)
            if not entries:
                found.add(text, number, group)
    dynamic = tool.section("setuptools").section("dynamic")
    optional = dynamic.section("optional-dependencies")
    for group, table, key in [("", dynamic, "dependencies"), *((key, optional, key) for key in optional.values)]:
        for file in table.section(key).texts("file"):
            found.add_file(file, table.number(key), group)


def _has_code(found: Metadata, poetry: Section) -> bool:
    """Whether Poetry would find something to install. Many projects use it only to list what they need."""
    module = re.sub(r"[-.]+", "_", found.name).lower()
    places = [found.folder / inner / f"{module}{ending}" for inner in ("", "src") for ending in ("", ".py")]
    has_code = not poetry.values or "packages" in poetry.values or any(map(os.path.exists, places))
    return poetry.get("package-mode", True) and has_code


def _poetry(found: Metadata, poetry: Section) -> None:
    extras = poetry.section("extras")
    members = {found.group(key)[0]: set(map(package_name, extras.texts(key))) for key in extras.values}
    for packages in (poetry.section("dependencies"), poetry.section("group").section("main").section("dependencies")):
        for name in packages.values:
            groups = [group for group, names in members.items() if canonical_name(name) in names]
            for entry in packages.sections(name, "version"):
                for group in groups if entry.get("optional", False) else [""]:
                    _poetry_package(found, name, entry, packages.number(name), group)


def _poetry_package(found: Metadata, name: str, entry: Section, number: int, group: str) -> None:
    written = entry.get("version", "*")
    choices, markers = _ranges(written, found.source, number), entry.texts("markers")
    if all(pythons := _ranges(entry.get("python", "*"), found.source, number)):
        markers = [*markers, " or ".join(map(_python_marker, pythons))]
    if platform := entry.get("platform", ""):
        markers = [*markers, f'sys_platform == "{platform}"']
    if name.lower() == "python":
        found.add_python("|".join(choices), number)
    elif len(choices) > 1 and canonical_name(name) in TENSORFLOW_PACKAGES:  # conda's syntax has an "or"
        found.lines.append(
            Line(found.source, number, "conda", name + "|".join(choices), markers=(*markers,), extra=group)
        )
    else:
        text = toml_file.pip_line(name, entry, choices[-1], entry.get("develop", False))
        found.add(text, number, group, markers)
        if len(choices) > 1:
            change = Change(
                canonical_name(name), f"{name} {written}", text, "pip takes one range, so it gets the last."
            )
            found.lines[-1] = replace(found.lines[-1], change=change)


def _ranges(written: str, source: str, number: int) -> list[str]:
    """Turn Poetry's versions into pip's ranges, of which any one will do. An empty range allows every version."""
    from poetry.core.constraints.version import Version, parse_constraint

    def in_pips_words(text: str) -> list[str]:
        allowed = parse_constraint(text)
        if allowed.is_empty():
            raise ValueError
        if " || " not in str(allowed):
            return ["" if allowed.is_any() else f"=={allowed}" if isinstance(allowed, Version) else str(allowed)]
        if "|" not in text and "," in text:  # a range with gaps, which pip can say in one
            return [",".join(filter(None, (in_pips_words(term)[-1] for term in text.split(","))))]
        return [f"=={each}" if isinstance(each, Version) else str(each) for each in allowed.flatten()]

    try:
        return in_pips_words(written.strip() or "*")
    except ValueError:
        hint = 'Write it as "^2.3", "~2.3.1" or ">=2.3,<2.5".'
        raise problem(source, number, f"{written[:60]!r} allows no version.", hint) from None


def _python_marker(versions: str) -> str:
    terms = re.findall(r"([<>=!~]+)([^,]+)", versions)
    names = ("python_version" if version.count(".") < 2 else "python_full_version" for _, version in terms)
    return " and ".join(f'{name} {sign} "{version}"' for name, (sign, version) in zip(names, terms, strict=True))
