"""Judges the conditions on a line, pip's markers and conda's selectors, for the env that is planned."""

from __future__ import annotations

import ast
import operator
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

from provisioner.errors import bad_input
from provisioner.model import LINUX, PLATFORMS, WINDOWS

_ELSEWHERE = "osx osx64 win32 linux32 aarch64 arm64 armv6l armv7l ppc64le s390x riscv64 emscripten wasi py2k"
_TRUE_ON: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(("linux", "linux64", "unix"), (LINUX,)),
    **dict.fromkeys(("win", "win64"), (WINDOWS,)),
    **dict.fromkeys(("x86", "x86_64", "py3k"), PLATFORMS),
    **dict.fromkeys(_ELSEWHERE.split(), ()),
}
_COMPARISONS: dict[type, Callable[[int, int], bool]] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}


@dataclass(frozen=True)
class ConditionTarget:
    """The platform and the Python that conditions are judged for."""

    platform: str
    python: str  # "3.8"


def selector_in(line: str) -> str | None:
    """Return the `win` of a line that ends in `# [win]`. Brackets that name no system and no Python are a comment."""
    found = re.search(r"\s#\s*\[([^\[\]]{1,200})\]", line)
    words = re.findall(r"\w+", found[1].lower()) if found else []
    known = any(word in (*_TRUE_ON, "windows", "macos", "mac") or re.fullmatch(r"py\d*", word) for word in words)
    return found[1].strip().lower() if found and known else None


@cache
def selects(selector: str, target: ConditionTarget) -> bool:
    """Whether a conda selector, such as `win and py<39`, is true for the target."""
    python = int(target.python.replace(".", ""))

    def value(node: ast.expr) -> bool:
        match node:
            case ast.BoolOp(sign, parts):
                return (all if isinstance(sign, ast.And) else any)(list(map(value, parts)))
            case ast.UnaryOp(ast.Not(), part):
                return not value(part)
            case ast.Name(word) if word in _TRUE_ON:
                return target.platform in _TRUE_ON[word]
            case ast.Name(word) if re.fullmatch(r"py\d{2,3}", word):
                return word == f"py{python}"
            case ast.Compare(ast.Name("py"), [sign], [ast.Constant(int(number))]) if type(sign) in _COMPARISONS:
                return _COMPARISONS[type(sign)](python, number)
        raise ValueError

    try:
        return value(ast.parse(selector[:200], mode="eval").body)
    except (SyntaxError, ValueError):
        hint = "Use win, linux, unix, osx and py<39, joined by and, or and not."
        raise bad_input("bad-selector", f"gpuenv can't judge the selector [{selector[:60]}].", hint) from None


@cache
def holds(marker: str, target: ConditionTarget) -> bool:
    """Whether a pip marker, such as `sys_platform == "win32"`, is true for the target."""
    from packaging.markers import Marker

    windows, full = target.platform == WINDOWS, f"{target.python}.99"  # conda gives a minor's last patch
    facts = {
        "os_name": "nt" if windows else "posix",
        "sys_platform": "win32" if windows else "linux",
        "platform_system": "Windows" if windows else "Linux",
        "platform_machine": "AMD64" if windows else "x86_64",
        "platform_python_implementation": "CPython",
        "implementation_name": "cpython",
        "implementation_version": full,
        "python_full_version": full,
        "python_version": target.python,
    }
    try:
        parsed = Marker(marker[:1000])
        # A plan doesn't know the kernel, so the answer counts only if it is the same for an old and a new one.
        (answer,) = {parsed.evaluate(facts | {"platform_release": at, "platform_version": at}) for at in ("0", "999")}
    except (ValueError, KeyError, RecursionError):
        hint = 'Write it as in:  pywin32; sys_platform == "win32" and python_version < "3.9"'
        raise bad_input("bad-marker", "gpuenv can't judge the condition after the semicolon.", hint) from None
    return answer


def marker_for(platform: str) -> str:
    """Write the pip marker that is true only on this platform."""
    return f'sys_platform == "{"win32" if platform == WINDOWS else "linux"}"'
