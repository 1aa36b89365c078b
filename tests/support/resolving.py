"""Adds upload times, old sdists, projects and repositories to the tiny mirror, and resolves against it."""

import re
import subprocess

from provisioner.model import LINUX, Stack
from provisioner.packages.pypi.uv import Pip
from provisioner.system.download import Network
from provisioner.system.log import Log
from tests.support import tiny
from tests.support.toy_env import PYTHON, put

_IN_TREE = 'build-backend = "backend"\nbackend-path = ["."]\n'
# Builds the wheel beside it, after the code in CHECK. An editable one gets its module from the project's folder.
_BACKEND = """import glob, os, shutil, zipfile
def build_wheel(folder, *more, **options):
    CHECK
    shutil.copy(glob.glob("*.whl")[0], folder)
    return glob.glob("*.whl")[0]
def build_editable(folder, *more, **options):
    name = glob.glob("*.whl")[0]
    with zipfile.ZipFile(name) as old, zipfile.ZipFile(os.path.join(folder, name), "w") as new:
        new.writestr("linked.pth", os.getcwd())
        for path in (path for path in old.namelist() if ".dist-info/" in path):
            rows = old.read(path).decode().splitlines(True)
            new.writestr(path, "".join(["linked.pth,,\\n", *rows[1:]] if path.endswith("RECORD") else rows))
    return name
"""


def choose(*pip, wheels_only=False, said=None, preferred=None, afresh=False, **fields):
    """Resolve with real uv. Returns the versions by name, and the changes."""
    stack = Stack(LINUX, None, PYTHON, None, None, pip=pip, **fields)
    log = Log("test") if said is None else Log("test", said.append)
    found = Pip(log, Network()).choose(stack, preferred or {}, wheels_only, afresh)
    return {package.name: package.version for package in found.files}, found.changes


def index_with_times(root, days):
    """Write the index with upload times. `days` has them by "name-version"; any other file is from 2010."""
    tiny.index_wheels(root)

    def dated(link):
        day = days.get(re.match(r"\w+-\d+(\.\d+)*", link[1])[0], "2010-01-01")
        return f' data-upload-time="{day}T12:00:00Z">{link[1]}</a>'

    for page in root.glob("simple/*/index.html"):
        page.write_text(re.sub(r">([^<>]+)</a>", dated, page.read_text()))


def with_extra(root, name, version, extra, needs):
    files = tiny._distribution(name, version, [f"{needs}; extra == '{extra}'"])
    files[f"{name}-{version}.dist-info/METADATA"] += f"Provides-Extra: {extra}\n"
    (root / "files" / f"{name}-{version}-py3-none-any.whl").write_bytes(tiny._zip(files))


def for_one_python(root, name, version, tag):
    file = tiny.wheel(root, name, version)
    file.rename(file.with_name(f"{name}-{version}-{tag}.whl"))


def old_sdist(root, name, version, requires=(), check="pass", tools=()):
    """An sdist that must be built to tell its needs. Its build needs `tools`, and runs `check`."""
    files = {f"{name}-{version}/{path}": data for path, data in _files(name, version, requires, check, tools).items()}
    (root / "files" / f"{name}-{version}.tar.gz").write_bytes(tiny._tar(files, "w:gz"))


def project(folder, name, requires=(), version="1.0", check="pass"):
    put(folder / name / "__init__.py", "WHERE = 'folder'\n")
    for old in folder.glob("*.whl"):
        old.unlink()
    for path, data in _files(name, version, requires, check, ()).items():
        (folder / path).write_bytes(data if isinstance(data, bytes) else data.encode())
    return folder


def commit(folder):
    """Commit all that is in a folder, and return the commit."""
    git = ["git", "-C", str(folder), "-c", "user.name=Test", "-c", "user.email=test@example.org"]
    for words in (["init", "-q", "-b", "main"], ["add", "-A"], ["commit", "-q", "-m", "Work"], ["update-server-info"]):
        subprocess.run([*git, *words], check=True)
    return subprocess.run([*git, "rev-parse", "HEAD"], check=True, capture_output=True, text=True).stdout.strip()


def _files(name, version, requires, check, tools):
    return {
        f"{name}-{version}-py3-none-any.whl": tiny._zip(tiny._distribution(name, version, requires)),
        "backend.py": _BACKEND.replace("CHECK", check),
        "pyproject.toml": f"[build-system]\nrequires = {list(tools)}\n{_IN_TREE}",
    }
