"""Downloads one file: resumed, retried, and in place only once its hash is right."""

from __future__ import annotations

import contextlib
import hashlib
import os
import threading
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote_to_bytes, urlsplit

from provisioner.errors import CERTIFICATE_HINT, NETWORK_HINT, GpuenvError
from provisioner.system import files
from provisioner.system.redact import without_credentials

if TYPE_CHECKING:
    import requests

_CHUNK = 1 << 16  # a dropped connection loses the chunk that it was in
_ATTEMPTS = 5  # in a row without getting any further
_TRANSIENT = (408, 425, 429, 500, 502, 503, 504)


@dataclass(frozen=True)
class Network:
    """The user's proxies and certificates, on top of the system's and those in the environment."""

    proxies: Mapping[str, str] = field(default_factory=dict)
    verify: bool = True
    ca_file: str | None = None
    client_cert: tuple[str, str | None] | None = None
    timeout: float = 60.0  # for a connection that says nothing
    system_store: bool = False  # a tool that brings its own list of authorities is to use the system's too

    @property
    def backoff(self) -> float:
        """The first pause before another attempt. Whoever allows less time for a stall waits less here too."""
        return min(1.0, self.timeout / 60)


class _Transient(Exception):
    """A failure that is worth another attempt, after at least `wait` seconds."""

    def __init__(self, cause: str, wait: float = 0.0) -> None:
        super().__init__(cause)
        self.wait = wait


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def download(
    url: str,
    target: Path,
    sha256: str,
    network: Network,
    on_size: Callable[[int], None] = lambda size: None,
    cancelled: threading.Event | None = None,
    on_total: Callable[[int], None] = lambda size: None,
) -> None:
    """Make `target` the file with this hash. The caller sees to it that nobody else fetches `target` meanwhile."""
    if target.is_file() and sha256_of(target) == sha256:
        return
    cancelled = cancelled or threading.Event()
    shown = without_credentials(url)
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f"{target.name}.part")
    partial.touch()
    failures = 0
    furthest = partial.stat().st_size
    while True:
        resumed = partial.stat().st_size > 0
        try:
            for size in _transfer(url, partial, network, on_total):
                on_size(size)
                if cancelled.is_set():
                    raise KeyboardInterrupt
        except _Transient as problem:
            size = partial.stat().st_size
            failures, furthest = 1 if size > furthest else failures + 1, max(size, furthest)
            if failures >= _ATTEMPTS:
                raise GpuenvError("network", f"Couldn't download {shown}: {problem}.", NETWORK_HINT) from None
            if cancelled.wait(max(problem.wait, network.backoff * 2 ** (failures - 1))):
                raise KeyboardInterrupt from None
            continue
        if (found := sha256_of(partial)) == sha256:
            files.move_over(partial, target)
            return
        partial.write_bytes(b"")
        if not resumed:
            files.delete_file(partial)
            raise GpuenvError(
                "wrong-hash",
                f"{shown} isn't the expected file: its sha256 is {found}, not {sha256}.",
                "Run the same command again. If it persists, the mirror or a proxy alters the file: tell its admin.",
            )


def size_of(url: str, network: Network) -> int | None:
    """The size in bytes of the file at this address, or None if the server doesn't tell."""
    with contextlib.suppress(OSError, ValueError, KeyError):  # requests' errors are among these
        if url.startswith("file:"):
            return os.path.getsize(local_path(url))
        with open_url("HEAD", url, network) as response:
            return int(response.headers["Content-Length"]) if response.ok else None
    return None


def is_served(url: str, network: Network) -> bool:
    """Whether the file at this address can be had."""
    if url.startswith("file:"):
        return os.path.exists(local_path(url))
    with contextlib.suppress(OSError, ValueError), open_url("GET", url, network) as response:
        return response.ok
    return False


def is_silent(url: str, network: Network) -> bool:
    """Whether the server takes a request for this file, and then doesn't begin to send it."""
    try:
        with open_url("GET", url, network) as response:
            next(response.iter_content(1 << 12), None)
    except (OSError, ValueError) as error:
        return "Read timed out" in str(error)
    return False


@contextlib.contextmanager
def open_url(method: str, url: str, network: Network, start: int = 0) -> Iterator[requests.Response]:
    """Send a request with the user's network settings, and give the streamed response from byte `start` on."""
    headers = {"Accept-Encoding": "identity", **({"Range": f"bytes={start}-"} if start else {})}
    options: dict[str, Any] = {"timeout": network.timeout, "proxies": dict(network.proxies), "verify": network.verify}
    if (parts := urlsplit(url)).username:  # requests by itself sends no token that lacks a password
        options["auth"] = (unquote_to_bytes(parts.username), unquote_to_bytes(parts.password or ""))
    with _session(network) as session, session.request(method, url, headers=headers, stream=True, **options) as answer:
        yield answer


def _transfer(url: str, partial: Path, network: Network, on_total: Callable[[int], None]) -> Iterator[int]:
    """Add the rest of the file to `partial`, giving its size as it grows."""
    import requests

    shown = without_credentials(url)
    if url.startswith("file:"):
        yield from _write(_local(url), partial, "wb")
        return
    have = partial.stat().st_size
    try:
        with open_url("GET", url, network, have) as response:
            status = response.status_code
            if status == 416 and have:  # it is all here, or what is here is too long: the hash tells
                return
            if status in _TRANSIENT:
                wait = response.headers.get("Retry-After", "")
                raise _Transient(f"the server answered {status}", min(int(wait), 60) if wait.isdecimal() else 0)
            if status in (401, 403, 407):
                hint = "Check the user name and token for that server or proxy."
                raise GpuenvError("access-denied", f"The server refused access to {shown} ({status}).", hint)
            if status not in (200, 206):
                hint = "Check that the channel or mirror has this file."
                raise GpuenvError("not-found", f"The server doesn't have {shown} (it answered {status}).", hint)
            if (length := response.headers.get("Content-Length", "")).isdecimal():
                on_total(int(length) + (have if status == 206 else 0))
            yield from _write(response.iter_content(_CHUNK), partial, "ab" if status == 206 else "wb")
    except requests.RequestException as error:
        if "CERTIFICATE_VERIFY_FAILED" in str(error) or "CertVerification" in str(error):
            message = f"Couldn't download {shown}: the server's certificate isn't trusted."
            raise GpuenvError("untrusted-certificate", message, CERTIFICATE_HINT) from None
        if isinstance(error, ValueError):
            raise GpuenvError("bad-address", f"gpuenv can't download from {shown}.", "Check the address.") from None
        if "timed out" in str(error):
            raise _Transient("the connection stalled") from None
        dropped = isinstance(error, requests.exceptions.ChunkedEncodingError) or "aborted" in str(error)
        raise _Transient("the connection dropped" if dropped else "the server can't be reached") from None


def _write(chunks: Iterator[bytes], partial: Path, mode: str) -> Iterator[int]:
    with partial.open(mode) as file:
        for chunk in chunks:
            file.write(chunk)
            yield file.tell()


def local_path(url: str) -> str:
    """The path that a file: address names."""
    from urllib.request import url2pathname

    parts = urlsplit(url)
    return url2pathname(f"//{parts.netloc}{parts.path}" if parts.netloc not in ("", "localhost") else parts.path)


def _local(url: str) -> Iterator[bytes]:
    path = local_path(url)
    try:
        with open(path, "rb") as file:
            yield from iter(lambda: file.read(_CHUNK), b"")
    except OSError as error:
        raise GpuenvError("not-found", f"Can't read {path}: {error.strerror}.", "Check that folder.") from None


def _session(network: Network) -> requests.Session:
    import ssl

    import requests
    import truststore

    from provisioner.system import certificates

    class SystemTrust(requests.adapters.HTTPAdapter):
        """Has the system judge a server's certificate, since a company's own is usually installed there.

        truststore's inject_into_ssl would do that too, but for the whole of any program that imports gpuenv.
        """

        def build_connection_pool_key_attributes(self, request: Any, verify: Any, cert: Any = None) -> Any:
            host, pool = super().build_connection_pool_key_attributes(request, verify, cert)
            if verify and host["scheme"] == "https":
                context = pool["ssl_context"] = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
                # On Windows, truststore reads neither SSL_CERT_FILE nor a folder of certificates by itself.
                if users := certificates.variables(os.environ, network.ca_file):
                    context.load_verify_locations(users["SSL_CERT_FILE"])
            return host, pool

    session = requests.Session()
    session.mount("https://", SystemTrust())
    if network.client_cert:
        certificate, key = network.client_cert
        session.cert = (certificate, key) if key else certificate
    return session
