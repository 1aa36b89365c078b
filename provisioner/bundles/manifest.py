"""A bundle's layout, its manifest, and the files that let it install itself."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from importlib import resources

from provisioner.errors import GpuenvError, bad_input
from provisioner.model import WINDOWS, CondaPackage, LockedStack, PipPackage
from provisioner.system import documents

NEWEST_FORMAT = 2
MANIFEST = "gpuenv-bundle.json"
LOCK = "lock.yml"
BUILD_TOOLS = ("setuptools", "wheel")  # a bundle with sdists holds earlier versions of these beside its lock's
SIZE_LIMIT = 1 << 22
_IF_NEWER = "Upgrade gpuenv, or unpack the bundle and run its install script."
_PART = r"\w[\w.+!-]{0,254}(?<!\.)"
_DEVICE = r"(^|/)(con|prn|aux|nul|com\d|lpt\d)([./]|$)"


@dataclass(frozen=True)
class Member:
    """One file of a bundle."""

    name: str  # its path in the bundle
    sha256: str
    size: int


@dataclass(frozen=True)
class Manifest:
    """The list of a bundle's files, which is stored first in it."""

    recipe: str  # a digest of what the bundle was made from
    micromamba: str  # its version
    members: tuple[Member, ...]
    format: int = 1  # that of its lock, so that an older gpuenv neither installs nor replaces what it would misread
    left_out: tuple[str, ...] | None = None  # with `bundle --since`, the lock's files that a PC must have already


def dumps(manifest: Manifest) -> bytes:
    fields = {key: value for key, value in asdict(manifest).items() if value is not None}
    return json.dumps({"format": manifest.format, **fields}, indent=1).encode() + b"\n"


def loads(content: bytes, source: str) -> Manifest:
    try:
        data = json.loads(content)
        documents.check_format(documents.format_of(data), NEWEST_FORMAT, source, _IF_NEWER)
        manifest = documents.parse(Manifest, data)
    except (ValueError, RecursionError):
        raise damaged(source, "its list of files can't be read") from None
    check_names((member.name for member in manifest.members), source)
    if not re.fullmatch(r"\d{1,9}(\.\d{1,9}){0,3}", manifest.micromamba, re.ASCII):
        raise damaged(source, "it has no valid micromamba version")
    return manifest


def check_names(names: Iterable[str], source: str) -> None:
    """Check that each name is one file inside the bundle's folder, on Windows as on Linux."""
    seen = set()
    for name in names:
        if not re.fullmatch(rf"{_PART}(/{_PART})*", name, re.ASCII) or re.search(_DEVICE, name.lower()):
            raise damaged(source, f"the path {name[:120]!r} leaves its folder, or isn't a plain name")
        if name.lower() in seen:
            raise damaged(source, f"it has {name} twice")
        seen.add(name.lower())


def damaged(source: str, why: str) -> GpuenvError:
    """The error for a damaged bundle."""
    hint = "Nothing was changed. Copy the bundle again, or make it anew:  gpuenv bundle LOCK -o FILE"
    return bad_input("bad-bundle", f"The bundle {source} is damaged: {why}.", hint)


def name_of(package: CondaPackage | PipPackage) -> str:
    """The package's path in a bundle."""
    if isinstance(package, PipPackage):
        return f"pip/{package.filename}"
    return f"conda/{package.channel}/{package.subdir}/{package.filename}"


def packages_of(locked: LockedStack) -> tuple[CondaPackage | PipPackage, ...]:
    return (*locked.conda, *locked.pip)


def micromamba_name(platform: str) -> str:
    """Return micromamba's path in a bundle. The libraries that it needs are in the same folder."""
    return f"micromamba/{platform}/micromamba{'.exe' if platform == WINDOWS else ''}"


def installer(runtime: LockedStack, wheel: Member, hashes: Mapping[str, str], identity: str) -> dict[str, bytes]:
    """The script that makes a Python with gpuenv in it on a bare PC, and the files that it reads.

    `wheel` is gpuenv's own. `hashes` are those of the programs that the script starts, by name.
    """
    platform = runtime.stack.platform
    conda = {name_of(package): package.sha256 for package in runtime.conda}
    wheels = {name_of(package): package.sha256 for package in runtime.pip} | {wheel.name: wheel.sha256}
    return {
        **script(platform, "install", identity),
        "runtime/finish.py": template("finish.py.in"),
        f"runtime/{platform}/conda.txt": _lines(["@EXPLICIT", *(f"./{name}#{sha}" for name, sha in conda.items())]),
        f"runtime/{platform}/sha256.txt": _lines(
            f"{sha}  {name}" for name, sha in {**hashes, **conda, **wheels}.items()
        ),
    }


def script(platform: str, stem: str, identity: str = "") -> dict[str, bytes]:
    """The platform's install script, from the template with this stem."""
    suffix, newline = (".bat", b"\r\n") if platform == WINDOWS else (".sh", b"\n")
    text = template(stem + suffix).replace(b"@@identity@@", identity.encode())
    return {f"install{suffix}": text.replace(b"\n", newline)}


def template(name: str) -> bytes:
    return resources.files("provisioner.bundles").joinpath("templates", name).read_bytes().replace(b"\r\n", b"\n")


def _lines(lines: Iterable[str]) -> bytes:
    return "".join(f"{line}\n" for line in lines).encode()
