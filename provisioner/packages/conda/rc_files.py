"""Reads .condarc files as conda does: for a machine with no conda, and for what mamba doesn't know or doesn't tell."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from provisioner.system.folders import settings_folder
from provisioner.system.log import Log, Notice
from provisioner.system.text import decode

SYSTEM_FOLDERS = ("C:/ProgramData/conda",) if sys.platform == "win32" else ("/etc/conda", "/var/lib/conda")

_TEXTS = ("channel_alias", "ssl_verify", "cacert_path", "client_ssl_cert", "client_ssl_cert_key")
_LISTS = ("channels", "default_channels", "allowlist_channels", "denylist_channels")
_TABLES = ("custom_channels", "proxy_servers")
_TABLES_OF_LISTS = ("custom_multichannels", "mirrored_channels")
_TIMEOUT = "remote_read_timeout_secs"
_OTHER_NAMES = {
    "channel": "channels",
    "whitelist_channels": "allowlist_channels",
    "verify_ssl": "ssl_verify",
    "client_cert": "client_ssl_cert",
    "client_cert_key": "client_ssl_cert_key",
}
_CONDAS = (".condarc", "condarc", "condarc.d")
_MAMBAS = (".mambarc", "mambarc", "mambarc.d")


def read(log: Log, mamba_roots: Sequence[Path] = (), conda_root: Path | None = None) -> dict[str, Any]:
    """The settings for channels and the network, from every file and variable that conda or mamba would read.

    `conda_root` is the folder of a conda that is installed but not used. Its own .condarc often names the mirror.
    """
    config: dict[str, Any] = {}
    final: set[str] = set()

    def add(values: dict[str, Any]) -> None:
        for key in values.keys() - final:
            if key in _LISTS:
                config[key] = [*values[key], *config.get(key, ())]
            else:
                config[key] = config.get(key, {}) | values[key] if isinstance(values[key], dict) else values[key]

    for file in dict.fromkeys(_files(mamba_roots, conda_root)):
        values, marked = _read_file(file, log)
        if file.parent == conda_root and conda_root not in mamba_roots:
            values.pop("mirrored_channels", None)  # conda doesn't heed it, and Miniforge's names the public servers
        add(values)
        final |= marked
    for prefix in ("CONDA_", "MAMBA_"):
        named = {key.removeprefix(prefix).lower(): text for key, text in os.environ.items() if key.startswith(prefix)}
        lists = {key: text.split(",") for key, text in named.items() if _OTHER_NAMES.get(key, key) in _LISTS}
        add(_known(named | lists))
    return config


def files_at(place: Path) -> list[Path]:
    """The settings file at this place, or those in the folder there."""
    if os.path.isdir(place):
        return sorted(file for file in place.glob("*") if file.suffix in (".yml", ".yaml"))
    return [place] if os.path.isfile(place) else []


def text_of(file: str) -> str:
    """The text of a settings file, which is empty if it can't be read."""
    try:
        return decode(Path(file).read_bytes())
    except OSError:
        return ""


def _files(mamba_roots: Sequence[Path], conda_root: Path | None) -> Iterator[Path]:
    """The files, of which each outranks those before it."""

    def named_in(variable: str, *below: str) -> list[Path]:
        return [Path(os.path.expanduser(text), *below) for text in [os.environ.get(variable)] if text]

    home = settings_folder()
    roots = [*map(Path, SYSTEM_FOLDERS), *([conda_root] if conda_root else []), *mamba_roots]
    configs = [*named_in("XDG_CONFIG_HOME"), home / ".config", *(named_in("APPDATA") if os.name == "nt" else [])]
    places = [root / name for root in roots for name in (*_CONDAS, ".mambarc")]
    places += [folder / name for folder in (*(each / "conda" for each in configs), home / ".conda") for name in _CONDAS]
    places += [home / ".condarc", *(place for name in _CONDAS for place in named_in("CONDA_PREFIX", name))]
    places += [folder / name for folder in (*(each / "mamba" for each in configs), home / ".mamba") for name in _MAMBAS]
    for place in (*places, home / ".mambarc", *named_in("CONDARC"), *named_in("MAMBARC")):
        yield from files_at(place)


def _read_file(file: Path, log: Log) -> tuple[dict[str, Any], set[str]]:
    """The file's settings, and the names of those that it marks #!final. Like the tools, it skips a broken file."""
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    reader = YAML(typ="safe", pure=True)
    reader.allow_duplicate_keys = True
    try:
        text = decode(file.read_bytes())
        values = reader.load(text) or {}
    except OSError as error:
        problem = f"it can't be read ({error.strerror})"
    except (YAMLError, ValueError, RecursionError) as error:  # its text would quote the line, with any password
        mark = getattr(error, "problem_mark", None)
        problem = f"{f'line {mark.line + 1}' if mark else 'it'} isn't valid YAML"
    else:
        if isinstance(values, dict):
            marked = re.findall(r"^(\w+) *:.*#!final", text, re.MULTILINE)
            return _known(values), {_OTHER_NAMES.get(key, key) for key in marked}
        problem = "it holds no lines such as `name: value`"
    log.say(Notice(f"Not using the settings in {file}: {problem}."))
    return {}, set()


def _known(values: dict[Any, Any]) -> dict[str, Any]:
    """The settings that gpuenv uses, under their usual names and with variables filled in."""
    found: dict[str, Any] = {}
    for name, value in values.items():
        key = _OTHER_NAMES.get(name, name)
        if key in _TEXTS or (key == _TIMEOUT and re.fullmatch(r"\d+(\.\d*)?", str(value))):
            found[key] = "".join(_texts(value)[:1])
        elif key in _LISTS:
            found[key] = _texts(value)
        elif key in _TABLES and isinstance(value, dict):
            found[key] = {str(each): text for each in value for text in _texts(value[each])}
        elif key in _TABLES_OF_LISTS and isinstance(value, dict):
            found[key] = {str(each): _texts(value[each]) for each in value}
    return {key: value for key, value in found.items() if value}


def _texts(value: Any) -> list[str]:
    items = value if isinstance(value, list) else [value]
    texts = (os.path.expandvars(str(item)).strip() for item in items if isinstance(item, str | int | float))
    return list(filter(None, texts))
