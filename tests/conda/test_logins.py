"""A channel's password or token reaches its server, and no command line or file that others can read."""

import base64
import itertools
import os
import shutil
import stat

import pytest

from provisioner.errors import GpuenvError
from provisioner.model import LINUX, Stack
from provisioner.packages.conda.tool import Conda
from provisioner.system.log import Log
from tests.support import answer, tiny
from tests.support.logins import guarded, leaks
from tests.support.tiers import some
from tests.support.toy_env import put

KINDS = ["micromamba", "mamba", "conda"]
SETTINGS = {
    "channels": "channels: [{}/conda/conda-forge]",
    "custom_channels": "custom_channels:\n  conda-forge: {}/conda",
    "channel_alias": "channel_alias: {}/conda",
    "mirrored_channels": "mirrored_channels:\n  conda-forge: [{}/conda/conda-forge]",
    "--channel": "",
}
STACK = Stack(LINUX, None, None, None, None, conda=("hello",))


def demand(mirror, how):
    """The mirror's address with a secret, which its channels then demand."""
    if how == "bare":
        login = "Basic " + base64.b64encode(b"tk-Zq7:").decode()
        challenge = {"WWW-Authenticate": 'Basic realm="lab"'}
        mirror.faults.append(lambda h: h.headers["Authorization"] != login and h.reply(401, headers=challenge))
    url = mirror.url.replace("://", "://tk-Zq7@") if how == "bare" else guarded(mirror, how)
    refuse = mirror.faults.pop()
    mirror.faults.append(lambda handler: "/conda/" in handler.path and refuse(handler))
    return url


def watched(tool, folder):
    """The real tool behind a script that notes its command lines in folder/commands."""
    script = put(folder / tool.name, f'#!/bin/sh\necho "$@" >> "{folder}/commands"\nexec "{tool}" "$@"\n')
    script.chmod(0o755)
    return script


def open_leaks(home):
    """The files with the secret that another account could read, but for the user's own settings."""
    found = [file for file in leaks(home) if file.name != ".condarc"]
    below = {file: [folder for folder in file.parents if home in folder.parents] for file in found}
    return [file for file in found if all(folder.stat().st_mode & 0o011 for folder in below[file])]


def configured(mirror, home, where, url):
    """Name the channel in that place only, and return what --channel then gives."""
    lines = [f"pkgs_dirs: [{home}/.conda/pkgs]", SETTINGS[where].format(url)]
    lines += [] if where == "channel_alias" else [f"channel_alias: {mirror.url}/nothing"]
    put(home / ".condarc", "\n".join(lines) + "\n")
    return [f"{url}/conda/conda-forge"] if where == "--channel" else []


SOLVES = [
    (where, how, kind)
    for where, how, kind in itertools.product(SETTINGS, ["encoded", "bare", "token"], KINDS)
    if (where, kind) != ("mirrored_channels", "conda")  # conda has no such setting
]


@pytest.mark.parametrize(
    ("where", "how", "kind"),
    [
        pytest.param(*case, marks=() if {"micromamba", "channels"} & set(case) else pytest.mark.extended)
        for case in SOLVES
    ],
)
def test_a_solve_shows_no_secret(where, how, kind, tools, mirror, own_home, tmp_path):
    channels = configured(mirror, own_home, where, demand(mirror, how))
    (package,) = Conda(watched(tools[kind], tmp_path), Log("test"), channels).solve(STACK).packages
    assert (package.name, package.channel) == ("hello", "conda-forge")
    assert "--dry-run" in (tmp_path / "commands").read_text()
    assert leaks(tmp_path) == open_leaks(own_home) == []


@pytest.mark.parametrize("kind", KINDS)
def test_private_channels_keep_their_order_and_the_users_settings(kind, tools, mirror, tmp_path, monkeypatch):
    for name, version in (("lab", "0.5"), ("group", "0.7")):
        tiny.conda_package(mirror.root / "conda" / name, "hello", version)
        tiny.conda_package(mirror.root / "conda" / name, "tool", version)
    url = demand(mirror, "encoded")
    tiny.point_at(url)
    monkeypatch.setenv("CONDARC", str(put(tmp_path / "condarc", "channel_priority: strict\n")))
    conda = Conda(tools[kind], Log("test"), [f"{url}/conda/lab", f"{url}/conda/group"])
    stack = Stack(LINUX, None, None, None, None, channels=("lab", "group", "conda-forge"), conda=("hello", "lab::tool"))
    assert [(each.channel, each.version) for each in conda.solve(stack).packages] == [("lab", "0.5")] * 2
    with pytest.raises(GpuenvError) as caught:  # only the strict priority hides conda-forge's 1.0
        conda.solve(stack, ["hello>=1"])
    assert caught.value.code == "unsolvable"


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("how", some(["encoded", "bare", "token"], ["bare", "token"]))
def test_what_the_tool_downloads_records_no_secret(how, kind, tools, mirror, own_home, tmp_path):
    channels = configured(mirror, own_home, "--channel", demand(mirror, how))
    conda = Conda(watched(tools[kind], tmp_path), Log("test"), channels)
    conda.link(own_home / "env", conda.solve(STACK).packages)
    assert (own_home / "env/bin/hello").is_file() and mirror.downloads() == ["hello-1.0-0.tar.bz2"]
    assert leaks(tmp_path, own_home / "env") == open_leaks(own_home) == []


@pytest.mark.parametrize("kind", some(KINDS, ["micromamba"]))
@pytest.mark.parametrize("where", ["channels", "custom_channels", "mirrored_channels", "custom_multichannels"])
def test_a_given_address_outranks_the_settings(where, kind, tools, mirror, own_home):
    tiny.conda_package(mirror.root / "other/conda/conda-forge", "hello", "2.0")
    setting = SETTINGS.get(where, "custom_multichannels:\n  conda-forge: [{}/conda/conda-forge]")
    tiny.point_at(mirror.url)
    put(own_home / ".conda/condarc", setting.format(f"{mirror.url}/other"))
    given = mirror.url.replace("://", "://me:Zq7@") + "/conda/conda-forge"
    assert [each.version for each in Conda(tools[kind], Log("test"), [given]).solve(STACK).packages] == ["1.0"]


def test_a_pip_indexs_token_stays_private(mirror, own_home):
    tiny.point_at(guarded(mirror, "token"))
    assert tiny.create()["ok"] and open_leaks(own_home) == [own_home / ".config/pip/pip.conf"]


def test_an_open_solve_cache_is_closed(tools, mirror, own_home):
    (cache := own_home / ".gpuenv/cache/solve").mkdir(0o755, parents=True)
    Conda(tools["micromamba"], Log("test")).solve(STACK)
    assert stat.S_IMODE(cache.stat().st_mode) == 0o700 and os.listdir(cache)


@pytest.mark.parametrize("how", ["bare", "token"])
def test_a_token_serves_every_command_and_stays_private(how, lock, mirror, own_home):
    configured(mirror, own_home, "channels", demand(mirror, how))
    answer("bundle", lock, "-o", own_home / "course.zip", "--no-installer")
    shutil.rmtree(own_home / ".gpuenv/cache")
    made = tiny.create()
    for form in ("explicit", "pixi"):
        answer("export", tiny.NAME, "--format", form, "-o", own_home / form)
    assert made["ok"] and "Zq7" not in str(made)
    assert open_leaks(own_home) == leaks(made["prefix"]) == []
