"""The user's conda settings: where each channel is, and how to reach it."""

from __future__ import annotations

import contextlib
import json
import os
import re
import shutil
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from provisioner.decide.request import channel_name, is_address
from provisioner.errors import bad_input
from provisioner.system.download import Network
from provisioner.system.redact import with_escaped_login, without_credentials
from provisioner.system.text import decode
from provisioner.system.yaml_file import scalar

MASK = "<TOKEN>"  # what conda prints in place of one


@dataclass(frozen=True)
class CondaSettings:
    """Where each conda channel is, and the proxies and certificates that reach it."""

    alias: str  # a channel that isn't in `addresses` lies below this
    addresses: Mapping[str, str]
    network: Network

    def address(self, name: str) -> str:
        """Where the channel is, with its login, in a form that every tool reads alike."""
        return with_escaped_login(self._as_given(name))

    def name_of(self, address: str, expected: Iterable[str]) -> str:
        """The name of the channel at this address. The `expected` names are tried first."""
        bare = without_credentials(address).rstrip("/")
        for name in (*expected, *self.addresses):
            if without_credentials(self._as_given(name)) == bare:
                return name
        alias = without_credentials(f"{self.alias}/")
        return bare.removeprefix(alias) if bare.startswith(alias) else channel_name(bare)

    def _as_given(self, name: str) -> str:
        return self.addresses.get(name) or f"{self.alias}/{name}"


def settings(config: Mapping[str, Any], given: Iterable[str] = ()) -> CondaSettings:
    """Read the settings from conda's or mamba's report of its configuration. Addresses in `given` outrank it."""
    addresses = {"/".join(url.split("/")[-2:]): url for url in map(_url, config.get("default_channels") or ())}
    for name, base in (config.get("custom_channels") or {}).items():
        addresses[name] = _url(base) if isinstance(base, dict) else f"{_url(base)}/{name}"
    for name, mirrors in (config.get("mirrored_channels") or {}).items():
        if mirrors:
            addresses[name] = _url(mirrors[0])
    listed = [channel for channel in config.get("channels") or () if isinstance(channel, str)]
    for channel in reversed((*given, *listed)):
        if is_address(channel):
            addresses[channel_name(channel)] = _url(channel)
    return CondaSettings(_url(config.get("channel_alias") or ""), addresses, network(config))


def network(config: Mapping[str, Any]) -> Network:
    """The proxies, certificates and time limit in a conda configuration."""
    verify = str(config.get("ssl_verify", True))
    certificate = config.get("client_ssl_cert")
    return Network(
        proxies={key: str(value) for key, value in (config.get("proxy_servers") or {}).items() if value},
        verify=verify.lower() not in ("false", "<false>", "no", "0"),
        ca_file=verify if os.path.exists(verify) else None,
        client_cert=(certificate, config.get("client_ssl_cert_key")) if certificate else None,
        timeout=_own_timeout() or float(config.get("remote_read_timeout_secs") or 60),
    )


def _own_timeout() -> int | None:
    text = os.environ.get("GPUENV_TIMEOUT", "").strip()
    if text and not re.fullmatch(r"[1-9][0-9]{0,4}", text):
        message = f"GPUENV_TIMEOUT is {text[:40]!r}, which isn't a number of seconds."
        raise bad_input("bad-setting", message, "Set it to a whole number such as 300, or unset it.")
    return int(text) if text else None


def network_without_conda() -> Network:
    """Read the network settings from the user's .condarc, for fetching micromamba when there is no tool to ask."""
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    config: dict[str, Any] = {}
    for file in (Path.home() / ".condarc", Path.home() / ".mambarc", Path(os.environ.get("CONDARC", ""))):
        try:
            config.update(YAML(typ="safe").load(file.read_bytes()) or {})
        except (OSError, YAMLError, TypeError, ValueError):
            continue
    return network(config)


def channel_variables(addresses: Mapping[str, str], folder: Path) -> dict[str, str]:
    """The variables under which a tool knows these channels by name, on top of the user's settings.

    Every account can read a command line, so the addresses go into a file in the private `folder`.
    """
    own = folder / "condarc.d"
    own.mkdir(exist_ok=True)
    if users := os.environ.get("CONDARC"):  # the variable names one place, so theirs moves in with ours
        place = Path(users).expanduser()
        for number, file in enumerate(sorted(place.glob("*.y*ml")) if place.is_dir() else [place]):
            with contextlib.suppress(OSError):
                shutil.copyfile(file, own / f"{number:03}.yml")
    # Without the mark, conda would add the user's own channels of that name.
    lines = [f"  {scalar(name)}: #!final\n    - {scalar(address)}\n" for name, address in addresses.items()]
    (own / "channels.yml").write_text("".join(["custom_multichannels:\n", *lines]), "utf-8")
    return {"CONDARC": str(own)}


def token_logins(addresses: Iterable[str], folder: Path) -> dict[str, str]:
    """The variable under which conda sends a token that has no password. From an address, it drops one."""
    found = {(at.hostname, at.username) for at in map(urlsplit, addresses) if at.username and not at.password}
    if not found:
        return {}
    users = [os.environ["NETRC"]] if "NETRC" in os.environ else ["~/.netrc", "~/_netrc"]
    lines = [_text_of(os.path.expanduser(file)) for file in users]
    lines += [f'\nmachine {host} login {json.dumps(unquote(token))} password ""' for host, token in found]
    (folder / "netrc").write_text("\n".join([*lines, ""]), "utf-8")
    return {"NETRC": str(folder / "netrc")}


def unmasked(channels: Iterable[str], sources: Iterable[str]) -> list[str]:
    """conda's `channels` with the tokens that its report hides, from the files in `sources` and its variables."""
    texts = [os.environ.get("CONDA_CHANNELS", ""), os.environ.get("CONDA_CHANNEL", ""), *map(_text_of, sources)]
    lines = (line for text in texts for line in text.splitlines())
    written = os.path.expandvars("\n".join(re.sub(r"(^|\s)#.*", "", line) for line in lines))
    found = []
    for channel in channels:
        original = re.search(re.escape(channel).replace(MASK, r"[\w-]+") + r"(?![\w./-])", written)
        found.append(original[0] if original else channel)
    return found


def _text_of(file: str) -> str:
    try:
        return decode(Path(file).read_bytes())
    except OSError:
        return ""


def _url(value: Any) -> str:
    """An address as text. conda reports one as its parts, mamba as text."""
    if isinstance(value, dict):
        auth = f"{value['auth']}@" if value.get("auth") else ""
        token = f"/t/{value['token']}" if value.get("token") else ""
        value = f"{value['scheme']}://{auth}{value['location']}{token}/{value.get('name') or ''}"
    text = str(value).strip()
    return text.rstrip("/") if "://" in text or not text else Path(os.path.abspath(text)).as_uri()
