"""The files that gpuenv 0.1.0 wrote, and a bundle as it made one. It uses none of gpuenv's code, which may change."""

import hashlib
import json
import re
import zipfile

from tests.support import TESTS
from tests.support.toy_env import PYTHON

FORMAT_1 = TESTS / "data/format-1"


def write_bundle(file, mirror_root):
    """Write the bundle of course.lock, with the packages and the micromamba of a stocked mirror.

    The tiny packages are compiled anew on each machine, so their hashes, sizes and Python replace the stored ones.
    """
    places = {"pip": "files", "micromamba/linux-64/micromamba": "release/micromamba-linux-64"}
    manifest = json.loads(_for_this_python("bundle/gpuenv-bundle.json"))
    contents = {"lock.yml": b"", "README.txt": (FORMAT_1 / "bundle/README.txt").read_bytes()}
    lock = _for_this_python("course.lock")
    for name in (member["name"] for member in manifest["members"][2:]):
        content = (mirror_root / re.sub("^(pip|micromamba.*)", lambda found: places[found[0]], name)).read_bytes()
        sha256 = _sha256(content)
        facts = f'sha256: "{sha256}"' if sha256[0].isdigit() else f"sha256: {sha256}"
        facts += f", size: {len(content)}" if name.startswith("conda/") else ""
        lock = re.sub(rf"(?<=filename: {re.escape(name.rpartition('/')[2])}, )[^}}]*", facts, lock)
        contents[name] = content
    contents["lock.yml"] = lock.encode()
    manifest["recipe"] = _sha256((lock + manifest["micromamba"]).encode())
    manifest["members"] = [{"name": name, "sha256": _sha256(it), "size": len(it)} for name, it in contents.items()]
    with zipfile.ZipFile(file, "w") as archive:
        for name, content in {"gpuenv-bundle.json": json.dumps(manifest, indent=1) + "\n", **contents}.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = (0o100755 if name.endswith("/micromamba") else 0o100644) << 16
            archive.writestr(entry, content)
    return file


def _for_this_python(name):
    return (FORMAT_1 / name).read_text().replace("3.11", PYTHON)


def _sha256(content):
    return hashlib.sha256(content).hexdigest()
