"""How each shell quotes text and sets a variable, and the filling of template files."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from provisioner.errors import bad_input

_TEMPLATES = Path(__file__).with_name("templates")


def fill(template: str, **values: str) -> str:
    """The text of a template with each @@name@@ replaced, in one pass so that no value is taken for a placeholder."""
    text = (_TEMPLATES / template).read_text(encoding="utf-8")
    return re.sub(r"@@(\w+)@@", lambda found: values[found[1]], text)


def quote_sh(text: str) -> str:
    return "'" + text.replace("'", "'\\''") + "'"


def quote_fish(text: str) -> str:
    return "'" + re.sub(r"(['\\])", r"\\\1", text) + "'"


def quote_powershell(text: str) -> str:
    """Quote text as an ASCII expression, since PowerShell reads a program's output in the console's code page."""

    def spelled(found: re.Match[str]) -> str:
        units = found[0].encode("utf-16-be", "surrogatepass").hex(" ", 2).split()
        return "' + " + "".join(f"[char]0x{unit} + " for unit in units) + "'"

    quoted = "'" + re.sub(r"[^\x00-\x7f]+", spelled, text.replace("'", "''")) + "'"
    return quoted if text.isascii() else f"({quoted})"


def quote_cmd(text: str) -> str:
    """Escape text for use between double quotes in a .bat file, with delayed expansion off."""
    if re.search('["\r\n]', text):
        raise bad_input(
            "bad-variable", f"cmd can't carry the text {text!r}.", "Use --shell powershell, or start with gpuenv run."
        )
    return text.replace("%", "%%")


@dataclass(frozen=True)
class Shell:
    """The syntax of one shell.

    Each statement is a format string. {value} is quoted already; {saved} names the variable of a backup.
    """

    suffix: str
    quote: Callable[[str], str]
    assign: str
    default: str
    unset: str
    save: str  # "+VALUE", or "-" for unset; an existing backup stays, since conda may activate twice
    restore: str


SH = Shell(
    "sh",
    quote_sh,
    assign="export {name}={value}",
    default='[ -n "${{{name}-}}" ] || export {name}={value}',
    unset="unset {name}",
    save='[ -n "${{{saved}-}}" ] || if [ -n "${{{name}+x}}" ]; then export {saved}="+${name}"; '
    "else export {saved}=-; fi",
    restore='case "${{{saved}-}}" in +*) export {name}="${{{saved}#+}}" ;; -) unset {name} ;; esac; unset {saved}',
)
FISH = Shell(
    "fish",
    quote_fish,
    assign="set -gx {name} {value}",
    default='test -n "${name}"; or set -gx {name} {value}',
    unset="set -eg {name}; or true",
    save='set -q {saved}; or if set -q {name}; set -gx {saved} "+${name}"; else; set -gx {saved} -; end',
    restore='switch "${saved}"; case \'+*\'; set -gx {name} (string sub -s 2 -- "${saved}" | string collect); '
    "case -; set -eg {name}; end; set -eg {saved}; or true",
)
POWERSHELL = Shell(
    "ps1",
    quote_powershell,
    assign="$env:{name} = {value}",
    default="if (-not $env:{name}) {{ $env:{name} = {value} }}",
    unset="Remove-Item Env:{name} -ErrorAction Ignore",
    save="if (-not $env:{saved}) {{ $env:{saved} = if (Test-Path Env:{name}) {{ '+' + $env:{name} }} else {{ '-' }} }}",
    restore="if ($env:{saved} -eq '-') {{ Remove-Item Env:{name} -ErrorAction Ignore }} "
    "elseif ($env:{saved}) {{ $env:{name} = $env:{saved}.Substring(1) }}; Remove-Item Env:{saved} -ErrorAction Ignore",
)
# No delayed expansion: it would eat a ! in a path, and conda's scripts can't use setlocal.
CMD = Shell(
    "bat",
    quote_cmd,
    assign='@set "{name}={value}"',
    default='@if not defined {name} set "{name}={value}"',
    unset='@set "{name}="',
    save='@if not defined {saved} set "{saved}=+%{name}%"',
    restore='@if defined {saved} set "{name}=%{saved}:~1%"\n@set "{saved}="',
)

SHELLS = {"bash": SH, "zsh": SH, "sh": SH, "fish": FISH, "cmd": CMD, "powershell": POWERSHELL}
_OTHER_NAMES = {"dash": "sh", "ash": "sh", "ksh": "sh", "pwsh": "powershell"}


def shell_named(program: str) -> Shell | None:
    """The shell for a name or a path, such as "zsh", "/bin/bash" or "pwsh.exe"."""
    name = re.split(r"[\\/]", program)[-1].lower().removesuffix(".exe")
    return SHELLS.get(_OTHER_NAMES.get(name, name))
