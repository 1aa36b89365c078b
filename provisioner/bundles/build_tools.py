"""Chooses the earlier setuptools and wheel that a bundle's sdists may need to build offline."""

from __future__ import annotations

import contextlib
import hashlib
import json
from collections.abc import Sequence
from dataclasses import astuple, replace

from provisioner.bundles import manifest
from provisioner.decide.request import package_name
from provisioner.model import LockedStack, PipPackage
from provisioner.packages.pypi import builds
from provisioner.packages.pypi.uv import Pip
from provisioner.packages.unsolvable import Unsolvable
from provisioner.system import files
from provisioner.system.folders import cache_folder


def with_build_tools(stacks: Sequence[LockedStack], pip: Pip) -> list[LockedStack]:
    """The stacks, followed by one for each set of tools, since a stack holds only one version of a package."""
    with_sdists = (each for each in stacks if any(not package.filename.endswith(".whl") for package in each.pip))
    return [*stacks, *(LockedStack(each.stack, (), tools) for each in with_sdists for tools in _tools_for(each, pip))]


def _tools_for(locked: LockedStack, pip: Pip) -> list[tuple[PipPackage, ...]]:
    """The sets of tools for one stack. They are noted in the cache, so that its bundle can be made again offline."""
    limits = builds.tool_limits(locked.stack)
    note = cache_folder() / "build-tools" / hashlib.sha256(repr((locked, limits)).encode()).hexdigest()[:16]
    with contextlib.suppress(OSError, ValueError, TypeError):
        return [tuple(PipPackage(*row) for row in rows) for rows in json.loads(note.read_bytes())]
    found = []
    for each in limits:
        wanted = tuple(limit for limit in each if package_name(limit) in manifest.BUILD_TOOLS)
        with contextlib.suppress(Unsolvable):  # a mirror may lack them, and most sdists build without
            found.append(tuple(pip.resolve(replace(locked.stack, pip=wanted, caps=(), as_of=None, sources=()), {})))
    files.write(note, json.dumps([list(map(astuple, tools)) for tools in found]))
    return found
