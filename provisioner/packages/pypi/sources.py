"""Completes the packages that come from a folder, a file or a repository, and keeps their logins out of sight."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from urllib.parse import urlsplit

from provisioner.errors import NETWORK_HINT, GpuenvError
from provisioner.model import Finding, Source, Stack, advice
from provisioner.system.redact import without_credentials

_GIT_HINT = (
    "Check the address and the branch, tag or commit. For a private repository, keep the login in git's credential "
    "helper, in your .netrc or in an SSH key."
)


def requirement(source: Source, with_extras: bool = True) -> str:
    """A source as a line of a requirements file."""
    extras = f"[{','.join(source.extras)}]" if source.extras and with_extras else ""
    return f"{source.name}{extras} @ {source.address}" if source.name else source.address


def left_out(stacks: Iterable[Stack], holder: str) -> tuple[Finding, ...]:
    """Warn that a file, which `holder` names, lacks these stacks' sources."""
    lines = dict.fromkeys(("-e " if each.editable else "") + each.address for stack in stacks for each in stack.sources)
    message = (
        f"{holder} can't hold packages from a folder, a file or a repository. It has what they need, but not these."
    )
    fix = "Copy or clone each, and install it after the rest with:  python -m pip install --no-deps PATH"
    return (Finding("left-out", "warning", message, tuple(lines), advice(fix)),) if lines else ()


def without_login(source: Source) -> Source:
    """The source as it may be stored and shown. The user name in an SSH address is no secret, and is needed."""
    if not source.address.startswith("git+"):
        return replace(source, address=without_credentials(source.address))
    kept = r"\1\2@" if source.address.startswith("git+ssh:") else r"\1"
    return replace(source, address=re.sub(r"^([^/]*//)([^/:]*)[^/]*@", kept, source.address))


def path_of(source: Source) -> Path | None:
    """The folder, file or repository on this machine that a source comes from."""
    from provisioner.system.download import local_path

    if source.address.startswith("git+file:"):
        return Path(local_path(_repository(source.address).removeprefix("git+")))
    return Path(local_path(source.address.partition("#")[0])) if source.address.startswith("file:") else None


def check_present(source: Source) -> None:
    """Raise if a source should be on this machine, and isn't."""
    if (path := path_of(source)) and not path.exists():
        raise GpuenvError(
            "not-found",
            f"{source.name or 'A package'} is installed from {path}, which isn't there.",
            "Put it back there, or run `gpuenv create` on the project where it is now.",
        )


def completed(source: Source, name: str, commit: str | None, sha256: str | None) -> Source:
    """The source with its name, and with the commit or the hash that fixes its content.

    Only a folder can be editable: uv keeps no working copy of a repository.
    """
    place, _, fragment = source.address.partition("#")
    parts = [part for part in fragment.split("&") if part and not part.startswith("egg=")]
    if commit:
        place = f"{_repository(source.address)}@{commit}"
    elif sha256 and not any(part.startswith("sha256=") for part in parts):
        parts.append(f"sha256={sha256}")
    is_folder = not commit and (path := path_of(source)) is not None and path.is_dir()
    address = f"{place}#{'&'.join(parts)}" if parts else place
    return replace(source, name=name, address=address, editable=source.editable and is_folder)


def fetch_error(source: Source, error: GpuenvError) -> GpuenvError:
    """Give a failure to get a source the next step that suits it."""
    log = error.hint.rpartition("\n")[2]
    if "Git executable not found" in error.message:
        return GpuenvError("cannot-start", error.message, "Install git, and run the same command again.")
    if source.address.startswith("git+") and error.code in ("tool-failed", "network", "not-found"):
        code = "not-found" if error.code == "tool-failed" or path_of(source) else error.code
        message = error.message.replace(": a server couldn't be reached.", ".")
        steps = (_GIT_HINT, log) if path_of(source) else (_GIT_HINT, NETWORK_HINT, log)
        return GpuenvError(code, message, "\n".join(steps))
    if error.code == "wrong-hash":
        return GpuenvError(error.code, error.message, f"If the file was meant to change, lock again.\n{log}")
    if error.code in ("tool-failed", "unsolvable"):
        hint = "Check that it is a wheel, an sdist, or a folder with a pyproject.toml or a setup.py."
        return GpuenvError(error.code, error.message, f"{hint}\n{log}")
    return error


def _repository(address: str) -> str:
    """A git address without its revision and its fragment."""
    parts = urlsplit(address)
    return f"{parts.scheme}://{parts.netloc}{parts.path.rpartition('@')[0] or parts.path}"
