"""Reads the pip lines that give a package by its folder, its file or its repository."""

from __future__ import annotations

import contextlib
import os
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from urllib.parse import parse_qsl, unquote, urlsplit

from provisioner.decide.request import TENSORFLOW_PACKAGES, canonical_name
from provisioner.decide.torch_lines import WHEELS
from provisioner.model import Change, Source
from provisioner.project.lines import Line, line_fault, split_marker
from provisioner.system.redact import without_credentials

_ARCHIVE = r"\.(whl|zip|tgz|tar(\.(gz|bz2|xz))?)"
_NAME = r"[A-Za-z0-9][\w.-]*"
_EXTRAS = r"(?:\[([\w\s,.-]*)\])?"
_CONDA_BUILD = re.compile(r"/work(/|$)|/(conda-bld|croot|feedstock_root|tmp/build)/")


def is_source(text: str) -> bool:
    """Whether a pip line gives a place, and not only a name."""
    return bool(re.search(rf"[@/\\]|^\.|^file:|{_ARCHIVE}(\[.*\])?$", split_marker(text)[0]))


def is_package(folder: Path) -> bool:
    """Whether pip could install this folder."""
    return os.path.isfile(folder / "setup.py") or os.path.isfile(folder / "pyproject.toml")


def local_path(place: str, folder: Path) -> Path | None:
    """Return the path that `place` names, or None for the address of a server."""
    if place.startswith("file:"):
        from urllib.request import url2pathname

        place = url2pathname(re.sub(r"^file:(//(localhost)?(?=/))?", "", place))
    elif "://" in place:
        return None
    if not place.isprintable():
        raise line_fault("this is not a path.", "Type it again.")
    return folder / os.path.expanduser(place.replace("\\", "/"))


def address_of(path: Path) -> str:
    """Write a path as an address, which holds from any folder."""
    return Path(os.path.abspath(path)).as_uri()


def read(line: Line, text: str, folders: Sequence[Path], editable: bool = False) -> Line:
    """Turn a line that asks for `text` into one with its `Source`. A path is looked for in each of `folders`.

    A framework's wheel, and a file that only the author's computer had, come back as plain pip lines.
    """
    text, marker = split_marker(text)
    line = replace(line, markers=(*line.markers, *filter(None, [marker])))
    place, name, extras, fragment = _parts(text)
    wheel = re.search(r"([^/\\-]+)-(\d[^/\\-]*)-[^/\\]+\.whl$", unquote(place.partition("?")[0]))
    name = canonical_name(name or (wheel[1] if wheel else ""))
    paths = [] if re.match(r"\w+\+|git@", place) else [path for each in folders if (path := local_path(place, each))]
    path = next((each for each in paths if is_package(each) or os.path.isfile(each)), None)

    def by_name(why: str) -> Line:
        got = name + (f"[{','.join(extras)}]" if extras else "") + (f"=={wheel[2].partition('+')[0]}" if wheel else "")
        return replace(line, text=got, hashes=(), change=Change(name, line.shown, got, why))

    if name in (*TENSORFLOW_PACKAGES, *WHEELS) and wheel:
        return by_name("gpuenv installs its own choice of this version's builds.")
    if paths and not path and name and place.startswith("file:") and (wheel or _CONDA_BUILD.search(place)):
        return by_name("That path was on the computer where the package was built.")
    if name in TENSORFLOW_PACKAGES:
        raise line_fault("gpuenv doesn't build TensorFlow from source.", "Ask for tensorflow==VERSION.")
    if paths and not path:
        if os.path.isdir(paths[0]):
            hint = "If it is a submodule, run `git submodule update --init`. Otherwise take the line out."
            raise line_fault(f"the folder {paths[0]} has no setup.py or pyproject.toml.", hint)
        raise line_fault(f"there is no file or folder {paths[0]}.", "Give its path from the file that names it.")
    if path and os.path.isfile(path) and not re.search(f"{_ARCHIVE}$", path.name):
        raise line_fault(f"{path} is not a wheel or an archive.", "To include a requirements file, put -r before it.")
    address, why = (address_of(path), "") if path else _remote(place)
    if inner := fragment.get("subdirectory"):
        address = address_of(path / inner) if path and path.is_dir() else f"{address}#subdirectory={inner}"
    package = Source(address, name, editable and bool(path and path.is_dir()), extras)
    return replace(
        line,
        kind="source",
        package=package,
        hashes=(*line.hashes, *filter(None, [fragment.get("sha256", "").lower()])),
        change=Change(name, line.shown, address, why) if why else None,
    )


def _parts(text: str) -> tuple[str, str, tuple[str, ...], dict[str, str]]:
    """Split `NAME[EXTRAS] @ PLACE`, `PLACE[EXTRAS]` or `PLACE#egg=NAME[EXTRAS]`. The last part is the fragment."""
    named = None if re.match(r"git@[\w.-]+\.\w+:", text) else re.match(rf"({_NAME})\s*{_EXTRAS}\s*@\s*", text)
    place, _, after = text[named.end() if named else 0 :].partition("#")
    fragment = dict(parse_qsl(after.replace("#", "&")))
    egg = re.match(rf"({_NAME}?)(?:-\d+\.[\w.]*|-dev)?{_EXTRAS}(?:$|[=<>~!])", fragment.get("egg", ""))
    ending = re.search(r"\[([\w\s,.-]*)\]$", place)
    listed = " ".join(filter(None, (named and named[2], egg and egg[2], ending and ending[1])))
    name = named[1] if named else egg[1] if egg else ""
    extras = tuple(dict.fromkeys(map(canonical_name, re.findall(r"[\w.-]+", listed))))
    return place[: ending.start() if ending else None].strip(), name, extras, fragment


def _remote(place: str) -> tuple[str, str]:
    """Check a repository's or an archive's address. Returns it with no login, and the reason if it was changed."""
    place = re.sub(r"^(?:git\+(?:ssh://)?)?(\w+@[\w.-]+):(?!\d+/)/?(?=[^@]*(@[^@]*)?$)", r"git+ssh://\1/", place)
    place = re.sub(r"^git://", "git+git://", place)
    if re.match(r"(hg|svn|bzr)\+", place):
        raise line_fault("gpuenv installs from git repositories only.", "Check it out, and give its folder.")
    with contextlib.suppress(ValueError):
        parts = urlsplit(place)
        login, _, host = parts.netloc.rpartition("@")
        if parts.scheme == "git+file" and parts.path.startswith("/") and place.isprintable():
            return place.replace(" ", "%20"), ""
        known = parts.scheme in ("http", "https", "git+http", "git+https", "git+ssh", "git+git")
        if known and parts.hostname and parts.port != 0 and re.fullmatch(r"[!-~]+", place):
            if without_credentials(f"?{parts.query}") != f"?{parts.query}" or re.search(
                r"@[\w-]+\.[a-z.]+/", parts.path
            ):
                hint = "Put the login in your .netrc, or download the package and give its path."
                raise line_fault("this address seems to hold a token, which gpuenv won't store.", hint)
            if (parts.scheme, host) == ("git+git", "github.com"):
                return parts._replace(scheme="git+https").geturl(), "GitHub no longer answers at git:// addresses."
            account = login.partition(":")[0] if parts.scheme == "git+ssh" else ""  # ssh's is no secret, and is needed
            why = "gpuenv stores no login. Put it in your .netrc, or in git's credential helper."
            return parts._replace(netloc=f"{account}@{host}".lstrip("@")).geturl(), why if login != account else ""
    raise line_fault("this is not the address of a package.", "Start it with https://, git+https:// or git+ssh://.")
