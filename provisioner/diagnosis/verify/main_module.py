"""Finds the one module whose import shows that an installed package works.

A package's other modules may be optional or be programs, so they are left alone.
"""

from __future__ import annotations

import ast
import contextlib
import os
import re
import warnings
from collections.abc import Iterator, Mapping
from pathlib import Path

Files = Mapping[str, Path]  # where each file lies, by its path as Python's search sees it: "PIL/Image.py"

_NOT_A_LIBRARY = re.compile(
    r"tests?|testing|test_.*|.*_tests?|conftest|setup|examples?|samples?|demos?|docs?|scripts?|bin|benchmarks?|__\w*",
    re.IGNORECASE,
)
_MODULE = re.compile(r"(?P<name>\w+(?:/\w+)*)(?P<suffix>\.py|(?:\.[\w-]+)?\.(?:so|pyd))")
_AFFIXES = re.compile(r"^(python|py)|(python|py)$")


def main_module(package: str, files: Files, from_source: bool) -> str | None:
    """Choose the module that is named after `package`, or else its largest. None if it has none that is safe to import.

    An index's package is made to be imported. A project's own file may be a program, whatever its name.
    """
    modules = dict(_modules(files))
    packages = {name for name, file in modules.items() if file.name.startswith("__init__.")}
    allowed = [name for name in modules if not any(map(_NOT_A_LIBRARY.fullmatch, name.split(".")))]
    whole = _letters(package)
    for wanted in (whole, _AFFIXES.sub("", whole)):
        for name in sorted(allowed, key=lambda name: (name.count("."), name not in packages, name)):
            if _letters(name) == wanted and (name in packages or not _may_run(name, modules[name], from_source)):
                return name

    public = [name for name in allowed if not name.startswith("_")]
    # A folder without an __init__.py, such as google/, is shared with other packages and always imports.
    outermost = [name for name in public if name in packages and name.rpartition(".")[0] not in packages]
    if outermost:
        return min(outermost, key=lambda top: (-sum(name.startswith(f"{top}.") for name in modules), top))
    loose = [name for name in public if "." not in name and modules[name].name != f"{name}.so"]  # that is a C library
    if from_source:
        loose = [name for name in loose if modules[name].suffix != ".py"]
    return loose[0] if len(loose) == 1 and not _is_program(modules[loose[0]]) else None


def _may_run(name: str, file: Path, from_source: bool) -> bool:
    """Whether a file that is named after its package may still be a program, as tool/cli.py is in tool-cli."""
    return (from_source or "." in name) and _is_program(file)


def has_module(name: str, files: Files) -> bool:
    return name in dict(_modules(files))


def linked_files(package: str, files: Files) -> dict[str, Path]:
    """Find the modules in a project's own folder, to which the `files` of an editable install point."""
    folders: list[Path] = []
    places: dict[str, Path] = {}
    for path, file in files.items():
        if path.endswith((".pth", ".egg-link")):
            lines = _text(file).splitlines()[: 1 if path.endswith(".egg-link") else None]
            folders += [file.parent / line for line in lines if line.strip() and not line.startswith(("#", "import"))]
        elif re.match(r"_+editable\w*\.py$", path):
            places |= _mapped_modules(_text(file))
    shared = package.replace("-", "/")  # as in google/cloud/storage
    for folder in folders:
        with contextlib.suppress(OSError):
            places |= {each.name.removesuffix(".py"): each for each in folder.iterdir()}
            places |= {shared: folder / shared} if (folder / shared).is_dir() else {}
    found: dict[str, Path] = {}
    for name, place in places.items():
        with contextlib.suppress(OSError):
            if (place / "__init__.py").is_file():
                found |= {f"{name}/{each.name}": each for each in place.glob("*.py")}
                found |= {f"{name}/{each.parent.name}/__init__.py": each for each in place.glob("*/__init__.py")}
            elif (file := place.with_name(f"{place.name.removesuffix('.py')}.py")).is_file():
                found[f"{name}.py"] = file
    expected = [*folders, *(place.parent for place in places.values())]
    if not found and (gone := [folder for folder in expected if not os.path.exists(folder)]):
        found[f"{package.replace('-', '_')}/__init__.py"] = gone[0] / "__init__.py"  # its import will show the loss
    return found


def _mapped_modules(finder: str) -> dict[str, Path]:
    """Read where each module lies, from the import hook that setuptools or the editables library has written."""
    pairs = []
    with contextlib.suppress(SyntaxError, ValueError, TypeError):
        for table in re.findall(r"^MAPPING\b[^=]*= *(\{.*\})$", finder, re.MULTILINE):
            pairs += ast.literal_eval(table).items()
        pairs += map(ast.literal_eval, re.findall(r"\.map_module(\(.*\))$", finder, re.MULTILINE))
    return {name.replace(".", "/"): Path(re.sub(r"[/\\]__init__\.py$", "", place)) for name, place in pairs}


def _modules(files: Files) -> Iterator[tuple[str, Path]]:
    for path, file in sorted(files.items(), key=lambda item: "/__init__." in item[0]):  # a package hides a module
        if found := _MODULE.fullmatch(path):
            parts = found["name"].removesuffix("/__init__").split("/")
            if all(part.isidentifier() for part in parts):
                yield ".".join(parts), file


def _is_program(file: Path) -> bool:
    """Whether a file works as soon as it is imported: it has a loop or a bare call at its top level."""
    if file.suffix != ".py":
        return False
    try:
        with warnings.catch_warnings(action="ignore"):
            statements = ast.parse(file.read_bytes()).body
    except (OSError, SyntaxError, ValueError):
        return True
    return any(
        isinstance(each, ast.For | ast.While | ast.With)
        or (isinstance(each, ast.Expr) and isinstance(each.value, ast.Call))
        for each in statements
    )


def _letters(name: str) -> str:
    return re.sub(r"(?<=.)[-_.]", "", name).lower()


def _text(file: Path) -> str:
    try:
        return file.read_text("utf-8", "surrogateescape")
    except OSError:
        return ""
