"""What a built env holds, for comparing it with another or with itself later."""

import json
from pathlib import Path

from tests.support.toy_env import SITE


def conda_packages(prefix):
    return {file.stem for file in Path(prefix, "conda-meta").glob("*.json")}


def python_packages(prefix):
    return {folder.stem for folder in Path(prefix, SITE).glob("*.dist-info")}


def state(folder):
    files = (path for path in Path(folder).rglob("*") if not path.is_dir())
    return {path: (path.lstat().st_ino, path.lstat().st_mtime_ns) for path in files}


def packages(prefix):
    records = [json.loads(file.read_text()) for file in Path(prefix).glob("conda-meta/*.json")]
    pip = sorted(info.name for info in Path(prefix).glob("lib/*/site-packages/*.dist-info"))
    return sorted((record["fn"], record["sha256"]) for record in records), pip
