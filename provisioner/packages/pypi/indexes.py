"""Asks package indexes what they hold, so that a public package never stands in for a private one."""

from __future__ import annotations

import contextlib
import html
import re
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from urllib.parse import unquote, urlsplit

from packaging.utils import parse_sdist_filename, parse_wheel_filename
from packaging.version import Version

from provisioner.errors import NETWORK_HINT, GpuenvError
from provisioner.system import parallel
from provisioner.system.download import Network, is_served, local_path, open_url
from provisioner.system.redact import without_credentials

_EVERYWHERE = ("pip", "tensorflow", "flask")  # a mirror of the public index has these; a lab's own index hardly does
_LINK = re.compile(r"""href\s*=\s*["']?([^"'\s>]+)""", re.IGNORECASE)

NetworkFor = Callable[[str], Network]
Files = dict[str, Version]  # by file name


def private_first(indexes: Sequence[str], usual: str | None, network: NetworkFor) -> list[str]:
    """Sort indexes so that private ones come first, then mirrors, then the public index.

    Of two that look alike, the user's `usual` one is the mirror.
    """
    from distlib.index import DEFAULT_INDEX

    def breadth(index: str) -> int:
        if not index.startswith(("http://", "https://")):
            return 0
        if urlsplit(index).hostname == urlsplit(DEFAULT_INDEX).hostname:
            return len(_EVERYWHERE) + 1
        return sum(parallel.run([partial(is_served, _page_of(index, name), network(index)) for name in _EVERYWHERE]))

    def is_usual(index: str) -> bool:
        return without_credentials(index).rstrip("/") == without_credentials(usual or "").rstrip("/")

    breadths = dict(zip(indexes, parallel.run([partial(breadth, index) for index in indexes]), strict=True))
    return sorted(indexes, key=lambda index: (breadths[index], is_usual(index)))


def offered(
    names: Iterable[str], indexes: Sequence[str], links: Sequence[str], network: NetworkFor
) -> dict[str, Files]:
    """The files that these indexes and pages of links have, for each of the packages that they have at all."""
    wanted = set(names)
    pages = [(_page_of(index, name), index) for name in sorted(wanted) for index in indexes]
    pages += [(page, page) for page in links] if wanted else []
    found: dict[str, Files] = {}
    for listing in parallel.run([partial(_listing, page, source, network(page)) for page, source in pages]):
        for file in listing:
            with contextlib.suppress(ValueError):
                name, version = parse_wheel_filename(file)[:2] if file.endswith(".whl") else parse_sdist_filename(file)
                if name in wanted:
                    found.setdefault(name, {})[file] = version
    return found


def _page_of(index: str, name: str) -> str:
    parts = urlsplit(index)
    return parts._replace(path=f"{parts.path.rstrip('/')}/{name}/").geturl()


def _listing(page: str, source: str, network: Network) -> list[str]:
    """The names of the files on a page or in a folder. An index that doesn't answer is an error: uv would skip it."""
    if page.startswith("file:"):
        path = Path(local_path(page))
        if page == source and path.is_dir():
            return [file.name for file in path.iterdir()]
        path = path / "index.html" if path.is_dir() else path
        text = path.read_text(encoding="utf-8", errors="replace") if path.is_file() else ""
    else:
        text = _fetched(page, source, network)
    return [unquote(re.split(r"[#?]", html.unescape(link))[0].rpartition("/")[2]) for link in _LINK.findall(text)]


def _fetched(page: str, source: str, network: Network) -> str:
    shown = without_credentials(source)
    try:
        with open_url("GET", page, network) as answer:
            status, text = answer.status_code, answer.text
    except (OSError, ValueError):
        raise GpuenvError("network", f"Couldn't read the package index {shown}.", NETWORK_HINT) from None
    if status == 200:
        return text
    # Storage services answer 403 for what they don't have.
    if page != source and (status in (404, 410) or (status == 403 and is_served(f"{source.rstrip('/')}/", network))):
        return ""
    if status in (401, 403, 407):
        hint = "Put the user name and token in its address, or in your .netrc."
        raise GpuenvError("access-denied", f"The package index {shown} refused access ({status}).", hint)
    raise GpuenvError("network", f"The package index {shown} answered {status}.", NETWORK_HINT)
