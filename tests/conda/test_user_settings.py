"""create with the user's mirrors, proxies and certificates, and with no conda at all."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from provisioner.system import datafiles
from provisioner.system.download import sha256_of
from tests.support import network, tiny
from tests.support.conda_tools import CACHE
from tests.support.network import create
from tests.support.server import Server
from tests.support.toy_env import put

private = network.private  # a fixture


def both_parts_came_from(server):
    return bool(server.downloads() and server.downloads(r"\.whl$"))


@pytest.mark.parametrize("kind", ["conda", "micromamba"])
def test_a_certificate_in_the_settings_is_trusted(kind, private, tools, tmp_path):
    import certifi

    tiny.point_at(private.url, f"ssl_verify: {tmp_path}/ca.pem", f"cert = {tmp_path}/ca.pem")
    create("--conda-exe", tools[kind], env={"SSL_CERT_FILE": certifi.where()})
    assert both_parts_came_from(private)


def test_the_hint_for_an_unknown_certificate_works(private, tmp_path):
    tiny.point_at(private.url)
    error = create(status=1)["error"]
    assert error["code"] == "untrusted-certificate" and "SSL_CERT_FILE" in error["hint"] and not private.requests
    create(env={"SSL_CERT_FILE": tmp_path / "ca.pem"})
    assert both_parts_came_from(private)


@pytest.mark.parametrize("named_in", ["variables", "condarc"])
def test_everything_goes_through_the_proxy(named_in, mirror):
    with Server(mirror.root) as proxy:
        if named_in == "condarc":
            tiny.point_at(mirror.url, f"proxy_servers:\n  http: {proxy.url}")
        create(env={"http_proxy": proxy.url} if named_in == "variables" else {})
    assert both_parts_came_from(proxy) and not mirror.requests


@pytest.mark.parametrize("kind", ["conda", "micromamba"])
def test_a_mirrors_password_is_sent_and_never_stored(kind, mirror, tools, own_home):
    login = "Basic bWU6czNjcmV0"  # me:s3cret
    mirror.faults.append(lambda handler: handler.headers["Authorization"] != login and handler.reply(401))
    tiny.point_at(mirror.url.replace("://", "://me:s3cret@"))
    made = create("--conda-exe", tools[kind])
    written = [Path(made["log"]), *Path(made["prefix"]).rglob("*")]
    assert [file for file in written if file.is_file() and b"s3cret" in file.read_bytes()] == []
    assert "s3cret" not in str(made) and both_parts_came_from(mirror)


@pytest.mark.parametrize(
    "setting", ["channels: [{}/conda/conda-forge]", "custom_channels:\n  conda-forge: {}/conda"], ids=["url", "custom"]
)
def test_other_ways_to_name_a_mirror(setting, mirror, own_home):
    put(own_home / ".condarc", f"channel_alias: {mirror.url}/nothing\n{setting.format(mirror.url)}\n")
    made = create()
    assert mirror.downloads() and "  - conda-forge\n" in Path(made["environment_file"]).read_text()


def test_an_index_without_hashes_serves(mirror):
    tiny.index_wheels(mirror.root, hashes=False)
    assert tiny.create("--pip", "sourceonly")["ok"]


def test_a_folder_of_wheels_stands_in_for_the_index(mirror):
    create(env={"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": "files"}, cwd=mirror.root)
    assert not [asked for asked in mirror.requests if not asked.path.startswith("/conda/")]


def test_without_conda_only_the_pinned_micromamba_is_run(mirror, tmp_path, monkeypatch):
    monkeypatch.delenv("GPUENV_CONDA")
    (tmp_path / "bin").mkdir()
    for name in ("sh", "bash"):
        os.symlink(shutil.which(name), tmp_path / "bin" / name)
    env = {"PATH": tmp_path / "bin", "GPUENV_MICROMAMBA_URL": f"{mirror.url}/release"}
    served = put(mirror.root / "release/micromamba-linux-64", f"#!/bin/sh\n: > {tmp_path}/ran\n")
    assert create(env=env, status=1)["error"]["code"] == "wrong-hash" and not (tmp_path / "ran").exists()

    # conda-forge's package holds the very file that micromamba's makers release.
    pinned = datafiles.load("micromamba.yaml")["sha256"]["linux-64"]
    unpacked = (CACHE / "tools/pkgs").glob("**/micromamba-*/bin/micromamba")
    shutil.copy(next(file for file in unpacked if sha256_of(file) == pinned), served)
    assert tiny.create(env=env)["ok"]
    create("--name", "second", env=env)
    assert len(mirror.downloads("micromamba")) == 2


def test_packages_in_the_users_own_cache_are_not_left_out(mirror, tools, tmp_path):
    command = [tools["conda"], "create", "--yes", "--prefix", tmp_path / "earlier", "libcublas"]
    subprocess.run(command, check=True, capture_output=True)
    made = tiny.create("--conda-exe", tools["conda"])
    assert made["ok"] and "libcublas=12.6.6=0" in Path(made["environment_file"]).read_text()


def test_a_change_of_mirror_takes_effect_at_once(mirror):
    def fresh_for_an_hour(handler):
        headers = {"Cache-Control": "max-age=3600"}
        return handler.path.endswith("repodata.json") and handler.reply(200, handler.file.read_bytes(), headers)

    mirror.faults.append(fresh_for_an_hour)
    create("--conda", "newcomer", status=1)
    tiny.conda_package(mirror.root / "conda/conda-forge", "newcomer", "1.0")
    with Server(mirror.root) as other:
        tiny.point_at(other.url)
        create("--conda", "newcomer")
    assert "newcomer-1.0-0.conda" in other.downloads()
