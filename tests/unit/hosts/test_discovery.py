"""Which hosts and workspaces are found on a PC."""

import os

import pytest

from provisioner.operations.setup import find_hosts
from tests.support.guided import RECENT, install_knime, remember
from tests.support.knime import new_workspace
from tests.support.toy_env import put


@pytest.fixture(autouse=True)
def bare_path(monkeypatch, own_home):
    monkeypatch.setenv("PATH", str(own_home / "bin"))


def found(name):
    return next(host for host in find_hosts() if host.name == name)


@pytest.mark.parametrize("place", ["knime_5.4.0", "Downloads/KNIME 5.4.linux.gtk/knime_5.4.0", "Desktop/Knime"])
def test_knime_is_found_where_people_unpack_it(own_home, place):
    put(own_home / "knime notes/todo.txt")
    assert found("knime").folder is None
    assert install_knime(own_home / place) == found("knime").folder


def test_knime_is_found_through_a_link_on_path(own_home, tmp_path):
    (own_home / "bin").mkdir()
    (own_home / "bin/knime").symlink_to(put(install_knime(tmp_path / "apps") / "knime", mode=0o755))
    assert found("knime").folder == tmp_path / "apps"


def test_workspaces_come_latest_first_once_each_and_only_if_they_exist(own_home, tmp_path):
    first, second, old = (new_workspace(tmp_path / name) for name in ("Jürgen, 数据", "b", "old"))
    usual = new_workspace(own_home / "knime-workspace")
    os.utime(install_knime(own_home / "knime_4.7", old, second) / RECENT, (0, 0))
    install_knime(own_home / "knime_5.4", tmp_path / "gone", first, f"{second}/")
    assert found("knime").workspaces == (first, second, old, usual)


def test_only_knimes_workspaces_are_taken_from_the_lists_that_all_of_eclipse_shares(own_home, tmp_path):
    java, knime = new_workspace(tmp_path / "java"), new_workspace(tmp_path / "flows")
    put(knime / ".metadata/knime/knime.log")
    remember(own_home / ".eclipse/org.eclipse.platform_4.31.0_123_linux_gtk_x86_64", java, knime)
    assert found("knime").workspaces == (knime,)


def test_the_workspace_in_knime_ini_comes_first(own_home, tmp_path):
    fixed, recent = new_workspace(own_home / "my flows"), new_workspace(tmp_path / "recent")
    install_knime(own_home / "knime", recent, ini="-data\r\n@user.home/my flows\r\n-vmargs\r\n")
    assert found("knime").workspaces == (fixed, recent)


@pytest.mark.parametrize("content", [b"RECENT_WORKSPACES=\\u12", b"RECENT_WORKSPACES=a\\u0000b", b"\xff\x00\xfe", b""])
def test_a_damaged_list_hides_nothing_else(own_home, content):
    put(install_knime(own_home / "knime") / RECENT).write_bytes(content)
    assert found("knime").workspaces == () and found("knime").folder == own_home / "knime"


@pytest.mark.parametrize(
    ("host", "file"),
    [
        ("jupyter", "bin/jupyter-lab"),
        ("jupyter", "anaconda3/bin/jupyter"),
        ("jupyter", ".jupyter/x"),
        ("r", "bin/rstudio"),
    ],
)
def test_jupyter_and_r_are_found(own_home, host, file):
    put(own_home / "miniconda3/bin/conda", mode=0o755)
    put(own_home / ".local/share/jupyter/kernels/course/kernel.json")  # gpuenv's own kernels are no sign of Jupyter
    assert not (found(host).folder or own_home.parent).is_relative_to(own_home)
    put(own_home / file, mode=0o755)
    assert found(host).folder.is_relative_to(own_home)
