"""Lists what gpuenv has put in its cache and its home that can be fetched or made again.

GPUENV_CACHE may name a folder that holds the user's files, or conda's or uv's own cache. So an entry counts only if its
place and the form of its name are gpuenv's, and no link is followed.
"""

from __future__ import annotations

import contextlib
import os
import re
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from provisioner.decide.request import canonical_name
from provisioner.model import Env
from provisioner.packages import inventory
from provisioner.system.cache_use import MADE_BY_GPUENV
from provisioner.system.disk_usage import is_real_folder
from provisioner.system.folders import cache_folder, home_folder, settings_folder

CONDA, PIP, BYTECODE, INDEXES = "conda packages", "pip packages", "bytecode", "package indexes"
BUNDLES, TOOLS, LOGS = "bundles", "tools and notes", "logs"

_HEX = "[0-9a-f]"
_ARCHIVE = r".+\.(whl|conda|zip|tar\.(gz|bz2|xz))(\.part)?"
# Below the cache: a pattern for each step of the path, what it holds, and whether it is worth keeping.
_BY_NAME = (
    (("solve", rf"(conda|mamba|micromamba)-{_HEX}{{8}}"), INDEXES, False),
    (("files", f"{_HEX}{{16}}", f"lock|{_ARCHIVE}"), BUNDLES, False),
    ((rf"bundle-{_HEX}{{8}}\.lock",), BUNDLES, False),
    (("build-python", r"3\.\d+(\.lock)?"), TOOLS, False),
    (("build-tools", f"{_HEX}{{16}}"), TOOLS, True),
    (("tmp", rf"(step|held)-{_HEX}{{10}}"), TOOLS, False),
    (("micromamba", r"[\d.]+-(linux|win)-64", r"lock|micromamba(\.exe)?(\.part)?|[\w-]+\.dll"), TOOLS, True),
    (("libraries", r"\d+-\d+--?\d+\.json"), TOOLS, True),
    (("checked", f"{_HEX}{{64}}"), TOOLS, True),
    (("certificates", rf"{_HEX}{{16}}\.pem"), TOOLS, True),
    (("data", rf"[\w-]+-\d+-{_HEX}{{8}}\.json"), TOOLS, True),
)


@dataclass(frozen=True)
class Entry:
    """Files or folders that are deleted together."""

    kind: str
    paths: tuple[Path, ...]
    worth_keeping: bool = False  # it is small, or slow to get again, so only `clean --all` deletes it
    package: str = ""  # as `packages_in` names it
    own_file: Path | None = None  # one that no other entry shares, where some of its files may be shared
    only_links: bool = False  # it is another name for a file that an entry or an env has, and useless without those


def in_the_cache() -> list[Entry]:
    """All that is gpuenv's in the cache."""
    cache = cache_folder()
    found = [Entry(kind, tuple(_matching(cache, *steps)), keep) for steps, kind, keep in _BY_NAME]
    bytecode = _matching(cache, r"bytecode-\d+", rf"{_HEX}{{32}}(\.\d+)?")
    found += [Entry(BYTECODE, (file,), only_links=True) for file in bytecode]
    found += _bundled_wheels()
    found += _conda_packages(cache / "pkgs") if _is_ours("pkgs") else ()
    found += _uv_cache(cache / "uv") if _is_ours("uv") else ()
    return [entry for entry in found if entry.paths]


def in_the_home(envs: Sequence[Env]) -> list[Entry]:
    """The logs, and what bundles have left in gpuenv's home and nothing uses any more."""
    home = home_folder()
    found = [Entry(LOGS, tuple(_matching(home, "logs", r".*-\d{8}-\d{6}-\d+\.log")), True)]
    for stamp in _matching(home, "ansible-bundle", rf"{_HEX}+\.unpacked"):
        if not any(env.source and Path(env.source).resolve().is_relative_to(stamp.parent.resolve()) for env in envs):
            found.append(Entry(BUNDLES, (stamp.parent,), True))
    marks = sorted(_matching(home, "runtime", f"{_HEX}{{10}}", "gpuenv-ready"), key=os.path.getmtime)
    command = b"".join(file.read_bytes() for file in _matching(home, "bin", r"gpuenv(\.exe)?"))
    for runtime in (mark.parent for mark in marks[:-1]):
        if runtime.name.encode() not in command and not runtime.samefile(sys.prefix):
            found.append(Entry(BUNDLES, (runtime, runtime.with_suffix(".lock")), True))
    return [entry for entry in found if entry.paths]


def of_other_tools() -> dict[str, Path]:
    """The caches that gpuenv downloads into, and that aren't its own to clean, by the tool whose they are."""
    found = {}
    for tool, name, variable in (("conda", "pkgs", "CONDA_PKGS_DIRS"), ("uv", "uv", "UV_CACHE_DIR")):
        if chosen := _named_by(variable):
            found[tool] = chosen[0]
        elif (cache_folder() / name).is_dir() and not _is_ours(name):
            found[tool] = cache_folder() / name
    return found


def packages_in(env: Env) -> set[str]:
    """The env's conda packages as NAME-VERSION-BUILD, and its pip packages as NAME==VERSION."""
    prefix = Path(env.prefix)
    with contextlib.suppress(OSError):
        sites = (inventory.distribution_versions(prefix / site) for site in inventory.site_folders(prefix))
        from_pip = {f"{name}=={version}" for versions in sites for name, version in versions.items()}
        return from_pip | {record.stem for record in prefix.glob("conda-meta/*.json")}
    return set()


def _is_ours(name: str) -> bool:
    """Whether gpuenv made the folder `pkgs` or `uv`, and conda or uv doesn't use it by itself as well."""
    cache = cache_folder()
    folder, user = cache / name, settings_folder()
    theirs = [*_named_by("CONDA_PKGS_DIRS"), *_named_by("UV_CACHE_DIR"), user / ".cache/uv"]
    theirs += [user / root / "pkgs" for root in (".conda", ".mamba", "micromamba", ".local/share/mamba")]
    theirs += [root / "pkgs" for root in _named_by("MAMBA_ROOT_PREFIX")]
    theirs += [root / "uv" for root in (*_named_by("XDG_CACHE_HOME"), *_named_by("LOCALAPPDATA"))]
    if not _is_folder(folder) or os.path.exists(cache / "conda-meta") or folder.resolve() in map(Path.resolve, theirs):
        return False
    return cache == home_folder() / "cache" or os.path.exists(folder / MADE_BY_GPUENV)


def _named_by(variable: str) -> list[Path]:
    parts = (part.strip() for part in os.environ.get(variable, "").split(","))
    return [Path(os.path.abspath(os.path.expanduser(part))) for part in parts if part]


def _conda_packages(folder: Path) -> Iterator[Entry]:
    """Each package of which gpuenv has a lock or a stamp, or that has been unpacked here."""
    names = {file.stem for file in _matching(folder, r"\.gpuenv", r".+-.+-.+\.(lock|checked)")}
    names |= {file.parents[1].name for file in _matching(folder, r"[^.].*-.+-.+", "info", r"repodata_record\.json")}
    for name in names:
        archives = (f"{name}{suffix}{part}" for suffix in (".conda", ".tar.bz2") for part in ("", ".part"))
        parts = (name, f".{name}.unpacking", *archives, f".gpuenv/{name}.checked", f".gpuenv/{name}.lock")
        yield Entry(CONDA, tuple(filter(os.path.lexists, (folder / part for part in parts))), package=name)


def _uv_cache(folder: Path) -> Iterator[Entry]:
    """uv takes a wheel that is gone from its archive to be missing, and fetches it again."""
    for bucket in _matching(folder, r"[a-z-]+-v\d+|\.tmp\w{6}"):
        if bucket.name.startswith("archive-"):
            for wheel in _matching(bucket, ".+"):
                metadata = next(_matching(wheel, r".+-.+\.dist-info", "METADATA"), None)
                package = _pip_package(metadata.parent.stem) if metadata else ""
                yield Entry(PIP, (wheel,), package=package, own_file=metadata)
        elif bucket.name.startswith("files-"):  # by their content, so that wheels share those that are the same
            yield from (Entry(PIP, (file,), only_links=True) for file in _matching(bucket, ".+", ".+"))
        else:
            kind = INDEXES if bucket.name.startswith(("simple-", "flat-index-")) else PIP
            yield Entry(kind, (bucket,), worth_keeping=not bucket.name.startswith("."))


def _bundled_wheels() -> Iterator[Entry]:
    """Each bundle's wheels have a folder of their own. Of several copies of one, only the newest counts for an env."""
    found = sorted(_matching(cache_folder(), "wheels", f"{_HEX}{{10}}", _ARCHIVE), key=os.path.getmtime)
    newest = {file.name: file for file in found}
    for file in found:
        stem = file.name if file.suffix == ".whl" else re.sub(r"-(?=.*-)", "_", re.sub(r"\.(tar|zip).*", "", file.name))
        yield Entry(BUNDLES, (file,), package=_pip_package(stem) if newest[file.name] == file else "")


def _pip_package(stem: str) -> str:
    name, version, *_ = (*stem.split("-"), "")
    return f"{canonical_name(name)}=={version}"


def _matching(folder: Path, step: str, *further: str) -> Iterator[Path]:
    """The paths below `folder` whose steps match these patterns, through real folders only."""
    pattern = re.compile(step)
    with contextlib.suppress(OSError):
        for name in filter(pattern.fullmatch, os.listdir(folder)):
            if not further:
                yield folder / name
            elif _is_folder(folder / name):
                yield from _matching(folder / name, *further)


def _is_folder(path: Path) -> bool:
    with contextlib.suppress(OSError):
        return is_real_folder(path.lstat())
    return False
