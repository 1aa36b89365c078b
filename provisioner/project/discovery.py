"""Finds the file in a project's folder that says what the project needs."""

from __future__ import annotations

from pathlib import Path

from provisioner.model import Finding, Fix

_USUAL = ("environment.yml", "requirements.txt", "pyproject.toml", "setup.cfg", "setup.py", "Pipfile")


def unread_project(folder: Path) -> tuple[Finding, ...]:
    """Say that the folder holds a project's file, for a command that was given none."""
    name = next((name for name in _USUAL if (folder / name).is_file()), None)
    if name is None:
        return ()
    fix = Fix("run", "To build the env that the project needs", ("gpuenv", "create", "."))
    return (Finding("project-not-read", "info", f"This folder has {name}, which was not read.", fixes=(fix,)),)
