"""Hands the user's pip and conda settings to uv, which reads neither."""

from __future__ import annotations

import codecs
import configparser
import io
import locale
import os
import sys
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from urllib.parse import urlsplit

from provisioner.errors import bad_input
from provisioner.model import Variables
from provisioner.system import certificates
from provisioner.system.download import Network
from provisioner.system.folders import cache_folder, settings_folder
from provisioner.system.redact import with_escaped_login

# These would change what is installed, or where, from what the lock says.
_IGNORED = (
    *("UV_PYTHON", "UV_SYSTEM_PYTHON", "UV_MANAGED_PYTHON", "UV_CONSTRAINT", "UV_OVERRIDE", "UV_EXCLUDE_NEWER"),
    *("UV_REQUIRE_HASHES", "UV_COMPILE_BYTECODE", "UV_TORCH_BACKEND"),
    *("VIRTUAL_ENV", "CONDA_PREFIX", "PYTHONHOME", "PYTHONPATH"),
)
_SELF_CONTAINED = ("hardlink", "copy", "clone")  # an env of symbolic links would break when the cache is deleted


def pip_settings(environ: Mapping[str, str]) -> dict[str, str]:
    """pip's options, from its files and then from PIP_* variables."""
    sections: dict[str, dict[str, str]] = {"global": {}, "install": {}}
    for file in _config_files(environ):
        parser = _parsed(file)
        for name in filter(parser.has_section, sections):
            sections[name] |= {key.removeprefix("--").replace("_", "-"): value for key, value in parser.items(name)}
    variables = {key[4:].lower().replace("_", "-"): value for key, value in environ.items() if key.startswith("PIP_")}
    return {key: value for found in (*sections.values(), variables) for key, value in found.items() if value}


def _parsed(file: Path) -> configparser.RawConfigParser:
    """One of pip's files, in the system's encoding as pip reads it. Skipping a broken one could lose its index."""
    parser = configparser.RawConfigParser(strict=False)
    try:
        text = file.read_bytes().removeprefix(codecs.BOM_UTF8).decode(locale.getencoding(), "replace")
        parser.read_file(io.StringIO(text, newline=None))
    except OSError:
        pass
    except configparser.Error as error:  # its text would quote the line, with any password
        line = getattr(error, "lineno", None) or getattr(error, "errors", [(1,)])[0][0]
        hint = "It needs a line [global], and then lines such as `index-url = ADDRESS`. Save it as ANSI or UTF-8."
        raise bad_input("bad-setting", f"{file}, line {line}: pip's settings can't be read.", hint) from None
    return parser


def uv_environment(environ: Mapping[str, str], network: Network, settings: Variables = ()) -> dict[str, str]:
    """The variables for uv: `settings` come first, then the user's own UV_* variables, then their pip.conf.

    Addresses travel in variables, since they may hold passwords.
    """
    pip = pip_settings(environ)
    extra = " ".join(filter(_reachable, map(with_escaped_login, pip.get("extra-index-url", "").split())))
    timeout = pip.get("default-timeout", pip.get("timeout", str(max(network.timeout, 120)))).partition(".")[0]
    own_index = any(key in environ for key in ("UV_INDEX_URL", "UV_DEFAULT_INDEX"))
    defaults = {
        "UV_CACHE_DIR": str(cache_folder() / "uv"),
        "UV_SYSTEM_CERTS": "1",
        "UV_HTTP_TIMEOUT": environ.get("GPUENV_TIMEOUT", "").strip() or timeout,
        "UV_DEFAULT_INDEX": "" if own_index else with_escaped_login(pip.get("index-url", "")),
        "UV_EXTRA_INDEX_URL": extra,
        "UV_INDEX_STRATEGY": "unsafe-first-match" if extra else "",  # a later index serves only if no version fits
        "UV_FIND_LINKS": ",".join(filter(_reachable, map(_absolute, pip.get("find-links", "").split()))),
        "UV_INSECURE_HOST": " ".join(pip.get("trusted-host", "").split()),
        "SSL_CLIENT_CERT": pip.get("client-cert", ""),
    }
    for scheme in ("http", "https"):
        if f"{scheme}_proxy" not in environ:
            defaults[f"{scheme.upper()}_PROXY"] = pip.get("proxy") or network.proxies.get(scheme, "")
    inherited = {key: value for key, value in environ.items() if key not in _IGNORED}
    inherited.pop("PYTHONDONTWRITEBYTECODE", None)
    inherited.pop("PYTHONPYCACHEPREFIX", None)
    fixed = {"UV_PYTHON_DOWNLOADS": "never", "UV_NO_PROGRESS": "1", "UV_NO_WRAP": "1", "NO_COLOR": "1"}
    fixed |= certificates.variables(environ, pip.get("cert"), network.ca_file)
    link_mode = environ.get("UV_LINK_MODE")
    fixed |= {"UV_LINK_MODE": link_mode if link_mode in _SELF_CONTAINED else "hardlink", "PYTHONNOUSERSITE": "1"}
    return _with_settings(
        dict(settings), {**{key: value for key, value in defaults.items() if value}, **inherited, **fixed}
    )


def _with_settings(settings: Mapping[str, str], variables: dict[str, str]) -> dict[str, str]:
    """uv's variables with a request's pip settings applied.

    As in pip, `index-url` replaces all the user's indexes, and the other settings add to theirs.
    """

    def places(name: str) -> list[str]:
        return list(filter(_reachable, map(with_escaped_login, settings.get(name, "").split())))

    if index := settings.get("index-url"):
        replaced = ("UV_INDEX", "UV_INDEX_URL", "UV_EXTRA_INDEX_URL")
        variables = {key: value for key, value in variables.items() if key not in replaced}
        variables["UV_DEFAULT_INDEX"] = with_escaped_login(index)
    added = (
        ("UV_INDEX", " ", [*places("extra-index-url"), *places("index-url")]),  # ahead of those in a uv.toml
        ("UV_FIND_LINKS", ",", [place.replace(",", "%2C") for place in places("find-links")]),
        ("UV_INSECURE_HOST", " ", settings.get("trusted-host", "").split()),
    )
    for key, separator, values in added:
        if values:
            variables[key] = separator.join(filter(None, (*values, variables.get(key))))
    if index or "extra-index-url" in settings:
        variables["UV_INDEX_STRATEGY"] = "unsafe-first-match"
    return variables


def index_order(variables: Mapping[str, str]) -> list[str]:
    """The indexes in `uv_environment`'s variables, as uv would try them. An unnamed default isn't among them."""
    default = variables.get("UV_DEFAULT_INDEX") or variables.get("UV_INDEX_URL", "")
    named = f"{variables.get('UV_INDEX', '')} {variables.get('UV_EXTRA_INDEX_URL', '')} {default}"
    return list(dict.fromkeys(named.split()))


def index_options(environ: Mapping[str, str], settings: Variables = ()) -> list[str]:
    """uv's command-line options for the settings that it has no variable for."""
    given = dict(settings)
    pip = given if given.keys() & {"no-index", "index-url", "extra-index-url"} else pip_settings(environ)
    return ["--no-index"] if pip.get("no-index", "").lower() in ("1", "true", "yes", "on") else []


def with_login(url: str, variables: Mapping[str, str]) -> str:
    """Put the index's user name and password back into an address. uv leaves them out of those that it reports."""
    parts = urlsplit(url)
    keys = ("UV_DEFAULT_INDEX", "UV_INDEX_URL", "UV_INDEX", "UV_EXTRA_INDEX_URL", "UV_FIND_LINKS")
    for index in (word for key in keys for word in variables.get(key, "").replace(",", " ").split()):
        login, _, host = index.partition(f"{parts.scheme}://")[2].partition("/")[0].rpartition("@")
        if login and host == parts.netloc.rpartition("@")[2]:
            return parts._replace(netloc=f"{login}@{host}").geturl()
    return url


def network_for(url: str, variables: Mapping[str, str], conda: Network) -> Network:
    """The proxies and certificates in `uv_environment`'s variables, for a download of gpuenv's own."""
    parts, certificate = urlsplit(url), variables.get("SSL_CLIENT_CERT")
    trusted = {parts.hostname, parts.netloc.rpartition("@")[2]} & set(variables.get("UV_INSECURE_HOST", "").split())
    own = (scheme for scheme in ("http", "https") if f"{scheme.upper()}_PROXY" not in os.environ)
    return replace(
        conda,
        proxies={scheme: proxy for scheme in own if (proxy := variables.get(f"{scheme.upper()}_PROXY"))},
        verify=not trusted,
        ca_file=variables.get("SSL_CERT_FILE"),
        client_cert=(certificate, None) if certificate else None,
    )


def _absolute(place: str) -> str:
    """A local place as an absolute path, since uv runs in a scratch folder."""
    return place if "://" in place or place.startswith("file:") else os.path.abspath(os.path.expanduser(place))


def _reachable(place: str) -> bool:
    """Whether a place is remote or exists. pip skips a local folder that isn't there; uv would stop."""
    if place.startswith("file:"):
        from urllib.request import url2pathname

        return os.path.exists(url2pathname(urlsplit(place).path))
    return "://" in place or os.path.exists(place)


def _config_files(environ: Mapping[str, str]) -> list[Path]:
    """pip's files, of which each outranks those before it. One that PIP_CONFIG_FILE names replaces the user's own."""
    chosen = environ.get("PIP_CONFIG_FILE")
    if chosen == os.devnull:
        return []
    home = settings_folder()
    if sys.platform == "win32":
        name, system = "pip.ini", [Path(environ.get("PROGRAMDATA", "C:/ProgramData"), "pip")]
        user = [home / "pip", Path(environ.get("APPDATA", home), "pip")]
    else:
        shared = (environ.get("XDG_CONFIG_DIRS") or "/etc/xdg").split(os.pathsep)
        name, system = "pip.conf", [*(Path(folder, "pip") for folder in shared), Path("/etc")]
        user = [home / ".pip", Path(environ.get("XDG_CONFIG_HOME") or home / ".config", "pip")]
    folders = [*system, *([] if chosen and os.path.exists(chosen) else user), Path(sys.prefix)]
    return [*(folder / name for folder in folders), *([Path(chosen)] if chosen else [])]
