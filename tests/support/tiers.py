"""The tiers of tests: which folders run, and which programs each needs. conftest.py hands these hooks to pytest."""

import os
import shutil
from functools import cache
from pathlib import Path

import pytest

from tests.support import TESTS

COMPILER = {"cc": "gcc libc6-dev"}
JAVA = {"java": "default-jdk-headless", "javac": "default-jdk-headless"}
NAMESPACES = {"unshare": "util-linux", "nsenter": "util-linux", "setpriv": "util-linux"}
WINE = {"wine": "wine wine64", "x86_64-w64-mingw32-gcc": "gcc-mingw-w64-x86-64-win32"}
HOSTS = {**JAVA, "Rscript": "r-cran-reticulate", "/usr/share/lmod/lmod/init/bash": "lmod"}

# Each tier is a folder of tests/. Its value gives the programs that it needs, and the Debian packages that hold them.
TIERS = {
    "unit": {},
    "cli": {},
    "tools": {**COMPILER, **HOSTS, **NAMESPACES, "bash": "bash", "git": "git", "zsh": "zsh", "fish": "fish"},
    "conda": {**COMPILER, **NAMESPACES, "bash": "bash", "openssl": "openssl"},
    "real": {**COMPILER, **HOSTS, **NAMESPACES, "git": "git"},
    "windows": {**JAVA, **WINE, "makensis": "nsis"},
}
DEFAULT = ("unit", "cli")
_PATH = os.environ.get("PATH")  # read at import, before a test changes it


def tier_of(path):
    """The tier whose folder holds this path, if any does."""
    return next((tier for tier in TIERS if Path(path).is_relative_to(TESTS / tier)), None)


def chosen(config):
    """The tiers that --tier names; else those of the paths given, all of them for -m, and otherwise the default."""
    if named := config.getoption("tier"):
        return set(TIERS if "all" in named else named)
    given = {tier_of((config.invocation_params.dir / word.partition("::")[0]).resolve()) for word in config.args}
    return (given - {None}) | set(TIERS if config.getoption("markexpr") else DEFAULT)


@cache
def missing(tier):
    """What to tell someone who lacks programs that the tier needs."""
    absent = {program: packages for program, packages in TIERS[tier].items() if not shutil.which(program, path=_PATH)}
    packages = " ".join(dict.fromkeys(absent.values()))
    return absent and f"tests/{tier} needs {', '.join(absent)}. On Debian or Ubuntu:  apt-get install {packages}"


def pytest_addoption(parser):
    parser.addoption("--tier", action="append", choices=[*TIERS, "all"], help="run this folder of tests/; repeatable")


def pytest_ignore_collect(collection_path, config):
    return True if tier_of(collection_path) not in {None, *chosen(config)} else None


@pytest.hookimpl(tryfirst=True)  # before -m is applied
def pytest_collection_modifyitems(config, items):
    """Mark each test by its folder. An `extended` test gets no such mark, and runs only when -m selects it."""
    extended = [item for item in items if item.get_closest_marker("extended")]
    usual = [item for item in items if not item.get_closest_marker("extended")]
    for item in usual:
        if tier := tier_of(item.path):
            item.add_marker(tier)
        if tier == "windows":  # it installs real packages too
            item.add_marker("real")
    if not config.getoption("markexpr"):
        config.hook.pytest_deselected(items=extended)
        items[:] = usual


@pytest.hookimpl(tryfirst=True)  # before any fixture
def pytest_runtest_setup(item):
    if (tier := tier_of(item.path)) and missing(tier):
        item.session.shouldfail = missing(tier)
        pytest.fail(missing(tier), pytrace=False)


def some(values, in_ci):
    """The values as a test's parameters, of which all but those `in_ci` are `extended`."""
    return [pytest.param(value, marks=() if value in in_ci else pytest.mark.extended) for value in values]
