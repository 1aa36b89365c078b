"""Keeps the passwords and tokens in addresses out of everything that gpuenv writes or prints."""

from __future__ import annotations

import re

from provisioner.errors import bad_input

_PORT = r"""\d{1,200}(?=[/\s)>\]'",]|$)"""
_IP = r"\d{1,3}(?:\.\d{1,3}){3}|\[[\da-fA-F:]{2,40}\]"
_AT_HOST = rf"@(?=[\w.-]{{1,255}}(?::\d|/)|[\w-]{{1,63}}\.[a-zA-Z]|{_IP})"
# A password is often pasted as it is, with a / or a space in it. A port or an IPv6 address isn't one.
_ODD_LOGIN = rf"[^/\s:\[]{{0,200}}:(?!{_PORT}|\s)(?:(?!://)[^\n@]){{0,200}}@"
_LOGIN = rf"[^/\s]{{1,2000}}@|{_ODD_LOGIN}"
# The starts of me:7/ab@host and of to/ken@host read as a host too, with the rest as its path.
_HOST_OR_LOGIN = rf"(?!(?:localhost|{_IP})[:/])(?:[^/\s:\[]{{1,200}}:{_PORT}|[^/\s:.]{{1,200}}/)"
_USER = re.compile(rf"(?<=://)(?<!file://)(?:{_LOGIN}|{_HOST_OR_LOGIN}(?:(?!://)\S){{0,200}}{_AT_HOST})+")
_TWO_READINGS = re.compile(rf"(?:{_HOST_OR_LOGIN}|[^/\s]*@[\w-]+(?:\.[\w-]+|:\d+)+/).*{_AT_HOST}")
_TOKEN = re.compile(r"(://[^/\s]{1,300}(?:/[^/\s]{1,100}){0,6}?)(?<!/source)/t/[^/\s]+")
_FIELD = re.compile(r"""(["'](?:auth|token|password)["']: ")[^"\n]+""")  # conda's JSON gives an address in parts
_QUERY = re.compile(r"([?&][\w-]{0,40}(?:token|key|signature|sig|password|credential)=)[^&\s]+", re.IGNORECASE)


def without_credentials(text: str) -> str:
    """The text with no login or token in its addresses. What may be either a login or a path is taken out too."""
    if text.count("://") == 1 and "\n" not in text:
        scheme, login, place = _parts(text)
        text = f"{scheme}://{place}" if login else text
    return _FIELD.sub(r"\1***", _QUERY.sub(r"\1***", _TOKEN.sub(r"\1", _USER.sub("", text))))


def with_escaped_login(url: str) -> str:
    """The address with its user and password percent-encoded, so that no tool takes a part of them for the host.

    One that could mean two hosts is refused, since a guess might send the password to the wrong one.
    """
    scheme, login, place = _parts(url)
    if not login:
        return url
    if _TWO_READINGS.match(f"{login}@{place}"):
        raise bad_input(
            "ambiguous-address",
            f"The address that ends in {without_credentials(url).partition('://')[2]} has a / before an @, "
            "so it isn't clear where its host begins.",
            "In a password or token, write / as %2F and a space as %20. In a path, write @ as %40.",
        )
    from urllib.parse import quote, unquote

    return f"{scheme}://{':'.join(quote(unquote(part), safe='') for part in login.split(':', 1))}@{place}"


def _parts(url: str) -> tuple[str, str, str]:
    """A web address's scheme, its login if it may have one, and the rest."""
    scheme, _, rest = url.partition("://")
    if scheme.lower() not in ("http", "https") or not (re.match(_LOGIN, rest) or _TWO_READINGS.match(rest)):
        return scheme, "", rest
    login, _, place = rest.rpartition("@")
    if "/" in login and re.match(r"[^/\s]*@[\w.:-]+/", rest) and not re.match(_AT_HOST, f"@{place}"):
        login = rest.partition("/")[0].rpartition("@")[0]  # the last @ is the path's
    return scheme, login, rest[len(login) + 1 :]
