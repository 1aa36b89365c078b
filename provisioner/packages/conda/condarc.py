"""The user's conda settings: where each channel is, and how to reach it."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from provisioner.decide.request import channel_name, is_address, mirrors_conda_forge, own_channel_name
from provisioner.errors import GpuenvError, bad_input
from provisioner.system.download import Network
from provisioner.system.redact import with_escaped_login, without_credentials

_OFF = ("false", "<false>", "no", "n", "off", "0")


@dataclass(frozen=True)
class CondaSettings:
    """Where each conda channel is, and the proxies and certificates that reach it."""

    alias: str  # a channel that isn't in `addresses` lies below this
    addresses: Mapping[str, str]
    network: Network
    groups: Mapping[str, tuple[str, ...]]  # the names that stand for several addresses
    given: tuple[str, ...]  # the names of the channels that the command was given
    allowed: frozenset[str]  # addresses without logins; if there is none, all are allowed
    denied: frozenset[str]

    def address(self, name: str) -> str:
        """Where the channel is, with its login, in a form that every tool reads alike."""
        return with_escaped_login(self._as_given(name))

    def members(self, *names: str) -> tuple[str, ...]:
        """Every address that a solve asks for these channels."""
        found = (address for name in names for address in self.groups.get(name) or (self._as_given(name),))
        return tuple(dict.fromkeys(map(with_escaped_login, found)))

    def name_of(self, address: str, expected: Iterable[str]) -> str:
        """The name of the channel at this address. conda-forge and the `expected` names are tried first."""
        bare = _bare(address)
        for name in ("conda-forge", *expected, *self.addresses):
            if without_credentials(self._as_given(name)) == bare:
                return name
        alias = without_credentials(f"{self.alias}/")
        return bare.removeprefix(alias) if bare.startswith(alias) else own_channel_name(bare)

    def allows(self, address: str) -> bool:
        return _bare(address) not in self.denied and (not self.allowed or _bare(address) in self.allowed)

    def check_allowed(self, address: str) -> None:
        """Refuse a channel that the settings forbid. mamba knows no such settings, and gpuenv downloads by itself."""
        if not self.allows(address):
            why = "is in denylist_channels" if _bare(address) in self.denied else "isn't in allowlist_channels"
            allowed = f"\nAllowed are {', '.join(sorted(self.allowed - self.denied))}." if self.allowed else ""
            raise GpuenvError(
                "channel-not-allowed",
                f"Your conda settings forbid the channel {_bare(address)}: it {why}.{allowed}",
                "Give an allowed mirror of it with --channel, or ask whoever manages your .condarc to allow it.",
            )

    def _as_given(self, name: str) -> str:
        return self.addresses.get(name) or f"{self.alias}/{name}"


def settings(config: Mapping[str, Any], given: Iterable[str] = ()) -> CondaSettings:
    """Read the settings from a conda configuration. Addresses in `given` outrank it."""
    alias, given = _url(config.get("channel_alias") or ""), tuple(given)
    defaults = tuple(_located(channel, alias, {}) for channel in config.get("default_channels") or ())
    addresses = {"/".join(url.split("/")[-2:]): url for url in defaults}
    for name, base in (config.get("custom_channels") or {}).items():
        addresses[name] = _url(base) if isinstance(base, dict) else f"{_url(base)}/{name}"
    groups = {"defaults": defaults} if defaults else {}
    for name, members in (config.get("custom_multichannels") or {}).items():
        if members:
            groups[name] = tuple(_located(member, alias, addresses) for member in members)
    for name in sorted(groups.keys() - {"defaults"}):
        own = _member_names(name, groups[name], alias)  # these come first, ahead of the names that conda makes up
        addresses = own | addresses | own

    def move(name: str, address: str) -> None:
        addresses[name] = address
        if address not in groups.get(name, ()):
            groups.pop(name, None)

    def places(channel: str) -> tuple[str, ...]:
        return groups.get(channel) or (_located(channel, alias, addresses),)

    for name, mirrors in (config.get("mirrored_channels") or {}).items():
        if mirrors:
            move(name, _url(mirrors[0]))
    allowed, denied = (
        frozenset(_bare(place) for channel in config.get(key) or () for place in places(channel))
        for key in ("allowlist_channels", "denylist_channels")
    )
    listed = [channel for channel in config.get("channels") or () if isinstance(channel, str)]
    for channel in reversed((*given, *listed, *([] if "conda-forge" in addresses else ["defaults"]))):
        if is_address(channel) or mirrors_conda_forge(channel):
            for name in (own_channel_name(channel), channel_name(channel)):  # a lock of 0.1.0 has the first
                move(name, _located(channel, alias, addresses))
        for member in reversed(groups.get(channel, ())):
            if channel_name(member) == "conda-forge" and member != f"{alias}/conda-forge":
                move("conda-forge", member)
    return CondaSettings(alias, addresses, network(config), groups, tuple(map(channel_name, given)), allowed, denied)


def _member_names(group: str, members: tuple[str, ...], alias: str) -> dict[str, str]:
    """A name for each member of a multichannel, by which a lock can say where a package is without naming a host."""
    main = next((member for member in members if channel_name(member) == group), members[0])
    names = {group: main}
    for number, member in enumerate(members, 1):
        if member != main and member != f"{alias}/{own_channel_name(member)}":
            name = f"{group}/{own_channel_name(member)}"
            names[f"{name}-{number}" if name in names else name] = member
    return names


def network(config: Mapping[str, Any]) -> Network:
    """The proxies, certificates and time limit in a conda configuration."""
    verify = str(config.get("ssl_verify", True))
    ca_file = os.path.expanduser(config.get("cacert_path") or verify)
    certificate = config.get("client_ssl_cert")
    return Network(
        proxies={key: str(value) for key, value in (config.get("proxy_servers") or {}).items() if value},
        verify=verify.lower() not in _OFF,
        ca_file=ca_file if os.path.exists(ca_file) else None,
        client_cert=(certificate, config.get("client_ssl_cert_key")) if certificate else None,
        timeout=_own_timeout() or float(config.get("remote_read_timeout_secs") or 60),
        system_store=verify.lower() == "truststore",
    )


def _own_timeout() -> int | None:
    text = os.environ.get("GPUENV_TIMEOUT", "").strip()
    if text and not re.fullmatch(r"[1-9][0-9]{0,4}", text):
        message = f"GPUENV_TIMEOUT is {text[:40]!r}, which isn't a number of seconds."
        raise bad_input("bad-setting", message, "Set it to a whole number such as 300, or unset it.")
    return int(text) if text else None


def _located(channel: Any, alias: str, addresses: Mapping[str, str]) -> str:
    """The address of a channel that is given by its address or its name."""
    if isinstance(channel, dict) or is_address(channel):
        return _url(channel)
    return addresses.get(channel) or f"{alias}/{channel}"


def _bare(address: str) -> str:
    return re.sub(r"/(linux-64|win-64|noarch)$", "", without_credentials(address).rstrip("/"))


def _url(value: Any) -> str:
    """An address as text. conda reports one as its parts, mamba as text."""
    if isinstance(value, dict):
        auth = f"{value['auth']}@" if value.get("auth") else ""
        token = f"/t/{value['token']}" if value.get("token") else ""
        value = f"{value['scheme']}://{auth}{value['location']}{token}/{value.get('name') or ''}"
    text = str(value).strip()
    return text.rstrip("/") if "://" in text or not text else Path(os.path.abspath(text)).as_uri()
