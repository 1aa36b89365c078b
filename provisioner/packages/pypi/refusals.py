"""Words the errors for pip packages that can't be had together."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from provisioner.decide.request import package_name
from provisioner.model import Stack
from provisioner.packages.pypi import indexes, uv_output
from provisioner.packages.pypi.compiler import DOING, Terms
from provisioner.packages.pypi.runner import Uv
from provisioner.packages.tool_errors import tool_failure
from provisioner.packages.unsolvable import Unsolvable, mentioned
from provisioner.system.process import Result

# uv takes all that it is given for the user's wish, though TensorFlow's patch and the limits are gpuenv's.
_REWORDED = (("you require", "the env needs"), ("You require", "The env has"), ("your requirements", "the env's needs"))
_ADVICE_ON_UV = re.compile(r"hint: (Wheels are required|.*was filtered by `exclude-newer|.*`--[a-z])")


def conflict(uv: Uv, stack: Stack, terms: Terms, result: Result) -> Unsolvable:
    """The error for a resolution that has no answer, with uv's explanation."""
    text = uv_output.explanation(result.stderr)
    for theirs, ours in _REWORDED:
        text = text.replace(theirs, ours)
    lines = [line for line in text.splitlines() if not _ADVICE_ON_UV.match(line.strip())]
    shown = replace(result, stdout="", stderr="\n".join(lines)).tail(12)
    error = tool_failure(DOING, result.stderr, shown, str(uv.log.path))
    names = mentioned(text, map(package_name, terms.wanted))
    return Unsolvable(error.message, error.hint, "pip", names, uv_output.for_other_pythons(text))


def wheels_for_other_pythons(stack: Stack, name: str, version: str, pythons: Sequence[str]) -> Unsolvable:
    return Unsolvable(
        f"{name} {version} has no wheel for Python {stack.python}, only for {', '.join(pythons)}.",
        f"Choose one of those with --python, or another version of {name}.",
        "pip",
        without_wheel=[name],
    )


def no_such_extra(name: str, version: str | None, extra: str) -> Unsolvable:
    return Unsolvable(
        f"{name}[{extra}] was asked for, but {f'{name} {version}' if version else name} has no extra named {extra}.",
        f"Check the extra's spelling, ask for a version of {name} that has it, or leave [{extra}] out.",
        "pip",
        [name],
    )


def extra_doesnt_fit(name: str, version: str, extra: str, cause: Unsolvable) -> Unsolvable:
    return Unsolvable(
        f"{name}[{extra}] can't be installed: {name} {version} has no such extra, and no later version works.\n"
        f"{cause.message}",
        f"Check the extra's spelling. Or ask for {name} without it, and add its packages with --conda.\n{cause.hint}",
        "pip",
        [name, *cause.packages],
        cause.without_wheel,
    )


def not_in_own_index(own: Mapping[str, indexes.Files], names: Collection[str], cause: Unsolvable) -> Unsolvable:
    has = "; ".join(f"{name} {', '.join(map(str, sorted(set(own[name].values()))))}" for name in names)
    return Unsolvable(
        f"The spec's own index or folder has no version that fits. It has {has}.\n{cause.message}",
        "gpuenv takes no public package in its place. Ask for one of those versions, or add one there.\n"
        "If it only holds copies of public packages, name it in PIP_EXTRA_INDEX_URL and not in the spec.",
        "pip",
        cause.packages,
        cause.without_wheel,
    )
