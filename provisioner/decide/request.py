"""Reads and checks the versions, packages and channels in a `Request`."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import cache

from provisioner.errors import bad_input
from provisioner.frameworks import TENSORFLOW
from provisioner.model import Request as Request  # the Python API has it here
from provisioner.versions import starts_with

TENSORFLOW_PACKAGES = TENSORFLOW.distributions

_OPTION_FOR = {
    **dict.fromkeys(TENSORFLOW_PACKAGES, "--tf"),
    "python": "--python",
    "cudatoolkit": "--cuda",
    "cuda-version": "--cuda",
    "cudnn": "--cudnn",
}
_PLAIN_VERSION = re.compile(r"\d{1,9}(\.\d{1,9}){0,3}", re.ASCII)
_CONDA_SPEC = re.compile(r"(?:(?P<channel>\w[\w./-]*)::)?(?P<name>\w[\w.-]*)(?:[ =<>!~][\w .*,|=<>!~+-]*)?", re.ASCII)
_CHANNEL_NAME = re.compile(r"\w[\w.-]*(/\w[\w.-]*)*", re.ASCII)


def plain_version(text: str) -> str | None:
    """Read the version in "2.3", "v2.3", "2,3", "=2.3" or "2.3.*". Returns None for a range or anything else."""
    bare = re.sub(r"^(=|v)\s*|\.[*x]$", "", text.strip().lower()).replace(",", ".")
    return bare if _PLAIN_VERSION.fullmatch(bare) else None


def matching(text: str | None, versions: Iterable[str], what: str) -> list[str]:
    """Keep those of `versions` that `text` allows. `what` names the package in the error for a bad `text`."""
    if text is None or text.strip().lower() == "latest":
        return list(versions)
    if plain := plain_version(text):
        return [version for version in versions if starts_with(version, plain) or _patch_of(plain, version)]

    from packaging.specifiers import InvalidSpecifier, SpecifierSet

    try:
        allowed = SpecifierSet(text)
    except InvalidSpecifier:
        allowed = SpecifierSet()
    if special := re.fullmatch(r"(?:==?)?\s*(\d+\.\d+)[\d.]*-?(?:a|b|rc|dev|post)\d*", text.strip()):
        message = f"gpuenv builds no pre-release or post-release of {what}."
        raise bad_input("bad-version", message, f"Give a final version, such as {special[1]}.")
    if not allowed:
        raise bad_input(
            "bad-version",
            f"{text!r} is not a version of {what}.",
            'Give a version such as 2.3 or 2.3.1, or a range in quotes such as ">=2.4,<2.11".',
        )
    return [version for version in versions if allowed.contains(version)]


def _patch_of(typed: str, listed: str) -> bool:
    """Whether `typed` is a patch of a listed minor version. Python and CUDA are listed by minor."""
    return listed.count(".") == 1 and starts_with(typed, listed)


def canonical_name(name: str) -> str:
    """Spell a package's name as indexes do. Importing packaging's function for it would slow every command's start."""
    return re.sub(r"[-_.]+", "-", name).lower()


@cache
def package_name(spec: str) -> str:
    """Return the canonical name of the package in a conda spec or a pip requirement."""
    return canonical_name(re.split(r"[^\w.-]", spec.rpartition("::")[2], maxsplit=1)[0])


@cache
def overlap(spec: str, limit: str) -> bool:
    """Whether some version meets both of these conda specs or pip requirements. One that can't be read meets any."""
    from packaging.specifiers import InvalidSpecifier, SpecifierSet

    try:
        pairs = ((first, second) for first in _ranges(spec) for second in _ranges(limit))
        return any(not SpecifierSet(f"{first},{second}").is_unsatisfiable() for first, second in pairs)
    except InvalidSpecifier:
        return True


def _ranges(spec: str) -> list[str]:
    """Give the versions in a conda spec or a pip requirement as PEP 440 ranges, of which any one will do."""
    versions = spec.partition(";")[0].removeprefix(unpinned(spec).partition(";")[0]).strip()
    versions = re.sub(r"(?<=[<>=,|]) +| +(?=[,|])", "", versions)
    versions = re.split(r"(?<=[\w*])[ =]", versions)[0]  # what follows is conda's build
    return [re.sub(r"^=?(\d[\w.]*?)\.?\*?$", r"==\1.*", choice) for choice in versions.split("|")]


def unpinned(spec: str) -> str:
    """Take the versions out of a conda spec or a pip requirement. Its channel, extras and marker stay."""
    return re.sub(r"^((?:[^:;]*::)?[\w.-]*(?:\[.*?\])?)[^;]*", r"\1", spec)


def keras_major(text: str) -> str:
    """Check the value of --keras."""
    if text.strip() not in ("2", "3"):
        hint = "Give --keras 2 or --keras 3. For one version of it, give a package:  --pip keras==2.3.1"
        raise bad_input("bad-version", f"--keras takes 2 or 3, not {text!r}.", hint)
    return text.strip()


def day(text: str) -> str:
    """Check the value of --as-of, and return it as YYYY-MM-DD."""
    from datetime import date

    try:
        return date.fromisoformat(text.strip()).isoformat()
    except ValueError:
        hint = "Write the year, the month and the day:  --as-of 2021-06-30"
        raise bad_input("bad-date", f"{text!r} is not a date.", hint) from None


def conda_spec(text: str) -> str:
    """Check a conda package as the user typed it, and return it trimmed."""
    spec = text.strip()
    if not _CONDA_SPEC.fullmatch(spec) or " -" in spec or spec.endswith((".conda", ".tar.bz2")):
        raise bad_input(
            "bad-package", f"{text!r} is not a conda package.", 'Write it as pandas, pandas=1.1 or "pandas>=1.1,<2".'
        )
    return _refuse_stack_package(spec)


def pip_requirement(text: str) -> str:
    """Check a pip package as the user typed it, and return it in its standard spelling."""
    from packaging.requirements import InvalidRequirement, Requirement

    hint = 'Write it as pandas, pandas==1.1.5 or "pandas>=1.1,<2".'
    try:
        requirement = Requirement(text.strip())
    except InvalidRequirement:
        raise bad_input("bad-package", f"{text!r} is not a pip package.", hint) from None
    if requirement.url or requirement.name.endswith((".whl", ".tar.gz", ".zip")):
        raise bad_input(
            "bad-package",
            f"{requirement.name} is given as a file or an address, which can't be locked.",
            "Give its name and point PIP_FIND_LINKS at its folder, or pip install it in the env afterwards.",
        )
    if not re.fullmatch(r"[\w .,*<>=!~+;()\[\]\"'-]+", str(requirement), re.ASCII) or " -" in str(requirement):
        raise bad_input("bad-package", f"{text!r} is not a pip package.", hint)
    return _refuse_stack_package(str(requirement))


def constraint(text: str) -> str:
    """Check a limit on a package's version, and spell it so that both pip and conda read it."""
    from packaging.requirements import Requirement

    limit = Requirement(pip_requirement(text))
    if limit.marker or limit.extras or not limit.specifier:
        raise bad_input("bad-package", f"{text!r} is not a limit on a version.", 'Write it as "pandas<2".')
    terms = re.sub(r"~=((\d+(?:\.\d+)*)\.\d+[^,]*)", r">=\1,==\2.*", str(limit.specifier).replace("===", "=="))
    return canonical_name(limit.name) + re.sub(r"\+[^,]*", "", terms)


def _refuse_stack_package(spec: str) -> str:
    if option := _OPTION_FOR.get(package_name(spec)):
        raise bad_input(
            "bad-package", f"gpuenv chooses {package_name(spec)} itself.", f"Leave it out, and use {option} instead."
        )
    return spec


def is_address(channel: str) -> bool:
    """Whether a channel is given as a URL or a folder, not by name."""
    return "://" in channel or bool(re.match(r"[/\\]|\.{1,2}[/\\]|[A-Za-z]:[/\\]", channel))


def channel_name(channel: str) -> str:
    """Check a channel and return the name that stacks and locks hold. A mirror of conda-forge is conda-forge."""
    name = own_channel_name(channel)
    return "conda-forge" if mirrors_conda_forge(name) else name


def mirrors_conda_forge(name: str) -> bool:
    """Whether a channel is named as repository managers name their copy of conda-forge, as conda-forge-remote is."""
    rest, found = re.subn(r"(?<![a-z])conda[-_]?forge(?![a-z])", "", name.lower())
    is_copy = bool({"remote", "proxy", "mirror", "cache", "virtual"} & set(re.split(r"[-_.]", rest)))
    return bool(found) and is_copy and "/" not in name


def own_channel_name(channel: str) -> str:
    """Check a channel and return its name; for an address, its last part."""
    name = channel.strip()
    if is_address(name):
        if name.startswith("http"):  # neither a login nor a token may become the name
            name = re.sub(r"/t/[^/]+/?$|\?.*", "", name.rpartition("@")[2])
        name = re.sub(r"[^\w.-]", "-", re.split(r"[/\\]", name.rstrip("/\\"))[-1].rpartition("@")[2], flags=re.ASCII)
    if not _CHANNEL_NAME.fullmatch(name) or not channel.isprintable():
        raise bad_input(
            "bad-channel", f"{name!r} is not a conda channel.", "Give a name such as bioconda, an address or a folder."
        )
    return name
