"""Hands the user's channels, logins, proxies and certificates to conda or mamba, in the form that each heeds."""

from __future__ import annotations

import contextlib
import json
import os
import shutil
import sys
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from urllib.parse import unquote, urlsplit

from provisioner.packages.conda import rc_files
from provisioner.system import certificates
from provisioner.system.download import Network
from provisioner.system.yaml_file import scalar


def settings_file(channels: Mapping[str, Sequence[str]], proxies: Mapping[str, str], folder: Path) -> dict[str, str]:
    """The variable under which a tool knows these channels by name and uses these proxies, on top of its settings.

    Every account can read a command line, so the addresses go into a file in the private `folder`.
    """
    own = folder / "condarc.d"
    own.mkdir(exist_ok=True)
    if users := os.environ.get("CONDARC"):  # the variable names one place, so theirs moves in with ours
        for number, file in enumerate(rc_files.files_at(Path(os.path.expanduser(users)))):
            with contextlib.suppress(OSError):
                shutil.copyfile(file, own / f"{number:03}.yml")
    lines = ["custom_multichannels:"] if channels else []
    for name, addresses in channels.items():  # without the mark, conda would add the user's own channels of that name
        lines += [f"  {scalar(name)}: #!final", *([f"    - {scalar(each)}" for each in addresses] or ["    []"])]
    lines += [f"proxy_servers: {json.dumps(dict(proxies))}"] if proxies else []
    (own / "channels.yml").write_text("\n".join([*lines, ""]), "utf-8")
    return {"CONDARC": str(own)}


def token_logins(addresses: Iterable[str], folder: Path) -> dict[str, str]:
    """The variable under which conda sends a token that has no password. From an address, it drops one."""
    found = {(at.hostname, at.username) for at in map(urlsplit, addresses) if at.username and not at.password}
    if not found:
        return {}
    users = [os.environ["NETRC"]] if "NETRC" in os.environ else ["~/.netrc", "~/_netrc"]
    lines = [rc_files.text_of(os.path.expanduser(file)) for file in users]
    lines += [f'\nmachine {host} login {json.dumps(unquote(token))} password ""' for host, token in found]
    (folder / "netrc").write_text("\n".join([*lines, ""]), "utf-8")
    return {"NETRC": str(folder / "netrc")}


def trust(kind: str, network: Network) -> dict[str, str]:
    """The variables under which a tool trusts the certificates that the user does."""
    if kind == "conda":
        return certificates.variables(os.environ, network.ca_file)
    # mamba takes `truststore` for a file's name. Left to itself it asks Windows, but on Linux prefers Miniforge's list.
    system = certificates.of_the_system() if network.system_store and sys.platform != "win32" else ()
    variables = certificates.variables(os.environ, network.ca_file, *system)
    file = variables.get("SSL_CERT_FILE")
    own = {"MAMBA_SSL_VERIFY": (file or "true") if network.verify else "false"}
    return variables | own | ({"MAMBA_CACERT_PATH": file} if file else {})
