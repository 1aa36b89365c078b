"""Servers that misbehave or have a certificate of their own, and a quick `create` to try on them."""

import re
import subprocess
import threading

import pytest

from provisioner.system.download import Network, download
from tests.support import tiny
from tests.support.server import Server
from tests.support.toy_env import put

DATA = bytes(range(256)) * 2000
FAULTS = {
    "404": lambda handler: handler.reply(404),
    "429": lambda handler: handler.reply(429, headers={"Retry-After": "0"}),
    "500": lambda handler: handler.reply(500),
    "drop": lambda handler: True,
    "cut": lambda handler: handler.file.is_file() and handler.send_file(handler.file.read_bytes(), cut_at=30),
    "stall": lambda handler: handler.connection.recv(1) or True,  # until the client hangs up
}
CAUSES = {"404": "404", "429": "429", "500": "500", "drop": "dropped", "cut": "dropped", "stall": "stalled"}
TRANSIENT = [fault for fault in FAULTS if fault != "404"]


def misbehave(server, pattern, faults):
    """Requests for these paths meet the faults in turn, and then none."""
    faults, lock = iter(faults), threading.Lock()

    def fault(handler):
        with lock:
            name = re.search(pattern, handler.path) and next(faults, None)
        return name and FAULTS[name](handler)

    server.faults.append(fault)


def fetch(server, sha256=None, timeout=1.0):
    target = server.root / "cache/file"
    download(f"{server.url}/file", target, sha256 or tiny.sha256(DATA), Network(timeout=timeout))
    return target.read_bytes()


def create(*options, **more):
    return tiny.create("--verify", "none", *options, **more)


@pytest.fixture
def private(mirror, tmp_path):
    """A mirror whose certificate comes from the authority in tmp_path/ca.pem."""
    new = "openssl req -x509 -days 2 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256"
    leaf = "-addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=critical,CA:FALSE"
    for options in (
        "-subj /CN=authority -keyout ca.key -out ca.pem -addext keyUsage=keyCertSign",
        f"-subj /CN=mirror -keyout key.pem -out leaf.pem -CA ca.pem -CAkey ca.key {leaf}",
    ):
        subprocess.run(f"{new} {options}".split(), cwd=tmp_path, check=True, capture_output=True)
    both = put(tmp_path / "both.pem", (tmp_path / "leaf.pem").read_text() + (tmp_path / "key.pem").read_text())
    with Server(mirror.root, both) as server:
        yield server
