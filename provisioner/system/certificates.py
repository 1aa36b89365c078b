"""Gathers every certificate that the user trusts in one file. Each tool reads one file and heeds another variable."""

from __future__ import annotations

import contextlib
import hashlib
import os
import re
from collections.abc import Mapping
from pathlib import Path

from provisioner.system import files
from provisioner.system.folders import cache_folder

_VARIABLES = ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE")
_CERTIFICATE = re.compile(rb"-----BEGIN CERTIFICATE-----[\w\s+/=]+-----END CERTIFICATE-----")
_OF_LINUX = ("/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem")


def of_the_system() -> tuple[str, ...]:
    """The files and folders in which Linux keeps the authorities that it trusts."""
    return (*_OF_LINUX, *filter(None, os.environ.get("SSL_CERT_DIR", "").split(os.pathsep)))


def variables(environ: Mapping[str, str], *named: str | None) -> dict[str, str]:
    """The variables that make a tool trust the usual authorities and those in the user's files.

    There are none if the user names no file.
    """
    places = [Path(os.path.expanduser(place)) for place in (*named, *map(environ.get, _VARIABLES)) if place]
    if not places:
        return {}
    import ssl

    import requests.utils

    text = b""
    for place in dict.fromkeys((*places, Path(requests.utils.DEFAULT_CA_BUNDLE_PATH))):
        for file in sorted(place.glob("*")) if place.is_dir() else (place,):
            with contextlib.suppress(OSError):
                text += file.read_bytes()
    with contextlib.suppress(ssl.SSLError):
        text += "".join(map(ssl.DER_cert_to_PEM_cert, ssl.create_default_context().get_ca_certs(True))).encode()
    bundle = b"\n".join([*dict.fromkeys(_CERTIFICATE.findall(text)), b""])
    target = cache_folder() / "certificates" / f"{hashlib.sha256(bundle).hexdigest()[:16]}.pem"
    files.write(target, bundle)
    return dict.fromkeys(_VARIABLES, str(target))
