"""A mirror's password or token is sent, and never written."""

import json

import pytest

from tests.support import gpuenv, tiny
from tests.support.logins import guarded, leaks
from tests.support.tiers import some
from tests.support.toy_env import PYTHON, put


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
