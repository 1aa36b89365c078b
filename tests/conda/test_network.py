"""Servers that misbehave towards the solver and uv, and damaged caches."""

import itertools
import re
from pathlib import Path

import pytest

from provisioner.errors import GpuenvError
from tests.support import network, tiny
from tests.support.network import CAUSES, FAULTS, TRANSIENT, create, fetch, misbehave
from tests.support.tiers import some
from tests.support.toy_env import SITE, put

private = network.private  # a fixture

QUICK = {"GPUENV_TIMEOUT": 2, "UV_HTTP_RETRIES": 1, "MAMBA_REMOTE_MAX_RETRIES": 0, "CONDA_REMOTE_MAX_RETRIES": 0}


def test_the_downloader_names_an_untrusted_certificate(private):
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
