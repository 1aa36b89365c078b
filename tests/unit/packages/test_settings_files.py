"""Where conda's and pip's settings are found, and what they come to."""

import locale
import os

import pytest

from provisioner.decide.request import channel_name
from provisioner.errors import GpuenvError
from provisioner.packages.conda import condarc, rc_files
from provisioner.packages.pypi.pip_config import pip_settings
from provisioner.system.log import Log
from tests.support.toy_env import put


@pytest.fixture(autouse=True)
def system(tmp_path, monkeypatch):
    for name in list(os.environ):
        if name.startswith(("CONDA", "MAMBA")):
            monkeypatch.delenv(name)
    monkeypatch.setattr(rc_files, "SYSTEM_FOLDERS", [tmp_path / "system"])
    return tmp_path / "system"


def save(file, content):
    put(file).write_bytes(content)
    return file


def forge(*given):
    return condarc.settings(rc_files.read(Log("test")), given).members("conda-forge")


def test_each_place_outranks_those_before_it(system, own_home, tmp_path, monkeypatch):
    monkeypatch.setenv("CONDARC", str(tmp_path / "named"))
    places = [system / ".condarc", system / "condarc", system / "condarc.d/a.yml", system / "condarc.d/b.yaml"]
    places += [own_home / name for name in (".config/conda/condarc", ".conda/.condarc", ".condarc", ".mambarc")]
    for number, file in enumerate([*places, tmp_path / "named/a.yml"]):
        put(file, f"channel_alias: http://m/{number}\nproxy_servers:\n  p{number}: http://proxy\n")
        assert forge() == (f"http://m/{number}/conda-forge",)
    assert len(rc_files.read(Log("test"))["proxy_servers"]) == 9
    monkeypatch.setenv("CONDA_CHANNEL_ALIAS", "http://variable")
    assert forge() == ("http://variable/conda-forge",)


def test_an_admins_final_setting_stands(system, own_home):
    put(system / ".condarc", "channel_alias: http://admin #!final\nwhitelist_channels: #!final\n  - conda-forge\n")
    put(own_home / ".condarc", "channel_alias: http://own\nallowlist_channels: [bioconda]\n")
    assert condarc.settings(rc_files.read(Log("test"))).allowed == {"http://admin/conda-forge"}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
def test_a_condarc_is_read_however_it_was_saved(encoding, own_home, monkeypatch):
    monkeypatch.setenv("TOKEN", "abc")
    save(own_home / ".condarc", "# 公司镜像\r\nchannel_alias: http://m/t/${TOKEN}\r\n".encode(encoding))
    assert forge() == ("http://m/t/abc/conda-forge",)


@pytest.mark.parametrize("text", ["channels:\n\t- http://me:Zq7@m", "just words", "channels: [", "- a"])
def test_a_broken_condarc_is_named_and_skipped(text, system, own_home):
    put(system / ".condarc", "channel_alias: http://admin\n")
    file, said = put(own_home / ".condarc", text), []
    assert rc_files.read(Log("test", said.append)) == {"channel_alias": "http://admin"}
    assert len(said) == 1 and str(file) in said[0] and "Zq7" not in said[0]


@pytest.mark.parametrize(
    ("text", "address"),
    [
        ("channels: [conda-forge-remote]", "http://m/conda-forge-remote"),
        ("channels: [http://n/conda-forge-proxy/]", "http://n/conda-forge-proxy"),
        ("channels: [http://n/conda-forge-extras, conda-forge]", "http://m/conda-forge"),
        ("default_channels: [http://n/main, http://n/conda-forge]", "http://n/conda-forge"),
        ("channels: [all]\ncustom_multichannels:\n  all: [lab, http://n/conda-forge]", "http://n/conda-forge"),
        ("custom_multichannels:\n  unused: [http://n/conda-forge]", "http://m/conda-forge"),
        ("channels:\ncustom_channels: 3\nproxy_servers: [a]\nremote_read_timeout_secs: soon", "http://m/conda-forge"),
    ],
)
def test_where_conda_forge_is(text, address, own_home):
    put(own_home / ".condarc", f"channel_alias: http://m\n{text}\n")
    assert forge() == (address,)
    assert forge("http://given/conda-forge-remote") == ("http://given/conda-forge-remote",)


def test_a_mirrors_own_name_in_an_earlier_lock_is_still_located():
    settings = condarc.settings({"channel_alias": "http://m"}, ["http://n/conda-forge-remote"])
    assert settings.address("conda-forge-remote") == "http://n/conda-forge-remote"


def test_only_a_mirrors_name_becomes_conda_forge():
    for name in ("conda-forge-remote", "http://m/Acme_CondaForge_Proxy", "remote-conda-forge", "conda-forge.cache"):
        assert channel_name(name) == "conda-forge"
    for name in ("conda-forge-extras", "conda-forge/label/mirror", "conda-remote", "bioconda-forge-remote"):
        assert channel_name(name) == name


@pytest.mark.parametrize(("encoding", "word"), [("gbk", "证书"), ("cp1252", "Jürgen"), ("utf-8", "Jürgen")])
def test_pips_file_is_read_in_the_systems_encoding(encoding, word, own_home, monkeypatch):
    monkeypatch.setattr(locale, "getencoding", lambda: encoding)
    save(own_home / ".pip/pip.conf", f"[global]\r\n# {word}\r\nindex-url = http://m\r\ncert = {word}".encode(encoding))
    assert pip_settings({}).items() >= {"index-url": "http://m", "cert": word}.items()


@pytest.mark.parametrize("system_uses", ["gbk", "cp1252", "utf-8"])
@pytest.mark.parametrize("saved_as", ["gbk", "utf-8-sig"])
def test_no_comment_costs_pips_index(saved_as, system_uses, own_home, monkeypatch):
    monkeypatch.setattr(locale, "getencoding", lambda: system_uses)
    save(own_home / ".pip/pip.conf", "[global]\n# 镜像源\nindex-url = http://m\n".encode(saved_as))
    assert pip_settings({})["index-url"] == "http://m"


@pytest.mark.parametrize(("text", "line"), [("index-url = http://me:Zq7@m", 1), ("[global]\nZq7\n", 2)])
def test_a_broken_file_of_pips_is_an_error(text, line, own_home):
    file = put(own_home / ".pip/pip.conf", text)
    with pytest.raises(GpuenvError) as caught:
        pip_settings({})
    assert caught.value.message.startswith(f"{file}, line {line}:") and "Zq7" not in caught.value.message


def test_pip_config_file_replaces_only_the_users_own(system, own_home, tmp_path):
    put(system / "pip/pip.conf", "[global]\nproxy = http://proxy\nindex_url = http://system\n")
    put(own_home / ".config/pip/pip.conf", "[global]\nindex-url = http://own\ntrusted-host = own\n")
    chosen = put(tmp_path / "chosen.ini", "[global]\nindex_url = http://chosen\n")

    def read(file):
        found = pip_settings({"XDG_CONFIG_DIRS": str(system), "PIP_CONFIG_FILE": str(file)})
        return [found.get(key) for key in ("index-url", "trusted-host", "proxy")]

    assert read(chosen) == ["http://chosen", None, "http://proxy"]
    assert read(tmp_path / "absent") == ["http://own", "own", "http://proxy"]
    assert read(os.devnull) == [None] * 3
