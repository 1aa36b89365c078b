"""Reads a Pipfile."""

from __future__ import annotations

from provisioner.project import toml_file
from provisioner.project.metadata import Metadata

_NO_PACKAGES = ("source", "requires", "scripts", "pipenv", "pipfile")
_MARKER_KEYS = ("sys_platform", "os_name", "platform_system", "platform_machine", "python_version")


def read(found: Metadata) -> None:
    """Fill in a Pipfile's packages. Its other categories become extras, so `dev-packages` is the extra `dev`."""
    top = toml_file.load(found.text, found.source)
    found.installable = False
    requires = top.section("requires")
    for key in ("python_version", "python_full_version"):
        found.add_python(requires.get(key, ""), requires.number(key))
    for position, index in enumerate(top.sections("source")):
        if (address := index.get("url", "")) and not toml_file.is_public_index(address):
            found.add(f"--{'extra-' * bool(position)}index-url {address}", found.number(address))
    for category in (key for key in top.values if key not in _NO_PACKAGES):
        packages, group = top.section(category), "" if category == "packages" else category.removesuffix("-packages")
        found.group(group)
        for name in packages.values:
            for entry in packages.sections(name, "version"):
                versions = entry.get("version", "").strip()
                versions = "" if versions == "*" else f"=={versions}" if versions[:1].isdigit() else versions
                markers = [f"{key} {entry.get(key, '')}" for key in _MARKER_KEYS if key in entry.values]
                text = toml_file.pip_line(name, entry, versions, entry.get("editable", False))
                found.add(text, packages.number(name), group, (*markers, *entry.texts("markers")))
