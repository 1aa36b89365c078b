"""Writes a stack's overrides into the metadata of the packages whose needs they replace.

pip and uv read those needs again at every later install. Left as they were, they would bring back what was left out.
"""

from __future__ import annotations

import base64
import hashlib
import posixpath
import re
from collections.abc import Mapping
from functools import partial
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement

from provisioner.decide.request import canonical_name
from provisioner.envs.needs import is_met
from provisioner.model import Stack
from provisioner.packages import inventory, overrides

_NEED = re.compile(rb"^Requires-Dist: *([^\r\n]*)(\r?\n)", re.MULTILINE)


def amended_files(prefix: Path, stack: Stack) -> dict[str, bytes]:
    """The new content of each METADATA file that has to change, and of its RECORD, by their paths in the env."""
    if not (stack.overrides or stack.serves):
        return {}
    packages = inventory.distributions(prefix)
    amend = partial(_amended_line, stack, {each.name: each.version for each in packages})
    found = {}
    for package in (each for each in packages if each.installer == "uv"):
        old = (prefix / package.info / "METADATA").read_bytes()
        if (new := _NEED.sub(amend, old)) != old:
            found[f"{package.info}/METADATA"] = new
            found[f"{package.info}/RECORD"] = _with_row(package.listed_in.read_bytes(), package.info, new)
    return found


def _amended_line(stack: Stack, installed: Mapping[str, str], line: re.Match[bytes]) -> bytes:
    try:
        need = Requirement(line[1].decode("utf-8", "replace"))
    except InvalidRequirement:
        return line[0]
    name = canonical_name(need.name)
    if name in overrides.left_out(stack):
        return b""
    instead = overrides.replacements(stack).get(name)
    if instead is None or is_met(need, installed.get(name)):
        return line[0]
    marker = f"; {need.marker}" if need.marker else ""
    return f"Requires-Dist: {instead}{marker}".encode() + line[2]


def _with_row(record: bytes, info: str, metadata: bytes) -> bytes:
    path = f"{posixpath.basename(info)}/METADATA,".encode()
    digest = base64.urlsafe_b64encode(hashlib.sha256(metadata).digest()).rstrip(b"=")
    row = b"%ssha256=%s,%d" % (path, digest, len(metadata))
    return re.sub(rb"(?m)^" + re.escape(path) + rb"[^\r\n]*", lambda _: row, record)
