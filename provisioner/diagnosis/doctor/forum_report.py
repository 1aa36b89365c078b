"""Writes doctor's report as Markdown for a forum, with nothing in it that names the user or the computer."""

from __future__ import annotations

import contextlib
import getpass
import os
import re
import socket
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from provisioner.system.folders import settings_folder
from provisioner.system.redact import without_credentials

_CODE_PAGES = (437, 720, 737, 775, 850, 852, 855, 857, 862, 866, 874, 932, 936, 949, 950, *range(1250, 1259))
_SLASH = r"[\\/]+"
_PRIVATE_PATTERNS = (  # what is private on any machine, and what takes its place
    (r"(?i)((?<![a-z])[a-z]:[\\/]+Users[\\/]+|/mnt/[a-z]/Users/)[^\\/\n;:\"'|<>]+(?=[\\/])", r"\1<user>"),
    (r"(?i)([\\/](?:home|Users)[\\/]+)[^\\/\s;:\"'|<>]+", r"\1<user>"),
    (r"(?<![\w\\:])\\\\[\w.$-]+(?=\\)", r"\\\\<host>"),
    (r"(?<=://)[\w.:\[\]-]+", "<host>"),
    (r"(?i)(hostname: |for host: |on this host \()[\w.-]+", r"\1<host>"),
    (r"(?<![\w.+-])[\w.+-]{1,64}@[\w-]+(\.[\w-]+)+", "<address>"),
    (r"(?i)((?:token|password|passwd|secret|api[_-]?key)\w{0,40}(?:=|: | (?==)= ?))\S+", r"\1***"),
)


@dataclass(frozen=True)
class PrivateNames:
    homes: tuple[str, ...]
    users: tuple[str, ...]
    hosts: tuple[str, ...]


def anonymous(text: str, private: PrivateNames) -> str:
    """Take credentials, home folders, e-mail addresses and the names of users and computers out of a text."""
    text = without_credentials(text)
    for home in sorted(private.homes, key=len, reverse=True):
        if len(parts := re.split(_SLASH, home.rstrip("\\/"))) > 1:
            text = re.sub(_SLASH.join(map(re.escape, parts)) + r"(?![\w.-])", "~", text, flags=re.IGNORECASE)
    for pattern, instead in _PRIVATE_PATTERNS:
        text = re.sub(pattern, instead, text)
    names = {**dict.fromkeys(private.hosts, "<host>"), **dict.fromkeys(private.users, "<user>")}
    names |= {garbled: instead for name, instead in names.items() for garbled in _garbled(name)}
    for name in sorted(filter(None, names), key=len, reverse=True):
        text = re.sub(rf"(?<![^\W_])(?<!<){re.escape(name)}(?![^\W_])", names[name], text, flags=re.IGNORECASE)
    return text


def _garbled(name: str) -> Iterator[str]:
    """Each way that a name may be garbled: cmd.exe echoes in the console's code page, which is read as UTF-8."""
    for page in _CODE_PAGES:
        with contextlib.suppress(UnicodeError):
            yield name.encode(f"cp{page}").decode("utf-8", "replace")


def markdown(title: str, sections: Iterable[tuple[str, Sequence[str]]], private: PrivateNames) -> str:
    """Make the anonymous report. Each section is a block of code, so that no path or log line is read as mark-up."""
    parts = [f"## {title}"]
    for heading, lines in sections:
        if body := anonymous("\n".join(lines), private).strip("\n"):
            fence = "`" * max((3, *(len(run) + 1 for run in re.findall("`+", body))))
            parts.append(f"### {heading}\n\n{fence}text\n{body}\n{fence}")
    return "\n\n".join(parts) + "\n"


def private_names() -> PrivateNames:
    """Collect this account's home folders and names, and this computer's names."""

    def values(*names: str) -> list[str]:
        return [value for name in names if (value := os.environ.get(name, "").strip("\\"))]

    homes = [str(settings_folder()), os.path.realpath(settings_folder()), *values("HOME", "USERPROFILE", "HOMESHARE")]
    users = values("USER", "USERNAME", "LOGNAME", "SUDO_USER")
    with contextlib.suppress(OSError, KeyError, ImportError):
        users.append(getpass.getuser())
    hosts = [socket.gethostname(), *values("HOSTNAME", "COMPUTERNAME", "USERDOMAIN", "USERDNSDOMAIN")]
    return PrivateNames(tuple(homes), tuple(users), (*hosts, *(host.partition(".")[0] for host in hosts)))
