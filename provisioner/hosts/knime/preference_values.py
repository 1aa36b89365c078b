"""Which of KNIME's preferences to set for an env, so that what works there goes on working."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

from provisioner.catalog.schema import KnimeNodes

Preferences = Mapping[str, Mapping[str, str]]  # by plug-in

MODE = "pythonEnvironmentType"
CONDA, MANUAL, BUNDLED = "conda", "manual", "bundled"
_PAGE_KEY = "pythonConfigSelection"  # unless it is "dl", the deep learning nodes follow the page "Python (legacy)"
_LIBRARY_KEY = "librarySelection"  # whose env the DL Python scripting nodes use
_FIRST_LIBRARY = "keras"
LEGACY = "org.knime.python2"
_LEGACY_KEYS = {CONDA: "python3CondaEnvironmentDirectoryPath", MANUAL: "python3Path"}
_UNSET = ("", "python3", "no_conda_environment_selected")


@dataclass(frozen=True)
class PythonSetting:
    """The Python that a family of nodes starts."""

    mode: str
    path: str  # a conda env's folder or a program; empty for KNIME's bundled env


def setting_of(nodes: KnimeNodes, saved: Preferences) -> PythonSetting | None:
    """What these nodes start with the saved preferences. None if nobody has set them up."""
    page = saved.get(nodes.plugin, {})
    if (
        _PAGE_KEY in nodes.preferences
        and page.get(_PAGE_KEY) != nodes.preferences[_PAGE_KEY]
        and (legacy := _legacy(saved))
    ):
        return legacy
    mode = page.get(MODE, nodes.default_mode)
    return PythonSetting(BUNDLED, "") if mode == BUNDLED else _setting(mode, page.get(_key(nodes, mode), ""))


def neighbours(nodes: KnimeNodes, families: Iterable[KnimeNodes], known: Iterable[KnimeNodes]) -> list[KnimeNodes]:
    """The families that share a page's switches with these nodes, and that the env isn't for."""
    return [other for other in known if other.plugin == nodes.plugin and other not in families]


def working(
    others: Iterable[KnimeNodes], saved: Preferences, works: Callable[[PythonSetting], bool]
) -> list[KnimeNodes]:
    """The families among `others` that are set up with a Python that `works`."""
    return [other for other in others if (setting := setting_of(other, saved)) and works(setting)]


def values_for(
    nodes: KnimeNodes, launcher: str, prefix: str, kept: Iterable[KnimeNodes], saved: Preferences
) -> dict[str, str]:
    """The keys that point these nodes at an env, while the `kept` families start what they do now."""
    values = {**nodes.preferences, nodes.launcher_key: launcher}
    for other in kept:
        theirs = setting_of(other, saved)
        if theirs and theirs.mode == CONDA:
            values |= {MODE: CONDA, nodes.conda_key: prefix}
        if theirs and theirs == _legacy(saved):  # that page stops counting, so its env moves to this one
            values[_key(other, theirs.mode)] = theirs.path
        if saved.get(other.plugin, {}).get(_LIBRARY_KEY, _FIRST_LIBRARY) == other.preferences.get(_LIBRARY_KEY):
            del values[_LIBRARY_KEY]
    return values


def _key(nodes: KnimeNodes, mode: str) -> str:
    return nodes.conda_key if mode == CONDA else nodes.launcher_key


def _legacy(saved: Preferences) -> PythonSetting | None:
    page = saved.get(LEGACY, {})
    mode = page.get(MODE, CONDA)
    return _setting(mode, page.get(_LEGACY_KEYS.get(mode, ""), ""))


def _setting(mode: str, path: str) -> PythonSetting | None:
    return None if path in _UNSET else PythonSetting(mode, path)
