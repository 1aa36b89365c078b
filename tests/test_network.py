"""Servers that misbehave towards gpuenv's own downloader, the solver and uv; damaged caches; passwords."""

import base64
import itertools
import json
import os
import re
import threading
from pathlib import Path
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from provisioner.decide.request import channel_name
from provisioner.errors import GpuenvError
from provisioner.system.download import Network, download
from provisioner.system.redact import with_escaped_login, without_credentials
from tests.support import gpuenv, tiny
from tests.support.server import Server
from tests.support.toy_env import PYTHON, SITE, put
from tests.test_settings import create, private  # noqa: F401

DATA = bytes(range(256)) * 2000
QUICK = {"GPUENV_TIMEOUT": 2, "UV_HTTP_RETRIES": 1, "MAMBA_REMOTE_MAX_RETRIES": 0, "CONDA_REMOTE_MAX_RETRIES": 0}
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
PASSWORD = "Zq7'$x%@ #?/Zq7"  # every secret here holds Zq7


def misbehave(server, pattern, faults):
    """Requests for these paths meet the faults in turn, and then none."""
    faults, lock = iter(faults), threading.Lock()

    def fault(handler):
        with lock:
            name = re.search(pattern, handler.path) and next(faults, None)
        return name and FAULTS[name](handler)

    server.faults.append(fault)


def some(values, in_ci):
    return [pytest.param(value, marks=() if value in in_ci else pytest.mark.extended) for value in values]


@pytest.fixture
def served(tmp_path):
    (tmp_path / "file").write_bytes(DATA)
    with Server(tmp_path) as server:
        yield server


def fetch(server, sha256=None, timeout=1.0):
    target = server.root / "cache/file"
    download(f"{server.url}/file", target, sha256 or tiny.sha256(DATA), Network(timeout=timeout))
    return target.read_bytes()


@pytest.mark.parametrize("fault", TRANSIENT)
def test_the_downloader_retries(fault, served):
    misbehave(served, "file", [fault] * 2)
    assert fetch(served) == DATA and len(served.requests) >= 3


@pytest.mark.parametrize("fault", FAULTS)
def test_the_downloader_gives_up_and_names_the_cause(fault, served):
    misbehave(served, "file", itertools.repeat(fault))
    with pytest.raises(GpuenvError, match=CAUSES[fault]) as caught:
        fetch(served, timeout=0.3 if fault == "stall" else 3)
    assert (caught.value.code, len(served.requests)) == (("not-found", 1) if fault == "404" else ("network", 5))
    assert not (served.root / "cache/file").exists()


def test_a_download_goes_on_for_as_long_as_it_gets_further(served):
    served.faults.append(lambda handler: handler.send_file(DATA, cut_at=70_000))
    assert fetch(served) == DATA and len(served.requests) > 6


@pytest.mark.parametrize("left", [b"wrong", DATA + b"more"], ids=["wrong", "long"])
@pytest.mark.parametrize("name", ["file", "file.part"])
def test_a_bad_earlier_download_is_replaced(name, left, served):
    put(served.root / "cache" / name).write_bytes(left)
    assert fetch(served) == DATA


def test_the_downloader_names_an_untrusted_certificate(private):  # noqa: F811
    with pytest.raises(GpuenvError) as caught:
        fetch(private)
    assert caught.value.code == "untrusted-certificate" and not private.requests


@pytest.mark.parametrize("kind", some(["micromamba", "mamba", "conda"], ["micromamba"]))
def test_create_rides_out_passing_faults_in_every_part(kind, tools, mirror):
    misbehave(mirror, r"linux-64/repodata\.json$", ["429", "cut"])
    misbehave(mirror, "/libcufft-", ["500", "stall", "cut"])
    misbehave(mirror, "simple/numpy", ["500", "drop"])
    misbehave(mirror, "/keras-", ["429", "stall"])
    assert tiny.create("--conda-exe", tools[kind], env={**QUICK, "UV_HTTP_RETRIES": 3})["ok"]


def fails(mirror, pattern, fault, *options):
    misbehave(mirror, pattern, itertools.repeat(fault))
    error = create(*options, env=QUICK, status=1)["error"]
    assert error["code"] == ("not-found" if fault == "404" else "network"), error
    assert CAUSES[fault] in error["message"].splitlines()[0] and (
        mirror.url in error["message"] or pattern.strip("/") in error["message"]
    ), error
    assert not list(Path.home().glob(".conda/envs/*"))


@pytest.mark.parametrize("kind", some(["micromamba", "mamba", "conda"], ["micromamba"]))
@pytest.mark.parametrize("fault", some(FAULTS, ["404", "500", "stall"]))
def test_a_channel_whose_index_fails_is_not_taken_for_a_missing_package(fault, kind, tools, mirror):
    fails(mirror, "repodata" if kind == "conda" else "linux-64/repodata", fault, "--conda-exe", tools[kind])


def test_a_solve_never_goes_on_without_one_of_its_channels(mirror):
    tiny.conda_package(mirror.root / "conda/lab", "hello", "2.0")
    fails(mirror, "lab/linux-64", "500", "--channel", "lab", "--conda", "hello")


@pytest.mark.parametrize("fault", some(FAULTS, ["404", "429", "cut"]))
def test_a_failing_wheel_is_explained(fault, mirror):
    fails(mirror, "/keras-", fault)


@pytest.mark.parametrize("fault", some(TRANSIENT, ["stall"]))
def test_a_failing_pip_index_is_explained(fault, mirror):
    fails(mirror, "simple/numpy", fault)


@pytest.mark.parametrize("pattern", ["conda/*/*/libcufft-*", "files/keras-*"], ids=["conda", "pip"])
def test_a_wrong_hash_stops_the_build_and_poisons_no_cache(pattern, mirror):
    file = next(mirror.root.glob(pattern))
    right = file.read_bytes()
    tiny.wheel(mirror.root, "keras", "3.0.0", source="altered") if file.suffix == ".whl" else put(file, "altered")
    error = create(status=1)["error"]
    assert error["code"] == "wrong-hash" and file.name.partition("-")[0] in error["message"]
    file.write_bytes(right)
    assert "altered" not in Path(create()["prefix"], SITE, "keras/__init__.py").read_text()


@pytest.mark.parametrize(
    ("pattern", "status", "cause"),
    [
        ("/simple", 404, "doesn't offer this TensorFlow"),
        ("/simple", 200, "doesn't offer this TensorFlow"),
        (r"\.whl$", 200, "isn't the one that was expected"),
        pytest.param("repodata", 200, "isn't a channel's index", marks=pytest.mark.extended),
    ],
)
def test_a_login_page_is_not_blamed_on_the_users_packages(pattern, status, cause, mirror):
    page = (status, b"<html>Please log in</html>", {"Content-Type": "text/html"})
    mirror.faults.append(lambda handler: re.search(pattern, handler.path) and handler.reply(*page))
    assert cause in create(status=1)["error"]["message"]


@pytest.mark.parametrize("kind", some(["micromamba", "mamba", "conda"], ["micromamba"]))
def test_the_users_pins_for_other_envs_are_left_out(kind, tools, mirror):
    tiny.point_at(mirror.url, "pinned_packages: [python=2.7]")
    assert tiny.create("--conda-exe", tools[kind])["ok"]


def test_damaged_cached_packages_are_fetched_again(mirror, own_home):
    first, cache = Path(create("--name", "first")["prefix"]), own_home / ".gpuenv/cache"
    names = ("lib/libcufft.so.11", "lib/libcurand.so.10", f"{SITE}/keras/__init__.py", f"{SITE}/h5py/__init__.py")
    right = [(first / name).read_bytes() for name in names]
    put(cache / "pkgs/libcufft-11.6.6-0" / names[0], "cut short")
    put(cache / "pkgs/libcufft-11.6.6-0.conda", "its archive too")
    (cache / "pkgs/libcurand-10.6.6-0" / names[1]).unlink()
    put(first / names[2], "# edited through a hard link")
    next(cache.glob("uv/archive-*/*/h5py/__init__.py")).unlink()
    before = len(mirror.downloads())
    second = Path(tiny.create("--name", "second")["prefix"])
    assert [(second / name).read_bytes() for name in names] == right
    assert mirror.downloads()[before:] == ["libcufft-11.6.6-0.conda"]


def leaks(*folders):
    files = (file for folder in folders for file in Path(folder).rglob("*") if file.is_file())
    return [file for file in files if b"Zq7" in file.read_bytes() or "Zq7" in str(file)]


def guarded(mirror, how):
    """The mirror's address with a secret, which it then demands."""
    if how == "token":
        for folder in (mirror.root, mirror.root / "conda"):  # conda moves the token to just before the channel's name
            (folder / "t").mkdir()
            os.symlink(folder, folder / "t/tk-Zq7")
        mirror.faults.append(lambda handler: "/t/tk-Zq7/" not in handler.path and handler.reply(403))
        return f"{mirror.url}/t/tk-Zq7"
    login = "Basic " + base64.b64encode(f"me:{PASSWORD}".encode()).decode()
    challenge = {"WWW-Authenticate": 'Basic realm="lab"'}
    mirror.faults.append(lambda h: h.headers["Authorization"] != login and h.reply(401, headers=challenge))
    return mirror.url.replace("://", f"://me:{PASSWORD if how == 'pasted' else quote(PASSWORD, safe='')}@")


@pytest.mark.parametrize("kind", some(["micromamba", "conda"], ["micromamba"]))
@pytest.mark.parametrize(
    ("how", "where"), [("pasted", "--channel"), ("token", "--channel"), ("encoded", ".condarc"), ("token", ".condarc")]
)
def test_secrets_are_sent_and_never_written(how, where, kind, tools, mirror, own_home):
    url = guarded(mirror, how)
    tiny.point_at(url)
    options = ["create", *tiny.STACK, "--verify", "none", "--conda-exe", tools[kind], "--verbose", "--json"]
    if where == "--channel":
        put(own_home / ".condarc", f"channel_alias: {mirror.url}/nothing\n")
        options += ["--channel", f"{url}/conda/conda-forge"]
    runs = [gpuenv(*options), gpuenv(*options, "--name", "b", "--conda", "nosuchthing")]
    mirror.faults.insert(0, lambda handler: handler.reply(403))
    runs.append(gpuenv(*options, "--name", "c", "--pip", "tqdm"))
    assert [run.returncode for run in runs] == [0, 1, 1], runs[0].stderr
    assert "access-denied" in runs[2].stdout
    assert [line for run in runs for line in (run.stdout + run.stderr).splitlines() if "Zq7" in line] == []
    assert leaks(own_home / ".conda/envs", own_home / ".gpuenv/logs", own_home / ".gpuenv/cache/pkgs") == []


@pytest.mark.parametrize("kind", some(["micromamba", "conda"], ["micromamba"]))
def test_a_package_that_only_the_tool_may_fetch_leaves_no_password(kind, tools, mirror, own_home):
    tiny.point_at(guarded(mirror, "encoded"))
    mirror.faults.append(
        lambda h: "/libcufft-" in h.path and h.headers["User-Agent"].startswith("python-requests") and h.reply(403)
    )
    assert tiny.create("--conda-exe", tools[kind])["ok"]
    assert leaks(own_home / ".conda/envs", own_home / ".gpuenv/logs") == []


def test_a_specs_secret_reaches_no_lock_or_report(mirror, own_home, tmp_path):
    url = guarded(mirror, "pasted")
    tiny.point_at(url)
    put(own_home / ".condarc", f"channel_alias: {mirror.url}/nothing\n")
    channel = f"{url}/conda/conda-forge"
    spec = put(own_home / "spec.yml", json.dumps({"tensorflow": "2.22", "python": PYTHON, "channels": [channel]}))
    runs = [
        gpuenv("plan", "--spec", spec, "--json"),
        gpuenv("lock", spec, "-o", tmp_path / "a.lock"),
        gpuenv("create", "--lock", tmp_path / "a.lock", "--channel", channel, "--verify", "none", "--json"),
    ]
    assert [run.returncode for run in runs] == [0] * 3, [run.stderr for run in runs]
    runs.append(gpuenv("doctor", tiny.NAME, "-o", tmp_path / "report.md", "--json", env={"PIP_INDEX_URL": url}))
    assert [line for run in runs for line in (run.stdout + run.stderr).splitlines() if "Zq7" in line] == []
    assert (tmp_path / "report.md").exists()
    assert leaks(tmp_path, own_home / ".conda/envs", own_home / ".gpuenv/logs") == []


@given(st.text("aZ9 '\"$%#?/:!&=+é", min_size=1).filter(lambda text: text[0] not in " 9"), st.sampled_from(["", ":81"]))
def test_any_password_is_taken_out(password, port):
    url, bare = f"https://me:{password}@lab.example{port}/conda/main", f"https://lab.example{port}/conda/main"
    if "://" not in f":{password}":
        assert without_credentials(f"for <{url}> and {url}") == f"for <{bare}> and {bare}"
        assert re.fullmatch(r"https://me:[\w%]+@lab\S+", with_escaped_login(url), re.ASCII)


@pytest.mark.parametrize("path", ["/t/Zq7/main", "/a/b/t/Zq7/main", "/main/t/Zq7", "/main?token=Zq7"])
def test_a_token_is_in_neither_the_address_nor_the_name(path):
    assert "Zq7" not in without_credentials(f"https://lab.example{path}")
    assert channel_name(f"https://lab.example{path}") == "main"


@pytest.mark.parametrize("text", ["http://lab:81/a@b", "http://[::1]:81/a@b", "http://lab: tell me@lab", "file:///t/a"])
def test_what_is_no_secret_stays(text):
    assert without_credentials(text) == with_escaped_login(text) == text
