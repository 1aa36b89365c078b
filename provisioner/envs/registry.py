"""Remembers where envs are: in gpuenv's own list, and in conda's, which `conda env list` and editors read."""

from __future__ import annotations

import contextlib
import json
import os
import zlib
from pathlib import Path

from provisioner.system import files
from provisioner.system.folders import envs_folder, home_folder, lab_home, settings_folder

FORMAT = 1


def prefixes() -> list[Path]:
    """Every place that may hold an env."""
    found = []
    for entry in (home_folder() / "registry").glob("*.json"):
        with contextlib.suppress(OSError, ValueError, KeyError, TypeError):
            found.append(Path(json.loads(entry.read_bytes())["prefix"]))
    found += envs_folder().glob("[!.]*")
    if lab := lab_home():
        found += lab.glob("envs/[!.]*")
    return sorted(set(found), key=lambda prefix: (prefix.name, prefix))


def remember(prefix: Path) -> None:
    """Add the env to gpuenv's list. Each env has a file of its own, so that two gpuenvs never write the same one."""
    files.write(_entry(prefix), json.dumps({"format": FORMAT, "prefix": str(prefix)}))


def tell_conda(prefix: Path) -> None:
    """Add the env to conda's list."""
    with contextlib.suppress(OSError):
        listed = _conda_list().read_bytes() if _conda_list().exists() else b""
        if _line(prefix) not in listed.splitlines():
            _conda_list().parent.mkdir(parents=True, exist_ok=True)
            with _conda_list().open("ab") as file:
                file.write((b"" if listed[-1:] in b"\n" else b"\n") + _line(prefix) + os.linesep.encode())


def forget(prefix: Path) -> None:
    """Take the env off gpuenv's list, and off conda's unless it is still a conda env."""
    files.delete_file(_entry(prefix))
    if not (prefix / "conda-meta").exists():
        with contextlib.suppress(OSError):
            lines = _conda_list().read_bytes().splitlines(keepends=True)
            kept = b"".join(line for line in lines if line.rstrip(b"\r\n") != _line(prefix))
            files.write(_conda_list().resolve(), kept)


def _entry(prefix: Path) -> Path:
    return home_folder() / "registry" / f"{prefix.name[:60]}-{zlib.crc32(_line(prefix)):08x}.json"


def _conda_list() -> Path:
    return settings_folder() / ".conda" / "environments.txt"


def _line(prefix: Path) -> bytes:
    return str(prefix).encode("utf-8", "surrogateescape")
