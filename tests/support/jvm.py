"""Real Java, running java/Host.java."""

import base64
import contextlib
import hashlib
import json
import subprocess
from functools import cache

from filelock import FileLock

from tests.support import TESTS
from tests.support.conda_tools import CACHE


@cache
def classes():
    source = TESTS / "support/java" / "Host.java"
    folder = CACHE / "java" / hashlib.sha256(source.read_bytes()).hexdigest()[:12]
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / "lock"):
        if not (folder / "Host.class").exists():
            subprocess.run(["javac", "--release", "11", "-d", folder, source], check=True)
    return folder


def host(*arguments):
    return ["java", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData", "-cp", classes(), "Host", *arguments]


@contextlib.contextmanager
def loader():
    """A function from a file's bytes to what java.util.Properties reads, or None if it refuses them."""
    with subprocess.Popen(host("load"), stdin=subprocess.PIPE, stdout=subprocess.PIPE) as java:

        def load(content):
            java.stdin.write(base64.b64encode(content) + b"\n")
            java.stdin.flush()
            return json.loads(java.stdout.readline())

        yield load


@contextlib.contextmanager
def locked(path):
    with subprocess.Popen(host("lock", path), stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as java:
        assert java.stdout.readline().strip() == "locked"
        yield
