"""Loads envspecs/frameworks/tensorflow/imports.yaml: what proves that a package works, and what its failure means."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Literal, cast

from provisioner.catalog.fields import Lines, Platform
from provisioner.system import datafiles

_FILE = "frameworks/tensorflow/imports.yaml"


@dataclass(frozen=True)
class PackageRule:
    """A row of `packages`, whose key is the package's canonical name."""

    proof: str = ""  # Python 3.6 code that raises unless the package works. Without it, the main module is imported
    tensorflow: str | None = None  # the releases that the proof is for; with others, the main module is imported
    also_for: str = ""  # another framework that it serves. Where that is installed, a failed proof is only a warning
    module: str = ""  # imported in place of the main module, by the versions that have it
    loaded_by_tensorflow: bool = False  # it is a plug-in that importing TensorFlow loads, and nothing else may
    skip: str = ""  # why it is never imported
    headless: str = ""  # the same package, built without the desktop's libraries


@dataclass(frozen=True)
class Excuse:
    """A row of `excuses`: errors that a sound package raises by design."""

    reason: str
    forms: Lines  # regular expressions
    platform: Platform | None = None  # the only system on which it holds


@dataclass(frozen=True)
class ImportRules:
    format: Literal["1"]
    packages: Mapping[str, PackageRule]
    excuses: Mapping[str, Excuse]
    libraries: Mapping[str, tuple[str, ...]]  # conda packages, by a library's file name up to ".so"


@cache
def load_import_rules() -> ImportRules:
    def make() -> Any:
        from dataclasses import asdict

        from provisioner.catalog.rows import checked_row

        return asdict(checked_row(ImportRules, datafiles.parse(_FILE), _FILE))

    return cast(ImportRules, datafiles.cached("imports", [datafiles.ENVSPECS / _FILE, Path(__file__)], make, _revived))


def _revived(data: Any) -> ImportRules:
    return ImportRules(
        data["format"],
        {name: PackageRule(**row) for name, row in data["packages"].items()},
        {name: Excuse(**{**row, "forms": tuple(row["forms"])}) for name, row in data["excuses"].items()},
        {name: tuple(packages) for name, packages in data["libraries"].items()},
    )
