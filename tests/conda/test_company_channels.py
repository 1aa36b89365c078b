"""Channels as companies set them up: under other names, in groups, and behind an allow-list."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from provisioner.errors import GpuenvError
from provisioner.model import LINUX, Stack
from provisioner.packages.conda import package_cache
from provisioner.packages.conda.tool import Conda
from provisioner.system.log import Log
from tests.support import answer, gpuenv, network, tiny
from tests.support.logins import guarded
from tests.support.tiers import some
from tests.support.toy_env import PYTHON, put

private = network.private  # a fixture

KINDS = ["micromamba", "mamba", "conda"]
each_tool = pytest.mark.parametrize("kind", some(KINDS, ["micromamba", "conda"]))


def stack(*specs, channels=()):
    return Stack(LINUX, None, None, None, None, channels=(*channels, "conda-forge"), conda=specs)


def install(conda, wanted, prefix):
    """Solve, download and link as `create` does, and return each package's channel."""
    packages = conda.solve(wanted).packages
    assert all(map(conda.cache, packages))
    conda.link(prefix, packages, offline=True)
    assert len(list(prefix.glob("conda-meta/*.json"))) == len(packages)
    return {package.name: package.channel for package in packages}


def moved(mirror, name):
    """The address of conda-forge, which is now only under that name, and not below the channel_alias."""
    (mirror.root / "repository").mkdir()
    shutil.move(mirror.root / "conda/conda-forge", mirror.root / "repository" / name)
    return f"{mirror.url}/repository/{name}"


def asked_the_usual_place(mirror):
    return any(asked.path.startswith("/conda/conda-forge") for asked in mirror.requests)


@each_tool
def test_truststore_means_the_systems_certificates(kind, tools, private, tmp_path, monkeypatch):
    for name in ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"):
        monkeypatch.delenv(name, raising=False)
    store = put(tmp_path / "store/ca.pem", (tmp_path / "ca.pem").read_text()).parent
    subprocess.run(["openssl", "rehash", store], check=True)
    tiny.point_at(private.url, "ssl_verify: truststore\nremote_max_retries: 0")
    if kind != "conda":
        with pytest.raises(GpuenvError) as caught:
            Conda(tools[kind], Log("test")).solve(stack("hello"))
        assert caught.value.code == "untrusted-certificate" and not private.requests
    monkeypatch.setenv("SSL_CERT_DIR", str(store))
    assert install(Conda(tools[kind], Log("test")), stack("hello"), tmp_path / "env") == {"hello": "conda-forge"}


@each_tool
def test_each_package_of_a_multichannel_comes_from_its_own_member(kind, tools, mirror, tmp_path):
    forge = moved(mirror, "cf")
    for group in ("a", "b", "c"):
        tiny.conda_package(mirror.root / group / "main", f"tool{group}", "1.0")
    members = ", ".join(f"{mirror.url}/{group}/main" for group in "abc")
    settings = f"custom_multichannels:\n  conda-forge: [{forge}]\n  lab: [{members}]\ncreate_default_packages: [pip]"
    tiny.point_at(mirror.url, settings)
    wanted = stack("hello", "toola", "toolb", "lab::toolc", channels=["lab"])
    channels = install(Conda(tools[kind], Log("test")), wanted, tmp_path / "env")
    assert channels == {"hello": "conda-forge", "toola": "lab", "toolb": "lab/main", "toolc": "lab/main-3"}
    assert not asked_the_usual_place(mirror)


@each_tool
@pytest.mark.parametrize("setting", some(["allowlist_channels", "denylist_channels"], ["allowlist_channels"]))
def test_only_allowed_channels_are_asked(setting, kind, tools, mirror, tmp_path):
    remote = f"{mirror.url}/conda-forge-remote"
    shutil.copytree(mirror.root / "conda/conda-forge", mirror.root / "conda-forge-remote")
    tiny.point_at(mirror.url, f"{setting}: [{remote if setting == 'allowlist_channels' else 'conda-forge'}]")
    allowed, forbidden = Conda(tools[kind], Log("test"), [remote]), Conda(tools[kind], Log("test"))
    (package,) = allowed.solve(stack("hello")).packages
    for step in (lambda: forbidden.solve(stack("hello")), lambda: forbidden.cache(package)):
        with pytest.raises(GpuenvError) as caught:
            step()
        assert caught.value.code == "channel-not-allowed" and setting in caught.value.message
    allowed.link(tmp_path / "env", [package])  # the tool downloads it
    package_cache.fetch(package, forbidden.url(package), forbidden.settings.network, forbidden.log)
    forbidden.link(tmp_path / "from-a-bundle", [package], offline=True)
    assert len(list(tmp_path.glob("*/bin/hello"))) == 2 and not asked_the_usual_place(mirror)


def test_a_mirror_under_another_name_is_conda_forge_in_a_lock(mirror, tmp_path):
    remote, lock = moved(mirror, "conda-forge-remote"), tmp_path / "a.lock"
    spec = put(tmp_path / "spec.yml", f"tensorflow: '2.22'\npython: '{PYTHON}'\nchannels: [{remote}]\n")
    assert gpuenv("lock", spec, "-o", lock).returncode == 0
    assert "remote" not in lock.read_text() and "127.0.0.1" not in lock.read_text()
    made = answer("create", "--lock", lock, "--channel", remote, "--verify", "none")
    assert made["ok"] and not asked_the_usual_place(mirror)


@pytest.mark.parametrize("kind", some(KINDS, ["micromamba"]))
def test_a_mirror_of_any_name_stands_in_where_conda_forge_is_blocked(kind, tools, mirror, tmp_path):
    proxy = moved(mirror, "conda-proxy")
    mirror.fail("^/conda/", 403)
    tiny.conda_package(mirror.root / "lab", "tool", "1.0")
    with pytest.raises(GpuenvError) as caught:  # a lab's own channel is no mirror
        Conda(tools[kind], Log("test"), [f"{mirror.url}/lab"]).solve(stack("tool", channels=["lab"]))
    assert caught.value.code == "access-denied"
    conda = Conda(tools[kind], Log("test"), [f"{mirror.url}/lab", proxy])
    channels = install(conda, stack("tool", "hello", channels=["lab", "conda-proxy"]), tmp_path / "env")
    assert channels == {"tool": "lab", "hello": "conda-proxy"}
    mirror.requests.clear()
    with pytest.raises(GpuenvError) as caught:
        conda.solve(stack("nosuchthing"))
    assert caught.value.code == "unsolvable" and not asked_the_usual_place(mirror)


@pytest.mark.parametrize("kind", some(KINDS, ["micromamba", "conda"]))
@pytest.mark.parametrize("cut", some(["by the server", "on the disk"], ["by the server"]))
def test_a_cut_off_index_is_fetched_again(cut, kind, tools, mirror, own_home):
    cutting = [True] if cut == "by the server" else []

    def serve(handler):
        if handler.path.endswith("linux-64/repodata.json"):
            data = handler.file.read_bytes()
            headers = {"Cache-Control": "max-age=3600", "ETag": '"1"'}
            return handler.reply(200, data[: len(data) // 2] if cutting and cutting.pop() else data, headers)

    mirror.faults.append(serve)
    conda = Conda(tools[kind], Log("test"))
    if cut == "on the disk":  # as after a power cut: the size and the time are right
        conda.solve(stack("hello"))
        for file in (own_home / ".gpuenv/cache/solve").glob("*/cache/*"):
            if file.is_file() and len(file.suffixes) == 1:
                status = file.stat()
                file.write_bytes(file.read_bytes()[: status.st_size // 2].ljust(status.st_size, b"\0"))
                os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert [package.name for package in conda.solve(stack("hello")).packages] == ["hello"]
    assert len(mirror.downloads(r"linux-64/repodata\.json$")) == 2


@pytest.mark.parametrize("kind", some(KINDS, ["micromamba"]))
def test_half_an_index_gives_no_older_version(kind, tools, mirror, monkeypatch):
    monkeypatch.setattr("provisioner.system.download.Network.backoff", 0)
    tiny.conda_package(mirror.root / "conda/conda-forge", "hello", "2.0")
    index = mirror.root / "conda/conda-forge/linux-64/repodata.json"
    whole = index.read_text()
    put(index, whole[: whole.index('"hello-2.0')])
    with pytest.raises(GpuenvError) as caught:
        Conda(tools[kind], Log("test")).solve(stack("hello"))
    assert caught.value.code == "network" and "cut off" in caught.value.message
    put(index, whole)
    assert [package.version for package in Conda(tools[kind], Log("test")).solve(stack("hello")).packages] == ["2.0"]


@pytest.mark.parametrize("kind", ["micromamba", "mamba"])
def test_a_failed_solve_is_run_once_and_says_why(kind, tools, mirror):
    log = Log("test")
    with pytest.raises(GpuenvError) as caught:
        Conda(tools[kind], log).solve(stack("pandas", "numpy>3"))
    assert caught.value.code == "unsolvable" and "numpy" in caught.value.packages
    assert "└─" in caught.value.message and log.path.read_text().count("--dry-run") == 1


def test_the_latest_micromambas_masked_report_loses_no_password(mirror, tools, tmp_path):
    """micromamba 2.9 prints ***** for a password in `config list`, where the pinned one prints the password."""
    script = f'[ "$1" = config ] || exec "{tools["micromamba"]}" "$@"\n"{tools["micromamba"]}" "$@"'
    masking = put(tmp_path / "micromamba", f"#!/bin/sh\n{script} | sed 's/:[^:@/]*@/:*****@/'\n", 0o755)
    tiny.point_at(guarded(mirror, "encoded"))
    assert install(Conda(masking, Log("test")), stack("hello"), tmp_path / "env") == {"hello": "conda-forge"}


def test_micromamba_follows_the_settings_of_an_installed_conda(mirror, tools, own_home, tmp_path, monkeypatch):
    root = tmp_path / "miniconda"
    put(root / "conda-meta/history")
    monkeypatch.setenv("CONDA_EXE", str(put(root / "bin/conda", "#!/bin/sh\necho conda 4.10\n", 0o755)))
    monkeypatch.setenv("PATH", str(Path(shutil.which("sh")).parent))
    put(root / ".condarc", f"channels: [company]\ncustom_multichannels:\n  company: [{moved(mirror, 'conda-forge')}]\n")
    assert install(Conda(tools["micromamba"], Log("test")), stack("hello"), tmp_path / "env")
    assert not asked_the_usual_place(mirror)
