"""Quotes the env's folder where an unpacked package's install script writes its licence notice.

The scripts of cuDNN 7.6.5 and 8.0.5 leave it unquoted. Below a folder with a space, bash then fails the install, and
cmd writes to whatever file the path names up to the space.
"""

from __future__ import annotations

import hashlib
import json
import re
from pathlib import Path

from provisioner.system import files

_UNQUOTED = re.compile(rb"(>[ \t]*)((?:\$PREFIX|\$\{PREFIX\}|%PREFIX%)[/\\]\.messages\.txt)(?=\s|\Z)")


def quoted(script: bytes) -> bytes:
    return _UNQUOTED.sub(rb'\1"\2"', script)


def mend(folder: Path) -> None:
    """Mend the scripts of the package in `folder`, and their hashes in its list of files.

    If this is cut short the two disagree, and so the package is unpacked again.
    """
    listing = folder / "info/paths.json"
    for script in (*folder.glob("bin/.*link.sh"), *folder.glob("Scripts/.*link.bat")):
        if (content := quoted(script.read_bytes())) != script.read_bytes():
            files.write(script, content, mode=script.stat().st_mode & 0o777)
            if listing.exists():  # the oldest packages have none
                listed = json.loads(listing.read_bytes())
                for entry in listed["paths"]:
                    if folder / entry["_path"] == script:
                        entry.update(sha256=hashlib.sha256(content).hexdigest(), size_in_bytes=len(content))
                files.write(listing, json.dumps(listed, indent=1))
