"""Packs the running gpuenv as a wheel, so that a bundle installs with the gpuenv that made it."""

from __future__ import annotations

import base64
import hashlib
import io
import tomllib
import zipfile
from importlib import metadata

from provisioner import __version__
from provisioner.decide.request import canonical_name
from provisioner.system.datafiles import ENVSPECS

WHEEL = f"gpuenv-{__version__}-py3-none-any.whl"
_ROOT = ENVSPECS.parent


def requirements() -> tuple[str, ...]:
    """gpuenv's own dependencies. In a checkout, pyproject.toml may be newer than what was installed."""
    if (file := _ROOT / "pyproject.toml").is_file():
        project = tomllib.loads(file.read_text(encoding="utf-8")).get("project", {})
        if project.get("name") == "gpuenv":
            return tuple(project["dependencies"])
    return tuple(line for line in metadata.requires("gpuenv") or () if "extra ==" not in line)


def installed_versions() -> dict[str, str]:
    """The version of each package that is installed beside this gpuenv."""
    return {canonical_name(each.name): each.version for each in metadata.distributions() if each.name}


def wheel() -> bytes:
    found = (file for package in ("provisioner", ENVSPECS.name) for file in (_ROOT / package).rglob("*"))
    named = {file.relative_to(_ROOT).as_posix(): file for file in found if file.is_file()}
    content = {name: named[name].read_bytes() for name in sorted(named) if not ("__pycache__" in name or "/." in name)}
    info = f"gpuenv-{__version__}.dist-info"
    needs = "".join(f"Requires-Dist: {line}\n" for line in requirements())
    content[f"{info}/METADATA"] = f"Metadata-Version: 2.1\nName: gpuenv\nVersion: {__version__}\n{needs}".encode()
    content[f"{info}/WHEEL"] = b"Wheel-Version: 1.0\nGenerator: gpuenv\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
    content[f"{info}/entry_points.txt"] = b"[console_scripts]\ngpuenv = provisioner.cli.main:main\n"
    rows = (f"{name},sha256={_digest(data)},{len(data)}\n" for name, data in content.items())
    content[f"{info}/RECORD"] = f"{''.join(rows)}{info}/RECORD,,\n".encode()
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in content.items():
            entry = zipfile.ZipInfo(name)
            entry.create_system, entry.external_attr = 3, 0o100644 << 16
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def _digest(data: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(data).digest()).decode().rstrip("=")
