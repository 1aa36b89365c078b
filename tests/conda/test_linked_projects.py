"""A project that `pip install -e` linked in through its setup.py is a package, though it has no RECORD."""

from pathlib import Path

import pytest

from tests.support import answer
from tests.support.doctor import finding
from tests.support.tiny import NAME, create
from tests.support.toy_env import SITE, put


@pytest.fixture
def prefix(mirror, tmp_path):
    """The files are as setuptools' `develop` writes them."""
    prefix = Path(create("--verify", "none")["prefix"])
    project = put(tmp_path / "project/setup.py", "").parent
    put(prefix / SITE / "my-tool.egg-link", f"{project}\n.")
    put(prefix / SITE / "easy-install.pth", f"{project}\n")
    put(prefix / "bin/mytool", "#!/bin/python\n# EASY-INSTALL-ENTRY-SCRIPT: 'my_tool','console_scripts','mytool'\n")
    return prefix


def test_fresh_takes_it_out_and_says_so(prefix, tmp_path):
    assert finding(create("--replace", "--fresh"), "packages-removed")["evidence"] == ["my-tool editable (pip)"]
    assert answer("remove", NAME, "--yes")["kept"] == [] and (tmp_path / "project/setup.py").exists()


def test_a_path_that_the_user_added_by_hand_stays(prefix):
    with (prefix / SITE / "easy-install.pth").open("a") as file:
        file.write("/my/code\n")
    answer("remove", NAME, "--yes")
    assert [path.name for path in prefix.rglob("*") if path.is_file()] == ["easy-install.pth"]
