"""Lists the files in a folder that may say what its project needs, by their names."""

from __future__ import annotations

import os
import re
from pathlib import Path

from provisioner.model import Finding, Fix

SUBFOLDERS = ("requirements", "envs", "env", "environments", "environment", "conda-environments", "conda", "docker")
# Each format by its usual name, with the names that it goes by. In a folder, the earlier ones are preferred.
_NAMES = {
    "environment.yml": r".*\.ya?ml(\.txt)?",
    "requirements.txt": r".*(requirement|reqs|freeze).*\.(txt|in|pip)",
    "pyproject.toml": r".*\.toml",
    "setup.cfg": r".*\.cfg",
    "setup.py": r".*\.py",
    "Pipfile": r"pipfile",
    "Dockerfile": r"(docker|container)file([._-].*)?|.*\.dockerfile",
}
FORMATS = tuple(_NAMES)
_SIDE_USE = re.compile(
    r"dev(el(op(ment)?)?)?|docs?|tests?|testing|ci|lint(ing)?|build|rtd|readthedocs|sphinx|optional|extras?|examples?"
    r"|typing|mypy|release|constraints?|benchmarks?|lock|dockerignore"
)
_OTHER_MACHINE = re.compile(r"mac(os)?x?|osx|darwin|apple|m[12]|metal|rocm|amd|directml|arm(64)?|aarch64|jetson|tpu")


def format_by_name(name: str) -> str | None:
    """Return the usual name of the format that a file's name shows, if it shows one."""
    return next((kind for kind, names in _NAMES.items() if re.fullmatch(names, name.lower())), None)


def words_in(file: Path) -> list[str]:
    """Split a file's name into words: requirements, gpu and txt."""
    return re.findall(r"[a-z]+\d*", file.name.lower())


def candidates(folder: Path) -> list[tuple[str, Path]]:
    """List a folder's files of each format, without those for tests, manuals or other kinds of computer."""
    try:
        names = sorted(os.listdir(folder))
    except OSError:
        return []
    found = []
    for file in (folder / name for name in names if not name.startswith(".")):
        listed = folder.name.lower() == "requirements" and file.suffix in (".txt", ".in")
        kind = "requirements.txt" if listed else format_by_name(file.name)
        if kind is None or (kind in ("pyproject.toml", "setup.cfg", "setup.py") and file.name != kind):
            continue
        aside = any(_SIDE_USE.fullmatch(word) or _OTHER_MACHINE.fullmatch(word) for word in words_in(file))
        compiled = file.suffix == ".in" and f"{file.stem}.txt" in names
        if not aside and not compiled and os.path.isfile(file) and _may_list_packages(kind, file):
            found.append((kind, file))
    return found


def _may_list_packages(kind: str, file: Path) -> bool:
    """Whether a file is more than some tool's settings, which YAML, TOML and .cfg files often are."""
    sign = {
        "environment.yml": rb"(?m)^\W{0,4}dependencies\W?:",
        "pyproject.toml": rb"dependencies",
        "setup.cfg": rb"install.requires|extras_require",
    }.get(kind)
    try:
        with open(file, "rb") as stream:
            return not sign or bool(re.search(sign, stream.read(1 << 16).replace(b"\0", b"").replace(b"\r", b"\n")))
    except OSError:
        return file.name == kind  # reading it will say what is wrong


def unread_project(folder: Path) -> tuple[Finding, ...]:
    """Say that the folder holds a project's file, for a command that was given none."""
    found = sorted(candidates(folder) or candidates(folder / "requirements"), key=lambda each: FORMATS.index(each[0]))
    if not found:
        return ()
    fix = Fix("run", "To build the env that the project needs", ("gpuenv", "create", "."))
    return (Finding("project-not-read", "info", f"This folder has {found[0][1]}, which was not read.", fixes=(fix,)),)
