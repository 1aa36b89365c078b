"""Finds and reads the files that ship with gpuenv: envspecs/ and the probes."""

from __future__ import annotations

import contextlib
import json
import os
import sys
import zlib
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from provisioner.errors import GpuenvError
from provisioner.system import files
from provisioner.system.folders import cache_folder

_PACKAGE = Path(__file__).resolve().parent.parent
ENVSPECS = _PACKAGE.parent / "envspecs"


def probe(name: str) -> Path:
    """The path of the probe script with this name."""
    return _PACKAGE / "probes" / f"{name}.py"


def load(name: str) -> Any:
    """The content of envspecs/NAME as `parse` gives it, from the cache if the file hasn't changed."""
    return cached(Path(name).stem, [ENVSPECS / name], lambda: parse(name))


def parse(name: str) -> Any:
    """The content of envspecs/NAME, with every scalar a string, so that 2.10 stays "2.10"."""
    from ruamel.yaml import YAML
    from ruamel.yaml.error import MarkedYAMLError, YAMLError

    try:
        return YAML(typ="base").load(_read(ENVSPECS / name))
    except MarkedYAMLError as error:
        raise bad_catalogue(f"{name}, line {error.problem_mark.line + 1}", error.problem) from error
    except YAMLError as error:
        raise bad_catalogue(name, "it isn't UTF-8 text") from error


def bad_catalogue(place: str, problem: str) -> GpuenvError:
    return GpuenvError(
        "bad-catalogue",
        f"The catalogue in envspecs/ is wrong at {place}: {problem}.",
        "Mend that row, or reinstall gpuenv.",
    )


def cached(
    name: str, sources: Iterable[Path], make: Callable[[], Any], revive: Callable[[Any], Any] = lambda data: data
) -> Any:
    """Return `revive(make())`, keeping the result of `make` as JSON to use again until one of the `sources` changes.

    The data names packages and downloads, so whoever can write it could have code run. Where accounts share a cache,
    each therefore has its own files, and ignores one that another account has put in their place. Windows gives no
    owner here; its cache is as private as its folder.
    """
    content = b"\0".join(map(_read, sources))
    account = 0 if sys.platform == "win32" else os.geteuid()
    key = f"{name}-{account}-{len(content)}-{zlib.crc32(content):08x}"
    path = cache_folder() / "data" / f"{key}.json"
    with contextlib.suppress(OSError, ValueError, LookupError, TypeError), open(path, "rb") as file:
        if os.fstat(file.fileno()).st_uid == account:
            return revive(json.load(file)[key])
    data = make()
    with contextlib.suppress(OSError):
        files.write(path, json.dumps({key: data}), mode=0o600)
    return revive(data)


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise bad_catalogue(str(path), f"it can't be read ({error.strerror})") from error
